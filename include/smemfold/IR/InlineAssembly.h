//===- InlineAssembly.h - Parsing the text of an asm statement --*- C++ -*-===//

#ifndef SMEMFOLD_IR_INLINEASSEMBLY_H
#define SMEMFOLD_IR_INLINEASSEMBLY_H

#include "smemfold/PTX/InstructionTable.h"
#include "smemfold/PTX/Parser.h"
#include "llvm/IR/InstrTypes.h"

namespace smemfold {

/// The statements of an asm call as nvcc emits them: a constant operand is
/// replaced by its digits, also inside an opcode, and operand N is named `%N`.
class InlineAssembly {
public:
  explicit InlineAssembly(const llvm::CallBase &Call);
  InlineAssembly(const InlineAssembly &) = delete;
  InlineAssembly &operator=(const InlineAssembly &) = delete;

  /// Returns the only instruction if it is unconditional, otherwise null.
  const ptx::Instruction *getSingleInstruction() const;

  std::optional<ptx::Fragment> Code; ///< Empty if the text does not parse.
  llvm::StringMap<const llvm::Value *> Inputs; ///< Keyed by operand name.
  std::vector<std::string> Outputs;
  std::vector<const llvm::Value *> MemoryOperands;
  bool ClobbersMemory = false;
  bool IsVolatile = false;

private:
  std::string Text;
};

/// Returns the dotted name of an NVVM intrinsic as an opcode, such as
/// `shfl.sync.up`. The mnemonic is empty for any other instruction.
ptx::Opcode getIntrinsicOpcode(const llvm::Instruction &I);

/// Returns whether \p I is inline PTX or an intrinsic with an opcode that \p
/// MatchesOpcode accepts. Unparsable text counts as one unknown opcode.
bool hasOpcode(const llvm::Instruction &I,
               llvm::function_ref<bool(const ptx::OpcodeInfo &)> MatchesOpcode);

/// Returns the special register that \p I reads, such as "tid.x", or "".
std::string getSpecialRegister(const llvm::Instruction &I);

} // namespace smemfold

#endif // SMEMFOLD_IR_INLINEASSEMBLY_H
