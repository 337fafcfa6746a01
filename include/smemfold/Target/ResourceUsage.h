//===- ResourceUsage.h - Resource usage of a compiled kernel ----*- C++ -*-===//

#ifndef SMEMFOLD_TARGET_RESOURCEUSAGE_H
#define SMEMFOLD_TARGET_RESOURCEUSAGE_H

#include <cstdint>

namespace smemfold {

inline constexpr unsigned WarpSize = 32;

/// The values that `ptxas -v` prints for a kernel.
struct ResourceUsage {
  uint64_t SharedBytes = 0;
  unsigned Registers = 0;
  uint64_t SpillBytes = 0;  ///< Spill stores plus spill loads.
  bool IsOverLimit = false; ///< Rejected: "uses too much shared data".
  unsigned Barriers = 1;    ///< Hardware barriers, including named barriers.
};

} // namespace smemfold

#endif // SMEMFOLD_TARGET_RESOURCEUSAGE_H
