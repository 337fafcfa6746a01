//===- Files.cpp - File I/O and temporary directories ---------------------===//

#include "smemfold/Support/Files.h"
#include "smemfold/Support/Error.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace smemfold {

Expected<std::string> readFile(StringRef Path) {
  auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return makeError("cannot read '{0}': {1}", Path,
                     Buffer.getError().message());
  return (*Buffer)->getBuffer().str();
}

Error writeFile(StringRef Path, StringRef Contents) {
  // Renaming over a link, a device or a pipe would replace it with a file.
  if (sys::fs::file_status Status;
      Path != "-" && !sys::fs::status(Path, Status, /*follow=*/false) &&
      !sys::fs::is_regular_file(Status)) {
    std::error_code EC;
    raw_fd_ostream OS(Path, EC);
    if (!EC) {
      OS << Contents;
      OS.close();
      EC = OS.error();
      OS.clear_error();
    }
    return EC ? makeError("cannot write '{0}': {1}", Path, EC.message())
              : Error::success();
  }
  if (Error E = writeToOutput(Path, [&](raw_ostream &OS) {
        OS << Contents;
        return Error::success();
      }))
    return makeError("cannot write {0}", toString(std::move(E)));
  return Error::success();
}

std::string getRealPath(StringRef Path) {
  SmallString<256> RealPath;
  return sys::fs::real_path(Path, RealPath) ? std::string()
                                            : std::string(RealPath);
}

Expected<TempDirectory> TempDirectory::create() {
  SmallString<128> Path;
  if (std::error_code EC = sys::fs::createUniqueDirectory("smemfold", Path))
    return makeError("cannot create a temporary directory: {0}", EC.message());
  return TempDirectory(getRealPath(Path), -1);
}

Expected<TempDirectory> TempDirectory::createExclusive(StringRef Key) {
  SmallString<128> Path;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Path);
  sys::path::append(Path, formatv("smemfold-{0}-{1}", getuid(),
                                  utohexstr(xxh3_64bits(Key), true, 16)));
  auto MakeDirectoryError = [&](StringRef Cause) {
    return makeError("cannot use temporary directory '{0}': {1}", Path, Cause);
  };
  // The previous lock owner removes the directory, so retry until the locked
  // inode is the one at Path.
  while (true) {
    if (std::error_code EC =
            sys::fs::create_directory(Path, true, sys::fs::owner_all))
      return MakeDirectoryError(EC.message());
    int LockFD = open(Path.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (LockFD < 0 && errno == ENOENT)
      continue;
    if (LockFD < 0)
      return MakeDirectoryError(errnoAsErrorCode().message());
    struct stat Status = {}, PathStatus = {};
    scope_exit CloseLock([&] { close(LockFD); });
    if (fstat(LockFD, &Status) != 0 || Status.st_uid != getuid())
      return MakeDirectoryError("it belongs to another user");
    if (flock(LockFD, LOCK_EX) != 0)
      return MakeDirectoryError(errnoAsErrorCode().message());
    if (lstat(Path.c_str(), &PathStatus) == 0 &&
        PathStatus.st_ino == Status.st_ino) {
      CloseLock.release();
      return TempDirectory(std::string(Path), LockFD);
    }
  }
}

TempDirectory::TempDirectory(TempDirectory &&Other) noexcept
    : Path(std::exchange(Other.Path, "")),
      LockFD(std::exchange(Other.LockFD, -1)) {}

TempDirectory::~TempDirectory() {
  if (!Path.empty())
    std::ignore = sys::fs::remove_directories(Path);
  if (LockFD >= 0)
    close(LockFD);
}

Expected<TempFile> TempFile::create(StringRef Name, StringRef Contents) {
  Expected<TempDirectory> Directory = TempDirectory::create();
  if (!Directory)
    return Directory.takeError();
  std::string Path = Directory->getFilePath(Name);
  if (Error E = writeFile(Path, Contents))
    return E;
  return TempFile{std::move(*Directory), Path};
}

} // namespace smemfold
