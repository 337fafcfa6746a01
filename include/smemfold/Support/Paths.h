//===- Paths.h - Path normalisation -----------------------------*- C++ -*-===//

#ifndef SMEMFOLD_SUPPORT_PATHS_H
#define SMEMFOLD_SUPPORT_PATHS_H

#include "llvm/ADT/StringRef.h"

namespace smemfold {

/// Returns the absolute path, with symlinks resolved if the file exists. \p
/// Path is relative to \p Directory, which is relative to the working
/// directory.
std::string getAbsolutePath(llvm::StringRef Path,
                            llvm::StringRef Directory = "");

/// Returns \p Path without the prefix \p Directory, if it has that prefix. Both
/// must be results of getAbsolutePath().
std::string stripDirectory(llvm::StringRef Path, llvm::StringRef Directory);

/// Returns \p Path relative to \p Directory, with ".." where needed.
std::string getRelativePath(llvm::StringRef Path, llvm::StringRef Directory);

} // namespace smemfold

#endif // SMEMFOLD_SUPPORT_PATHS_H
