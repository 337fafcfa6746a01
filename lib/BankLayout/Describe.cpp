//===- Describe.cpp - A remap as a change to the source -------------------===//

#include "Remaps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <numeric>

using namespace llvm;

namespace smemfold {

namespace {

/// A subscript that selects among Extent items, Stride bytes apart.
struct Subscript {
  std::string Text;
  int64_t Stride, Extent;
};

class RemapPrinter {
public:
  RemapPrinter(const IndexRemap &Remap, const ArrayShape &Array)
      : Remap(Remap),
        Unit(std::gcd(Array.ElementBytes, Remap.Digits[0].Extent)) {
    if (Unit < Array.ElementBytes)
      Declared.push_back({"member", Unit, Array.ElementBytes / Unit});
    int64_t Stride = Array.ElementBytes;
    for (auto [Index, Extent] : enumerate(Array.Extents)) {
      Declared.push_back(
          {std::string(1,
                       static_cast<char>('h' + Array.Extents.size() - Index)),
           Stride, Extent});
      Stride *= Extent;
    }
  }

  std::string describeChange(StringRef Name) const {
    std::vector<Subscript> Remapped = getRemappedSubscripts();
    auto GetText = std::mem_fn(&Subscript::Text);
    auto GetExtent = std::mem_fn(&Subscript::Extent);
    auto Format = [&](ArrayRef<Subscript> Subscripts, auto GetPart) {
      std::string Text = Name.str();
      for (const Subscript &Dimension : reverse(Subscripts))
        Text += formatv("[{0}]", GetPart(Dimension));
      return Text;
    };
    SmallVector<std::string> Steps;
    if (Format(Remapped, GetExtent) != Format(Declared, GetExtent))
      Steps.push_back("declare it as " + Format(Remapped, GetExtent));
    if (Declared.front().Text == "member")
      Steps.push_back(formatv("give it {0}-byte elements", Unit));
    if (Format(Remapped, GetText) != Format(Declared, GetText))
      Steps.push_back("access " + Format(Declared, GetText) + " as " +
                      Format(Remapped, GetText));
    return join(Steps, " and ");
  }

private:
  /// Returns the declared offset divided by \p Stride, modulo \p Extent unless
  /// that is 0.
  std::string formatDigit(int64_t Stride, int64_t Extent) const {
    // The declared dimensions that the digit depends on.
    auto Spanned = filter_to_vector(Declared, [&](const Subscript &Dimension) {
      bool IsLast = &Dimension == &Declared.back();
      return (IsLast || Stride % (Dimension.Stride * Dimension.Extent) != 0) &&
             (Extent == 0 || Dimension.Stride % (Stride * Extent) != 0);
    });
    int64_t Base = Spanned.front().Stride;
    SmallVector<std::string> Terms;
    for (const Subscript &Dimension : reverse(Spanned))
      Terms.push_back(scaleText(Dimension.Text, Dimension.Stride / Base));
    std::string Text = join(Terms, " + ");
    if (Terms.size() > 1)
      Text = "(" + Text + ")";
    if (Stride > Base)
      Text += formatv(" / {0}", Stride / Base);
    if (Extent != 0 &&
        Stride * Extent != Spanned.back().Stride * Spanned.back().Extent)
      Text += formatv(" % {0}", Extent);
    return Text;
  }

  static std::string scaleText(const std::string &Text, int64_t Factor) {
    return Factor == 1 ? Text : formatv("{0} * {1}", Text, Factor).str();
  }

  std::string formatSwizzle(int64_t Stride) const {
    int64_t Extent = Remap.Digits[1].Extent;
    bool IsScaled = Remap.SwizzleFactor > 1;
    std::string Row =
        formatDigit(Remap.Digits.back().Stride, IsScaled ? 0 : Extent);
    if (int64_t FixedRow = Remap.getFixedRow())
      Row = formatv("({0} ^ {1})", Row, FixedRow);
    if (IsScaled)
      Row += formatv(" * {0} % {1}", Remap.SwizzleFactor, Extent);
    Row = scaleText(Row, Remap.Digits[1].Stride / Stride);
    return Row.contains(' ') && !Row.ends_with(')') ? "(" + Row + ")" : Row;
  }

  /// Returns the digits, split at the declared dimensions, by new stride.
  std::vector<Subscript> getDigits() const {
    std::vector<Subscript> Digits;
    for (auto [Index, Digit] : enumerate(Remap.Digits)) {
      int64_t Begin = Remap.getDeclaredStride(Index),
              End = Begin * Digit.Extent;
      int64_t Stride = std::max(Begin, Unit);
      auto AddDigit = [&](int64_t Limit, bool IsReduced) {
        if (Limit > Stride)
          Digits.push_back({formatDigit(Stride, IsReduced ? Limit / Stride : 0),
                            Digit.Stride * Stride / Begin, Limit / Stride});
        Stride = Limit;
      };
      bool IsSwizzled = Remap.IsSwizzled && Index == 1;
      for (const Subscript &Dimension : Declared)
        if (!IsSwizzled && Dimension.Stride % Stride == 0 &&
            End % Dimension.Stride == 0)
          AddDigit(Dimension.Stride, true);
      AddDigit(End, Index + 1 < Remap.Digits.size());
      if (IsSwizzled)
        Digits.back().Text += " ^ " + formatSwizzle(Digit.Stride);
    }
    std::ranges::sort(Digits, {}, &Subscript::Stride);
    return Digits;
  }

  std::vector<Subscript> getRemappedSubscripts() const {
    std::vector<Subscript> Result = Declared;
    if (Remap.IsSwizzled &&
        (Result.size() == 1 ||
         Result[0].Stride * Result[0].Extent %
                 (Remap.Digits[1].Stride * Remap.Digits[1].Extent) ==
             0)) {
      Result[0].Text += " ^ " + formatSwizzle(Unit);
      return Result;
    }
    Result.clear();
    std::vector<Subscript> Digits = getDigits();
    for (auto [Index, Digit] : enumerate(Digits)) {
      // A stride that does not divide the larger ones is not a dimension.
      if (all_of(drop_begin(Digits, Index), [&](const Subscript &Outer) {
            return Outer.Stride % Digit.Stride == 0;
          })) {
        if (!Result.empty())
          Result.back().Extent = Digit.Stride / Result.back().Stride;
        Result.push_back(Digit);
      } else {
        Result.back().Text =
            scaleText(Digit.Text, Digit.Stride / Result.back().Stride) + " + " +
            Result.back().Text;
      }
    }
    return Result;
  }

  const IndexRemap &Remap;
  int64_t Unit; ///< The bytes of an element of the remapped array.
  std::vector<Subscript> Declared; ///< Innermost first.
};

} // namespace

std::string describeRemap(const IndexRemap &Remap, const ArrayShape &Array,
                          StringRef Name) {
  if (int64_t Padding = Remap.getStrideCorrection(1);
      Remap.Digits[0].Extent == Array.ElementBytes &&
      Remap.Digits.size() == 2 && Padding > 0 && Padding < Array.ElementBytes)
    return formatv("add {0} bytes of padding to each element", Padding);
  return RemapPrinter(Remap, Array).describeChange(Name);
}

} // namespace smemfold
