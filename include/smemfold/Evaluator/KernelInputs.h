//===- KernelInputs.h - The input values of one launch ----------*- C++ -*-===//

#ifndef SMEMFOLD_EVALUATOR_KERNELINPUTS_H
#define SMEMFOLD_EVALUATOR_KERNELINPUTS_H

#include "smemfold/Evaluator/ConcreteValue.h"
#include "smemfold/IR/KernelInliner.h"
#include <map>

namespace smemfold {

/// A value that the host supplies.
struct Input {
  enum Kind : uint8_t {
    Parameter, ///< Index is the parameter's position.
    BlockIdx,  ///< Index is the dimension.
    Word,      ///< Index is its address, in global memory or a parameter.
    Memory,    ///< All words without an override.
  };
  Kind Tag;
  uint64_t Index = 0;

  friend auto operator<=>(const Input &, const Input &) = default;
};

/// A value for every input.
struct KernelInputs {
  /// The block count in each dimension of the grid.
  static constexpr unsigned BlockCount = 2;

  /// The value of each input without an override, except blockIdx.
  uint64_t DefaultValue;
  std::map<Input, uint64_t> Overrides;

  uint64_t getValue(Input Source) const;

  friend auto operator<=>(const KernelInputs &, const KernelInputs &) = default;
};

/// Converts inputs to concrete values, and records which inputs are read.
class InputReader {
public:
  struct Read {
    Input Source;
    const llvm::Value *FirstReader; ///< The first value that reads Source.
  };

  explicit InputReader(const KernelInputs &Launch) : Launch(Launch) {}

  /// The value of a parameter or of a blockIdx component.
  ConcreteValue readInput(Input Source, const llvm::Value &Reader) {
    return recordRead(Source, Reader, Launch.getValue(Source));
  }
  /// The value of a constant, or the address of a global variable.
  ConcreteValue readConstant(const llvm::Constant &C,
                             const llvm::DataLayout &DL);
  ConcreteValue readMemory(const llvm::Instruction &Load,
                           const ConcreteValue &Address);

  /// The input for each bit of ConcreteValue::Inputs.
  llvm::SmallVector<Read> Reads;

private:
  ConcreteValue recordRead(Input Source, const llvm::Value &Reader,
                           uint64_t Value);

  const KernelInputs &Launch;
  llvm::SmallVector<const llvm::Value *> Globals;
};

/// Returns notes with the values of the \p Reads selected by the mask \p
/// InputMask. The first note is at \p Loc.
std::vector<Note> describeLaunch(const KernelInputs &Launch, uint32_t InputMask,
                                 llvm::ArrayRef<InputReader::Read> Reads,
                                 const KernelInliner &Module,
                                 const Location &Loc);

} // namespace smemfold

#endif // SMEMFOLD_EVALUATOR_KERNELINPUTS_H
