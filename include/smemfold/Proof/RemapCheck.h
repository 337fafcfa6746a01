//===- RemapCheck.h - Proving remaps on nvcc's code -------------*- C++ -*-===//
//
// A remap is correct if every access to its variable is at a small constant
// distance from an edited dereference, if remapped addresses are used for
// nothing else, and if each dereference computes the remap.
//
//===----------------------------------------------------------------------===//

#ifndef SMEMFOLD_PROOF_REMAPCHECK_H
#define SMEMFOLD_PROOF_REMAPCHECK_H

#include "smemfold/Access/AddressForms.h"
#include "smemfold/Plan/Plan.h"
#include "smemfold/Proof/TaggedCode.h"

namespace smemfold {

/// One inlined instance of an edited dereference, for one of its targets.
struct TaggedDereference {
  unsigned Id;     ///< As in DevicePassPlan::Dereferences.
  unsigned Target; ///< As in DevicePassPlan::TargetSets.
  /// Its pointer can only be into the target's variable.
  bool IsExclusive = false;
  /// In any block, and in the target's expected blocks. Empty if it does not
  /// access the variable.
  std::vector<AccessPattern> Patterns;
  unsigned LoopDepth = 0;
};

struct RemapEvidence {
  std::vector<TaggedDereference> Dereferences;
  /// No remap of these targets' variables can be proved.
  std::set<unsigned> UnprovedTargets;
  /// These would split or misalign an access, which another remap may not.
  std::set<unsigned> SplittingTargets;

  /// Rejects every target of the dereferences that \p Kernel reaches.
  void rejectTargets(const TaggedKernel &Kernel, const DevicePassPlan &Plan) {
    for (unsigned Id : Kernel.Dereferences)
      UnprovedTargets.insert_range(Plan.TargetSets[Id - 1]);
  }
};

/// Adds the dereferences of \p Kernel, whose code is \p Model, to \p Evidence.
void collectRemapEvidence(RemapEvidence &Evidence, const TaggedKernel &Kernel,
                          KernelModel &Model, const DevicePassPlan &Plan);

/// nvcc's optimiser combines accesses wherever a cast implies their alignment,
/// so each remap of \p Kernel must preserve the widths in the optimised \p
/// Model.
void checkOptimisedWidths(RemapEvidence &Evidence, const KernelPlan &Kernel,
                          const KernelModel &Model);

/// Chooses the cheapest forms that are correct in all kernels. A target for
/// which there is none is added to \p Evidence.SplittingTargets.
RemapForms chooseForms(RemapEvidence &Evidence, const DevicePassPlan &Plan);

} // namespace smemfold

#endif // SMEMFOLD_PROOF_REMAPCHECK_H
