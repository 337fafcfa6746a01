//===- Remaps.h - Candidate remaps and their descriptions -------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_BANKLAYOUT_REMAPS_H
#define SMEMFOLD_LIB_BANKLAYOUT_REMAPS_H

#include "smemfold/Model/IndexRemap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include <set>

namespace smemfold {

/// The declared type of a variable.
struct ArrayShape {
  int64_t ElementBytes;
  /// Innermost first. The last is 0 for `extern __shared__`.
  llvm::SmallVector<int64_t> Extents;

  int64_t getBytes() const { return llvm::product_of(Extents, ElementBytes); }
};

/// Returns the remaps of \p Array that preserve \p Align. \p LaneStrides are
/// distances in bytes between lanes, which suggest the rows of a flat array.
std::set<IndexRemap> enumerateRemaps(const ArrayShape &Array, int64_t Align,
                                     const std::set<int64_t> &LaneStrides);

/// Returns the source change that is equivalent to \p Remap.
std::string describeRemap(const IndexRemap &Remap, const ArrayShape &Array,
                          llvm::StringRef Name);

} // namespace smemfold

#endif // SMEMFOLD_LIB_BANKLAYOUT_REMAPS_H
