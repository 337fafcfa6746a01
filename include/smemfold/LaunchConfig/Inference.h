//===- Inference.h - Launch configurations from host code -------*- C++ -*-===//

#ifndef SMEMFOLD_LAUNCHCONFIG_INFERENCE_H
#define SMEMFOLD_LAUNCHCONFIG_INFERENCE_H

#include "smemfold/Model/LaunchConfig.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace clang {
class ASTContext;
class Decl;
class FunctionDecl;
} // namespace clang

namespace smemfold {

/// Maps a kernel's canonical declaration to at most 8 distinct configurations.
using LaunchesByKernel =
    llvm::DenseMap<const clang::FunctionDecl *, std::vector<LaunchConfig>>;

/// Infers the launches in the declarations for which \p IsUserCode is true.
/// Assumes that other files neither modify this file's variables nor call a
/// function that this file calls.
LaunchesByKernel
inferLaunches(clang::ASTContext &Context,
              llvm::function_ref<bool(const clang::Decl &)> IsUserCode);

} // namespace smemfold

#endif // SMEMFOLD_LAUNCHCONFIG_INFERENCE_H
