//===- Paths.cpp - Path normalisation -------------------------------------===//

#include "smemfold/Support/Paths.h"
#include "smemfold/Support/Files.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <filesystem>

using namespace llvm;

namespace smemfold {

std::string getAbsolutePath(StringRef Path, StringRef Directory) {
  SmallString<256> FullPath(sys::path::is_absolute(Path) ? "" : Directory);
  sys::path::append(FullPath, Path);
  if (std::string RealPath = getRealPath(FullPath); !RealPath.empty())
    return RealPath;
  std::ignore = sys::fs::make_absolute(FullPath);
  sys::path::remove_dots(FullPath, /*remove_dot_dot=*/true);
  return std::string(FullPath);
}

std::string stripDirectory(StringRef Path, StringRef Directory) {
  StringRef Suffix = Path;
  bool HasPrefix =
      Suffix.consume_front(Directory.rtrim('/')) && Suffix.consume_front("/");
  return (HasPrefix ? Suffix : Path).str();
}

std::string getRelativePath(StringRef Path, StringRef Directory) {
  return std::filesystem::path(Path.str()).lexically_relative(Directory.str());
}

} // namespace smemfold
