//===- Fold.cpp - The per-file pipeline -----------------------------------===//
//
//   analyse -> plan -> rewrite -> prove -> compile -> results
//               ^---------- constraints -------'
//
//===----------------------------------------------------------------------===//

#include "DevicePassState.h"
#include "smemfold/Rewrite/MacroGuards.h"
#include "smemfold/Rewrite/Rewrite.h"
#include "smemfold/Rewrite/TokenCheck.h"
#include "smemfold/Support/Debug.h"
#include "smemfold/Support/Error.h"
#include "smemfold/Support/Files.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace smemfold {
namespace {

/// Maps the index of each device pass to its constraints.
using PassConstraints = std::multimap<size_t, Constraint>;

class FilePipeline {
public:
  FilePipeline(ArrayRef<DevicePass> AllPasses, const IncludeTree &Project,
               const FoldOptions &Options)
      : Source(AllPasses.front().Source), AllPasses(AllPasses),
        Project(Project), Options(Options), Tokens(AllPasses, Project) {}

  Expected<FoldResult> run(ArrayRef<DevicePass> DevicePasses) {
    for (const DevicePass &Pass : DevicePasses) {
      DevicePassState &State = Passes.emplace_back(Pass, Project, Options);
      bool IsLast = &Pass == &DevicePasses.back();
      if (Error E = analysePass(State, IsLast))
        return FoldResult{{{}, {{Source, toString(std::move(E))}}},
                          /*IsInvalid=*/true};
      if (!IsLast)
        releaseIR(State);
    }

    while (true) {
      for (DevicePassState &State : Passes) {
        State.Plan = planPass(State);
        State.Rewritten.reset();
        printPlan(State);
      }
      Expected<PassConstraints> Violations = verifyPlans();
      if (!Violations && !Result.IsChanged)
        return Violations.takeError();
      PassConstraints NewConstraints =
          Violations ? std::move(*Violations)
                     : createFallbackConstraints(Violations.takeError());
      if (NewConstraints.empty())
        break;
      for (const auto &[Index, Entry] : NewConstraints)
        applyConstraint(Passes[Index], Entry);
    }
    collectResults();
    return std::move(Result);
  }

private:
  /// Removes the edits that can make a valid source invalid, and then all.
  PassConstraints createFallbackConstraints(Error Failure) const {
    Constraint Fallback{usesRemaps()   ? Constraint::NoRemaps
                        : usesClones() ? Constraint::NoClones
                                       : Constraint::SkipFile,
                        0, 0, toString(std::move(Failure))};
    printAfter(Stage::Plan, "failure", Fallback.Reason);
    PassConstraints AllConstraints;
    for (size_t Index : seq(Passes.size()))
      AllConstraints.emplace(Index, Fallback);
    return AllConstraints;
  }

  bool usesRemaps() const {
    return any_of(Passes, [](const DevicePassState &State) {
      return any_of(State.Plan.Kernels, [](const KernelPlan &Kernel) {
        return !Kernel.SelectedRemaps.empty();
      });
    });
  }

  bool usesClones() const {
    return any_of(Passes, [](const DevicePassState &State) {
      return !State.Plan.Clones.empty();
    });
  }

  /// Runs \p CheckPass on each pass that the plan changes, with \p Text in a
  /// file.
  Expected<PassConstraints>
  checkPasses(StringRef Text,
              function_ref<Expected<Constraints>(DevicePassState &, StringRef)>
                  CheckPass) {
    auto File = TempFile::create(sys::path::filename(Source), Text);
    if (!File)
      return File.takeError();
    PassConstraints AllConstraints;
    for (auto [Index, State] : enumerate(Passes)) {
      if (State.Plan.isIdentity())
        continue;
      Expected<Constraints> Violations = CheckPass(State, File->Path);
      if (!Violations)
        return Violations.takeError();
      for (Constraint &Entry : *Violations)
        AllConstraints.emplace(Index, std::move(Entry));
    }
    return AllConstraints;
  }

  Expected<PassConstraints> provePlans(ArrayRef<PassPlan> Plans) {
    Expected<std::string> Text = assembleFile(
        Project, Source, makeEdits(Project, Plans, /*IsTagged=*/true));
    if (!Text)
      return Text.takeError();
    // The tagged text is independent of the launch bounds.
    if (Options.SkipProof || *Text == ProvedText)
      return PassConstraints();
    ProvedText.clear();
    Expected<PassConstraints> Violations = checkPasses(*Text, provePlan);
    if (!Violations)
      return makeError("the rewrite cannot be proved on nvcc's code: {0}",
                       toString(Violations.takeError()));
    if (Violations->empty())
      ProvedText = std::move(*Text);
    return Violations;
  }

  static Expected<Constraints> compileRewrite(DevicePassState &State,
                                              StringRef Path) {
    if (Error E = compileFile(State, Path, /*ShouldPrune=*/false)
                      .moveInto(State.Rewritten))
      return makeError("the rewrite does not compile: {0}",
                       toString(std::move(E)));
    if (Error E = measureKernels(State, *State.Rewritten))
      return E;
    return findRegressions(State);
  }

  Error writeText(ArrayRef<PassPlan> Plans) {
    Edits Changes = makeEdits(Project, Plans);
    if (Options.EmitText)
      Result.Diff = createUnifiedDiff(Project, Changes);
    // A macro's arguments have the `__LINE__` of its name.
    if (Options.EmitText || Options.Measure ||
        wrapsSeveralLines(Project, Plans) ||
        mayInlineDifferently(Project, Changes) ||
        Project.mayPreprocessDifferently(AllPasses.front())) {
      Error Mismatch = Tokens.verifyEdits(Changes);
      if (Mismatch && Plans.empty()) {
        consumeError(std::move(Mismatch));
        Result.Text = makeForwardingFile(Project);
        return Error::success();
      }
      if (Mismatch)
        return Mismatch;
    }
    if (Options.EmitText)
      for (const PassPlan &Pass : reverse(Plans)) {
        Expected<std::string> Guards = makeMacroGuards(*Pass.Device, Project);
        if (!Guards)
          return Guards.takeError();
        // The first line is the OutputMarker.
        Changes.Prelude.insert(Changes.Prelude.find('\n') + 1, *Guards);
      }
    return assembleFile(Project, Source, Changes).moveInto(Result.Text);
  }

  /// Rewrites the file, and stops at the first check that the plans fail.
  Expected<PassConstraints> verifyPlans() {
    PassConstraints Violations;
    std::vector<PassPlan> Plans;
    for (auto [Index, State] : enumerate(Passes)) {
      for (Constraint &Entry : checkBarriers(State))
        Violations.emplace(Index, std::move(Entry));
      if (!State.Plan.isIdentity())
        Plans.push_back({&State.Pass, &State.Plan, &State.Forms});
    }
    Result.IsChanged = !Plans.empty();
    Result.Text = Result.Diff = "";
    if (!Violations.empty() || (!Result.IsChanged && !Options.EmitText))
      return Violations;
    // The proof chooses the code of each remapped dereference.
    if (Result.IsChanged)
      if (Error E = provePlans(Plans).moveInto(Violations))
        return E;
    if (!Violations.empty())
      return Violations;
    if (Error E = writeText(Plans))
      return E;
    if (!Result.IsChanged)
      return Violations;
    for (DevicePassState &State : Passes)
      if (State.Original)
        if (Error E = measureKernels(State, *State.Original))
          return E;
    if (Options.CheckRewrite || Options.Measure || Options.AllowDynamic ||
        usesClones() || usesRemaps() || any_of(Passes, needsPlacementCheck))
      return checkPasses(Result.Text, compileRewrite);
    return Violations;
  }

  void collectResults() {
    for (const DevicePassState &State : Passes) {
      std::vector<KernelResult> Kernels = describeKernels(State);
      // A failure is irrelevant unless a kernel has two variables.
      bool IsReportable =
          Options.Explain || any_of(Kernels, [](const KernelResult &Kernel) {
            return Kernel.Variables.size() > 1;
          });
      if (!State.Failure.empty() && IsReportable &&
          Result.Analysis.Errors.empty())
        Result.Analysis.Errors.push_back({Source, State.Failure});
      std::ranges::move(Kernels, std::back_inserter(Result.Analysis.Kernels));
    }
  }

  std::string Source;
  ArrayRef<DevicePass> AllPasses;
  const IncludeTree &Project;
  const FoldOptions &Options;
  TokenCheck Tokens;
  std::string ProvedText;
  std::deque<DevicePassState> Passes;
  FoldResult Result;
};

} // namespace

Expected<FoldResult> foldFile(ArrayRef<DevicePass> DevicePasses,
                              const FoldOptions &Options) {
  Expected<IncludeTree> Project = IncludeTree::scanFiles(DevicePasses.front());
  if (!Project)
    return Project.takeError();
  if (StringRef(Project->getMainFile().Text).starts_with(OutputMarker) &&
      !Options.Explain)
    return FoldResult{.Text = Project->getMainFile().Text};
  auto Pipeline =
      std::make_unique<FilePipeline>(DevicePasses, *Project, Options);
  if (!Project->mayDeclareShared() && !Project->hasMissingHeaders() &&
      !((Options.RunChecks || Options.RemapArrays) &&
        Project->mentionsShared()))
    DevicePasses = {};
  Expected<FoldResult> Result = Pipeline->run(DevicePasses);
  BuryPointer(std::move(Pipeline));
  return Result;
}

} // namespace smemfold
