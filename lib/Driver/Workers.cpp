//===- Workers.cpp - Folding files in child processes ---------------------===//

#include "smemfold/Driver/Fold.h"
#include "smemfold/Model/Json.h"
#include "smemfold/Support/Error.h"
#include "smemfold/Support/Files.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace smemfold {

Expected<std::vector<DevicePass>> findDevicePasses(const FoldJob &Job) {
  if (!Job.DevicePasses.empty())
    return Job.DevicePasses;
  if (Expected<std::string> Text = readFile(Job.Source); !Text)
    return Text.takeError();
  Arguments Command = Job.Flags;
  if (!is_contained(Command, "-dc") && !is_contained(Command, "--device-c") &&
      !is_contained(Command, "-dw") && !is_contained(Command, "--device-w"))
    Command.push_back("-c");
  append_values(Command, "-x", "cu", Job.Source);
  Expected<std::vector<DevicePass>> DevicePasses =
      findDevicePasses(std::move(Command));
  if (DevicePasses && DevicePasses->empty())
    return makeError("with these flags, nvcc compiles no device code");
  return DevicePasses;
}

// Source text need not be UTF-8, so it is not stored in the JSON.
static Error runJob(const FoldJob &Job, const FoldOptions &Options,
                    const TempDirectory &Directory) {
  if (!Job.Directory.empty())
    if (std::error_code EC = sys::fs::set_current_path(Job.Directory))
      return makeError("cannot enter '{0}': {1}", Job.Directory, EC.message());
  Expected<std::vector<DevicePass>> DevicePasses = findDevicePasses(Job);
  if (!DevicePasses)
    return DevicePasses.takeError();
  Expected<FoldResult> Result = foldFile(*DevicePasses, Options);
  if (!Result)
    return Result.takeError();
  std::string Flags{Result->IsInvalid ? 'y' : 'n',
                    Result->IsChanged ? 'y' : 'n'};
  std::string Json =
      formatv("{0}", json::Value(serialiseResults(Result->Analysis)));
  for (auto [Name, Text] : {std::pair("flags", &Flags),
                            {"results", &Json},
                            {"text", &Result->Text},
                            {"diff", &Result->Diff}})
    if (Error E = writeFile(Directory.getFilePath(Name), *Text))
      return E;
  return Error::success();
}

static Expected<FoldResult>
readJobResult(Expected<const TempDirectory &> Directory) {
  if (!Directory)
    return Directory.takeError();
  FoldResult Result;
  std::string Flags, Json;
  for (auto [Name, Text] : {std::pair("flags", &Flags),
                            {"results", &Json},
                            {"text", &Result.Text},
                            {"diff", &Result.Diff}})
    if (Error E = readFile(Directory->getFilePath(Name)).moveInto(*Text))
      return E;
  Result.IsInvalid = Flags[0] == 'y';
  Result.IsChanged = Flags[1] == 'y';
  if (Error E = parseResults(Json).moveInto(Result.Analysis))
    return E;
  return Result;
}

void foldInWorkers(ArrayRef<FoldJob> Jobs, const FoldOptions &Options,
                   unsigned Parallelism,
                   function_ref<void(size_t, FoldResult)> OnResult) {
  runIsolated(
      Jobs.size(), Parallelism,
      [&](size_t Index, const TempDirectory &Directory) {
        return runJob(Jobs[Index], Options, Directory);
      },
      [&](size_t Index, Expected<const TempDirectory &> Directory) {
        FoldResult Result;
        if (Error E = readJobResult(std::move(Directory)).moveInto(Result))
          Result.Analysis.Errors = {
              {Jobs[Index].Source, toString(std::move(E))}};
        Result.Analysis.Files = 1;
        OnResult(Index, std::move(Result));
      });
}

} // namespace smemfold
