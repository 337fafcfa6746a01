//===- MacroUses.cpp - Preprocessor dependencies of raw text --------------===//

#include "smemfold/Scan/IncludeTree.h"
#include "smemfold/Scan/RawTokens.h"
#include "clang/Basic/CharInfo.h"
#include <ranges>

using namespace llvm;

namespace smemfold {

void IdentifierUses::scanText(const std::string &Text) {
  for (ArrayRef<RawToken> Line : readLines(Text)) {
    StringRef Name = getDirectiveName(Line);
    auto *Body = Name == "define" && Line.size() > 2
                     ? &MacroBodies[Line[2].Text]
                     : nullptr;
    bool IsCondition = hasCondition(Name);
    for (const RawToken &Token : drop_begin(Line, Name.empty() ? 0 : 2)) {
      HasTokenPasting |= Token.Text == "##";
      if (!clang::isValidAsciiIdentifier(Token.Text, /*AllowDollar=*/true))
        continue;
      StringRef Identifier = Identifiers.insert(Token.Text).first->getKey();
      if (Body)
        Body->push_back(Identifier);
      if (IsCondition)
        TestedMacros.insert(Identifier);
    }
  }
}

/// Returns \p Tokens, followed by the body of each macro that they can invoke.
static std::vector<StringRef>
appendMacroBodies(std::vector<StringRef> Tokens,
                  StringMap<std::vector<StringRef>> MacroBodies) {
  for (size_t I = 0; I < Tokens.size(); ++I)
    if (auto It = MacroBodies.find(Tokens[I]); It != MacroBodies.end())
      append_range(Tokens, std::exchange(It->second, {}));
  return Tokens;
}

StringSet<> IdentifierUses::findTestedTransitively() const {
  auto Names = to_vector(TestedMacros.keys());
  return {from_range, appendMacroBodies(ArrayRef(Names), MacroBodies)};
}

static bool isLocationBuiltin(const RawToken &Token) {
  return is_contained({"__has_include", "__has_include_next", "__has_embed",
                       "__BASE_FILE__", "__INCLUDE_LEVEL__", "__TIMESTAMP__"},
                      Token.Text);
}

/// Returns true if the effect of directive \p Name can depend on the file's
/// location, or on whether an identifier is wrapped in a macro.
static bool isSensitiveDirective(StringRef Name, ArrayRef<RawToken> Operands,
                                 bool IsConditional) {
  // In a pass that Clang does not parse, a macro may stringify its arguments.
  if (Name == "define")
    return IsConditional && Operands.size() > 1 && Operands[1].Text == "(" &&
           Operands[1].Begin == Operands[0].end();
  if (Name == "include")
    return Operands[0].Text != "<" && !Operands[0].Text.starts_with('"');
  return is_contained({"include_next", "import", "embed"}, Name);
}

bool IncludeTree::mayPreprocessDifferently(const DevicePass &Pass) const {
  // Forced includes are not scanned. nvcc's own is the first.
  if (Pass.ForcedIncludes.size() > 1)
    return true;
  std::string Definitions;
  for (StringRef Macro : Pass.Macros) {
    auto [Name, Body] = Macro.drop_front(2).split('=');
    Definitions += ("#define " + Name + " " + Body + "\n").str();
  }
  StringMap<std::vector<StringRef>> MacroBodies;
  std::vector<StringRef> Conditions;
  bool IsSensitive = false;
  auto ScanText = [&](const std::string &Text, bool HasGuard) {
    int Depth = HasGuard ? -1 : 0;
    for (ArrayRef<RawToken> Line : readLines(Text)) {
      IsSensitive |= any_of(Line, isLocationBuiltin);
      StringRef Name = getDirectiveName(Line);
      Depth += opensConditional(Name) - (Name == "endif");
      if (Name.empty() || Line.size() < 3)
        continue;
      IsSensitive |= isSensitiveDirective(Name, Line.drop_front(2), Depth > 0);
      auto Operands =
          map_range(Line.drop_front(2), std::mem_fn(&RawToken::Text));
      if (hasCondition(Name))
        append_range(Conditions, Operands);
      else if (Name == "define")
        append_range(MacroBodies[Line[2].Text], drop_begin(Operands));
    }
  };
  ScanText(Definitions, /*HasGuard=*/false);
  for (const ProjectFile &File : make_second_range(Files))
    ScanText(File.Text, File.HasGuard);
  // A condition can test for a file only by invoking a function-like macro,
  // possibly a library's, either directly or through a project macro.
  Conditions = appendMacroBodies(std::move(Conditions), std::move(MacroBodies));
  for (auto [Name, Next] : std::views::pairwise(Conditions))
    IsSensitive |=
        Name != "defined" && clang::isValidAsciiIdentifier(Name) && Next == "(";
  return IsSensitive;
}

} // namespace smemfold
