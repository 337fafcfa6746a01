//===- Slice.h - The backward slice of a set of accesses --------*- C++ -*-===//
//
// Most of a kernel computes data and affects no address, guard or barrier. A
// slice is the remainder, decoded for the simulator.
//
//===----------------------------------------------------------------------===//

#ifndef SMEMFOLD_EVALUATOR_SLICE_H
#define SMEMFOLD_EVALUATOR_SLICE_H

#include "smemfold/Access/KernelModel.h"
#include "smemfold/Evaluator/ConcreteValue.h"

namespace smemfold {

/// The threads that an instruction other than a block barrier can wait for.
enum class Ordering : uint8_t {
  None,
  Warp,  ///< The thread's own warp, at the same instruction.
  Group, ///< Other warps: a named barrier, an mbarrier or unknown code.
  Poll,  ///< Any thread, at any instruction.
};

class Slice {
public:
  /// An index in a thread's values. Register 0 is always unknown.
  using Register = unsigned;

  struct Step {
    enum Kind : uint8_t {
      Compute,
      Load,    ///< Loads an input; the only operand is the address.
      Data,    ///< Yields arbitrary data; the operand is its address, if any.
      Access,  ///< Accesses shared memory; operands are address, stored value.
      Barrier, ///< If it has a result, the operand is the thread's vote.
      Sync,
      Exit,
    };
    Kind Tag;
    const llvm::Instruction *Inst;
    unsigned Node = 0; ///< For an access, a barrier or an exit.
    Register Result = 0;
    llvm::SmallVector<Register, 3> Operands;
    std::optional<DecodedInstruction> Decoded;
    Ordering Order = Ordering::None;
    /// The array indices of an access, and their extents.
    llvm::SmallVector<std::pair<Register, uint64_t>, 0> Subscripts;
  };

  struct Edge {
    unsigned TargetBlock;
    /// Each phi and its new value.
    llvm::SmallVector<std::pair<Register, Register>, 2> Copies;
  };

  struct Block {
    const llvm::BasicBlock *Source;
    std::vector<Step> Steps;
    llvm::SmallVector<Register, 2> Phis;
    /// In the order of the terminator's successors.
    llvm::SmallVector<Edge, 2> Edges;
    /// The branch condition, or 0 if the branch does not affect the slice.
    Register Condition = 0;
    /// The immediate post-dominator, if there is one.
    std::optional<unsigned> Reconvergence;
    unsigned LoopDepth = 0;
    bool IsHeader = false, IsDivergent = false;
    /// The loop that the terminator can exit, and that loop's first barrier.
    const llvm::Loop *ExitedLoop = nullptr;
    std::optional<unsigned> LoopBarrier;
  };

  /// A value that depends only on the thread index and the block shape.
  struct Index {
    Register Destination;
    const Expr *Expression;
    /// If set, the value is broadcast from this lane of the warp.
    std::optional<unsigned> Lane;
  };

  /// The possible effects between a branch and its reconvergence point.
  struct SkippedRegion {
    llvm::DenseSet<const llvm::BasicBlock *> Blocks;
    std::vector<Register> Definitions;
    std::vector<unsigned> Accesses;
    Ordering Order = Ordering::None;
    bool HasBarrier = false, HasExit = false;
  };

  /// Includes the barriers, the \p WatchedNodes accesses, the accesses that an
  /// input could move out of bounds, and their dependencies.
  /// With \p ForSampling, it includes every branch, and a value that cannot be
  /// computed is arbitrary data instead of unknown.
  Slice(KernelModel &Model, llvm::BitVector WatchedNodes,
        bool ForSampling = false);

  const SkippedRegion &getSkippedRegion(unsigned Branch);

  KernelModel &Model;
  llvm::BitVector WatchedNodes;
  const bool ForSampling;
  /// In reverse post-order.
  std::vector<Block> Blocks;
  unsigned RegisterCount = 1;
  /// Registers initialised once: from a constant, a parameter, blockIdx or
  /// gridDim (Sources), or from the thread index (Indices).
  std::vector<std::pair<Register, const llvm::Value *>> Sources;
  std::vector<Index> Indices;
  /// Small shared variables whose contents are simulated.
  llvm::DenseSet<unsigned> TrackedVariables;

private:
  class Builder;
  std::map<unsigned, SkippedRegion> SkippedRegions;
};

} // namespace smemfold

#endif // SMEMFOLD_EVALUATOR_SLICE_H
