//===- EventGraph.h - Control flow between shared events --------*- C++ -*-===//

#ifndef SMEMFOLD_ANALYSIS_EVENTGRAPH_H
#define SMEMFOLD_ANALYSIS_EVENTGRAPH_H

#include "smemfold/Analysis/PointsTo.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace smemfold {

using NodeList = llvm::SmallVector<unsigned, 2>;
using NodePredicate = llvm::function_ref<bool(unsigned)>;

/// The control-flow graph of one thread, with a node for each shared access,
/// synchronisation and marker, and for each end of a basic block.
class EventGraph {
public:
  struct Node {
    const llvm::Instruction *Inst;
    const Effect *Event = nullptr; ///< Null at the ends of a block.
    NodeList Variables;            ///< The variables that Event may access.
    /// In the terminator's order for a block's last node; one for an event.
    NodeList Successors;
    NodeList Predecessors;

    bool is(Effect::Kind Tag) const { return Event && Event->Tag == Tag; }
    const llvm::BasicBlock *getBlock() const { return Inst->getParent(); }
  };

  EventGraph(const llvm::Function &F, const EffectMap &InstEffects,
             const PointsToAnalysis &Pointers);

  unsigned size() const { return Nodes.size(); }
  const Node &operator[](unsigned N) const { return Nodes[N]; }
  unsigned getFirstNode(const llvm::BasicBlock *B) const {
    return Ranges.at(B).first;
  }
  unsigned getLastNode(const llvm::BasicBlock *B) const {
    return Ranges.at(B).second;
  }

  /// Returns the nodes reachable from, or reaching, \p Seeds (inclusive). The
  /// search does not continue past a node for which \p ShouldStop returns true.
  llvm::BitVector findReachable(llvm::ArrayRef<unsigned> Seeds,
                                NodePredicate ShouldStop = nullptr) const {
    return searchNodes(Seeds, &Node::Successors, ShouldStop);
  }
  llvm::BitVector findReaching(llvm::ArrayRef<unsigned> Seeds,
                               NodePredicate ShouldStop = nullptr) const {
    return searchNodes(Seeds, &Node::Predecessors, ShouldStop);
  }

  /// Visits the nodes reachable from \p StartNode, in time linear in their
  /// count. The search continues past a node if \p VisitNode returns true.
  void visitReachable(unsigned StartNode, NodePredicate VisitNode) const;

private:
  llvm::BitVector searchNodes(llvm::ArrayRef<unsigned> Seeds,
                              NodeList Node::*Edges,
                              NodePredicate ShouldStop) const;

  /// In reverse post-order; node 0 is the entry.
  std::vector<Node> Nodes;
  llvm::DenseMap<const llvm::BasicBlock *, std::pair<unsigned, unsigned>>
      Ranges;
};

} // namespace smemfold

#endif // SMEMFOLD_ANALYSIS_EVENTGRAPH_H
