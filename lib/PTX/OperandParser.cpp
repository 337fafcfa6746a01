//===- OperandParser.cpp - Operands and constant expressions --------------===//

#include "OperandParser.h"
#include "smemfold/PTX/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"
#include <bit>

using namespace llvm;

namespace smemfold::ptx {

/// Returns the C precedence of the binary operator \p Next, otherwise 0.
static unsigned getPrecedence(const Token &Next) {
  if (Next.Type != Token::Punctuator)
    return 0;
  return StringSwitch<unsigned>(Next.Text)
      .Cases({"*", "/", "%"}, 11)
      .Cases({"+", "-"}, 10)
      .Cases({"<<", ">>"}, 9)
      .Cases({"<", ">", "<=", ">="}, 8)
      .Cases({"==", "!="}, 7)
      .Case("&", 6)
      .Case("^", 5)
      .Case("|", 4)
      .Case("&&", 3)
      .Case("||", 2)
      .Case("?", 1)
      .Default(0);
}

/// Folds only where the result does not depend on the operands' signedness.
static std::optional<uint64_t> foldIntegers(StringRef Operator, uint64_t A,
                                            uint64_t B) {
  bool AreNonNegative = static_cast<int64_t>(A | B) >= 0;
  std::optional<uint64_t> None;
  return StringSwitch<std::optional<uint64_t>>(Operator)
      .Case("+", A + B)
      .Case("-", A - B)
      .Case("*", A * B)
      .Case("&", A & B)
      .Case("|", A | B)
      .Case("^", A ^ B)
      .Case("<<", B < 64 ? A << B : None)
      .Case(">>", AreNonNegative && B < 64 ? A >> B : None)
      .Case("/", AreNonNegative && B != 0 ? A / B : None)
      .Case("%", AreNonNegative && B != 0 ? A % B : None)
      .Default(None);
}

/// Flattens an operator chain into one node, which bounds the tree's depth.
static void appendToExpression(Operand &Left, Operand Right) {
  if (Left.Tag != Operand::Expression) {
    Operand First = std::exchange(Left, {Operand::Expression});
    Left.Elements.push_back(std::move(First));
  }
  Left.Elements.push_back(std::move(Right));
}

static void applyOperator(StringRef Operator, Operand &Left, Operand Right) {
  if (Operator == "+" && Left.Tag == Operand::Integer &&
      Right.Tag == Operand::Symbol)
    std::swap(Left, Right);
  bool IsOffset =
      Left.Tag == Operand::Symbol && (Operator == "+" || Operator == "-");
  if (Right.Tag == Operand::Integer &&
      (IsOffset || Left.Tag == Operand::Integer))
    if (auto FoldedValue = foldIntegers(Operator, Left.Value, Right.Value)) {
      Left.Value = static_cast<int64_t>(*FoldedValue);
      return;
    }
  bool IsPair = Operator == "|" && Right.isPlainSymbol() &&
                (Left.isPlainSymbol() || Left.Tag == Operand::Vector);
  appendToExpression(Left, std::move(Right));
  if (IsPair)
    Left.Tag = Operand::Pair;
}

namespace {

class OperandParser {
public:
  explicit OperandParser(Lexer &Tokens) : Tokens(Tokens) {}

  Operand parseExpression(unsigned MinPrecedence = 1) {
    SaveAndRestore DepthGuard(Depth, Depth + 1);
    Operand Left = parseUnary();
    for (unsigned Precedence = 0;
         (Precedence = getPrecedence(Tokens.peek())) >= MinPrecedence;) {
      StringRef Operator = Tokens.consume();
      if (Operator == "?") {
        appendToExpression(Left, parseExpression());
        Tokens.expect(":");
      }
      applyOperator(Operator, Left, parseExpression(Precedence + 1));
    }
    return Left;
  }

  Operand parseElements(Operand::Kind Kind, StringRef Terminator) {
    Operand Result{Kind};
    if (Kind != Operand::Address && Tokens.consumeIf(Terminator))
      return Result;
    do
      Result.Elements.push_back(parseExpression());
    while (Tokens.consumeIf(","));
    Tokens.expect(Terminator);
    return Result;
  }

private:
  Operand parseUnary() {
    SaveAndRestore DepthGuard(Depth, Depth + 1);
    if (Depth > MaxNestingDepth)
      Tokens.reportError("an operand nests over " + Twine(MaxNestingDepth) +
                         " deep");
    if (!Tokens.is(Token::Punctuator) ||
        !is_contained<StringRef>({"+", "-", "!", "~"}, Tokens.peek().Text))
      return parsePrimary();

    char Operator = Tokens.consume().front();
    Operand Result = parseUnary();
    auto Bits = static_cast<uint64_t>(Result.Value);
    if (Operator == '+')
      return Result;
    if (Result.Tag == Operand::Integer)
      Bits = Operator == '-' ? -Bits : Operator == '~' ? ~Bits : Bits == 0;
    else if (Operator == '-' && Result.Tag == Operand::Float32)
      Bits ^= uint64_t{1} << 31;
    else if (Operator == '-' && Result.Tag == Operand::Float64)
      Bits ^= uint64_t{1} << 63;
    else if (Operator == '!' && Result.isPlainSymbol())
      Result.IsNegated = true;
    else
      appendToExpression(Result, {});
    Result.Value = static_cast<int64_t>(Bits);
    return Result;
  }

  Operand parsePrimary() {
    if (Tokens.consumeIf("["))
      return parseElements(Operand::Address, "]");
    if (Tokens.consumeIf("{"))
      return parseElements(Operand::Vector, "}");
    if (Tokens.consumeIf("(")) {
      if (Tokens.consumeIf("s64", Token::Dotted) ||
          Tokens.consumeIf("u64", Token::Dotted)) {
        Tokens.expect(")");
        return parseUnary();
      }
      Operand Subexpression = parseExpression();
      Tokens.expect(")");
      return Subexpression;
    }

    Operand Result = Tokens.is(Token::Number) ? parseNumber() : parseSymbol();
    // An array element, `generic(name)`, or a byte mask in an initializer.
    if (Tokens.consumeIf("["))
      appendToExpression(Result, parseElements(Operand::List, "]"));
    else if (Tokens.consumeIf("("))
      appendToExpression(Result, parseElements(Operand::List, ")"));
    return Result;
  }

  Operand parseSymbol() {
    Operand Result{Operand::Symbol};
    Result.Name = Tokens.expect(Token::Identifier, "an operand");
    if (Result.Name == "WARP_SZ")
      return {.Value = 32};
    if (Tokens.is(Token::Dotted))
      Result.Selector = Tokens.consume();
    return Result;
  }

  Operand parseNumber() {
    StringRef Text = Tokens.peek().Text;
    Operand Result;
    uint64_t Bits = 0;
    double Decimal = 0;
    if (Text.starts_with_insensitive("0f") &&
        to_integer(Text.substr(2), Bits, 16)) {
      Result.Tag = Operand::Float32;
    } else if (Text.starts_with_insensitive("0d") &&
               to_integer(Text.substr(2), Bits, 16)) {
      Result.Tag = Operand::Float64;
    } else if (!to_integer(Text.rtrim("Uu"), Bits)) {
      if (Text.find_first_of(".eE") == StringRef::npos ||
          Text.getAsDouble(Decimal))
        Tokens.reportError("invalid number");
      Result.Tag = Operand::Float64;
      Bits = std::bit_cast<uint64_t>(Decimal);
    }
    Tokens.consume();
    Result.Value = static_cast<int64_t>(Bits);
    return Result;
  }

  Lexer &Tokens;
  unsigned Depth = 0;
};

} // namespace

Operand parseOperand(Lexer &Tokens, bool IsCallOperand) {
  OperandParser Parser(Tokens);
  return IsCallOperand && Tokens.consumeIf("(")
             ? Parser.parseElements(Operand::List, ")")
             : Parser.parseExpression();
}

} // namespace smemfold::ptx
