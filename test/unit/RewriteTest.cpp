//===- RewriteTest.cpp ----------------------------------------------------===//

#include "smemfold/Rewrite/Rewrite.h"
#include "Snippet.h"
#include "gmock/gmock.h"

using namespace smemfold;
using llvm::cantFail;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

namespace {

constexpr const char *UseMacro =
    "#define USE(s) s[threadIdx.x] = *p; __syncthreads();"
    " *p += s[*p]; __syncthreads();\n";

const std::string TwoPhases = UseMacro + std::string(R"(
  __global__ void k(char *p) {
    __shared__ char a[1024], b[__CUDA_ARCH__ < 900 ? 512 : 2048];
    USE(a)
    USE(b)
  }
)");

/// The helper's array overlaps another one in each kernel, at other offsets.
const std::string CloneSource = UseMacro + std::string(R"(
  template <int N> __device__ void helper(char *p) {
    __shared__ char h[N];
    static_assert(__LINE__ == 5);
    USE(h)
  }
  __global__ void first(char *p) { __shared__ char a[512]; USE(a) helper<1024>(p); }
  __global__ void second(char *p) { __shared__ char b[4096]; USE(b) helper<1024>(p); }
  static_assert(__LINE__ == 10);
)");

Edits createEdits(Snippet &Code, const DevicePassPlan &Plan) {
  return makeEdits(Code.Project, {{&Code.Pass, &Plan}});
}

std::string assembleSource(Snippet &Code, const Edits &Changes) {
  return cantFail(assembleFile(Code.Project, Code.Pass.Source, Changes));
}

std::string rewriteSource(const std::string &Source,
                          const SnippetOptions &Options = {}) {
  Snippet Code(Source, Options);
  return assembleSource(Code, createEdits(Code, Code.plan()));
}

/// Compiles \p Source, and returns the total variable size of each kernel.
std::vector<uint64_t> getBytesPerKernel(const std::string &Source,
                                        const SnippetOptions &Options = {}) {
  Snippet Code(Source, Options);
  std::vector<uint64_t> Totals(Code.Kernels.size());
  for (auto [Kernel, Total] : llvm::enumerate(Totals))
    for (const GraphVariable &Variable :
         Code.analyseKernel(Kernel).buildGraph().Variables)
      Total += Variable.Size;
  return Totals;
}

TEST(Rewrite, UsesOnlyTheBuffer) {
  EXPECT_THAT(getBytesPerKernel(TwoPhases), ElementsAre(3072));
  EXPECT_THAT(getBytesPerKernel(rewriteSource(TwoPhases)), ElementsAre(2048));
}

TEST(Rewrite, HasNoEffectOnAnotherArchitecture) {
  EXPECT_THAT(getBytesPerKernel(rewriteSource(TwoPhases), {.Capability = 80}),
              ElementsAre(1536));
}

TEST(Rewrite, EmitsAPlanForEachDevicePass) {
  Snippet Sm80Code(TwoPhases, {.Capability = 80}), Sm90Code(TwoPhases);
  DevicePassPlan Sm80Plan = Sm80Code.plan(), Sm90Plan = Sm90Code.plan();
  // Both plans must refer to the same file.
  for (auto Edits = std::exchange(Sm80Plan.References, {});
       auto &[Text, Slots] : Edits)
    Sm80Plan.References[{Sm90Code.Pass.Source, Text.Begin, Text.End}] = Slots;
  std::string Text = assembleSource(
      Sm90Code, makeEdits(Sm90Code.Project, {{&Sm80Code.Pass, &Sm80Plan},
                                             {&Sm90Code.Pass, &Sm90Plan}}));
  EXPECT_THAT(getBytesPerKernel(Text, {.Capability = 80}), ElementsAre(1024));
  EXPECT_THAT(getBytesPerKernel(Text), ElementsAre(2048));
}

TEST(Rewrite, KeepsTypesAndCaptures) {
  EXPECT_THAT(getBytesPerKernel(rewriteSource(UseMacro + std::string(R"(
    __global__ void k(char *p) {
      __shared__ char a[1024], b[1024];
      static_assert(sizeof a == 1024 && __is_same(decltype(a), char[1024]));
      [](char *p) { USE(a) }(p);
      [=] { USE(b) }();
    })"))),
              ElementsAre(1024));
}

TEST(Rewrite, ClonesKeepLineNumbers) {
  EXPECT_THAT(Snippet(CloneSource).plan().Clones, testing::SizeIs(1));
  EXPECT_THAT(getBytesPerKernel(rewriteSource(CloneSource)),
              ElementsAre(1024, 4096));
}

TEST(Rewrite, AddsThePlannedBarrier) {
  Snippet Code(R"(__global__ void k(char *p) {
    __shared__ char a[1024], b[1024];
    *p = a[*p];
    b[*p] = 1;
  })",
               {.MarkPoints = true});
  std::string Text =
      assembleSource(Code, createEdits(Code, Code.plan({}, {0})));
  EXPECT_THAT(getBytesPerKernel(Text), ElementsAre(1024));
  EXPECT_EQ(Snippet(Text).analyseKernel().buildGraph().Barriers.size(), 1U);
}

TEST(Rewrite, InlinesHeadersOnceAndKeepsTheirNames) {
  std::string Text = rewriteSource(
      "#include \"outer.h\"\n#include \"phases.h\"\n"
      "static_assert(__LINE__ == 3 && Outer == 2);\n",
      {.Headers = {
           {"outer.h", "#include \"phases.h\"\n"
                       "enum { Outer = __LINE__ };"},
           {"phases.h", "#pragma once\n" + TwoPhases +
                            "static_assert(__FILE_NAME__[0] == 'p');\n"}}});
  EXPECT_THAT(getBytesPerKernel(Text), ElementsAre(2048));
}

TEST(Rewrite, RecognisesItsOwnOutput) {
  EXPECT_FALSE(isRewritten(Snippet(TwoPhases).Project));
  EXPECT_TRUE(isRewritten(Snippet(rewriteSource(TwoPhases)).Project));
}

TEST(Diff, ShowsOnlyTheLinesThatChange) {
  Snippet Code(TwoPhases);
  std::string Diff =
      createUnifiedDiff(Code.Project, createEdits(Code, Code.plan()));
  EXPECT_THAT(Diff, HasSubstr("\n-    USE(a)\n"));
  EXPECT_THAT(Diff, HasSubstr("\n-    USE(b)\n"));
  EXPECT_THAT(Diff, Not(HasSubstr("\n-    __shared__")));
  EXPECT_EQ(createUnifiedDiff(Code.Project, {}), "");
}

TEST(Diff, CountsLinesAcrossHunks) {
  Snippet Code("int a;\n" + std::string(20, '\n') + "int z;");
  Edits Changes{"// one\n// two\n", "", {{Code.Pass.Source, {{31, 32, "y"}}}}};
  EXPECT_THAT(createUnifiedDiff(Code.Project, Changes),
              testing::EndsWith("@@ -19,4 +21,4 @@\n \n \n \n"
                                "-int z;\n\\ No newline at end of file\n"
                                "+int y;\n\\ No newline at end of file\n"));
}

} // namespace
