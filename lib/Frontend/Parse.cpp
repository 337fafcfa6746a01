//===- Parse.cpp - Running Clang's parser on selected tokens --------------===//

#include "Parse.h"
#include "smemfold/Prune/Unused.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/Parse/Parser.h"
#include "clang/Sema/EnterExpressionEvaluationContext.h"
#include "clang/Sema/SemaCUDA.h"
#include <deque>

using namespace clang;

namespace smemfold {
namespace {

/// Other pragmas become tokens, but `force_cuda_host_device` acts on Sema as it
/// is preprocessed. So its effect is recorded, and repeated for the parser.
class TokenReplayer {
public:
  TokenReplayer(Sema &Actions, const PreprocessorLog &Log)
      : PP(Actions.getPreprocessor()), Cuda(Actions.CUDA()) {
    Token Next;
    do {
      PP.Lex(Next);
      Code.appendToken(Next, Log.getCurrentOrigin());
      IsForced.push_back(Cuda.PopForceHostDevice());
      if (IsForced.back())
        Cuda.PushForceHostDevice();
    } while (Next.isNot(tok::eof));
    while (Cuda.PopForceHostDevice())
      continue;
  }

  /// Makes the preprocessor return the tokens again. This object owns them.
  void replayTokens(bool SkipUnused) {
    size_t Next = 0;
    if (SkipUnused)
      for (TokenRange UnusedRange :
           findUnusedRanges(Code, PP.getIdentifierTable())) {
        selectTokens(Next, UnusedRange.Begin);
        Next = UnusedRange.End;
      }
    selectTokens(Next, Code.Tokens.size());
    // The parser looks ahead, also at the end.
    constexpr size_t LookaheadCount = 16;
    SelectedTokens.insert(SelectedTokens.end(), LookaheadCount,
                          Code.Tokens.back());
    Code = {};
    // The arguments of a pragma are read again, and must not be expanded again.
    for (const auto &Macro : PP.macros())
      PP.getIdentifierInfo(Macro.first->getName())
          ->setHasMacroDefinition(false);
    PP.setTokenWatcher([this](const Token &ReadToken) {
      if (Transitions.empty() || Transitions.front() != ReadToken.getLocation())
        return;
      Transitions.pop_front();
      if (!Cuda.PopForceHostDevice())
        Cuda.PushForceHostDevice();
    });
    PP.EnterTokenStream(SelectedTokens, /*DisableMacroExpansion=*/true,
                        /*IsReinject=*/false);
  }

  ~TokenReplayer() { PP.setTokenWatcher(nullptr); }

private:
  void selectTokens(size_t Begin, size_t End) {
    for (size_t I = Begin; I < End; ++I) {
      if (IsForced[I] != (Transitions.size() % 2 == 1))
        Transitions.push_back(Code.Tokens[I].getLocation());
      SelectedTokens.push_back(Code.Tokens[I]);
    }
  }

  Preprocessor &PP;
  SemaCUDA &Cuda;
  TokenList Code;
  std::vector<bool> IsForced; ///< For each token of Code.
  std::vector<Token> SelectedTokens;
  std::deque<SourceLocation> Transitions; ///< Tokens that toggle IsForced.
};

} // namespace

void parseFile(Sema &Actions, const PreprocessorLog &Log, bool SkipUnused) {
  // The parser starts first, since it handles pragmas and comments. It buffers
  // one token, so it receives an empty declaration.
  Preprocessor &PP = Actions.getPreprocessor();
  Parser ClangParser(PP, Actions, /*SkipFunctionBodies=*/true);
  PP.EnterMainSourceFile();
  const SourceManager &SM = PP.getSourceManager();
  Token Semicolon{};
  Semicolon.setKind(tok::semi);
  Semicolon.setLocation(SM.getLocForStartOfFile(PP.getPredefinesFileID()));
  PP.EnterTokenStream(Semicolon, /*DisableMacroExpansion=*/true,
                      /*IsReinject=*/true);
  ClangParser.Initialize();
  TokenReplayer Replayer(Actions, Log);
  if (Actions.getDiagnostics().hasErrorOccurred())
    return;
  Replayer.replayTokens(SkipUnused);

  ASTConsumer &Consumer = Actions.getASTConsumer();
  {
    EnterExpressionEvaluationContext EvaluationScope(
        Actions, Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
    Parser::DeclGroupPtrTy Group;
    Sema::ModuleImportState Imports{};
    for (bool IsAtEnd = ClangParser.ParseFirstTopLevelDecl(Group, Imports);
         !IsAtEnd; IsAtEnd = ClangParser.ParseTopLevelDecl(Group, Imports))
      if (Group)
        Consumer.HandleTopLevelDecl(Group.get());
  }
  for (Decl *WeakDecl : Actions.WeakTopLevelDecls())
    Consumer.HandleTopLevelDecl(DeclGroupRef(WeakDecl));
  Consumer.HandleTranslationUnit(Actions.getASTContext());
}

} // namespace smemfold
