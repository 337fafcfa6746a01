//===- Main.cpp - The smemfold command ------------------------------------===//

#include "Tool.h"
#include "smemfold/Nvcc/Command.h"
#include "smemfold/Support/Error.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace smemfold;

static constexpr const char *Overview =
    R"(overlaps CUDA __shared__ variables that are never live together

  smemfold [OPTIONS] nvcc ARGS...        fold, and compile with nvcc
  smemfold rewrite [OPTIONS] FILE -o OUT.cu [--depfile F] -- NVCC_FLAGS
  smemfold rewrite [OPTIONS] --diff FILE -- NVCC_FLAGS
  smemfold report|verify|lint [OPTIONS] FILE... -- NVCC_FLAGS
  smemfold report|verify|lint [OPTIONS] -p BUILD_DIR [FILE...]

EXAMPLES:
  smemfold nvcc -arch=sm_90 -c kernels.cu
  cmake -B build -DCMAKE_CUDA_COMPILER_LAUNCHER=smemfold
  smemfold report kernels.cu -- -arch=sm_90 -Iinclude
  smemfold rewrite --diff kernels.cu -- -arch=sm_90
  smemfold lint -p build

ENVIRONMENT:
  SMEMFOLD_OPTIONS     additional OPTIONS, for a build that runs the launcher
  SMEMFOLD_DISABLE=1   the launcher runs nvcc unchanged

EXIT STATUS:
  0 success; 1 findings or a failed check; 2 bad usage, or a file that could not
  be analysed. The launcher returns nvcc's status.
)";

/// Returns the index of the first argument that is neither an option nor its
/// value.
static size_t findCommand(const Arguments &Args) {
  size_t Index = 0;
  for (; Index < Args.size() && Args[Index].starts_with("-"); ++Index) {
    cl::Option *Option =
        cl::getRegisteredOptions().lookup(StringRef(Args[Index]).ltrim('-'));
    Index += Option && Option->getValueExpectedFlag() == cl::ValueRequired;
  }
  return std::min(Index, Args.size());
}

static bool parseOptions(const std::string &Command,
                         ArrayRef<std::string> Args) {
  Arguments EnvironmentArgs =
      splitWords(sys::Process::GetEnv("SMEMFOLD_OPTIONS").value_or(""));
  SmallVector<const char *> Argv{"smemfold"};
  if (!Command.empty())
    Argv.push_back(Command.c_str());
  for (const auto &Argument : concat<const std::string>(EnvironmentArgs, Args))
    Argv.push_back(Argument.c_str());
  cl::SetVersionPrinter(
      [](raw_ostream &OS) { OS << "smemfold " SMEMFOLD_VERSION "\n"; });
  for (cl::SubCommand *Subcommand : cl::getRegisteredSubcommands())
    cl::HideUnrelatedOptions(ToolCategory, *Subcommand);
  if (cl::ParseCommandLineOptions(static_cast<int>(Argv.size()), Argv.data(),
                                  Overview, &errs()))
    return true;
  if (!EnvironmentArgs.empty())
    WithColor::note(errs(), "smemfold")
        << "SMEMFOLD_OPTIONS adds: " << join(EnvironmentArgs, " ") << "\n";
  return false;
}

static Expected<int> dispatchCommand(Arguments Args) {
  size_t Index = findCommand(Args);
  std::string Name = Index < Args.size() ? Args[Index] : "";
  using Runner = Expected<int> (*)(const Arguments &);
  const std::pair<cl::SubCommand *, Runner> Commands[] = {
      {&RewriteCommand, runRewrite},
      {&ReportCommand, runReport},
      {&VerifyCommand, runVerify},
      {&LintCommand, runLint}};
  for (auto [Command, RunCommand] : Commands) {
    if (Name != Command->getName())
      continue;
    Args.erase(Args.begin() + static_cast<ptrdiff_t>(Index));
    auto Separator = find(Args, "--");
    if (!parseOptions(Name, Arguments(Args.begin(), Separator))) {
      if (Separator == Args.end())
        WithColor::note(errs(), "smemfold") << "nvcc's flags go after '--'\n";
      return ExitError;
    }
    return RunCommand(
        {Separator == Args.end() ? Separator : Separator + 1, Args.end()});
  }
  if (!parseOptions("", ArrayRef(Args).take_front(Index)))
    return ExitError;
  if (Name.empty())
    return makeError("no command given; see 'smemfold --help'");
  if (!Name.starts_with("nvcc") && !sys::findProgramByName(Name))
    return makeError(
        "'{0}' is neither a command nor on PATH; see 'smemfold --help'", Name);
  Arguments Command = ArrayRef(Args).drop_front(Index);
  if (std::optional<int> Status = runCcacheQuery(Command))
    return *Status;
  return runLauncher(Command);
}

int main(int Argc, char **Argv) {
  deferInterrupts();
  Expected<int> Result = dispatchCommand({Argv + 1, Argv + Argc});
  int Status = Result ? *Result : reportError(Result.takeError());
  outs().flush();
  raiseDeferredInterrupt();
  return Status;
}
