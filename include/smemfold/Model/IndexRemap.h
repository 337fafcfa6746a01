//===- IndexRemap.h - Another element order for an array --------*- C++ -*-===//
//
// A remap writes a byte offset as a mixed-radix number and gives each digit a
// new stride. That covers padding, and dimensions that are split or permuted.
// Pointers keep their declared values; only dereferences are remapped.
//
//===----------------------------------------------------------------------===//

#ifndef SMEMFOLD_MODEL_INDEXREMAP_H
#define SMEMFOLD_MODEL_INDEXREMAP_H

#include "smemfold/Model/LaunchConfig.h"
#include "llvm/ADT/ArrayRef.h"
#include <string>
#include <vector>

namespace smemfold {

/// An injective function of the byte offset in one variable.
struct IndexRemap {
  struct Digit {
    int64_t Extent;
    int64_t Stride; ///< In the new layout.
    auto operator<=>(const Digit &) const = default;
  };
  /// Least significant first. Digit 0 has stride 1, so its bytes stay
  /// contiguous. The last digit is not reduced modulo its extent. Empty for the
  /// identity.
  std::vector<Digit> Digits;
  /// Digit 1, whose extent is a power of two, is XORed with the low bits of
  /// `(last digit ^ getFixedRow()) * SwizzleFactor`. All strides are then the
  /// declared ones.
  bool IsSwizzled = false;
  /// The size of the remapped variable; 0 for `extern __shared__`.
  uint64_t Bytes = 0;
  unsigned SwizzleFactor = 1;

  auto operator<=>(const IndexRemap &) const = default;

  int64_t getDeclaredStride(size_t Index) const;
  /// Without a swizzle, the new offset is the old one plus, for each \p Index
  /// above 0, this times the old one divided by getDeclaredStride(Index).
  int64_t getStrideCorrection(size_t Index) const;
  /// Returns the value of the last digit for which a swizzle moves no byte.
  /// That keeps a partial last row within the variable.
  int64_t getFixedRow() const;
  /// Replaces each of \p Offsets with its offset in the new layout.
  void mapOffsets(llvm::MutableArrayRef<uint32_t> Offsets) const;
  /// Returns whether each offset is preserved modulo \p Align.
  bool preservesAlignment(int64_t Align) const;
};

/// Why a variable keeps its declared order although a remap would be faster.
enum class RemapObstacle : uint8_t {
  None,
  Unmovable,
  UneditableAccess,
  SharedText,
  NeedsBytes,
  NotProved,
  NoGain,
  Regression,
  InvalidRewrite,
};

/// A remap that the cost model recommends for a variable of one kernel.
struct RemapOption {
  std::string Symbol; ///< Empty for `extern __shared__`.
  std::string Name;
  IndexRemap Remap;
  uint64_t Align = 1; ///< The alignment that its vector accesses need.
  /// No extent of an expected block shape is larger.
  BlockShape MaxShape{};
  uint64_t AddedBytes = 0;
  /// The equivalent change to the source.
  std::string Description;
  /// Estimates for all accesses of one block to the variable.
  uint64_t WavefrontsBefore = 0, WavefrontsAfter = 0;
  RemapObstacle Obstacle = RemapObstacle::None;
};

/// A dereference has a pointer and at most this many subscripts or terms.
inline constexpr unsigned MaxAccessIndices = 6;

/// The arithmetic with which one dereference computes its remapped address.
struct AddressForm {
  enum Kind : uint8_t {
    /// The digits of each operand are computed separately, and added. The
    /// compiler can then hoist them, or fold them into immediate offsets.
    Separate,
    /// The remap is applied to the sum of the operands.
    Merged,
    /// Like Merged, after a test of whether the address is in the variable.
    Checked,
  };
  struct Operand {
    int64_t Scale; ///< Bytes for each unit of the operand.
    /// Its other digits are zero. The last of these is not reduced.
    unsigned FirstDigit = 0, EndDigit = 0;
    auto operator<=>(const Operand &) const = default;
  };

  Kind Tag = Checked;
  /// The pointer's offset in the variable, then each index. Empty if Checked.
  std::vector<Operand> Operands;
  /// The offset of the first accessed byte from the dereferenced address.
  int64_t MemberOffset = 0;

  auto operator<=>(const AddressForm &) const = default;
};

} // namespace smemfold

#endif // SMEMFOLD_MODEL_INDEXREMAP_H
