//===- MustWrite.h - Must-write dataflow analysis ---------------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_INTERFERENCE_MUSTWRITE_H
#define SMEMFOLD_LIB_INTERFERENCE_MUSTWRITE_H

#include "smemfold/Access/KernelModel.h"

namespace smemfold {

/// Computes for each node the footprints that every thread will write to a
/// variable, with a barrier before the next read by any thread. Their addresses
/// and guards cannot change while the kernel runs.
class MustWriteAnalysis {
public:
  using Stores = std::vector<Footprint>;

  /// \p ConcurrentWithRead is the set of nodes concurrent with a read, and \p
  /// LiveNodes is the set of nodes that reach a read.
  MustWriteAnalysis(KernelModel &Model, const VariableUse &Use,
                    llvm::BitVector ConcurrentWithRead,
                    const llvm::BitVector &LiveNodes);

  /// An absent node reaches no read, so its set is the lattice top.
  using State = std::map<unsigned, Stores>;
  State StoresByNode;

private:
  std::optional<Stores> applyTransfer(unsigned Node,
                                      const State &SuccessorState,
                                      const llvm::Loop *SummaryLoop);
  const Stores &getSummary(const llvm::Loop &L);

  KernelModel &Model;
  llvm::BitVector ConcurrentWithRead;
  std::map<unsigned, Footprint> Writes;
  llvm::DenseSet<const llvm::Loop *> LoopsWithWrites;
  std::map<const llvm::Loop *, Stores> Summaries;
};

} // namespace smemfold

#endif // SMEMFOLD_LIB_INTERFERENCE_MUSTWRITE_H
