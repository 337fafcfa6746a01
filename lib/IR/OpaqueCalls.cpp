//===- OpaqueCalls.cpp - Calls that are not inlined -----------------------===//

#include "smemfold/IR/KernelInliner.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace smemfold {

bool KernelInliner::isPure(const CallBase &Call) const {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclaration() || Call.arg_empty())
    return false;
  if (Callee->isIntrinsic())
    return Callee->doesNotAccessMemory() && !Callee->isConvergent();
  // libdevice has only math functions, declared without attributes.
  return Source.LibraryFunctions.contains(Callee) &&
         (Callee->doesNotAccessMemory() ||
          (Callee->getName().starts_with("__nv_") &&
           !Call.getType()->isVoidTy() && !Call.getType()->isPointerTy() &&
           none_of(Call.args(), [](const Value *Arg) {
             return Arg->getType()->isPointerTy();
           })));
}

const CallSummary &KernelInliner::getSummary(const Function *Callee) {
  auto [It, IsNew] = Summaries.try_emplace(Callee);
  CallSummary &Summary = It->second;
  if (!IsNew)
    return Summary;

  SetVector<const Function *> ReachableFunctions;
  ReachableFunctions.insert(Callee);
  auto AddDirectEffects = [&](const Instruction &I) {
    if (std::optional<unsigned> Id = getVariableId(I))
      Summary.Variables.insert(*Id);
    else if (std::optional<Effects> DirectEffects = getInstructionEffects(I))
      for (const Effect &E : *DirectEffects) {
        Summary.HasExit |= E.Tag == Effect::Exit;
        Summary.HasBarrier |= E.isBarrierLike();
      }
    else if (cast<CallBase>(I).getCalledOperand() != RegionMarker)
      ReachableFunctions.insert(cast<CallBase>(I).getCalledFunction());
  };
  for (size_t I = 0; I < ReachableFunctions.size(); ++I) {
    const Function *F = ReachableFunctions[I];
    if (F)
      for_each(instructions(*F), AddDirectEffects);
    bool IsExternal =
        Source.IsRelocatable &&
        (!F || F->isInterposable() ||
         (F->isDeclaration() && !Source.LibraryFunctions.contains(F)));
    if ((F && !IsExternal) || Summary.CallsUnknown)
      continue;
    // Another translation unit can use external symbols and its arguments.
    Summary.CallsUnknown = IsExternal;
    for (const Function &Candidate : M)
      if (!Candidate.isDeclaration() &&
          Candidate.getCallingConv() != CallingConv::PTX_Kernel &&
          (Candidate.hasAddressTaken(nullptr, false, true,
                                     /*IgnoreLLVMUsed=*/true) ||
           (IsExternal && !Candidate.hasLocalLinkage())))
        ReachableFunctions.insert(&Candidate);
    for (auto [Id, G] : enumerate(Variables))
      if (IsExternal && G->hasExternalLinkage())
        Summary.Variables.insert(Id);
  }
  return Summary;
}

Effects KernelInliner::getEffects(const Instruction &I) {
  if (std::optional<Effects> DirectEffects = getInstructionEffects(I))
    return std::move(*DirectEffects);
  const auto &Call = cast<CallBase>(I);
  if (Call.getCalledOperand() == AddressMarker)
    return {};
  if (Call.getCalledOperand() == RegionMarker) {
    auto GetArg = [&](unsigned N) {
      return cast<ConstantInt>(Call.getArgOperand(N))->getSExtValue();
    };
    return {{.Tag = GetArg(1) ? Effect::RegionBegin : Effect::RegionEnd,
             .Immediate = GetArg(0)}};
  }
  Effect Arguments{Effect::Derive, {Call.arg_begin(), Call.arg_end()}};
  if (isPure(Call))
    return {Arguments};

  Arguments.Tag = Effect::Escape;
  Arguments.Reason = UnmovableReason::PassedToOpaqueCall;
  Effects Result{Arguments, {Effect::WeakSync}};
  const CallSummary &Summary = getSummary(Call.getCalledFunction());
  // A barrier inside the callee may be reached by only some threads.
  if (Summary.HasBarrier || Summary.CallsUnknown)
    Result.push_back(
        {.Tag = Effect::MaybeBarrier, .IsPredicated = Summary.HasBarrier});
  if (Summary.HasExit)
    Result.push_back({Effect::Exit});
  return Result;
}

} // namespace smemfold
