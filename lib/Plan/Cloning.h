//===- Cloning.h - Per-kernel clones of helper functions --------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_PLAN_CLONING_H
#define SMEMFOLD_LIB_PLAN_CLONING_H

#include "Candidates.h"
#include "Conditions.h"
#include <set>

namespace smemfold {

/// The function patterns to clone. Every call to one that a kernel can make is
/// redirected to the clone, with the kernel's layout number as a template
/// argument. So a kernel has one instance of each variable, at any offset.
class Cloning {
public:
  /// Clones the cloneable \p RequestedPatterns and their transitive callers.
  Cloning(const SourceModel &Source, llvm::ArrayRef<Candidates> Kernels,
          const std::set<unsigned> &RequestedPatterns);

  bool empty() const { return Patterns.empty(); }

  /// Returns true if an edit in \p Function could affect code in other files.
  bool isExposed(unsigned Function) const {
    return IsExternallyReachable[Function] && !isCloned(Function);
  }

  /// Prepends the layout that \p Function has when \p Kernel calls it.
  std::vector<Discriminator>
  prependLayout(std::vector<Discriminator> Discriminators, unsigned Function,
                unsigned Kernel) const;

  void addEdits(DevicePassPlan &Plan) const;

private:
  bool isCloned(unsigned Function) const {
    auto Pattern = Source.Functions[Function].FunctionPattern;
    return Pattern && Patterns.contains(*Pattern);
  }
  void selectPatterns(llvm::ArrayRef<Candidates> Kernels,
                      const std::set<unsigned> &RequestedPatterns);

  const SourceModel &Source;
  std::vector<bool> IsExternallyReachable;
  std::set<unsigned> Patterns;
  /// Calls into clones, with the kernels that make them as Ids.
  std::map<Span, std::pair<CallEdit, std::vector<Instance>>> Calls;
  /// Kernels that share a call to a clone have the same layout number.
  llvm::IntEqClasses Layouts;
};

} // namespace smemfold

#endif // SMEMFOLD_LIB_PLAN_CLONING_H
