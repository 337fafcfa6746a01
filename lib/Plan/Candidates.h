//===- Candidates.h - The variables that one kernel could fold --*- C++ -*-===//

#ifndef SMEMFOLD_LIB_PLAN_CANDIDATES_H
#define SMEMFOLD_LIB_PLAN_CANDIDATES_H

#include "smemfold/Layout/Layout.h"
#include "smemfold/Plan/Plan.h"

namespace smemfold {

/// A kernel's variables, combined from the source, the analysis and the PTX.
struct Candidates {
  Candidates(const SourceModel &Source, const KernelInput &Input,
             const PlanOptions &Options);

  std::vector<unsigned> Functions; ///< Reachable function indices, ascending.
  /// The plan before offset assignment. Variables that nvcc allocates come
  /// first, in allocation order.
  KernelPlan Plan;
  LayoutProblem Problem;   ///< Parallel to Plan.Variables.
  uint64_t TotalBytes = 0; ///< The sum of the sizes, without padding.
  uint64_t BestBytes = 0;  ///< The unpadded size after overlapping.

  bool ForcesBuffer = false; ///< By the input, or by a selected remap.

  /// Sets \p Reason for \p Variable, unless it is unmovable already.
  void markUnmovable(unsigned Variable, const Restriction &Reason) {
    if (!Plan.Variables[Variable].Unmovable)
      Plan.Variables[Variable].Unmovable = Reason;
  }
};

} // namespace smemfold

#endif // SMEMFOLD_LIB_PLAN_CANDIDATES_H
