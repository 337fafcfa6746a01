//===- InlineAssembly.cpp - Parsing the text of an asm statement ----------===//

#include "smemfold/IR/InlineAssembly.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace smemfold {

/// Replaces LLVM's `$N`, `${N:x}`, `${:uid}` and `$$`.
static std::string substituteOperands(StringRef Template,
                                      ArrayRef<std::string> Spellings) {
  std::string Text;
  while (true) {
    Text += Template.take_until([](char C) { return C == '$'; });
    Template = Template.drop_until([](char C) { return C == '$'; });
    if (!Template.consume_front("$"))
      return Text;
    bool HasBraces = Template.consume_front("{");
    size_t Index = 0;
    if (!Template.consumeInteger(10, Index) && Index < Spellings.size())
      Text += Spellings[Index];
    else
      Text += !HasBraces && Template.consume_front("$") ? '$' : '0';
    if (HasBraces)
      Template = Template.split('}').second;
  }
}

InlineAssembly::InlineAssembly(const CallBase &Call) {
  const auto &Asm = *cast<InlineAsm>(Call.getCalledOperand());
  IsVolatile = Asm.hasSideEffects();
  std::vector<std::string> Spellings;
  unsigned ArgumentIndex = 0;
  for (const InlineAsm::ConstraintInfo &Info : Asm.ParseConstraints()) {
    if (Info.Type == InlineAsm::isClobber) {
      ClobbersMemory |= is_contained(Info.Codes, "{memory}");
      continue;
    }
    std::string &Name = Spellings.emplace_back("%" + utostr(Spellings.size()));
    if (Info.Type == InlineAsm::isOutput)
      Outputs.push_back(Name);
    if (!Info.hasArg())
      continue;
    const Value *Input = Call.getArgOperand(ArgumentIndex++);
    if (Info.isIndirect)
      MemoryOperands.push_back(Input);
    StringRef Constraint = Info.Codes.empty() ? "" : StringRef(Info.Codes[0]);
    // A "+r" operand is an output, and an input that names it.
    if (!Constraint.empty() && isDigit(Constraint.front()))
      Name = "%" + Constraint.str();
    if (const auto *Constant = dyn_cast<ConstantInt>(Input);
        Constant && (Constraint == "n" || Constraint == "i"))
      Name = toString(Constant->getValue(), 10, Constant->getBitWidth() > 1);
    else
      Inputs[Name] = Input;
  }
  Text = substituteOperands(Asm.getAsmString(), Spellings);
  Code = expectedToOptional(ptx::parseFragment(Text));
}

const ptx::Instruction *InlineAssembly::getSingleInstruction() const {
  return Code && Code->Body.size() == 1 && !Code->Body.front().Guard
             ? Code->Body.data()
             : nullptr;
}

ptx::Opcode getIntrinsicOpcode(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  StringRef Name = Call ? Intrinsic::getBaseName(Call->getIntrinsicID()) : "";
  ptx::Opcode Code;
  if (Name.consume_front("llvm.nvvm.")) {
    std::tie(Code.Mnemonic, Name) = Name.split('.');
    Name.split(Code.Modifiers, '.', -1, /*KeepEmpty=*/false);
  }
  return Code;
}

bool hasOpcode(const Instruction &I,
               function_ref<bool(const ptx::OpcodeInfo &)> MatchesOpcode) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || !Call->isInlineAsm()) {
    ptx::Opcode Code = getIntrinsicOpcode(I);
    const ptx::OpcodeInfo &Info = ptx::getOpcodeFamily(Code);
    return Info.Class != ptx::InstructionClass::Unknown && MatchesOpcode(Info);
  }
  InlineAssembly Asm(*Call);
  if (!Asm.Code)
    return MatchesOpcode(ptx::getOpcodeInfo({}));
  return any_of(Asm.Code->Body, [&](const ptx::Instruction &Statement) {
    return MatchesOpcode(ptx::getOpcodeInfo(Statement));
  });
}

std::string getSpecialRegister(const Instruction &I) {
  if (ptx::Opcode Code = getIntrinsicOpcode(I);
      Code.Mnemonic == "read" && Code.hasModifier("sreg"))
    return join(drop_begin(Code.Modifiers, 2), ".");
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || !Call->isInlineAsm() || !I.getType()->isIntegerTy(32))
    return "";
  // Libraries read the lane index through asm.
  InlineAssembly Asm(*Call);
  const ptx::Instruction *Move = Asm.getSingleInstruction();
  return Move && Move->Mnemonic == "mov" && Move->Operands.size() == 2 &&
                 Move->Operands[0].Name == "%0" &&
                 Move->Operands[1].isPlainSymbol() &&
                 Move->Operands[1].Name == "%laneid"
             ? "laneid"
             : "";
}

} // namespace smemfold
