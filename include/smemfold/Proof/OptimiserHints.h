//===- OptimiserHints.h - Inputs of nvcc's optimiser ------------*- C++ -*-===//
//
// `__restrict__`, `__attribute__((const))` and a missing `volatile` on asm let
// the optimiser move or merge accesses, but are absent from unoptimised PTX.
// They are read from the text that nvcc compiles.
//
//===----------------------------------------------------------------------===//

#ifndef SMEMFOLD_PROOF_OPTIMISERHINTS_H
#define SMEMFOLD_PROOF_OPTIMISERHINTS_H

#include "smemfold/Scan/RawTokens.h"
#include "llvm/ADT/StringSet.h"

namespace smemfold {

/// Functions are identified by unqualified name, which covers all overloads.
struct OptimiserHints {
  llvm::StringSet<> ConstFunctions;
  /// Bit N is set if the parameter at reverse index N is `__restrict__`.
  llvm::StringMap<uint64_t> RestrictParameters;
};

/// Scans \p Tokens, the readUserTokens() of \p Preprocessed, and encloses each
/// non-volatile asm in the pragmas of Lifter.h. Invalidates \p Tokens.
OptimiserHints extractOptimiserHints(std::string &Preprocessed,
                                     llvm::ArrayRef<RawToken> Tokens);

} // namespace smemfold

#endif // SMEMFOLD_PROOF_OPTIMISERHINTS_H
