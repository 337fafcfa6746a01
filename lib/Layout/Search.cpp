//===- Search.cpp - Branch and bound over placement orders ----------------===//
//
// Any layout can be compacted until each item is at offset 0 or directly after
// an item that it conflicts with. So it suffices to search the orders of the
// items, placing each directly after the placed items that it conflicts with.
//
//===----------------------------------------------------------------------===//

#include "smemfold/Layout/Layout.h"
#include "llvm/Support/MathExtras.h"
#include <algorithm>
#include <numeric>
#include <tuple>

namespace smemfold {
namespace {

constexpr uint64_t VectorAlign = 16;

/// Returns item indices by descending alignment and size, to minimise padding.
std::vector<unsigned> sortByAlignmentAndSize(const LayoutProblem &Problem) {
  std::vector<unsigned> Order(Problem.size());
  std::ranges::iota(Order, 0U);
  std::ranges::sort(Order, std::greater(), [&](unsigned I) {
    auto [Size, Align] = Problem.Items[I];
    return std::tuple(Size % VectorAlign == 0, Align, Size, ~I);
  });
  return Order;
}

/// Assigns each item in \p Order the lowest offset without a conflict.
Layout computeFirstFit(const LayoutProblem &Problem,
                       const std::vector<unsigned> &Order) {
  Layout Result{std::vector<uint64_t>(Problem.size()), 0};
  std::vector<unsigned> ItemsByOffset;
  auto GetOffset = [&](unsigned I) { return Result.Offsets[I]; };
  for (unsigned I : Order) {
    auto [Size, Align] = Problem.Items[I];
    uint64_t Offset = 0;
    for (unsigned PlacedItem : ItemsByOffset) {
      if (GetOffset(PlacedItem) >= Offset + Size)
        break;
      if (Problem.hasConflict(I, PlacedItem))
        Offset = std::max(
            Offset,
            llvm::alignToPowerOf2(
                GetOffset(PlacedItem) + Problem.Items[PlacedItem].Size, Align));
    }
    Result.Offsets[I] = Offset;
    Result.Size = std::max(Result.Size, Offset + Size);
    ItemsByOffset.insert(
        std::ranges::upper_bound(ItemsByOffset, Offset, {}, GetOffset), I);
  }
  return Result;
}

class OrderSearch {
public:
  /// Stops as soon as it has a layout of at most \p TargetSize bytes.
  OrderSearch(const LayoutProblem &Problem, uint64_t TargetSize,
              uint64_t StepBudget)
      : Problem(Problem), Order(sortByAlignmentAndSize(Problem)),
        TargetSize(TargetSize), StepBudget(StepBudget),
        IsPlaced(Problem.size()), Offsets(Problem.size()),
        BestLayout(computeFirstFit(Problem, Order)) {}

  Layout findBestLayout() {
    std::vector<unsigned> InputOrder = Order;
    std::ranges::sort(InputOrder);
    if (Layout InputOrderLayout = computeFirstFit(Problem, InputOrder);
        InputOrderLayout.Size < BestLayout.Size)
      BestLayout = InputOrderLayout;
    if (!isFinished())
      placeItems(std::vector<uint64_t>(Problem.size()), {0, 0}, 0,
                 Problem.size());
    return BestLayout;
  }

private:
  /// An offset and a rank in Order. Positions ascend, so that each layout is
  /// visited once.
  using Position = std::pair<uint64_t, unsigned>;

  bool isFinished() const {
    return BestLayout.Size <= TargetSize || StepCount >= StepBudget;
  }

  /// Returns a lower bound on the final size: a greedy clique of unplaced items
  /// must be allocated consecutively from its minimum offset.
  uint64_t computeLowerBound(const std::vector<uint64_t> &MinOffsets,
                             uint64_t Start) {
    uint64_t Bound = 0;
    std::vector<unsigned> Members;
    for (unsigned Seed : Order) {
      if (IsPlaced[Seed])
        continue;
      Members.assign(1, Seed);
      uint64_t Base = std::max(MinOffsets[Seed], Start);
      uint64_t EndOffset = Base + Problem.Items[Seed].Size;
      for (unsigned I : Order) {
        StepCount += Members.size();
        if (IsPlaced[I] || std::max(MinOffsets[I], Start) < Base ||
            !std::ranges::all_of(
                Members, [&](unsigned M) { return Problem.hasConflict(I, M); }))
          continue;
        Members.push_back(I);
        EndOffset += Problem.Items[I].Size;
      }
      Bound = std::max(Bound, EndOffset);
      if (Bound >= BestLayout.Size || isFinished())
        break;
    }
    return Bound;
  }

  /// \p MinOffsets holds the lowest offset that each unplaced item can take.
  void placeItems(const std::vector<uint64_t> &MinOffsets, Position MinPosition,
                  uint64_t EndOffset, size_t UnplacedCount) {
    if (EndOffset >= BestLayout.Size)
      return;
    if (UnplacedCount == 0) {
      BestLayout = {Offsets, EndOffset};
      return;
    }
    if (computeLowerBound(MinOffsets, MinPosition.first) >= BestLayout.Size)
      return;

    std::vector<Position> Candidates;
    for (unsigned Rank = 0; Rank < Order.size(); ++Rank)
      if (Position Candidate(MinOffsets[Order[Rank]], Rank);
          !IsPlaced[Order[Rank]] && Candidate >= MinPosition)
        Candidates.push_back(Candidate);
    std::ranges::sort(Candidates);

    // A layout that skips an item which would end before Offset is not compact.
    uint64_t LowestEnd = UINT64_MAX;
    for (auto [Offset, Rank] : Candidates) {
      if (isFinished() || Offset > LowestEnd)
        return;
      unsigned I = Order[Rank];
      uint64_t End = Offset + Problem.Items[I].Size;
      LowestEnd = std::min(LowestEnd, End);
      std::vector<uint64_t> NextMinOffsets = MinOffsets;
      for (unsigned J = 0; J < Problem.size(); ++J)
        if (Problem.hasConflict(I, J))
          NextMinOffsets[J] =
              std::max(NextMinOffsets[J],
                       llvm::alignToPowerOf2(End, Problem.Items[J].Align));
      StepCount += Problem.size();
      IsPlaced[I] = true;
      Offsets[I] = Offset;
      placeItems(NextMinOffsets, {Offset, Rank}, std::max(EndOffset, End),
                 UnplacedCount - 1);
      IsPlaced[I] = false;
    }
  }

  const LayoutProblem &Problem;
  std::vector<unsigned> Order;
  uint64_t TargetSize;
  uint64_t StepBudget;
  uint64_t StepCount = 0;
  std::vector<bool> IsPlaced;
  std::vector<uint64_t> Offsets;
  Layout BestLayout;
};

} // namespace

Layout findLayout(const LayoutProblem &Problem, uint64_t StepBudget) {
  uint64_t Bound = findMaxWeightClique(Problem, StepBudget).Size;
  Layout SmallestLayout =
      OrderSearch(Problem, Bound, StepBudget).findBestLayout();

  LayoutProblem AlignedProblem = Problem;
  for (LayoutProblem::Item &Item : AlignedProblem.Items)
    if (Item.Size >= VectorAlign)
      Item.Align = std::max(Item.Align, VectorAlign);
  if (isValidLayout(AlignedProblem, SmallestLayout))
    return SmallestLayout;
  Layout Result =
      OrderSearch(AlignedProblem, SmallestLayout.Size, StepBudget / 8)
          .findBestLayout();
  return Result.Size <= SmallestLayout.Size ? Result : SmallestLayout;
}

} // namespace smemfold
