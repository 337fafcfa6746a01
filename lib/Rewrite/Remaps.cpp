//===- Remaps.cpp - The code of remapped dereferences ---------------------===//

#include "Prelude.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <numeric>

using namespace llvm;

namespace smemfold {

static std::string formatProduct(const std::string &Value, int64_t Factor) {
  return Factor == 1 || Value == "0"
             ? Value
             : formatv("{0} * {1}", Value, Factor).str();
}

/// A shift rounds down, which AddressForms.cpp assumes for a power of two.
static std::string formatQuotient(const std::string &Value, int64_t Divisor) {
  if (Divisor == 1)
    return Value;
  return isPowerOf2_64(Divisor)
             ? formatv("({0} >> {1})", Value, Log2_64(Divisor)).str()
             : formatv("({0} / {1})", Value, Divisor).str();
}

static std::string formatSum(ArrayRef<std::string> Terms) {
  if (Terms.size() < 2)
    return Terms.empty() ? "0" : Terms.front();
  return "(" + join(Terms, " + ") + ")";
}

namespace {

class TargetPrinter {
public:
  TargetPrinter(const PassPlan &Pass, unsigned Number)
      : Number(Number), Target(Pass.Plan->Targets[Number - 1]),
        Remap(Target.Remap),
        IsGuarded(Pass.Forms && Pass.Forms->GuardedTargets.contains(Number)),
        KeepsPointer(
            Target.Slot == 0 ||
            (Pass.Forms && Pass.Forms->CheckedTargets.contains(Number))),
        Base(Target.Slot ? formatv("slot<{0}>::address()", Target.Slot).str()
                         : "smemfold_dynamic") {}

  std::string formatDefinition() const {
    std::string Offset = "o";
    if (Remap.IsSwizzled)
      Offset += " ^ " + formatProduct(formatSwizzle(formatQuotient(
                                          "o", Remap.Digits.back().Stride)),
                                      Remap.Digits[1].Stride);
    else
      for (size_t Index : seq<size_t>(1, Remap.Digits.size()))
        Offset +=
            " + " +
            formatProduct(formatQuotient("o", Remap.getDeclaredStride(Index)),
                          Remap.getStrideCorrection(Index));
    auto [X, Y, Z] = Target.MaxShape;
    return formatv("SMEMFOLD_REMAP({0}, {1}, {2}) // {3}\n", Number,
                   IsGuarded ? formatv("(blockDim.x <= {0}) & (blockDim.y <= "
                                       "{1}) & (blockDim.z <= {2})",
                                       X, Y, Z)
                                   .str()
                             : "true",
                   Offset, Target.Name);
  }

  /// Returns a statement that returns the remapped address, if there is one.
  std::string formatAccess(const AddressForm &Form) const {
    std::string Applies = formatv("smemfold_remap<{0}>::applies_()", Number);
    if (Form.Tag == AddressForm::Checked)
      return formatv(
          "{{ const unsigned long long o = (unsigned long long)declared + {0} "
          "- "
          "(unsigned long long){1}; if ({2} && o < {3}) return declared + "
          "(smemfold_remap<{4}>::map(int(o)) - int(o)); }",
          Form.MemberOffset, Base, Applies,
          Target.Slot ? utostr(Remap.Bytes) : "SMEMFOLD_DYNAMIC_BYTES()",
          Number);
    bool HasPointerOffset = Form.Operands[0].EndDigit != 0;
    std::string Offset = Form.Tag == AddressForm::Merged ? formatMerged(Form)
                                                         : formatSeparate(Form);
    if (Form.MemberOffset != 0)
      Offset += formatv(" - {0}", Form.MemberOffset);
    if (KeepsPointer && HasPointerOffset)
      Offset += " - i0";
    return formatv("{0}if ({1}) return {2} + ({3});",
                   HasPointerOffset
                       ? "const int i0 = SMEMFOLD_OFFSET(" + Base + ", p); "
                       : "",
                   Applies, KeepsPointer ? "p" : Base, Offset);
  }

private:
  static std::string getOperandName(size_t Index) {
    return Index == 0 ? "i0" : "i.i" + utostr(Index);
  }

  std::string formatSwizzle(std::string Row) const {
    if (Target.Slot == 0)
      Row = formatv("({0} ^ int(SMEMFOLD_DYNAMIC_BYTES() / {1}))", Row,
                    Remap.Digits.back().Stride);
    else if (int64_t FixedRow = Remap.getFixedRow())
      Row = formatv("({0} ^ {1})", Row, FixedRow);
    return formatv("({0} & {1})", formatProduct(Row, Remap.SwizzleFactor),
                   Remap.Digits[1].Extent - 1);
  }

  std::string formatMerged(const AddressForm &Form) const {
    SmallVector<std::string> Terms;
    for (auto [Index, Operand] : enumerate(Form.Operands))
      if (Operand.EndDigit != 0)
        Terms.push_back(formatProduct("unsigned(" + getOperandName(Index) + ")",
                                      Operand.Scale));
    if (Form.MemberOffset != 0)
      Terms.push_back(itostr(Form.MemberOffset));
    return formatv("smemfold_remap<{0}>::map(int({1}))", Number,
                   formatSum(Terms));
  }

  std::string formatDigit(const AddressForm &Form, unsigned Digit) const {
    int64_t Stride = Remap.getDeclaredStride(Digit);
    int64_t Extent = Remap.Digits[Digit].Extent;
    SmallVector<std::string> Terms;
    for (auto [Index, Operand] : enumerate(Form.Operands)) {
      if (Digit < Operand.FirstDigit || Digit >= Operand.EndDigit)
        continue;
      int64_t Common = std::gcd(Operand.Scale, Stride);
      std::string Value = formatQuotient(
          formatProduct(getOperandName(Index), Operand.Scale / Common),
          Stride / Common);
      if (Digit + 1 < Operand.EndDigit)
        Value = isPowerOf2_64(Stride * Extent)
                    ? formatv("({0} & {1})", Value, Extent - 1).str()
                    : formatv("({0} % {1})", Value, Extent).str();
      Terms.push_back(Value);
    }
    if (int64_t Value = Form.MemberOffset / Stride % Extent)
      Terms.push_back(itostr(Value));
    return formatSum(Terms);
  }

  std::string formatSeparate(const AddressForm &Form) const {
    std::vector<std::string> Terms;
    for (auto [Index, Digit] : enumerate(Remap.Digits))
      Terms.push_back(formatProduct(formatDigit(Form, Index), Digit.Stride));
    // With the row inside it, the XOR is the only instruction for each column.
    if (Remap.IsSwizzled) {
      std::string Row = formatDigit(Form, Remap.Digits.size() - 1);
      Terms[1] =
          formatv("({0} ^ ({1} + {2}))", Terms[1], Terms.back(),
                  formatProduct(formatSwizzle(Row), Remap.Digits[1].Stride));
      Terms.pop_back();
    }
    std::erase(Terms, "0");
    return formatSum(Terms);
  }

  unsigned Number;
  const RemapTarget &Target;
  const IndexRemap &Remap;
  bool IsGuarded;
  /// Addresses derive from the program's pointers, as those of Checked forms
  /// do. nvcc assumes that Base aliases neither a `__restrict__` pointer nor
  /// another dynamic array.
  bool KeepsPointer;
  std::string Base;
};

} // namespace

std::string emitTargets(const PassPlan &Pass) {
  std::string Text;
  for (unsigned Number : seq<unsigned>(1, Pass.Plan->Targets.size() + 1))
    Text += TargetPrinter(Pass, Number).formatDefinition();
  return Text;
}

std::string emitAccessBody(const PassPlan &Pass, unsigned Id) {
  std::string Text;
  for (unsigned Target : Pass.Plan->TargetSets[Id - 1]) {
    // The proof finds no form in unreachable code; the default is always valid.
    auto It = Pass.Forms->Forms.find({Id, Target});
    Text += TargetPrinter(Pass, Target)
                .formatAccess(It == Pass.Forms->Forms.end() ? AddressForm()
                                                            : It->second) +
            " ";
  }
  return Text + "return declared;";
}

} // namespace smemfold
