//===- Patterns.cpp - Predicting the operands of accesses -----------------===//
//
// Clang's IR does not show the text of a dereference. A wrong prediction only
// affects an estimate, since the proof sees the real operands.
//
//===----------------------------------------------------------------------===//

#include "CostModel.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace smemfold {

/// Appends the terms of \p Index, as the source probably spells them.
static void addTerms(SmallVectorImpl<AddressOperand> &Operands,
                     const Value *Index, int64_t Scale) {
  const auto *Sum = dyn_cast<BinaryOperator>(Index);
  bool IsDifference = Sum && Sum->getOpcode() == Instruction::Sub;
  if (!Sum || !Sum->hasOneUse() ||
      (Sum->getOpcode() != Instruction::Add && !IsDifference))
    return Operands.push_back({Index, Scale});
  addTerms(Operands, Sum->getOperand(0), Scale);
  Operands.push_back({Sum->getOperand(1), IsDifference ? -Scale : Scale});
}

/// Predicts the operands that the source's dereference of \p Address has.
/// Returns none if a library computes an index, since that cannot be edited.
static SmallVector<AddressOperand> predictOperands(const Value *Address,
                                                   const KernelModel &Model) {
  SmallVector<AddressOperand> Indices;
  while (const auto *Gep = dyn_cast<GetElementPtrInst>(Address)) {
    SmallMapVector<Value *, APInt, 4> ScaleByIndex;
    APInt Bytes(64, 0);
    if (!Gep->collectOffset(Gep->getDataLayout(), 64, ScaleByIndex, Bytes))
      break;
    if (const DILocation *Loc = Gep->getDebugLoc();
        Loc && !ScaleByIndex.empty() &&
        !Model.Module.Source.ProjectFiles.contains(Loc->getFilename()))
      return {};
    if (!Bytes.isZero())
      Indices.push_back({ConstantInt::get(Gep->getContext(), Bytes), 1});
    for (const auto &[Index, Scale] : ScaleByIndex)
      Indices.push_back(
          {isa<SExtInst, ZExtInst>(Index) &&
                   getWidth(*cast<User>(Index)->getOperand(0)) == 32
               ? cast<User>(Index)->getOperand(0)
               : Index,
           Scale.getSExtValue()});
    Address = Gep->getPointerOperand();
  }
  SmallVector<AddressOperand> Operands{{Address, 1}};
  if (Indices.size() == 1)
    addTerms(Operands, Indices[0].Value, Indices[0].Scale);
  else
    append_range(Operands, Indices);
  return Operands;
}

/// Returns false if an access cannot be remapped.
bool CostModel::collectPatterns() {
  KernelModel &Model = Context.Model;
  RequiredAlign =
      static_cast<int64_t>(Model.ViewAlignments.lookup_or(Use.Id, 1));
  for (unsigned N : Use.Accesses) {
    const Effect &Access = *Model.Graph[N].Event;
    if (!Access.HasExactAddress || Access.Size == 0 || Access.UsesAsyncProxy)
      return false;
    auto Size = static_cast<int64_t>(Access.Size);
    auto Align = static_cast<int64_t>(MinAlign(Size, MaxVectorBytes));
    const Value *Address = Access.Values.front();
    int64_t Begin = Access.Immediate;
    // A member's offset is not an operand of the dereference.
    for (const GetElementPtrInst *Member = nullptr;
         (Member = dyn_cast<GetElementPtrInst>(Address)) &&
         Member->getSourceElementType()->isStructTy() &&
         Member->getNumIndices() > 1 && Member->hasAllConstantIndices();) {
      APInt Bytes(64, 0);
      Member->accumulateConstantOffset(Member->getDataLayout(), Bytes);
      Begin += Bytes.getSExtValue();
      Address = Member->getPointerOperand();
    }
    SmallVector<AddressOperand> Operands = predictOperands(Address, Model);
    if (Operands.empty())
      return false;
    RequiredAlign = std::max<int64_t>(
        {RequiredAlign,
         isa<LoadInst, StoreInst>(Model.Graph[N].Inst) ? Align : 1,
         static_cast<int64_t>(MinAlign(
             MinAlign(Access.Align, Array.ElementBytes), MaxVectorBytes))});
    for (auto [Pattern, Shape] :
         zip(PatternsByNode[N], ArrayRef{MaxBlockShape, MaxShape})) {
      Pattern = createPattern(Model, *Model.Graph[N].getBlock(), Use.Id,
                              Operands, Shape);
      Pattern.Begin = Begin;
      Pattern.End = Begin + Size;
      Pattern.Align = Align;
    }
  }
  return true;
}

} // namespace smemfold
