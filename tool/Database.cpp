//===- Database.cpp - Reading compile_commands.json -----------------------===//

#include "Tool.h"
#include "smemfold/Nvcc/Command.h"
#include "smemfold/Support/Error.h"
#include "smemfold/Support/Files.h"
#include "smemfold/Support/Paths.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace smemfold {
namespace {

struct Entry {
  std::string Directory;
  std::string File;
  Arguments Command;
};

bool fromJSON(const json::Value &JsonValue, Entry &Result,
              json::Path JsonPath) {
  json::ObjectMapper Fields(JsonValue, JsonPath);
  std::string CommandLine;
  if (!Fields || !Fields.map("directory", Result.Directory) ||
      !Fields.map("file", Result.File) ||
      !Fields.mapOptional("arguments", Result.Command) ||
      !Fields.mapOptional("command", CommandLine))
    return false;
  if (Result.Command.empty())
    Result.Command = splitWords(CommandLine);
  if (Result.Command.empty())
    JsonPath.report("expected \"command\" or \"arguments\"");
  return !Result.Command.empty();
}

bool isNvcc(StringRef Argument) {
  return !Argument.starts_with("-") &&
         sys::path::filename(Argument).starts_with("nvcc");
}

/// NvccCommand skips launchers, but not smemfold followed by its options.
Arguments removeLaunchers(Arguments Command) {
  auto FirstOption = find_if(
      Command, [](StringRef Argument) { return Argument.starts_with("-"); });
  auto Launcher =
      std::find_if(Command.begin(), FirstOption, [](StringRef Argument) {
        return sys::path::filename(Argument) == "smemfold";
      });
  if (auto Nvcc = std::find_if(Launcher, Command.end(), isNvcc);
      Launcher != FirstOption && Nvcc != Command.end())
    Command.erase(Command.begin(), Nvcc);
  return Command;
}

Expected<std::vector<Entry>> readEntries(StringRef Path) {
  Expected<std::string> Text = readFile(Path);
  if (!Text)
    return makeError(
        "{0}; CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
        toString(Text.takeError()));
  StringRef Json = *Text;
  Json.consume_front("\xEF\xBB\xBF");
  // A Latin-1 name in one entry must not invalidate the other entries.
  auto Entries = json::parse<std::vector<Entry>>(
      json::isUTF8(Json) ? Json.str() : json::fixUTF8(Json), "entries");
  if (!Entries)
    return makeError("'{0}' is not a compilation database: {1}", Path,
                     toString(Entries.takeError()));
  return Entries;
}

} // namespace

Expected<Worklist> readDatabase(StringRef Location) {
  SmallString<128> Path(Location);
  if (!sys::fs::is_regular_file(Path) && !Path.ends_with(".json"))
    sys::path::append(Path, "compile_commands.json");
  Expected<std::vector<Entry>> Entries = readEntries(Path);
  if (!Entries)
    return Entries.takeError();

  Worklist Result{getAbsolutePath(Path)};
  std::string WorkingDirectory = getAbsolutePath(".");
  scope_exit RestoreDirectory(
      [&] { std::ignore = sys::fs::set_current_path(WorkingDirectory); });
  std::set<std::tuple<std::string, std::string, Arguments>> SeenJobs;
  for (Entry &Record : *Entries) {
    std::string Directory = getAbsolutePath(
        Record.Directory, sys::path::parent_path(Result.DatabasePath));
    // Options files are relative to Directory. The worker reports a missing
    // options file.
    std::ignore = sys::fs::set_current_path(Directory);
    auto Command =
        NvccCommand::parse(removeLaunchers(std::move(Record.Command)));
    Arguments Flags = Command.getFlags();
    // Symlinks are preserved: quoted includes are relative to this path.
    SmallString<128> Source(Record.File);
    sys::path::make_absolute(Directory, Source);
    if (!isNvcc(Flags.front())) {
      if (Source.ends_with(".cu"))
        Result.RejectedInputs.push_back(
            {std::string(Source),
             "it is compiled by '" + Flags.front() + "', not by nvcc"});
    } else if (!Command.getCudaSources().empty() &&
               SeenJobs.emplace(Source, Directory, Flags).second) {
      Result.Jobs.push_back({std::string(Source), Directory, Flags});
    }
  }
  if (Result.Jobs.empty() && Result.RejectedInputs.empty())
    return makeError("'{0}' has no entry that compiles CUDA", Path);
  return Result;
}

} // namespace smemfold
