//===- Layout.h - Offset assignment for interfering items -------*- C++ -*-===//

#ifndef SMEMFOLD_LAYOUT_LAYOUT_H
#define SMEMFOLD_LAYOUT_LAYOUT_H

#include <cstdint>
#include <vector>

namespace smemfold {

/// Blocks of bytes, and the pairs of them that may not overlap.
class LayoutProblem {
public:
  struct Item {
    uint64_t Size;
    uint64_t Align; ///< A power of two.
  };

  LayoutProblem() = default;
  explicit LayoutProblem(std::vector<Item> Items)
      : Items(std::move(Items)), Conflicts(size() * size()) {}

  void addConflict(unsigned A, unsigned B) {
    Conflicts[A * size() + B] = Conflicts[B * size() + A] = A != B;
  }
  bool hasConflict(unsigned A, unsigned B) const {
    return Conflicts[A * size() + B] != 0;
  }
  size_t size() const { return Items.size(); }

  std::vector<Item> Items;

private:
  std::vector<uint8_t> Conflicts;
};

struct Layout {
  std::vector<uint64_t> Offsets;
  uint64_t Size = 0;
};

/// Items that all conflict with one another. No layout is smaller than Size.
struct Clique {
  std::vector<unsigned> Items;
  uint64_t Size = 0;
};

/// Searches return their best result after approximately this many steps.
inline constexpr uint64_t DefaultStepBudget = 20'000'000;

/// Returns the smallest layout, unless \p StepBudget is exhausted first.
/// Deterministic. Among layouts of equal size, prefers offsets that are
/// multiples of 16, which lets nvcc use vector loads and stores.
Layout findLayout(const LayoutProblem &Problem,
                  uint64_t StepBudget = DefaultStepBudget);

/// Returns the maximum-weight clique, unless \p StepBudget is exhausted first.
Clique findMaxWeightClique(const LayoutProblem &Problem,
                           uint64_t StepBudget = DefaultStepBudget);

/// Checks alignment, size and conflicts. Shares no code with the search.
bool isValidLayout(const LayoutProblem &Problem, const Layout &Result);

} // namespace smemfold

#endif // SMEMFOLD_LAYOUT_LAYOUT_H
