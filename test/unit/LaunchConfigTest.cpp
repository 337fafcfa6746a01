//===- LaunchConfigTest.cpp - Launch configurations from host code --------===//

#include "Snippet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <gtest/gtest.h>
#include <set>

using namespace llvm;
using namespace smemfold;

namespace {

constexpr StringLiteral Declarations = R"(
struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
struct cudaLaunchConfig_t { dim3 gridDim, blockDim; };
extern "C" int __cudaPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);
int cudaLaunchKernel(const void *, dim3, dim3, void **);
int cudaLaunchCooperativeKernel(const void *, dim3, dim3, void **);
int cudaLaunchKernelExC(const cudaLaunchConfig_t *, const void *, void **);
template <class... P, class... A>
int cudaLaunchKernelEx(const cudaLaunchConfig_t *, void (*)(P...), A &&...);
int cudaMalloc(void **, unsigned long), min(int, int), input();
void modify(int *), inspect(const int &), update();
[[noreturn]] void exit(int);
namespace std {
template <class T> struct initializer_list {
  const T *array; unsigned long length;
  constexpr const T *begin() const { return array; }
  constexpr const T *end() const { return array + length; }
};
}
__global__ void a(int = input()) {}
)";

/// Returns the launches of each kernel, such as "32x4(7) 64 | ?". The arguments
/// appear if the first is known.
std::string formatLaunches(const std::string &Source) {
  Snippet Code(Declarations.str() + Source);
  std::vector<std::string> Kernels;
  for (unsigned Kernel : Code.Kernels) {
    std::set<std::string> Entries;
    for (const LaunchConfig &Config :
         Code.Parsed.Source.Functions[Kernel].Launches) {
      std::vector<std::string> Extents;
      for (unsigned Extent : Config.Shape)
        Extents.push_back(Extent ? utostr(Extent) : "?");
      while (Extents.size() > 1 && Extents.back() == "1")
        Extents.pop_back();
      std::optional<int64_t> Argument =
          Config.Arguments.empty() ? std::nullopt : Config.Arguments[0];
      Entries.insert(join(Extents, "x") +
                     (Argument ? "(" + itostr(*Argument) + ")" : ""));
    }
    Kernels.push_back(join(Entries, " "));
  }
  return join(Kernels, " | ");
}

/// \p Body is the body of a function with the unknown parameter `n`.
std::string formatBody(const std::string &Body,
                       const std::string &Prefix = "") {
  return formatLaunches(Prefix + " void run(int n) { " + Body + " }");
}

// clang-format off
TEST(LaunchConfig, FollowsAssignments) {
  EXPECT_EQ(formatBody("dim3 t; t = dim3(128); a<<<1, t>>>(); t = dim3(16, 8); b<<<1, t>>>();", "__global__ void b() {}"), "128 | 16x8");
  EXPECT_EQ(formatBody("dim3 t; t.x = 32; t.y = t.x / 4; t.y++; a<<<1, t>>>(-3);"), "32x9(-3)");
  EXPECT_EQ(formatBody("int t[2]; t[0] = 8; t[1] = min(4, t[0]); a<<<1, dim3(t[0], t[1])>>>();"), "8x4");
  EXPECT_EQ(formatBody("int t = 8, &r = t, *p = &t; r *= 2; *p <<= 1; inspect(t); a<<<1, t>>>();"), "32");
  EXPECT_EQ(formatBody("int t = 288; a<<<1, (unsigned char)t>>>();"), "32");
  EXPECT_EQ(formatBody("a<<<1, dim3(32, n)>>>();"), "32x?");
}

TEST(LaunchConfig, ForgetsWhatMayBeModified) {
  EXPECT_EQ(formatBody("int t = 32; modify(&t); a<<<1, t>>>();"), "?");
  EXPECT_EQ(formatBody("int t; modify(&t); t = 32; update(); a<<<1, t>>>();"), "?");
  EXPECT_EQ(formatBody("int t[] = {32, 64}; t[n] = 1; a<<<1, t[0]>>>();"), "?");
  EXPECT_EQ(formatBody("int t = 32; *(char *)&t = 1; a<<<1, t>>>();"), "?");
  EXPECT_EQ(formatBody(R"(int t = 32; asm("" : "=r"(t)); a<<<1, t>>>();)"), "?");
  EXPECT_EQ(formatBody("dim3 t(32); auto &[x, y, z] = t; x = 64; a<<<1, t.x>>>();"), "?");
  EXPECT_EQ(formatBody("int t = 32; call([&] { t = 64; }); a<<<1, t>>>();", "void call(const void *); template <class F> void call(F f) { call((const void *)&f); }"), "?");
  EXPECT_EQ(formatBody("int t = 32; again: a<<<1, t>>>(); t = 64; if (input()) goto again;"), "?");
  EXPECT_EQ(formatBody("int t = 32; try { t = 64; update(); } catch (...) { a<<<1, t>>>(); }"), "?");
}

TEST(LaunchConfig, KeepsPathsSeparate) {
  EXPECT_EQ(formatBody("a<<<1, n ? 32 : 64>>>();"), "32 64");
  EXPECT_EQ(formatBody("int x = 8, y = 4; if (n) x = 16, y = 2; a<<<1, dim3(x, y)>>>();"), "16x2 8x4");
  EXPECT_EQ(formatBody("int t = n ? 32 : 64; if (input()) exit(1); a<<<1, t>>>();"), "32 64");
  EXPECT_EQ(formatBody("int t = n ? 32 : 64; if (t == 32) a<<<1, t>>>();"), "32");
  EXPECT_EQ(formatBody("int t = 32; if (n) t = n; a<<<1, t>>>();"), "32 ?");
  EXPECT_EQ(formatBody("int t; switch (n) { case 0: t = 8; break; case 1: t = 1; default: t = 16; } a<<<1, t>>>();"), "16 8");
}

TEST(LaunchConfig, OmitsInfeasibleShapes) {
  EXPECT_EQ(formatBody("int t = n ? 32 : 64; if (n) a<<<1, t>>>();"), "?");
  EXPECT_EQ(formatBody("int t = n ? 32 : 64; if (n) return; a<<<1, t>>>();"), "?");
  EXPECT_EQ(formatBody("int x = n ? 8 : 16, y = n ? 4 : 2; a<<<1, dim3(x, y)>>>();"), "?x2 ?x4");
  EXPECT_EQ(formatBody("int off = 0; if (off) f(); a<<<1, 64>>>();", "void f() { a<<<1, 32>>>(); }"), "64");
  EXPECT_EQ(formatBody("for (int t : {0, 64, 2048}) a<<<1, t>>>();"), "64");
  EXPECT_EQ(formatBody("for (int t : {64, 256}) b<<<1, t>>>();", "__global__ __attribute__((launch_bounds(128))) void b() {}"), " | 64");
}

TEST(LaunchConfig, UnrollsLoops) {
  EXPECT_EQ(formatBody("for (int t : {128, 256}) for (int i = 0; i < n; ++i) a<<<1, t>>>();"), "128 256");
  EXPECT_EQ(formatBody("int t[] = {32, 64, 96}; for (int i = 0; i < 2; ++i) a<<<1, t[i]>>>(i);"), "32(0) 64(1)");
  EXPECT_EQ(formatBody("int t = 1; do t *= 2; while (t < 100); a<<<1, t>>>();"), "128");
  EXPECT_EQ(formatBody("for (int t = 32; t < n; t *= 2) a<<<1, t>>>();"), "32 ?");
  EXPECT_EQ(formatBody("for (int t = 1; t < 13; ++t) a<<<1, t>>>();"), "1 2 3 4 5 6 7 ?x?x?");
}

TEST(LaunchConfig, ReadsUnmodifiedGlobals) {
  EXPECT_EQ(formatBody("a<<<1, t>>>();", "int w = 16; dim3 t(w, 2);"), "16x2");
  EXPECT_EQ(formatBody("for (int t : sizes) a<<<1, t>>>();", "const int sizes[] = {32, 64};"), "32 64");
  EXPECT_EQ(formatBody("a<<<1, t>>>();", "int t = 32; void set() { t = 64; }"), "?");
  EXPECT_EQ(formatBody("*t = 64; a<<<1, *t>>>();", "int *t = new int(32);"), "?");
  EXPECT_EQ(formatBody("f(32); f(64);", "void f(int n) { static int t = n; a<<<1, t>>>(); }"), "?");
}

TEST(LaunchConfig, BindsParameters) {
  EXPECT_EQ(formatBody("f(8); f(16, 4);", "void f(int x, int y = 2) { a<<<1, dim3(x, y)>>>(x); }"), "16x4(16) 8x2(8)");
  EXPECT_EQ(formatBody("a<<<1, f(4)>>>();", "dim3 f(int y) { return {32, unsigned(y)}; }"), "32x4");
  EXPECT_EQ(formatBody("f<32>(); f<64>();", "template <int N> void f() { a<<<1, N>>>(); }"), "32 64");
  EXPECT_EQ(formatBody("int x = 8, y = 1; auto f = [x, &y](auto z) { a<<<1, dim3(x, y, z)>>>(); }; x = y = 4; f(2);"), "8x4x2");
  EXPECT_EQ(formatBody("f(32);", "void f(int t) { a<<<1, t>>>(); if (input()) f(t + 1); }"), "32 ?");
  EXPECT_EQ(formatBody("f(32); keep(f);", "void keep(void (*)(int)); void f(int t) { a<<<1, t>>>(); }"), "32 ?");
}

TEST(LaunchConfig, ReadsMembers) {
  std::string Class = "struct S { int x = 32, y; void *p; S(int y) : y(y) { cudaMalloc(&p, 4); } void f() { [this] { a<<<1, dim3(x, y)>>>(); }(); } };";
  EXPECT_EQ(formatBody("S s(2); s.f(); s.x = 8; s.f();", Class), "32x2 8x2");
  EXPECT_EQ(formatBody("D *d = new D; d->f();", Class + "struct B { int b; }; struct D : B, S { D() : S(4) {} };"), "32x4");
  EXPECT_EQ(formatLaunches(Class + "void run(S &s) { s.f(); }"), "32x?");
  EXPECT_EQ(formatLaunches(Class + "void run(S &s) { s.f(); s.x = 8; }"), "?x?");
  EXPECT_EQ(formatLaunches("struct S { int t = 32; S(); }; void run(S &s) { a<<<1, s.t>>>(); }"), "?");
  EXPECT_EQ(formatBody("S s{8}; a<<<1, s.y>>>();", "struct S { int x = 1, y = 2 * x; };"), "16");
}

TEST(LaunchConfig, ResolvesKernelPointers) {
  EXPECT_EQ(formatBody("auto k = a; int t = 32; if (n) k = b, t = 64; k<<<1, t>>>(n);", "__global__ void b(int) {}"), "32 | 64");
  EXPECT_EQ(formatBody("f(a, 32);", "template <class K> void f(K k, int t) { k<<<1, t>>>(1); }"), "32(1)");
  EXPECT_EQ(formatBody("f<a>();", "template <void (*K)(int)> void f() { K<<<1, 64>>>(1); }"), "64(1)");
  EXPECT_EQ(formatBody("a<<<1, 32>>>(); k = a; k<<<1, 64>>>(n);", "void (*k)(int);"), "32 ?x?x?");
}

TEST(LaunchConfig, ReadsRuntimeCalls) {
  std::string Setup = "int v = 7; void *args[] = {&v}; cudaLaunchConfig_t c = {}; c.blockDim = dim3(8, 4);";
  EXPECT_EQ(formatBody(Setup + "cudaLaunchKernel((void *)a, 1, 32, args);"), "32(7)");
  EXPECT_EQ(formatBody(Setup + "cudaLaunchCooperativeKernel((void *)a, 1, 32, args);"), "32(7)");
  EXPECT_EQ(formatBody(Setup + "cudaLaunchKernelExC(&c, (void *)a, args);"), "8x4(7)");
  EXPECT_EQ(formatBody(Setup + "cudaLaunchKernelEx(&c, a, 5);"), "8x4(5)");
}

TEST(LaunchConfig, BoundsWork) {
  // 2^40 call paths, 16^12 iterations, and 2,000 live variables.
  std::string Functions = "void f0() { a<<<1, 32>>>(); }", Loops, Launches;
  for (int I = 1; I <= 40; ++I)
    Functions += formatv("void f{0}() {{ f{1}(); f{1}(); }", I, I - 1);
  for (int I = 0; I < 12; ++I)
    Loops += "for (int i = 0; i < 16; ++i) ";
  for (int I = 0; I < 2000; ++I)
    Launches += formatv("dim3 t{0}(32); if (input()) a<<<1, t{0}>>>();", I);
  EXPECT_EQ(formatBody("f40();", Functions), "32");
  EXPECT_EQ(formatBody(Loops + "a<<<1, 32>>>();"), "32");
  EXPECT_EQ(formatBody(Launches), "32");
}
// clang-format on

} // namespace
