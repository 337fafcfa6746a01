//===- Json.h - Results as JSON ---------------------------------*- C++ -*-===//

#ifndef SMEMFOLD_MODEL_JSON_H
#define SMEMFOLD_MODEL_JSON_H

#include "smemfold/Model/Results.h"
#include "llvm/Support/JSON.h"

namespace smemfold {

inline constexpr int JsonVersion = 1;

/// Replaces invalid UTF-8 sequences, so the result is always valid JSON.
llvm::json::Object serialiseResults(const Results &Analysis);

/// Parses the output of serialiseResults() of the same release, which is how a
/// worker process returns its results.
llvm::Expected<Results> parseResults(llvm::StringRef Text);

} // namespace smemfold

#endif // SMEMFOLD_MODEL_JSON_H
