//===- Occupancy.h - Blocks per multiprocessor ------------------*- C++ -*-===//

#ifndef SMEMFOLD_TARGET_OCCUPANCY_H
#define SMEMFOLD_TARGET_OCCUPANCY_H

#include "llvm/ADT/StringRef.h"
#include <optional>
#include <vector>

namespace smemfold {

struct Occupancy {
  /// Zero if a block exceeds a limit.
  unsigned BlocksPerSm = 0;
  /// The resources that limit BlocksPerSm: "shared memory",
  /// "registers", "warps", "blocks" or "barriers".
  std::vector<llvm::StringRef> LimitedBy;
  /// The smallest reduction in shared memory that increases BlocksPerSm, if
  /// any.
  std::optional<uint64_t> BytesToNextStep;
};

/// Assumes the default cache configuration. \p SharedBytes is static plus
/// dynamic, with the opt-in above 48 KB. Returns nullopt if \p Arch is unknown.
std::optional<Occupancy> computeOccupancy(llvm::StringRef Arch,
                                          unsigned ThreadCount,
                                          unsigned RegisterCount,
                                          uint64_t SharedBytes,
                                          unsigned BarrierCount = 1);

} // namespace smemfold

#endif // SMEMFOLD_TARGET_OCCUPANCY_H
