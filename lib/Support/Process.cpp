//===- Process.cpp - Child process execution ------------------------------===//

#include "smemfold/Support/Process.h"
#include "smemfold/Support/Error.h"
#include "smemfold/Support/Files.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/thread.h"
#include <array>
#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <map>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace smemfold {

static std::atomic<int> DeferredSignal;
/// The PIDs of running children, for the signal handler. 0 is a free slot.
static std::array<std::atomic<pid_t>, 512> ChildPids;

static void forwardSignal(int Signal) {
  DeferredSignal = Signal;
  for (const std::atomic<pid_t> &Child : ChildPids)
    if (pid_t Pid = Child)
      kill(Pid, Signal);
}

void deferInterrupts() {
  // waitpid() fails if SIG_IGN for SIGCHLD is inherited from the parent.
  std::signal(SIGCHLD, SIG_DFL);
  for (int Signal : {SIGINT, SIGTERM, SIGHUP})
    if (std::signal(Signal, forwardSignal) == SIG_IGN)
      std::signal(Signal, SIG_IGN);
}

bool wasInterrupted() { return DeferredSignal != 0; }

void raiseDeferredInterrupt() {
  if (int Signal = DeferredSignal) {
    std::signal(Signal, SIG_DFL);
    std::raise(Signal);
  }
}

static Expected<std::string> findProgram(StringRef Name) {
  ErrorOr<std::string> Path = sys::findProgramByName(Name);
  if (!Path)
    return makeError("cannot find '{0}' on PATH", Name);
  if (!sys::fs::can_execute(*Path))
    return makeError("cannot run '{0}': no such executable", Name);
  return *Path;
}

static void replaceChild(pid_t OldPid, pid_t NewPid) {
  for (std::atomic<pid_t> &Entry : ChildPids)
    if (pid_t ExpectedPid = OldPid;
        Entry.compare_exchange_strong(ExpectedPid, NewPid))
      break;
  if (NewPid != 0 && wasInterrupted())
    kill(NewPid, DeferredSignal);
}

[[noreturn]] static void runChild(const TempDirectory &Directory,
                                  function_ref<Error()> RunTask) {
  // The parent removes the temporary files of this process.
  for (int Signal : {SIGINT, SIGTERM, SIGHUP})
    if (std::signal(Signal, SIG_DFL) == SIG_IGN)
      std::signal(Signal, SIG_IGN);
  setenv("TMPDIR", Directory.getPath().c_str(), 1);
  dup2(creat(Directory.getFilePath("log").c_str(), 0600), STDERR_FILENO);
  constexpr unsigned StackBytes = 512U << 20;
  llvm::thread(std::optional(StackBytes), [&] {
    Error TaskError = RunTask();
    int Status = TaskError ? 1 : 0;
    errs() << toString(std::move(TaskError));
    _exit(Status);
  }).join();
  llvm_unreachable("the thread ends the process");
}

static Expected<const TempDirectory &>
getTaskResult(int Status, const TempDirectory &Directory) {
  if (WIFEXITED(Status) && WEXITSTATUS(Status) == 0)
    return Directory;
  std::string Log =
      expectedToOptional(readFile(Directory.getFilePath("log"))).value_or("");
  StringRef Message = StringRef(Log).ltrim().split('\n').first;
  if (WIFEXITED(Status))
    return makeError("{0}", Message);
  return makeError("the analysis crashed ({0}){1}{2}",
                   strsignal(WTERMSIG(Status)), Message.empty() ? "" : ": ",
                   Message);
}

void runIsolated(
    size_t TaskCount, unsigned JobCount,
    function_ref<Error(size_t, const TempDirectory &)> RunTask,
    function_ref<void(size_t, Expected<const TempDirectory &>)> HandleExit) {
  std::map<pid_t, std::pair<size_t, TempDirectory>> RunningTasks;
  auto StartTask = [&](size_t Index) -> Error {
    Expected<TempDirectory> Directory = TempDirectory::create();
    if (!Directory)
      return Directory.takeError();
    pid_t Pid = fork();
    if (Pid < 0)
      return makeError("cannot start a process: {0}",
                       errnoAsErrorCode().message());
    if (Pid == 0)
      runChild(*Directory, [&] { return RunTask(Index, *Directory); });
    replaceChild(0, Pid);
    RunningTasks.emplace(Pid, std::pair(Index, std::move(*Directory)));
    return Error::success();
  };
  for (size_t NextIndex = 0;
       (NextIndex < TaskCount && !wasInterrupted()) || !RunningTasks.empty();) {
    if (NextIndex < TaskCount && !wasInterrupted() &&
        RunningTasks.size() < std::max(JobCount, 1U)) {
      if (Error E = StartTask(NextIndex++))
        HandleExit(NextIndex - 1, std::move(E));
      continue;
    }
    int Status = 0;
    auto Child = RunningTasks.extract(
        sys::RetryAfterSignal(-1, waitpid, -1, &Status, 0));
    if (!Child)
      continue;
    replaceChild(Child.key(), 0);
    if (!wasInterrupted())
      HandleExit(Child.mapped().first,
                 getTaskResult(Status, Child.mapped().second));
  }
}

static SmallVector<StringRef>
buildEnvironment(ArrayRef<std::string> Overrides) {
  SmallVector<StringRef> Entries(Overrides);
  for (char **Entry = environ; *Entry; ++Entry)
    if (none_of(Overrides, [&](StringRef Override) {
          return Override.split('=').first ==
                 StringRef(*Entry).split('=').first;
        }))
      Entries.push_back(*Entry);
  return Entries;
}

Expected<ProcessResult> runProcess(ArrayRef<std::string> Argv,
                                   ArrayRef<std::string> Overrides) {
  Expected<std::string> Program = findProgram(Argv.front());
  if (!Program)
    return Program.takeError();
  Expected<TempDirectory> TempDir = TempDirectory::create();
  if (!TempDir)
    return TempDir.takeError();
  if (wasInterrupted())
    return makeError("interrupted");

  std::string OutPath = TempDir->getFilePath("out");
  std::string ErrPath = TempDir->getFilePath("err");
  std::optional<StringRef> Redirects[] = {std::nullopt, OutPath, ErrPath};
  std::string ErrorMessage;
  sys::ProcessInfo Child = sys::ExecuteNoWait(
      *Program, SmallVector<StringRef>(Argv), buildEnvironment(Overrides),
      Redirects, 0, &ErrorMessage);
  if (Child.Pid == sys::ProcessInfo::InvalidPid)
    return makeError("cannot run '{0}': {1}", Argv.front(), ErrorMessage);

  replaceChild(0, Child.Pid);
  ProcessResult Result{sys::Wait(Child, std::nullopt).ReturnCode};
  replaceChild(Child.Pid, 0);
  if (wasInterrupted())
    return makeError("interrupted");
  if (Error E = readFile(OutPath).moveInto(Result.Stdout))
    return E;
  if (Error E = readFile(ErrPath).moveInto(Result.Stderr))
    return E;
  return Result;
}

Error replaceProcess(ArrayRef<std::string> Argv) {
  Expected<std::string> Program = findProgram(Argv.front());
  if (!Program)
    return Program.takeError();
  Arguments Storage = Argv.vec();
  std::vector<char *> Pointers;
  for (std::string &Argument : Storage)
    Pointers.push_back(Argument.data());
  Pointers.push_back(nullptr);
  execv(Program->c_str(), Pointers.data());
  return makeError("cannot run '{0}': {1}", Argv.front(),
                   errnoAsErrorCode().message());
}

} // namespace smemfold
