//===- EventGraph.cpp - Control flow between shared events ----------------===//

#include "smemfold/Analysis/EventGraph.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace smemfold {

EventGraph::EventGraph(const Function &F, const EffectMap &InstEffects,
                       const PointsToAnalysis &Pointers) {
  auto AddEdge = [&](unsigned SourceNode, unsigned TargetNode) {
    Nodes[SourceNode].Successors.push_back(TargetNode);
    Nodes[TargetNode].Predecessors.push_back(SourceNode);
  };
  auto AppendNode = [&](Node Next) {
    Nodes.push_back(std::move(Next));
    AddEdge(size() - 2, size() - 1);
  };

  ReversePostOrderTraversal<const Function *> Blocks(&F);
  for (const BasicBlock *Block : Blocks) {
    unsigned FirstNode = size();
    Nodes.push_back({&Block->front()});
    for (const Instruction &I : *Block) {
      auto It = InstEffects.find(&I);
      if (It == InstEffects.end())
        continue;
      for (const Effect &E : It->second) {
        if (E.Tag > Effect::Escape)
          AppendNode({&I, &E});
        if (E.Tag != Effect::Access)
          continue;
        if (NodeList Variables = Pointers.getVariables(E.Values);
            !Variables.empty())
          AppendNode({&I, &E, Variables});
      }
    }
    if (size() - 1 != FirstNode)
      AppendNode({});
    Nodes.back().Inst = Block->getTerminator();
    Ranges[Block] = {FirstNode, size() - 1};
  }
  for (const BasicBlock *Block : Blocks)
    for (const BasicBlock *Next : successors(Block))
      AddEdge(getLastNode(Block), getFirstNode(Next));
}

BitVector EventGraph::searchNodes(ArrayRef<unsigned> Seeds,
                                  NodeList Node::*Edges,
                                  NodePredicate ShouldStop) const {
  BitVector Visited(size());
  SmallVector<unsigned> Worklist(Seeds);
  while (!Worklist.empty()) {
    unsigned N = Worklist.pop_back_val();
    if (Visited.test(N))
      continue;
    Visited.set(N);
    if (!ShouldStop || !ShouldStop(N))
      append_range(Worklist, Nodes[N].*Edges);
  }
  return Visited;
}

void EventGraph::visitReachable(unsigned StartNode,
                                NodePredicate VisitNode) const {
  SmallSetVector<unsigned, 16> Visited;
  Visited.insert(StartNode);
  for (size_t I = 0; I < Visited.size(); ++I)
    if (unsigned N = Visited[I]; VisitNode(N))
      Visited.insert_range(Nodes[N].Successors);
}

} // namespace smemfold
