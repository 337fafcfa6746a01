//===- Lexer.h - The tokens of PTX ------------------------------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_PTX_LEXER_H
#define SMEMFOLD_LIB_PTX_LEXER_H

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace smemfold::ptx {

struct Token {
  enum Kind : uint8_t {
    End,
    Identifier,
    Dotted, ///< A directive or a modifier. Text is without the dot.
    Number,
    String, ///< Text is without the quotes.
    Punctuator,
  };

  Kind Type = End;
  llvm::StringRef Text;
};

/// After the first error every token is End, so that all parsing loops stop.
class Lexer {
public:
  explicit Lexer(llvm::StringRef Text) : Text(Text), RemainingText(Text) {
    consume();
  }

  const Token &peek() const { return CurrentToken; }
  bool is(Token::Kind Type) const { return CurrentToken.Type == Type; }
  bool isPunctuator(llvm::StringRef Spelling) const {
    return is(Token::Punctuator) && CurrentToken.Text == Spelling;
  }
  size_t getOffset() const { return Offset; }

  /// Returns the text of the current token, and advances.
  llvm::StringRef consume();
  bool consumeIf(llvm::StringRef Spelling,
                 Token::Kind Type = Token::Punctuator);
  void expect(llvm::StringRef Punctuator);
  llvm::StringRef expect(Token::Kind Type, llvm::StringRef Description);
  uint64_t expectInteger();

  /// Records \p Message for the current token, unless an error is already set.
  void reportError(const llvm::Twine &Message);
  llvm::Error takeError() const;

private:
  void skipWhitespace();
  Token lexToken();

  llvm::StringRef Text, RemainingText;
  Token CurrentToken;
  size_t Offset = 0;
  std::string ErrorMessage;
};

} // namespace smemfold::ptx

#endif // SMEMFOLD_LIB_PTX_LEXER_H
