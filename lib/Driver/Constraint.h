//===- Constraint.h - A restriction on the next plan ------------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_DRIVER_CONSTRAINT_H
#define SMEMFOLD_LIB_DRIVER_CONSTRAINT_H

#include "smemfold/Model/IndexRemap.h"
#include "smemfold/Proof/TaggedCode.h"
#include <memory>

namespace smemfold {

/// Constraints only accumulate, so the loop that plans and checks ends.
struct Constraint {
  enum Kind : uint8_t {
    NoClones,
    SkipFile,     ///< Reason is the error message.
    SkipKernel,   ///< Reason is the analysis error.
    RevertKernel, ///< Reason describes the regression.
    DropBarriers,
    PackVariables,     ///< As in KernelInput.
    BoundRegisters,    ///< Value is KernelInput::RegisterBound.
    MarkSlotUnmovable, ///< The variables in slot Value keep their own storage.
    MergeGraph,
    RejectRemap,          ///< Value is the index of the kernel's option.
    RejectVariableRemaps, ///< The same, and the other remaps of its variable.
    NoRemaps,
  };

  Kind Action;
  size_t Kernel = 0; ///< Index among the kernels of the device pass.
  unsigned Value = 0;
  std::string Reason;
  std::shared_ptr<const TaggedKernel> CompiledKernel; ///< For MergeGraph.
  RemapObstacle Obstacle = RemapObstacle::None;       ///< For RejectRemap.
};

using Constraints = std::vector<Constraint>;

} // namespace smemfold

#endif // SMEMFOLD_LIB_DRIVER_CONSTRAINT_H
