//===- LaunchSearch.h - Search over kernel inputs ---------------*- C++ -*-===//

#ifndef SMEMFOLD_EVALUATOR_LAUNCHSEARCH_H
#define SMEMFOLD_EVALUATOR_LAUNCHSEARCH_H

#include "smemfold/Evaluator/Simulator.h"

namespace smemfold {

/// Simulates one launch, or returns an empty result to end the search.
using LaunchRunner =
    llvm::function_ref<std::optional<SimulationResult>(const KernelInputs &)>;

/// A coverage-guided search. It starts with launches whose inputs are all
/// equal, and mutates one input of each launch that covers a new branch edge.
void searchLaunches(const Slice &Code, unsigned ThreadCount,
                    LaunchRunner SimulateLaunch);

} // namespace smemfold

#endif // SMEMFOLD_EVALUATOR_LAUNCHSEARCH_H
