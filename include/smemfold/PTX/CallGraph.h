//===- CallGraph.h - Kernel reachability in PTX -----------------*- C++ -*-===//

#ifndef SMEMFOLD_PTX_CALLGRAPH_H
#define SMEMFOLD_PTX_CALLGRAPH_H

#include "smemfold/PTX/Syntax.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"

namespace smemfold::ptx {

class CallGraph {
public:
  explicit CallGraph(const Module &Code);

  /// Returns \p Kernel and its transitive callees. An indirect call can reach
  /// every function whose address is taken.
  llvm::SetVector<const Function *> getFunctions(const Function &Kernel) const;

  /// Returns the shared variables that getFunctions(\p Kernel) reference, in
  /// ptxas's allocation order: external linkage first, and within each group
  /// module scope before function scope.
  std::vector<const Variable *>
  getSharedVariables(const Function &Kernel) const;

private:
  struct Node {
    llvm::SetVector<const Function *> Callees;
    /// Maps each variable to its declaring function, or null at module scope.
    llvm::SmallDenseMap<const Variable *, const Function *> SharedVariables;
    bool CallsIndirectly = false;
  };

  llvm::DenseMap<const Function *, Node> Nodes;
  llvm::SetVector<const Function *> AddressTaken;
};

} // namespace smemfold::ptx

#endif // SMEMFOLD_PTX_CALLGRAPH_H
