//===- Clique.cpp - The lower bound on a layout's size --------------------===//

#include "smemfold/Layout/Layout.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include <span>

namespace smemfold {

Clique findMaxWeightClique(const LayoutProblem &Problem, uint64_t StepBudget) {
  Clique BestClique, CurrentClique;
  uint64_t StepCount = 0;
  // Tries each of Candidates, which all conflict with all of CurrentClique.
  auto ExtendClique = [&](this const auto &Self,
                          std::span<const unsigned> Candidates) -> void {
    if (CurrentClique.Size > BestClique.Size)
      BestClique = CurrentClique;
    uint64_t CandidateBytes = 0;
    for (unsigned I : Candidates)
      CandidateBytes += Problem.Items[I].Size;

    while (CurrentClique.Size + CandidateBytes > BestClique.Size &&
           StepCount < StepBudget) {
      unsigned SelectedItem = Candidates.front();
      uint64_t Size = Problem.Items[SelectedItem].Size;
      Candidates = Candidates.subspan(1);
      CandidateBytes -= Size;
      StepCount += Candidates.size() + 1;

      CurrentClique.Items.push_back(SelectedItem);
      CurrentClique.Size += Size;
      Self(llvm::filter_to_vector(Candidates, [&](unsigned I) {
        return Problem.hasConflict(SelectedItem, I);
      }));
      CurrentClique.Size -= Size;
      CurrentClique.Items.pop_back();
    }
  };

  auto ItemsBySize = llvm::to_vector(llvm::seq<unsigned>(Problem.size()));
  std::ranges::sort(ItemsBySize, std::greater(), [&](unsigned I) {
    return std::pair(Problem.Items[I].Size, ~I);
  });
  ExtendClique(ItemsBySize);
  std::ranges::sort(BestClique.Items);
  return BestClique;
}

} // namespace smemfold
