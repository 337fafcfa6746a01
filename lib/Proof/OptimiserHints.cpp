//===- OptimiserHints.cpp - Inputs of nvcc's optimiser --------------------===//

#include "smemfold/Proof/OptimiserHints.h"
#include "smemfold/PTX/Lifter.h"

using namespace llvm;

namespace smemfold {

using RawTokens = ArrayRef<RawToken>;

static bool endsDeclarator(const RawToken &Token) {
  return is_contained<StringRef>({";", "{", "}"}, Token.Text);
}

/// Returns the possible function names in the declaration at \p Index.
static SmallVector<StringRef> findFunctionNames(RawTokens Tokens,
                                                size_t Index) {
  while (Index > 0 && !endsDeclarator(Tokens[Index - 1]))
    --Index;
  RawTokens Declaration = Tokens.drop_front(Index).take_until(endsDeclarator);
  SmallVector<StringRef> Names;
  for (auto [Token, Next] : zip(Declaration, drop_begin(Declaration)))
    if (Token.Text == "operator" || (Token.Text == "]" && Next.Text == "("))
      Names.emplace_back("operator");
    else if (Next.Text == "(" || Next.Text == "<")
      Names.push_back(Token.Text);
  return Names;
}

/// Returns the RestrictParameters mask for the qualifier that starts \p Tokens.
static uint64_t getParameterMask(RawTokens Tokens) {
  RawTokens Statement = Tokens.take_until(
      [](const RawToken &Token) { return Token.Text == ";"; });
  RawTokens ParameterTokens = takeUntilUnmatched(Statement);
  if (ParameterTokens.size() == Statement.size())
    return 0;
  size_t CommaCount = 0;
  for (const RawToken &Token : ParameterTokens) {
    if (is_contained<StringRef>({"<", "(", "{", "..."}, Token.Text))
      return UINT64_MAX;
    CommaCount += Token.Text == ",";
  }
  return uint64_t{1} << std::min<size_t>(CommaCount, 63);
}

OptimiserHints extractOptimiserHints(std::string &Preprocessed,
                                     RawTokens Tokens) {
  OptimiserHints Hints;
  std::string MarkedText;
  size_t CopiedBytes = 0;
  auto InsertPragma = [&](const RawToken &NextToken, StringRef Pragma) {
    MarkedText += StringRef(Preprocessed).slice(CopiedBytes, NextToken.Begin);
    MarkedText += (R"( "\n.pragma \")" + Pragma + R"(\";\n" )").str();
    CopiedBytes = NextToken.Begin;
  };

  for (size_t I = 1; I + 1 < Tokens.size(); ++I) {
    auto IsTokenOneOf = [&](size_t Index, ArrayRef<StringRef> Spellings) {
      return is_contained(Spellings, Tokens[Index].Text);
    };
    if (IsTokenOneOf(I, {"__restrict__", "__restrict"})) {
      if (uint64_t Mask = getParameterMask(Tokens.drop_front(I)))
        for (StringRef Name : findFunctionNames(Tokens, I))
          Hints.RestrictParameters[Name] |= Mask;
    } else if (IsTokenOneOf(I, {"const", "__const", "__const__"}) &&
               IsTokenOneOf(I - 1, {"(", ",", "::"}) &&
               IsTokenOneOf(I + 1, {")", ",", "]"})) {
      Hints.ConstFunctions.insert_range(findFunctionNames(Tokens, I));
    } else if (IsTokenOneOf(I, {"asm", "__asm", "__asm__"}) &&
               IsTokenOneOf(I + 1, {"("})) {
      RawTokens Operands = takeUntilUnmatched(Tokens.drop_front(I + 2));
      const auto *Colon = find_if(Operands, [](const RawToken &Token) {
        return Token.Text == ":" || Token.Text == "::";
      });
      // An asm without outputs is volatile.
      if (Operands.end() - Colon < 2 || Colon->Text == "::" ||
          Colon[1].Text == ":")
        continue;
      bool ClobbersMemory = any_of(Operands, [](const RawToken &Token) {
        return Token.Text == R"("memory")";
      });
      InsertPragma(Operands.front(),
                   ClobbersMemory ? ptx::RemovablePragma : ptx::MovablePragma);
      InsertPragma(*Colon, "smemfold.end");
    }
  }
  Preprocessed = MarkedText + Preprocessed.substr(CopiedBytes);
  return Hints;
}

} // namespace smemfold
