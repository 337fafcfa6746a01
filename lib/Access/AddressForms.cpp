//===- AddressForms.cpp - Cheap forms of a remap --------------------------===//

#include "smemfold/Access/AddressForms.h"

using namespace llvm;

namespace smemfold {

constexpr double InvariantFrequency = 0.1;
/// Operands within this bound cannot overflow 32-bit arithmetic.
constexpr int64_t MaxOperandBytes = int64_t{1} << 24;

AccessPattern createPattern(KernelModel &Model, const BasicBlock &Block,
                            unsigned Id, ArrayRef<AddressOperand> Operands,
                            BlockShape MaxShape) {
  RangeAnalysis Ranges(Model.Values.getGuards(Block), MaxShape);
  const Loop *InnerLoop = Model.Loops.getLoopFor(&Block);
  AccessPattern Pattern;
  for (auto [Value, Scale] : Operands) {
    const Expr &E = *Model.Values.getExpr(Value);
    LinearSum Bytes = Ranges.getSum(E) * Scale;
    if (Pattern.Operands.empty())
      Bytes = Bytes + LinearSum::fromConstant(
                          -static_cast<int64_t>(getVariableAddress(Id)));
    bool IsConstant = !E.ThreadDims && !E.HasUnknowns && !E.IsVariant;
    bool IsInvariant = InnerLoop && InnerLoop->isLoopInvariant(Value);
    if (unsigned Index = InnerLoop ? Model.Values.getLoopIndex(*InnerLoop) : 0;
        InnerLoop && Index < MaxLoopIndices && !E.IsVariant)
      IsInvariant = !(E.LoopIndices >> Index & 1);
    Pattern.Operands.push_back({Scale, std::move(Bytes),
                                IsConstant    ? 0
                                : IsInvariant ? InvariantFrequency
                                              : 1,
                                IsInvariant});
  }
  return Pattern;
}

static IntegerRange divideRange(IntegerRange Range, int64_t Divisor) {
  return {divideFloorSigned(Range.Min, Divisor),
          divideFloorSigned(Range.Max, Divisor)};
}

static bool isMultiple(const LinearSum &Bytes, int64_t Stride) {
  return Bytes.getRemainderRange(Stride) == IntegerRange();
}

/// Returns the fewest digits that hold \p Bytes.
static std::pair<unsigned, unsigned> findDigits(const IndexRemap &Remap,
                                                const LinearSum &Bytes) {
  unsigned Count = Remap.Digits.size(), First = 0;
  if (Bytes.Range == IntegerRange())
    return {Count, 0};
  while (First + 1 < Count &&
         isMultiple(Bytes, Remap.getDeclaredStride(First + 1)))
    ++First;
  unsigned End = First + 1;
  while (End < Count && !Bytes.Range.isWithin(1 - Remap.getDeclaredStride(End),
                                              Remap.getDeclaredStride(End) - 1))
    ++End;
  return {First, End};
}

/// Returns whether the digits of the operands of \p Pattern, computed as \p
/// Form says, add up to the digits of its offset.
static bool addsWithoutCarry(const IndexRemap &Remap, const AddressForm &Form,
                             const AccessPattern &Pattern) {
  SmallVector<IntegerRange> Sums;
  for (size_t Index : seq(Remap.Digits.size())) {
    int64_t Value = Form.MemberOffset / Remap.getDeclaredStride(Index) %
                    Remap.Digits[Index].Extent;
    Sums.push_back({Value, Value});
  }
  // The sum is in bounds, which bounds one operand if the others are bounded.
  unsigned UnboundedCount = 0;
  for (auto [Split, Operand] : zip_equal(Form.Operands, Pattern.Operands)) {
    const LinearSum &Bytes = Operand.Bytes;
    UnboundedCount += !Bytes.Range.isWithin(-MaxOperandBytes, MaxOperandBytes);
    for (unsigned Index = Split.FirstDigit; Index < Split.EndDigit; ++Index) {
      int64_t Stride = Remap.getDeclaredStride(Index);
      IntegerRange Range = Bytes.Range;
      if (Index + 1 < Split.EndDigit) {
        int64_t Modulus = Remap.getDeclaredStride(Index + 1);
        // Division rounds towards zero, where a shift rounds down.
        if (Range.Min < 0 && !isPowerOf2_64(Modulus) &&
            !isMultiple(Bytes, Modulus))
          return false;
        Range = Bytes.getRemainderRange(Modulus);
      }
      Sums[Index] = Sums[Index] + divideRange(Range, Stride);
    }
  }
  return UnboundedCount <= 1 &&
         all_of(zip(drop_end(Sums), Remap.Digits), [](auto Entry) {
           return get<0>(Entry).isWithin(0, get<1>(Entry).Extent - 1);
         });
}

/// Returns whether \p Pattern's bytes, from \p Begin on, differ only in digit
/// 0.
static bool isContiguous(const IndexRemap &Remap, const AccessPattern &Pattern,
                         int64_t Begin) {
  int64_t Extent = Remap.Digits[0].Extent, Size = Pattern.End - Begin;
  if (Begin == Pattern.Begin && Size <= Pattern.Align &&
      Extent % Pattern.Align == 0)
    return true;
  LinearSum Offset = LinearSum::fromConstant(Begin);
  for (const AccessPattern::Operand &Operand : Pattern.Operands)
    Offset = Offset + Operand.Bytes;
  return Offset.getRemainderRange(Extent).Max + Size <= Extent;
}

std::optional<AddressForm> findAddressForm(const IndexRemap &Remap,
                                           ArrayRef<AccessPattern> Patterns) {
  auto AreContiguous = [&](int64_t Begin) {
    return all_of(Patterns, [&](const AccessPattern &Pattern) {
      return Pattern.Begin >= 0 && isContiguous(Remap, Pattern, Begin);
    });
  };
  AddressForm Form{AddressForm::Separate};
  if (!AreContiguous(0)) {
    Form.MemberOffset =
        std::ranges::min(Patterns, {}, &AccessPattern::Begin).Begin;
    if (!AreContiguous(Form.MemberOffset))
      return std::nullopt;
  }
  for (const AccessPattern::Operand &Operand : Patterns.front().Operands)
    Form.Operands.push_back({Operand.Scale, UINT_MAX, 0});
  for (const AccessPattern &Pattern : Patterns) {
    if (!std::ranges::equal(Form.Operands, Pattern.Operands, {},
                            &AddressForm::Operand::Scale,
                            &AccessPattern::Operand::Scale))
      return AddressForm{AddressForm::Checked, {}, Form.MemberOffset};
    for (auto [Split, Operand] : zip(Form.Operands, Pattern.Operands)) {
      auto [First, End] = findDigits(Remap, Operand.Bytes);
      Split.FirstDigit = std::min(Split.FirstDigit, First);
      Split.EndDigit = std::max(Split.EndDigit, End);
    }
  }
  if (!all_of(Patterns, [&](const AccessPattern &Pattern) {
        return addsWithoutCarry(Remap, Form, Pattern);
      }))
    Form.Tag = AddressForm::Merged;
  AddressForm MergedForm = Form;
  MergedForm.Tag = AddressForm::Merged;
  auto IsCheaperMerged = [&](const AccessPattern &Pattern) {
    AddressCost Cost = estimateAddressCost(Remap, Form, Pattern);
    return !Cost.KeepsVectors &&
           estimateAddressCost(Remap, MergedForm, Pattern).InstructionCount <
               Cost.InstructionCount;
  };
  return all_of(Patterns, IsCheaperMerged) ? MergedForm : Form;
}

AddressCost estimateAddressCost(const IndexRemap &Remap,
                                const AddressForm &Form,
                                const AccessPattern &Pattern) {
  auto GetSplitCost = [&](unsigned First, unsigned End) {
    double Count = 0;
    for (unsigned Index = First + 1; Index < End; ++Index)
      Count += isPowerOf2_64(Remap.getDeclaredStride(Index)) ? 2 : 5;
    return Count;
  };
  AddressCost Cost;
  unsigned Count = Remap.Digits.size();
  bool IsInvariant = true, IsSwizzleInvariant = true;
  for (auto [Split, Operand] : zip(Form.Operands, Pattern.Operands)) {
    IsInvariant &= Operand.IsLoopInvariant;
    IsSwizzleInvariant &= Operand.IsLoopInvariant ||
                          (Split.EndDigit < Count &&
                           (Split.FirstDigit > 1 || Split.EndDigit < 2));
    Cost.InstructionCount +=
        Operand.Frequency * GetSplitCost(Split.FirstDigit, Split.EndDigit);
    Cost.KeepsVectors &=
        Operand.Frequency < 1 || Split.FirstDigit > 0 || Split.EndDigit < 2;
  }
  if (Form.Tag != AddressForm::Separate)
    return {(IsInvariant ? InvariantFrequency : 1) *
                ((Remap.SwizzleFactor > 1 ? 1.5 : 0.5) +
                 GetSplitCost(Remap.IsSwizzled ? Count - 2 : 0, Count)),
            false};
  if (Remap.IsSwizzled)
    Cost.InstructionCount += IsSwizzleInvariant ? InvariantFrequency : 1;
  return Cost;
}

} // namespace smemfold
