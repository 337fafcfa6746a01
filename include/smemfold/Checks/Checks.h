//===- Checks.h - Running the lint checks on a kernel -----------*- C++ -*-===//

#ifndef SMEMFOLD_CHECKS_CHECKS_H
#define SMEMFOLD_CHECKS_CHECKS_H

#include "smemfold/Model/Diagnostic.h"
#include "smemfold/Model/LaunchConfig.h"

namespace smemfold {

struct BankAnalysis;
struct KernelModel;

/// Returns the defects that have a counterexample in a block of \p Shape.
DiagnosticReport runChecks(KernelModel &Model, std::optional<BlockShape> Shape,
                           const BankAnalysis &Banks);

} // namespace smemfold

#endif // SMEMFOLD_CHECKS_CHECKS_H
