//===- MayHappenInParallel.cpp - Concurrency of nodes ---------------------===//

#include "smemfold/Analysis/MayHappenInParallel.h"

using namespace llvm;

namespace smemfold {

constexpr size_t MaxBarrierPairs = 20'000;

MayHappenInParallel::MayHappenInParallel(const EventGraph &Graph, Barriers Sync,
                                         ArrayRef<DivergentBranch> Branches)
    : Sync(std::move(Sync)), Graph(Graph) {
  for (const DivergentBranch &Branch : Branches)
    addBranch(Branch);
  for (unsigned N = 0; N < Graph.size(); ++N) {
    if (Graph[N].is(Effect::Exit))
      PartialExits.push_back(N);
    if (this->Sync.May.test(N) && Graph[N].Event->IsPredicated)
      addBarrierPair(N, N);
  }
  propagateBarrierPairs();
}

const NodeList &MayHappenInParallel::getNextBarriers(unsigned StartNode) {
  auto [It, IsNew] = NextBarriers.try_emplace(StartNode);
  NodeList &BarrierNodes = It->second;
  if (IsNew)
    Graph.visitReachable(StartNode, [&](unsigned N) {
      if (isBarrier(N) || Sync.May.test(N))
        BarrierNodes.push_back(N);
      return !isBarrier(N);
    });
  return BarrierNodes;
}

void MayHappenInParallel::addBranchRegions(const DivergentBranch &Branch) {
  std::vector<NodeList> Regions;
  for (unsigned Start : Graph[Branch.Node].Successors) {
    NodeList Nodes;
    Graph.visitReachable(Start, [&](unsigned N) {
      if (N != Branch.Reconvergence)
        Nodes.push_back(N);
      return N != Branch.Reconvergence;
    });
    if (!Nodes.empty())
      Regions.push_back(std::move(Nodes));
  }
  if (Regions.size() > 1)
    BranchRegions.push_back(std::move(Regions));
}

void MayHappenInParallel::addBranch(const DivergentBranch &Branch) {
  const NodeList &Starts = Graph[Branch.Node].Successors;
  DenseSet<unsigned> ControlledBarriers;
  bool CanExit = false;
  for (unsigned Start : Starts)
    Graph.visitReachable(Start, [&](unsigned N) {
      if (isBarrier(N) || Sync.May.test(N))
        ControlledBarriers.insert(N);
      return N != Branch.Reconvergence && !isBarrier(N);
    });
  if (ControlledBarriers.empty())
    return addBranchRegions(Branch);

  Graph.visitReachable(Branch.Node, [&](unsigned N) {
    CanExit |= Graph[N].Successors.empty();
    return !isBarrier(N);
  });
  if (CanExit)
    PartialExits.push_back(Branch.Node);

  // Threads that reach the same barrier reconverge, unless they can reach it in
  // different iterations of a loop.
  BitVector ReachesBranch = Graph.findReaching(Branch.Node);
  for (auto [Index, First] : enumerate(Starts))
    for (unsigned Second : ArrayRef(Starts).take_front(Index)) {
      ConcurrentStarts.emplace_back(First, Second);
      for (unsigned A : getNextBarriers(First))
        for (unsigned B : getNextBarriers(Second))
          if ((ControlledBarriers.contains(A) ||
               ControlledBarriers.contains(B)) &&
              (A != B || ReachesBranch.test(A)))
            addBarrierPair(A, B);
    }
}

void MayHappenInParallel::addBarrierPair(unsigned A, unsigned B) {
  BarrierPairs.insert(std::minmax(A, B));
}

void MayHappenInParallel::propagateBarrierPairs() {
  // Unknown code may contain several barriers, so a thread may remain at it.
  auto GetResumeNode = [&](unsigned N) { return isBarrier(N) ? N + 1 : N; };
  SmallVector<unsigned> ResumeNodes;
  for (size_t I = 0; I < BarrierPairs.size(); ++I) {
    unsigned First = GetResumeNode(BarrierPairs[I].first),
             Second = GetResumeNode(BarrierPairs[I].second);
    append_values(ResumeNodes, First, Second);
    IsSaturated |= BarrierPairs.size() > MaxBarrierPairs;
    if (IsSaturated)
      continue;
    ConcurrentStarts.emplace_back(First, Second);
    for (unsigned A : getNextBarriers(First))
      for (unsigned B : getNextBarriers(Second))
        addBarrierPair(A, B);
  }
  DesynchronisedNodes = Graph.findReachable(ResumeNodes);
}

void MayHappenInParallel::propagateLabel(Labels &Result, unsigned StartNode,
                                         unsigned Label, bool IsForward) const {
  SmallVector<unsigned> Worklist{StartNode};
  while (!Worklist.empty()) {
    unsigned N = Worklist.pop_back_val();
    if (Result[N] != None)
      continue;
    Result[N] = Label;
    for (unsigned Next :
         IsForward ? Graph[N].Successors : Graph[N].Predecessors)
      if (!isBarrier(IsForward ? N : Next))
        Worklist.push_back(Next);
  }
}

MayHappenInParallel::Labels
MayHappenInParallel::findConcurrent(ArrayRef<unsigned> Seeds) const {
  Labels BackwardLabels(Graph.size(), None), Result(Graph.size(), None);
  BitVector IsSeed(Graph.size());
  for (unsigned Seed : Seeds) {
    IsSeed.set(Seed);
    propagateLabel(BackwardLabels, Seed, Seed, /*IsForward=*/false);
    propagateLabel(Result, Seed, Seed, /*IsForward=*/true);
  }
  for (auto [First, Second] : ConcurrentStarts) {
    if (BackwardLabels[First] != None)
      propagateLabel(Result, Second, BackwardLabels[First], /*IsForward=*/true);
    if (BackwardLabels[Second] != None)
      propagateLabel(Result, First, BackwardLabels[Second], /*IsForward=*/true);
  }

  auto AssignLabel = [&](auto &&Nodes, unsigned Seed) {
    for (unsigned N : Nodes)
      if (Result[N] == None)
        Result[N] = Seed;
  };
  for (const std::vector<NodeList> &Branch : BranchRegions)
    for (const NodeList &SeedRegion : Branch) {
      if (BackwardLabels[SeedRegion.front()] == None)
        continue;
      const auto *Seed =
          find_if(SeedRegion, [&](unsigned N) { return IsSeed[N]; });
      for (const NodeList &OtherRegion : Branch)
        if (Seed != SeedRegion.end() && &OtherRegion != &SeedRegion)
          AssignLabel(OtherRegion, *Seed);
    }
  if (IsSaturated && IsSeed.anyCommon(DesynchronisedNodes))
    AssignLabel(DesynchronisedNodes.set_bits(),
                (IsSeed &= DesynchronisedNodes).find_first());
  for (unsigned N = 0; N < Graph.size(); ++N)
    if (Result[N] == None)
      Result[N] = BackwardLabels[N];
  return Result;
}

} // namespace smemfold
