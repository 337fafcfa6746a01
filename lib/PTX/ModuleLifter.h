//===- ModuleLifter.h - The symbols of a lifted module ----------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_PTX_MODULELIFTER_H
#define SMEMFOLD_LIB_PTX_MODULELIFTER_H

#include "smemfold/PTX/Lifter.h"
#include "llvm/IR/DIBuilder.h"

namespace smemfold::ptx {

class ModuleLifter {
public:
  ModuleLifter(const Module &Source, llvm::LLVMContext &Context);

  LiftedModule liftFunctions(llvm::ArrayRef<const Function *> Roots);

  /// Returns the declaration of \p F, and adds its body to the worklist.
  llvm::Function *getFunction(const Function &F);
  llvm::GlobalVariable *getGlobal(const Variable &Declaration);
  /// Returns the module-scope function or variable \p Name, or null.
  llvm::Constant *getSymbol(llvm::StringRef Name);

  /// Scalars are passed and returned as integers. An array is passed as a
  /// pointer, and returned through a further, last parameter.
  llvm::FunctionType *getSignature(const Variable *ReturnVariable,
                                   llvm::ArrayRef<const Variable *> Parameters);
  llvm::Type *getStorageType(const Variable &Declaration);

  llvm::DILocation *getLocation(llvm::Function &F, SourcePosition Position);

  const Module &Source;
  LiftedModule Result;

private:
  llvm::LLVMContext &Context;
  llvm::DIBuilder DebugInfo;
  llvm::DenseMap<const Function *, llvm::Function *> Functions;
  llvm::DenseMap<const Variable *, llvm::GlobalVariable *> Globals;
  llvm::SmallVector<const Function *> Worklist;
};

} // namespace smemfold::ptx

#endif // SMEMFOLD_LIB_PTX_MODULELIFTER_H
