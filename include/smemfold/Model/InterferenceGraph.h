//===- InterferenceGraph.h - Interference of variables ----------*- C++ -*-===//

#ifndef SMEMFOLD_MODEL_INTERFERENCEGRAPH_H
#define SMEMFOLD_MODEL_INTERFERENCEGRAPH_H

#include "smemfold/Model/AlignmentRequirement.h"
#include "smemfold/Model/UnmovableReason.h"
#include <cstdint>
#include <optional>

namespace smemfold {

struct GraphVariable {
  std::string Symbol; ///< The name in the IR.
  uint64_t Size = 0;
  AlignmentRequirement Requirement;
  /// Set if the variable is unmovable, in which case it has no edges.
  std::optional<Restriction> Unmovable;
  /// Phases in which the variable is accessed or live. Phase 0 starts the
  /// kernel and phase N follows barrier N - 1.
  std::vector<unsigned> Phases;
  /// Barriers that end its live range, and barriers that reach a use of it.
  std::vector<unsigned> ReleasingBarriers;
  std::vector<bool> IsUsedAfterBarrier;
};

enum class ConflictKind : uint8_t {
  Concurrent, ///< Sites: an access to each, with no barrier between them.
  Live,       ///< Sites: First's write, Second's write, First's later read.
  Restrict,   ///< Sites: the call that takes First, an access to Second in it.
  Proxy,      ///< Sites: an access to First, then a bulk copy into Second.
};

struct Conflict {
  unsigned First = 0;
  unsigned Second = 0;
  ConflictKind Kind = ConflictKind::Concurrent;
  unsigned Sites[3] = {}; ///< Indices in InterferenceGraph::Sites.
  bool IsFromPtx = false; ///< Found in nvcc's code, and not in Clang's.
};

/// An instruction that is part of a conflict's counterexample.
struct Site {
  Trace Loc;
  const char *Verb = "accessed"; ///< As in "'a' is read here".
};

struct InterferenceGraph {
  std::vector<GraphVariable> Variables;
  std::vector<Conflict> Conflicts; ///< At most one for each pair.
  std::vector<Site> Sites;
  std::vector<Trace> Barriers;
  AlignmentRequirement ExternRequirement; ///< For `extern __shared__`.
};

} // namespace smemfold

#endif // SMEMFOLD_MODEL_INTERFERENCEGRAPH_H
