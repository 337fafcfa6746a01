//===- CloneSafety.h - Equivalence checks for clones ------------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_FRONTEND_CLONESAFETY_H
#define SMEMFOLD_LIB_FRONTEND_CLONESAFETY_H

#include "ASTIndex.h"

namespace clang {
class CodeGenerator;
} // namespace clang

namespace smemfold {

/// Conservative rules under which nvcc gives a clone the semantics of its
/// original. They are based on names, so they hold even where nvcc and Clang
/// disagree on a type or a trait.
class CloneSafety {
public:
  CloneSafety(clang::ASTContext &Context, clang::CodeGenerator &Generator,
              const PreprocessorLog &Log, const ASTIndex &UserCode);

  /// Returns true if a copy of function pattern \p Pattern that is a template
  /// finds the same declarations and uses the same static variables.
  bool canClone(const clang::FunctionDecl &Pattern) const;

  /// Returns true if nvcc and Clang must resolve \p Site to the same pattern.
  bool canRedirect(const ASTIndex::Call &Site) const;

private:
  void indexDeclaration(const clang::Decl &D);
  bool mayBeDeclaredAfter(clang::DeclarationName Name,
                          clang::SourceLocation Loc) const;
  std::vector<const clang::NamedDecl *>
  findOtherOverloads(const ASTIndex::Call &Site) const;

  const clang::SourceManager &SM;
  const PreprocessorLog &Log;
  const ASTIndex &UserCode;
  /// Functions, function templates and using-declarations in namespaces.
  llvm::DenseMap<clang::DeclarationName, std::vector<const clang::NamedDecl *>>
      NonMembers;
  llvm::DenseSet<clang::DeclarationName> SpecializedFunctionNames;
  /// The user's partial specialisations of class and variable templates.
  std::vector<clang::SourceLocation> PartialSpecializations;
  /// The result of findUncertainIdentifiers().
  llvm::StringSet<> UncertainIdentifiers;
  bool HasTemplateState;
};

/// Returns the identifiers in text that Clang skipped and nvcc may compile.
llvm::StringSet<> findUncertainIdentifiers(const PreprocessorLog &Log);

} // namespace smemfold

#endif // SMEMFOLD_LIB_FRONTEND_CLONESAFETY_H
