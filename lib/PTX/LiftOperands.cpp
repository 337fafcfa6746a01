//===- LiftOperands.cpp - Lifting registers, variables and addresses ------===//

#include "FunctionLifter.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/Support/Regex.h"
#include <set>

using namespace llvm;

namespace smemfold::ptx {

/// Returns true if \p Name is nvcc's generic or local frame pointer.
static bool isFramePointer(StringRef Name) {
  return Name == "%SP" || Name == "%SPL";
}

/// nvcc takes an object's address with `add.u64 r, %SP, offset`, and steps
/// within an object with `add.s64`.
static bool takesFrameAddress(const Instruction &I) {
  return I.Mnemonic == "add" && I.hasModifier("u64") &&
         I.Operands.size() == 3 && I.Operands[1].isPlainSymbol() &&
         isFramePointer(I.Operands[1].Name) &&
         I.Operands[2].Tag == Operand::Integer;
}

/// Returns true if chapter 10 of the PTX ISA 9.0 defines register \p Name.
static bool isSpecialRegister(StringRef Name) {
  static const Regex Names(
      "^%(n?(tid|warpid|ctaid|smid|clusterid)|laneid|gridid|"
      "is_explicit_cluster|cluster_n?cta(id|rank)|lanemask_(eq|le|lt|ge|gt)|"
      "clock(_hi|64)?|pm[0-7](_64)?|envreg[0-9]+|globaltimer(_lo|_hi)?|"
      "current_graph_exec|reserved_smem_offset_(begin|end|cap|[01])|"
      "(total|aggr|dynamic)_smem_size)$");
  return Names.match(Name);
}

void FunctionLifter::markUnknown() {
  Parent.Result.UnknownOpcodes.try_emplace(&Source, Source.Body[Index].str());
}

// nvcc puts all local objects in one array. As one alloca, a variable index
// into any of them would keep all the others in memory.
void FunctionLifter::findFrameObjects() {
  if (Source.Body.empty() || Source.Body.front().Mnemonic != "mov" ||
      Source.Body.front().Operands.size() != 2 ||
      !isFramePointer(Source.Body.front().Operands[0].Name))
    return;
  const Variable *Frame = findDeclaration(Source.Body.front().Operands[1]);
  if (!Frame)
    return;

  auto Size = static_cast<int64_t>(Frame->Size);
  std::set<int64_t> Offsets{0, Size};
  std::set<int64_t> InteriorOffsets; // Offsets strictly inside a direct access.
  for (const Instruction &I : Source.Body) {
    if (takesFrameAddress(I)) {
      Offsets.insert(std::clamp<int64_t>(I.Operands[2].Value, 0, Size));
      continue;
    }
    for (const Operand &Argument : I.Operands) {
      if (none_of(Argument.getNames(), isFramePointer) ||
          isFramePointer(I.Operands.front().Name))
        continue;
      if (Argument.Tag != Operand::Address)
        return;
      for (uint64_t Byte = 1; Byte < I.getDataSize(); ++Byte)
        InteriorOffsets.insert(Argument.Elements.front().Value + Byte);
    }
  }
  std::erase_if(Offsets, [&](int64_t Offset) {
    return Offset != 0 && Offset != Size && InteriorOffsets.contains(Offset);
  });
  for (auto [Begin, End] : zip(Offsets, drop_begin(Offsets)))
    FrameObjects[Begin] =
        createAlloca(ArrayType::get(Builder.getInt8Ty(), End - Begin),
                     MinAlign(Frame->Align, Begin));
}

const Variable *FunctionLifter::findDeclaration(const Operand &Symbol) const {
  if (Symbol.Tag != Operand::Symbol)
    return nullptr;
  std::optional<VariableId> Id = Source.findVariable(Symbol.Name, Index);
  return Id ? &Source.Variables[Id->first] : nullptr;
}

AllocaInst *FunctionLifter::createAlloca(Type *ElementType,
                                         uint64_t Alignment) {
  return new AllocaInst(ElementType, 0, nullptr, Align(Alignment), "",
                        LiftedFunction.getEntryBlock().begin());
}

Value *FunctionLifter::getStorage(VariableId Id) {
  const Variable &Declaration = Source.Variables[Id.first];
  if (Declaration.Space == StateSpace::Shared ||
      Declaration.Space == StateSpace::Global)
    return Parent.getGlobal(Declaration);
  Value *&Memory = Storage[Id];
  if (!Memory)
    Memory =
        createAlloca(Parent.getStorageType(Declaration), Declaration.Align);
  return Memory;
}

AllocaInst *FunctionLifter::getRegister(const Operand &Symbol) {
  const Variable *Declaration = findDeclaration(Symbol);
  if (!Declaration || Declaration->Space != StateSpace::Register ||
      Declaration->IsArray)
    return nullptr;
  return cast<AllocaInst>(getStorage(Symbol));
}

Value *FunctionLifter::getSymbolAddress(const Operand &Base) {
  if (Base.Tag != Operand::Symbol || !Base.Selector.empty())
    return nullptr;
  Value *Object = nullptr;
  int64_t Offset = Base.Value;
  if (isFramePointer(Base.Name) && !FrameObjects.empty()) {
    auto FrameObject =
        std::prev(FrameObjects.upper_bound(std::max<int64_t>(Offset, 0)));
    Object = FrameObject->second;
    Offset -= FrameObject->first;
  } else if (const Variable *Declaration = findDeclaration(Base)) {
    if (Declaration->Space != StateSpace::Register)
      Object = getStorage(Base);
  } else {
    Object = Parent.getSymbol(Base.Name);
  }
  if (!Object)
    return nullptr;
  Object = Builder.CreateAddrSpaceCast(Object, Builder.getPtrTy());
  return Offset ? Builder.CreatePtrAdd(Object, Builder.getInt64(Offset))
                : Object;
}

Value *FunctionLifter::getPointer(const Operand &Address) {
  if (Value *Pointer = getSymbolAddress(Address))
    return Pointer;
  return Builder.CreateIntToPtr(readOperand(Address, 64), Builder.getPtrTy());
}

Value *FunctionLifter::readSpecialRegister(const Operand &Symbol) {
  std::string Name = Symbol.Name.str();
  if (!Symbol.Selector.empty())
    Name += "." + Symbol.Selector.str();
  std::string IntrinsicSuffix = Name.substr(1);
  std::ranges::replace(IntrinsicSuffix, '_', '.');
  if (Intrinsic::ID Id = Intrinsic::lookupIntrinsicID(
          "llvm.nvvm.read.ptx.sreg." + IntrinsicSuffix))
    return Builder.CreateIntrinsic(Id, {});
  return Builder.CreateCall(
      InlineAsm::get(FunctionType::get(Builder.getInt64Ty(), false),
                     "mov.u64 $0, " + Name + ";", "=l", true));
}

Value *FunctionLifter::readOperand(const Operand &Input) {
  if (Input.Tag == Operand::Integer || Input.Tag == Operand::Float32 ||
      Input.Tag == Operand::Float64)
    return Builder.getInt64(Input.Value);
  if (Value *Address = getSymbolAddress(Input))
    return Builder.CreatePtrToInt(Address, Builder.getInt64Ty());

  Value *Result = nullptr;
  if (AllocaInst *Register = getRegister(Input))
    Result = Builder.CreateLoad(Register->getAllocatedType(), Register);
  else if (Input.Tag == Operand::Symbol && !findDeclaration(Input) &&
           isSpecialRegister(Input.Name))
    Result = readSpecialRegister(Input);
  if (!Result) {
    markUnknown();
    return Builder.getInt64(0);
  }
  if (Input.IsNegated)
    return Builder.CreateNot(Result);
  if (Input.Value == 0)
    return Result;
  return Builder.CreateAdd(
      Result, ConstantInt::get(Result->getType(), Input.Value, true, true));
}

Value *FunctionLifter::readOperand(const Operand &Input, unsigned Width) {
  // Only liftAsPureCall() supports a selector on a declared register.
  if (!Input.Selector.empty() && findDeclaration(Input))
    markUnknown();
  Value *Result = readOperand(Input);
  if (const auto *Constant = dyn_cast<ConstantInt>(Result))
    return Builder.getInt(Width == 1 ? APInt(1, !Constant->isZero())
                                     : Constant->getValue().sextOrTrunc(Width));
  return Builder.CreateZExtOrTrunc(Result, Builder.getIntNTy(Width));
}

void FunctionLifter::writeRegister(const Operand &Output, Value *Result,
                                   bool IsSigned) {
  if (Output.isPlainSymbol() && Output.Name == "_")
    return;
  AllocaInst *Register = getRegister(Output);
  if (!Register)
    return markUnknown();
  Builder.CreateStore(
      Builder.CreateIntCast(Result, Register->getAllocatedType(), IsSigned),
      Register);
}

} // namespace smemfold::ptx
