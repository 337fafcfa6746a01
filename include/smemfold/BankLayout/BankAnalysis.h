//===- BankAnalysis.h - Choosing remaps by cost -----------------*- C++ -*-===//
//
// The estimates come from sampled warps. They only choose among remaps; each is
// proved correct for every block and input before it is applied.
//
//===----------------------------------------------------------------------===//

#ifndef SMEMFOLD_BANKLAYOUT_BANKANALYSIS_H
#define SMEMFOLD_BANKLAYOUT_BANKANALYSIS_H

#include "smemfold/BankLayout/Banks.h"
#include <map>

namespace smemfold {

struct KernelModel;

/// A variable whose conflicts are a significant part of its kernel's cost.
struct VariableConflicts {
  unsigned Id; ///< Index in KernelInliner::Variables.
  /// The most expensive request of each access node that has a conflict.
  std::map<unsigned, BankConflict> ConflictByNode;
  std::vector<RemapOption> Options; ///< Fastest first.
};

struct BankAnalysis {
  /// The sampled launches, which have no unknown extent.
  std::vector<LaunchConfig> Launches;
  std::vector<VariableConflicts> Conflicts;
  /// The options of all variables, those of each in order of preference.
  std::vector<RemapOption> Options;
  /// Accesses whose addresses depend on data or parameters, or are unknown.
  std::vector<unsigned> UncertainNodes;
};

/// Analyses the kernel of \p Model under \p Launches. Unknown extents, and all
/// of them if there is no launch, are derived from how it indexes its arrays.
/// \p MaxThreads is from its launch bounds, or 0.
BankAnalysis analyseBanks(KernelModel &Model,
                          llvm::ArrayRef<LaunchConfig> Launches,
                          unsigned MaxThreads);

/// Estimates a multiprocessor's cycles for one block of optimised PTX.
double estimateCycles(KernelModel &Model, const LaunchConfig &Launch);

} // namespace smemfold

#endif // SMEMFOLD_BANKLAYOUT_BANKANALYSIS_H
