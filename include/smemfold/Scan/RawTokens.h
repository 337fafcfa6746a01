//===- RawTokens.h - Lexing without preprocessing ---------------*- C++ -*-===//

#ifndef SMEMFOLD_SCAN_RAWTOKENS_H
#define SMEMFOLD_SCAN_RAWTOKENS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <generator>

namespace smemfold {

struct RawToken {
  llvm::StringRef Text;
  unsigned Begin;

  unsigned end() const { return Begin + Text.size(); }
};

/// Returns the name of the directive in \p Line, or "" if it has none.
inline llvm::StringRef getDirectiveName(llvm::ArrayRef<RawToken> Line) {
  return Line.size() > 1 && Line[0].Text == "#" ? Line[1].Text : "";
}

inline bool opensConditional(llvm::StringRef DirectiveName) {
  return llvm::is_contained({"if", "ifdef", "ifndef"}, DirectiveName);
}

inline bool hasCondition(llvm::StringRef DirectiveName) {
  return opensConditional(DirectiveName) ||
         llvm::is_contained({"elif", "elifdef", "elifndef"}, DirectiveName);
}

/// Yields the non-empty lines of \p Text. Each is valid until the next one.
std::generator<llvm::ArrayRef<RawToken>> readLines(const std::string &Text);

/// Returns the tokens of \p Preprocessed from files that \p IsUserFile accepts.
std::vector<RawToken>
readUserTokens(const std::string &Preprocessed,
               llvm::function_ref<bool(llvm::StringRef)> IsUserFile);

/// Returns the prefix of \p Tokens before the first unmatched `)`, if any.
llvm::ArrayRef<RawToken> takeUntilUnmatched(llvm::ArrayRef<RawToken> Tokens);

} // namespace smemfold

#endif // SMEMFOLD_SCAN_RAWTOKENS_H
