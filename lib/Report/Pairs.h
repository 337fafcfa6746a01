//===- Pairs.h - Explanations of overlaps and conflicts ---------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_REPORT_PAIRS_H
#define SMEMFOLD_LIB_REPORT_PAIRS_H

#include "smemfold/Report/Document.h"

namespace smemfold {

/// Creates an item at the first frame of \p Loc, listing the other frames.
Item createItem(const Trace &Loc, const std::string &Text);
std::vector<Item> createItems(const std::vector<Note> &Notes);

Item explainOverlap(const KernelResult &Kernel, const OverlapResult &Overlap);
Item explainConflict(const ConflictResult &Conflict);

/// Returns the indices of the variables whose Reason is not implied by the
/// conflicts. That excludes a variable that only conflicts with all others.
std::vector<unsigned> findUnmovableVariables(const KernelResult &Kernel);
Item explainUnmovable(const KernelResult &Kernel, unsigned Index);

/// Returns the kernel's short name and its architecture.
std::string formatKernelTitle(const KernelResult &Kernel);
/// Returns the location of the kernel's definition, or else its translation
/// unit.
std::string formatKernelLocation(const KernelResult &Kernel);

/// Truncates \p Items to \p Limit items and one that counts the rest.
std::vector<Item> truncateItems(size_t Limit, std::vector<Item> Items);

} // namespace smemfold

#endif // SMEMFOLD_LIB_REPORT_PAIRS_H
