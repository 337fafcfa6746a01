//===- QualifiedNamePrinter.h - Scope-independent names ---------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_FRONTEND_QUALIFIEDNAMEPRINTER_H
#define SMEMFOLD_LIB_FRONTEND_QUALIFIEDNAMEPRINTER_H

#include "clang/AST/DeclTemplate.h"

namespace smemfold {

/// Prints types and functions for use at UseLocation. The result is empty for
/// an entity that is local, nested in a class, unnamed or declared later.
class QualifiedNamePrinter {
public:
  QualifiedNamePrinter(const clang::ASTContext &Context,
                       clang::SourceLocation UseLocation)
      : Context(Context), UseLocation(UseLocation) {}

  std::string printType(clang::QualType Type) const;

  /// Returns an unambiguous expression for the address of \p Function.
  std::string printAddress(const clang::FunctionDecl &Function) const;

private:
  std::string printArgument(const clang::TemplateArgument &Argument) const;
  /// \p FirstDecl is the declaration that has to be visible.
  std::string printName(const clang::NamedDecl &D, const clang::Decl &FirstDecl,
                        const clang::TemplateArgumentList *Arguments) const;

  const clang::ASTContext &Context;
  clang::SourceLocation UseLocation;
};

} // namespace smemfold

#endif // SMEMFOLD_LIB_FRONTEND_QUALIFIEDNAMEPRINTER_H
