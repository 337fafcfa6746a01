//===- BankConflicts.cpp - Accesses that need extra wavefronts ------------===//

#include "CheckFunctions.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace smemfold {

static Diagnostic describeConflict(const CheckContext &Context,
                                   const VariableConflicts &Variable,
                                   unsigned Node,
                                   const BankConflict &Conflict) {
  Trace Loc = Context.getTrace(Node);
  auto [A, B] = Conflict.ConflictingLanes;
  Diagnostic Finding{
      "bank-conflict",
      Loc,
      formatv("{0}-way bank conflict {1} '{2}'{3}: a warp needs {4} wavefronts "
              "instead of {5}",
              Conflict.Degree,
              Context.Model.Graph[Node].Event->Writes ? "writing" : "reading",
              Context.getName(Context.getVariable(Variable.Id)),
              Conflict.Width > WordBytes
                  ? formatv(" {0} bytes at a time", Conflict.Width).str()
                  : "",
              Conflict.WavefrontCount, Conflict.MinWavefrontCount),
      {{Loc, formatv("threads {0} and {1} need bytes {2} and {3}, which are in "
                     "one bank",
                     Context.describeThread(A.Thread),
                     Context.describeThread(B.Thread), A.Offset, B.Offset)}}};
  for (const RemapOption &Option : Variable.Options) {
    Finding.Notes.push_back(
        {Loc, formatv("{0}: a block then needs {1} wavefronts for it instead "
                      "of {2}, {3}",
                      Option.Description, Option.WavefrontsAfter,
                      Option.WavefrontsBefore,
                      Option.AddedBytes
                          ? formatv("for {0} bytes", Option.AddedBytes).str()
                          : "with no more bytes")});
    Finding.PaddingBytes = std::max(Finding.PaddingBytes, Option.AddedBytes);
  }
  if (Variable.Options.empty())
    Finding.Notes.push_back({Loc, "no faster layout was found"});
  return Finding;
}

void reportBankConflicts(CheckContext &Context, const BankAnalysis &Banks) {
  const EventGraph &Graph = Context.Model.Graph;
  auto IsInProject = [&](unsigned Node) {
    const DILocation *Loc = Graph[Node].Inst->getDebugLoc();
    return Loc && Context.Model.Module.Source.ProjectFiles.contains(
                      Loc->getFilename());
  };
  for (const VariableConflicts &Variable : Banks.Conflicts) {
    // Sort by cost, since only the first finding at a location is kept.
    auto Conflicts = to_vector_of<std::pair<unsigned, BankConflict>>(
        Variable.ConflictByNode);
    std::ranges::stable_sort(Conflicts, std::greater(), [](const auto &Entry) {
      return Entry.second.WavefrontCount;
    });
    for (const auto &[Node, Conflict] : Conflicts)
      if (IsInProject(Node) || !Variable.Options.empty())
        Context.reportFinding(
            describeConflict(Context, Variable, Node, Conflict));
  }
  for (const VariableUse &Use : Context.Variables)
    for (unsigned Node : make_filter_range(Use.Accesses, IsInProject))
      if (Graph[Node].Event->Size == 0)
        Context.recordUnchecked(Use, Node, HasUnknownSize);
      else if (binary_search(Banks.UncertainNodes, Node))
        Context.recordUnchecked(Use, Node, DependsOnData);
}

} // namespace smemfold
