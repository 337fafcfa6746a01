//===- LaunchConfig.h - The constants of a kernel launch --------*- C++ -*-===//

#ifndef SMEMFOLD_MODEL_LAUNCHCONFIG_H
#define SMEMFOLD_MODEL_LAUNCHCONFIG_H

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace smemfold {

using BlockShape = std::array<unsigned, 3>;

/// Inferred from host code, so no proof may depend on it.
struct LaunchConfig {
  BlockShape Shape{}; ///< An extent is 0 where unknown.
  /// The kernel arguments that are known integer constants, by position.
  std::vector<std::optional<int64_t>> Arguments;
  bool HasDynamicBytes = false; ///< It may give dynamic shared memory.

  friend bool operator==(const LaunchConfig &, const LaunchConfig &) = default;
};

} // namespace smemfold

#endif // SMEMFOLD_MODEL_LAUNCHCONFIG_H
