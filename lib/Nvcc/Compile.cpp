//===- Compile.cpp - Running the device steps of nvcc ---------------------===//

#include "smemfold/Nvcc/Compile.h"
#include "smemfold/Nvcc/Ptx.h"
#include "smemfold/Support/Error.h"
#include "smemfold/Support/Files.h"
#include "smemfold/Support/Text.h"

using namespace llvm;

namespace smemfold {

static Error makeFirstError(const ProcessResult &Process) {
  std::string Log = Process.Stderr + Process.Stdout;
  if (auto Line = findLine(Log, {"error", "fatal"}))
    return createStringError(*Line);
  return makeError("nvcc's device compiler ended with status {0}",
                   Process.Status);
}

Expected<std::string> compileToPtx(const DevicePass &Pass,
                                   StringRef PreprocessedText,
                                   const Arguments &ExtraFlags) {
  auto Input = TempFile::create("device.cpp1.ii", PreprocessedText);
  if (!Input)
    return Input.takeError();
  const TempDirectory &Directory = Input->Directory;
  std::string OutputPath = Directory.getFilePath("device.ptx");
  Arguments Command = Pass.CompileCommand;
  // cicc rejects an option that occurs twice. Warnings concern tagged text.
  if (!ExtraFlags.empty())
    erase_if(Command, [](StringRef Flag) {
      return Flag.starts_with("-O") || Flag.starts_with("--Ofast-compile") ||
             is_contained({"-g", "-generate-line-info", "--promote_warnings"},
                          Flag);
    });
  append_range(Command, ExtraFlags);
  append_values(Command, "--gen_module_id_file", "--module_id_file_name",
                Directory.getFilePath("module_id"), "--gen_c_file_name",
                Directory.getFilePath("device.c"), "--stub_file_name",
                Directory.getFilePath("stub.c"), "--gen_device_file_name",
                Directory.getFilePath("device.gpu"), Input->Path, "-o",
                OutputPath);
  Expected<ProcessResult> Process = runProcess(Command, Pass.Environment);
  if (!Process)
    return Process.takeError();
  if (!Process->succeeded())
    return makeFirstError(*Process);
  return readFile(OutputPath);
}

Expected<std::string> compileUnoptimised(const DevicePass &Pass,
                                         std::string PreprocessedText) {
  // cub's contract is about calls, so __forceinline__ must not inline them.
  for (std::string_view ForceInline :
       {"__attribute__((always_inline))", "__attribute__((__always_inline__))"})
    for (size_t Pos = 0;
         (Pos = PreprocessedText.find(ForceInline, Pos)) != std::string::npos;)
      PreprocessedText.replace(Pos, ForceInline.size(), ForceInline.size(),
                               ' ');
  return compileToPtx(Pass, PreprocessedText, {"-O0", "-generate-line-info"});
}

Expected<std::map<std::string, ResourceUsage>>
runPtxas(const DevicePass &Pass, StringRef Ptx, const Arguments &Kernels) {
  auto Input = TempFile::create("device.ptx", Ptx);
  if (!Input)
    return Input.takeError();
  Arguments Command = Pass.AssembleCommand;
  if (Pass.IsRelocatable && !is_contained(Command, "--compile-only"))
    Command.push_back("--compile-only");
  // Linux limits the length of one argument.
  constexpr size_t MaxArgumentLength = 100'000;
  if (std::string EntryNames = join(Kernels, ",");
      !Pass.IsRelocatable && EntryNames.size() < MaxArgumentLength)
    append_values(Command, "--entry", EntryNames);
  append_values(Command, "-v", Input->Path, "-o", Input->Path + ".cubin");
  Expected<ProcessResult> Process = runProcess(Command, Pass.Environment);
  if (!Process)
    return Process.takeError();
  std::string Log = Process->Stderr + Process->Stdout;
  if (!Process->succeeded() && !isOverLimit(Log))
    return makeFirstError(*Process);
  return parsePtxasLog(Log);
}

bool isOverLimit(StringRef Log) {
  return Log.contains("uses too much shared data");
}

/// Returns the number that precedes \p Unit in \p Line, or 0.
static uint64_t parseCount(StringRef Line, StringRef Unit) {
  uint64_t Value = 0;
  if (size_t Pos = Line.find(Unit); Pos != StringRef::npos)
    to_integer(Line.take_front(Pos).rsplit(' ').second.ltrim('('), Value);
  return Value;
}

std::map<std::string, ResourceUsage> parsePtxasLog(StringRef Log,
                                                   StringRef Arch) {
  std::map<std::string, ResourceUsage> Kernels;
  ResourceUsage *CurrentUsage = nullptr;
  for (StringRef Line : split(Log, '\n')) {
    auto GetUsage = [&]() -> ResourceUsage & {
      return Kernels[getPortableName(
          Line.split('\'').second.split('\'').first)];
    };
    if (isOverLimit(Line)) {
      GetUsage().IsOverLimit = true;
      GetUsage().SharedBytes = parseCount(Line, " bytes,");
    } else if (Line.contains("Compiling entry function")) {
      CurrentUsage =
          Arch.empty() || Line.rtrim().ends_with(("'" + Arch + "'").str())
              ? &GetUsage()
              : nullptr;
    } else if (CurrentUsage && Line.contains(" bytes spill")) {
      CurrentUsage->SpillBytes += parseCount(Line, " bytes spill stores") +
                                  parseCount(Line, " bytes spill loads");
    } else if (CurrentUsage && Line.contains("Used ")) {
      CurrentUsage->Registers = parseCount(Line, " registers");
      CurrentUsage->Barriers = parseCount(Line, " barriers");
      CurrentUsage->SharedBytes = parseCount(Line, " bytes smem");
    }
  }
  return Kernels;
}

std::string removePtxasUsage(StringRef Log) {
  // Performance notes have a number, as in "(C7510)", and need no -v.
  auto IsUsageLine = [](StringRef Line) {
    return (Line.starts_with("ptxas info") && !Line.contains(": (C")) ||
           (Line.starts_with(" ") && Line.ends_with(" bytes spill loads"));
  };
  SmallVector<StringRef> Lines;
  Log.split(Lines, '\n');
  erase_if(Lines, IsUsageLine);
  return join(Lines, "\n");
}

} // namespace smemfold
