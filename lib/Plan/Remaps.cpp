//===- Remaps.cpp - Targets and edits for the selected remaps -------------===//

#include "Conditions.h"
#include "Placement.h"

using namespace llvm;

namespace smemfold {

namespace {

class RemapEditor {
public:
  RemapEditor(DevicePassPlan &Plan, const SourceModel &Source,
              MutableArrayRef<Candidates> Kernels, const Cloning &Clones)
      : Plan(Plan), Source(Source), Kernels(Kernels), Clones(Clones),
        OptionByVariable(Kernels.size()) {}

  void addTargets(unsigned K) {
    KernelPlan &Kernel = Kernels[K].Plan;
    for (auto &[Index, Target] : Kernel.SelectedRemaps) {
      RemapOption &Option = Kernel.Remaps[Index];
      auto Variable = std::ranges::find(Kernel.Variables, Option.Symbol,
                                        &VariablePlan::Symbol);
      bool IsStatic = !Option.Symbol.empty();
      if (IsStatic && !Variable->Offset) {
        Option.Obstacle = is_contained({UnmovableReason::NoGain,
                                        UnmovableReason::WouldGrowOtherKernel,
                                        UnmovableReason::WouldMisalign},
                                       Variable->Unmovable->Reason)
                              ? RemapObstacle::NeedsBytes
                              : RemapObstacle::SharedText;
      } else if (!Option.Remap.Digits.empty()) {
        Target = 1 + internValue(TargetIndices, Plan.Targets,
                                 {IsStatic ? Variable->Slot : 0, Option.Remap,
                                  Option.MaxShape, Option.Name});
        OptionByVariable[K][IsStatic ? *Variable->Source
                                     : SourceDereference::ExternShared] = Index;
      }
    }
  }

  void addDereferences() {
    std::vector<std::vector<unsigned>> KernelsByFunction(
        Source.Functions.size());
    for (auto [K, Kernel] : enumerate(Kernels))
      for (unsigned Function : Kernel.Functions)
        KernelsByFunction[Function].push_back(K);
    std::map<DereferenceText, std::vector<Instance>> Sites;
    std::set<std::pair<unsigned, unsigned>> EditedOptions;
    for (const SourceDereference &Site : Source.Dereferences)
      for (unsigned K : KernelsByFunction[Site.Function]) {
        Request &Entry = Requests.emplace_back(K);
        for (unsigned Variable : Site.Variables)
          if (OptionByVariable[K].contains(Variable))
            EditedOptions.emplace(
                K, *Entry.Options.insert(OptionByVariable[K][Variable]).first);
        for (unsigned Index : Entry.Options)
          if (RemapOption &Option = Kernels[K].Plan.Remaps[Index];
              !Option.Remap.preservesAlignment(Site.CastAlign))
            Option.Obstacle = RemapObstacle::NotProved;
        if (Site.Edit.Text.File.empty())
          rejectRequest(Entry, RemapObstacle::UneditableAccess);
        else if (Clones.isExposed(Site.Function))
          rejectRequest(Entry, RemapObstacle::SharedText);
        Sites[Site.Edit].push_back(
            {Clones.prependLayout(Site.Discriminators, Site.Function, K),
             static_cast<unsigned>(Requests.size() - 1)});
      }
    for (auto [K, Options] : enumerate(OptionByVariable))
      for (unsigned Option : make_second_range(Options))
        if (!EditedOptions.contains({K, Option}))
          Kernels[K].Plan.Remaps[Option].Obstacle =
              RemapObstacle::UneditableAccess;
    for (const auto &[Edit, Instances] : Sites)
      if (!Edit.Text.File.empty())
        addSite(Edit, Instances);
  }

  /// The duplication only helps the optimiser, so an ambiguous one is omitted.
  void addVersions(ArrayRef<KernelInput> Inputs) {
    std::map<std::pair<Span, Span>, std::vector<Instance>> Bodies;
    std::vector<unsigned> Values;
    std::map<std::set<unsigned>, unsigned> Indices;
    for (auto [K, Input] : enumerate(Inputs)) {
      std::set<unsigned> Targets(
          std::from_range, make_second_range(Kernels[K].Plan.SelectedRemaps));
      Targets.erase(0);
      Values.push_back(
          Targets.empty() ? 0
                          : 1 + internValue(Indices, Plan.TargetSets, Targets));
      const SourceFunction &Kernel = Source.Functions[Input.Function];
      if (!Kernel.BodyEnd.File.empty() &&
          Kernel.BodyEnd.File == Kernel.Launchable.Entry.File)
        Bodies[{Kernel.Launchable.Entry, Kernel.BodyEnd}].push_back(
            {Kernel.Launchable.Discriminators, static_cast<unsigned>(K)});
    }
    auto GetValue = [&](unsigned K) { return Values[K]; };
    for (const auto &[Body, Instances] : Bodies)
      if (Choices Options = createChoices(Instances, GetValue);
          !Options.empty() && findAmbiguousIds(Instances, GetValue).empty())
        Plan.Versions[Body] = std::move(Options);
  }

private:
  /// The options of one kernel that one instance of a dereference can reach.
  struct Request {
    unsigned Kernel;
    std::set<unsigned> Options;
  };

  void rejectRequest(const Request &Entry, RemapObstacle Obstacle) {
    for (unsigned Option : Entry.Options)
      Kernels[Entry.Kernel].Plan.Remaps[Option].Obstacle = Obstacle;
  }

  void addSite(const DereferenceText &Edit, ArrayRef<Instance> Instances) {
    // The indistinguishable expansions in one kernel get all their targets.
    IntEqClasses Classes(Instances.back().Id + 1 - Instances.front().Id);
    std::vector<Instance> Renumbered = Instances;
    for (Instance &Entry : Renumbered)
      Entry.Id -= Instances.front().Id;
    joinIndistinguishable(Renumbered, Classes);
    auto GetKey = [&](unsigned Id) {
      return std::pair(Classes.findLeader(Id - Instances.front().Id),
                       Requests[Id].Kernel);
    };
    std::map<std::pair<unsigned, unsigned>, std::set<unsigned>> TargetsByKey;
    for (const Instance &Entry : Instances)
      for (unsigned Option : Requests[Entry.Id].Options)
        TargetsByKey[GetKey(Entry.Id)].insert(
            Kernels[Requests[Entry.Id].Kernel].Plan.SelectedRemaps[Option]);
    if (TargetsByKey.empty())
      return;
    std::map<std::set<unsigned>, unsigned> Indices;
    auto GetValue = [&](unsigned Id) {
      auto It = TargetsByKey.find(GetKey(Id));
      return It == TargetsByKey.end()
                 ? 0
                 : 1 + internValue(Indices, Plan.TargetSets, It->second);
    };
    std::set<unsigned> AmbiguousIds = findAmbiguousIds(Instances, GetValue);
    for (unsigned Id : AmbiguousIds)
      rejectRequest(Requests[Id], RemapObstacle::SharedText);
    if (AmbiguousIds.empty())
      Plan.Dereferences[Edit] = createChoices(Instances, GetValue);
  }

  DevicePassPlan &Plan;
  const SourceModel &Source;
  MutableArrayRef<Candidates> Kernels;
  const Cloning &Clones;
  /// For each kernel, the selected option of each source variable.
  std::vector<std::map<unsigned, unsigned>> OptionByVariable;
  std::map<RemapTarget, unsigned> TargetIndices;
  std::vector<Request> Requests;
};

} // namespace

void addRemapEdits(DevicePassPlan &Plan, const SourceModel &Source,
                   ArrayRef<KernelInput> Inputs,
                   MutableArrayRef<Candidates> Kernels, const Cloning &Clones) {
  RemapEditor Editor(Plan, Source, Kernels, Clones);
  for (unsigned K : seq(Kernels.size()))
    Editor.addTargets(K);
  if (Plan.Targets.empty())
    return;
  Editor.addDereferences();
  Editor.addVersions(Inputs);
}

} // namespace smemfold
