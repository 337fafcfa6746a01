//===- Slice.cpp - The backward slice of a set of accesses ----------------===//

#include "smemfold/Evaluator/Slice.h"
#include "smemfold/Evaluator/CheckContext.h"
#include "smemfold/IR/InlineAssembly.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace smemfold {

/// The size limit of a tracked variable, such as a flag or a counter.
constexpr uint64_t MaxTrackedBytes = 64;

class Slice::Builder {
public:
  explicit Builder(Slice &Result)
      : Result(Result), Model(Result.Model), Graph(Model.Graph),
        KeptNodes(Graph.size()) {}

  void buildSlice() {
    createBlocks();
    for (unsigned N = 0; N < Graph.size(); ++N) {
      if (Graph[N].Event)
        NodesByInstruction[Graph[N].Inst].push_back(N);
      if (Result.WatchedNodes.test(N) || Model.BlockBarriers.Must.test(N) ||
          Graph[N].is(Effect::Exit) || mayOverrun(N))
        keepNode(N);
    }
    if (Result.ForSampling)
      for (const Block &B : Result.Blocks)
        Worklist.push_back(B.Source->getTerminator());
    while (!Worklist.empty())
      keepOperands(*Worklist.pop_back_val());
    for (Block &B : Result.Blocks)
      addSteps(B);
  }

private:
  void createBlocks() {
    for (const BasicBlock *Source :
         ReversePostOrderTraversal<const Function *>(&*Model.Kernel)) {
      IndexByBlock[Source] = Result.Blocks.size();
      Result.Blocks.push_back({Source});
    }
    for (unsigned N : Model.BlockBarriers.Must.set_bits())
      for (const Loop *L = Model.Loops.getLoopFor(Graph[N].getBlock()); L;
           L = L->getParentLoop())
        FirstBarrierByLoop.try_emplace(L, N);
    for (const DivergentBranch &Branch : Model.DivergentBranches)
      getBlock(*Graph[Branch.Node].Inst).IsDivergent = true;

    PostDominatorTree PostDominators(*Model.Kernel);
    for (Block &B : Result.Blocks) {
      const DomTreeNode *Reconvergence =
          PostDominators.getNode(B.Source)->getIDom();
      if (Reconvergence->getBlock())
        B.Reconvergence = IndexByBlock.at(Reconvergence->getBlock());
      for (const BasicBlock *Successor : successors(B.Source))
        for (const DomTreeNode *DependentNode =
                 PostDominators.getNode(Successor);
             DependentNode != Reconvergence;
             DependentNode = DependentNode->getIDom())
          ControllersByBlock[DependentNode->getBlock()].push_back(B.Source);
      const Loop *L = Model.Loops.getLoopFor(B.Source);
      if (!L)
        continue;
      B.LoopDepth = L->getLoopDepth();
      B.IsHeader = L->getHeader() == B.Source;
      B.ExitedLoop = L->isLoopExiting(B.Source) ? L : nullptr;
      if (FirstBarrierByLoop.contains(B.ExitedLoop))
        B.LoopBarrier = FirstBarrierByLoop.at(L);
    }
  }

  Block &getBlock(const Instruction &I) {
    return Result.Blocks[IndexByBlock.at(I.getParent())];
  }

  bool mayOverrun(unsigned N) const {
    std::optional<Footprint> Access = Graph[N].is(Effect::Access)
                                          ? Model.Values.getFootprint(Graph[N])
                                          : std::nullopt;
    auto LimitsIndex = [&](const Guard &G) {
      return G.Condition->HasUnknowns &&
             ((G.Condition->ThreadDims & Access->Address->ThreadDims) ||
              (G.Condition->LoopIndices & Access->Address->LoopIndices));
    };
    return Access && (Access->Address->HasUnknowns ||
                      any_of(Access->Guards, LimitsIndex));
  }

  /// Returns the thread index that \p Call reads or broadcasts in its warp.
  std::optional<Index> matchIndex(const CallBase &Call,
                                  Register Destination) const {
    using namespace PatternMatch;
    Index Match{Destination};
    const Value *Read = &Call;
    if (uint64_t Lane = 0;
        match(&Call, m_Intrinsic<Intrinsic::nvvm_shfl_sync_idx_i32>(
                         m_Value(), m_Value(), m_ConstantInt(Lane),
                         m_SpecificInt(WarpSize - 1)))) {
      Read = Call.getArgOperand(1);
      Match.Lane = Lane % WarpSize;
    } else if (!Call.arg_empty() && !Model.Module.getVariableId(Call)) {
      return std::nullopt;
    }
    Match.Expression = Model.Values.getExpr(Read);
    return Match.Expression->HasUnknowns || Match.Expression->LoopIndices
               ? std::nullopt
               : std::optional(Match);
  }

  Register keepValue(const Value *V) {
    auto [It, IsNew] = RegisterByValue.try_emplace(V, Result.RegisterCount);
    if (!IsNew)
      return It->second;
    const auto *Call = dyn_cast<CallBase>(V);
    if (std::optional<Index> Matched =
            Call ? matchIndex(*Call, It->second) : std::nullopt)
      Result.Indices.push_back(*Matched);
    else if (!isa<Instruction>(V) ||
             (Call && Call->arg_empty() &&
              Model.Values.getExpr(V)->Opcode != Expr::Data))
      Result.Sources.emplace_back(It->second, V);
    else
      Worklist.push_back(cast<Instruction>(V));
    return Result.RegisterCount++;
  }

  /// Keeps the branches that \p Source is control dependent on.
  void keepBlock(const BasicBlock *Source) {
    if (KeptBlocks.insert(Source).second)
      for (const BasicBlock *Controller : ControllersByBlock.lookup(Source))
        Worklist.push_back(Controller->getTerminator());
  }

  void keepNode(unsigned N) {
    const Instruction &I = *Graph[N].Inst;
    KeptNodes.set(N);
    keepBlock(I.getParent());
    if (Graph[N].is(Effect::Access) && Graph[N].Event->HasExactAddress)
      keepValue(Graph[N].Event->Values.front());
  }

  /// Keeps the writes to the variable that \p N loads, if it can be tracked.
  void trackVariable(unsigned N) {
    unsigned Id = Graph[N].Variables.front();
    const VariableUse *Use = Model.findVariable(Id);
    if (!Use || Use->Size > MaxTrackedBytes || Use->Unmovable ||
        !Use->InFlight.empty() || Model.Pointers.RemoteVariables.contains(Id))
      return;
    keepNode(N);
    if (!Result.TrackedVariables.insert(Id).second)
      return;
    for (unsigned AccessNode : Use->Accesses) {
      if (Graph[AccessNode].Event->Writes)
        keepNode(AccessNode);
      if (const auto *Store = dyn_cast<StoreInst>(Graph[AccessNode].Inst))
        keepValue(Store->getValueOperand());
    }
  }

  /// Returns whether \p Load reads host data that no store can have changed.
  bool readsInput(const LoadInst &Load) {
    const Value *Object = getUnderlyingObject(Load.getPointerOperand(), 0);
    if (!Load.isSimple() || isa<AllocaInst>(Object))
      return false;
    auto [It, IsNew] = WritersByObject.try_emplace(Object);
    auto &[Writers, ReachableNodes] = It->second;
    if (IsNew) {
      for (const auto &[I, InstEffects] : Model.InstEffects)
        if (mayWrite(InstEffects, Object))
          Writers.push_back(I);
      NodeList Successors;
      for (const Instruction *I : Writers)
        append_range(Successors,
                     Graph[Graph.getLastNode(I->getParent())].Successors);
      ReachableNodes = Graph.findReachable(Successors);
    }
    return !ReachableNodes.test(Graph.getFirstNode(Load.getParent())) &&
           none_of(Writers, [&](const Instruction *I) {
             return I->getParent() == Load.getParent() && I->comesBefore(&Load);
           });
  }

  static bool mayWrite(const Effects &InstEffects, const Value *Object) {
    return any_of(InstEffects, [&](const Effect &E) {
      return (E.Writes || E.Tag == Effect::Escape) &&
             any_of(E.Values, [&](const Value *Address) {
               return getUnderlyingObject(Address, 0) == Object;
             });
    });
  }

  void keepOperands(const Instruction &I) {
    keepBlock(I.getParent());
    if (I.isTerminator()) {
      if (I.getNumSuccessors() > 1)
        getBlock(I).Condition = keepValue(I.getOperand(0));
    } else if (const auto *Phi = dyn_cast<PHINode>(&I)) {
      for (const Use &Incoming : Phi->incoming_values()) {
        keepValue(Incoming);
        Worklist.push_back(Phi->getIncomingBlock(Incoming)->getTerminator());
      }
    } else if (const auto *Load = dyn_cast<LoadInst>(&I)) {
      const NodeList Nodes = NodesByInstruction.lookup(Load);
      bool IsData = Result.ForSampling && !Model.Parameters.contains(Load);
      if (!IsData && Load->isSimple() && !Nodes.empty())
        trackVariable(Nodes.front());
      else if (IsData || readsInput(*Load))
        Steps[&I] = {.Tag = IsData ? Step::Data : Step::Load,
                     .Inst = &I,
                     .Operands = {keepValue(Load->getPointerOperand())}};
    } else if (const Value *Vote = getVote(I); Vote && !Result.ForSampling) {
      keepValue(Vote);
    } else if (auto Decoded = DecodedInstruction::decodeInstruction(I)) {
      Step &ComputeStep = Steps[&I] = {Step::Compute, &I};
      for (const Value *Operand : Decoded->Operands)
        ComputeStep.Operands.push_back(keepValue(Operand));
      ComputeStep.Decoded = std::move(Decoded);
    } else if (Result.ForSampling) {
      Steps[&I] = {.Tag = Step::Data, .Inst = &I, .Operands = {0}};
    }
  }

  static const Value *getVote(const Instruction &I) {
    if (ptx::getOpcodeFamily(getIntrinsicOpcode(I)).Class !=
        ptx::InstructionClass::BarrierReduce)
      return nullptr;
    return std::prev(cast<CallBase>(I).arg_end())->get();
  }

  /// Returns whether the atomic or volatile access \p I is in a spin loop.
  bool isPolling(const Instruction &I) const {
    const Loop *L = Model.Loops.getLoopFor(I.getParent());
    if (!L || FirstBarrierByLoop.contains(L))
      return false;
    std::optional<Guard> LoopGuard = Model.Values.getIterationGuard(*L);
    return !LoopGuard || LoopGuard->Condition->IsVariant;
  }

  Ordering getOrdering(const Instruction &I) const {
    if (hasOpcode(I, [](const ptx::OpcodeInfo &Info) {
          return Info.Wait == ptx::WaitKind::AlignedWarp ||
                 Info.Wait == ptx::WaitKind::UnalignedWarp;
        }))
      return Ordering::Warp;
    for (unsigned N : NodesByInstruction.lookup(&I)) {
      if (Graph[N].is(Effect::NamedBarrier))
        return Graph[N].Event->Size == WarpSize ? Ordering::Warp
                                                : Ordering::Group;
      if (Model.BlockBarriers.May.test(N))
        return Ordering::Group;
      if (Graph[N].is(Effect::WeakSync) && isPolling(I))
        return Ordering::Poll;
      if (Graph[N].is(Effect::WeakSync) && isa<CallBase>(I) &&
          cast<CallBase>(I).getIntrinsicID() == Intrinsic::not_intrinsic)
        return Ordering::Group;
    }
    return Ordering::None;
  }

  Step createStep(unsigned N) const {
    const Instruction &I = *Graph[N].Inst;
    const Effect &Event = *Graph[N].Event;
    if (Event.Tag == Effect::Exit)
      return {Step::Exit, &I, N};
    Step NewStep{Step::Barrier, &I, N, RegisterByValue.lookup(&I)};
    if (Event.Tag != Effect::Access) {
      NewStep.Operands = {RegisterByValue.lookup(getVote(I))};
      return NewStep;
    }
    const Value *Address =
        Event.HasExactAddress ? Event.Values.front() : nullptr;
    const auto *Store = dyn_cast<StoreInst>(&I);
    NewStep.Tag = Step::Access;
    NewStep.Operands = {RegisterByValue.lookup(Address),
                        Store ? RegisterByValue.lookup(Store->getValueOperand())
                              : 0};
    if (Address)
      forEachArrayIndex(Address, [&](Value *Index, uint64_t Extent) {
        NewStep.Subscripts.emplace_back(RegisterByValue.lookup(Index), Extent);
      });
    return NewStep;
  }

  void addSteps(Block &B) {
    for (const Instruction &I : *B.Source) {
      if (isa<PHINode>(I) && RegisterByValue.contains(&I))
        B.Phis.push_back(RegisterByValue.at(&I));
      if (auto It = Steps.find(&I); It != Steps.end())
        B.Steps.emplace_back(std::move(It->second)).Result =
            RegisterByValue.at(&I);
      if (Ordering Order = getOrdering(I); Order != Ordering::None)
        B.Steps.push_back({.Tag = Step::Sync, .Inst = &I, .Order = Order});
      for (unsigned N : NodesByInstruction.lookup(&I))
        if (KeptNodes.test(N))
          B.Steps.push_back(createStep(N));
    }
    for (const BasicBlock *Successor : successors(B.Source)) {
      Edge &OutEdge = B.Edges.emplace_back(Edge{IndexByBlock.at(Successor)});
      for (const PHINode &Phi : Successor->phis())
        if (Register Destination = RegisterByValue.lookup(&Phi))
          OutEdge.Copies.emplace_back(
              Destination,
              RegisterByValue.at(Phi.getIncomingValueForBlock(B.Source)));
    }
  }

  Slice &Result;
  KernelModel &Model;
  const EventGraph &Graph;
  DenseMap<const BasicBlock *, unsigned> IndexByBlock;
  DenseMap<const BasicBlock *, SmallVector<const BasicBlock *, 2>>
      ControllersByBlock;
  DenseMap<const Loop *, unsigned> FirstBarrierByLoop;
  DenseMap<const Instruction *, NodeList> NodesByInstruction;
  /// Maps each object to its writers and the nodes reachable from their blocks.
  std::map<const Value *,
           std::pair<std::vector<const Instruction *>, BitVector>>
      WritersByObject;

  BitVector KeptNodes;
  DenseSet<const BasicBlock *> KeptBlocks;
  DenseMap<const Value *, Register> RegisterByValue;
  std::map<const Instruction *, Step> Steps;
  /// Kept instructions whose operands are not yet visited.
  SmallVector<const Instruction *> Worklist;
};

Slice::Slice(KernelModel &Model, BitVector WatchedNodes, bool ForSampling)
    : Model(Model), WatchedNodes(std::move(WatchedNodes)),
      ForSampling(ForSampling) {
  Builder(*this).buildSlice();
}

const Slice::SkippedRegion &Slice::getSkippedRegion(unsigned Branch) {
  auto [It, IsNew] = SkippedRegions.try_emplace(Branch);
  SkippedRegion &Skipped = It->second;
  SmallVector<unsigned> Worklist(IsNew ? 1 : 0, Branch);
  while (!Worklist.empty())
    for (const Edge &OutEdge : Blocks[Worklist.pop_back_val()].Edges) {
      const Block &B = Blocks[OutEdge.TargetBlock];
      if (OutEdge.TargetBlock == Blocks[Branch].Reconvergence ||
          !Skipped.Blocks.insert(B.Source).second)
        continue;
      Worklist.push_back(OutEdge.TargetBlock);
      append_range(Skipped.Definitions, B.Phis);
      for (const Step &S : B.Steps) {
        if (S.Result)
          Skipped.Definitions.push_back(S.Result);
        if (S.Tag == Step::Access)
          Skipped.Accesses.push_back(S.Node);
        Skipped.Order = std::max(Skipped.Order, S.Order);
        Skipped.HasBarrier |= S.Tag == Step::Barrier;
        Skipped.HasExit |= S.Tag == Step::Exit;
      }
    }
  return Skipped;
}

} // namespace smemfold
