//===- Lifter.h - From PTX to LLVM IR ---------------------------*- C++ -*-===//
//
// Registers become integers. Loads, stores, branches, calls and integer
// arithmetic become IR instructions; other arithmetic becomes calls to pure
// functions, and everything else inline assembly of one instruction. Changes of
// state space are dropped, so an address has one value in all spaces.
//
//===----------------------------------------------------------------------===//

#ifndef SMEMFOLD_PTX_LIFTER_H
#define SMEMFOLD_PTX_LIFTER_H

#include "smemfold/PTX/Syntax.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Module.h"

namespace smemfold::ptx {

/// The attribute of a pure function whose result depends on all bits of each
/// argument, as a floating-point sum does.
inline constexpr llvm::StringLiteral UsesAllBitsAttribute = "smemfold.all-bits";

/// Mark the instructions up to the next pragma as non-volatile asm, with
/// (RemovablePragma) or without (MovablePragma) a memory clobber.
inline constexpr llvm::StringLiteral RemovablePragma = "smemfold.removable";
inline constexpr llvm::StringLiteral MovablePragma = "smemfold.movable";

struct LiftedModule {

  std::unique_ptr<llvm::Module> Code;
  /// The first opcode in each function that could not be lifted. The
  /// instruction is omitted, so nothing can be proved about the function.
  llvm::DenseMap<const Function *, std::string> UnknownOpcodes{0};
};

/// Lifts \p Roots and the functions they reference, preserving symbol names.
LiftedModule liftModule(const Module &Source,
                        llvm::ArrayRef<const Function *> Roots,
                        llvm::LLVMContext &Context);

} // namespace smemfold::ptx

#endif // SMEMFOLD_PTX_LIFTER_H
