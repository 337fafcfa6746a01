//===- RemapForms.cpp - Choosing how dereferences are emitted -------------===//

#include "smemfold/Proof/RemapCheck.h"
#include <cmath>

using namespace llvm;

namespace smemfold {

namespace {

/// The forms of one target's dereferences, by Id, and their instruction count.
struct TargetForms {
  std::map<unsigned, AddressForm> FormById;
  double Cost = 0;
};

using InstancesById =
    std::map<unsigned, std::vector<const TaggedDereference *>>;

} // namespace

static std::optional<TargetForms> findTargetForms(const InstancesById &Sites,
                                                  const IndexRemap &Remap,
                                                  const DevicePassPlan &Plan,
                                                  bool TestsShape) {
  constexpr double TripCount = 8, LostVectorCost = 1;
  TargetForms Result{{}, TestsShape ? ShapeTestCost : 0};
  for (const auto &[Id, Instances] : Sites) {
    std::vector<AccessPattern> Patterns;
    bool IsExclusive = Plan.TargetSets[Id - 1].size() == 1;
    for (const TaggedDereference *Instance : Instances) {
      IsExclusive &= Instance->IsExclusive;
      if (!Instance->Patterns.empty())
        Patterns.push_back(Instance->Patterns[TestsShape]);
    }
    if (Patterns.empty())
      continue;
    std::optional<AddressForm> Form = findAddressForm(Remap, Patterns);
    if (!Form)
      return std::nullopt;
    if (!IsExclusive)
      Form = AddressForm{AddressForm::Checked, {}, Form->MemberOffset};
    for (const TaggedDereference *Instance : Instances) {
      if (Instance->Patterns.empty())
        continue;
      AddressCost Cost =
          estimateAddressCost(Remap, *Form, Instance->Patterns[TestsShape]);
      Result.Cost +=
          (Cost.InstructionCount + (Cost.KeepsVectors ? 0 : LostVectorCost)) *
          std::pow(TripCount, Instance->LoopDepth);
    }
    Result.FormById[Id] = std::move(*Form);
  }
  return Result;
}

RemapForms chooseForms(RemapEvidence &Evidence, const DevicePassPlan &Plan) {
  std::map<unsigned, InstancesById> SitesByTarget;
  for (const TaggedDereference &Instance : Evidence.Dereferences)
    SitesByTarget[Instance.Target][Instance.Id].push_back(&Instance);
  RemapForms Result;
  for (const auto &[Target, Sites] : SitesByTarget) {
    const IndexRemap &Remap = Plan.Targets[Target - 1].Remap;
    std::optional<TargetForms> Forms =
        findTargetForms(Sites, Remap, Plan, false);
    if (auto GuardedForms = findTargetForms(Sites, Remap, Plan, true);
        GuardedForms && (!Forms || GuardedForms->Cost < Forms->Cost)) {
      Forms = std::move(GuardedForms);
      Result.GuardedTargets.insert(Target);
    }
    if (!Forms) {
      Evidence.SplittingTargets.insert(Target);
      continue;
    }
    for (unsigned Id : make_first_range(Sites))
      if (const AddressForm &Form = Result.Forms[{Id, Target}] =
              Forms->FormById[Id];
          Form.Tag == AddressForm::Checked)
        Result.CheckedTargets.insert(Target);
  }
  return Result;
}

} // namespace smemfold
