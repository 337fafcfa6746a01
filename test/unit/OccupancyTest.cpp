//===- OccupancyTest.cpp --------------------------------------------------===//

#include "smemfold/Target/Occupancy.h"
#include "gmock/gmock.h"
#include <random>

using namespace smemfold;
using testing::ElementsAre;

namespace {

unsigned getBlocksPerSm(llvm::StringRef Arch, unsigned ThreadCount,
                        unsigned RegisterCount, uint64_t Bytes) {
  return computeOccupancy(Arch, ThreadCount, RegisterCount, Bytes)
      .value()
      .BlocksPerSm;
}

TEST(Occupancy, NamesTheLimitingResource) {
  auto GetLimits = [](unsigned ThreadCount, unsigned RegisterCount,
                      uint64_t Bytes) {
    return computeOccupancy("sm_90", ThreadCount, RegisterCount, Bytes)
        ->LimitedBy;
  };
  EXPECT_THAT(GetLimits(256, 16, 49152), ElementsAre("shared memory"));
  EXPECT_THAT(GetLimits(256, 128, 1024), ElementsAre("registers"));
  EXPECT_THAT(GetLimits(256, 16, 1024), ElementsAre("warps"));
  EXPECT_THAT(GetLimits(32, 16, 1024), ElementsAre("blocks"));
}

TEST(Occupancy, NamedBarriersAreAResourceToo) {
  EXPECT_EQ(computeOccupancy("sm_90", 64, 16, 1024, 3)->BlocksPerSm, 21U);
  Occupancy Result = computeOccupancy("sm_90", 96, 16, 1024, 16).value();
  EXPECT_EQ(Result.BlocksPerSm, 4U);
  EXPECT_THAT(Result.LimitedBy, ElementsAre("barriers"));
}

TEST(Occupancy, CountsReservedSharedMemorySinceAmpere) {
  EXPECT_EQ(getBlocksPerSm("sm_75", 64, 16, 32768), 2U);
  EXPECT_EQ(getBlocksPerSm("sm_86", 64, 16, 25600), 3U);
  EXPECT_EQ(getBlocksPerSm("sm_86", 64, 16, 25600 - 1024), 4U);
}

TEST(Occupancy, OneBlockFitsUpToTheOptInLimit) {
  for (auto [Arch, Kilobytes] : {std::pair("sm_75", 64U),
                                 {"sm_80", 163U},
                                 {"sm_89", 99U},
                                 {"sm_90a", 227U},
                                 {"sm_100f", 227U},
                                 {"sm_120", 99U}}) {
    // An older toolkit's calculator does not support the newest devices.
    if (llvm::StringRef(Arch).starts_with("sm_1") &&
        !computeOccupancy(Arch, 128, 32, 0))
      continue;
    EXPECT_EQ(getBlocksPerSm(Arch, 128, 32, Kilobytes * 1024), 1U) << Arch;
    EXPECT_EQ(getBlocksPerSm(Arch, 128, 32, Kilobytes * 1024 + 1), 0U) << Arch;
    EXPECT_EQ(getBlocksPerSm(Arch, 128, 32, uint64_t{1} << 32), 0U) << Arch;
  }
}

TEST(Occupancy, IsUnknownForOtherDevicesAndEmptyBlocks) {
  EXPECT_FALSE(computeOccupancy("sm_35", 128, 32, 0));
  EXPECT_FALSE(computeOccupancy("gfx90a", 128, 32, 0));
  EXPECT_FALSE(computeOccupancy("sm_90", 0, 32, 0));
}

TEST(Occupancy, TheNextStepIsTheSmallestSavingThatGainsABlock) {
  std::mt19937 Generator(1);
  for (int Iteration = 0; Iteration < 2000; ++Iteration) {
    const char *Arch = std::array{"sm_75", "sm_80", "sm_90"}[Generator() % 3];
    unsigned ThreadCount = 1 + Generator() % 1024,
             RegisterCount = 8 + Generator() % 100;
    uint64_t Bytes = Generator() % 100000;
    Occupancy Baseline =
        *computeOccupancy(Arch, ThreadCount, RegisterCount, Bytes);
    auto GetBlocksAfterSaving = [&](uint64_t BytesSaved) {
      return getBlocksPerSm(Arch, ThreadCount, RegisterCount,
                            Bytes - BytesSaved);
    };
    if (!Baseline.BytesToNextStep) {
      EXPECT_EQ(GetBlocksAfterSaving(Bytes), Baseline.BlocksPerSm);
      continue;
    }
    EXPECT_GT(GetBlocksAfterSaving(*Baseline.BytesToNextStep),
              Baseline.BlocksPerSm);
    EXPECT_EQ(GetBlocksAfterSaving(*Baseline.BytesToNextStep - 1),
              Baseline.BlocksPerSm);
  }
}

} // namespace
