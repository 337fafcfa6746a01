//===- PointerRecovery.cpp - Pointer types for lifted code ----------------===//
//
// Lifted code computes addresses as integers, but SROA promotes an alloca only
// if all its uses are pointer operations. Each rewrite here keeps the value.
//
//===----------------------------------------------------------------------===//

#include "smemfold/IR/Transforms.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace smemfold {

/// Returns the pointer whose address \p V is, or null.
static Value *getSourcePointer(Value *V) {
  auto *Cast = dyn_cast<PtrToIntInst>(V);
  return Cast && V->getType()->isIntegerTy(64) ? Cast->getPointerOperand()
                                               : nullptr;
}

static Value *convertToPointer(Value *V, Instruction *InsertPoint) {
  if (Value *Pointer = getSourcePointer(V))
    return Pointer;
  IRBuilder<> Builder(InsertPoint);
  return Builder.CreateIntToPtr(V, Builder.getPtrTy());
}

/// Returns the integer \p I as a pointer if an operand is an address, or null.
static Value *rebuildAsPointer(Instruction &I) {
  IRBuilder<> Builder(&I);
  if (auto *Phi = dyn_cast<PHINode>(&I)) {
    PHINode *Pointer =
        Builder.CreatePHI(Builder.getPtrTy(), Phi->getNumIncomingValues());
    for (BasicBlock *Pred : Phi->blocks()) {
      int Index = Pointer->getBasicBlockIndex(Pred);
      Pointer->addIncoming(
          Index >= 0 ? Pointer->getIncomingValue(Index)
                     : convertToPointer(Phi->getIncomingValueForBlock(Pred),
                                        Pred->getTerminator()),
          Pred);
    }
    return Pointer;
  }
  if (auto *Select = dyn_cast<SelectInst>(&I)) {
    Value *IfTrue = convertToPointer(Select->getTrueValue(), &I);
    return Builder.CreateSelect(Select->getCondition(), IfTrue,
                                convertToPointer(Select->getFalseValue(), &I));
  }
  if (!isa<BinaryOperator>(I))
    return nullptr;

  Value *Base = getSourcePointer(I.getOperand(0)), *Offset = I.getOperand(1);
  if (!Base && I.isCommutative()) {
    Base = getSourcePointer(Offset);
    Offset = I.getOperand(0);
  }
  if (!Base || getSourcePointer(Offset))
    return nullptr;
  // nvcc adds to the address of an aligned local object with `or`.
  if (const APInt *Bits = nullptr;
      I.getOpcode() == Instruction::Add ||
      (I.getOpcode() == Instruction::Or && match(Offset, m_APInt(Bits)) &&
       MaskedValueIsZero(Base, *Bits, I.getDataLayout())))
    return Builder.CreatePtrAdd(Base, Offset);
  return nullptr;
}

static Value *findReplacement(Instruction &I) {
  // A state space test depends only on the base of an address.
  auto ScaledIndex = m_CombineOr(m_Shl(m_SExt(m_Value()), m_ConstantInt()),
                                 m_Mul(m_SExt(m_Value()), m_ConstantInt()));
  if (Value *Base = nullptr, *Offset = nullptr;
      I.hasOneUse() &&
      match(I.user_back(), m_Intrinsic<Intrinsic::nvvm_isspacep_global>()) &&
      match(&I,
            m_IntToPtr(m_c_Add(
                m_Value(Base),
                m_Value(Offset, m_CombineOr(ScaledIndex, m_ConstantInt())))))) {
    IRBuilder<> Builder(&I);
    return Builder.CreatePtrAdd(convertToPointer(Base, &I), Offset);
  }
  // A shared address has 32 bits.
  if (Value *Address = nullptr; match(&I, m_ZExt(m_Trunc(m_Value(Address)))) &&
                                I.getType() == Address->getType() &&
                                I.getOperand(0)->getType()->isIntegerTy(32))
    if (const auto *Cast =
            dyn_cast_or_null<AddrSpaceCastInst>(getSourcePointer(Address)))
      return Cast->getSrcAddressSpace() != 0 ? Address : nullptr;

  if (none_of(I.operand_values(), getSourcePointer))
    return nullptr;
  if (isa<IntToPtrInst>(I))
    return getSourcePointer(I.getOperand(0));
  if (auto *Compare = dyn_cast<ICmpInst>(&I);
      Compare && Compare->isEquality()) {
    Value *Left = convertToPointer(I.getOperand(0), &I);
    Value *Right = convertToPointer(I.getOperand(1), &I);
    return IRBuilder<>(&I).CreateICmp(Compare->getPredicate(), Left, Right);
  }
  Value *Pointer = I.getType()->isIntegerTy(64) ? rebuildAsPointer(I) : nullptr;
  if (!Pointer)
    return nullptr;
  return new PtrToIntInst(Pointer, I.getType(), "",
                          *I.getInsertionPointAfterDef());
}

bool recoverPointers(Function &F) {
  bool HasChanged = false;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : make_early_inc_range(*Block))
      if (Value *Replacement = I.use_empty() ? nullptr : findReplacement(I)) {
        I.replaceAllUsesWith(Replacement);
        I.eraseFromParent();
        HasChanged = true;
      }
  return HasChanged;
}

} // namespace smemfold
