//===- LintTest.cpp -------------------------------------------------------===//

#include "SampleKernel.h"
#include "smemfold/Lint/Baseline.h"
#include "smemfold/Support/Files.h"
#include "llvm/Support/FormatVariadic.h"
#include "gmock/gmock.h"

using namespace smemfold;
using llvm::cantFail;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

namespace {

class Lint : public testing::Test {
protected:
  std::string writeSource(const char *Name, llvm::StringRef Text) const {
    cantFail(writeFile(Directory.getFilePath(Name), Text));
    return Directory.getFilePath(Name);
  }

  std::vector<Finding> runLint(std::vector<KernelResult> Kernels) {
    Sources = {};
    return collectFindings({std::move(Kernels)}, Options, Sources);
  }

  std::vector<std::string> getCheckNames(std::vector<KernelResult> Kernels) {
    std::vector<std::string> Names;
    for (const Finding &Warning : runLint(std::move(Kernels)))
      Names.push_back(Warning.Check);
    return Names;
  }

  std::string getLintText(std::vector<KernelResult> Kernels) {
    std::string Text;
    llvm::raw_string_ostream OS(Text);
    writeDiagnostics(runLint(std::move(Kernels)), OS);
    return Text;
  }

  static KernelResult createBarrierKernel(const Location &Loc) {
    KernelResult Kernel = createUnchangedKernel("open", 2048, Loc.File);
    Kernel.AddedBarriers = {{Loc, 1024}};
    Kernel.BytesWithBarriers = 1024;
    return Kernel;
  }

  static KernelResult createRaceKernel(const Trace &Loc) {
    KernelResult Kernel = createUnchangedKernel("racy", 64, Loc.front().File);
    Kernel.Definition = {};
    Kernel.Diagnostics = {
        {"reuse-race", Loc, "this store races", {{Loc, "with this read"}}}};
    return Kernel;
  }

  TempDirectory Directory = cantFail(TempDirectory::create());
  LintOptions Options{cantFail(parseChecks("all"))};
  SourceLines Sources;
};

TEST_F(Lint, WritesCompilerLines) {
  EXPECT_EQ(getLintText({createSampleKernel()}),
            "a.cu:2:3: warning: 'blur' needs only 16388 of its 32772 bytes of "
            "shared memory on sm_90 [smemfold-foldable]\n"
            "a.cu:6:3: note: 'tile' and 'sums' can overlap: this barrier "
            "separates them\n");
}

TEST_F(Lint, ThresholdsAreInclusive) {
  Options.MinBytes = 16384;
  Options.MaxBytes = 32772;
  EXPECT_THAT(getCheckNames({createSampleKernel()}), ElementsAre("foldable"));
  ++Options.MinBytes;
  EXPECT_THAT(getCheckNames({createSampleKernel()}), IsEmpty());
  // A saving below MinBytes is reported if it meets the budget.
  Options.MaxBytes = 16388;
  EXPECT_THAT(getCheckNames({createSampleKernel()}), ElementsAre("foldable"));
  --Options.MaxBytes;
  EXPECT_THAT(getCheckNames({createSampleKernel()}),
              ElementsAre("over-budget"));
}

TEST_F(Lint, TheStaticLimitIsTheDefaultBudget) {
  EXPECT_THAT(getCheckNames({createUnchangedKernel("full", 49152)}), IsEmpty());
  EXPECT_THAT(
      getLintText({createUnchangedKernel("big", 49153)}),
      AllOf(HasSubstr("the limit is 49152"), HasSubstr("--allow-dynamic")));
}

TEST_F(Lint, ChoosesChecks) {
  EXPECT_THAT(cantFail(parseChecks("foldable,reuse-race")),
              ElementsAre("foldable", "reuse-race"));
  EXPECT_THAT(toString(parseChecks("foldible").takeError()),
              HasSubstr("'foldible'"));
  EXPECT_THAT(toString(parseChecks("-all").takeError()), HasSubstr("no check"));
  EXPECT_TRUE(Options.needsDiagnostics());
  Options.Checks = cantFail(
      parseChecks("-reuse-race,-same-storage,-bank-conflict,-foldable"));
  EXPECT_FALSE(Options.needsDiagnostics());
  EXPECT_THAT(
      getCheckNames({createSampleKernel(), createUnanalysedKernel("deep"),
                     createRaceKernel({{"a.cu", 9, 1}})}),
      ElementsAre("not-analysed"));
}

TEST_F(Lint, ReportsAHeaderOnceWithItsLargestSaving) {
  KernelResult SmallKernel = createSampleKernel("k<1>", "k.cuh"),
               DuplicateKernel = SmallKernel,
               LargeKernel = createSampleKernel("k<2>", "k.cuh");
  DuplicateKernel.File = "b.cu";
  LargeKernel.BytesBefore += 100;
  std::vector<Finding> Findings =
      runLint({SmallKernel, LargeKernel, DuplicateKernel});
  ASSERT_THAT(Findings, SizeIs(1));
  EXPECT_THAT(Findings[0].Message, HasSubstr("'k<2>'"));
  EXPECT_THAT(Findings[0].Notes.back().Message, HasSubstr("1 other kernel,"));
}

TEST_F(Lint, CommentsSuppress) {
  auto IsSuppressed = [&](const char *Text, unsigned Line) {
    return runLint({createRaceKernel({{writeSource("a.cu", Text), Line, 1}})})
        .empty();
  };
  EXPECT_TRUE(IsSuppressed("a[i] = 1; // smemfold: ignore", 1));
  EXPECT_TRUE(IsSuppressed("/* smemfold: ignore(foldable, reuse-race) */\r\nif "
                           "(x)\r\n  a[i] = 1;\r\n",
                           3));
  EXPECT_FALSE(IsSuppressed("a[i] = 1; // smemfold: ignore(foldable)\n", 1));
  EXPECT_FALSE(IsSuppressed("a[i] = 1; // smemfold: ignored\n", 1));
  EXPECT_FALSE(IsSuppressed("b = 0; // smemfold: ignore\na[i] = 1;\n", 2));
  EXPECT_FALSE(IsSuppressed("// smemfold: ignore\n\na[i] = 1;\n", 3));
  EXPECT_FALSE(IsSuppressed("a[i] = f(\"// smemfold: ignore\");\n", 1));

  std::string CallerPath =
      writeSource("b.cu", "helper(); // smemfold: ignore\n");
  EXPECT_THAT(
      runLint({createRaceKernel({{"helper.cuh", 5, 1}, {CallerPath, 1, 1}})}),
      IsEmpty());
}

TEST_F(Lint, BarrierFixItMatchesIndentAndLineEnding) {
  std::string File =
      writeSource("a b.cu", "\tb[i] = 1;\r\n/* \xC3\xA9 */ c = 1;\n");
  EXPECT_THAT(getLintText({createBarrierKernel({File, 1, 2})}),
              HasSubstr(":{1:2-1:2}:\"__syncthreads();\\015\\n\\t\"\n"));
  std::vector<Finding> Findings = runLint({createBarrierKernel({File, 2, 10})});
  std::string Sarif = llvm::formatv(
      "{0}", llvm::json::Value(createSarifLog(Findings, {}, Directory.getPath(),
                                              "1", Sources)));
  EXPECT_THAT(
      Sarif,
      AllOf(
          HasSubstr(R"("uri":"a%20b.cu")"),
          HasSubstr(
              R"("deletedRegion":{"endColumn":9,"startColumn":9,"startLine":2})"),
          HasSubstr(R"("insertedContent":{"text":"__syncthreads(); "})")));
}

TEST_F(Lint, AnAnnotationIsOneCommand) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  writeAnnotations({{"foldable",
                     {Directory.getFilePath("a,b.cu"), 2, 3},
                     "50%\n::error::x"}},
                   {{Directory.getFilePath("c.cu"), "bad"}},
                   Directory.getPath(), OS);
  EXPECT_EQ(
      Text,
      "::warning "
      "file=a%2Cb.cu,line=2,col=3,title=smemfold-foldable::50%25%0A::error::x\n"
      "::error file=c.cu,title=smemfold::bad\n");
}

TEST_F(Lint, BaselineAcceptsMovedLinesButNotNewFindings) {
  std::string File = writeSource("a.cu", "a[i] = 1;\n"),
              Path = Directory.getFilePath("known.json");
  writeSource("known.json",
              Baseline(runLint({createRaceKernel({{File, 1, 1}}),
                                createSampleKernel("k<1>", File)}),
                       Path)
                  .serialise());

  writeSource("a.cu", "\n\n  a[i]  = 1; // moved\n  a[i] = 1;\n");
  KernelResult MovedKernel = createSampleKernel("k<2>", File);
  MovedKernel.Definition.Line += 10;
  std::vector<Finding> Findings = runLint(
      {createRaceKernel({{File, 3, 3}}), createRaceKernel({{File, 4, 3}}),
       MovedKernel, createSampleKernel("fresh", File)});
  EXPECT_EQ(cantFail(Baseline::load(Path)).removeAccepted(Findings), 2U);
  ASSERT_THAT(Findings, SizeIs(2));
  EXPECT_EQ(Findings[0].Subject, "fresh");
  EXPECT_EQ(Findings[1].Loc.Line, 4U);
}

TEST_F(Lint, ABadBaselineNamesTheFileAndTheCause) {
  auto GetLoadError = [&](const char *Text) {
    return toString(
        Baseline::load(writeSource("known.json", Text)).takeError());
  };
  EXPECT_THAT(GetLoadError("{"), HasSubstr("known.json"));
  EXPECT_THAT(GetLoadError(R"({"version": 2})"), HasSubstr("version 2"));
  EXPECT_THAT(GetLoadError(R"({"version": 1, "findings": [{"file": 3}]})"),
              HasSubstr("findings[0].file"));
}

} // namespace
