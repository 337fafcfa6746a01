//===- Banks.cpp - Wavefronts of one warp's access ------------------------===//

#include "smemfold/BankLayout/Banks.h"
#include "smemfold/Target/ResourceUsage.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include <ranges>

using namespace llvm;

namespace smemfold {

static unsigned getLanesPerWavefront(const WarpRequest &Warp) {
  unsigned Lanes = WarpSize / divideCeil(Warp.Width, WordBytes);
  if (Lanes == WarpSize || !Warp.IsLoad)
    return Lanes;
  std::array<std::optional<unsigned>, WarpSize> Offsets;
  for (const LaneAccess &Lane : Warp.Lanes)
    Offsets[Lane.Thread % WarpSize] = Lane.Offset;
  auto HasPairsAt = [&](unsigned Distance) {
    return all_of(Warp.Lanes, [&](const LaneAccess &Lane) {
      return Offsets[(Lane.Thread % WarpSize) ^ Distance].value_or(
                 Lane.Offset) == Lane.Offset;
    });
  };
  return HasPairsAt(1) || HasPairsAt(2) ? 2 * Lanes : Lanes;
}

BankConflict countWavefronts(const WarpRequest &Warp, const IndexRemap &Remap) {
  BankConflict Result{.Width = Warp.Width};
  auto Offsets =
      map_to_vector<WarpSize>(Warp.Lanes, std::mem_fn(&LaneAccess::Offset));
  Remap.mapOffsets(Offsets);
  unsigned GroupMask = -getLanesPerWavefront(Warp);
  auto IsSameGroup = [&](LaneAccess A, LaneAccess B) {
    return ((A.Thread ^ B.Thread) & GroupMask) == 0;
  };
  for (auto Group : Warp.Lanes | std::views::chunk_by(IsSameGroup)) {
    // Vectors are aligned, so their first words determine all conflicts.
    SmallVector<unsigned, WarpSize> Words;
    std::array<uint8_t, BankCount> WordCounts{};
    std::array<uint8_t, BankCount> FirstLanes{};
    unsigned MaxWordCount = 0;
    for (const LaneAccess &Lane : Group) {
      size_t Index = &Lane - Warp.Lanes.data();
      unsigned Word = Offsets[Index] / WordBytes;
      unsigned Bank = Word % BankCount;
      if (WordCounts[Bank] != 0 && is_contained(Words, Word))
        continue;
      Words.push_back(Word);
      MaxWordCount = std::max<unsigned>(MaxWordCount, ++WordCounts[Bank]);
      if (WordCounts[Bank] == 1)
        FirstLanes[Bank] = Index;
      else if (Result.Degree == 1)
        Result.ConflictingLanes = {Warp.Lanes[FirstLanes[Bank]], Lane};
      Result.Degree = std::max(Result.Degree, MaxWordCount);
    }
    Result.WavefrontCount += MaxWordCount;
    ++Result.MinWavefrontCount;
  }
  return Result;
}

} // namespace smemfold
