//===- AlignmentRequirement.h - Constraints on an offset --------*- C++ -*-===//

#ifndef SMEMFOLD_MODEL_ALIGNMENTREQUIREMENT_H
#define SMEMFOLD_MODEL_ALIGNMENTREQUIREMENT_H

#include "llvm/Support/MathExtras.h"
#include <algorithm>

namespace smemfold {

/// The alignment of shared memory's base, and the largest that hardware needs.
inline constexpr uint64_t MaxSharedAlign = 1024;

/// The number of address bits that covers any block's shared memory.
inline constexpr unsigned SharedAddressBits = 18;

/// The constraints that a variable's accesses put on its offset, beyond its
/// declared alignment. Both fields are powers of two.
struct AlignmentRequirement {
  /// The alignment to preserve, up to that of the offset in nvcc's layout.
  uint64_t Align = 1;
  /// The offset is preserved modulo this, as for a vector load from `a + 2`.
  uint64_t Modulus = 1;

  bool operator==(const AlignmentRequirement &) const = default;

  static AlignmentRequirement getWorstCase() {
    return {MaxSharedAlign, MaxSharedAlign};
  }

  void merge(const AlignmentRequirement &Other) {
    Align = std::max(Align, Other.Align);
    Modulus = std::max(Modulus, Other.Modulus);
  }

  /// Returns the modulus under which an offset must equal \p OriginalOffset.
  uint64_t getPeriod(uint64_t OriginalOffset) const {
    return std::max(Modulus, llvm::MinAlign(Align, OriginalOffset));
  }

  bool allowsMove(uint64_t OriginalOffset, uint64_t NewOffset) const {
    return (NewOffset - OriginalOffset) % getPeriod(OriginalOffset) == 0;
  }
};

} // namespace smemfold

#endif // SMEMFOLD_MODEL_ALIGNMENTREQUIREMENT_H
