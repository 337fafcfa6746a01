//===- ModelLaunches.cpp - Kernel launch sites ----------------------------===//

#include "ModelBuilder.h"
#include "QualifiedNamePrinter.h"
#include "smemfold/LaunchConfig/Inference.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"

using namespace clang;

namespace smemfold {

/// Returns the last span within \p Limits that spells \p Part at any level of
/// macro expansion.
std::optional<Span> ModelBuilder::findSpanWithin(const Expr &Part,
                                                 const Span &Limits) const {
  auto FindToken = [&](SourceLocation Loc, bool IsEnd) {
    std::optional<Span> LastMatch;
    for (SmallVector<SourceLocation> Worklist{Loc}; !Worklist.empty();) {
      Loc = Worklist.pop_back_val();
      std::optional<Span> Token = Log.findEditableToken(SM.getSpellingLoc(Loc));
      if (Token && Limits.contains(*Token) &&
          (!LastMatch || LastMatch->Begin < Token->Begin))
        LastMatch = Token;
      if (Loc.isFileID())
        continue;
      CharSourceRange Use = SM.getImmediateExpansionRange(Loc);
      Worklist.push_back(IsEnd ? Use.getEnd() : Use.getBegin());
      if (SM.isMacroArgExpansion(Loc))
        Worklist.push_back(SM.getImmediateSpellingLoc(Loc));
    }
    return LastMatch;
  };
  std::optional<Span> First = FindToken(Part.getBeginLoc(), false),
                      Last = FindToken(Part.getEndLoc(), true);
  if (!First || !Last || Last->End < First->Begin)
    return std::nullopt;
  return Span{First->File, First->Begin, Last->End};
}

/// Functions whose result depends on the bytes that a launch adds.
static constexpr llvm::StringLiteral OccupancyFunctions[] = {
    "cudaOccupancyMaxActiveBlocksPerMultiprocessor",
    "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
    "cudaOccupancyMaxPotentialBlockSize"};

static bool isDeviceOnly(const FunctionDecl *Function) {
  return Function && !Function->hasAttr<CUDAHostAttr>() &&
         (Function->hasAttr<CUDAGlobalAttr>() ||
          Function->hasAttr<CUDADeviceAttr>());
}

/// Returns true if evaluating the indirect callee of \p Launch again in the
/// launch configuration could change the kernel or repeat a side effect.
static bool needsSingleEvaluation(const CUDAKernelCallExpr &Launch,
                                  const ASTContext &Context) {
  auto HasSideEffects = [&](const Expr *E) {
    return E->IgnoreUnlessSpelledInSource()->HasSideEffects(Context);
  };
  return !Launch.getDirectCallee() &&
         (HasSideEffects(Launch.getCallee()) ||
          llvm::any_of(Launch.getConfig()->arguments(), HasSideEffects));
}

/// Returns true if the callee's text alone identifies the kernel of \p Launch.
static bool isCalleeUnambiguous(const CUDAKernelCallExpr &Launch) {
  const FunctionDecl *Callee = Launch.getDirectCallee();
  if (!Callee)
    return true;
  const auto *Name =
      dyn_cast<DeclRefExpr>(Launch.getCallee()->IgnoreParenImpCasts());
  if (!Name || Name->hadMultipleCandidates())
    return false;
  const FunctionTemplateDecl *Template = Callee->getPrimaryTemplate();
  return !Template || (!Template->getTemplateParameters()->hasParameterPack() &&
                       Template->getTemplateParameters()->size() ==
                           Name->getNumTemplateArgs());
}

/// Clang puts the configuration's callee at `<<<` and its parenthesis at `>>>`.
static SourceRange getChevronRange(const CUDAKernelCallExpr &Launch,
                                   const SourceManager &SM) {
  const CallExpr &Config = *Launch.getConfig();
  return {SM.getSpellingLoc(Config.getCallee()->getExprLoc()),
          SM.getSpellingLoc(Config.getRParenLoc())};
}

/// Appends one SourceLaunch, whose Text has no file if it cannot be edited.
void ModelBuilder::addChevronLaunch(const CUDAKernelCallExpr &Launch,
                                    const FunctionDecl &Parent) {
  SourceLaunch &Site = Model.Launches.emplace_back();
  const CallExpr &Config = *Launch.getConfig();
  const FunctionDecl *Callee = Launch.getDirectCallee();
  if (Config.getNumArgs() != 4)
    return;
  Site.Kernel = Callee ? getFunctionIndex(Callee) : std::nullopt;

  SourceRange Spelling = getChevronRange(Launch, SM);
  std::optional<Span> Chevrons =
      Log.findEditableSpan(Spelling.getBegin(), Spelling.getEnd());
  if (!Chevrons || isDeviceOnly(&Parent))
    return;
  auto IsExplicit = [&](unsigned N) {
    return !isa<CXXDefaultArgExpr>(Config.getArg(N));
  };
  auto FindArgumentSpan = [&](unsigned N) {
    return findSpanWithin(*Config.getArg(N), *Chevrons);
  };
  unsigned CloseOffset = SM.getFileOffset(Spelling.getEnd());
  std::optional<Span> BytesSpan =
      Span{Chevrons->File, CloseOffset, CloseOffset};
  if (IsExplicit(2)) {
    // One macro or parameter pack can expand to several arguments.
    std::optional<Span> Block = FindArgumentSpan(1);
    std::optional<Span> Stream =
        IsExplicit(3) ? FindArgumentSpan(3) : BytesSpan;
    BytesSpan = FindArgumentSpan(2);
    if (!Block || !BytesSpan || !Stream || Block->End > BytesSpan->Begin ||
        BytesSpan->End > Stream->Begin)
      return;
  }
  Site.Text = *BytesSpan;

  // Non-adjacent text may be part of another macro.
  if (std::optional<Span> Name = findSpanWithin(
          *Launch.getCallee(), {Chevrons->File, 0, Chevrons->Begin});
      Name && isCalleeUnambiguous(Launch) &&
      SM.getBufferData(SM.getFileID(Spelling.getBegin()))
          .slice(Name->End, Chevrons->Begin)
          .trim(" \t\r\n\\")
          .empty())
    Site.Callee = Name;
  if (needsSingleEvaluation(Launch, Context))
    Site.Text = Site.Callee.value_or(Span());
  if (Log.countExpansions(Spelling.getBegin()) == 1)
    Site.Discriminators = getDiscriminators(&Parent);
}

/// Returns the span of the callee's name if \p Site calls a runtime function
/// that has a replacement. A macro may have added the suffix for per-thread
/// streams.
static std::optional<Span> findRuntimeCallName(const ASTIndex::Call &Site,
                                               const PreprocessorLog &Log,
                                               const ASTContext &Context) {
  StringRef Name = Site.Callee->getName();
  Name.consume_back("_ptsz");
  const auto *Reference = dyn_cast<DeclRefExpr>(Site.Name);
  if ((!llvm::is_contained(LaunchFunctions, Name) &&
       !llvm::is_contained(OccupancyFunctions, Name)) ||
      Log.isInUserFile(Site.Callee->getLocation()) ||
      isDeviceOnly(Site.Parent) || !Reference ||
      (Reference->hasQualifier() &&
       Reference->getQualifier() != NestedNameSpecifier::getGlobal()))
    return std::nullopt;
  const SourceManager &SM = Context.getSourceManager();
  for (SourceLocation Loc = Reference->getLocation();;
       Loc = SM.getImmediateMacroCallerLoc(Loc)) {
    SourceLocation Spelling = SM.getSpellingLoc(Loc);
    if (std::optional<Span> Text = Log.findEditableToken(Spelling);
        Text && StringRef(SM.getCharacterData(Spelling),
                          Text->End - Text->Begin) == Name)
      return Text;
    if (Loc.isFileID())
      return std::nullopt;
  }
}

void ModelBuilder::addLaunches() {
  // An edit affects every expansion of the text, so it must be valid in each.
  std::map<Span, std::vector<SourceLaunch>> Expansions;
  for (auto [Launch, Parent] : UserCode.Launches) {
    addChevronLaunch(*Launch, *Parent);
    SourceLocation OpenLoc = getChevronRange(*Launch, SM).getBegin();
    Expansions[Log.findEditableToken(OpenLoc).value_or(Span())].push_back(
        Model.Launches.back());
  }
  Model.Launches.clear();
  for (const std::vector<SourceLaunch> &Sites :
       llvm::make_second_range(Expansions))
    if (llvm::all_of(Sites, [&](const SourceLaunch &Site) {
          return !Site.Text.File.empty() && Site.Text == Sites.front().Text;
        }))
      llvm::append_range(Model.Launches, Sites);

  for (const ASTIndex::Call &Site : UserCode.Calls)
    if (std::optional<Span> Name = findRuntimeCallName(Site, Log, Context))
      Model.LaunchCalls.push_back(*Name);

  LaunchesByKernel Configs = inferLaunches(Context, [&](const Decl &D) {
    return Log.isInUserFile(D.getLocation());
  });
  QualifiedNamePrinter Printer(Context,
                               SM.getLocForEndOfFile(SM.getMainFileID()));
  std::map<std::pair<Span, std::vector<std::string>>, LaunchableKernel *>
      KernelByEntry;
  for (auto [Function, D] : llvm::zip(Model.Functions, FunctionDecls)) {
    if (!Function.IsKernel || !D || !D->getBody())
      continue;
    Function.Launches = Configs.lookup(D->getCanonicalDecl());
    SourceLocation Brace = D->getBody()->getBeginLoc();
    std::optional<Span> Entry = Log.findEditableToken(Brace);
    if (!Entry || !Log.isIncludedOnce(Brace))
      continue;
    LaunchableKernel &Kernel = Function.Launchable;
    Kernel = {Printer.printAddress(*D),
              {Entry->File, Entry->End, Entry->End},
              getDiscriminators(D)};
    // The entry check must identify its instantiation.
    std::vector<std::string> Values;
    for (const Discriminator &K : Kernel.Discriminators)
      llvm::append_values(Values, K.Name, K.Value);
    if (auto [It, IsNew] = KernelByEntry.try_emplace({*Entry, Values}, &Kernel);
        !IsNew)
      Kernel.Address = It->second->Address = "";
  }
}

} // namespace smemfold
