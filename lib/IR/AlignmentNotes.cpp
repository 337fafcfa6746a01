//===- AlignmentNotes.cpp - Recording alignment before SROA ---------------===//

#include "smemfold/IR/Transforms.h"
#include "smemfold/Model/SourceAnnotations.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace smemfold {

constexpr uint64_t MinVectorBytes = 4;

/// \p ViewType, if not null, is the type that \p Address is used as.
static void recordAlignment(Instruction &Inst, Value *Address, uint64_t Bytes,
                            Type *ViewType = nullptr) {
  if (Bytes < MinVectorBytes ||
      isa<AllocaInst>(getUnderlyingObject(Address, 0)))
    return;
  IRBuilder<> Builder(&Inst);
  SmallVector<Value *, 3> Inputs{Address, Builder.getInt64(Bytes)};
  if (ViewType)
    Inputs.push_back(PoisonValue::get(ViewType));
  Builder.CreateAssumption(Builder.getTrue(),
                           OperandBundleDef(AlignmentNote.str(), Inputs));
}

/// Simplification removes the GEP into a vector such as `struct { T v[4]; }`.
static void recordWrappedArray(GetElementPtrInst &Gep) {
  constexpr uint64_t MaxVectorBytes = 128;
  auto *ViewType = dyn_cast<StructType>(Gep.getSourceElementType());
  if (!ViewType || !Gep.hasAllZeroIndices() ||
      ViewType->getNumElements() == 0 ||
      !ViewType->getElementType(0)->isArrayTy())
    return;
  if (uint64_t Size = Gep.getDataLayout().getTypeAllocSize(ViewType);
      Size <= MaxVectorBytes)
    recordAlignment(Gep, Gep.getPointerOperand(),
                    MinAlign(Size, MaxAccessBytes), ViewType);
}

void recordAlignments(Function &F) {
  auto IsShared = [](const Value *Address) {
    return getUnderlyingObject(Address, 0)
               ->getType()
               ->getPointerAddressSpace() == SharedAddressSpace;
  };
  for (Instruction &I : instructions(F)) {
    if (auto *Gep = dyn_cast<GetElementPtrInst>(&I))
      recordWrappedArray(*Gep);
    auto *Copy = dyn_cast<MemTransferInst>(&I);
    if (!Copy || !isa<ConstantInt>(Copy->getLength()))
      continue;
    Align VectorAlign(MinAlign(
        cast<ConstantInt>(Copy->getLength())->getZExtValue(), MaxAccessBytes));
    if (IsShared(Copy->getRawDest()))
      Copy->setDestAlignment(
          std::max(VectorAlign, Copy->getDestAlign().valueOrOne()));
    if (IsShared(Copy->getRawSource()))
      Copy->setSourceAlignment(
          std::max(VectorAlign, Copy->getSourceAlign().valueOrOne()));
    // SROA loads only the used members, which drops the copy's alignment.
    recordAlignment(*Copy, Copy->getRawSource(),
                    Copy->getSourceAlign().valueOrOne().value());
  }
}

} // namespace smemfold
