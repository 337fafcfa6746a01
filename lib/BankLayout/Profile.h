//===- Profile.h - The estimated work of one block --------------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_BANKLAYOUT_PROFILE_H
#define SMEMFOLD_LIB_BANKLAYOUT_PROFILE_H

#include "smemfold/BankLayout/Banks.h"
#include "smemfold/Evaluator/Simulator.h"

namespace smemfold {

/// A multiprocessor issues four instructions and one wavefront in each cycle.
inline constexpr double CyclesPerInstruction = 0.25;

/// The requests of one instruction to one variable.
struct AccessProfile {
  unsigned Node, Variable;
  /// Vectors is empty unless the compiler can combine it with its neighbours.
  std::vector<WarpRequest> Scalars, Vectors;
  unsigned VectorWidth = 0;
  uint8_t Traits = 0; ///< Of its addresses, as in ConcreteValue.

  const std::vector<WarpRequest> &getRequests() const {
    return VectorWidth ? Vectors : Scalars;
  }
};

struct BlockProfile {
  BlockShape Shape;
  std::vector<AccessProfile> Accesses;
  /// How often the block's warps execute each basic block.
  llvm::DenseMap<const llvm::BasicBlock *, double> ExecutionCounts;
  llvm::BitVector UnsampledNodes;
  /// Of one multiprocessor: to issue instructions, and to transfer shared and
  /// global memory.
  double IssueCycles = 0, MemoryCycles = 0;
  double getCycles() const { return IssueCycles + MemoryCycles; }
  unsigned WarpCount = 0;
};

class Profiler {
public:
  /// \p IsOptimised: the code is nvcc's final PTX, so its loops are unrolled.
  Profiler(KernelModel &Model, bool IsOptimised);

  /// Samples three warps of \p Launch. If an address depends on a parameter
  /// that is not known, a second profile has another value for it.
  std::vector<BlockProfile> profileLaunch(const LaunchConfig &Launch);

  /// Returns whether the last thread of \p Shape can stay within every row.
  bool fitsArrays(BlockShape Shape);

private:
  struct Trial {
    KernelInputs Inputs;
    Sample Part;
    /// Accesses that are out of bounds, or whose address is undefined.
    unsigned FailureCount = 0;
    size_t AccessCount = 0;
  };
  void probeInputs(const CheckContext &Context, Trial &Run);
  Trial chooseInputs(const CheckContext &Context, const LaunchConfig &Launch);
  double estimateTripCount(const CheckContext &Context, const llvm::Loop &L,
                           const Trial &Run);
  BlockProfile profileBlock(const CheckContext &Context, BlockShape Shape,
                            Trial Run);

  KernelModel &Model;
  Slice Code;
  bool IsOptimised;
};

/// Groups the \p Events of one warp into requests, and appends those to
/// \p Accesses. \p GetWeight returns the weight of a request of a node.
void addRequests(std::vector<AccessProfile> &Accesses, KernelModel &Model,
                 llvm::ArrayRef<AccessEvent> Events, bool IsOptimised,
                 llvm::function_ref<double(unsigned)> GetWeight);

double sumWeights(llvm::ArrayRef<WarpRequest> Requests);

/// Returns the total of \p Requests' weighted wavefronts.
double sumWavefronts(llvm::ArrayRef<WarpRequest> Requests,
                     const IndexRemap &Remap = {});

} // namespace smemfold

#endif // SMEMFOLD_LIB_BANKLAYOUT_PROFILE_H
