//===- Placement.h - Offsets for kernels that share text --------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_PLAN_PLACEMENT_H
#define SMEMFOLD_LIB_PLAN_PLACEMENT_H

#include "Cloning.h"

namespace smemfold {

/// Plans a device pass for a fixed set of \p Clones.
///
/// A node is a variable in a kernel. Nodes that no condition in the text can
/// distinguish form a variable class, which has one offset or none. Kernels
/// that share a class form a group, which has one buffer.
DevicePassPlan assignOffsets(const SourceModel &Source,
                             llvm::ArrayRef<KernelInput> Inputs,
                             std::vector<Candidates> Kernels,
                             const Cloning &Clones, const PlanOptions &Options);

/// Returns the index of \p Value in \p Values, to which it is added if new.
template <typename T>
unsigned internValue(std::map<T, unsigned> &Indices, std::vector<T> &Values,
                     const T &Value) {
  auto [It, IsNew] = Indices.try_emplace(Value, Values.size());
  if (IsNew)
    Values.push_back(Value);
  return It->second;
}

/// Sets the obstacle of each selected remap that cannot be applied, in which
/// case \p Plan is unusable.
void addRemapEdits(DevicePassPlan &Plan, const SourceModel &Source,
                   llvm::ArrayRef<KernelInput> Inputs,
                   llvm::MutableArrayRef<Candidates> Kernels,
                   const Cloning &Clones);

/// Sets AffectsOtherKernels if a kernel's barrier would also reach another.
void addBarrierEdits(DevicePassPlan &Plan, const SourceModel &Source,
                     llvm::ArrayRef<KernelInput> Inputs,
                     llvm::MutableArrayRef<Candidates> Kernels,
                     const Cloning &Clones);

/// \p DynamicSegments holds each kernel's 1-based dynamic segment index, or 0.
void addLaunchEdits(DevicePassPlan &Plan, const SourceModel &Source,
                    llvm::ArrayRef<KernelInput> Inputs,
                    llvm::ArrayRef<unsigned> DynamicSegments);

/// Omits a RegisterBound that would also apply to another instantiation.
void addBoundsEdits(DevicePassPlan &Plan, const SourceModel &Source,
                    llvm::ArrayRef<KernelInput> Inputs);

/// Must be called last, when all conditions are in \p Plan.
void addParameterNames(DevicePassPlan &Plan, const SourceModel &Source);

} // namespace smemfold

#endif // SMEMFOLD_LIB_PLAN_PLACEMENT_H
