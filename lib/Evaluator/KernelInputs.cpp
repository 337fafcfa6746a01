//===- KernelInputs.cpp - The input values of one launch ------------------===//

#include "smemfold/Evaluator/KernelInputs.h"
#include "smemfold/Access/ExprBuilder.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace smemfold {

/// Objects outside shared memory are at multiples of 1 << ObjectBits.
constexpr unsigned ObjectBits = 40;
/// The objects that parameters point to come first, then global variables.
constexpr uint64_t FirstGlobal = 1U << 15, FirstLoaded = 1U << 16;

static uint64_t getObjectAddress(uint64_t Index) {
  return (Index + 1) << ObjectBits;
}

uint64_t KernelInputs::getValue(Input Source) const {
  if (auto It = Overrides.find(Source); It != Overrides.end())
    return It->second;
  if (Source.Tag == Input::Word)
    return getValue({Input::Memory});
  return Source.Tag == Input::BlockIdx ? 0 : DefaultValue;
}

ConcreteValue InputReader::recordRead(Input Source, const Value &Reader,
                                      uint64_t Value) {
  Type *Ty = Reader.getType();
  ConcreteValue Result;
  if (Ty->isPointerTy()) {
    constexpr uint64_t HashModulus = 1'000'003;
    uint64_t Object = Source.Tag == Input::Parameter
                          ? Source.Index
                          : FirstLoaded + Source.Index % HashModulus;
    // Only a pointer that the kernel compares is assumed nullable.
    if (none_of(Reader.users(), IsaPred<ICmpInst>))
      return ConcreteValue::fromBits(getObjectAddress(Object));
    Result = ConcreteValue::fromBits(Value ? getObjectAddress(Object) : 0);
  } else if (Ty->isFloatingPointTy()) {
    Result = ConcreteValue::fromConstant(
        *ConstantFP::get(Ty, static_cast<double>(Value)));
  } else if (isScalarInteger(&Reader)) {
    Result =
        ConcreteValue::fromBits(std::min(Value, maxUIntN(getWidth(Reader))));
  }
  Result.Traits |= ConcreteValue::Unbounded;

  constexpr size_t MaxReads = std::numeric_limits<uint32_t>::digits;
  size_t Bit =
      find_if(Reads, [&](const Read &R) { return R.Source == Source; }) -
      Reads.begin();
  if (Bit == Reads.size() && Bit < MaxReads)
    Reads.push_back({Source, &Reader});
  Result.Inputs = Bit < MaxReads ? 1U << Bit : 0;
  return Result;
}

ConcreteValue InputReader::readConstant(const Constant &C,
                                        const DataLayout &DL) {
  if (!C.getType()->isPointerTy())
    return ConcreteValue::fromConstant(C);
  APInt Offset(DL.getIndexTypeSizeInBits(C.getType()), 0);
  const auto *Global = dyn_cast<GlobalVariable>(
      C.stripAndAccumulateConstantOffsets(DL, Offset, true));
  if (!Global || (Global->isConstant() && !Global->isExternallyInitialized()))
    return ConcreteValue::fromConstant(C);
  size_t Index = find(Globals, Global) - Globals.begin();
  if (Index == Globals.size())
    Globals.push_back(Global);
  return ConcreteValue::fromBits(getObjectAddress(FirstGlobal + Index) +
                                 Offset.getSExtValue());
}

ConcreteValue InputReader::readMemory(const Instruction &Load,
                                      const ConcreteValue &Address) {
  if (Address.isUnknown() || Address.Bits < getObjectAddress(0))
    return {};
  Input Word{Input::Word, Address.Bits};
  bool IsPerThread = Address.hasTrait(ConcreteValue::PerThread);
  bool IsPointer = Load.getType()->isPointerTy();
  ConcreteValue Result =
      recordRead(IsPerThread && !IsPointer ? Input{Input::Memory} : Word, Load,
                 Launch.getValue(Word));
  Result.addDependency(Address);
  const auto *Object = dyn_cast<Argument>(
      getUnderlyingObject(cast<LoadInst>(Load).getPointerOperand()));
  if (!Object || !Object->hasByValAttr())
    Result.Traits |= ConcreteValue::Data;
  if (IsPerThread)
    Result.Traits |= ConcreteValue::ThreadData;
  return Result;
}

static std::string describeValue(uint64_t Bits, const Value &Reader) {
  if (Reader.getType()->isPointerTy())
    return Bits ? "not null" : "null";
  return std::to_string(std::min(Bits, maxUIntN(getWidth(Reader))));
}

std::vector<Note> describeLaunch(const KernelInputs &Launch, uint32_t InputMask,
                                 ArrayRef<InputReader::Read> Reads,
                                 const KernelInliner &Module,
                                 const Location &Loc) {
  std::map<Input, std::string> Values;
  std::vector<Note> Notes;
  for (auto [Bit, Read] : enumerate(Reads)) {
    if (!(InputMask >> Bit & 1))
      continue;
    Input Source = Read.Source;
    std::string Value =
        describeValue(Launch.getValue(Source), *Read.FirstReader);
    if (Source.Tag == Input::Parameter)
      Values[Source] = formatv("parameter {0} is {1}", Source.Index + 1, Value);
    else if (Source.Tag == Input::BlockIdx)
      Values[Source] =
          formatv("blockIdx.{0} is {1}", "xyz"[Source.Index], Value);
    else
      Values[{Input::Memory}] = formatv("each value in memory is {0}",
                                        Launch.getValue({Input::Memory}));
    if (Source.Tag == Input::Word && Launch.Overrides.contains(Source))
      Notes.push_back({Module.getTrace(*cast<Instruction>(Read.FirstReader)),
                       "but the one that is loaded here is " + Value});
  }
  if (!Values.empty())
    Notes.insert(Notes.begin(), {{Loc},
                                 "this happens in a launch where " +
                                     join(make_second_range(Values), ", ")});
  return Notes;
}

} // namespace smemfold
