//===- Report.h - Composing the report document -----------------*- C++ -*-===//

#ifndef SMEMFOLD_REPORT_REPORT_H
#define SMEMFOLD_REPORT_REPORT_H

#include "smemfold/Report/Document.h"
#include "smemfold/Report/KernelSummary.h"
#include "llvm/Support/JSON.h"

namespace smemfold {

struct ReportOptions {
  /// Lists every instantiation, architecture and pair.
  bool ShowAll = false;
  size_t MaxRows = 10;    ///< The row limit of the ranking table.
  size_t MaxSections = 5; ///< The limit on kernel sections.
  /// Includes the error message of each failed file, not only its name.
  bool QuoteErrors = true;
};

/// Returns the overview section, followed by the highest-ranked kernels.
Document composeReport(const Results &Analysis, const ReportOptions &Options);

Section composeKernel(const KernelSummary &Summary,
                      const ReportOptions &Options);

/// Returns true if \p Kernel has distinct variables named \p A and \p B.
/// The names may be equal.
bool hasPair(const KernelResult &Kernel, llvm::StringRef A, llvm::StringRef B);

/// Explains why the variables named \p A and \p B do or do not overlap, in each
/// kernel that has both.
Document composePairReport(const Results &Analysis, llvm::StringRef A,
                           llvm::StringRef B, const ReportOptions &Options);

/// Returns serialiseResults() extended with each kernel's occupancy.
llvm::json::Object serialiseReport(const Results &Analysis);

} // namespace smemfold

#endif // SMEMFOLD_REPORT_REPORT_H
