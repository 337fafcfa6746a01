//===- HostIndex.h - Functions and never-modified variables -----*- C++ -*-===//

#ifndef SMEMFOLD_LIB_LAUNCHCONFIG_HOSTINDEX_H
#define SMEMFOLD_LIB_LAUNCHCONFIG_HOSTINDEX_H

#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/SetVector.h"

namespace smemfold::launch {

/// Flow-insensitive properties of the user's code.
struct HostIndex {
  /// The definitions, without templates' patterns.
  llvm::SetVector<const clang::FunctionDecl *> Functions;
  /// The functions that contain `<<<...>>>`.
  llvm::DenseSet<const clang::FunctionDecl *> Launchers;
  /// The canonical variables and fields with a use that may modify them.
  llvm::DenseSet<const clang::Decl *> Modified;

  /// Returns the expression whose value \p D, a field or a variable with static
  /// storage, always has; otherwise null.
  const clang::Expr *findInvariantValue(const clang::ValueDecl &D) const;
};

HostIndex
indexHostCode(clang::ASTContext &Context,
              llvm::function_ref<bool(const clang::Decl &)> IsUserCode);

} // namespace smemfold::launch

#endif // SMEMFOLD_LIB_LAUNCHCONFIG_HOSTINDEX_H
