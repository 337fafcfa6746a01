//===- Preprocess.cpp - Running nvcc's preprocessor -----------------------===//

#include "smemfold/Nvcc/Preprocess.h"
#include "smemfold/Support/Error.h"
#include "smemfold/Support/Text.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace smemfold {

static Expected<ProcessResult> runPreprocessCommand(const DevicePass &Pass,
                                                    const Arguments &Operands) {
  Arguments Command = Pass.PreprocessCommand;
  erase(Command, "-w");
  append_range(Command, Operands);
  // With a fixed date, two runs agree on __TIME__.
  Arguments Environment = Pass.Environment;
  append_values(Environment, "LC_ALL=C", "SOURCE_DATE_EPOCH=0");
  return runProcess(Command, Environment);
}

Expected<std::string> runPreprocessor(const DevicePass &Pass,
                                      Arguments Operands) {
  Operands.insert(Operands.begin(), "-w");
  Expected<ProcessResult> Process = runPreprocessCommand(Pass, Operands);
  if (!Process)
    return Process.takeError();
  if (Process->succeeded())
    return std::move(Process->Stdout);
  if (auto Line = findLine(Process->Stderr, {"error:"}))
    return createStringError(*Line);
  return makeError("'{0}' ended with status {1}",
                   Pass.PreprocessCommand.front(), Process->Status);
}

Expected<Arguments> findUndefinedMacros(const DevicePass &Pass) {
  Expected<ProcessResult> Process =
      runPreprocessCommand(Pass, {"-Wundef", Pass.Source});
  if (!Process)
    return Process.takeError();
  Regex Warning("[\"']([A-Za-z0-9_]+)[\"'] is not defined");
  Arguments Names;
  for (StringRef Line : split(Process->Stderr, '\n'))
    if (SmallVector<StringRef> Groups; Warning.match(Line, &Groups))
      Names.emplace_back(Groups[1]);
  return Names;
}

DevicePass makeHostPass(DevicePass Pass) {
  erase_if(Pass.PreprocessCommand, [](StringRef Word) {
    return Word.starts_with("-D__CUDA_ARCH_FEAT_") ||
           is_contained({"-D__CUDA_ARCH__", "-D__CUDA_ARCH_SPECIFIC__",
                         "-D__CUDA_ARCH_FAMILY_SPECIFIC__",
                         "-DCUDA_DOUBLE_MATH_FUNCTIONS"},
                        Word.split('=').first);
  });
  Pass.VirtualArch = "host";
  return Pass;
}

std::optional<LineMarker> parseLineMarker(StringRef Line) {
  LineMarker Marker;
  if (!Line.consume_front("# ") || Line.consumeInteger(10, Marker.Line) ||
      !Line.consume_front(" \""))
    return std::nullopt;
  auto [Name, Flags] = Line.rsplit('"');
  for (size_t I = 0; I < Name.size(); ++I) {
    I += Name[I] == '\\' && I + 1 < Name.size();
    Marker.File += Name[I];
  }
  Marker.EntersFile = Flags.contains('1');
  Marker.LeavesFile = Flags.contains('2');
  Marker.IsSystemHeader = Flags.contains('3');
  return Marker;
}

} // namespace smemfold
