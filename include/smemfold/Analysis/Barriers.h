//===- Barriers.h - Classifying barrier nodes -------------------*- C++ -*-===//

#ifndef SMEMFOLD_ANALYSIS_BARRIERS_H
#define SMEMFOLD_ANALYSIS_BARRIERS_H

#include "smemfold/Analysis/EventGraph.h"

namespace smemfold {

/// The set of threads that a concurrency analysis covers.
enum class Scope : uint8_t { Block, Cluster };

/// Sets of EventGraph nodes.
struct Barriers {
  /// Each thread of the scope waits until all running threads reach a barrier.
  llvm::BitVector Must;
  /// Orders no accesses, but may count as one thread's arrival at a barrier.
  llvm::BitVector May;
};

Barriers findBarriers(const EventGraph &Graph, Scope Threads);

} // namespace smemfold

#endif // SMEMFOLD_ANALYSIS_BARRIERS_H
