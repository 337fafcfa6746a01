//===- FunctionLifter.h - The body of a lifted function ---------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_PTX_FUNCTIONLIFTER_H
#define SMEMFOLD_LIB_PTX_FUNCTIONLIFTER_H

#include "ModuleLifter.h"
#include "smemfold/PTX/InstructionTable.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/NoFolder.h"

namespace smemfold::ptx {

/// An operand that cannot be lifted marks the function as unknown and gives an
/// arbitrary value, so that no caller has to handle the failure.
class FunctionLifter {
public:
  FunctionLifter(ModuleLifter &Parent, const Function &Source);
  void liftBody();

private:
  // Control flow and calls: FunctionLifter.cpp.
  void liftInstruction(const Instruction &I);
  void liftBranch(const Instruction &I);
  void liftCall(const Instruction &I);
  void emitReturn();
  llvm::BasicBlock *createBlock();
  llvm::BasicBlock *getTarget(llvm::StringRef Label);

  // Registers, variables and the stack frame: LiftOperands.cpp.
  void markUnknown();
  void findFrameObjects();
  const Variable *findDeclaration(const Operand &Symbol) const;
  llvm::AllocaInst *createAlloca(llvm::Type *Storage, uint64_t Align);
  /// Returns a pointer to the storage of variable \p Id.
  llvm::Value *getStorage(VariableId Id);
  llvm::Value *getStorage(const Operand &Symbol) {
    return getStorage(*Source.findVariable(Symbol.Name, Index));
  }
  /// Returns the alloca of \p Symbol if it is a register, otherwise null.
  llvm::AllocaInst *getRegister(const Operand &Symbol);
  /// Returns a pointer to \p Base if it is a variable or frame object, or null.
  llvm::Value *getSymbolAddress(const Operand &Base);
  llvm::Value *getPointer(const Operand &Address);
  llvm::Value *readSpecialRegister(const Operand &Symbol);
  /// Reads \p Input at its declared width; constants and addresses have 64
  /// bits.
  llvm::Value *readOperand(const Operand &Input);
  llvm::Value *readOperand(const Operand &Input, unsigned Width);
  void writeRegister(const Operand &Output, llvm::Value *Result,
                     bool IsSigned = false);

  // Other instructions: LiftData.cpp. tryLift* return true if they lift \p I.
  bool tryLiftLoadOrStore(const Instruction &I);
  bool tryLiftVectorMove(const Instruction &I);
  bool tryLiftSpaceTest(const Instruction &I);
  void liftAsPureCall(const Instruction &I);
  void liftAsInlineAssembly(const Instruction &I, const OpcodeInfo &Info);

  // Integer arithmetic: LiftArithmetic.cpp. Return null if inexact in IR.
  llvm::Value *liftArithmetic(const Instruction &I, bool &IsSigned);
  llvm::Value *liftComparison(const Instruction &I, llvm::StringRef Relation,
                              unsigned Width, bool IsSigned);

  ModuleLifter &Parent;
  const Function &Source;
  llvm::Function &LiftedFunction;
  llvm::IRBuilder<llvm::NoFolder> Builder;
  size_t Index = 0; ///< Index of the current instruction in Source.Body.
  std::map<size_t, llvm::BasicBlock *> LabelBlocks;
  llvm::DenseMap<VariableId, llvm::Value *> Storage;
  /// The objects in nvcc's stack frame, by offset; empty if it is not split.
  std::map<int64_t, llvm::AllocaInst *> FrameObjects;
};

} // namespace smemfold::ptx

#endif // SMEMFOLD_LIB_PTX_FUNCTIONLIFTER_H
