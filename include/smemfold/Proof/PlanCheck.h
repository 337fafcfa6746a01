//===- PlanCheck.h - Verifying a plan against PTX ---------------*- C++ -*-===//

#ifndef SMEMFOLD_PROOF_PLANCHECK_H
#define SMEMFOLD_PROOF_PLANCHECK_H

#include "smemfold/Plan/Plan.h"
#include "smemfold/Proof/TaggedCode.h"

namespace smemfold {

/// Returns the slots that nvcc resolves differently from Clang: \p Kernel
/// accesses one variable at two locations, or a slot planned for other kernels.
/// Their variables are unmovable in all kernels. \p PlannedKernel is null if
/// \p Kernel is absent from Clang's AST.
std::set<unsigned> findMisusedSlots(const TaggedKernel &Kernel,
                                    const KernelPlan *PlannedKernel,
                                    const DevicePassPlan &Plan);

/// Returns true if \p Kernel accesses a variable in both a function and its
/// clone, through a call that is not redirected. The original has one instance.
bool reachesOriginalOfClone(const TaggedKernel &Kernel,
                            const DevicePassPlan &Plan);

/// Returns true if \p PlannedKernel violates no conflict, escape or alignment
/// in the PTX. \p Kernel must have a graph and no misused slots.
bool isPlanProved(const TaggedKernel &Kernel, const KernelPlan &PlannedKernel,
                  const DevicePassPlan &Plan);

/// Merges the constraints of \p Kernel on the moved variables into \p Graph,
/// from which \p PlannedKernel was computed.
void mergeIntoGraph(InterferenceGraph &Graph, const TaggedKernel &Kernel,
                    const KernelPlan &PlannedKernel);

/// Maps the declared name of each variable of a kernel to its offset
/// requirement. The empty name denotes `extern __shared__`.
using AlignmentRequirements = std::map<std::string, AlignmentRequirement>;

void mergeRequirements(AlignmentRequirements &Requirements,
                       const InterferenceGraph &Graph);

/// Returns true if an unmoved variable is less aligned in \p After than in
/// \p Before. If \p Requirements is null, assumes the worst case.
bool losesAlignment(const PtxKernel &Before, const PtxKernel &After,
                    const AlignmentRequirements *Requirements);

} // namespace smemfold

#endif // SMEMFOLD_PROOF_PLANCHECK_H
