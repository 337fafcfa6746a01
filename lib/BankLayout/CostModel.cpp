//===- CostModel.cpp - The cycles that a remap saves ----------------------===//

#include "CostModel.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/GlobalVariable.h"
#include <cmath>
#include <numeric>

using namespace llvm;

namespace smemfold {

/// Less than CyclesPerInstruction, since they overlap with the wavefronts.
constexpr double CyclesPerAddressInstruction = 0.2;
/// The share of one profile's cycles that a remap may add.
constexpr double MaxLoss = 0.005;

CostModel::CostModel(const CheckContext &Context, const VariableUse &Use,
                     ArrayRef<BlockProfile> Profiles)
    : Context(Context), Use(Use), Profiles(Profiles) {
  const GlobalVariable &Global = Context.getGlobal(Use);
  Type *Element = Global.getValueType();
  for (; Element->isArrayTy(); Element = Element->getArrayElementType())
    Array.Extents.insert(Array.Extents.begin(),
                         static_cast<int64_t>(Element->getArrayNumElements()));
  Array.ElementBytes =
      static_cast<int64_t>(Global.getDataLayout().getTypeAllocSize(Element));
  // A struct of arrays is remapped as words.
  if (Array.Extents.empty()) {
    Array.Extents = {Array.ElementBytes};
    Array.ElementBytes = std::gcd<int64_t>(Array.ElementBytes, WordBytes);
    Array.Extents[0] /= Array.ElementBytes;
  }
  if (Global.isDeclaration())
    Array.Extents.back() = 0;

  for (auto [Index, Profile] : enumerate(Profiles)) {
    for (auto [Max, Extent] : zip(MaxShape, Profile.Shape))
      Max = std::max(Max, Extent);
    for (const AccessProfile &Access : Profile.Accesses) {
      if (Access.Variable != Use.Id)
        continue;
      SampledAccess &Entry = Accesses.emplace_back(
          Index, &Access, sumWavefronts(Access.getRequests()), 0);
      for (const WarpRequest &Warp : Access.getRequests())
        Entry.MinWavefronts +=
            Warp.Weight * smemfold::countWavefronts(Warp).MinWavefrontCount;
      DeclaredCost += normaliseCycles(
          Entry.DeclaredWavefronts - Entry.MinWavefronts, Index);
      VectorWidth = std::max(VectorWidth, Access.VectorWidth);
    }
  }
  std::ranges::stable_sort(Accesses, {}, [](const SampledAccess &Access) {
    return Access.MinWavefronts - Access.DeclaredWavefronts;
  });
}

double CostModel::normaliseCycles(double Cycles, size_t Profile) const {
  return Cycles / Profiles[Profile].getCycles() /
         static_cast<double>(Profiles.size());
}

std::set<int64_t> CostModel::findLaneStrides() const {
  constexpr size_t MaxStrides = 4;
  std::set<int64_t> Strides;
  for (const SampledAccess &Access : Accesses)
    for (const WarpRequest &Warp : Access.Requests->getRequests())
      for (auto [A, B] : zip(Warp.Lanes, drop_begin(Warp.Lanes)))
        // Lane 0 of the next row of threads is compared with the first lane.
        for (LaneAccess From : {A, Warp.Lanes.front()})
          if (int64_t Stride = std::abs(int64_t{B.Offset} - From.Offset);
              Access.DeclaredWavefronts > Access.MinWavefronts &&
              AbsoluteDifference(A.Offset, B.Offset) > MaxVectorBytes &&
              Stride > MaxVectorBytes && Strides.size() < MaxStrides &&
              none_of(Strides, [&](int64_t Known) {
                return Stride % Known == 0 && Stride / Known < BankCount &&
                       From.Thread != A.Thread;
              }))
            Strides.insert(Stride);
  return Strides;
}

double CostModel::countWavefronts(const SampledAccess &Access,
                                  const IndexRemap &Remap,
                                  bool KeepsVectors) const {
  const AccessProfile &Requests = *Access.Requests;
  KeepsVectors &=
      Requests.VectorWidth && Remap.preservesAlignment(Requests.VectorWidth);
  double Count = 0, MinCount = 0;
  for (const WarpRequest &Warp :
       KeepsVectors ? Requests.Vectors : Requests.Scalars) {
    BankConflict Conflict = smemfold::countWavefronts(Warp, Remap);
    Count += Warp.Weight * Conflict.WavefrontCount;
    MinCount += Warp.Weight * Conflict.MinWavefrontCount;
  }
  // A gain on pseudo-random data counts only if no conflict remains.
  if ((Requests.Traits & ConcreteValue::ThreadData) && Count > MinCount)
    return std::max(Count, Access.DeclaredWavefronts);
  return Count;
}

/// Among remaps of equal speed, a small and simple one is preferred.
double CostModel::getPenalty(const IndexRemap &Remap) const {
  double Growth = static_cast<double>(Remap.Bytes - Array.getBytes()) /
                  static_cast<double>(std::max<int64_t>(Array.getBytes(), 1));
  return (Growth > 0 ? 0.002 : 0) + 0.01 * Growth +
         0.0001 * static_cast<double>(Remap.Digits.size()) +
         (Remap.SwizzleFactor > 1 ? 0.002 : 0);
}

/// Returns the paddings, permutations and swizzles that are best for an evenly
/// spaced sample of the requests, best first.
std::vector<IndexRemap>
CostModel::screenRemaps(const std::set<IndexRemap> &Remaps) const {
  constexpr unsigned SampleSize = 24, MaxRemapsPerFamily = 24;
  double TotalCost = 0, Position = 0.5;
  for (const SampledAccess &Access : Accesses)
    TotalCost += normaliseCycles(Access.DeclaredWavefronts, Access.Profile);
  std::vector<WarpRequest> Requests;
  for (const SampledAccess &Access : Accesses)
    for (const WarpRequest &Warp : Access.Requests->getRequests()) {
      // Requests are drawn in proportion to their wavefronts.
      double Wavefronts = smemfold::countWavefronts(Warp).WavefrontCount;
      Position += normaliseCycles(Warp.Weight * Wavefronts, Access.Profile) /
                  TotalCost * SampleSize;
      double DrawCount = std::floor(Position);
      Position -= DrawCount;
      if (DrawCount > 0)
        Requests.emplace_back(Warp).Weight =
            DrawCount * TotalCost / SampleSize / Wavefronts;
    }
  std::multimap<double, const IndexRemap *> RemapsByCost;
  for (const IndexRemap &Remap : Remaps)
    RemapsByCost.emplace(sumWavefronts(Requests, Remap) + getPenalty(Remap) +
                             (Remap.preservesAlignment(VectorWidth) ? 0 : 0.01),
                         &Remap);
  std::vector<IndexRemap> Result;
  std::map<std::pair<bool, bool>, unsigned> FamilySizes;
  for (const IndexRemap *Remap : make_second_range(RemapsByCost))
    if (++FamilySizes[{Remap->IsSwizzled,
                       std::cmp_greater(Remap->Bytes, Array.getBytes())}] <=
        MaxRemapsPerFamily)
      Result.push_back(*Remap);
  return Result;
}

/// Returns whether the wavefronts alone cost \p Limit, which is quick to find.
bool CostModel::exceedsCost(const IndexRemap &Remap, double Limit) const {
  return any_of(Accesses, [&](const SampledAccess &Access) {
    Limit -= normaliseCycles(countWavefronts(Access, Remap, true) -
                                 Access.MinWavefronts,
                             Access.Profile);
    return Limit <= 0;
  });
}

/// Returns nullopt if \p Remap splits an access, or slows one profile down.
std::optional<double> CostModel::computeCost(const IndexRemap &Remap,
                                             bool TestsShape) const {
  // The cycles that each profile gains, or loses if positive.
  SmallVector<double> Changes;
  for (const BlockProfile &Profile : Profiles)
    Changes.push_back(TestsShape ? Profile.WarpCount * ShapeTestCost *
                                       CyclesPerAddressInstruction
                                 : 0);
  DenseMap<unsigned, AddressCost> CostByNode;
  for (const auto &[N, NodePatterns] : PatternsByNode) {
    const AccessPattern &Pattern = NodePatterns[TestsShape];
    std::optional<AddressForm> Form = findAddressForm(Remap, Pattern);
    if (!Form)
      return std::nullopt;
    AddressCost Cost = CostByNode[N] =
        estimateAddressCost(Remap, *Form, Pattern);
    for (auto [Change, Profile] : zip(Changes, Profiles))
      if (Profile.UnsampledNodes.test(N))
        Change +=
            Profile.ExecutionCounts.lookup(Context.Model.Graph[N].getBlock()) *
            Cost.InstructionCount * CyclesPerAddressInstruction;
  }
  for (const SampledAccess &Access : Accesses) {
    const AccessProfile &Requests = *Access.Requests;
    AddressCost Cost = CostByNode[Requests.Node];
    bool KeepsVectors = Cost.KeepsVectors && Requests.VectorWidth &&
                        Remap.preservesAlignment(Requests.VectorWidth);
    // A vector needs one address.
    Changes[Access.Profile] +=
        countWavefronts(Access, Remap, KeepsVectors) -
        Access.DeclaredWavefronts +
        sumWeights(KeepsVectors ? Requests.Vectors : Requests.Scalars) *
            Cost.InstructionCount * CyclesPerAddressInstruction;
  }
  double Cost = DeclaredCost;
  for (auto [Index, Change] : enumerate(Changes)) {
    if (Change > MaxLoss * Profiles[Index].getCycles())
      return std::nullopt;
    Cost += normaliseCycles(Change, Index);
  }
  return Cost;
}

RemapOption CostModel::createOption(const IndexRemap &Remap) const {
  const GlobalVariable &Global = Context.getGlobal(Use);
  RemapOption Option{.Symbol =
                         Global.isDeclaration() ? "" : Global.getName().str(),
                     .Name = Context.getName(Use),
                     .Remap = Remap,
                     .Align = std::max(VectorWidth, WordBytes),
                     .MaxShape = MaxShape};
  double Before = 0, After = 0;
  for (const SampledAccess &Access : Accesses) {
    if (Access.Profile != 0)
      continue;
    Before += Remap.Digits.empty() ? countWavefronts(Access, Remap, false)
                                   : Access.DeclaredWavefronts;
    After += countWavefronts(Access, Remap, true);
  }
  Option.WavefrontsBefore = std::llround(Before);
  Option.WavefrontsAfter = std::llround(After);
  if (Remap.Digits.empty()) {
    Option.Description =
        "declare it with __align__(" + utostr(VectorWidth) + ")";
  } else {
    Option.AddedBytes = Remap.Bytes - Array.getBytes();
    Option.Description = describeRemap(Remap, Array, Option.Name);
  }
  return Option;
}

std::vector<RemapOption> CostModel::findRemaps(double MinSaving,
                                               double &Saving) {
  if (DeclaredCost < MinSaving || !collectPatterns())
    return {};
  // The best of all remaps, of those that add no bytes, and of those that also
  // keep elements and vectors whole. The plan or the proof can reject the first
  // two.
  std::array<std::pair<double, const IndexRemap *>, 3> Best;
  Best.fill({DeclaredCost - MinSaving, nullptr});
  std::vector<IndexRemap> Remaps =
      screenRemaps(enumerateRemaps(Array, RequiredAlign, findLaneStrides()));
  for (const IndexRemap &Remap : Remaps) {
    size_t ClassCount = std::cmp_greater(Remap.Bytes, Array.getBytes()) ? 1
                        : Remap.Digits[0].Extent % Array.ElementBytes != 0 ||
                                !Remap.preservesAlignment(VectorWidth)
                            ? 2
                            : 3;
    double Penalty = getPenalty(Remap);
    if (exceedsCost(Remap, Best[ClassCount - 1].first - Penalty))
      continue;
    for (bool TestsShape : {false, true})
      if (std::optional<double> Cost = computeCost(Remap, TestsShape))
        for (auto &Entry : MutableArrayRef(Best).take_front(ClassCount))
          if (*Cost + Penalty < Entry.first)
            Entry = {*Cost + Penalty, &Remap};
  }
  std::vector<RemapOption> Options;
  for (const IndexRemap *Remap : make_second_range(Best))
    if (Remap && (Options.empty() || Options.back().Remap != *Remap))
      Options.push_back(createOption(*Remap));
  Saving = Options.empty() ? 0 : DeclaredCost - Best[0].first;
  return Options;
}

std::optional<RemapOption> CostModel::findAlignment(double MinSaving) const {
  const GlobalVariable &Global = Context.getGlobal(Use);
  if (Global.isDeclaration() ||
      VectorWidth <= Global.getAlign().valueOrOne().value())
    return std::nullopt;
  double Saving = 0;
  for (const SampledAccess &Access : Accesses)
    Saving += normaliseCycles(countWavefronts(Access, {}, false) -
                                  Access.DeclaredWavefronts,
                              Access.Profile);
  return Saving < MinSaving ? std::nullopt : std::optional(createOption({}));
}

} // namespace smemfold
