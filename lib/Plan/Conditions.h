//===- Conditions.h - Conditions that select an instantiation ---*- C++ -*-===//

#ifndef SMEMFOLD_LIB_PLAN_CONDITIONS_H
#define SMEMFOLD_LIB_PLAN_CONDITIONS_H

#include "smemfold/Plan/Plan.h"
#include "llvm/ADT/IntEqClasses.h"

namespace smemfold {

/// One instantiation or macro expansion of a span of text.
struct Instance {
  std::vector<Discriminator> Discriminators;
  unsigned Id;
};

/// Joins the Ids of the \p Instances that no condition can distinguish.
void joinIndistinguishable(llvm::ArrayRef<Instance> Instances,
                           llvm::IntEqClasses &Classes);

/// Returns the Ids of the \p Instances that no condition can distinguish from
/// an instance for which \p GetValue differs.
std::set<unsigned>
findAmbiguousIds(std::vector<Instance> Instances,
                 llvm::function_ref<unsigned(unsigned)> GetValue);

/// Returns conditions that map each instance to \p GetValue(Id), with few
/// discriminators. Indistinguishable instances must have the same value.
Choices createChoices(llvm::ArrayRef<Instance> Instances,
                      llvm::function_ref<unsigned(unsigned Id)> GetValue);

} // namespace smemfold

#endif // SMEMFOLD_LIB_PLAN_CONDITIONS_H
