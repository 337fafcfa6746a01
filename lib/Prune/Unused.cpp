//===- Unused.cpp - Library code that a file cannot reach -----------------===//

#include "smemfold/Prune/Unused.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace smemfold {

/// Names that a compiler looks up implicitly.
static constexpr llvm::StringLiteral ImplicitNames =
    "__cudaPushCallConfiguration align_val_t begin cudaConfigureCall "
    "cudaGetParameterBuffer cudaGetParameterBufferV2 cudaLaunchDevice "
    "cudaLaunchDeviceV2 end get initializer_list partial_ordering "
    "strong_ordering tuple_element tuple_size type_info weak_ordering";

/// Returns true if libraries overload \p Function for every class, like an
/// operator, with deduced parameter types.
static bool isOverloadedPerClass(Declaration::Name Function) {
  return llvm::is_contained({"begin", "end", "get", "swap"},
                            Function->getName());
}

static bool mayCallLiteralOperator(const Token &Literal) {
  if (Literal.isNot(tok::numeric_constant))
    return Literal.hasUDSuffix();
  StringRef Text(Literal.getLiteralData(), Literal.getLength());
  char LastChar = Text.rtrim("uUlLfF").back();
  return llvm::isAlpha(LastChar) &&
         !(Text.starts_with_insensitive("0x") && llvm::isHexDigit(LastChar));
}

namespace {

class Reachability {
public:
  Reachability(const TokenList &Code, IdentifierTable &Identifiers)
      : Code(Code), Declarations(findDeclarations(Code.Tokens)),
        LiteralOperators(&Identifiers.get("operator")) {
    for (const Declaration &Entry : Declarations) {
      if (Entry.Class)
        Classes.insert(Entry.Class);
      if (Entry.IsInstantiation)
        InstantiatedNames.insert_range(Entry.Names);
    }
    for (const Declaration &Entry : Declarations)
      if (Entry.IsAlias)
        for (Name Id : Entry.Names)
          Classes.erase(Id);
    for (Declaration &Entry : Declarations)
      if (isRemovable(Entry))
        addCandidate(Entry);
      else
        markReachable(Entry, /*IncludesMethods=*/true);
    for (StringRef ImplicitName : llvm::split(ImplicitNames, ' '))
      addReference(&Identifiers.get(ImplicitName));
    while (!Worklist.empty())
      for (Declaration *Candidate :
           CandidatesByName.lookup(Worklist.pop_back_val()))
        markIfReferenced(*Candidate);
  }

  std::vector<TokenRange> getUnusedRanges() const {
    std::vector<TokenRange> Ranges;
    for (const Declaration &Entry : Declarations)
      for (const Declaration &Part : ReachableDecls.contains(&Entry)
                                         ? ArrayRef(Entry.Methods)
                                         : ArrayRef(Entry))
        if (!ReachableDecls.contains(&Part))
          Ranges.push_back(Part);
    return Ranges;
  }

private:
  using Name = Declaration::Name;

  /// `__attribute__((global))`
  bool isKernelAttribute(size_t I) const {
    ArrayRef<Token> RemainingTokens = ArrayRef(Code.Tokens).drop_front(I);
    return RemainingTokens[0].is(tok::kw___attribute) &&
           RemainingTokens.size() > 3 &&
           RemainingTokens[3].is(tok::identifier) &&
           RemainingTokens[3].getIdentifierInfo()->isStr("global");
  }

  /// An unreferenced kernel is still compiled, and can call the user's code; so
  /// can one that an unknown library launches. A pragma can have an effect
  /// beyond its declaration.
  bool isRemovable(const Declaration &Entry) const {
    Origin MinOrigin = Entry.HasBraces ? Origin::Compiler : Origin::System;
    for (size_t I = Entry.Begin; I < Entry.End; ++I)
      if (Code.Origins[I] < MinOrigin ||
          (!Entry.IsTemplate && isKernelAttribute(I)) ||
          Code.Tokens[I].isOneOf(tok::annot_pragma_pack, tok::annot_pragma_vis))
        return false;
    return true;
  }

  /// Registers \p Entry to be marked reachable when its name is referenced.
  void addCandidate(Declaration &Entry) {
    if (Entry.IsFunction && !llvm::all_of(Entry.Names, isOverloadedPerClass))
      Entry.Operands.clear();
    llvm::erase_if(Entry.Operands,
                   [&](Name Type) { return !Classes.contains(Type); });
    for (Name Trigger : llvm::concat<Name>(Entry.Names, Entry.Operands))
      CandidatesByName[Trigger].push_back(&Entry);
    markIfReferenced(Entry);
  }

  void markIfReferenced(Declaration &Entry) {
    auto IsAnyReferenced = [&](ArrayRef<Name> Names) {
      return Names.empty() || llvm::any_of(Names, [&](Name Id) {
               return ReferencedNames.contains(Id);
             });
    };
    if (IsAnyReferenced(Entry.Names) && IsAnyReferenced(Entry.Operands))
      markReachable(Entry, InstantiatedNames.contains(Entry.Class));
  }

  void markReachable(Declaration &Entry, bool IncludesMethods) {
    if (!ReachableDecls.insert(&Entry).second)
      return;
    const Token *Tokens = Code.Tokens.data();
    size_t Next = Entry.Begin;
    for (Declaration &Method : Entry.Methods) {
      addReferences({Tokens + Next, Tokens + Method.Begin});
      Next = Method.End;
      Method.Operands.clear();
      if (IncludesMethods)
        markReachable(Method, true);
      else
        addCandidate(Method);
    }
    addReferences({Tokens + Next, Tokens + Entry.End});
  }

  void addReferences(ArrayRef<Token> Tokens) {
    for (const Token &Next : Tokens)
      if (Next.is(tok::identifier))
        addReference(Next.getIdentifierInfo());
      else if (Next.is(tok::annot_pragma_loop_hint))
        addReferences(
            static_cast<const PragmaLoopHintInfo *>(Next.getAnnotationValue())
                ->Toks);
      else if (Next.isLiteral() && mayCallLiteralOperator(Next))
        addReference(LiteralOperators);
  }

  void addReference(Name Id) {
    if (ReferencedNames.insert(Id).second)
      Worklist.push_back(Id);
  }

  const TokenList &Code;
  std::vector<Declaration> Declarations;
  Name LiteralOperators;
  llvm::DenseSet<Name> Classes, InstantiatedNames, ReferencedNames;
  llvm::DenseMap<Name, SmallVector<Declaration *, 2>> CandidatesByName;
  llvm::DenseSet<const Declaration *> ReachableDecls;
  SmallVector<Name> Worklist; ///< Not yet looked up in CandidatesByName.
};

} // namespace

std::vector<TokenRange> findUnusedRanges(const TokenList &Code,
                                         IdentifierTable &Identifiers) {
  return Reachability(Code, Identifiers).getUnusedRanges();
}

} // namespace smemfold
