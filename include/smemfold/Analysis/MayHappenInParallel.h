//===- MayHappenInParallel.h - Concurrency of nodes -------------*- C++ -*-===//

#ifndef SMEMFOLD_ANALYSIS_MAYHAPPENINPARALLEL_H
#define SMEMFOLD_ANALYSIS_MAYHAPPENINPARALLEL_H

#include "smemfold/Analysis/Uniformity.h"

namespace smemfold {

/// Two nodes are concurrent if two threads can be at them with no barrier
/// between. A barrier's node is the arrival at it. That is the case if
///  - one is reachable from the other on a barrier-free path,
///  - they follow different successors of a divergent branch, or
///  - they follow two barriers at which different threads can synchronise.
class MayHappenInParallel {
public:
  static constexpr unsigned None = ~0U;
  /// Maps each node to a seed that it is concurrent with, or to None.
  using Labels = std::vector<unsigned>;

  MayHappenInParallel(const EventGraph &Graph, Barriers Sync,
                      llvm::ArrayRef<DivergentBranch> Branches);

  Labels findConcurrent(llvm::ArrayRef<unsigned> Seeds) const;

  bool isBarrier(unsigned N) const { return Sync.Must.test(N); }

  const Barriers Sync;
  /// Nodes at which threads may have passed different barriers.
  llvm::BitVector DesynchronisedNodes;
  /// Nodes at which some threads can exit while others continue to a barrier.
  std::vector<unsigned> PartialExits;

private:
  using NodePair = std::pair<unsigned, unsigned>;

  void addBranch(const DivergentBranch &Branch);
  void addBranchRegions(const DivergentBranch &Branch);
  const NodeList &getNextBarriers(unsigned StartNode);
  void addBarrierPair(unsigned A, unsigned B);
  void propagateBarrierPairs();
  void propagateLabel(Labels &Result, unsigned StartNode, unsigned Label,
                      bool IsForward) const;

  const EventGraph &Graph;
  /// For each barrier-free divergent branch, the nodes after each successor.
  std::vector<std::vector<NodeList>> BranchRegions;
  /// Pairs of nodes from which two threads continue concurrently.
  std::vector<NodePair> ConcurrentStarts;
  llvm::SetVector<NodePair> BarrierPairs;
  std::map<unsigned, NodeList> NextBarriers;
  /// MaxBarrierPairs is exceeded: all DesynchronisedNodes are concurrent.
  bool IsSaturated = false;
};

} // namespace smemfold

#endif // SMEMFOLD_ANALYSIS_MAYHAPPENINPARALLEL_H
