#include "smemfold/Layout/Layout.h"
#include "gtest/gtest.h"
#include <random>

namespace smemfold {
namespace {

LayoutProblem makeRandomProblem(std::mt19937 &Generator, unsigned ItemCount,
                                unsigned MaxSize) {
  std::vector<LayoutProblem::Item> Items;
  Items.reserve(ItemCount);
  for (unsigned I = 0; I < ItemCount; ++I)
    Items.push_back(
        {1 + Generator() % MaxSize, uint64_t{1} << Generator() % 3});
  LayoutProblem Problem(Items);
  unsigned Density = 20 + Generator() % 70;
  for (unsigned A = 0; A < ItemCount; ++A)
    for (unsigned B = 0; B < A; ++B)
      if (Generator() % 100 < Density)
        Problem.addConflict(A, B);
  return Problem;
}

/// Returns true if the items fit in \p Size bytes, by exhaustive search.
bool canFitItems(const LayoutProblem &Problem, std::vector<uint64_t> &Offsets,
                 uint64_t Size) {
  unsigned I = Offsets.size();
  if (I == Problem.size())
    return true;
  auto [Bytes, Align] = Problem.Items[I];
  for (uint64_t Offset = 0; Offset + Bytes <= Size; Offset += Align) {
    bool IsFree = true;
    for (unsigned J = 0; J < I; ++J)
      IsFree &= !Problem.hasConflict(I, J) || Offset + Bytes <= Offsets[J] ||
                Offsets[J] + Problem.Items[J].Size <= Offset;
    Offsets.push_back(Offset);
    if (IsFree && canFitItems(Problem, Offsets, Size))
      return true;
    Offsets.pop_back();
  }
  return false;
}

TEST(Layout, MatchesBruteForce) {
  std::mt19937 Generator(1);
  for (unsigned Iteration = 0; Iteration < 1500; ++Iteration) {
    LayoutProblem Problem = makeRandomProblem(Generator, 1 + Iteration % 7, 5);
    Layout Result = findLayout(Problem);
    ASSERT_TRUE(isValidLayout(Problem, Result)) << Iteration;
    std::vector<uint64_t> Offsets;
    ASSERT_FALSE(canFitItems(Problem, Offsets, Result.Size - 1)) << Iteration;
  }
}

TEST(Layout, CliqueMatchesBruteForce) {
  std::mt19937 Generator(2);
  for (unsigned Iteration = 0; Iteration < 300; ++Iteration) {
    LayoutProblem Problem = makeRandomProblem(Generator, 9, 100);
    uint64_t MaxWeight = 0;
    for (unsigned SubsetMask = 0; SubsetMask < 512; ++SubsetMask) {
      uint64_t Weight = 0;
      bool IsClique = true;
      for (unsigned A = 0; A < 9; ++A) {
        if (!(SubsetMask >> A & 1))
          continue;
        Weight += Problem.Items[A].Size;
        for (unsigned B = 0; B < A; ++B)
          IsClique &= !(SubsetMask >> B & 1) || Problem.hasConflict(A, B);
      }
      MaxWeight = std::max(MaxWeight, IsClique ? Weight : 0);
    }
    ASSERT_EQ(findMaxWeightClique(Problem).Size, MaxWeight) << Iteration;
  }
}

TEST(Layout, IsSmallerThanFirstFitOnAChain) {
  LayoutProblem Problem({{1, 1}, {3, 1}, {2, 1}, {2, 1}, {3, 1}});
  for (unsigned I = 0; I < 4; ++I)
    Problem.addConflict(I, I + 1);
  EXPECT_EQ(findLayout(Problem).Size, 5U);
}

TEST(Layout, PrefersVectorAlignmentWhenItIsFree) {
  LayoutProblem Problem({{100, 4}, {100, 4}, {1024, 4}});
  Problem.addConflict(0, 1);
  Layout Result = findLayout(Problem);
  EXPECT_EQ(Result.Size, 1024U);
  EXPECT_EQ(Result.Offsets[0] % 16 + Result.Offsets[1] % 16, 0U);
}

TEST(Layout, IsValidWhenTheBudgetIsExhausted) {
  std::mt19937 Generator(3);
  LayoutProblem Problem = makeRandomProblem(Generator, 300, 4096);
  Layout Result = findLayout(Problem, 1000);
  EXPECT_TRUE(isValidLayout(Problem, Result));
  EXPECT_GE(Result.Size, findMaxWeightClique(Problem, 1000).Size);
}

TEST(Layout, CheckRejectsEachKindOfInvalidLayout) {
  LayoutProblem Problem({{8, 4}, {8, 4}});
  Problem.addConflict(0, 1);
  EXPECT_TRUE(isValidLayout(Problem, {{0, 8}, 16}));
  EXPECT_FALSE(isValidLayout(Problem, {{0, 4}, 16}));
  EXPECT_FALSE(isValidLayout(Problem, {{0, 9}, 20}));
  EXPECT_FALSE(isValidLayout(Problem, {{0, 8}, 15}));
  EXPECT_FALSE(isValidLayout(Problem, {{0}, 16}));
}

} // namespace
} // namespace smemfold
