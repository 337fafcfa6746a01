//===- HostIndex.cpp - Functions and never-modified variables -------------===//

#include "HostIndex.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace smemfold::launch {
namespace {

class HostIndexer final : public ConstDynamicRecursiveASTVisitor {
public:
  explicit HostIndexer(llvm::function_ref<bool(const Decl &)> IsUserCode)
      : IsUserCode(IsUserCode) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
  }

  HostIndex Index;

  bool TraverseDecl(const Decl *D) override {
    if (!D || (!isa<TranslationUnitDecl>(D) && !IsUserCode(*D)))
      return true;
    if (const auto *Function = dyn_cast<FunctionDecl>(D)) {
      // A defaulted assignment only copies a field to the same field.
      if (Function->isTemplated() ||
          (Function->isDefaulted() && Function->isOverloadedOperator()))
        return true;
      if (Function->doesThisDeclarationHaveABody())
        Index.Functions.insert(Function);
    }
    llvm::SaveAndRestore ParentScope(
        Parent, isa<FunctionDecl>(D) ? cast<FunctionDecl>(D) : Parent);
    return ConstDynamicRecursiveASTVisitor::TraverseDecl(D);
  }

  bool VisitImplicitCastExpr(const ImplicitCastExpr *E) override {
    if (E->getCastKind() != CK_LValueToRValue &&
        (E->getCastKind() != CK_NoOp || !E->getType().isConstQualified()))
      return true;
    for (const Expr *Part = E->getSubExpr()->IgnoreParens();
         isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr>(Part);) {
      Reads.insert(Part);
      if (isa<DeclRefExpr>(Part))
        break;
      Part = cast<Expr>(*Part->child_begin())->IgnoreParenImpCasts();
    }
    return true;
  }
  bool VisitCUDAKernelCallExpr(const CUDAKernelCallExpr *) override {
    Index.Launchers.insert(Parent);
    return true;
  }
  bool VisitDeclRefExpr(const DeclRefExpr *E) override {
    return recordUse(*E, *E->getDecl());
  }
  bool VisitMemberExpr(const MemberExpr *E) override {
    return recordUse(*E, *E->getMemberDecl());
  }

private:
  bool recordUse(const Expr &Use, const ValueDecl &D) {
    if (!Reads.contains(&Use) && !Use.getType().isConstQualified())
      Index.Modified.insert(D.getCanonicalDecl());
    return true;
  }

  llvm::function_ref<bool(const Decl &)> IsUserCode;
  const FunctionDecl *Parent = nullptr;
  llvm::DenseSet<const Expr *> Reads;
};

} // namespace

/// Returns the constant to which every constructor sets \p Field, or null.
static const Expr *findCommonInitializer(const FieldDecl &Field) {
  const auto *Class = dyn_cast<CXXRecordDecl>(Field.getParent());
  if (!Class || Class->isAggregate() || Class->isUnion() ||
      llvm::any_of(Class->decls(), llvm::IsaPred<FunctionTemplateDecl>))
    return nullptr;
  const Expr *Common = nullptr;
  std::optional<llvm::FoldingSetNodeID> CommonID;
  for (const CXXConstructorDecl *Constructor : Class->ctors()) {
    if (Constructor->isDeleted() ||
        (Constructor->isDefaulted() && Constructor->isCopyOrMoveConstructor()))
      continue;
    const Expr *Init = Field.getInClassInitializer();
    if (const FunctionDecl *Definition = Constructor->getDefinition()) {
      for (const auto *Entry : cast<CXXConstructorDecl>(Definition)->inits())
        if (Entry->getMember() == &Field && Entry->isWritten())
          Init = Entry->getInit();
    } else if (!Constructor->isDefaulted()) {
      return nullptr;
    }
    Expr::EvalResult Result;
    if (!Init || !Init->EvaluateAsRValue(Result, Field.getASTContext()))
      return nullptr;
    llvm::FoldingSetNodeID ID;
    Result.Val.Profile(ID);
    if (CommonID && *CommonID != ID)
      return nullptr;
    Common = Init;
    CommonID = ID;
  }
  return Common;
}

const Expr *HostIndex::findInvariantValue(const ValueDecl &D) const {
  if (Modified.contains(D.getCanonicalDecl()) || D.getType()->isReferenceType())
    return nullptr;
  if (const auto *Field = dyn_cast<FieldDecl>(&D))
    return findCommonInitializer(*Field);
  const auto *Variable = dyn_cast<VarDecl>(&D);
  if (!Variable || isa<ParmVarDecl>(Variable))
    return nullptr;
  // Other initialisers of locals depend on the call that executes them.
  const Expr *Init = Variable->getAnyInitializer();
  return Init && !Init->isValueDependent() &&
                 (!Variable->isLocalVarDecl() ||
                  Init->isEvaluatable(D.getASTContext()))
             ? Init
             : nullptr;
}

HostIndex indexHostCode(ASTContext &Context,
                        llvm::function_ref<bool(const Decl &)> IsUserCode) {
  HostIndexer Visitor(IsUserCode);
  Visitor.TraverseAST(Context);
  return std::move(Visitor.Index);
}

} // namespace smemfold::launch
