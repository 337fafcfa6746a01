//===- Simulator.h - Simulating one block of one launch ---------*- C++ -*-===//
//
// Each thread runs a slice from barrier to barrier. At an unknown condition, it
// resumes at the reconvergence point and invalidates the skipped definitions.
// So the trace may omit accesses, but every access in it does occur.
//
//===----------------------------------------------------------------------===//

#ifndef SMEMFOLD_EVALUATOR_SIMULATOR_H
#define SMEMFOLD_EVALUATOR_SIMULATOR_H

#include "smemfold/Evaluator/CheckContext.h"
#include "smemfold/Evaluator/KernelInputs.h"
#include "smemfold/Evaluator/Slice.h"

namespace smemfold {

/// The state of a thread since the last block barrier.
struct SyncState {
  /// The current iteration at each loop depth.
  std::array<uint8_t, 8> Iterations{};
  /// Hashes of the weak synchronisation that the thread has executed. Two
  /// threads with equal hashes are unordered.
  uint64_t WarpSyncHash = 0, BlockSyncHash = 0;
  /// The thread is control dependent on the assumed value of per-thread data.
  bool IsDataDependent = false;
};

/// One thread's execution of a watched access.
struct AccessEvent {
  unsigned Thread, Node;
  uint64_t Address; ///< Based on getVariableAddress().
  SyncState Sync;
  uint8_t Traits; ///< Of the address, as in ConcreteValue.
};

/// The events between two block barriers.
struct Interval {
  /// Ordered by thread.
  std::vector<AccessEvent> AccessEvents;
  /// The blocks whose uniform branch depended on an input.
  llvm::SmallSetVector<unsigned, 4> InputBranches;
  /// The node of the terminating barrier, and the threads that exit before it.
  std::optional<unsigned> Barrier;
  llvm::BitVector Exited;
};

struct SimulationResult {
  /// False if the launch overruns an array or has divergent barriers.
  bool IsValid = true;
  bool IsTruncated = false;
  uint64_t Steps = 0;
  llvm::SmallVector<InputReader::Read> Reads;
  /// For each block, a mask of the Reads that its branch depended on.
  std::vector<uint32_t> BranchInputs;
  /// The inputs that a branch or a watched address depended on.
  uint32_t UsedInputs = 0;
  /// For each block, a bit for each of its first edges that was taken.
  std::vector<uint64_t> TakenEdges;
  /// The watched accesses that some thread executed, and those for which some
  /// thread's address or condition was not known.
  llvm::BitVector CheckedNodes, UncheckedNodes;

  // The following are set only by simulateSample().
  /// For each block, the most executions by one thread.
  std::vector<unsigned> ExecutionCounts;
  llvm::DenseSet<const llvm::Loop *> TruncatedLoops;
  unsigned OverrunCount = 0; ///< Accesses outside their variable or row.
};

/// A part of a block's execution, for estimating costs.
struct Sample {
  unsigned FirstThread, ThreadCount;
  unsigned MaxIterations; ///< Each loop is left after this many.
  unsigned DataBits;      ///< The width of pseudo-random integer data.
};

/// Simulates one block of \p Launch, for approximately \p MaxSteps at most.
SimulationResult
simulateBlock(Slice &Code, const CheckContext &Context,
              const KernelInputs &Launch, uint64_t MaxSteps,
              llvm::function_ref<void(const Interval &)> VisitInterval);

/// Simulates \p Part of a block as one interval, without waiting at barriers.
/// \p Code must be built for sampling. The trace is typical, not certain.
SimulationResult
simulateSample(Slice &Code, const CheckContext &Context,
               const KernelInputs &Launch, const Sample &Part,
               uint64_t MaxSteps,
               llvm::function_ref<void(const Interval &)> VisitInterval);

} // namespace smemfold

#endif // SMEMFOLD_EVALUATOR_SIMULATOR_H
