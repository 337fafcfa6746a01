//===- QualifiedNamePrinter.cpp - Scope-independent names -----------------===//

#include "QualifiedNamePrinter.h"
#include "ASTIndex.h"
#include "clang/AST/ASTContext.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace smemfold {

/// An empty \p Text, which denotes failure, is returned unchanged.
static std::string wrapText(const Twine &Prefix, const std::string &Text,
                            const Twine &Suffix) {
  return Text.empty() ? "" : (Prefix + Text + Suffix).str();
}

std::string QualifiedNamePrinter::printType(QualType Type) const {
  Type = Type.getCanonicalType();
  std::string Text;
  if (const auto *Builtin = Type->getAs<BuiltinType>();
      Builtin && (Builtin->isInteger() || Builtin->isVoidType() ||
                  Builtin->getKind() == BuiltinType::Float ||
                  Builtin->getKind() == BuiltinType::Double)) {
    Text = Builtin->getName(Context.getPrintingPolicy());
  } else if (Type->isPointerType()) {
    Text = wrapText("", printType(Type->getPointeeType()), " *");
  } else if (const TagDecl *Tag = Type->getAsTagDecl()) {
    const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(Tag);
    Text = Instance ? printName(*Tag, *Instance->getSpecializedTemplate(),
                                &Instance->getTemplateArgs())
                    : printName(*Tag, *Tag, nullptr);
  }
  if (Type.isRestrictQualified())
    return "";
  Text = wrapText("", Text, Type.isConstQualified() ? " const" : "");
  return wrapText("", Text, Type.isVolatileQualified() ? " volatile" : "");
}

std::string
QualifiedNamePrinter::printArgument(const TemplateArgument &Argument) const {
  if (Argument.getKind() == TemplateArgument::Type)
    return printType(Argument.getAsType());
  if (Argument.getKind() != TemplateArgument::Integral)
    return "";
  return wrapText("(", printType(Argument.getIntegralType()),
                  ")" + toString(Argument.getAsIntegral(), 10));
}

std::string
QualifiedNamePrinter::printName(const NamedDecl &D, const Decl &FirstDecl,
                                const TemplateArgumentList *Arguments) const {
  const Decl &CanonicalDecl = *FirstDecl.getCanonicalDecl();
  if (!D.getIdentifier() ||
      !D.getDeclContext()->getRedeclContext()->isFileContext() ||
      CanonicalDecl.getFriendObjectKind() != Decl::FOK_None ||
      !Context.getSourceManager().isBeforeInTranslationUnit(
          CanonicalDecl.getLocation(), UseLocation))
    return "";
  // A qualified name finds this in an unnamed namespace only if the enclosing
  // scope does not declare the name.
  for (const DeclContext *Scope = D.getDeclContext(); Scope;
       Scope = Scope->getParent())
    if (const auto *Namespace = dyn_cast<NamespaceDecl>(Scope);
        Namespace && Namespace->isAnonymousNamespace() &&
        !Scope->getParent()
             ->getRedeclContext()
             ->lookup(D.getDeclName())
             .empty())
      return "";
  std::string Text = getNamespacePrefix(D) + D.getName().str();
  if (!Arguments)
    return Text;
  SmallVector<std::string> ArgumentTexts;
  for (const TemplateArgument &Argument : Arguments->asArray())
    for (const TemplateArgument &Element :
         Argument.getKind() == TemplateArgument::Pack ? Argument.pack_elements()
                                                      : ArrayRef(Argument))
      ArgumentTexts.push_back(printArgument(Element));
  return llvm::is_contained(ArgumentTexts, "")
             ? ""
             : Text + "< " + llvm::join(ArgumentTexts, ", ") + " >";
}

std::string
QualifiedNamePrinter::printAddress(const FunctionDecl &Function) const {
  std::string Name =
      printName(Function, Function, Function.getTemplateSpecializationArgs());
  if (Function.getDeclContext()
          ->getRedeclContext()
          ->lookup(Function.getDeclName())
          .isSingleResult())
    return wrapText("&", Name, "");
  SmallVector<std::string> Parameters;
  for (QualType Parameter :
       Function.getType()->castAs<FunctionProtoType>()->param_types())
    Parameters.push_back(
        printType(Parameter.getCanonicalType().getUnqualifiedType()));
  if (llvm::is_contained(Parameters, ""))
    return "";
  return wrapText("static_cast<void (*)(" + llvm::join(Parameters, ", ") +
                      ")>(&",
                  Name, ")");
}

} // namespace smemfold
