//===- Diagnostic.h - The result of a lint check ----------------*- C++ -*-===//

#ifndef SMEMFOLD_MODEL_DIAGNOSTIC_H
#define SMEMFOLD_MODEL_DIAGNOSTIC_H

#include "smemfold/Support/Location.h"
#include <cstdint>

namespace smemfold {

/// A defect in the use of shared memory, found by one of the lint checks.
struct Diagnostic {
  std::string Check; ///< "reuse-race", "same-storage" or "bank-conflict".
  Trace Loc;
  std::string Message;
  std::vector<Note> Notes;
  uint64_t PaddingBytes = 0; ///< The size increase of the suggested fix.
};

struct DiagnosticReport {
  std::vector<Diagnostic> Findings;
  std::vector<Note> UncheckedNotes;
};

} // namespace smemfold

#endif // SMEMFOLD_MODEL_DIAGNOSTIC_H
