//===- LiftArithmetic.cpp - Lifting integer arithmetic exactly ------------===//

#include "FunctionLifter.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace smemfold::ptx {

using BinaryOps = llvm::Instruction::BinaryOps;

static std::optional<BinaryOps> getBinaryOperator(StringRef Mnemonic,
                                                  bool IsSigned) {
  return StringSwitch<std::optional<BinaryOps>>(Mnemonic)
      .Case("add", BinaryOps::Add)
      .Case("sub", BinaryOps::Sub)
      .Case("div", IsSigned ? BinaryOps::SDiv : BinaryOps::UDiv)
      .Case("rem", IsSigned ? BinaryOps::SRem : BinaryOps::URem)
      .Case("and", BinaryOps::And)
      .Case("or", BinaryOps::Or)
      .Case("xor", BinaryOps::Xor)
      .Case("shl", BinaryOps::Shl)
      .Case("shr", IsSigned ? BinaryOps::AShr : BinaryOps::LShr)
      .Default(std::nullopt);
}

static bool isIntegerType(StringRef Type) {
  return Type == "pred" || (Type != "bf16" && Type != "bf16x2" &&
                            StringRef("bsu").contains(Type.front()));
}

Value *FunctionLifter::liftComparison(const Instruction &I, StringRef Relation,
                                      unsigned Width, bool IsSigned) {
  using enum CmpInst::Predicate;
  auto Predicate = StringSwitch<std::optional<CmpInst::Predicate>>(Relation)
                       .Case("eq", ICMP_EQ)
                       .Case("ne", ICMP_NE)
                       .Case("lt", IsSigned ? ICMP_SLT : ICMP_ULT)
                       .Case("le", IsSigned ? ICMP_SLE : ICMP_ULE)
                       .Case("gt", IsSigned ? ICMP_SGT : ICMP_UGT)
                       .Case("ge", IsSigned ? ICMP_SGE : ICMP_UGE)
                       .Case("lo", ICMP_ULT)
                       .Case("ls", ICMP_ULE)
                       .Case("hi", ICMP_UGT)
                       .Case("hs", ICMP_UGE)
                       .Default(std::nullopt);
  if (!Predicate)
    return nullptr;
  Value *Left = readOperand(I.Operands[1], Width);
  return Builder.CreateICmp(*Predicate, Left,
                            readOperand(I.Operands[2], Width));
}

Value *FunctionLifter::liftArithmetic(const Instruction &I, bool &IsSigned) {
  SmallVector<StringRef, 2> Types, Options;
  for (StringRef Modifier : I.Modifiers)
    (getTypeWidth(Modifier) ? Types : Options).push_back(Modifier);
  StringRef Mnemonic = I.Mnemonic;
  if (Types.size() != (Mnemonic == "cvt" ? 2 : 1))
    return nullptr;
  unsigned Width = getTypeWidth(Types.back());
  IsSigned = Types.back().front() == 's';
  if (any_of(I.Operands, [&](const Operand &Argument) {
        return Argument.Tag == Operand::Float32   ? Width != 32
               : Argument.Tag == Operand::Float64 ? Width != 64
               : Argument.Tag == Operand::Symbol
                   ? !Argument.Selector.empty() && findDeclaration(Argument)
                   : Argument.Tag != Operand::Integer;
      }))
    return nullptr;

  size_t InputCount = I.Operands.size() - 1;
  auto MatchesForm = [&](StringRef Name, size_t ExpectedCount,
                         StringRef Option = "") {
    return Mnemonic == Name && InputCount == ExpectedCount &&
           (Option.empty() ? Options.empty()
                           : Options.size() == 1 && Options[0] == Option);
  };
  auto ReadInput = [&](size_t N) { return readOperand(I.Operands[N], Width); };

  if (MatchesForm("mov", 1) || (Mnemonic == "cvta" && InputCount == 1))
    return ReadInput(1);
  if (MatchesForm("selp", 3)) {
    Value *Condition = readOperand(I.Operands[3], 1), *IfTrue = ReadInput(1);
    return Builder.CreateSelect(Condition, IfTrue, ReadInput(2));
  }
  if (!all_of(Types, isIntegerType))
    return nullptr;

  if (MatchesForm("cvt", 1)) {
    bool IsSourceSigned = std::exchange(IsSigned, Types[0].front() == 's');
    return Builder.CreateIntCast(ReadInput(1),
                                 Builder.getIntNTy(getTypeWidth(Types[0])),
                                 IsSourceSigned);
  }
  if (MatchesForm("not", 1))
    return Builder.CreateNot(ReadInput(1));
  if (MatchesForm("neg", 1))
    return Builder.CreateNeg(ReadInput(1));
  if (Mnemonic == "setp" && InputCount == 2 && Options.size() == 1)
    return liftComparison(I, Options[0], Width, IsSigned);
  if (MatchesForm("min", 2) || MatchesForm("max", 2)) {
    Value *Condition =
        liftComparison(I, Mnemonic == "min" ? "lt" : "gt", Width, IsSigned);
    Value *IfTrue = ReadInput(1);
    return Builder.CreateSelect(Condition, IfTrue, ReadInput(2));
  }

  if (bool IsWide =
          MatchesForm("mul", 2, "wide") || MatchesForm("mad", 3, "wide");
      IsWide || MatchesForm("mul", 2, "lo") || MatchesForm("mad", 3, "lo")) {
    IntegerType *Result = Builder.getIntNTy(IsWide ? 2 * Width : Width);
    Value *Left = Builder.CreateIntCast(ReadInput(1), Result, IsSigned);
    Value *Product = Builder.CreateMul(
        Left, Builder.CreateIntCast(ReadInput(2), Result, IsSigned));
    return InputCount == 2
               ? Product
               : Builder.CreateAdd(Product, readOperand(I.Operands[3],
                                                        Result->getBitWidth()));
  }

  std::optional<BinaryOps> Operator = getBinaryOperator(Mnemonic, IsSigned);
  // The amount of a shift has 32 bits, and must not wrap to a valid one.
  if (!Operator || !MatchesForm(Mnemonic, 2) ||
      (llvm::Instruction::isShift(*Operator) && Width < 32 &&
       (I.Operands[2].Tag != Operand::Integer ||
        static_cast<uint64_t>(I.Operands[2].Value) >= Width)))
    return nullptr;
  if (Operator == BinaryOps::Add && I.Operands[2].Tag == Operand::Integer) {
    Operand Sum = I.Operands[1];
    Sum.Value += static_cast<uint64_t>(I.Operands[2].Value);
    if (Value *Address = getSymbolAddress(Sum))
      return Builder.CreatePtrToInt(Address, Builder.getIntNTy(Width));
  }
  Value *Left = ReadInput(1);
  return Builder.CreateBinOp(*Operator, Left, ReadInput(2));
}

} // namespace smemfold::ptx
