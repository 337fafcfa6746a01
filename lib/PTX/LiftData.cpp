//===- LiftData.cpp - Lifting accesses and opaque instructions ------------===//

#include "FunctionLifter.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace smemfold::ptx {

/// Returns the scalars of \p Input if it is a vector or pair, otherwise itself.
static SmallVector<const Operand *, 4> getScalars(const Operand &Input) {
  if (Input.Tag != Operand::Vector && Input.Tag != Operand::Pair)
    return {&Input};
  SmallVector<const Operand *, 4> Scalars;
  for (const Operand &Element : Input.Elements)
    append_range(Scalars, getScalars(Element));
  return Scalars;
}

// A vector access is split into element accesses, so that the addresses in a
// copied struct remain separate values. Element 0 has the vector's alignment.
bool FunctionLifter::tryLiftLoadOrStore(const Instruction &I) {
  bool IsLoad = I.Mnemonic == "ld" || I.Mnemonic == "ldu";
  if ((!IsLoad && I.Mnemonic != "st") || I.Operands.size() != 2 ||
      I.LastPragma == MovablePragma ||
      I.hasAnyModifier({"shared::cluster", "async", "bulk"}))
    return false;
  const Operand &Address = I.Operands[IsLoad ? 1 : 0];
  SmallVector<const Operand *, 4> Data = getScalars(I.Operands[IsLoad ? 0 : 1]);
  unsigned Width = 0, LaneCount = 1;
  bool IsSigned = false;
  for (StringRef Modifier : I.Modifiers) {
    LaneCount = std::max(LaneCount, getVectorLength(Modifier));
    if (getTypeWidth(Modifier)) {
      Width = getTypeWidth(Modifier);
      IsSigned = Modifier.front() == 's';
    }
  }
  if (Address.Tag != Operand::Address || Address.Elements.size() != 1 ||
      Width < 8 || Data.size() != LaneCount ||
      any_of(
          Data,
          [](const Operand *Source) { return !Source->Selector.empty(); }))
    return false;

  bool IsVolatile = I.hasAnyModifier(
      {"volatile", "mmio", "cv", "relaxed", "acquire", "release"});
  Value *Base = getPointer(Address.Elements.front());
  for (auto [Lane, Element] : enumerate(Data)) {
    uint64_t Offset = Lane * Width / 8;
    Value *Pointer =
        Lane ? Builder.CreatePtrAdd(Base, Builder.getInt64(Offset)) : Base;
    Align Alignment(MinAlign(LaneCount * Width / 8, Offset));
    if (IsLoad)
      writeRegister(*Element,
                    Builder.CreateAlignedLoad(Builder.getIntNTy(Width), Pointer,
                                              Alignment, IsVolatile),
                    IsSigned);
    else
      Builder.CreateAlignedStore(readOperand(*Element, Width), Pointer,
                                 Alignment, IsVolatile);
  }
  return true;
}

/// Lifts `mov.b64 packed, {low, high}` and its inverse.
bool FunctionLifter::tryLiftVectorMove(const Instruction &I) {
  if (I.Mnemonic != "mov" || I.Modifiers.size() != 1 || I.Operands.size() != 2)
    return false;
  bool IsPacking = I.Operands[0].isPlainSymbol();
  const Operand &Scalar = I.Operands[IsPacking ? 0 : 1];
  const Operand &Parts = I.Operands[IsPacking ? 1 : 0];
  unsigned Width = getTypeWidth(I.Modifiers.front());
  if (!Scalar.isPlainSymbol() || Parts.Tag != Operand::Vector ||
      Parts.Elements.empty() || Width < 8 * Parts.Elements.size() ||
      !all_of(Parts.Elements, std::mem_fn(&Operand::isPlainSymbol)))
    return false;

  unsigned PartWidth = Width / Parts.Elements.size();
  Value *PackedValue =
      IsPacking ? Builder.getIntN(Width, 0) : readOperand(Scalar, Width);
  for (auto [Lane, Part] : enumerate(Parts.Elements)) {
    uint64_t Shift = Lane * PartWidth;
    if (IsPacking)
      PackedValue = Builder.CreateOr(
          PackedValue,
          Builder.CreateShl(Builder.CreateZExt(readOperand(Part, PartWidth),
                                               PackedValue->getType()),
                            Shift));
    else
      writeRegister(Part,
                    Builder.CreateTrunc(Builder.CreateLShr(PackedValue, Shift),
                                        Builder.getIntNTy(PartWidth)));
  }
  if (IsPacking)
    writeRegister(Scalar, PackedValue);
  return true;
}

bool FunctionLifter::tryLiftSpaceTest(const Instruction &I) {
  if (I.Mnemonic != "isspacep" || I.Operands.size() != 2 ||
      I.Modifiers.size() != 1)
    return false;
  Intrinsic::ID Id =
      StringSwitch<Intrinsic::ID>(I.Modifiers.front())
          .Cases({"shared", "shared::cta"}, Intrinsic::nvvm_isspacep_shared)
          .Case("shared::cluster", Intrinsic::nvvm_isspacep_shared_cluster)
          .Case("global", Intrinsic::nvvm_isspacep_global)
          .Case("local", Intrinsic::nvvm_isspacep_local)
          .Default(Intrinsic::not_intrinsic);
  if (Id)
    writeRegister(I.Operands[0],
                  Builder.CreateIntrinsic(Id, {getPointer(I.Operands[1])}));
  return Id != Intrinsic::not_intrinsic;
}

// The callee's name encodes every input of the result besides the arguments, so
// that identical calls return equal values.
void FunctionLifter::liftAsPureCall(const Instruction &I) {
  std::string Name = "ptx." + I.str();
  SmallVector<Value *> Arguments;
  for (const Operand &Input : drop_begin(I.Operands))
    for (const Operand *Scalar : getScalars(Input)) {
      // The video instructions take `-a`.
      bool IsNegative = Scalar->Tag == Operand::Expression &&
                        I.Mnemonic == "vmad" && Scalar->Elements.size() == 2;
      Scalar = IsNegative ? Scalar->Elements.data() : Scalar;
      Arguments.push_back(readOperand(*Scalar));
      Name += (IsNegative ? ",-" : ",") + utostr(Scalar->Tag) +
              Scalar->Selector.str() +
              utostr(Arguments.back()->getType()->getIntegerBitWidth());
    }

  SmallVector<std::pair<const Operand *, Value *>, 2> Results;
  for (auto [Position, Output] : enumerate(getScalars(I.Operands.front()))) {
    AllocaInst *Register = getRegister(*Output);
    Type *Result =
        Register ? Register->getAllocatedType() : Builder.getInt64Ty();
    SmallVector<Value *> Inputs = Arguments;
    if (!Output->Selector.empty()) // The rest of the register is kept.
      Inputs.push_back(readOperand(*Output));
    FunctionCallee Callee = LiftedFunction.getParent()->getOrInsertFunction(
        Name + ":" + utostr(Position) + Output->Selector.str() + "." +
            utostr(Result->getIntegerBitWidth()),
        FunctionType::get(Result,
                          map_to_vector(Inputs, std::mem_fn(&Value::getType)),
                          false));
    auto *Declaration = cast<llvm::Function>(Callee.getCallee());
    Declaration->setDoesNotAccessMemory();
    Declaration->setDoesNotThrow();
    Declaration->setWillReturn();
    if (is_contained<StringRef>(
            {"add", "sub", "mul", "div", "fma", "min", "max"}, I.Mnemonic) &&
        I.hasAnyModifier({"f16", "bf16", "f16x2", "bf16x2", "f32", "f64"}))
      Declaration->addFnAttr(UsesAllBitsAttribute);
    Results.emplace_back(Output, Builder.CreateCall(Callee, Inputs));
  }
  for (auto [Output, Result] : Results)
    writeRegister(*Output, Result);
}

void FunctionLifter::liftAsInlineAssembly(const Instruction &I,
                                          const OpcodeInfo &Info) {
  SmallVector<const Operand *, 4> Outputs;
  if (Info.hasDestination(I))
    copy_if(getScalars(I.Operands.front()), std::back_inserter(Outputs),
            [&](const Operand *Output) { return getRegister(*Output); });
  // Whether an opaque instruction reads its first operand is not known.
  bool ReadsOutputs = Info.Class == InstructionClass::Opaque;

  SmallVector<Value *> Arguments;
  std::function<std::string(const Operand &)> FormatOperand =
      [&](const Operand &Source) -> std::string {
    std::string Elements =
        join(map_to_vector<4>(Source.Elements, FormatOperand),
             Source.Tag == Operand::Pair ? "|" : ", ");
    if (Source.Tag == Operand::Address)
      return "[" + Elements + "]";
    if (Source.Tag == Operand::Vector)
      return "{" + Elements + "}";
    if (Source.Tag == Operand::Pair)
      return Elements;
    if (Source.Name == "_")
      return "_";
    if (const auto *Output = find(Outputs, &Source);
        Output != Outputs.end() && !ReadsOutputs)
      return "$" + utostr(Output - Outputs.begin());
    Arguments.push_back(readOperand(Source));
    return "$" + utostr(Outputs.size() + Arguments.size() - 1);
  };
  std::string Text = I.str();
  if (!I.Operands.empty())
    Text += " " + join(map_to_vector<4>(I.Operands, FormatOperand), ", ");

  SmallVector<Type *> OutputTypes;
  SmallVector<StringRef> Constraints(Outputs.size(), "=r");
  Constraints.append(Arguments.size(), "r");
  if (I.LastPragma == RemovablePragma)
    Constraints.push_back("~{memory}");
  bool IsVolatile =
      I.LastPragma != RemovablePragma && I.LastPragma != MovablePragma;
  for (const Operand *Output : Outputs)
    OutputTypes.push_back(getRegister(*Output)->getAllocatedType());
  Type *Result =
      Outputs.empty() ? Builder.getVoidTy()
      : Outputs.size() == 1
          ? OutputTypes.front()
          : StructType::get(LiftedFunction.getContext(), OutputTypes);
  Value *Call = Builder.CreateCall(
      InlineAsm::get(FunctionType::get(
                         Result,
                         map_to_vector(Arguments, std::mem_fn(&Value::getType)),
                         false),
                     Text + ";", join(Constraints, ","), IsVolatile),
      Arguments);
  for (auto [Position, Output] : enumerate(Outputs))
    writeRegister(*Output, Outputs.size() == 1
                               ? Call
                               : Builder.CreateExtractValue(Call, Position));
}

} // namespace smemfold::ptx
