//===- NvccTest.cpp -------------------------------------------------------===//

#include "smemfold/Nvcc/Command.h"
#include "smemfold/Nvcc/Compile.h"
#include "smemfold/Nvcc/Ptx.h"
#include "smemfold/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "gmock/gmock.h"

using namespace smemfold;
using llvm::cantFail;
using llvm::formatv;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

namespace {

NvccCommand parseCommand(const std::string &Line) {
  return NvccCommand::parse(splitWords(Line));
}

std::string joinArguments(const Arguments &Words) {
  return llvm::join(Words, " ");
}

TEST(Command, SplitsWordsAsAShellWould) {
  EXPECT_THAT(splitWords(R"(a "b c" -I"d e" f\ g '$h')"),
              ElementsAre("a", "b c", "-Id e", "f g", "$h"));
}

TEST(Command, DistinguishesSourcesFromOptionValues) {
  EXPECT_THAT(parseCommand("nvcc a.cu -include pre.cu -o out.cu b.cpp c.o "
                           "--output-file=x.cu -Xcompiler y.cu d.cu")
                  .getCudaSources(),
              ElementsAre("a.cu", "d.cu"));
}

TEST(Command, TheLastLanguageAppliesToAllInputs) {
  EXPECT_THAT(parseCommand("nvcc a.cpp -x c++ -x cu").getCudaSources(),
              ElementsAre("a.cpp"));
  EXPECT_THAT(parseCommand("nvcc --x=c++ a.cu").getCudaSources(), IsEmpty());
}

TEST(Command, HasNoSourcesUnlessItCompiles) {
  for (const char *Option : {"-E", "-M", "-MM", "--version", "--dryrun"})
    EXPECT_THAT(parseCommand(formatv("nvcc a.cu {0}", Option)).getCudaSources(),
                IsEmpty())
        << Option;
  EXPECT_THAT(parseCommand("nvcc -Xcompiler -E -MD a.cu").getCudaSources(),
              ElementsAre("a.cu"));
}

TEST(Command, FindsNvccBehindWrappers) {
  NvccCommand WrappedCommand =
      parseCommand("ccache /opt/bin/nvcc-13 -O3 -c a.cu");
  EXPECT_EQ(joinArguments(WrappedCommand.getUnwrappedArgv()),
            "/opt/bin/nvcc-13 -O3 -c a.cu");
  EXPECT_EQ(joinArguments(WrappedCommand.replaceInputs({{"a.cu", "b.cu"}})),
            "ccache /opt/bin/nvcc-13 -O3 -c b.cu");
  EXPECT_EQ(
      joinArguments(parseCommand("cuda-cc -c nvcc.cu").getUnwrappedArgv()),
      "cuda-cc -c nvcc.cu");
}

TEST(Command, FlagsOmitInputsOutputsAndPhase) {
  EXPECT_EQ(
      joinArguments(
          parseCommand("ccache nvcc -I inc -c a.cu -o a.o -MD -MF a.d -x cu "
                       "-arch=sm_90 --use_fast_math")
              .getFlags()),
      "nvcc -I inc -arch=sm_90 --use_fast_math");
}

TEST(Command, ExpandsOnlyTheOptionsFileThatNamesAnInput) {
  TempDirectory Directory = cantFail(TempDirectory::create());
  std::string Flags = Directory.getFilePath("flags"),
              Inputs = Directory.getFilePath("inputs");
  cantFail(writeFile(Flags, "-DA"));
  cantFail(writeFile(Inputs, "-I inc\n\"a b.cu\""));
  NvccCommand Command = parseCommand(
      formatv("nvcc -optf {0} --options-file={1} -c", Flags, Inputs));
  EXPECT_THAT(Command.getCudaSources(), ElementsAre("a b.cu"));
  EXPECT_THAT(Command.replaceInputs({{"a b.cu", "c.cu"}}),
              ElementsAre("nvcc", "-optf", Flags, "-I", "inc", "c.cu", "-c"));
}

TEST(Command, ForwardsAnInvalidOptionsFileToNvcc) {
  TempDirectory Directory = cantFail(TempDirectory::create());
  std::string Path = Directory.getFilePath("options");
  std::string Line = "nvcc -optf " + Path;
  EXPECT_EQ(joinArguments(parseCommand(Line + " a.cu").getFlags()), Line);
  cantFail(writeFile(Path, "-optf " + Path));
  EXPECT_EQ(joinArguments(parseCommand(Line + " a.cu").getFlags()), Line);
}

TEST(Dependencies, AreWrittenWhereNvccWritesThem) {
  EXPECT_THAT(parseCommand("nvcc -c a.cu -MF x.d").getDependencyFiles(),
              IsEmpty());
  EXPECT_THAT(parseCommand("nvcc -c a.cu -MD -MF x.d").getDependencyFiles(),
              ElementsAre("x.d"));
  EXPECT_THAT(parseCommand("nvcc -c a.cu -MMD -o out/b.o").getDependencyFiles(),
              Contains("out/b.d"));
  EXPECT_THAT(
      parseCommand("nvcc -c src/a.cu -MD -odir out").getDependencyFiles(),
      ElementsAre("out/a.d"));
}

TEST(Dependencies, NameTheOriginal) {
  EXPECT_EQ(renameDependencies("a.o : /tmp/fold/a\\ b.cu \\\n    x.h\n",
                               {{"/tmp/fold/a b.cu", "src/#$/a b.cu"}}),
            "a.o : src/\\#$$/a\\ b.cu \\\n    x.h\n");
}

/// Returns abridged `nvcc --dryrun` output for one device pass.
std::string makeDryRunOutput(const std::string &Source, const std::string &Arch,
                             const std::string &Flags = "") {
  return formatv(
      R"(#$ CICC_PATH=/cuda/nvvm/bin
#$ gcc -std=c++17 -D__CUDA_ARCH__={2}0 -E -x c++ {3} "{0}" -o "{0}.{1}.ii"
#$ "$CICC_PATH/cicc" --c++17 -arch compute_{1} --gen_module_id_file )"
      R"(--stub_file_name "stub.c" "{0}.{1}.ii" -o "{0}.{1}.ptx"
#$ ptxas -arch=sm_{1} -m64 "{0}.{1}.ptx" -o "{0}.cubin"
)",
      Source, Arch, llvm::StringRef(Arch).rtrim('a'), Flags);
}

DevicePass makeDevicePass(const std::string &Arch,
                          const std::string &Flags = "") {
  return parseDryRun(makeDryRunOutput("a.cu", Arch, Flags)).at(0);
}

TEST(DryRun, ListsDevicePassesInOrder) {
  Arguments PassNames;
  for (const DevicePass &Pass : parseDryRun(
           "#$ gcc -E -x c++ \"a.cu\" -o \"host.ii\"\n" +
           makeDryRunOutput("b.cu", "75") + makeDryRunOutput("a.cu", "100") +
           makeDryRunOutput("a.cu", "90a") +
           "#$ gcc -D__CUDA_ARCH__=900 -c host.cpp -o a.o\n"))
    PassNames.push_back(Pass.Source + " " + Pass.Arch);
  EXPECT_THAT(PassNames,
              ElementsAre("a.cu sm_90a", "a.cu sm_100", "b.cu sm_75"));
}

TEST(DryRun, ParsesPreprocessorFlags) {
  DevicePass Pass = makeDevicePass(
      "90", R"(-I"my inc" "-isystem" "/sys" -iquote q -D "N=4" )"
            R"(-DGONE -U GONE -include "pre.h" -D__CUDACC_RDC__)");
  EXPECT_THAT(Pass.Includes.Angled, ElementsAre("my inc"));
  EXPECT_THAT(Pass.Includes.System, ElementsAre("/sys"));
  EXPECT_THAT(Pass.Includes.Quoted, ElementsAre("q"));
  EXPECT_THAT(Pass.ForcedIncludes, ElementsAre("pre.h"));
  EXPECT_THAT(Pass.Macros, Contains("-DN=4"));
  EXPECT_TRUE(Pass.defines("N"));
  EXPECT_FALSE(Pass.defines("GONE"));
  EXPECT_TRUE(Pass.IsRelocatable);
  EXPECT_FALSE(makeDevicePass("90").IsRelocatable);
}

TEST(DryRun, ParsesStepsWithoutTheirFiles) {
  DevicePass Pass = makeDevicePass("90");
  EXPECT_EQ(Pass.Standard, "c++17");
  EXPECT_THAT(Pass.PreprocessCommand, Not(Contains("a.cu")));
  EXPECT_EQ(joinArguments(Pass.CompileCommand),
            "/cuda/nvvm/bin/cicc --c++17 -arch compute_90");
  EXPECT_THAT(joinArguments(Pass.AssembleCommand),
              testing::EndsWith("ptxas -arch=sm_90 -m64"));
}

TEST(DevicePass, ConditionsDistinguishSpecificArchitectures) {
  std::string BaseCondition = makeDevicePass("90").getCondition();
  EXPECT_NE(BaseCondition, makeDevicePass("80").getCondition());
  EXPECT_NE(
      BaseCondition,
      makeDevicePass("90a", "-D__CUDA_ARCH_SPECIFIC__=900").getCondition());
}

TEST(DevicePass, OnlySpecificArchitecturesRaiseTheStaticLimit) {
  EXPECT_EQ(makeDevicePass("90").getStaticLimit(), 48U << 10);
  EXPECT_EQ(makeDevicePass("90a").getStaticLimit(), 227U << 10);
  for (const auto &[Arch, Kilobytes] : std::map<std::string, uint64_t>{
           {"75", 64}, {"80", 163}, {"89", 99}, {"100", 227}, {"120", 99}})
    EXPECT_EQ(makeDevicePass(Arch).getDynamicLimit(), Kilobytes << 10) << Arch;
}

/// Returns the name, variables and allocated bytes of each kernel in \p Ptx.
Arguments describeKernels(llvm::StringRef Ptx) {
  PtxModule Module = llvm::cantFail(parsePtx(Ptx));
  Arguments Kernels;
  for (const PtxKernel &Kernel : Module.Kernels) {
    Arguments Words{Kernel.Symbol + ":"};
    for (const PtxVariable &Variable : Kernel.Variables)
      Words.push_back(Variable.Symbol);
    if (Kernel.UsesExternShared)
      Words.emplace_back("extern");
    Words.push_back(
        std::to_string(Module.computeAllocatedBytes(Kernel.Variables)));
    Kernels.push_back(joinArguments(Words));
  }
  return Kernels;
}

TEST(Ptx, AKernelHasTheVariablesThatItReaches) {
  EXPECT_THAT(describeKernels(R"(
.shared .align 1 .b8 odd[3];
.shared .align 4 .b8 unused[64];
.func (.param .b32 result) helper()
{
  st.shared.u8 [odd+1], %rs1; // unused
}
.visible .entry caller()
{
  .shared .align 8 .f64 scalar;
  ld.shared.f64 %fd1, [scalar];
  call.uni (result),
  helper,
  ();
}
.visible .entry launcher()
{
  mov.u64 %rd1, caller;
})"),
              ElementsAre("caller: scalar odd 11", "launcher: 0"));
}

TEST(Ptx, AnIndirectCallReachesFunctionsWhoseAddressIsTaken) {
  EXPECT_THAT(describeKernels(R"(
.shared .u32 a;
.shared .u32 b;
.func listed()
{
  st.shared.u32 [a], %r1;
}
.func unlisted()
{
  st.shared.u32 [b], %r1;
}
.global .align 8 .u64 table[1] = {listed};
.entry k()
{
  prototype_0 : .callprototype ()_ ();
  call %rd1, (), prototype_0;
})"),
              ElementsAre("k: a 4"));
}

TEST(Ptx, JoinsSplitVariablesAndRoundsForExternShared) {
  EXPECT_THAT(describeKernels(R"(
.extern .shared .align 16 .b8 dynamic[];
.entry k()
{
  .shared .align 4 .u32 s_$_0;
  .shared .align 4 .u32 s_$_1;
  st.shared.u32 [s_$_0], %r1;
  st.shared.u32 [s_$_1], %r1;
  mov.u32 %r2, dynamic;
})"),
              ElementsAre("k: s extern 16"));
}

TEST(PtxasLog, ParsesEachKernelsResourceUsage) {
  std::map<std::string, ResourceUsage> Kernels = parsePtxasLog(R"(
ptxas error   : Entry function '_Z3bigv' uses too much shared data (0x10000 bytes, 0xc000 max)
ptxas info    : Compiling entry function '_Z1kv' for 'sm_90'
ptxas info    : Function properties for _Z1kv
    24 bytes stack frame, 8 bytes spill stores, 12 bytes spill loads
ptxas info    : Used 32 registers, used 1 barriers, 2048 bytes smem, 360 bytes cmem[0]
ptxas info    : Compiling entry function 'plain' for 'sm_90'
ptxas info    : Used 4 registers, used 0 barriers
)");
  auto GetUsage = [&](const char *Name) {
    const ResourceUsage &Usage = Kernels.at(Name);
    return std::vector<uint64_t>{Usage.SharedBytes, Usage.Registers,
                                 Usage.SpillBytes, Usage.IsOverLimit};
  };
  EXPECT_THAT(GetUsage("k()"), ElementsAre(2048, 32, 20, false));
  EXPECT_THAT(GetUsage("plain"), ElementsAre(0, 4, 0, false));
  EXPECT_THAT(GetUsage("big()"), ElementsAre(65536, 0, 0, true));
}

TEST(Names, StripNvccPrefixesFromInternalSymbols) {
  EXPECT_EQ(getPortableName("__nv_static_6__abcde__Z1kv"), "k()");
  EXPECT_EQ(getPortableName("_ZN13_INTERNAL_abc1kEv"), "k()");
  EXPECT_EQ(getDeclaredName("_ZZN2ns1kEvE4tile"), "tile");
  EXPECT_EQ(getDeclaredName("tile"), "tile");
}

TEST(Names, KernelsMatchOnlyWhereThatIsUnambiguous) {
  EXPECT_THAT(matchKernels({{"_Z1ki"}, {"_Z1kf"}, {"_Z4lostv"}, {"_Z1gl"}},
                           {"_Z1kf", "_Z1gx", "_Z1ki"}),
              ElementsAre(2, 0, -1, 1));
  EXPECT_THAT(matchKernels({{"_Z1kl"}}, {"_Z1ki", "_Z1kf"}), ElementsAre(-1));
}

} // namespace
