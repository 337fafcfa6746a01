//===- MustWrite.cpp - Must-write dataflow analysis -----------------------===//

#include "MustWrite.h"

using namespace llvm;

namespace smemfold {

using Stores = MustWriteAnalysis::Stores;

/// Dropping a store is conservative, and bounds the size of the sets.
constexpr size_t MaxStores = 64;
constexpr unsigned MaxDataflowIterations = 16;

static bool isCovered(const Stores &StoreSet, const Footprint &Store) {
  return any_of(StoreSet,
                [&](const Footprint &K) { return K.includes(Store); });
}

static void addStore(Stores &StoreSet, const Footprint &Store) {
  if (isCovered(StoreSet, Store))
    return;
  erase_if(StoreSet, [&](const Footprint &K) { return Store.includes(K); });
  if (StoreSet.size() < MaxStores)
    StoreSet.push_back(Store);
}

/// Returns the must-write set before a branch; \p Condition is null if variant.
static Stores joinStores(const Stores &TrueStores, const Stores &FalseStores,
                         const Expr *Condition) {
  Stores JoinedStores;
  for (bool ExpectedValue : {true, false})
    for (Footprint Store : ExpectedValue ? TrueStores : FalseStores) {
      if (!isCovered(ExpectedValue ? FalseStores : TrueStores, Store)) {
        // A finished loop's index denotes a different loop in the condition.
        if (!Condition || any_of(Store.Guards, [&](const Guard &G) {
              return G.LoopIndex != Guard::NoLoop &&
                     (Condition->LoopIndices >> G.LoopIndex & 1);
            }))
          continue;
        if (!is_contained(Store.Guards, Guard{Condition, ExpectedValue}))
          Store.Guards.push_back({Condition, ExpectedValue});
      }
      addStore(JoinedStores, Store);
    }
  return JoinedStores;
}

MustWriteAnalysis::MustWriteAnalysis(KernelModel &Model, const VariableUse &Use,
                                     BitVector ConcurrentWithRead,
                                     const BitVector &LiveNodes)
    : Model(Model), ConcurrentWithRead(std::move(ConcurrentWithRead)) {
  for (unsigned N : Use.Accesses) {
    const EventGraph::Node &Node = Model.Graph[N];
    if (Node.Event->Reads || Node.Event->IsPredicated)
      continue;
    std::optional<Footprint> Store = Model.Values.getFootprint(Node);
    if (!Store || Store->Address->IsVariant || Store->Extent->IsVariant)
      continue;
    Store->Guards.clear();
    Writes.emplace(N, std::move(*Store));
    for (const Loop *L = Model.Loops.getLoopFor(Node.getBlock()); L;
         L = L->getParentLoop())
      LoopsWithWrites.insert(L);
  }

  // The greatest fixed point: a non-terminating path reads nothing.
  SmallVector<unsigned> Nodes(LiveNodes.set_bits());
  for (unsigned Iteration = 0;
       Iteration < MaxDataflowIterations && !Writes.empty(); ++Iteration) {
    bool HasChanged = false;
    for (unsigned N : reverse(Nodes))
      if (std::optional<Stores> StoresBefore =
              applyTransfer(N, StoresByNode, nullptr)) {
        auto [It, IsNew] = StoresByNode.try_emplace(N);
        HasChanged |= IsNew || It->second.size() != StoresBefore->size() ||
                      !std::ranges::is_permutation(It->second, *StoresBefore);
        It->second = std::move(*StoresBefore);
      }
    if (!HasChanged)
      return;
  }
  for (unsigned N : Nodes)
    StoresByNode[N].clear();
}

/// \p SummaryLoop is the loop whose body is being summarised, or null.
std::optional<Stores>
MustWriteAnalysis::applyTransfer(unsigned Node, const State &SuccessorState,
                                 const Loop *SummaryLoop) {
  if (ConcurrentWithRead.test(Node))
    return Stores();
  const EventGraph::Node &CurrentNode = Model.Graph[Node];
  const BasicBlock &Block = *CurrentNode.getBlock();
  uint32_t ScopeMask =
      SummaryLoop ? (2U << Model.Values.getLoopIndex(*SummaryLoop)) - 1 : 0;

  const Expr *Condition = CurrentNode.Successors.size() == 2
                              ? Model.Values.getBranchCondition(Block)
                              : nullptr;
  if (Condition &&
      (Condition->IsVariant || (Condition->LoopIndices & ~ScopeMask)))
    Condition = nullptr;
  std::optional<Stores> StoresBefore;
  for (unsigned Successor : CurrentNode.Successors)
    if (auto It = SuccessorState.find(Successor); It != SuccessorState.end())
      StoresBefore = StoresBefore
                         ? joinStores(*StoresBefore, It->second, Condition)
                         : It->second;
  if (!StoresBefore)
    return StoresBefore;

  auto AddInScopeStore = [&](const Footprint &Store) {
    if (!(Store.getFreeLoopIndices() & ~ScopeMask))
      addStore(*StoresBefore, Store);
  };
  if (auto It = Writes.find(Node); It != Writes.end())
    AddInScopeStore(It->second);
  if (const BasicBlock *Successor = Block.getSingleSuccessor();
      Successor && Node == Model.Graph.getLastNode(&Block))
    if (const Loop *L = Model.Loops.getLoopFor(Successor);
        L && LoopsWithWrites.contains(L) && L->getLoopPreheader() == &Block)
      for_each(getSummary(*L), AddInScopeStore);
  return StoresBefore;
}

/// Returns the union of the must-write stores of all iterations of \p L.
const Stores &MustWriteAnalysis::getSummary(const Loop &L) {
  auto [It, IsNew] = Summaries.try_emplace(&L);
  Stores &Summary = It->second;
  std::optional<Guard> LoopGuard = Model.Values.getIterationGuard(L);
  if (!IsNew || !Model.Values.isCounted(L) || !LoopGuard ||
      LoopGuard->Condition->IsVariant)
    return Summary;

  const EventGraph &Graph = Model.Graph;
  SmallVector<unsigned> Nodes;
  for (const BasicBlock *Block : L.blocks())
    append_range(Nodes, seq_inclusive(Graph.getFirstNode(Block),
                                      Graph.getLastNode(Block)));
  if (any_of(Nodes, [&](unsigned N) { return ConcurrentWithRead.test(N); }))
    return Summary;
  sort(Nodes, std::greater());

  // The set is empty at the end of an iteration. An inner loop is skipped, and
  // its summary is added at its preheader.
  State Body;
  Body.try_emplace(Graph.getFirstNode(L.getExitBlock()));
  for (unsigned N : Nodes)
    Body.try_emplace(N);
  for (unsigned N : Nodes) {
    const BasicBlock *Block = Graph[N].getBlock();
    const Loop *InnerLoop = Model.Loops.getLoopFor(Block);
    if (InnerLoop == &L)
      Body[N] = applyTransfer(N, Body, &L).value_or(Stores());
    else if (InnerLoop->getParentLoop() == &L &&
             InnerLoop->getHeader() == Block &&
             InnerLoop->getUniqueExitBlock() &&
             L.contains(InnerLoop->getUniqueExitBlock()))
      Body[N] = Body[Graph.getFirstNode(InnerLoop->getUniqueExitBlock())];
  }
  Summary = Body[Graph.getFirstNode(L.getHeader())];
  for (Footprint &Store : Summary)
    Store.Guards.push_back(*LoopGuard);
  return Summary;
}

} // namespace smemfold
