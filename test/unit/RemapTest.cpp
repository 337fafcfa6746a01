#include "BankLayout/Remaps.h"
#include "smemfold/Access/AddressForms.h"
#include "llvm/Support/FormatVariadic.h"
#include "gtest/gtest.h"
#include <numeric>
#include <random>

namespace smemfold {
namespace {

/// Seeded random inputs, which are equal in every standard library.
class RandomSource {
public:
  int64_t drawInteger(IntegerRange Range) {
    return Range.Min +
           static_cast<int64_t>(Generator() % (Range.Max - Range.Min + 1));
  }

  size_t drawIndex(size_t Count) { return Generator() % Count; }

  int64_t drawElement(llvm::ArrayRef<int64_t> Values) {
    return Values[drawIndex(Values.size())];
  }

  ArrayShape drawArray() {
    while (true) {
      ArrayShape Array{drawElement({1, 2, 4, 4, 4, 8, 12, 16}), {}};
      Array.Extents.resize(drawInteger({1, 4}));
      for (int64_t &Extent : Array.Extents)
        Extent = drawElement({2, 3, 4, 6, 8, 12, 16, 17, 32, 100, 257, 512});
      if (Array.getBytes() >= 256 && Array.getBytes() <= 4096)
        return Array;
    }
  }

  std::set<int64_t> drawLaneStrides(const ArrayShape &Array) {
    int64_t RowBytes = Array.ElementBytes * drawElement({4, 6, 8, 12, 16, 32});
    return {RowBytes, RowBytes * drawElement({1, 2, 3, 4})};
  }

  /// Returns a value of \p Sum, or nullopt if it is outside Sum.Range.
  std::optional<int64_t> drawValue(const LinearSum &Sum) {
    int64_t Value = Sum.Constant;
    // Bounds are drawn more often, since a carry first occurs at one.
    for (const auto &[Coefficient, Values] : Sum.Terms)
      Value += Coefficient *
               drawElement({Values.Min, Values.Max, drawInteger(Values)});
    if (Value < Sum.Range.Min || Value > Sum.Range.Max)
      return std::nullopt;
    return Value;
  }

private:
  std::mt19937_64 Generator{1};
};

LinearSum createUnknown(IntegerRange Values) {
  return {0, {{1, Values}}, Values};
}

std::string formatRemap(const IndexRemap &Remap) {
  std::string Text = Remap.IsSwizzled ? "swizzle with factor " +
                                            std::to_string(Remap.SwizzleFactor)
                                      : "reshape";
  for (auto [Extent, Stride] : Remap.Digits)
    Text += llvm::formatv(" (extent {0}, stride {1})", Extent, Stride);
  return Text + llvm::formatv(" of {0} bytes", Remap.Bytes).str();
}

/// Checks that \p Remap moves each granule of \p Align bytes below \p OldBytes,
/// as a whole, to a distinct aligned offset below \p NewBytes.
testing::AssertionResult checkRemap(const IndexRemap &Remap, uint32_t OldBytes,
                                    uint64_t NewBytes, uint32_t Align) {
  std::vector<uint32_t> Offsets(OldBytes);
  std::ranges::iota(Offsets, 0U);
  Remap.mapOffsets(Offsets);
  std::vector<char> IsUsed(NewBytes);
  for (uint32_t Old = 0; Old < OldBytes; ++Old) {
    uint32_t New = Offsets[Old], Remainder = Old % Align;
    const char *Error = nullptr;
    if (New >= NewBytes)
      Error = "is out of bounds";
    else if (IsUsed[New]++)
      Error = "is already used";
    else if (New % Align != Remainder)
      Error = "is misaligned";
    else if (New - Remainder != Offsets[Old - Remainder])
      Error = "splits a granule";
    if (Error)
      return testing::AssertionFailure()
             << formatRemap(Remap) << " maps " << Old << " to " << New
             << ", which " << Error << "; Align is " << Align;
  }
  return testing::AssertionSuccess();
}

TEST(EnumerateRemaps, AreInjectiveBoundedAndAligned) {
  RandomSource Random;
  unsigned SwizzleCount = 0, PermutationCount = 0, PaddingCount = 0;
  for (unsigned Iteration = 0; Iteration < 60; ++Iteration) {
    ArrayShape Array = Random.drawArray();
    int64_t Align = Random.drawElement({1, 2, 4, 8, 16});
    uint64_t Bytes = Array.getBytes();
    for (const IndexRemap &Remap :
         enumerateRemaps(Array, Align, Random.drawLaneStrides(Array))) {
      ASSERT_TRUE(Remap.preservesAlignment(Align)) << formatRemap(Remap);
      ASSERT_TRUE(checkRemap(Remap, Bytes, Remap.Bytes, Align)) << Iteration;
      SwizzleCount += Remap.IsSwizzled;
      PermutationCount += !Remap.IsSwizzled && Remap.Bytes == Bytes;
      PaddingCount += Remap.Bytes > Bytes;
    }
  }
  EXPECT_GT(SwizzleCount, 500U);
  EXPECT_GT(PermutationCount, 500U);
  EXPECT_GT(PaddingCount, 500U);
}

TEST(EnumerateRemaps, KeepEachRowOfAnExternArray) {
  for (int64_t Align : {4, 8, 16}) {
    std::set<IndexRemap> Remaps = enumerateRemaps({4, {0}}, Align, {64, 96});
    ASSERT_FALSE(Remaps.empty());
    for (const IndexRemap &Remap : Remaps) {
      ASSERT_EQ(Remap.Bytes, 0U);
      for (int64_t RowCount : {1, 2, 7, 33}) {
        uint32_t Bytes = RowCount * Remap.Digits.back().Stride;
        ASSERT_TRUE(checkRemap(Remap, Bytes, Bytes, Align));
      }
    }
  }
}

TEST(LinearSum, RemainderRangeContainsEveryRemainder) {
  RandomSource Random;
  unsigned NarrowCount = 0;
  for (unsigned Iteration = 0; Iteration < 5000; ++Iteration) {
    LinearSum Sum = LinearSum::fromConstant(Random.drawInteger({-300, 300}));
    for (int64_t Count = Random.drawInteger({0, 3}); Count > 0; --Count) {
      int64_t Min = Random.drawInteger({-8, 8});
      Sum = Sum + createUnknown({Min, Min + Random.drawInteger({0, 12})}) *
                      Random.drawElement({-128, -4, -1, 1, 2, 3, 4, 12, 48, 128,
                                          int64_t{1} << 32});
    }
    Sum = Sum * Random.drawElement({1, 1, -1, 4, 12});
    // A guard can make the range tighter than the terms imply.
    if (Iteration % 4 == 0)
      Sum.Range.Max = Random.drawInteger(Sum.Range);
    int64_t Modulus = Random.drawElement({1, 4, 7, 12, 16, 48, 128, 576, 4096});
    IntegerRange Range = Sum.getRemainderRange(Modulus);
    NarrowCount += Range.Max - Range.Min < Modulus / 2;
    for (unsigned Sample = 0; Sample < 40; ++Sample)
      if (std::optional<int64_t> Value = Random.drawValue(Sum)) {
        int64_t Remainder = llvm::mod(*Value, Modulus);
        ASSERT_TRUE(0 <= Range.Min && Range.Min <= Remainder &&
                    Remainder <= Range.Max && Range.Max < Modulus)
            << *Value << " modulo " << Modulus << " is not in [" << Range.Min
            << ", " << Range.Max << "] in iteration " << Iteration;
      }
  }
  // The full range would always pass.
  EXPECT_GT(NarrowCount, 1000U);
}

TEST(LinearSum, RemainderRangeOfRowAndColumnIsTheColumn) {
  LinearSum Bytes = createUnknown({-5, 1023}) * 128 + createUnknown({2, 9}) * 4;
  EXPECT_EQ(Bytes.getRemainderRange(128), (IntegerRange{8, 36}));
}

/// Returns an access to one member of an element of \p Array. Its indices can
/// be negative, or cross into the next row.
AccessPattern drawPattern(RandomSource &Random, const ArrayShape &Array,
                          int64_t MemberBytes) {
  AccessPattern Pattern;
  auto AddOperand = [&](int64_t Scale, const LinearSum &Value) {
    Pattern.Operands.push_back({Scale, Value * Scale, 0, true});
  };
  int64_t RowBytes = Array.ElementBytes * Array.Extents.front();
  AddOperand(1, createUnknown({0, Random.drawElement({0, 0, 1})}) *
                    Random.drawElement({Array.ElementBytes, RowBytes}));
  bool IsFlat = Random.drawIndex(2) == 0;
  int64_t Stride = 1;
  for (int64_t Extent : Array.Extents) {
    int64_t Min = Random.drawElement({0, 0, 0, 0, 1, -1, -Extent});
    int64_t Max = Random.drawElement(
        {Extent - 1, Extent - 1, Extent, Extent / 2, Extent / 2 - 1, 1});
    LinearSum Index = createUnknown({std::min(Min, Max), Max}) *
                      Random.drawElement({1, 1, 1, 2});
    if (IsFlat)
      AddOperand(Array.ElementBytes, Index * Stride);
    else
      AddOperand(Array.ElementBytes * Stride, Index);
    Stride *= Extent;
  }
  if (Random.drawIndex(2) == 0)
    AddOperand(Array.ElementBytes,
               LinearSum::fromConstant(Random.drawElement({-2, -1, 1, 2, 8})));
  Pattern.Begin = MemberBytes *
                  Random.drawInteger({0, Array.ElementBytes / MemberBytes - 1});
  Pattern.End = Pattern.Begin + MemberBytes;
  Pattern.Align = MemberBytes;
  return Pattern;
}

/// Returns the remapped offset of the byte at Form.MemberOffset. As in the
/// emitted code, a power of two rounds down and other divisors towards zero.
int64_t evaluateSeparateForm(const IndexRemap &Remap, const AddressForm &Form,
                             llvm::ArrayRef<int64_t> OperandBytes) {
  llvm::SmallVector<int64_t> Digits;
  for (auto [Index, Digit] : llvm::enumerate(Remap.Digits)) {
    int64_t Stride = Remap.getDeclaredStride(Index);
    int64_t Sum = Form.MemberOffset / Stride % Digit.Extent;
    for (auto [Operand, Bytes] : llvm::zip_equal(Form.Operands, OperandBytes)) {
      if (Index < Operand.FirstDigit || Index >= Operand.EndDigit)
        continue;
      int64_t Value =
          llvm::isPowerOf2_64(Stride / std::gcd(Operand.Scale, Stride))
              ? llvm::divideFloorSigned(Bytes, Stride)
              : Bytes / Stride;
      if (Index + 1 < Operand.EndDigit)
        Value = llvm::isPowerOf2_64(Stride * Digit.Extent)
                    ? llvm::mod(Value, Digit.Extent)
                    : Value % Digit.Extent;
      Sum += Value;
    }
    Digits.push_back(Sum);
  }
  if (Remap.IsSwizzled)
    Digits[1] ^= ((Digits.back() ^ Remap.getFixedRow()) * Remap.SwizzleFactor) &
                 (Remap.Digits[1].Extent - 1);
  int64_t Offset = 0;
  for (auto [Value, Digit] : llvm::zip_equal(Digits, Remap.Digits))
    Offset += Value * Digit.Stride;
  return Offset;
}

/// Compares \p Form with mapOffsets on random addresses of \p Pattern that are
/// below \p ArrayBytes, and adds their number to \p SampleCount.
testing::AssertionResult
checkSeparateForm(RandomSource &Random, const IndexRemap &Remap,
                  const AddressForm &Form, const AccessPattern &Pattern,
                  int64_t ArrayBytes, unsigned &SampleCount) {
  for (unsigned Sample = 0; Sample < 30; ++Sample) {
    llvm::SmallVector<int64_t> OperandBytes;
    for (const AccessPattern::Operand &Operand : Pattern.Operands)
      OperandBytes.push_back(Random.drawValue(Operand.Bytes).value_or(0));
    int64_t Address = llvm::sum_of(OperandBytes);
    if (Address < 0 || Address + Pattern.End > ArrayBytes)
      continue;
    ++SampleCount;
    int64_t NewAddress =
        evaluateSeparateForm(Remap, Form, OperandBytes) - Form.MemberOffset;
    for (int64_t Byte : {Pattern.Begin, Pattern.End - 1}) {
      auto Expected = static_cast<uint32_t>(Address + Byte);
      Remap.mapOffsets(Expected);
      if (std::cmp_not_equal(NewAddress + Byte, Expected))
        return testing::AssertionFailure()
               << formatRemap(Remap) << " maps byte " << Byte << " of "
               << testing::PrintToString(OperandBytes) << " to " << Expected
               << ", but its form gives " << NewAddress + Byte;
    }
  }
  return testing::AssertionSuccess();
}

TEST(FindAddressForm, SeparateFormEqualsTheRemap) {
  RandomSource Random;
  unsigned SampleCount = 0, MergedCount = 0;
  for (unsigned Iteration = 0; Iteration < 150; ++Iteration) {
    ArrayShape Array = Random.drawArray();
    int64_t Align = std::gcd(Array.ElementBytes, Random.drawElement({4, 16}));
    std::vector Remaps(
        std::from_range,
        enumerateRemaps(Array, Align, Random.drawLaneStrides(Array)));
    ASSERT_FALSE(Remaps.empty());
    for (unsigned Trial = 0; Trial < 150; ++Trial) {
      const IndexRemap &Remap = Remaps[Random.drawIndex(Remaps.size())];
      // The inlined copies of one dereference share a form.
      std::vector<AccessPattern> Patterns(Random.drawElement({1, 1, 2}));
      for (AccessPattern &Pattern : Patterns)
        Pattern = drawPattern(Random, Array, Align);
      std::optional<AddressForm> Form = findAddressForm(Remap, Patterns);
      MergedCount += Form && Form->Tag == AddressForm::Merged;
      if (!Form || Form->Tag != AddressForm::Separate)
        continue;
      for (const AccessPattern &Pattern : Patterns)
        ASSERT_TRUE(checkSeparateForm(Random, Remap, *Form, Pattern,
                                      Array.getBytes(), SampleCount))
            << Iteration;
    }
  }
  EXPECT_GT(SampleCount, 20'000U);
  EXPECT_GT(MergedCount, 1000U);
}

} // namespace
} // namespace smemfold
