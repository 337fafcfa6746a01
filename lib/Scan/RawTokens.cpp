//===- RawTokens.cpp - Lexing without preprocessing -----------------------===//

#include "smemfold/Scan/RawTokens.h"
#include "smemfold/Nvcc/Preprocess.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace smemfold {

std::generator<ArrayRef<RawToken>> readLines(const std::string &Text) {
  static const clang::LangOptions Options = [] {
    clang::LangOptions Cxx14;
    Cxx14.CPlusPlus = Cxx14.CPlusPlus11 = Cxx14.CPlusPlus14 = true;
    Cxx14.LineComment = Cxx14.RawStringLiterals = true;
    return Cxx14;
  }();
  clang::Lexer RawLexer(clang::SourceLocation(), Options, Text.data(),
                        Text.data(), Text.data() + Text.size());
  SmallVector<RawToken, 32> Line;
  clang::Token NextToken;
  for (RawLexer.LexFromRawLexer(NextToken); NextToken.isNot(clang::tok::eof);) {
    StringRef Spelling = StringRef(Text)
                             .take_front(RawLexer.getCurrentBufferOffset())
                             .take_back(NextToken.getLength());
    // A token at the start of a continued line begins with the backslash.
    if (NextToken.needsCleaning())
      Spelling = Spelling.ltrim("\\ \t\r\n");
    Line.emplace_back(Spelling, Spelling.data() - Text.data());
    RawLexer.LexFromRawLexer(NextToken);
    if (NextToken.is(clang::tok::eof) || NextToken.isAtStartOfLine()) {
      co_yield Line;
      Line.clear();
    }
  }
}

std::vector<RawToken> readUserTokens(const std::string &Preprocessed,
                                     function_ref<bool(StringRef)> IsUserFile) {
  std::vector<RawToken> Tokens;
  StringMap<bool> IsUserByName;
  bool IsUser = true;
  for (ArrayRef<RawToken> Line : readLines(Preprocessed))
    if (Line.front().Text != "#" && IsUser) {
      append_range(Tokens, Line);
    } else if (auto Marker = parseLineMarker(
                   StringRef(Preprocessed)
                       .slice(Line.front().Begin, Line.back().end()))) {
      auto [It, IsNew] = IsUserByName.try_emplace(Marker->File);
      if (IsNew)
        It->second = IsUserFile(Marker->File);
      IsUser = It->second;
    }
  return Tokens;
}

ArrayRef<RawToken> takeUntilUnmatched(ArrayRef<RawToken> Tokens) {
  int Depth = 0;
  return Tokens.take_while([&Depth](const RawToken &Token) {
    return (Depth += (Token.Text == "(") - (Token.Text == ")")) >= 0;
  });
}

} // namespace smemfold
