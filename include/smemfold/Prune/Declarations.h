//===- Declarations.h - Finding declarations without parsing ----*- C++ -*-===//

#ifndef SMEMFOLD_PRUNE_DECLARATIONS_H
#define SMEMFOLD_PRUNE_DECLARATIONS_H

#include "clang/Basic/IdentifierTable.h"
#include "clang/Lex/Token.h"
#include <vector>

namespace smemfold {

struct TokenRange {
  size_t Begin = 0, End = 0;
};

/// A declaration, as determined from its tokens alone.
struct Declaration : TokenRange {
  using Name = const clang::IdentifierInfo *;

  /// A superset of the declared names; an out-of-line member has the name of
  /// its class. Empty for an operator and for unrecognised syntax. A
  /// static_assert, an `extern template` and a literal operator have their
  /// keyword as the name.
  llvm::SmallVector<Name, 1> Names;
  /// Names of types that must exist for it to be selected, since no conversion
  /// can produce them: `X` for a function's parameter `X<T>`, from which T is
  /// deduced, and for an argument `X` or `X<...>` of a class's specialisation.
  llvm::SmallVector<Name, 2> Operands;
  Name Class = nullptr; ///< The class that it defines.
  /// The named, non-virtual functions defined in Class or its nested classes.
  std::vector<Declaration> Methods;
  bool IsFunction = false;
  /// Its names can be aliases of another type or value.
  bool IsAlias = false;
  bool IsInstantiation = false; ///< An explicit instantiation.
  bool IsTemplate = false;
  bool HasBraces = false;
};

/// Splits preprocessed tokens, which end in eof, at namespace scope. The heads
/// and ends of namespaces, and annotations between declarations, are skipped.
std::vector<Declaration> findDeclarations(llvm::ArrayRef<clang::Token> Tokens);

} // namespace smemfold

#endif // SMEMFOLD_PRUNE_DECLARATIONS_H
