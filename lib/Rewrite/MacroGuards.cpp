//===- MacroGuards.cpp - Guards against changed macros --------------------===//
//
// The guards are at the top of the file, so they test the macros of the command
// line, the compiler and the forced includes, as nvcc's preprocessor reports
// them. Expansions are compared as strings, so they need not be numbers.
//
//===----------------------------------------------------------------------===//

#include "smemfold/Rewrite/MacroGuards.h"
#include "smemfold/Nvcc/Preprocess.h"
#include "smemfold/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace smemfold {

static constexpr StringLiteral StringifyMacros =
    R"(#define smemfold_quote(...) #__VA_ARGS__
#define smemfold_expand(...) smemfold_quote(__VA_ARGS__)
)";

// C++11. The parentheses in smemfold_name also expand a function-like macro.
static constexpr StringLiteral GuardSupport = R"cuda(
constexpr bool smemfold_equal(const char *smemfold_a, const char *smemfold_b,
                              unsigned smemfold_n) {
  return smemfold_n == 1
             ? *smemfold_a == *smemfold_b
             : smemfold_equal(smemfold_a, smemfold_b, smemfold_n / 2) &&
                   smemfold_equal(smemfold_a + smemfold_n / 2,
                                  smemfold_b + smemfold_n / 2,
                                  smemfold_n - smemfold_n / 2);
}
#define smemfold_check(name, actual, expected)                                 \
  static_assert(sizeof(actual) == sizeof(expected) &&                          \
                    smemfold_equal(actual, expected, sizeof(expected)),        \
                "smemfold: macro " name " has changed; rewrite this file again");
#define smemfold_name(name)                                                    \
  smemfold_check(#name, smemfold_expand(name()), #name "()")
)cuda";

static constexpr size_t ColumnLimit = 100;

/// Maps each defined macro to an invocation of it, which is empty for a
/// built-in macro such as __LINE__.
using Invocations = std::map<std::string, std::string>;

static Expected<std::string> preprocessText(const DevicePass &Pass,
                                            StringRef Text, StringRef Option) {
  auto File = TempFile::create("macros.cu", Text);
  if (!File)
    return File.takeError();
  return runPreprocessor(Pass, {Option.str(), File->Path});
}

static Expected<Invocations> findDefinedMacros(const DevicePass &Pass,
                                               const MacroDependencies &Names) {
  std::string Query;
  for (const std::string &Name :
       concat<const std::string>(Names.TestedMacros, Names.OtherIdentifiers))
    Query +=
        formatv("#ifdef {0}\n#define smemfold_defined_{0}\n#endif\n", Name);
  Expected<std::string> Definitions = preprocessText(Pass, Query, "-dM");
  if (!Definitions)
    return Definitions.takeError();
  Invocations DefinedMacros;
  for (StringRef Line : split(*Definitions, '\n')) {
    // `F(a,b)` is both the head of a definition and a valid invocation.
    StringRef Head = Line.split(' ').second.split(' ').first;
    if (Head.consume_front("smemfold_defined_"))
      DefinedMacros.try_emplace(Head.str());
    else
      DefinedMacros[Head.split('(').first.str()] = Head;
  }
  return DefinedMacros;
}

/// Returns assertions on the expansion of each defined macro in \p Names.
static Expected<std::string>
makeExpansionGuards(const DevicePass &Pass, const std::set<std::string> &Names,
                    const Invocations &DefinedMacros) {
  std::string Query;
  std::vector<std::string> Prefixes;
  for (const auto &[Name, Invocation] : DefinedMacros)
    if (Names.contains(Name) && !Invocation.empty()) {
      Query += formatv("smemfold_value smemfold_expand({0})\n", Invocation);
      Prefixes.push_back(formatv(
          "smemfold_check(\"{0}\", smemfold_expand({1}),", Name, Invocation));
    }
  if (Query.empty())
    return "";
  Expected<std::string> Output =
      preprocessText(Pass, StringifyMacros.str() + Query, "-P");
  if (!Output)
    return Output.takeError();
  SmallVector<StringRef> Values;
  StringRef(*Output).split(Values, "smemfold_value");
  std::string Guards;
  for (auto [Prefix, Value] : zip(Prefixes, drop_begin(Values)))
    Guards += formatv("{0} {1})\n", Prefix, Value.trim());
  return Guards;
}

static std::string makeDefinedGuards(const std::set<std::string> &Names,
                                     const Invocations &DefinedMacros) {
  std::string Guards;
  for (const std::string &Name : Names) {
    auto It = DefinedMacros.find(Name);
    bool IsDefined = It != DefinedMacros.end();
    if (!IsDefined || !It->second.empty())
      Guards +=
          formatv("#elif {0}defined({1})\n#error smemfold: macro {1} was "
                  "{2}; rewrite this file again\n",
                  IsDefined ? "!" : "", Name, IsDefined ? "removed" : "added");
  }
  return Guards;
}

static std::string makeIdentifierGuards(const std::set<std::string> &Names,
                                        const Invocations &DefinedMacros) {
  std::string Guards, Line;
  for (const std::string &Name : Names) {
    if (DefinedMacros.contains(Name))
      continue;
    std::string Guard = "smemfold_name(" + Name + ")";
    if (!Line.empty() && Line.size() + Guard.size() >= ColumnLimit)
      Guards += std::exchange(Line, "") + "\n";
    Line += (Line.empty() ? "" : " ") + Guard;
  }
  return Guards + Line + "\n";
}

Expected<std::string> makeMacroGuards(const DevicePass &Pass,
                                      const IncludeTree &Project) {
  Expected<MacroDependencies> Names = findMacroDependencies(Pass, Project);
  if (!Names)
    return Names.takeError();
  Expected<Invocations> DefinedMacros = findDefinedMacros(Pass, *Names);
  if (!DefinedMacros)
    return DefinedMacros.takeError();
  // These are predefined, and an expression can depend on their values.
  for (const std::string &Name : Names->OtherIdentifiers)
    if (DefinedMacros->contains(Name))
      Names->ExpandedMacros.insert(Name);
  Expected<std::string> ExpansionGuards =
      makeExpansionGuards(Pass, Names->ExpandedMacros, *DefinedMacros);
  if (!ExpansionGuards)
    return ExpansionGuards.takeError();

  return formatv(
      "// The overlaps hold only for the macros that were analysed.\n"
      "#if {0}\n#if 0\n{1}#endif\n{2}{3}{4}{5}#endif\n",
      Pass.getCondition(),
      makeDefinedGuards(Names->TestedMacros, *DefinedMacros), StringifyMacros,
      GuardSupport, *ExpansionGuards,
      makeIdentifierGuards(Names->OtherIdentifiers, *DefinedMacros));
}

} // namespace smemfold
