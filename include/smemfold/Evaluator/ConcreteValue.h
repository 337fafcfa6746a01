//===- ConcreteValue.h - The values of a simulated thread -------*- C++ -*-===//

#ifndef SMEMFOLD_EVALUATOR_CONCRETEVALUE_H
#define SMEMFOLD_EVALUATOR_CONCRETEVALUE_H

#include "llvm/IR/InstrTypes.h"

namespace smemfold {

/// A concrete value and its dependencies.
struct ConcreteValue {
  enum Trait : uint8_t {
    Unknown = 1,   ///< Bits is invalid.
    PerThread = 2, ///< Depends on the thread index.
    /// Depends on an input other than through a mask, remainder or select
    /// condition. As for a stride, only some values of that input may be valid.
    Unbounded = 4,
    Data = 8,        ///< Depends on global memory.
    ThreadData = 16, ///< Depends on global memory at a per-thread address.
  };

  uint64_t Bits = 0;
  uint8_t Traits = Unknown;
  /// A bit for each of the launch's inputs that it depends on.
  uint32_t Inputs = 0;

  static ConcreteValue fromBits(uint64_t Bits) { return {Bits, 0}; }
  /// Returns an unknown value unless \p C is an integer, float, double or null.
  static ConcreteValue fromConstant(const llvm::Constant &C);

  bool hasTrait(unsigned TraitMask) const { return Traits & TraitMask; }
  bool isUnknown() const { return Traits & Unknown; }
  bool isUnbounded() const { return Traits & Unbounded; }
  void addDependency(const ConcreteValue &Other) {
    Traits |= Other.Traits;
    Inputs |= Other.Inputs;
  }
};

/// An instruction whose result depends on its operands alone, decoded once.
class DecodedInstruction {
public:
  /// Returns nullopt unless \p I can be evaluated.
  static std::optional<DecodedInstruction>
  decodeInstruction(const llvm::Instruction &I);

  /// Returns the result for \p Values, which correspond to Operands.
  ConcreteValue computeResult(llvm::ArrayRef<ConcreteValue> Values) const;

  /// Returns the evaluation time, relative to an addition.
  unsigned getCost() const { return Strategy == Folded ? 20 : 1; }

  llvm::SmallVector<const llvm::Value *, 3> Operands;

private:
  enum Method : uint8_t {
    Integer,
    MinMax,
    Select,
    Offset,
    HighProduct,
    SignedHighProduct,
    BitField,
    Folded
  };

  explicit DecodedInstruction(const llvm::Instruction &I) : Inst(&I) {}
  bool decodeOffset();
  std::optional<uint64_t>
  computeBits(llvm::ArrayRef<ConcreteValue> Values) const;
  std::optional<uint64_t>
  foldConstants(llvm::ArrayRef<ConcreteValue> Values) const;
  bool isBounded(llvm::ArrayRef<ConcreteValue> Values) const;

  const llvm::Instruction *Inst;
  Method Strategy = Folded;
  unsigned Opcode = 0, Width = 64, OperandWidth = 64;
  llvm::CmpInst::Predicate Predicate = llvm::CmpInst::BAD_ICMP_PREDICATE;
  /// For an Offset: the constant part, then the scale of each index.
  llvm::SmallVector<uint64_t, 3> Terms;
};

} // namespace smemfold

#endif // SMEMFOLD_EVALUATOR_CONCRETEVALUE_H
