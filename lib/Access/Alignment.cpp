//===- Alignment.cpp - Implicit alignment requirements --------------------===//
//
// After a cast, Clang emits the alignment of the declaration and nvcc assumes
// that of the new type. The IR has only that type's size, so the requirement
// may be overestimated, which only adds padding.
//
//===----------------------------------------------------------------------===//

#include "smemfold/Access/KernelModel.h"
#include "smemfold/IR/Transforms.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;

namespace smemfold {

/// Returns the modulus of an address that the result of \p I depends on, if \p
/// OtherOperand is the other operand and the variable has \p Size bytes.
static uint64_t getArithmeticModulus(const Instruction &I,
                                     const Value &OtherOperand, uint64_t Size) {
  if (!isa<BinaryOperator>(I) || !I.getType()->isIntegerTy())
    return MaxSharedAlign;
  constexpr uint64_t AddressLimit = uint64_t{1} << SharedAddressBits;
  KnownBits Bits =
      computeKnownBits(&OtherOperand, I.getDataLayout()).zextOrTrunc(64);
  // After `address >> 4`, bit 0 of Other applies to bit 4 of the address.
  if (uint64_t Amount = 0;
      any_of(I.operand_values(),
             [&](const Value *Operand) {
               using namespace PatternMatch;
               return Operand != &OtherOperand &&
                      match(Operand, m_Shr(m_Value(), m_ConstantInt(Amount)));
             }) &&
      !I.isShift() && Amount < SharedAddressBits)
    Bits <<= Amount;
  uint64_t Max = Bits.getMaxValue().getZExtValue();
  uint64_t ClearedBits = ~Bits.One.getZExtValue() % AddressLimit;
  switch (I.getOpcode()) {
  case Instruction::Add:
  case Instruction::Sub:
    return 1;
  case Instruction::URem:
  case Instruction::SRem:
    return Bits.isConstant() && isPowerOf2_64(Max) ? std::min(Max, AddressLimit)
                                                   : AddressLimit;
  case Instruction::And:
    // A mask either tests the low bits or clears them.
    return NextPowerOf2(std::min(Max % AddressLimit, ClearedBits));
  case Instruction::Or:
  case Instruction::Xor:
    if (haveNoCommonBitsSet(I.getOperand(0), I.getOperand(1),
                            I.getDataLayout()))
      return 1;
    // An unbounded operand still gives a result that is in bounds.
    return Max < AddressLimit || Bits.isConstant()
               ? NextPowerOf2(Max % AddressLimit)
               : PowerOf2Ceil(Size);
  case Instruction::LShr:
  case Instruction::AShr:
    return std::max(MaxSharedAlign,
                    Max < SharedAddressBits ? uint64_t{1} << Max : 1);
  case Instruction::UDiv:
  case Instruction::SDiv:
    return std::clamp(PowerOf2Ceil(std::min(Max, AddressLimit)), MaxSharedAlign,
                      AddressLimit);
  default:
    return MaxSharedAlign;
  }
}

/// nvcc vectorises accesses to the members of a struct that \p G is cast to.
static uint64_t getMemberAlignment(Type *ViewType, const GlobalVariable &G) {
  auto GetElementType = [](Type *T) {
    while (T->isArrayTy())
      T = T->getArrayElementType();
    return T;
  };
  ViewType = GetElementType(ViewType);
  if (!ViewType->isStructTy() || ViewType == GetElementType(G.getValueType()))
    return 1;
  return MinAlign(G.getDataLayout().getTypeAllocSize(ViewType), MaxAccessBytes);
}

/// Returns the alignment of \p G in an AlignmentNote or "align" bundle.
static uint64_t getAssumedAlignment(ArrayRef<Use> Inputs,
                                    const GlobalVariable &G) {
  if (Inputs.size() > 2 && isa<PoisonValue>(Inputs[2]))
    return getMemberAlignment(Inputs[2]->getType(), G);
  const auto *Bytes = dyn_cast<ConstantInt>(Inputs[1]);
  return Bytes ? Bytes->getZExtValue() : MaxAccessBytes;
}

namespace {

class RequirementCollector {
public:
  explicit RequirementCollector(KernelModel &Model) : Model(Model) {}

  void collectRequirements() {
    for (unsigned N = 0; N < Model.Graph.size(); ++N)
      for (unsigned Id : Model.Graph[N].Variables)
        addAccess(Id, *Model.Graph[N].Event);
    // The uses of an escaped address are unknown.
    for (unsigned Id : make_first_range(Model.Pointers.UnmovableVariables))
      addRequirement(Id, {std::min(PowerOf2Ceil(getSize(Id)), MaxSharedAlign),
                          std::min(bit_floor(getSize(Id)), MaxAccessBytes)});
    for (const Instruction &I : instructions(*Model.Kernel))
      addInstruction(I);
  }

private:
  const GlobalVariable &getGlobal(unsigned Id) const {
    return *Model.Module.Variables[Id];
  }

  uint64_t getSize(unsigned Id) const {
    const GlobalVariable &G = getGlobal(Id);
    if (G.isDeclaration())
      return uint64_t{1} << SharedAddressBits;
    return G.getDataLayout().getTypeAllocSize(G.getValueType());
  }

  void addRequirement(unsigned Id, AlignmentRequirement Requirement) {
    const GlobalVariable &G = getGlobal(Id);
    // nvcc aligns every `extern __shared__` for the widest access.
    uint64_t DeclaredAlign = std::max(G.getAlign().valueOrOne().value(),
                                      G.isDeclaration() ? MaxAccessBytes : 1);
    for (uint64_t *Field : {&Requirement.Align, &Requirement.Modulus})
      *Field = *Field > DeclaredAlign ? *Field : 1;
    if (G.isDeclaration())
      Model.ExternRequirement.merge(Requirement);
    else if (VariableUse *Use = Model.findVariable(Id))
      Use->Requirement.merge(Requirement);
  }

  /// Requires \p Address (null if unknown) + \p Offset to be \p Align aligned.
  void requireMultiple(unsigned Id, const Value *Address, uint64_t Offset,
                       uint64_t Align) {
    if (Align <= MaxAccessBytes)
      Align = std::min(Align, getSize(Id));
    Align = bit_floor(Align);
    // Above this alignment, only a swizzle pattern depends on the address.
    constexpr uint64_t TensorAlign = 128;
    uint64_t Modulus = std::min(Align, TensorAlign);
    bool IsAlignedToStart = Address &&
                            Offset % std::max<uint64_t>(Modulus, 1) == 0 &&
                            countLowZeroBits(*Model.Values.getExpr(Address)) >=
                                Log2_64(Modulus | 1);
    addRequirement(Id, {Align, IsAlignedToStart ? 1 : Modulus});
  }

  void addView(unsigned Id, const Value *Address, uint64_t Align) {
    requireMultiple(Id, Address, 0, Align);
    uint64_t &ViewAlign = Model.ViewAlignments[Id];
    ViewAlign = std::max(ViewAlign, std::min(Align, MaxAccessBytes));
  }

  void addAccess(unsigned Id, const Effect &Access) {
    uint64_t NaturalAlign =
        Access.Size ? MinAlign(Access.Size, MaxAccessBytes) : 1;
    requireMultiple(Id,
                    Access.HasExactAddress ? Access.Values.front() : nullptr,
                    Access.Immediate, std::max(Access.Align, NaturalAlign));
  }

  void addInstruction(const Instruction &I) {
    const PointsToAnalysis &Pointers = Model.Pointers;
    const auto *Call = dyn_cast<CallBase>(&I);
    if (const auto *Assume = dyn_cast<AssumeInst>(&I)) {
      for (unsigned Index : seq(Assume->getNumOperandBundles()))
        if (OperandBundleUse Bundle = Assume->getOperandBundleAt(Index);
            Bundle.getTagName() == AlignmentNote ||
            Bundle.getTagName() == "align")
          for (unsigned Id : Pointers.getVariables(Bundle.Inputs[0].get())) {
            bool HasOffset =
                Bundle.getTagName() == "align" && Bundle.Inputs.size() > 2;
            addView(Id, HasOffset ? nullptr : Bundle.Inputs[0].get(),
                    getAssumedAlignment(Bundle.Inputs, getGlobal(Id)));
          }
    } else if (const auto *Gep = dyn_cast<GetElementPtrInst>(&I)) {
      for (unsigned Id : Pointers.getVariables(Gep->getPointerOperand()))
        addView(Id, Gep->getPointerOperand(),
                getMemberAlignment(Gep->getSourceElementType(), getGlobal(Id)));
    } else if (isa<BinaryOperator>(I) || (Call && Model.Module.isPure(*Call))) {
      for (unsigned Id : Pointers.getVariables(&I)) {
        // In `a ^ (a >> 3 & 0x70)` both operands derive from the address.
        uint64_t Modulus = UINT64_MAX;
        for (unsigned OperandIndex : {0, 1})
          if (Call ||
              is_contained(Pointers.getVariables(I.getOperand(OperandIndex)),
                           Id))
            Modulus = std::min(
                Modulus, getArithmeticModulus(
                             I, *I.getOperand(1 - OperandIndex), getSize(Id)));
        addRequirement(Id, {1, Modulus});
      }
    }
  }

  KernelModel &Model;
};

} // namespace

void findAlignmentRequirements(KernelModel &Model) {
  RequirementCollector(Model).collectRequirements();
}

} // namespace smemfold
