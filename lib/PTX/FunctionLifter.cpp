//===- FunctionLifter.cpp - Lifting control flow and calls ----------------===//

#include "FunctionLifter.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace smemfold::ptx {

FunctionLifter::FunctionLifter(ModuleLifter &Parent, const Function &Source)
    : Parent(Parent), Source(Source),
      LiftedFunction(*Parent.getFunction(Source)),
      Builder(LiftedFunction.getContext()) {}

BasicBlock *FunctionLifter::createBlock() {
  return BasicBlock::Create(LiftedFunction.getContext(), "", &LiftedFunction);
}

BasicBlock *FunctionLifter::getTarget(StringRef Label) {
  if (const size_t *Target = Source.findInScope(&Scope::Labels, Label, Index))
    return LabelBlocks.at(*Target);
  markUnknown();
  return Builder.GetInsertBlock();
}

void FunctionLifter::emitReturn() {
  Type *Result = LiftedFunction.getReturnType();
  Builder.CreateRet(
      Result->isVoidTy()
          ? nullptr
          : Builder.CreateLoad(Result, getStorage(VariableId(0, 0))));
}

void FunctionLifter::liftBranch(const Instruction &I) {
  size_t OperandCount = I.Mnemonic == "bra" ? 1 : 2;
  if (I.Operands.size() != OperandCount || !I.Operands.back().isPlainSymbol())
    return markUnknown();
  StringRef Name = I.Operands.back().Name;
  if (OperandCount == 1) {
    Builder.CreateBr(getTarget(Name));
    return;
  }
  const auto *Labels = Source.findInScope(&Scope::BranchTargets, Name, Index);
  if (!Labels)
    return markUnknown();
  SwitchInst *Switch = Builder.CreateSwitch(readOperand(I.Operands.front(), 32),
                                            getTarget(Labels->back()));
  for (auto [Case, Label] : enumerate(drop_end(*Labels)))
    Switch->addCase(Builder.getInt32(Case), getTarget(Label));
}

/// Lifts `call [(result),] callee [, (arguments)] [, prototype]`.
void FunctionLifter::liftCall(const Instruction &I) {
  ArrayRef<Operand> RemainingOperands = I.Operands;
  auto TakeList = [&]() -> ArrayRef<Operand> {
    if (RemainingOperands.empty() ||
        RemainingOperands.front().Tag != Operand::List)
      return {};
    return RemainingOperands.consume_front().Elements;
  };
  ArrayRef<Operand> Results = TakeList();
  if (RemainingOperands.empty() || !RemainingOperands.front().isPlainSymbol() ||
      Results.size() > 1)
    return markUnknown();
  const Operand &Target = RemainingOperands.consume_front();
  ArrayRef<Operand> Inputs = TakeList();

  const Function *Callee = findDeclaration(Target)
                               ? nullptr
                               : Parent.Source.findFunction(Target.Name);
  const Variable *ReturnVariable =
      Results.empty() ? nullptr : findDeclaration(Results.front());
  SmallVector<const Variable *> Parameters;
  for (auto [Position, Input] : enumerate(Inputs)) {
    const Variable *Declaration = findDeclaration(Input);
    if (!Declaration && Callee && Position < Callee->ParameterCount)
      Declaration = &Callee->Variables[Callee->ResultCount + Position];
    if (!Declaration || (Declaration->IsArray && !findDeclaration(Input)))
      return markUnknown();
    Parameters.push_back(Declaration);
  }
  FunctionType *Signature = Parent.getSignature(ReturnVariable, Parameters);
  if ((!Results.empty() && !ReturnVariable) ||
      (Callee && Parent.getFunction(*Callee)->getFunctionType() != Signature))
    return markUnknown();

  SmallVector<Value *> Arguments;
  for (auto [Input, Type] : zip(Inputs, Signature->params()))
    Arguments.push_back(Type->isPointerTy() ? getStorage(Input)
                        : findDeclaration(Input)
                            ? Builder.CreateLoad(Type, getStorage(Input))
                            : readOperand(Input, Type->getIntegerBitWidth()));
  if (ReturnVariable && ReturnVariable->IsArray)
    Arguments.push_back(getStorage(Results.front()));
  Value *Call = Builder.CreateCall(
      Signature,
      Callee
          ? Parent.getFunction(*Callee)
          : Builder.CreateIntToPtr(readOperand(Target, 64), Builder.getPtrTy()),
      Arguments);
  if (ReturnVariable && !ReturnVariable->IsArray)
    Builder.CreateStore(Call, getStorage(Results.front()));
}

void FunctionLifter::liftInstruction(const Instruction &I) {
  const OpcodeInfo &Info = getOpcodeInfo(I);
  switch (Info.Class) {
  case InstructionClass::Unknown:
    return markUnknown();
  case InstructionClass::Branch:
    return liftBranch(I);
  case InstructionClass::Call:
    return liftCall(I);
  case InstructionClass::Return:
    return emitReturn();
  case InstructionClass::Trap:
    Builder.CreateIntrinsic(Intrinsic::trap, {});
    Builder.CreateUnreachable();
    return;
  case InstructionClass::Arithmetic:
  case InstructionClass::Compare:
    if (!Info.hasDestination(I))
      return markUnknown();
    if (bool IsSigned = false; Value *Result = liftArithmetic(I, IsSigned))
      return writeRegister(I.Operands.front(), Result, IsSigned);
    if (!tryLiftVectorMove(I))
      liftAsPureCall(I);
    return;
  default:
    if (!tryLiftLoadOrStore(I) && !tryLiftSpaceTest(I))
      liftAsInlineAssembly(I, Info);
  }
}

void FunctionLifter::liftBody() {
  Builder.SetInsertPoint(createBlock());
  auto FirstWithPosition = find_if(
      Source.Body, [](const Instruction &I) { return I.Position.File != 0; });
  SourcePosition Position = FirstWithPosition == Source.Body.end()
                                ? SourcePosition()
                                : FirstWithPosition->Position;
  Builder.SetCurrentDebugLocation(Parent.getLocation(LiftedFunction, Position));

  for (auto [ArgumentIndex, Argument] : enumerate(LiftedFunction.args())) {
    unsigned Id = ArgumentIndex < Source.ParameterCount
                      ? Source.ResultCount + ArgumentIndex
                      : 0;
    if (Argument.getType()->isPointerTy())
      Storage[{Id, 0}] = &Argument;
    else
      Builder.CreateStore(&Argument, getStorage(VariableId(Id, 0)));
  }
  findFrameObjects();

  LabelBlocks[0] = nullptr; // The entry block cannot be a branch target.
  for (const Scope &LabelScope : Source.Scopes)
    for (const auto &Label : LabelScope.Labels)
      LabelBlocks[Label.second] = nullptr;
  for (BasicBlock *&Block : make_second_range(LabelBlocks))
    Block = createBlock();
  auto EmitFallThrough = [&](BasicBlock *Next) {
    if (!Builder.GetInsertBlock()->getTerminator())
      Builder.CreateBr(Next);
    Builder.SetInsertPoint(Next);
  };

  for (Index = 0;; ++Index) {
    if (auto It = LabelBlocks.find(Index); It != LabelBlocks.end())
      EmitFallThrough(It->second);
    else if (Builder.GetInsertBlock()->getTerminator())
      Builder.SetInsertPoint(createBlock());
    if (Index == Source.Body.size())
      break;

    const Instruction &I = Source.Body[Index];
    if (std::exchange(Position, I.Position) != I.Position)
      Builder.SetCurrentDebugLocation(
          Parent.getLocation(LiftedFunction, Position));
    if (!I.Guard) {
      liftInstruction(I);
      continue;
    }
    BasicBlock *GuardedBlock = createBlock(), *Next = createBlock();
    Builder.CreateCondBr(readOperand(*I.Guard, 1), GuardedBlock, Next);
    Builder.SetInsertPoint(GuardedBlock);
    liftInstruction(I);
    EmitFallThrough(Next);
  }
  emitReturn();

  EliminateUnreachableBlocks(LiftedFunction);
  SmallVector<AllocaInst *> PromotableAllocas;
  for (llvm::Instruction &I : LiftedFunction.getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && isAllocaPromotable(Local))
      PromotableAllocas.push_back(Local);
  DominatorTree Dominators(LiftedFunction);
  PromoteMemToReg(PromotableAllocas, Dominators);

  // Unoptimised code keeps the body of `if (false)`, which no kernel reaches.
  for (BasicBlock &Block : LiftedFunction) {
    for (llvm::Instruction &I : Block)
      if (I.getType()->isIntegerTy(1) &&
          all_of(I.operand_values(), IsaPred<ConstantInt>))
        if (Constant *FoldedValue =
                ConstantFoldInstruction(&I, I.getDataLayout()))
          I.replaceAllUsesWith(FoldedValue);
    ConstantFoldTerminator(&Block);
  }
  EliminateUnreachableBlocks(LiftedFunction);
}

} // namespace smemfold::ptx
