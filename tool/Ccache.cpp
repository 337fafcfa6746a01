//===- Ccache.cpp - Running under ccache ----------------------------------===//

#include "Tool.h"
#include "smemfold/Nvcc/Command.h"
#include "smemfold/Scan/IncludeTree.h"
#include "smemfold/Support/Error.h"
#include "smemfold/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/xxhash.h"
#include <unistd.h>

using namespace llvm;

namespace smemfold {

/// Returns the path of the parent process if it is ccache, and "" otherwise.
static std::string findParentCcache() {
  std::string ParentPath =
      getRealPath(formatv("/proc/{0}/exe", getppid()).str());
  return sys::path::filename(ParentPath) == "ccache" ? ParentPath : "";
}

static std::string getCcacheSetting(const std::string &CcachePath,
                                    const char *Name) {
  std::optional<ProcessResult> Result =
      expectedToOptional(runProcess({CcachePath, "--get-config", Name}));
  return Result ? StringRef(Result->Stdout).trim().str() : "";
}

/// Returns a hash of the inputs of the fold that ccache does not hash itself.
static Expected<std::string> computeCacheKey(const Arguments &CompileCommand) {
  Expected<std::vector<DevicePass>> DevicePasses =
      findDevicePasses(CompileCommand);
  if (!DevicePasses)
    return DevicePasses.takeError();
  Arguments KeyParts;
  for (const char *Name : {"SMEMFOLD_OPTIONS", "SMEMFOLD_DISABLE"})
    KeyParts.push_back(sys::Process::GetEnv(Name).value_or(""));
  // ccache treats smemfold as the compiler; the macros contain nvcc's version.
  for (const DevicePass &Pass : *DevicePasses)
    append_range(KeyParts, Pass.Macros);
  if (!DevicePasses->empty()) {
    Expected<IncludeTree> Project =
        IncludeTree::scanFiles(DevicePasses->front());
    if (!Project)
      return Project.takeError();
    for (const ProjectFile &File : make_second_range(Project->getFiles()))
      KeyParts.push_back(File.Text);
  }
  return utohexstr(xxh3_64bits(join(KeyParts, StringRef("\0", 1))));
}

static Expected<int> preprocessWithKey(const Arguments &Command,
                                       const NvccCommand &CompileCommand) {
  Expected<std::string> Key =
      computeCacheKey(CompileCommand.getUnwrappedArgv());
  if (!Key)
    return Key.takeError();
  Expected<ProcessResult> Result = runProcess(Command);
  if (!Result)
    return Result.takeError();
  errs() << Result->Stderr;
  if (!Result->succeeded())
    return ExitError;

  // Some versions of ccache pass -o, and others read standard output.
  auto OutputOption = find(Command, "-o");
  std::string OutputPath =
      Command.end() - OutputOption > 1 ? OutputOption[1] : "-";
  std::string Text = Result->Stdout;
  if (OutputPath != "-")
    if (Error E = readFile(OutputPath).moveInto(Text))
      return E;
  // A header that does not exist turns off the direct mode, in which ccache
  // would return cached results without running the preprocessor.
  Text += "\n#pragma smemfold " + *Key + "\n# 1 \"/dev/null/smemfold\" 1\n";
  if (Error E = writeFile(OutputPath, Text))
    return E;
  return ExitSuccess;
}

std::optional<int> runCcacheQuery(const Arguments &Command) {
  std::string CcachePath = findParentCcache();
  if (CcachePath.empty())
    return std::nullopt;
  Arguments CompileArgv = Command;
  std::ranges::replace(CompileArgv, "-E", "-c");
  NvccCommand CompileCommand = NvccCommand::parse(CompileArgv);
  if (CompileCommand.getCudaSources().empty())
    return std::nullopt;
  // After a failure here, ccache runs the command without caching it.
  if (CompileArgv != Command) {
    Expected<int> Status = preprocessWithKey(Command, CompileCommand);
    return Status ? *Status : reportError(Status.takeError());
  }

  bool IsPrefixCommand =
      StringRef(getCcacheSetting(CcachePath, "prefix_command"))
          .contains("smemfold");
  if (!IsPrefixCommand &&
      (CompileCommand.getDependencyFiles().empty() ||
       getCcacheSetting(CcachePath, "depend_mode") != "true"))
    return std::nullopt;
  return reportError(makeError(
      "with {0}, ccache would confuse folded and unfolded objects; run "
      "'smemfold ccache nvcc' instead",
      IsPrefixCommand ? "smemfold as its prefix_command (CCACHE_PREFIX)"
                      : "depend_mode (CCACHE_DEPEND) in front of smemfold"));
}

} // namespace smemfold
