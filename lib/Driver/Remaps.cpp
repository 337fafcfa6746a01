//===- Remaps.cpp - Limits and checks of a kernel's remaps ----------------===//

#include "DevicePassState.h"
#include "smemfold/BankLayout/BankAnalysis.h"
#include "smemfold/Support/Debug.h"
#include "smemfold/Target/Occupancy.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <ranges>

using namespace llvm;

namespace smemfold {

uint64_t findPaddedLimit(const DevicePassState &State,
                         const KernelState &Kernel, uint64_t Bytes) {
  // Static bytes reduce what a launch can give as dynamic bytes.
  if ((Kernel.Ptx && Kernel.Ptx->UsesExternShared) ||
      any_of(State.Source.Functions[Kernel.Function].Launches,
             std::mem_fn(&LaunchConfig::HasDynamicBytes)))
    return Bytes;
  ResourceUsage Usage = createKernelResult(State, Kernel)
                            .MeasuredBefore.value_or(ResourceUsage());
  auto KeepsBlocks = [&](uint64_t PaddedBytes) {
    return all_of(Kernel.SampledLaunches, [&](const LaunchConfig &Launch) {
      auto GetBlocks = [&](uint64_t SharedBytes) {
        return computeOccupancy(State.Pass.Arch, product_of(Launch.Shape),
                                Usage.Registers, SharedBytes, Usage.Barriers)
            .transform(
                [](const Occupancy &Limit) { return Limit.BlocksPerSm; });
      };
      return GetBlocks(Bytes) && GetBlocks(PaddedBytes) == GetBlocks(Bytes);
    });
  };
  // Until the registers are known, any padding may be free.
  if (!State.Original)
    return std::max(Bytes, PortableStaticLimit);
  auto Sizes =
      std::views::iota(Bytes + 1, std::max(Bytes, PortableStaticLimit) + 1);
  return Bytes +
         (std::ranges::partition_point(Sizes, KeepsBlocks) - Sizes.begin());
}

Constraints rejectRemaps(const DevicePassState &State, size_t Index,
                         RemapObstacle Obstacle) {
  Constraints Violations;
  for (unsigned Option :
       make_first_range(State.Plan.Kernels[Index].SelectedRemaps))
    // The other remaps of a variable are predicted to gain even less.
    Violations.push_back({.Action = Obstacle == RemapObstacle::NoGain
                                        ? Constraint::RejectVariableRemaps
                                        : Constraint::RejectRemap,
                          .Kernel = Index,
                          .Value = Option,
                          .Obstacle = Obstacle});
  return Violations;
}

Constraints rejectTargets(const DevicePassState &State,
                          const std::set<unsigned> &Targets,
                          Constraint::Kind Action) {
  Constraints Violations;
  for (auto [Index, Kernel] : enumerate(State.Plan.Kernels))
    for (auto [Option, Target] : Kernel.SelectedRemaps)
      if (Targets.contains(Target))
        Violations.push_back({.Action = Action,
                              .Kernel = Index,
                              .Value = Option,
                              .Obstacle = RemapObstacle::NotProved});
  return Violations;
}

Expected<std::map<size_t, double>> estimateSpeedups(DevicePassState &State) {
  using CyclesByKernel = std::map<size_t, std::vector<double>>;
  std::map<size_t, double> Speedups;
  for (auto [Index, Plan] : enumerate(State.Plan.Kernels))
    if (any_of(make_second_range(Plan.SelectedRemaps), std::identity()))
      Speedups[Index] = 0;
  auto AddCycles = [&](CyclesByKernel &Cycles, StringRef Ptx) -> Error {
    auto IsUserFile = [](StringRef) { return true; };
    TaggedCodeOptions Options{.IsRelocatable = State.Pass.IsRelocatable,
                              .IsUserFile = IsUserFile,
                              .IsOptimised = true};
    StringMap<size_t> IndexByName;
    for (size_t Index : make_first_range(Speedups))
      if (!Cycles.contains(Index))
        IndexByName[getPortableName(State.Kernels[Index].Ptx->Symbol)] = Index;
    if (IndexByName.empty())
      return Error::success();
    Options.ExtraKernels.insert_range(IndexByName.keys());
    Options.VisitModel = [&](const TaggedKernel &Kernel, KernelModel &Model) {
      size_t Index = IndexByName.at(getPortableName(Kernel.Symbol));
      for (const LaunchConfig &Launch : State.Kernels[Index].SampledLaunches)
        Cycles[Index].push_back(estimateCycles(Model, Launch));
    };
    return analyseTaggedCode(Ptx, Options).takeError();
  };
  CyclesByKernel RewrittenCycles;
  if (Error E = AddCycles(State.OriginalCycles, State.Original->Text))
    return E;
  if (Error E = AddCycles(RewrittenCycles, State.Rewritten->Text))
    return E;

  constexpr double MaxSlowdown = 0.99;
  for (const auto &[Index, Cycles] : RewrittenCycles) {
    std::vector<double> Ratios;
    for (auto [Before, After] : zip(State.OriginalCycles[Index], Cycles))
      Ratios.push_back(Before / After);
    printAfter(Stage::Plan, "speed-ups of " + State.Kernels[Index].Ptx->Symbol,
               formatv("{0}", iterator_range(Ratios)));
    if (!Ratios.empty() && std::ranges::min(Ratios) >= MaxSlowdown)
      Speedups[Index] = sum_of(Ratios) / static_cast<double>(Ratios.size());
  }
  return Speedups;
}

std::vector<RemapResult> describeRemaps(const KernelPlan &Kernel) {
  // For each variable: its preferred option, and the applied one.
  std::vector<RemapResult> Results;
  StringSet<> Symbols;
  for (auto [Index, Option] : enumerate(Kernel.Remaps)) {
    bool IsApplied = Kernel.SelectedRemaps.contains(Index);
    // Padding is not the obstacle if a remap without it fails too.
    auto FailsToo = [&](const RemapOption &Other) {
      return Other.Symbol == Option.Symbol && Other.AddedBytes == 0 &&
             Other.Obstacle != RemapObstacle::None;
    };
    if (Option.Obstacle == RemapObstacle::NeedsBytes &&
        Option.AddedBytes != 0 && any_of(Kernel.Remaps, FailsToo))
      continue;
    if (IsApplied || (Option.Obstacle != RemapObstacle::None &&
                      Symbols.insert(Option.Symbol).second))
      Results.push_back({Option.Name, Option.Description, Option.AddedBytes,
                         Option.WavefrontsBefore, Option.WavefrontsAfter,
                         Option.Obstacle});
    if (IsApplied)
      Symbols.insert(Option.Symbol);
  }
  return Results;
}

} // namespace smemfold
