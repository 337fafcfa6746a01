//===- Lexer.cpp - The tokens of PTX --------------------------------------===//

#include "Lexer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace smemfold::ptx {

static bool isWordCharacter(char C) { return isAlnum(C) || C == '_'; }
static bool isNameCharacter(char C) { return isWordCharacter(C) || C == '$'; }

void Lexer::skipWhitespace() {
  while (true) {
    RemainingText = RemainingText.ltrim();
    Offset = Text.size() - RemainingText.size();
    if (RemainingText.starts_with("//")) {
      RemainingText = RemainingText.substr(RemainingText.find('\n'));
    } else if (RemainingText.starts_with("/*")) {
      size_t CommentEnd = RemainingText.find("*/", 2);
      if (CommentEnd == StringRef::npos)
        return reportError("unterminated comment");
      RemainingText = RemainingText.substr(CommentEnd + 2);
    } else {
      return;
    }
  }
}

Token Lexer::lexToken() {
  size_t Length = 1;
  auto PeekChar = [&] {
    return Length < RemainingText.size() ? RemainingText[Length] : '\0';
  };
  auto ExtendWhile = [&](auto IsAccepted) {
    while (IsAccepted(PeekChar()))
      ++Length;
  };
  auto TakeToken = [&](Token::Kind Type, size_t PrefixLength = 0,
                       size_t SuffixLength = 0) {
    Token Result{Type,
                 RemainingText.slice(PrefixLength, Length - SuffixLength)};
    RemainingText = RemainingText.substr(Length);
    return Result;
  };

  char FirstChar = RemainingText.front();
  if (isDigit(FirstChar)) {
    ExtendWhile([](char C) { return isAlnum(C) || C == '.'; });
    bool IsDecimal = Length < 2 || !isAlpha(RemainingText[1]) ||
                     toLower(RemainingText[1]) == 'e';
    if (IsDecimal && toLower(RemainingText[Length - 1]) == 'e' &&
        (PeekChar() == '+' || PeekChar() == '-')) {
      ++Length;
      ExtendWhile(isDigit);
    }
    return TakeToken(Token::Number);
  }
  if (isNameCharacter(FirstChar) ||
      (FirstChar == '%' && isNameCharacter(PeekChar()))) {
    ExtendWhile(isNameCharacter);
    return TakeToken(Token::Identifier);
  }
  if (FirstChar == '.' && isWordCharacter(PeekChar())) {
    for (ExtendWhile(isWordCharacter);
         RemainingText.substr(Length).starts_with("::");
         ExtendWhile(isWordCharacter))
      Length += 2;
    return TakeToken(Token::Dotted, 1);
  }
  if (FirstChar == '"') {
    while (Length < RemainingText.size() && PeekChar() != '"')
      Length += PeekChar() == '\\' ? 2 : 1;
    if (Length++ >= RemainingText.size())
      reportError("unterminated string");
    return TakeToken(Token::String, 1, 1);
  }
  Length +=
      is_contained<StringRef>({"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"},
                              RemainingText.take_front(2));
  return TakeToken(Token::Punctuator);
}

StringRef Lexer::consume() {
  StringRef ConsumedText = CurrentToken.Text;
  skipWhitespace();
  CurrentToken = RemainingText.empty() ? Token() : lexToken();
  if (!ErrorMessage.empty())
    CurrentToken = {};
  return ConsumedText;
}

bool Lexer::consumeIf(StringRef Spelling, Token::Kind Type) {
  bool IsMatch = is(Type) && CurrentToken.Text == Spelling;
  if (IsMatch)
    consume();
  return IsMatch;
}

void Lexer::expect(StringRef Punctuator) {
  if (!consumeIf(Punctuator))
    reportError("expected '" + Punctuator + "'");
}

StringRef Lexer::expect(Token::Kind Type, StringRef Description) {
  if (!is(Type))
    reportError("expected " + Description);
  return consume();
}

uint64_t Lexer::expectInteger() {
  uint64_t Value = 0;
  if (!is(Token::Number) || !to_integer(CurrentToken.Text.rtrim("Uu"), Value))
    reportError("expected an integer");
  consume();
  return Value;
}

void Lexer::reportError(const Twine &Message) {
  if (ErrorMessage.empty())
    ErrorMessage = formatv("line {0} of the PTX: {1}",
                           Text.take_front(Offset).count('\n') + 1, Message);
  CurrentToken = {};
  RemainingText = {};
}

Error Lexer::takeError() const {
  return ErrorMessage.empty() ? Error::success()
                              : createStringError(ErrorMessage);
}

} // namespace smemfold::ptx
