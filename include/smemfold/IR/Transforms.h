//===- Transforms.h - Normalising transforms of the IR ----------*- C++ -*-===//

#ifndef SMEMFOLD_IR_TRANSFORMS_H
#define SMEMFOLD_IR_TRANSFORMS_H

#include "llvm/IR/Function.h"

namespace smemfold {

/// nvcc accepts a function without its `return`. If the result is a reference
/// or has a destructor, Clang emits `unreachable`, which deletes the caller's
/// remaining code. Replaces it with a return.
void addMissingReturns(llvm::Function &F);

/// Freezes each result in \p F that may be poison: an oversized shift, a
/// division by zero or an out-of-range float. The GPU computes a value for it,
/// but LLVM would delete an access that it indexes.
void freezePoisonResults(llvm::Function &F);

/// Removes freezes whose operand cannot be poison. With \p IsFinal, after the
/// last simplification, removes all except those of undefined values.
bool removeFreezes(llvm::Function &F, bool IsFinal);

/// The tag of an alignment assumption. LLVM would optimise based on "align".
inline constexpr llvm::StringLiteral AlignmentNote = "smemfold.align";
inline constexpr uint64_t MaxAccessBytes = 16;

/// Records the alignment that each copy to or from a shared variable may need,
/// before SROA splits the copy.
void recordAlignments(llvm::Function &F);

/// Turns integer arithmetic on the address of an object into pointer
/// arithmetic. This applies to code that is lifted from PTX.
bool recoverPointers(llvm::Function &F);

/// Folds extractvalue of nested structs, which InstSimplify does not.
void foldNestedMembers(llvm::Function &F);

/// Folds values whose bits are all known, without InstSimplify's depth limit.
/// The bit-field that selects a cooperative group's barrier needs this.
bool foldKnownBits(llvm::Function &F);

/// Folds `__isShared` of pointers into objects that \p IsShared accepts.
bool foldSpaceTests(llvm::Function &F,
                    llvm::function_ref<bool(const llvm::Value *)> IsShared);

/// Folds branch conditions that are constant over all reachable states of the
/// 8-bit counters of \p F. In cuda::pipeline, the difference of two such
/// counters selects the copies to wait for.
bool pruneByCounters(llvm::Function &F, bool HasLoweredSwitches);

/// Removes branches to an abort, so that an assertion is not a partial exit. An
/// aborted launch has no results to preserve.
///
/// The loads of an assertion must keep their values. They remain without uses,
/// so dead code elimination must not run afterwards.
void removeAborts(llvm::Function &F);

} // namespace smemfold

#endif // SMEMFOLD_IR_TRANSFORMS_H
