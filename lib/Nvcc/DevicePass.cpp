//===- DevicePass.cpp - Reading device passes from nvcc --dryrun ----------===//

#include "smemfold/Nvcc/DevicePass.h"
#include "smemfold/Nvcc/Command.h"
#include "smemfold/Support/Error.h"
#include "smemfold/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace smemfold {

/// Removes an option and its separate value, and returns the value.
static std::string extractOptionValue(Arguments &Words, StringRef Option) {
  auto Match = find(Words, Option);
  if (Match == Words.end() || Match + 1 == Words.end())
    return "";
  std::string Value = Match[1];
  Words.erase(Match, Match + 2);
  return Value;
}

static void readPreprocessorFlags(DevicePass &Pass) {
  const std::pair<StringRef, Arguments *> Destinations[] = {
      {"-include", &Pass.ForcedIncludes},
      {"-iquote", &Pass.Includes.Quoted},
      {"-isystem", &Pass.Includes.System},
      {"-idirafter", &Pass.Includes.System},
      {"-I", &Pass.Includes.Angled},
      {"-D", &Pass.Macros},
      {"-U", &Pass.Macros}};
  const Arguments &Words = Pass.PreprocessCommand;
  for (size_t I = 1; I < Words.size(); ++I) {
    StringRef Word = Words[I];
    for (auto [Option, Destination] : Destinations) {
      if (!Word.consume_front(Option))
        continue;
      if (Word.empty() && I + 1 < Words.size())
        Word = Words[++I];
      Destination->push_back(Destination == &Pass.Macros ? (Option + Word).str()
                                                         : Word.str());
      break;
    }
  }
}

/// nvcc runs each step through the shell, which expands text in double quotes.
/// Returns the arguments of \p Line as the preprocessor receives them.
static Arguments splitStep(StringRef Line) {
  // With --threads, each step's output is redirected.
  if (Line.rtrim().ends_with("_stderr"))
    Line = Line.rsplit(" > ").first;
  if (Line.contains("-D__CUDA_ARCH__=") && Line.contains(" -E ") &&
      Line.find_first_of("$`\\") != StringRef::npos)
    if (std::optional<ProcessResult> Process = expectedToOptional(
            runProcess({"/bin/sh", "-c", R"(printf '%s\0' )" + Line.str()}));
        Process && Process->succeeded()) {
      SmallVector<StringRef> Words;
      StringRef(Process->Stdout).drop_back().split(Words, '\0');
      return {Words.begin(), Words.end()};
    }
  return splitWords(Line);
}

namespace {

/// The variables that nvcc sets, and the commands that it would run.
class DryRun {
public:
  explicit DryRun(StringRef Output) {
    for (StringRef Line : split(Output, '\n')) {
      if (!Line.consume_front("#$ "))
        continue;
      auto [Name, Value] = Line.split('=');
      if (all_of(Name, [](char C) { return isAlnum(C) || C == '_'; }))
        Variables[Name.str()] = Value.trim();
      else if (Arguments Words = splitStep(Line); !Words.empty())
        Steps.push_back(std::move(Words));
    }
  }

  std::vector<DevicePass> getDevicePasses() {
    std::vector<DevicePass> DevicePasses;
    for (Arguments Step : Steps) {
      if (!is_contained(Step, "-E") || none_of(Step, [](StringRef Word) {
            return Word.starts_with("-D__CUDA_ARCH__=");
          }))
        continue;
      DevicePass Pass;
      std::string PreprocessedPath = extractOptionValue(Step, "-o");
      Pass.Source = Step.back();
      Step.pop_back();
      Pass.PreprocessCommand = resolveProgram(Step);
      readPreprocessorFlags(Pass);
      Pass.IsRelocatable = Pass.defines("__CUDACC_RDC__");
      readToolkit(Pass);
      if (readCompileSteps(Pass, PreprocessedPath))
        DevicePasses.push_back(std::move(Pass));
    }
    sort(DevicePasses, [](const DevicePass &A, const DevicePass &B) {
      return A.Source != B.Source
                 ? A.Source < B.Source
                 : StringRef(A.VirtualArch).compare_numeric(B.VirtualArch) < 0;
    });
    return DevicePasses;
  }

private:
  Arguments resolveProgram(Arguments Step) {
    StringRef Program = Step.front();
    SmallVector<StringRef> Directories;
    SplitString(Variables["PATH"], Directories, ":");
    if (Program.consume_front("$CICC_PATH"))
      Step.front() = Variables["CICC_PATH"] + Program.str();
    else if (auto Path = sys::findProgramByName(Program, Directories))
      Step.front() = *Path;
    return Step;
  }

  void readToolkit(DevicePass &Pass) {
    for (StringRef Word : splitWords(Variables["INCLUDES"]))
      if (Word.consume_front("-I") && Pass.Toolkit.empty())
        Pass.Toolkit = getRealPath(Word);
    for (const char *Name :
         {"PATH", "LD_LIBRARY_PATH", "NVVMIR_LIBRARY_DIR", "CICC_PATH", "TOP"})
      if (Variables.contains(Name))
        Pass.Environment.push_back(Name + ("=" + Variables[Name]));
  }

  /// Returns the steps of \p Program that read \p Input, without that input.
  std::vector<Arguments> findConsumers(StringRef Program, StringRef Input) {
    std::vector<Arguments> Consumers;
    for (const Arguments &Step : Steps)
      if (sys::path::filename(Step.front()) == Program &&
          is_contained(Step, Input))
        erase(Consumers.emplace_back(resolveProgram(Step)), Input);
    return Consumers;
  }

  bool readCompileSteps(DevicePass &Pass, StringRef PreprocessedPath) {
    std::vector<Arguments> Compilers = findConsumers("cicc", PreprocessedPath);
    if (Compilers.empty())
      return false;
    Arguments &Compile = Pass.CompileCommand = Compilers.front();
    std::string Ptx = extractOptionValue(Compile, "-o");
    for (const char *Option : {"--module_id_file_name", "--gen_c_file_name",
                               "--stub_file_name", "--gen_device_file_name"})
      extractOptionValue(Compile, Option);
    erase(Compile, "--gen_module_id_file");
    // LTO can eliminate the same code as whole-program compilation.
    if (!extractOptionValue(Compile, "-olto").empty() ||
        is_contained(Compile, "-lto")) {
      erase(Compile, "-lto");
      erase(Compile, "--device-c");
    }
    for (auto [Word, NextWord] : zip(Compile, drop_begin(Compile))) {
      if (Word == "-arch")
        Pass.VirtualArch = NextWord;
      if (Word.starts_with("--c++"))
        Pass.Standard = Word.substr(2);
    }

    Pass.Arch = "sm_" + StringRef(Pass.VirtualArch).split('_').second.str();
    Pass.AssembleCommand = resolveProgram({"ptxas", "-arch=" + Pass.Arch});
    for (Arguments &Step : findConsumers("ptxas", Ptx))
      for (StringRef Word : Step)
        if (Word.starts_with("-arch=sm_")) {
          Pass.Arch = Word.split('=').second;
          extractOptionValue(Step, "-o");
          Pass.AssembleCommand = Step;
          Pass.RunsPtxas = true;
          return true;
        }
    return true;
  }

  std::map<std::string, std::string> Variables;
  std::vector<Arguments> Steps;
};

} // namespace

std::vector<DevicePass> parseDryRun(StringRef Output) {
  return DryRun(Output).getDevicePasses();
}

/// Runs the host compiler of \p Pass with `-v` and \p Option on an empty file.
static Expected<ProcessResult> preprocessEmptyFile(const DevicePass &Pass,
                                                   const char *Option) {
  Arguments Command = Pass.PreprocessCommand;
  while (!extractOptionValue(Command, "-include").empty())
    continue;
  append_values(Command, Option, "-v", "/dev/null");
  Arguments Environment = Pass.Environment;
  Environment.push_back("LC_ALL=C");
  return runProcess(Command, Environment);
}

/// Returns the `#include <...>` directories in \p Log, the output of `-v`.
static Arguments parseSearchPath(StringRef Log) {
  StringRef Listing = Log.split("#include <...> search starts here:\n")
                          .second.split("End of search list.")
                          .first;
  Arguments Directories;
  for (StringRef Line : split(Listing, '\n'))
    if (!Line.trim().empty())
      Directories.emplace_back(Line.trim());
  return Directories;
}

/// Returns the directories that `-nostdinc++` removes from the search path.
/// Returns an empty list on failure, which queryHostCompiler() reports.
static Arguments findStandardLibrary(const DevicePass &Pass) {
  auto DefaultResult = expectedToOptional(preprocessEmptyFile(Pass, "-P"));
  auto NoStdlibResult =
      expectedToOptional(preprocessEmptyFile(Pass, "-nostdinc++"));
  if (!DefaultResult || !NoStdlibResult || !NoStdlibResult->succeeded())
    return {};
  Arguments Directories, CDirectories = parseSearchPath(NoStdlibResult->Stderr);
  for (const std::string &Directory : parseSearchPath(DefaultResult->Stderr))
    if (!is_contained(CDirectories, Directory))
      Directories.push_back(getRealPath(Directory));
  return Directories;
}

Expected<std::vector<DevicePass>> findDevicePasses(Arguments Command) {
  Command.insert(Command.begin() + 1, "--dryrun");
  Expected<ProcessResult> Process = runProcess(Command);
  if (!Process)
    return Process.takeError();
  if (Process->succeeded()) {
    std::vector<DevicePass> Passes = parseDryRun(Process->Stderr);
    // All device passes of a command have the same host compiler.
    for (DevicePass &Pass : Passes)
      Pass.StandardLibrary = &Pass == &Passes[0] ? findStandardLibrary(Pass)
                                                 : Passes[0].StandardLibrary;
    return Passes;
  }
  for (StringRef Line : split(Process->Stderr, '\n'))
    if (!Line.starts_with("#$") && !Line.empty())
      return makeError("{0}", Line);
  return makeError("'{0} --dryrun' failed", Command.front());
}

/// Returns the value of \p Name in its last -D, or nullopt if a -U follows.
static std::optional<StringRef> findMacroValue(const DevicePass &Pass,
                                               StringRef Name) {
  for (StringRef Macro : reverse(Pass.Macros))
    if (auto [MacroName, Value] = Macro.drop_front(2).split('=');
        MacroName == Name)
      return Macro[1] == 'D' ? std::optional(Value) : std::nullopt;
  return std::nullopt;
}

bool DevicePass::defines(StringRef Macro) const {
  return findMacroValue(*this, Macro).has_value();
}

Arguments DevicePass::getMacroNames() const {
  Arguments Names;
  for (StringRef Macro : Macros)
    if (Macro.consume_front("-D"))
      Names.emplace_back(
          Macro.take_until([](char C) { return C == '=' || C == '('; }));
  return Names;
}

std::string undefineMacros(StringRef Text, const Arguments &Names) {
  std::string PushPragmas, PopPragmas;
  for (const std::string &Name : Names) {
    PushPragmas += formatv("#pragma push_macro(\"{0}\")\n#undef {0}\n", Name);
    PopPragmas += formatv("#pragma pop_macro(\"{0}\")\n", Name);
  }
  return PushPragmas + Text.str() + PopPragmas;
}

std::string DevicePass::getCondition() const {
  std::string Text = "defined(__CUDA_ARCH__) && __CUDA_ARCH__ == " +
                     findMacroValue(*this, "__CUDA_ARCH__").value_or("0").str();
  for (const char *Macro :
       {"__CUDA_ARCH_SPECIFIC__", "__CUDA_ARCH_FAMILY_SPECIFIC__"})
    Text += formatv(" && {0}defined({1})", defines(Macro) ? "" : "!", Macro);
  return Text;
}

/// Returns the number in "sm_90a" or "compute_90".
static unsigned getCapability(StringRef Arch) {
  unsigned Capability = 0;
  Arch.split('_').second.consumeInteger(10, Capability);
  return Capability;
}

unsigned DevicePass::getPtxVersion() const {
  return getCapability(VirtualArch);
}

uint64_t DevicePass::getStaticLimit() const {
  return Arch.ends_with("a") ? getDynamicLimit() : PortableStaticLimit;
}

uint64_t DevicePass::getDynamicLimit() const {
  unsigned Capability = getCapability(Arch);
  // From the CUDA programming guide's table of compute capabilities.
  constexpr uint64_t KiB = 1024;
  if (Capability == 70 || Capability == 72)
    return 96 * KiB;
  if (Capability == 75)
    return 64 * KiB;
  if (Capability == 80 || Capability == 87)
    return 163 * KiB;
  if (Capability >= 90 && Capability < 120)
    return 227 * KiB;
  return (Capability >= 86 ? 99 : 48) * KiB;
}

Expected<HostCompiler> queryHostCompiler(const DevicePass &Pass) {
  Expected<ProcessResult> Result = preprocessEmptyFile(Pass, "-dM");
  if (!Result)
    return Result.takeError();
  if (!Result->succeeded())
    return makeError("host compiler '{0}' did not list its macros",
                     Pass.PreprocessCommand.front());

  HostCompiler Host{std::move(Result->Stdout), {}};
  for (const std::string &Directory : parseSearchPath(Result->Stderr))
    if (!is_contained(Pass.Includes.Angled, Directory) &&
        !is_contained(Pass.Includes.System, Directory))
      (sys::fs::exists(Directory + "/stdarg.h") ? Host.IntrinsicIncludes
                                                : Host.SystemIncludes)
          .push_back(Directory);
  return Host;
}

} // namespace smemfold
