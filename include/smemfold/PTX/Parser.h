//===- Parser.h - From PTX text to a syntax tree ----------------*- C++ -*-===//

#ifndef SMEMFOLD_PTX_PARSER_H
#define SMEMFOLD_PTX_PARSER_H

#include "smemfold/PTX/Syntax.h"
#include "llvm/Support/Error.h"

namespace smemfold::ptx {

/// The parser rejects scopes or operands that nest deeper than this limit.
inline constexpr unsigned MaxNestingDepth = 256;

/// Parses \p Text. An error states the line of the first invalid token.
llvm::Expected<Module> parseModule(llvm::StringRef Text);

/// Statements of inline assembly, whose braces need not balance.
struct Fragment : Function {
  /// Whether a scope starts or ends in another fragment.
  bool IsUnbalanced = false;
};

llvm::Expected<Fragment> parseFragment(llvm::StringRef Text);

} // namespace smemfold::ptx

#endif // SMEMFOLD_PTX_PARSER_H
