//===- Files.h - File I/O and temporary directories -------------*- C++ -*-===//

#ifndef SMEMFOLD_SUPPORT_FILES_H
#define SMEMFOLD_SUPPORT_FILES_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>

namespace smemfold {

/// Returns the bytes of the file at \p Path. The error names \p Path.
llvm::Expected<std::string> readFile(llvm::StringRef Path);

/// Replaces a regular file atomically. "-" is standard output.
llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Contents);

/// Returns \p Path with symlinks resolved, or "" if it does not exist.
std::string getRealPath(llvm::StringRef Path);

/// A private directory, removed with its contents on destruction.
class TempDirectory {
public:
  /// Creates a directory with a unique name.
  static llvm::Expected<TempDirectory> create();

  /// Creates and locks a directory whose path depends only on \p Key and the
  /// user ID. Blocks while another process holds the lock.
  static llvm::Expected<TempDirectory> createExclusive(llvm::StringRef Key);

  TempDirectory(TempDirectory &&Other) noexcept;
  TempDirectory &operator=(TempDirectory &&) = delete;
  ~TempDirectory();

  const std::string &getPath() const { return Path; }
  std::string getFilePath(llvm::StringRef Name) const {
    return Path + "/" + Name.str();
  }

private:
  TempDirectory(std::string Path, int LockFD)
      : Path(std::move(Path)), LockFD(LockFD) {}

  std::string Path;
  int LockFD;
};

/// A file in its own TempDirectory.
struct TempFile {
  static llvm::Expected<TempFile> create(llvm::StringRef Name,
                                         llvm::StringRef Contents);

  TempDirectory Directory;
  std::string Path;
};

} // namespace smemfold

#endif // SMEMFOLD_SUPPORT_FILES_H
