//===- CloneSafety.cpp - Equivalence checks for clones --------------------===//
//
// In a clone, local types and calls to other clones depend on the layout
// parameter. Lookup that involves them moves to the point of instantiation,
// where later declarations are visible, and templates are instantiated again.
//
//===----------------------------------------------------------------------===//

#include "CloneSafety.h"
#include "smemfold/Model/SourceAnnotations.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "llvm/IR/Module.h"

using namespace clang;

namespace smemfold {

/// Returns true if \p D is, or is declared in, an instantiation of a template.
static bool isInInstantiation(const Decl *D) {
  for (; D; D = cast_or_null<Decl>(D->getDeclContext()))
    if (const auto *Function = dyn_cast<FunctionDecl>(D);
        isa<VarTemplateSpecializationDecl, ClassTemplateSpecializationDecl>(
            D) ||
        (Function && Function->isTemplateInstantiation()))
      return true;
  return false;
}

/// Unlike ASTIndex::HasTemplateState, includes library templates.
static bool emitsTemplateState(CodeGenerator &Generator) {
  return llvm::any_of(
      Generator.GetModule()->globals(),
      [&](const llvm::GlobalVariable &Global) {
        return !Global.isConstant() &&
               Global.getAddressSpace() != SharedAddressSpace &&
               isInInstantiation(
                   Generator.GetDeclForMangledName(Global.getName()));
      });
}

CloneSafety::CloneSafety(ASTContext &Context, CodeGenerator &Generator,
                         const PreprocessorLog &Log, const ASTIndex &UserCode)
    : SM(Context.getSourceManager()), Log(Log), UserCode(UserCode),
      UncertainIdentifiers(findUncertainIdentifiers(Log)),
      HasTemplateState(UserCode.HasTemplateState ||
                       emitsTemplateState(Generator)) {
  indexDeclaration(*Context.getTranslationUnitDecl());
}

void CloneSafety::indexDeclaration(const Decl &D) {
  if (isa<ClassTemplatePartialSpecializationDecl,
          VarTemplatePartialSpecializationDecl>(D) &&
      Log.isInUserFile(D.getLocation()))
    PartialSpecializations.push_back(D.getLocation());
  if (const auto *Friend = dyn_cast<FriendDecl>(&D)) {
    if (const NamedDecl *FriendTarget = Friend->getFriendDecl())
      indexDeclaration(*FriendTarget);
  } else if (const auto *Template = dyn_cast<ClassTemplateDecl>(&D)) {
    indexDeclaration(*Template->getTemplatedDecl());
  } else if (isa<TranslationUnitDecl, NamespaceDecl, LinkageSpecDecl,
                 CXXRecordDecl>(D)) {
    for (const Decl *Member : cast<DeclContext>(&D)->decls())
      indexDeclaration(*Member);
  } else if (isa<FunctionDecl, FunctionTemplateDecl, UsingShadowDecl>(D)) {
    const auto &Declaration = cast<NamedDecl>(D);
    const auto *Function = dyn_cast<FunctionDecl>(&D);
    if (Function &&
        Function->getTemplateSpecializationKind() == TSK_ExplicitSpecialization)
      SpecializedFunctionNames.insert(Declaration.getDeclName());
    else if (!D.getDeclContext()->isRecord() && D.isFirstDecl())
      NonMembers[Declaration.getDeclName()].push_back(&Declaration);
  }
}

bool CloneSafety::mayBeDeclaredAfter(DeclarationName Name,
                                     SourceLocation Loc) const {
  if (UncertainIdentifiers.contains(Name.isIdentifier()
                                        ? Name.getAsIdentifierInfo()->getName()
                                        : "operator"))
    return true;
  auto It = NonMembers.find(Name);
  return It != NonMembers.end() &&
         llvm::any_of(It->second, [&](const NamedDecl *D) {
           return D->getLocation().isValid() &&
                  SM.isBeforeInTranslationUnit(Loc, D->getLocation());
         });
}

bool CloneSafety::canClone(const FunctionDecl &Pattern) const {
  const FunctionDecl *Definition = Pattern.getDefinition();
  if (!Definition || UncertainIdentifiers.contains("static"))
    return false;
  SourceLocation Loc = Definition->getLocation();
  auto MayFindLaterDeclaration = [&](DeclarationName Name) {
    return mayBeDeclaredAfter(Name, Loc);
  };
  if (llvm::any_of(UserCode.AdlNames.lookup(&Pattern), MayFindLaterDeclaration))
    return false;
  if (!UserCode.LocalEntityOwners.contains(&Pattern) &&
      UncertainIdentifiers.empty())
    return true;

  // Any template may be instantiated again, and later, for a local entity.
  return !HasTemplateState && !UncertainIdentifiers.contains("template") &&
         llvm::none_of(UserCode.DependentAdlNames, MayFindLaterDeclaration) &&
         llvm::none_of(
             PartialSpecializations, [&](SourceLocation SpecializationLoc) {
               return SM.isBeforeInTranslationUnit(Loc, SpecializationLoc);
             });
}

static bool acceptsArgumentCount(const FunctionDecl &Function,
                                 unsigned ArgumentCount) {
  return ArgumentCount >=
             Function.getMostRecentDecl()->getMinRequiredArguments() &&
         (ArgumentCount <= Function.getNumParams() || Function.isVariadic() ||
          llvm::any_of(Function.parameters(), [](const ParmVarDecl *Parameter) {
            return Parameter->isParameterPack();
          }));
}

static bool hadMultipleCandidates(const Expr &Name) {
  const auto *Member = dyn_cast<MemberExpr>(&Name);
  return Member ? Member->hadMultipleCandidates()
                : cast<DeclRefExpr>(Name).hadMultipleCandidates();
}

/// Returns the other functions that \p Site could call with other argument
/// types.
std::vector<const NamedDecl *>
CloneSafety::findOtherOverloads(const ASTIndex::Call &Site) const {
  const FunctionDecl *Pattern = getPattern(Site.Callee);
  bool IsOverloaded = hadMultipleCandidates(*Site.Name);
  std::vector<const NamedDecl *> Overloads;
  if (isa<CXXMethodDecl>(Pattern))
    llvm::append_range(
        Overloads, Pattern->getDeclContext()->lookup(Pattern->getDeclName()));
  else if (IsOverloaded || !cast<DeclRefExpr>(Site.Name)->hasQualifier())
    Overloads = NonMembers.lookup(Pattern->getDeclName());
  llvm::erase_if(Overloads, [&](const NamedDecl *D) {
    const FunctionDecl *Function = D->getUnderlyingDecl()->getAsFunction();
    return (!IsOverloaded && !Log.isInUserFile(D->getLocation())) ||
           (Function &&
            (Function->getCanonicalDecl() == Pattern ||
             !acceptsArgumentCount(*Function, Site.Expression->getNumArgs())));
  });
  return Overloads;
}

/// Returns true if \p Type is written without an alias, a deduction or a
/// template, any of which can depend on a trait.
static bool isSpelledDirectly(QualType Type) {
  const clang::Type *TypeNode = Type.getTypePtr();
  if (const auto *Pointer = dyn_cast<PointerType>(TypeNode))
    return isSpelledDirectly(Pointer->getPointeeType());
  if (const auto *Array = dyn_cast<ArrayType>(TypeNode))
    return isSpelledDirectly(Array->getElementType());
  if (const auto *Function = dyn_cast<FunctionType>(TypeNode))
    return isSpelledDirectly(Function->getReturnType());
  if (const auto *Tag = dyn_cast<TagType>(TypeNode))
    return !isInInstantiation(Tag->getDecl());
  return isa<BuiltinType>(TypeNode);
}

/// Returns true if every compiler gives \p S and its operands the same types.
static bool hasCertainType(const Stmt *S) {
  const auto *E = dyn_cast_or_null<Expr>(S);
  return E && isSpelledDirectly(E->getType()) &&
         !(isa<DeclRefExpr, MemberExpr>(E) && hadMultipleCandidates(*E)) &&
         llvm::all_of(E->children(), hasCertainType);
}

bool CloneSafety::canRedirect(const ASTIndex::Call &Site) const {
  if (UncertainIdentifiers.contains(Site.Callee->getName()) ||
      SpecializedFunctionNames.contains(Site.Callee->getDeclName()))
    return false;
  std::vector<const NamedDecl *> Overloads = findOtherOverloads(Site);
  if (Overloads.empty())
    return true;

  // No overload is better than an exact match that is not a template.
  const ASTContext &Context = Site.Callee->getASTContext();
  auto IsExactMatch = [&](const Expr *Argument, const ParmVarDecl *Parameter) {
    return hasCertainType(Argument) &&
           isSpelledDirectly(Parameter->getType()) &&
           ASTContext::hasSameUnqualifiedType(
               Context.getAdjustedParameterType(
                   Argument->IgnoreUnlessSpelledInSource()->getType()),
               Parameter->getType());
  };
  const auto *Member = dyn_cast<MemberExpr>(Site.Name);
  return UncertainIdentifiers.empty() && !isInInstantiation(Site.Callee) &&
         (!Member || hasCertainType(Member->getBase())) &&
         std::ranges::equal(ArrayRef(Site.Expression->getArgs(),
                                     Site.Expression->getNumArgs()),
                            Site.Callee->parameters(), IsExactMatch);
}

} // namespace smemfold
