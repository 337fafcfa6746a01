//===- Counters.cpp - Folding branches on 8-bit counters ------------------===//
//
// A counter is a phi of at most 8 bits computed from constants and other
// counters. All their states are enumerated; a branch on any other value
// continues at every successor.
//
//===----------------------------------------------------------------------===//

#include "smemfold/IR/Transforms.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include <set>

using namespace llvm;

namespace smemfold {
namespace {

/// Nothing is folded if one of these limits is exceeded.
constexpr size_t MaxStates = 100'000;
constexpr size_t MaxEvaluations = 256;

/// Returns the counters and the values computed only from them and constants.
DenseSet<const Value *> findCounterValues(Function &F, unsigned MinWidth) {
  DenseSet<const Value *> TrackedValues;
  for (const Instruction &I : instructions(F))
    if (I.getType()->isIntegerTy() &&
        (isa<BinaryOperator, CastInst, ICmpInst, SelectInst>(I) ||
         (isa<PHINode>(I) && I.getType()->getIntegerBitWidth() <= 8 &&
          I.getType()->getIntegerBitWidth() >= MinWidth)))
      TrackedValues.insert(&I);
  SmallVector<const Value *> Worklist(TrackedValues.begin(),
                                      TrackedValues.end());
  while (!Worklist.empty()) {
    const auto *I = cast<Instruction>(Worklist.pop_back_val());
    if (any_of(I->operand_values(),
               [&](const Value *V) {
                 return !isa<ConstantInt>(V) && !TrackedValues.contains(V);
               }) &&
        TrackedValues.erase(I))
      append_range(Worklist, I->users());
  }
  return TrackedValues;
}

/// Returns the condition of a branch or a switch, or null.
Use *getCondition(BasicBlock &Block) {
  Instruction *Terminator = Block.getTerminator();
  if (auto *Branch = dyn_cast<BranchInst>(Terminator))
    return Branch->isConditional() ? &Branch->getOperandUse(0) : nullptr;
  return isa<SwitchInst>(Terminator) ? &Terminator->getOperandUse(0) : nullptr;
}

class CounterFolder {
public:
  /// Tracks the counters that switch conditions depend on.
  CounterFolder(Function &F, bool HasLoweredSwitches)
      : F(F), TrackedValues(findCounterValues(F, HasLoweredSwitches ? 8 : 1)) {
    SetVector<const Value *> Dependencies;
    for (BasicBlock &Block : F)
      if (const Use *Condition = getCondition(Block);
          Condition && TrackedValues.contains(Condition->get()) &&
          (HasLoweredSwitches || isa<SwitchInst>(Block.getTerminator())))
        Dependencies.insert(Condition->get());
    for (size_t I = 0; I < Dependencies.size(); ++I) {
      if (isa<PHINode>(Dependencies[I]))
        Counters.try_emplace(Dependencies[I], Counters.size());
      for (const Value *Operand : cast<User>(Dependencies[I])->operand_values())
        if (TrackedValues.contains(Operand))
          Dependencies.insert(Operand);
    }
  }

  bool foldBranches() {
    if (Counters.empty() || !enumerateStates())
      return false;
    bool HasChanged = false;
    for (auto [Block, FoldedCondition] : Conditions)
      if (Use *Condition = getCondition(*Block);
          FoldedCondition && *Condition != FoldedCondition) {
        Condition->set(FoldedCondition);
        HasChanged = true;
      }
    return HasChanged;
  }

private:
  /// The current value of each counter; null if it is unknown.
  using State = std::vector<ConstantInt *>;

  ConstantInt *evaluateValue(Value *V, const State &CurrentState,
                             size_t &Budget) const {
    if (auto It = Counters.find(V); It != Counters.end())
      return CurrentState[It->second];
    if (!TrackedValues.contains(V) || isa<PHINode>(V) || Budget == 0)
      return dyn_cast<ConstantInt>(V);
    --Budget;
    auto *I = cast<Instruction>(V);
    SmallVector<Constant *, 3> Operands;
    for (Value *Operand : I->operand_values())
      if (!Operands.emplace_back(evaluateValue(Operand, CurrentState, Budget)))
        return nullptr;
    return dyn_cast_or_null<ConstantInt>(
        ConstantFoldInstOperands(I, Operands, F.getDataLayout()));
  }

  ConstantInt *evaluateValue(Value *V, const State &CurrentState) const {
    size_t Budget = MaxEvaluations;
    return evaluateValue(V, CurrentState, Budget);
  }

  SmallVector<BasicBlock *> getFeasibleSuccessors(BasicBlock &Block,
                                                  const State &CurrentState) {
    Use *Condition = getCondition(Block);
    if (!Condition)
      return to_vector(successors(&Block));
    ConstantInt *ConditionValue = evaluateValue(*Condition, CurrentState);
    if (auto It = Conditions.try_emplace(&Block, ConditionValue).first;
        It->second != ConditionValue)
      It->second = nullptr;
    if (!ConditionValue)
      return to_vector(successors(&Block));
    if (auto *Switch = dyn_cast<SwitchInst>(Block.getTerminator()))
      return {Switch->findCaseValue(ConditionValue)->getCaseSuccessor()};
    return {Block.getTerminator()->getSuccessor(ConditionValue->isZero())};
  }

  bool enumerateStates() {
    using BlockState = std::pair<BasicBlock *, State>;
    std::set<BlockState> Visited{{&F.getEntryBlock(), State(Counters.size())}};
    SmallVector<const BlockState *> Worklist{&*Visited.begin()};
    while (!Worklist.empty() && Visited.size() <= MaxStates) {
      const auto &[Block, CurrentState] = *Worklist.pop_back_val();
      for (BasicBlock *Successor :
           getFeasibleSuccessors(*Block, CurrentState)) {
        State NextState = CurrentState;
        for (PHINode &Phi : Successor->phis())
          if (auto It = Counters.find(&Phi); It != Counters.end())
            NextState[It->second] = evaluateValue(
                Phi.getIncomingValueForBlock(Block), CurrentState);
        if (auto [It, IsNew] = Visited.emplace(Successor, std::move(NextState));
            IsNew)
          Worklist.push_back(&*It);
      }
    }
    return Worklist.empty();
  }

  Function &F;
  DenseSet<const Value *> TrackedValues;
  /// Maps each counter to its index in a State.
  DenseMap<const Value *, unsigned> Counters;
  /// Maps each reachable block to its constant condition, or to null.
  DenseMap<BasicBlock *, ConstantInt *> Conditions;
};

} // namespace

bool pruneByCounters(Function &F, bool HasLoweredSwitches) {
  return CounterFolder(F, HasLoweredSwitches).foldBranches();
}

} // namespace smemfold
