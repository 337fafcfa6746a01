//===- Fold.h - The per-file pipeline ---------------------------*- C++ -*-===//

#ifndef SMEMFOLD_DRIVER_FOLD_H
#define SMEMFOLD_DRIVER_FOLD_H

#include "smemfold/Model/Results.h"
#include "smemfold/Nvcc/DevicePass.h"
#include <array>

namespace smemfold {

struct FoldOptions {
  std::string ResourceDir;
  bool AddBarriers = false;
  bool AllowDynamic = false;
  /// Change the element order of arrays to remove bank conflicts.
  bool RemapArrays = true;
  bool AllowPadding = false;
  /// Takes precedence over launch bounds and launches in the file.
  std::optional<std::array<unsigned, 3>> BlockShape;

  /// Describe every kernel, with counterexamples and suggested barriers.
  bool Explain = false;
  /// Names of two variables whose conflict is always described.
  std::array<std::string, 2> ExplainedPair;
  bool RunChecks = false;
  /// Run ptxas on all kernels, in the original and the rewrite.
  bool Measure = false;
  /// Run ptxas on the originals of the kernels that change.
  bool MeasureEdited = false;
  /// Compile the rewrite, and revert a fold that fails or regresses.
  bool CheckRewrite = false;
  /// Take the original's sizes from text without the unused library code. The
  /// proof and the check of the rewrite always use the whole text.
  bool PruneForNvcc = true;
  /// Skip the proof on PTX. Unsound; only for testing the fuzzer.
  bool SkipProof = false;
  /// Produce FoldResult::Text and Diff even if nothing changes.
  bool EmitText = false;

  bool runsPtxas() const { return Measure || MeasureEdited || CheckRewrite; }
};

struct FoldResult {
  /// Analysis.Errors holds the failures that prevented folding.
  Results Analysis;
  /// Whether nvcc rejects the file. Analysis.Errors contains its message.
  bool IsInvalid = false;
  bool IsChanged = false;
  std::string Text;
  std::string Diff;
};

/// Folds the one source of \p DevicePasses. Fails only if it cannot be read.
llvm::Expected<FoldResult> foldFile(llvm::ArrayRef<DevicePass> DevicePasses,
                                    const FoldOptions &Options);

/// Returns true if \p StaticBytes exceeds the plan, which means that unanalysed
/// code references a moved variable.
bool exceedsPlan(const KernelResult &Kernel, uint64_t StaticBytes);

struct FoldJob {
  std::string Source;
  std::string Directory; ///< Working directory; empty for the current one.
  /// nvcc and its flags, without inputs and outputs: NvccCommand::getFlags().
  Arguments Flags;
  /// Precomputed device passes. If not empty, Flags is ignored.
  std::vector<DevicePass> DevicePasses;
};

/// Returns nvcc's device passes for compiling \p Job.Source separately.
llvm::Expected<std::vector<DevicePass>> findDevicePasses(const FoldJob &Job);

/// Runs foldFile() for each job in a child process, and calls \p OnResult
/// in completion order. A failure or a crash is one of Analysis.Errors.
void foldInWorkers(llvm::ArrayRef<FoldJob> Jobs, const FoldOptions &Options,
                   unsigned Parallelism,
                   llvm::function_ref<void(size_t, FoldResult)> OnResult);

} // namespace smemfold

#endif // SMEMFOLD_DRIVER_FOLD_H
