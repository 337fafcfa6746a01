//===- ModelPatterns.cpp - Cloneable functions and calls ------------------===//
//
// A clone is a renamed copy of a function's text with one more template
// parameter. It must behave like the original, and every call that a kernel
// makes to the original must be one that can be redirected to the clone.
//
//===----------------------------------------------------------------------===//

#include "ModelBuilder.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;

namespace smemfold {

std::vector<PatternDeclaration>
ModelBuilder::findCloneableDeclarations(const FunctionDecl &Pattern) const {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Pattern);
  if (!Pattern.getIdentifier() || Pattern.hasAttr<CUDAGlobalAttr>() ||
      Pattern.isExternC() || Pattern.isVariadic() ||
      (Method && Method->isVirtual()) ||
      Pattern.getTemplateSpecializationKind() == TSK_ExplicitSpecialization ||
      UserCode.UncloneablePatterns.contains(&Pattern) ||
      !Clones.canClone(Pattern))
    return {};

  std::vector<PatternDeclaration> Declarations;
  for (const FunctionDecl *D : Pattern.redecls()) {
    const FunctionTemplateDecl *Template = D->getDescribedFunctionTemplate();
    if (D->getFriendObjectKind() != Decl::FOK_None || D->isLocalExternDecl() ||
        D->hasAttr<WeakAttr>() ||
        (Template && Template->getFriendObjectKind() != Decl::FOK_None))
      return {};
    SourceLocation Begin = D->getBeginLoc();
    SourceLocation Parameter = D->getInnerLocStart();
    if (Template) {
      Parameter = Template->getTemplateParameters()->getLAngleLoc();
      if (D->getNumTemplateParameterLists() == 0)
        Begin = Template->getBeginLoc();
    }
    SourceLocation End = D->getEndLoc();
    if (!D->doesThisDeclarationHaveABody()) {
      std::optional<Token> Next =
          Lexer::findNextToken(End, SM, Context.getLangOpts());
      if (!Next || Next->isNot(tok::semi))
        return {};
      End = Next->getLocation();
    }
    if (!Template)
      Parameter = SM.getExpansionLoc(Parameter);
    std::optional<Span> Text =
        Log.findEditableSpan(SM.getExpansionLoc(Begin), End);
    std::optional<Span> Name = Log.findEditableToken(D->getLocation());
    std::optional<Span> OpeningToken = Log.findEditableToken(Parameter);
    if (!Text || !Name || !OpeningToken || !Log.canDuplicate(*Text) ||
        (Begin.isMacroID() &&
         !Lexer::isAtStartOfMacroExpansion(Begin, SM, Context.getLangOpts())))
      return {};
    Declarations.push_back({*Text, *Name,
                            Template ? OpeningToken->End : OpeningToken->Begin,
                            Template != nullptr});
  }
  return Declarations;
}

void ModelBuilder::addPatterns() {
  llvm::DenseMap<const FunctionDecl *, unsigned> Indices;
  for (auto [Function, D] : llvm::zip(Model.Functions, FunctionDecls)) {
    if (!D || !Log.isInUserFile(D->getLocation()))
      continue;
    const FunctionDecl *Pattern = getPattern(D);
    auto [It, IsNew] = Indices.try_emplace(Pattern, Model.Patterns.size());
    Function.FunctionPattern = It->second;
    if (IsNew)
      Model.Patterns.push_back(
          {Pattern->getNameAsString(), findCloneableDeclarations(*Pattern)});
  }
}

std::optional<SourceCall>
ModelBuilder::findEditableCall(const ASTIndex::Call &Site) const {
  SourceCall Call;
  SourceLocation NameLoc, OpeningToken;
  const NamedDecl *FoundDecl = nullptr;
  bool IsQualified = false, HasKeyword = false;
  auto ReadName = [&](const auto &Name) {
    OpeningToken = Name.getLAngleLoc();
    HasKeyword = Name.hasTemplateKeyword();
    IsQualified = Name.hasQualifier();
    Call.HasArguments = Name.getNumTemplateArgs() > 0;
  };
  if (const auto *Member = dyn_cast<MemberExpr>(Site.Name)) {
    ReadName(*Member);
    NameLoc = Member->getMemberLoc();
    FoundDecl = Member->getFoundDecl().getDecl();
    IsQualified |= !Member->isImplicitAccess();
  } else {
    const auto *Name = cast<DeclRefExpr>(Site.Name);
    ReadName(*Name);
    NameLoc = Name->getLocation();
    FoundDecl = Name->getFoundDecl();
  }

  const FunctionDecl *Pattern = getPattern(Site.Callee);
  bool IsMember = isa<CXXMethodDecl>(Pattern);
  if (isa<UsingShadowDecl>(FoundDecl) && (IsMember || IsQualified))
    return std::nullopt;
  if (IsMember)
    Call.Prefix = IsQualified && !HasKeyword ? "template " : "";
  else if (!IsQualified)
    Call.Prefix = getNamespacePrefix(*Pattern);
  // Argument-dependent lookup can find declarations that follow the call.
  if (!IsMember &&
      !SM.isBeforeInTranslationUnit(Pattern->getLocation(), NameLoc))
    return std::nullopt;

  // Only text in the caller itself is copied with the caller.
  SourceLocation Spelling = SM.getSpellingLoc(NameLoc);
  std::optional<Span> Name = Log.findEditableToken(Spelling);
  if (!Name || SM.getFileLoc(NameLoc) != Spelling || Log.isUsedAsText(Spelling))
    return std::nullopt;
  Call.Name = *Name;
  if (OpeningToken.isValid()) {
    auto Angle = Log.findEditableToken(SM.getSpellingLoc(OpeningToken));
    if (!Angle || SM.getFileID(OpeningToken) != SM.getFileID(NameLoc))
      return std::nullopt;
    Call.ArgumentsOffset = Angle->End;
  }
  return Call;
}

void ModelBuilder::addCalls() {
  // The callees of one spelled name in all instantiations and macro expansions.
  struct Instances {
    llvm::SmallPtrSet<const FunctionDecl *, 1> Patterns;
    llvm::SmallDenseSet<SourceLocation, 1> Expansions;
  };
  llvm::DenseMap<SourceLocation, Instances> Names;
  for (const ASTIndex::Call &Site : UserCode.Calls) {
    Instances &Name = Names[SM.getSpellingLoc(Site.Name->getExprLoc())];
    Name.Patterns.insert(getPattern(Site.Callee));
    Name.Expansions.insert(Site.Name->getExprLoc());
  }

  auto FindCloneablePattern = [&](unsigned Function) -> FunctionPattern * {
    std::optional<unsigned> Index = Model.Functions[Function].FunctionPattern;
    const FunctionDecl *D = FunctionDecls[Function];
    return Index && getOutermostFunction(D) == D &&
                   !Model.Patterns[*Index].Declarations.empty()
               ? &Model.Patterns[*Index]
               : nullptr;
  };
  for (const ASTIndex::Call &Site : UserCode.Calls) {
    std::optional<unsigned> Caller = getFunctionIndex(Site.Parent);
    std::optional<unsigned> Callee = getFunctionIndex(Site.Callee);
    FunctionPattern *Target =
        Caller && Callee ? FindCloneablePattern(*Callee) : nullptr;
    if (!Target)
      continue;
    SourceLocation Spelling = SM.getSpellingLoc(Site.Name->getExprLoc());
    const Instances &Name = Names[Spelling];
    std::optional<SourceCall> Call = findEditableCall(Site);
    if (!Call || !Clones.canRedirect(Site) || Name.Patterns.size() > 1 ||
        Name.Expansions.size() != Log.countExpansions(Spelling) ||
        getPattern(Site.Parent) == getPattern(Site.Callee)) {
      Target->Declarations.clear();
      continue;
    }
    Call->Callee = *Callee;
    Call->Discriminators = getDiscriminators(Site.Parent);
    Model.Functions[*Caller].Calls.push_back(std::move(*Call));
  }

  for (const SourceFunction &Caller : Model.Functions)
    for (unsigned Callee : Caller.Callees)
      if (FunctionPattern *Target = FindCloneablePattern(Callee);
          Target && llvm::none_of(Caller.Calls, [&](const SourceCall &Call) {
            return Call.Callee == Callee;
          }))
        Target->Declarations.clear();
}

} // namespace smemfold
