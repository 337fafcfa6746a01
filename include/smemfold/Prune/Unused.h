//===- Unused.h - Library code that a file cannot reach ---------*- C++ -*-===//
//
// Library headers dominate parse time, and most of their declarations are never
// referenced. Name lookup cannot find a declaration whose name occurs nowhere
// else, so it can be omitted without changing the semantics of the rest. The
// user's code is never omitted, and the final compilation uses the complete
// source.
//
//===----------------------------------------------------------------------===//

#ifndef SMEMFOLD_PRUNE_UNUSED_H
#define SMEMFOLD_PRUNE_UNUSED_H

#include "smemfold/Prune/Declarations.h"
#include "smemfold/Scan/IncludeTree.h"

namespace smemfold {

struct TokenList {
  std::vector<clang::Token> Tokens; ///< Preprocessed, and ending in eof.
  std::vector<Origin> Origins;      ///< The origin of each token's file.

  /// Untouched pages use no memory, and reallocation would copy the tokens.
  TokenList() { Tokens.reserve(size_t{1} << 21); }

  void appendToken(const clang::Token &Token, Origin TokenOrigin) {
    Tokens.push_back(Token);
    Origins.push_back(TokenOrigin);
  }
};

/// Returns the declarations that can be omitted, in order.
std::vector<TokenRange> findUnusedRanges(const TokenList &Code,
                                         clang::IdentifierTable &Identifiers);

/// Returns \p Text from nvcc's preprocessor, without the library code that it
/// cannot reach. Lines keep their numbers.
std::string pruneUnused(const std::string &Text, const DevicePass &Pass,
                        const IncludeTree &Project);

} // namespace smemfold

#endif // SMEMFOLD_PRUNE_UNUSED_H
