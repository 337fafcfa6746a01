//===- Process.h - Child process execution ----------------------*- C++ -*-===//

#ifndef SMEMFOLD_SUPPORT_PROCESS_H
#define SMEMFOLD_SUPPORT_PROCESS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace smemfold {

class TempDirectory;

using Arguments = std::vector<std::string>;

struct ProcessResult {
  /// The exit status; negative if a signal ended the program.
  int Status = 0;
  std::string Stdout;
  std::string Stderr;

  bool succeeded() const { return Status == 0; }
};

/// Runs a program, without a shell, and captures its output. \p Argv[0] is
/// a path or a name on PATH. Fails if the program cannot be started or this
/// process has been interrupted. \p Overrides are NAME=VALUE entries that
/// override the environment. Thread-safe.
llvm::Expected<ProcessResult>
runProcess(llvm::ArrayRef<std::string> Argv,
           llvm::ArrayRef<std::string> Overrides = {});

/// Replaces this process with a program. Returns only on failure.
llvm::Error replaceProcess(llvm::ArrayRef<std::string> Argv);

/// Runs \p RunTask for each index below \p TaskCount in a child process with a
/// large stack, at most \p JobCount at a time, so a crash affects only one
/// task. A task writes its results to its directory, which is also its TMPDIR.
/// \p HandleExit runs in this process, which must have no other threads.
void runIsolated(
    size_t TaskCount, unsigned JobCount,
    llvm::function_ref<llvm::Error(size_t, const TempDirectory &)> RunTask,
    llvm::function_ref<void(size_t, llvm::Expected<const TempDirectory &>)>
        HandleExit);

/// Forwards later SIGINT, SIGTERM and SIGHUP signals to the children and makes
/// runProcess() fail, so that destructors can remove temporary files.
void deferInterrupts();

bool wasInterrupted();

/// Ends the process with the deferred signal, if there was one.
void raiseDeferredInterrupt();

} // namespace smemfold

#endif // SMEMFOLD_SUPPORT_PROCESS_H
