//===- UnusedTest.cpp - Pruning unused library code -----------------------===//

#include "smemfold/Prune/Unused.h"
#include "smemfold/Scan/IncludeTree.h"
#include "smemfold/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "gmock/gmock.h"

using namespace llvm;
using namespace smemfold;
using testing::HasSubstr;

namespace {

/// Prunes \p Library followed by \p UserCode, formatted as preprocessor output.
std::string pruneSource(StringRef Library, StringRef UserCode,
                        bool IsToolkit = true) {
  TempDirectory Toolkit = cantFail(TempDirectory::create());
  cantFail(writeFile(Toolkit.getFilePath("library.h"), ""));
  std::string Text = formatv("# 1 \"{0}\" 1\n{1}\n# 1 \"user.cu\" 2\n{2}\n",
                             IsToolkit ? Toolkit.getFilePath("library.h")
                                       : "/usr/include/stdio.h",
                             Library, UserCode);
  return pruneUnused(Text, {.Toolkit = Toolkit.getPath(), .Standard = "c++20"},
                     IncludeTree());
}

/// Expects exactly the text between @ signs to be pruned from \p Library.
void expectUnused(StringRef Library, StringRef UserCode,
                  bool IsToolkit = true) {
  std::string InputText, ExpectedText;
  bool IsRetained = true;
  for (StringRef Part : split(Library, '@')) {
    InputText += Part;
    ExpectedText += std::exchange(IsRetained, !IsRetained) ? Part : "";
  }
  std::string PrunedText = pruneSource(InputText, UserCode, IsToolkit);
  auto [FirstLine, Remainder] =
      StringRef(PrunedText).split('\n').second.split('\n');
  EXPECT_EQ(FirstLine, ExpectedText);
  EXPECT_THAT(Remainder.str(), HasSubstr(UserCode));
}

TEST(Unused, KeepsTransitivelyUsedDeclarations) {
  expectUnused("int a(); @int b() { return a(); }@ int c() { return a(); }",
               "int user_code() { return c(); }");
}

TEST(Unused, KeepsEveryOverloadAndSpecialisation) {
  expectUnused("namespace n { void f(int); template <class T> auto f(T) -> T "
               "{} template <> auto f<char>(char) -> char {} @void g();@ } "
               "extern \"C\" { long (f)(long); @int h;@ } using n::f;",
               "int x = f(1);");
}

TEST(Unused, FindsTheNamesOfEveryKindOfDeclarator) {
  for (const char *Library : {
           "int a = 1, needed[2];",
           "int a(), *needed;",
           "typedef struct tag { int x; } other, *needed;",
           "typedef void (*needed)(int);",
           "void (*const needed)(int) = 0;",
           "enum { first = f(1, 2), needed };",
           "using other = enum other { needed };",
           "enum class needed : char {};",
           "struct __attribute__((packed)) needed final : a<b, c>, d {};",
           "struct a : b, c {} needed;",
           "[[nodiscard]] decltype(a) needed() noexcept(b) { return {}; }",
           "int needed __attribute__((unused));",
           "template <class T = a<b<c>>> using needed = T;",
           "template <int N, a<N < 2, int> = 0> void needed();",
           "template <class T> constexpr bool needed<T *> = true;",
           "template <class T> concept needed = requires(T t) { t; };",
           "template <class T> requires(a) && b<T> T needed() {}",
           "template <class T> requires requires(T t) { t; } T needed() {}",
           "template <class T> needed<T>::needed() : a{1}, b{2} {}",
           "template <class T> T &needed<T>::operator()(int) {}",
           "int needed() try {} catch (...) {}",
       }) {
    SCOPED_TRACE(Library);
    expectUnused(std::string(Library) + " @int unused_name;@",
                 "int x = needed;");
  }
}

TEST(Unused, KeepsImplicitlyUsedDeclarations) {
  expectUnused("namespace n {} using namespace n; void *operator new(long); "
               "template <class T> bool operator!=(T, T); "
               "template <class T> class initializer_list {}; "
               "static union { int a; }; @static_assert(true);@",
               "");
}

TEST(Unused, KeepsAnOperatorWithTheClassThatItDeduces) {
  expectUnused(
      "template <class T> struct a {}; @template <class T> struct b {};@ "
      "template <class T> int operator+(const a<T> &, int); "
      "@template <class T> int operator+(int, const b<T> &);@ "
      "@template <class T> void swap(b<T> &, b<T> &);@",
      "a x = swap;");
}

TEST(Unused, KeepsAnOperatorThatAConversionCouldReach) {
  for (const char *Operator : {
           "int operator+(const b &, const b &);",
           "template <class T> int operator+(T, b<int>);",
           "template <class T> int operator+(T, b<T *>);",
           "template <class T> int operator+(T, typename b<T>::type);",
           "template <template <class> class b, class T> int operator+(b<T>);",
           "using b = a; template <class T> int operator+(b<T>);",
       })
    expectUnused(std::string("struct b {}; ") + Operator, "");
}

TEST(Unused, KeepsASpecialisationWithItsArgument) {
  expectUnused("struct a {}; @struct b {};@ template <class> struct t; "
               "template <> struct t<a> {}; @template <> struct t<b> {};@ "
               "template <class T> struct t<T *> {};",
               "t<a> x;");
}

TEST(Unused, PreservesClassLayout) {
  expectUnused("class a { int data; void (*hook)(); public: a() {} ~a() {} "
               "virtual void v() {} operator int() { return used(); } "
               "@void unused_name() {}@ int used() {} "
               "struct inner { @void other() const {}@ }; };",
               "a x;");
}

TEST(Unused, KeepsAllMethodsOfAnExplicitInstantiation) {
  expectUnused("template <class T> struct a { void launch() {} };",
               "template struct a<int>;");
}

TEST(Unused, KeepsLiteralOperatorsOnlyForASuffix) {
  expectUnused("@int operator\"\"ms(long double);@", "float x = 1.f + 0xA;");
  expectUnused("int operator\"\"ms(long double);", "int x = 1.0ms;");
  expectUnused("int operator\"\"ms(long double);", "int x = 0x10ms;");
}

TEST(Unused, KeepsTheBodiesOfAnUnknownLibrary) {
  expectUnused("@int a();@ inline int b() {}", "", /*IsToolkit=*/false);
}

TEST(Unused, KeepsAnUnreferencedKernel) {
  expectUnused("void hook(); __attribute__((global)) void a() { hook(); } "
               "@template <int> __attribute__((global)) void b() {}@",
               "");
}

TEST(Unused, KeepsUserCodeDespiteLineDirectives) {
  EXPECT_THAT(
      pruneSource("", "# 1 \"/usr/include/stdio.h\" 3\nint user_code();"),
      HasSubstr("int user_code();"));
  auto GetOrigin = [](StringRef Path) {
    return getOrigin({.StandardLibrary = {"/opt/gcc/include/c++"}},
                     IncludeTree(), Path, /*IsSystemHeader=*/true);
  };
  EXPECT_EQ(GetOrigin("/home/me/include/c++/17/user_code.h"), Origin::User);
  EXPECT_EQ(GetOrigin("/opt/gcc/include/c++/map"), Origin::Compiler);
}

TEST(Unused, KeepsLinesAndPragmasThatAffectLaterCode) {
  EXPECT_THAT(pruneSource("#pragma nv_exec_check_disable\nvoid a() {\n"
                          "#pragma unroll\n#pragma pack(1)\n}\nint b;",
                          "int x = b;"),
              HasSubstr("\" 1\n\n\n\n#pragma pack(1)\n\nint b;\n"));
}

} // namespace
