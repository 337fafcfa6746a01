//===- BankAnalysis.cpp - Choosing remaps by cost -------------------------===//

#include "smemfold/BankLayout/BankAnalysis.h"
#include "CostModel.h"
#include "smemfold/IR/InlineAssembly.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/InstIterator.h"
#include <ranges>

using namespace llvm;

namespace smemfold {

/// Shares of a block's estimated cycles: the least that is worth a change to a
/// kernel, and to one more of its variables.
constexpr double MinKernelSaving = 0.04, MinVariableSaving = 0.01;
constexpr size_t MaxSampledLaunches = 4;

/// Returns the largest shapes that match \p Known, where it is not 0, and that
/// keep every index within its dimension.
static std::vector<BlockShape> findPlausibleShapes(KernelModel &Model,
                                                   Profiler &Sampler,
                                                   BlockShape Known,
                                                   unsigned MaxThreads) {
  std::set<unsigned> Extents{4, 8, 16, 32, 64};
  for (const VariableUse &Use : Model.Variables)
    for (Type *Array = Model.Module.Variables[Use.Id]->getValueType();
         Array->isArrayTy(); Array = Array->getArrayElementType())
      // An extent that is close to a power of two has padding or a halo.
      if (uint64_t Extent = Array->getArrayNumElements();
          Extent < 64 && Extent - bit_floor(Extent) > bit_floor(Extent) / 4)
        Extents.insert(Extent);
  std::array<std::set<unsigned>, 3> Choices{{{1}, {1}, {1}}};
  for (const Instruction &I : instructions(*Model.Kernel))
    if (std::string Register = getSpecialRegister(I);
        Register == "tid.y" || Register == "tid.z")
      Choices[0] = Choices[Register.back() - 'x'] = Extents;
  if (Choices[0].size() == 1)
    Choices[0] = {32, 64, 128, 256, 512, 1024};
  for (auto [Choice, Extent] : zip(Choices, Known))
    if (Extent != 0)
      Choice = {Extent};

  std::vector<BlockShape> Shapes;
  for (auto [X, Y, Z] :
       std::views::cartesian_product(Choices[0], Choices[1], Choices[2]) |
           std::views::reverse) {
    auto ContainsShape = [&](const BlockShape &Larger) {
      return X <= Larger[0] && Y <= Larger[1] && Z <= Larger[2];
    };
    if (X * Y * Z <= (MaxThreads ? MaxThreads : MaxBlockShape[0]) &&
        none_of(Shapes, ContainsShape) && Sampler.fitsArrays({X, Y, Z}))
      Shapes.push_back({X, Y, Z});
  }
  return Shapes;
}

static VariableConflicts findConflicts(const VariableUse &Use,
                                       const BlockProfile &Profile,
                                       bool HasRemap) {
  VariableConflicts Result{Use.Id};
  for (const AccessProfile &Access : Profile.Accesses) {
    // Data may cause no conflict at all, unless a remap shows a pattern.
    if (Access.Variable != Use.Id ||
        (!HasRemap &&
         Access.Traits & (ConcreteValue::Data | ConcreteValue::Unbounded)))
      continue;
    for (const WarpRequest &Warp : Access.getRequests())
      if (BankConflict Conflict = countWavefronts(Warp); Conflict.Degree > 1)
        if (BankConflict &MaxConflict = Result.ConflictByNode[Access.Node];
            Conflict.WavefrontCount > MaxConflict.WavefrontCount)
          MaxConflict = Conflict;
  }
  return Result;
}

BankAnalysis analyseBanks(KernelModel &Model, ArrayRef<LaunchConfig> Launches,
                          unsigned MaxThreads) {
  BankAnalysis Result;
  CheckContext Context(Model, std::nullopt);
  if (Context.Variables.empty())
    return Result;
  Profiler Sampler(Model, /*IsOptimised=*/false);
  for (const LaunchConfig &Launch :
       Launches.empty() ? std::vector<LaunchConfig>(1) : Launches.vec())
    for (BlockShape Shape :
         is_contained(Launch.Shape, 0U)
             ? findPlausibleShapes(Model, Sampler, Launch.Shape, MaxThreads)
             : std::vector{Launch.Shape})
      Result.Launches.push_back({Shape, Launch.Arguments});
  // Each shape comes before a second launch with the same shape.
  std::set<BlockShape> Shapes;
  for (const LaunchConfig &Launch : std::exchange(Result.Launches, {}))
    Result.Launches.insert(Shapes.insert(Launch.Shape).second
                               ? Result.Launches.begin() + std::ssize(Shapes) -
                                     1
                               : Result.Launches.end(),
                           Launch);
  if (Shapes.empty() || Shapes.size() > 2 * MaxSampledLaunches)
    return {};
  Result.Launches.resize(std::min(Result.Launches.size(),
                                  std::max(Shapes.size(), MaxSampledLaunches)));
  std::vector<BlockProfile> Profiles;
  for (const LaunchConfig &Launch : Result.Launches)
    append_range(Profiles, Sampler.profileLaunch(Launch));

  BitVector UncertainNodes = Profiles[0].UnsampledNodes;
  for (const AccessProfile &Access : Profiles[0].Accesses)
    if (Access.Traits & (ConcreteValue::Data | ConcreteValue::Unbounded))
      UncertainNodes.set(Access.Node);
  append_range(Result.UncertainNodes, UncertainNodes.set_bits());

  double TotalSaving = 0, TotalConflictCost = 0;
  std::vector<RemapOption> Alignments;
  for (const VariableUse &Use : Context.Variables) {
    CostModel Costs(Context, Use, Profiles);
    double Saving = 0;
    std::vector<RemapOption> Options =
        Costs.findRemaps(MinVariableSaving, Saving);
    TotalSaving += Saving;
    append_range(Result.Options, Options);
    if (std::optional<RemapOption> Option =
            Costs.findAlignment(MinKernelSaving))
      Alignments.push_back(*Option);
    if (Costs.getConflictCost() < MinVariableSaving)
      continue;
    TotalConflictCost += Costs.getConflictCost();
    Result.Conflicts.push_back(
        findConflicts(Use, Profiles[0], !Options.empty()));
    Result.Conflicts.back().Options = std::move(Options);
  }
  if (TotalConflictCost < MinKernelSaving)
    Result.Conflicts.clear();
  if (TotalSaving < MinKernelSaving)
    Result.Options.clear();
  append_range(Result.Options, Alignments);
  return Result;
}

} // namespace smemfold
