//===- UnusedText.cpp - Pruning the output of nvcc's preprocessor ---------===//

#include "smemfold/Nvcc/Preprocess.h"
#include "smemfold/Prune/Unused.h"
#include "smemfold/Support/Files.h"
#include "clang/Basic/LangStandard.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Triple.h"

using namespace clang;

namespace smemfold {

/// Returns true if \p Directive applies to the next declaration or statement.
static bool appliesToNextStatement(StringRef Directive) {
  return Directive.consume_front("#pragma ") &&
         (Directive.starts_with("nv_exec_check_disable") ||
          Directive.starts_with("hd_warning_disable") ||
          Directive.starts_with("unroll") ||
          Directive.starts_with("GCC unroll"));
}

/// Appends the line breaks of \p UnusedRange, and its pragmas that affect later
/// code. A line marker replaces all lines since the last directive that enters
/// a file, leaves one or is a pragma.
static void appendDirectives(std::string &Text, StringRef UnusedRange) {
  size_t RetainedSize = Text.size() + 1;
  llvm::ListSeparator Separator("\n");
  for (StringRef Line : llvm::split(UnusedRange, '\n')) {
    Text += StringRef(Separator);
    if (!Line.starts_with("#") || appliesToNextStatement(Line))
      continue;
    bool IsMarker = Line.starts_with("# ");
    if (IsMarker)
      Text.resize(RetainedSize);
    Text += Line;
    if (!IsMarker || Line.contains("\" 1") || Line.contains("\" 2"))
      RetainedSize = Text.size() + 1;
  }
}

static LangOptions createLangOptions(const DevicePass &Pass) {
  LangOptions LangOpts;
  std::vector<std::string> Includes;
  LangOptions::setLangDefaults(LangOpts, Language::CUDA, llvm::Triple(),
                               Includes,
                               LangStandard::getLangKind(Pass.Standard));
  LangOpts.GNUKeywords = LangOpts.Bool = LangOpts.WChar = true;
  return LangOpts;
}

/// A token's location is its offset in \p Text. Of the directives, only pragmas
/// that apply to the next statement produce tokens.
static TokenList lexText(const std::string &Text, const DevicePass &Pass,
                         const IncludeTree &Project,
                         IdentifierTable &Identifiers) {
  TokenList Code;
  std::vector<Origin> IncludeStack{Origin::User};
  LangOptions LangOpts = createLangOptions(Pass);
  Lexer RawLexer(SourceLocation(), LangOpts, Text.data(), Text.data(),
                 Text.data() + Text.size());
  Token Next;
  do {
    RawLexer.LexFromRawLexer(Next);
    unsigned Offset = RawLexer.getCurrentBufferOffset() - Next.getLength();
    Next.setLocation(SourceLocation::getFromRawEncoding(Offset));
    if (Next.is(tok::raw_identifier)) {
      IdentifierInfo &Identifier = Identifiers.get(Next.getRawIdentifier());
      Next.setIdentifierInfo(&Identifier);
      Next.setKind(Identifier.getTokenID());
    } else if (Next.is(tok::hash)) {
      StringRef Line = StringRef(Text).substr(Offset).split('\n').first;
      if (!appliesToNextStatement(Line)) {
        RawLexer.seek(Offset + Line.size(), /*IsAtStartOfLine=*/false);
        // A marker without these flags can come from `#line`.
        LineMarker Marker = parseLineMarker(Line).value_or(LineMarker());
        if (Marker.LeavesFile && IncludeStack.size() > 1)
          IncludeStack.pop_back();
        if (Marker.EntersFile)
          IncludeStack.push_back(getOrigin(
              Pass, Project, getRealPath(Marker.File), Marker.IsSystemHeader));
        continue;
      }
    }
    Code.appendToken(Next, IncludeStack.back());
  } while (Next.isNot(tok::eof));
  return Code;
}

std::string pruneUnused(const std::string &Text, const DevicePass &Pass,
                        const IncludeTree &Project) {
  IdentifierTable Identifiers(createLangOptions(Pass));
  TokenList Code = lexText(Text, Pass, Project, Identifiers);
  auto GetOffset = [&](size_t Index) {
    return Code.Tokens[Index].getLocation().getRawEncoding();
  };
  StringRef OriginalText = Text;
  std::string PrunedText;
  size_t Next = 0;
  for (TokenRange UnusedRange : findUnusedRanges(Code, Identifiers)) {
    PrunedText += OriginalText.slice(Next, GetOffset(UnusedRange.Begin));
    Next = GetOffset(UnusedRange.End - 1) +
           Code.Tokens[UnusedRange.End - 1].getLength();
    appendDirectives(PrunedText,
                     OriginalText.slice(GetOffset(UnusedRange.Begin), Next));
  }
  return PrunedText += OriginalText.substr(Next);
}

} // namespace smemfold
