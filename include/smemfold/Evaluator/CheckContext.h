//===- CheckContext.h - A kernel under one block shape ----------*- C++ -*-===//
//
// A lint check reports only a concrete counterexample: threads and a byte.
//
//===----------------------------------------------------------------------===//

#ifndef SMEMFOLD_EVALUATOR_CHECKCONTEXT_H
#define SMEMFOLD_EVALUATOR_CHECKCONTEXT_H

#include "smemfold/Access/KernelModel.h"
#include "smemfold/Model/Diagnostic.h"
#include "smemfold/Model/LaunchConfig.h"
#include "smemfold/Target/ResourceUsage.h"
#include <set>

namespace smemfold {

// Reasons for an unchecked access. Each follows "accesses to 'name'".
inline constexpr llvm::StringLiteral HasUnknownSize =
    "by matrix instructions, calls or copies of unknown size";
inline constexpr llvm::StringLiteral DependsOnData =
    "whose address or condition depends on data or parameters";
inline constexpr llvm::StringLiteral IsPastLimit =
    "past the limit on the work for one kernel";

/// Visits each array subscript of \p Address, with the array's extent.
void forEachArrayIndex(
    const llvm::Value *Address,
    llvm::function_ref<void(llvm::Value *, uint64_t)> VisitIndex);

class CheckContext {
public:
  /// Without \p Shape, only thread 0 is known to exist.
  CheckContext(KernelModel &Model, std::optional<BlockShape> Shape);

  /// Returns the indices of thread \p Rank, at loop iteration 0.
  Valuation getThreadValues(unsigned Rank) const;

  bool hasShape() const { return Shape.has_value(); }
  unsigned getThreadCount() const;
  /// Returns the entry of Variables with this \p Id.
  const VariableUse &getVariable(unsigned Id) const;
  const llvm::GlobalVariable &getGlobal(const VariableUse &Use) const {
    return *Model.Module.Variables[Use.Id];
  }
  std::string getName(const VariableUse &Use) const;
  std::string describeThread(unsigned Rank) const;
  Trace getTrace(unsigned Node) const {
    return Model.Module.getTrace(*Model.Graph[Node].Inst);
  }

  /// Adds \p Finding, unless its check has already reported that location.
  void reportFinding(Diagnostic Finding);
  /// Records that \p Node was not checked, with \p Reason as the explanation.
  void recordUnchecked(const VariableUse &Use, unsigned Node,
                       llvm::StringRef Reason);

  KernelModel &Model;
  /// The model's variables, and the `extern __shared__` arrays.
  std::vector<VariableUse> Variables;
  DiagnosticReport Report;

private:
  std::optional<BlockShape> Shape;
  std::set<std::pair<std::string, Trace>> ReportedKeys;
};

} // namespace smemfold

#endif // SMEMFOLD_EVALUATOR_CHECKCONTEXT_H
