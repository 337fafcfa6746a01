//===- Inputs.cpp - Input files of report, verify and lint ----------------===//

#include "Tool.h"
#include "smemfold/Report/Format.h"
#include "smemfold/Support/Error.h"
#include "smemfold/Support/Paths.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Threading.h"
#include <map>
#include <unistd.h>

using namespace llvm;

namespace smemfold {
namespace {

cl::SubCommandGroup InputCommands{&ReportCommand, &VerifyCommand, &LintCommand};
cl::list<std::string> Files(cl::Positional, cl::sub(InputCommands), InTool,
                            cl::desc("FILE... -- NVCC_FLAGS"));
cl::opt<std::string> BuildDirectory(
    "p", cl::sub(InputCommands), InTool, cl::value_desc("BUILD_DIR"),
    cl::desc("Take files and flags from its compile_commands.json"));
cl::opt<unsigned> WorkerCount(
    "j", cl::Prefix, cl::sub(InputCommands), InTool, cl::value_desc("N"),
    cl::desc("Files at a time (default: one for each core and 2 GB)"));

unsigned getWorkerCount() {
  if (WorkerCount != 0)
    return WorkerCount;
  constexpr uint64_t BytesPerWorker = uint64_t{2} << 30;
  uint64_t MemoryBytes =
      static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return std::clamp<uint64_t>(MemoryBytes / BytesPerWorker, 1,
                              hardware_concurrency().compute_thread_count());
}

Expected<Worklist> readWorklist(const Arguments &NvccFlags) {
  Worklist InputJobs;
  if (Error E = readDatabase(BuildDirectory).moveInto(InputJobs))
    return E;
  std::set<std::string> UnmatchedFiles(Files.begin(), Files.end());
  auto IsSelected = [&](StringRef Source) {
    std::string Path = getAbsolutePath(Source);
    bool IsMatch = Files.empty();
    for (const std::string &File : Files)
      if (std::string FilterPath = getAbsolutePath(File);
          FilterPath == Path || stripDirectory(Path, FilterPath) != Path) {
        UnmatchedFiles.erase(File);
        IsMatch = true;
      }
    return IsMatch;
  };
  erase_if(InputJobs.Jobs, [&](auto &Job) { return !IsSelected(Job.Source); });
  erase_if(InputJobs.RejectedInputs,
           [&](auto &Failure) { return !IsSelected(Failure.File); });
  for (FoldJob &Job : InputJobs.Jobs)
    append_range(Job.Flags, drop_begin(getNvccCommand(NvccFlags)));
  for (const std::string &File : UnmatchedFiles)
    InputJobs.RejectedInputs.push_back(
        {File, "it has no CUDA entry in '" + InputJobs.DatabasePath + "'"});
  // The order of entries depends on the generator.
  std::ranges::sort(InputJobs.Jobs, {}, [](const FoldJob &Job) {
    return std::tie(Job.Source, Job.Directory, Job.Flags);
  });
  return InputJobs;
}

Expected<Worklist> createWorklist(const Arguments &NvccFlags) {
  if (BuildDirectory.getNumOccurrences())
    return readWorklist(NvccFlags);
  if (Files.empty())
    return makeError("no input: give FILE... -- NVCC_FLAGS, or -p BUILD_DIR");
  Worklist InputJobs;
  std::set<std::string> SeenPaths;
  for (const std::string &File : Files)
    if (SeenPaths.insert(getAbsolutePath(File)).second)
      InputJobs.Jobs.push_back({File, "", getNvccCommand(NvccFlags)});
  return InputJobs;
}

/// Runs \p Jobs in workers, with a transient progress line on a terminal.
std::vector<Results> foldWithProgress(ArrayRef<FoldJob> Jobs,
                                      const FoldOptions &Options) {
  constexpr StringLiteral EraseSequence = "\r\x1b[K";
  constexpr size_t MaxNameLength = 48;
  bool IsTerminal =
      errs().is_displayed() && sys::Process::GetEnv("TERM") != "dumb";
  raw_ostream &OS = IsTerminal ? errs() : nulls();
  size_t CompletedCount = 0;
  auto PrintProgress = [&](StringRef Name) {
    OS << formatv("{0}smemfold: {1} of {2} done {3}", EraseSequence,
                  CompletedCount, formatCount(Jobs.size(), "file"),
                  makePrintable(Name.take_front(MaxNameLength)));
  };
  PrintProgress("");
  std::vector<Results> ResultsByJob(Jobs.size());
  foldInWorkers(Jobs, Options, getWorkerCount(),
                [&](size_t Index, FoldResult Result) {
                  ResultsByJob[Index] = std::move(Result.Analysis);
                  ++CompletedCount;
                  PrintProgress(sys::path::filename(Jobs[Index].Source));
                });
  OS << EraseSequence;
  return ResultsByJob;
}

/// Makes each path relative if it is under the working directory, and absolute
/// otherwise. Adds the absolute paths to \p SeenPaths.
void normalisePaths(Results &Analysis, StringRef Directory,
                    std::set<std::string> &SeenPaths) {
  std::string WorkingDirectory = getAbsolutePath(".");
  std::map<std::string, std::string> NormalisedByPath;
  forEachPath(Analysis, [&](std::string &Path) {
    auto [It, IsNew] = NormalisedByPath.try_emplace(Path);
    if (IsNew) {
      const std::string &AbsolutePath =
          *SeenPaths.insert(getAbsolutePath(Path, Directory)).first;
      It->second = WorkingDirectory == "/"
                       ? AbsolutePath
                       : stripDirectory(AbsolutePath, WorkingDirectory);
    }
    Path = It->second;
  });
}

} // namespace

Expected<Results> foldInputs(const Arguments &NvccFlags,
                             const FoldOptions &Options,
                             ArrayRef<std::string> Outputs) {
  Expected<Worklist> InputJobs = createWorklist(NvccFlags);
  if (!InputJobs)
    return InputJobs.takeError();
  std::set<std::string> Inputs{InputJobs->DatabasePath};
  for (const FoldJob &Job : InputJobs->Jobs)
    Inputs.insert(getAbsolutePath(Job.Source));
  if (Error E = checkOutputs(Outputs, Inputs))
    return E;

  std::vector<Results> ResultsByJob =
      foldWithProgress(InputJobs->Jobs, Options);
  if (wasInterrupted())
    return makeError("interrupted");

  Results MergedResults{{},
                        InputJobs->RejectedInputs,
                        static_cast<unsigned>(InputJobs->RejectedInputs.size() +
                                              ResultsByJob.size())};
  normalisePaths(MergedResults, "", Inputs);
  for (auto [Job, Analysis] : zip(InputJobs->Jobs, ResultsByJob)) {
    normalisePaths(Analysis, Job.Directory, Inputs);
    std::ranges::move(Analysis.Kernels,
                      std::back_inserter(MergedResults.Kernels));
    append_range(MergedResults.Errors, Analysis.Errors);
  }
  // Inputs now includes the headers.
  if (Error E = checkOutputs(Outputs, Inputs))
    return E;
  return MergedResults;
}

Error checkOutputs(ArrayRef<std::string> Outputs,
                   const std::set<std::string> &Inputs) {
  for (const std::string &Output : Outputs) {
    if (Output.empty() || Output == "-")
      continue;
    std::string Path = getAbsolutePath(Output);
    if (Inputs.contains(Path))
      return makeError("cannot write '{0}': it is one of the inputs", Output);
    if (!sys::fs::is_directory(sys::path::parent_path(Path)))
      return makeError("cannot write '{0}': there is no such directory",
                       Output);
  }
  return Error::success();
}

bool explainFailures(const Results &Analysis) {
  outs().flush();
  for (const FileError &Failure : Analysis.Errors)
    reportError(createStringError(describeError(Failure)));
  return !Analysis.Errors.empty() || (isStrict() && reportSkipped(Analysis));
}

} // namespace smemfold
