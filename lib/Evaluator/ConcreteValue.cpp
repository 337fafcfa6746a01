//===- ConcreteValue.cpp - The values of a simulated thread ---------------===//

#include "smemfold/Evaluator/ConcreteValue.h"
#include "smemfold/Access/ExprBuilder.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace smemfold {

static bool isFloat(const Value *V) {
  return V->getType()->isFloatTy() || V->getType()->isDoubleTy();
}

ConcreteValue ConcreteValue::fromConstant(const Constant &C) {
  if (isa<ConstantInt>(C) && isScalarInteger(&C))
    return fromBits(cast<ConstantInt>(C).getZExtValue());
  if (isa<ConstantFP>(C) && isFloat(&C))
    return fromBits(
        cast<ConstantFP>(C).getValue().bitcastToAPInt().getZExtValue());
  return isa<ConstantPointerNull>(C) ? fromBits(0) : ConcreteValue();
}

bool DecodedInstruction::decodeOffset() {
  SmallMapVector<Value *, APInt, 4> ScaleByIndex;
  APInt Bytes(64, 0);
  const DataLayout &DL = Inst->getDataLayout();
  if (DL.getIndexTypeSizeInBits(Inst->getType()) != 64 ||
      !cast<GEPOperator>(Inst)->collectOffset(DL, 64, ScaleByIndex, Bytes))
    return false;
  Strategy = Offset;
  Operands.truncate(1);
  Terms = {Bytes.getZExtValue()};
  for (const auto &[Index, Scale] : ScaleByIndex) {
    Operands.push_back(Index);
    Terms.push_back(Scale.getZExtValue());
  }
  return true;
}

std::optional<DecodedInstruction>
DecodedInstruction::decodeInstruction(const Instruction &I) {
  DecodedInstruction C(I);
  const auto *Call = dyn_cast<CallBase>(&I);
  append_range(C.Operands, Call ? Call->args() : I.operands());
  auto IsScalar = [](const Value *V) {
    return isScalarInteger(V) || isFloat(V);
  };
  if (C.Operands.empty() || !IsScalar(&I) || !all_of(C.Operands, IsScalar))
    return std::nullopt;
  C.Opcode = I.getOpcode();
  C.Width = getWidth(I);
  C.OperandWidth = getWidth(*C.Operands.front());

  if (isa<GetElementPtrInst>(I))
    return C.decodeOffset() ? std::optional(C) : std::nullopt;
  if (std::optional MinMaxPredicate = getMinMaxPredicate(getCalleeName(I))) {
    C.Strategy = MinMax;
    C.Predicate = *MinMaxPredicate;
  } else if (StringRef Name = getCalleeName(I).split(',').first;
             Name.contains("mul24") && C.Operands.size() == 2) {
    C.Strategy = Integer;
    C.Opcode = Instruction::Mul;
  } else if (Name.starts_with("ptx.mul.hi.") && C.Width < 64) {
    C.Strategy = Name.contains(".s") ? SignedHighProduct : HighProduct;
  } else if (Name.starts_with("ptx.bfe.u") || Name.starts_with("ptx.bfi.")) {
    C.Strategy = BitField;
  } else if (Call) {
    if (!isa<IntrinsicInst>(I) ||
        !canConstantFoldCallTo(Call, Call->getCalledFunction()))
      return std::nullopt;
  } else if (isa<SelectInst>(I)) {
    C.Strategy = Select;
  } else if (!isa<BinaryOperator, UnaryOperator, CastInst, CmpInst>(I)) {
    return std::nullopt;
  } else if (!isFloat(&I) && none_of(C.Operands, isFloat)) {
    C.Strategy = Integer;
    if (const auto *Comparison = dyn_cast<ICmpInst>(&I))
      C.Predicate = Comparison->getPredicate();
  }
  return C;
}

std::optional<uint64_t>
DecodedInstruction::foldConstants(ArrayRef<ConcreteValue> Values) const {
  SmallVector<Constant *, 4> Constants;
  for (auto [Operand, Concrete] : zip_equal(Operands, Values)) {
    Type *Ty = Operand->getType();
    if (Ty->isPointerTy())
      return std::nullopt;
    APInt Bits(Ty->getScalarSizeInBits(), Concrete.Bits);
    Constants.push_back(
        Ty->isIntegerTy()
            ? ConstantInt::get(Ty, Bits)
            : ConstantFP::get(Ty, APFloat(Ty->getFltSemantics(), Bits)));
  }
  if (const auto *Call = dyn_cast<CallBase>(Inst))
    Constants.push_back(Call->getCalledFunction());
  const Constant *Value =
      ConstantFoldInstOperands(Inst, Constants, Inst->getDataLayout());
  ConcreteValue Result =
      Value ? ConcreteValue::fromConstant(*Value) : ConcreteValue();
  return Result.isUnknown() ? std::nullopt : std::optional(Result.Bits);
}

/// Returns whether \p I is a `mul nsw` that overflows for \p A and \p B.
static bool hasSignedOverflow(const Instruction &I, unsigned Width, uint64_t A,
                              uint64_t B) {
  int64_t Product = 0;
  return I.getOpcode() == Instruction::Mul && I.hasNoSignedWrap() &&
         (MulOverflow(SignExtend64(A, Width), SignExtend64(B, Width),
                      Product) ||
          !isIntN(Width, Product));
}

std::optional<uint64_t>
DecodedInstruction::computeBits(ArrayRef<ConcreteValue> Values) const {
  uint64_t A = Values.front().Bits, B = Values.back().Bits;
  switch (Strategy) {
  case Integer:
    if (hasSignedOverflow(*Inst, Width, A, B))
      return std::nullopt;
    return applyOperator(Opcode, OperandWidth, A, B, Predicate);
  case MinMax:
    if (applyOperator(Instruction::ICmp, OperandWidth, A, B, Predicate) == 1U)
      return A;
    return B;
  case Select:
    return Values[A ? 1 : 2].Bits;
  case Offset:
    A += Terms.front();
    for (size_t I = 1; I < Values.size(); ++I)
      A += Terms[I] * SignExtend64(Values[I].Bits, getWidth(*Operands[I]));
    return A;
  case HighProduct:
    return A * (B & maxUIntN(Width)) >> Width;
  case SignedHighProduct:
    return SignExtend64(A, Width) * SignExtend64(B, Width) >> Width;
  case BitField: {
    // The last two operands are the position and the length.
    uint64_t Position = Values.drop_back().back().Bits % Width;
    auto Mask = maskTrailingOnes<uint64_t>(std::min<uint64_t>(B, Width));
    if (Values.size() == 3)
      return A >> Position & Mask;
    return (A & Mask) << Position | (Values[1].Bits & ~(Mask << Position));
  }
  case Folded:
    return foldConstants(Values);
  }
  llvm_unreachable("every method returns");
}

bool DecodedInstruction::isBounded(ArrayRef<ConcreteValue> Values) const {
  switch (Opcode) {
  case Instruction::And:
  case Instruction::URem:
  case Instruction::SRem:
    return !Values[0].isUnbounded() || !Values[1].isUnbounded();
  case Instruction::Select:
    return !Values[1].isUnbounded() && !Values[2].isUnbounded();
  default:
    return Strategy == Integer && Inst->isCast() && OperandWidth == 1;
  }
}

ConcreteValue
DecodedInstruction::computeResult(ArrayRef<ConcreteValue> Values) const {
  ConcreteValue Result = ConcreteValue::fromBits(0);
  for (auto [Index, Operand] : enumerate(Values)) {
    if (Strategy == Select && Index == (Values.front().Bits ? 2 : 1))
      continue;
    if (Operand.isUnknown())
      return Operand;
    Result.addDependency(Operand);
  }
  std::optional<uint64_t> Bits = computeBits(Values);
  // The result may be defined for other input values.
  if (!Bits)
    return {.Inputs = Result.Inputs};
  Result.Bits = *Bits & maskTrailingOnes<uint64_t>(Width);
  if (Result.isUnbounded() && isBounded(Values))
    Result.Traits &= ~ConcreteValue::Unbounded;
  return Result;
}

} // namespace smemfold
