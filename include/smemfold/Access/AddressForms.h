//===- AddressForms.h - Cheap forms of a remap ------------------*- C++ -*-===//
//
// A remap of the whole offset costs several instructions for each access, and
// prevents vector loads. Remapping each operand of the address separately is
// equal to it if adding their digits causes no carry.
//
//===----------------------------------------------------------------------===//

#ifndef SMEMFOLD_ACCESS_ADDRESSFORMS_H
#define SMEMFOLD_ACCESS_ADDRESSFORMS_H

#include "smemfold/Access/KernelModel.h"
#include "smemfold/Access/Ranges.h"
#include "smemfold/Model/IndexRemap.h"

namespace smemfold {

/// An operand of an address, which adds Scale times Value bytes to it.
struct AddressOperand {
  const llvm::Value *Value;
  int64_t Scale;
};

/// The operands of one dereference in an inlined kernel, without the IR.
struct AccessPattern {
  struct Operand {
    int64_t Scale;
    LinearSum Bytes;
    /// The share of the executions in which its digits are computed: 0 if it is
    /// a constant after unrolling, and small if it is loop-invariant.
    double Frequency;
    bool IsLoopInvariant;
  };
  /// As in AddressForm.
  llvm::SmallVector<Operand, 3> Operands;
  /// The accessed bytes, relative to the address.
  int64_t Begin = 0, End = 0;
  /// The hardware requires the byte at Begin to have this alignment.
  int64_t Align = 1;
};

/// Returns the pattern of an address in variable \p Id, computed in \p Block,
/// for blocks of at most \p MaxShape. \p Operands starts with the pointer.
AccessPattern createPattern(KernelModel &Model, const llvm::BasicBlock &Block,
                            unsigned Id,
                            llvm::ArrayRef<AddressOperand> Operands,
                            BlockShape MaxShape);

/// Returns the cheapest form that equals \p Remap in all of \p Patterns, or
/// nullopt if the bytes of one dereference may not stay contiguous.
std::optional<AddressForm>
findAddressForm(const IndexRemap &Remap,
                llvm::ArrayRef<AccessPattern> Patterns);

struct AddressCost {
  double InstructionCount = 0; ///< Added to each execution.
  bool KeepsVectors = true;    ///< Adjacent accesses can still be combined.
};
AddressCost estimateAddressCost(const IndexRemap &Remap,
                                const AddressForm &Form,
                                const AccessPattern &Pattern);

/// The instructions with which a thread tests the block's shape.
inline constexpr double ShapeTestCost = 8;

} // namespace smemfold

#endif // SMEMFOLD_ACCESS_ADDRESSFORMS_H
