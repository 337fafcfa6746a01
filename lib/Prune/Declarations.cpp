//===- Declarations.cpp - Finding declarations without parsing ------------===//

#include "smemfold/Prune/Declarations.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Sequence.h"

using namespace clang;

namespace smemfold {
namespace {

class DeclarationSplitter {
public:
  explicit DeclarationSplitter(ArrayRef<Token> Tokens) : Tokens(Tokens) {}

  std::vector<Declaration> splitTokens() {
    std::vector<Declaration> Result;
    for (size_t I = 0; !hasKind(I, tok::eof);) {
      if (size_t NextIndex = skipScopeMarker(I); NextIndex != I)
        I = NextIndex;
      else
        I = Result.emplace_back(readDeclaration(I)).End;
    }
    return Result;
  }

private:
  using Name = Declaration::Name;

  /// `a::b<c>::d`
  struct QualifiedName {
    size_t End = 0;
    Name OutermostName = nullptr; ///< The first part that is not a namespace.
    Name LastName = nullptr;      ///< Null for an operator.
    size_t Arguments = 0;         ///< The `<` after the last part, if any.
    bool IsMember = false;
    bool IsMalformed = false;
  };

  const Token &getToken(size_t I) const {
    return I < Tokens.size() ? Tokens[I] : Tokens.back();
  }

  bool hasKind(size_t I, auto... Kinds) const {
    return (getToken(I).is(Kinds) || ...);
  }

  /// Returns 1 for an opening bracket at \p I, -1 for a closing one, else 0.
  int getDepthChange(size_t I) const {
    return hasKind(I, tok::l_paren, tok::l_square, tok::l_brace) -
           hasKind(I, tok::r_paren, tok::r_square, tok::r_brace);
  }

  /// Skips one token, or all tokens through the matching bracket.
  size_t skipGroup(size_t I) const {
    for (int Depth = 0; !hasKind(I, tok::eof); ++I)
      if ((Depth += getDepthChange(I)) <= 0)
        return I + 1;
    return I;
  }

  /// Skips `<...>`. Returns 0 if it is unmatched, as with a comparison in it.
  size_t skipAngles(size_t I) const {
    for (int Depth = 0;; I = skipGroup(I)) {
      const Token &T = getToken(I);
      if (T.isOneOf(tok::semi, tok::eof) || getDepthChange(I) < 0)
        return 0;
      Depth +=
          T.is(tok::less) &&
          hasKind(I - 1, tok::identifier, tok::kw_template, tok::kw_static_cast,
                  tok::kw_const_cast, tok::kw_reinterpret_cast);
      Depth -= T.is(tok::greater) + 2 * T.is(tok::greatergreater) +
               3 * T.is(tok::greatergreatergreater);
      if (Depth <= 0)
        return Depth == 0 ? I + 1 : 0;
    }
  }

  size_t skipAttributes(size_t I) const {
    for (;;) {
      if (hasKind(I, tok::kw___attribute, tok::kw_alignas, tok::kw_asm))
        I = skipGroup(I + 1);
      else if (hasKind(I, tok::l_square) && hasKind(I + 1, tok::l_square))
        I = skipGroup(I);
      else
        return I;
    }
  }

  /// Skips the separator or namespace head at \p I, if there is one.
  size_t skipScopeMarker(size_t I) {
    if (hasKind(I, tok::r_brace, tok::semi) || getToken(I).isAnnotation())
      return I + 1;
    if (hasKind(I, tok::kw_extern) && hasKind(I + 2, tok::l_brace))
      return I + 3;
    size_t NextIndex = I + hasKind(I, tok::kw_inline);
    if (!hasKind(NextIndex, tok::kw_namespace))
      return I;
    for (; !hasKind(NextIndex, tok::l_brace, tok::semi, tok::eof);
         NextIndex = skipGroup(NextIndex))
      if (hasKind(NextIndex, tok::identifier))
        Namespaces.insert(getToken(NextIndex).getIdentifierInfo());
    return NextIndex + 1;
  }

  QualifiedName readName(size_t I) const {
    QualifiedName Result;
    for (;; ++I) {
      I += hasKind(I, tok::kw_template, tok::tilde);
      Result.LastName = nullptr;
      Result.Arguments = 0;
      if (!hasKind(I, tok::identifier))
        break;
      Result.LastName = getToken(I++).getIdentifierInfo();
      if (hasKind(I, tok::less)) {
        size_t NextIndex = skipAngles(Result.Arguments = I);
        Result.IsMalformed |= NextIndex == 0;
        I = std::max(I, NextIndex);
      }
      bool IsQualifier = hasKind(I, tok::coloncolon);
      if (!Result.OutermostName && (!IsQualifier || Result.Arguments ||
                                    !Namespaces.contains(Result.LastName))) {
        Result.OutermostName = Result.LastName;
        Result.IsMember = IsQualifier;
      }
      if (!IsQualifier)
        break;
    }
    Result.End = I;
    return Result;
  }

  /// Returns the unqualified or namespace-qualified names that start the items
  /// of a list of parameters or template arguments.
  SmallVector<QualifiedName, 2> readLeadingNames(size_t OpenIndex,
                                                 size_t End) const {
    SmallVector<QualifiedName, 2> Names;
    bool IsItemStart = true;
    for (size_t I = OpenIndex + 1; I < End;) {
      if (!hasKind(I, tok::identifier)) {
        IsItemStart =
            hasKind(I, tok::comma) ||
            (IsItemStart &&
             hasKind(I, tok::kw_const, tok::kw_volatile, tok::coloncolon));
        I = skipGroup(I);
        continue;
      }
      QualifiedName Type = readName(I);
      if (Type.IsMalformed)
        return {};
      if (std::exchange(IsItemStart, false) && !Type.IsMember && Type.LastName)
        Names.push_back(Type);
      I = Type.End;
    }
    return Names;
  }

  /// Adds each identifier in the brackets at \p OpenIndex that follows a token
  /// of a kind in \p PrecedingKinds.
  void addBracketedNames(Declaration &Result, size_t OpenIndex,
                         auto... PrecedingKinds) const {
    for (size_t I = OpenIndex + 1, End = skipGroup(OpenIndex); I < End; ++I)
      if (hasKind(I, tok::identifier) && hasKind(I - 1, PrecedingKinds...))
        Result.Names.push_back(getToken(I).getIdentifierInfo());
  }

  struct ParseState {
    Declaration Result;
    tok::TokenKind Tag = tok::unknown; ///< `enum`, or the key of a class.
    /// In an initialiser or a base clause, or after the parameter list.
    bool InSuffix = false;
    bool IsRecognised = true;
    bool IsTypedef = false;
    size_t TemplateHeadEnd = 0;
    /// Set if the declaration has no effect unless this keyword is referenced.
    Name Keyword = nullptr;
  };

  size_t readDeclarator(ParseState &State, size_t I) const {
    Declaration &Result = State.Result;
    QualifiedName Id = readName(I);
    State.IsRecognised &= !Id.IsMalformed;
    size_t NextIndex = skipAttributes(Id.End);
    bool IsFinal = hasKind(NextIndex, tok::identifier) &&
                   getToken(NextIndex).getIdentifierInfo()->isStr("final");
    bool IsMemberOperator = Id.IsMember && !Id.LastName;
    if (!Id.OutermostName ||
        (!IsFinal && !IsMemberOperator &&
         !hasKind(NextIndex, tok::l_paren, tok::l_square, tok::l_brace,
                  tok::semi, tok::equal, tok::comma, tok::colon)))
      return Id.End;
    if (State.Tag != tok::unknown && State.Tag != tok::kw_enum &&
        Result.Names.empty() && !Result.HasBraces &&
        (IsFinal || hasKind(NextIndex, tok::l_brace, tok::colon))) {
      Result.Class = Id.LastName;
      if (Id.Arguments && !Id.IsMember)
        for (const QualifiedName &Type : readLeadingNames(Id.Arguments, Id.End))
          Result.Operands.push_back(Type.LastName);
    }
    Result.Names.push_back(Id.OutermostName);
    return NextIndex + IsFinal;
  }

  size_t readOperator(ParseState &State, size_t I) const {
    if (hasKind(I + 1, tok::string_literal))
      State.Keyword = getToken(I).getIdentifierInfo();
    for (I += 2; !hasKind(I, tok::l_paren, tok::semi, tok::eof);)
      ++I;
    return I;
  }

  /// Returns true if \p Type is `X<T>` or `X<T, ...>`, for a type parameter T.
  bool isDeduced(const ParseState &State, const QualifiedName &Type) const {
    const Token &First = getToken(Type.Arguments + 1);
    return Type.Arguments && First.is(tok::identifier) &&
           hasKind(Type.Arguments + 2, tok::comma, tok::greater,
                   tok::ellipsis) &&
           llvm::any_of(llvm::seq(State.Result.Begin, State.TemplateHeadEnd),
                        [&](size_t I) {
                          return hasKind(I, tok::identifier) &&
                                 getToken(I).getIdentifierInfo() ==
                                     First.getIdentifierInfo() &&
                                 hasKind(I - 1, tok::kw_class, tok::kw_typename,
                                         tok::ellipsis);
                        });
  }

  size_t readParentheses(ParseState &State, size_t I) const {
    size_t NextIndex = skipGroup(I);
    // `int (*name)(int)`, `T (max)(T, T)`, `int (*name)`
    if (hasKind(NextIndex, tok::l_paren, tok::l_square) ||
        hasKind(I + 1, tok::star, tok::amp))
      addBracketedNames(State.Result, I, tok::l_paren, tok::star, tok::amp,
                        tok::kw_const, tok::r_paren);
    else if (!State.Result.IsFunction)
      for (const QualifiedName &Type : readLeadingNames(I, NextIndex))
        if (isDeduced(State, Type))
          State.Result.Operands.push_back(Type.LastName);
    State.InSuffix = State.Result.IsFunction = true;
    return NextIndex;
  }

  size_t readTemplateHead(ParseState &State, size_t I) const {
    if (!hasKind(I + 1, tok::less)) {
      if (hasKind(I - 1, tok::kw_extern))
        State.Keyword = getToken(I - 1).getIdentifierInfo();
      State.Result.IsInstantiation = !State.Keyword;
      return I + 1;
    }
    size_t NextIndex = skipAngles(I + 1);
    State.IsRecognised &= NextIndex != 0;
    return State.TemplateHeadEnd = std::max(NextIndex, I + 1);
  }

  /// Reads the next element that precedes a body or an initialiser.
  size_t readPrefix(ParseState &State, size_t I) const {
    if (size_t NextIndex = skipAttributes(I); NextIndex != I)
      return NextIndex;
    switch (getToken(I).getKind()) {
    case tok::identifier:
      return readDeclarator(State, I);
    case tok::kw_operator:
      return readOperator(State, I);
    case tok::l_paren:
      return readParentheses(State, I);
    case tok::kw_template:
      return readTemplateHead(State, I);
    case tok::kw_decltype:
    case tok::kw_typeof:
    case tok::kw_explicit:
    case tok::kw_requires:
    case tok::ampamp:
    case tok::pipepipe:
      return hasKind(I + 1, tok::l_paren) ? skipGroup(I + 1) : I + 1;
    case tok::kw_static_assert:
      State.Keyword = getToken(I).getIdentifierInfo();
      break;
    case tok::kw_typedef:
      State.IsTypedef = true;
      break;
    case tok::kw_class:
    case tok::kw_struct:
    case tok::kw_union:
    case tok::kw_enum:
      if (State.Tag == tok::unknown)
        State.Tag = getToken(I).getKind();
      break;
    // A using-directive and a virtual function are used implicitly.
    case tok::kw_namespace:
    case tok::kw_virtual:
      State.IsRecognised = false;
      break;
    case tok::equal:
    case tok::colon:
      State.InSuffix = true;
      break;
    default:
      break;
    }
    return skipGroup(I);
  }

  size_t readSuffix(ParseState &State, size_t I) const {
    if (hasKind(I, tok::less) && hasKind(I - 1, tok::identifier))
      return std::max(I + 1, skipAngles(I));
    // `using X = enum { ... }` declares more than X.
    State.IsRecognised &=
        !hasKind(I, tok::kw_enum, tok::kw_struct, tok::kw_class, tok::kw_union);
    // Another declarator may follow, unless these are the bases of a class.
    State.InSuffix = !hasKind(I, tok::comma) ||
                     (State.Result.Class && !State.Result.HasBraces);
    return skipGroup(I);
  }

  /// Returns true if the brace at \p I opens a requires-expression.
  bool isRequirement(size_t I) const {
    if (!hasKind(--I, tok::r_paren))
      return hasKind(I, tok::kw_requires);
    for (int Depth = 1; Depth > 0 && I > 0; --I)
      Depth -= getDepthChange(I - 1);
    // `requires (condition) {` starts a function's body.
    return hasKind(I - 1, tok::kw_requires) &&
           hasKind(I - 2, tok::kw_requires, tok::ampamp, tok::pipepipe);
  }

  /// Reads the body of a class that starts at \p I, and returns its end.
  size_t readMembers(Declaration &Class, size_t I) const {
    for (++I; !hasKind(I, tok::r_brace, tok::eof);) {
      if (getToken(I).isAnnotation() ||
          hasKind(I, tok::kw_public, tok::kw_protected, tok::kw_private,
                  tok::colon)) {
        ++I;
        continue;
      }
      Declaration Member = readDeclaration(I);
      I = Member.End;
      if (Member.IsFunction && hasKind(I - 1, tok::r_brace) &&
          !Member.Names.empty())
        Class.Methods.push_back(std::move(Member));
      else
        std::ranges::move(Member.Methods, std::back_inserter(Class.Methods));
    }
    return I + 1;
  }

  size_t readBraces(ParseState &State, size_t I) const {
    Declaration &Result = State.Result;
    State.InSuffix = Result.IsFunction;
    bool IsFirst = !std::exchange(Result.HasBraces, true) && !Result.IsFunction;
    if (IsFirst && Result.Class)
      return readMembers(Result, I);
    if (IsFirst && State.Tag == tok::kw_enum)
      addBracketedNames(Result, I, tok::l_brace, tok::comma);
    return skipGroup(I);
  }

  Declaration readDeclaration(size_t I) const {
    ParseState State;
    Declaration &Result = State.Result;
    Result.Begin = State.TemplateHeadEnd = I;
    while (!hasKind(I, tok::semi, tok::r_brace, tok::eof)) {
      if (!hasKind(I, tok::l_brace) || isRequirement(I)) {
        I = State.InSuffix ? readSuffix(State, I) : readPrefix(State, I);
        continue;
      }
      I = readBraces(State, I);
      // A constructor's initialisers can be in braces too.
      if (Result.IsFunction &&
          !hasKind(I, tok::comma, tok::l_brace, tok::kw_catch))
        break;
    }
    Result.End = std::min(I + hasKind(I, tok::semi), Tokens.size() - 1);
    if (State.Keyword || !State.IsRecognised) {
      Result.Names.assign(State.Keyword ? 1 : 0, State.Keyword);
      Result.Operands.clear();
    }
    // A template's parameter hides the class of the same name.
    for (size_t Head = Result.Begin; Head < State.TemplateHeadEnd; ++Head)
      if (hasKind(Head, tok::identifier))
        llvm::erase(Result.Operands, getToken(Head).getIdentifierInfo());
    Result.IsTemplate = State.TemplateHeadEnd != Result.Begin;
    Result.IsAlias =
        State.IsTypedef || State.Tag == tok::kw_enum ||
        (State.Tag == tok::unknown && State.InSuffix && !Result.IsFunction);
    return std::move(Result);
  }

  ArrayRef<Token> Tokens;
  llvm::DenseSet<Name> Namespaces;
};

} // namespace

std::vector<Declaration> findDeclarations(ArrayRef<Token> Tokens) {
  return DeclarationSplitter(Tokens).splitTokens();
}

} // namespace smemfold
