//===- Syntax.cpp - The syntax tree of a PTX module -----------------------===//

#include "smemfold/PTX/Syntax.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace smemfold::ptx {

SmallVector<StringRef, 4> Operand::getNames() const {
  SmallVector<StringRef, 4> Names;
  if (Tag == Symbol)
    Names.push_back(Name);
  for (const Operand &Element : Elements)
    append_range(Names, Element.getNames());
  return Names;
}

bool Opcode::hasAnyModifier(ArrayRef<StringRef> Names) const {
  return any_of(Names, [&](StringRef Name) { return hasModifier(Name); });
}

uint64_t Opcode::getDataSize() const {
  uint64_t BitWidth = 0, LaneCount = 1;
  for (StringRef Modifier : Modifiers) {
    BitWidth = getTypeWidth(Modifier) ? getTypeWidth(Modifier) : BitWidth;
    LaneCount = std::max<uint64_t>(LaneCount, getVectorLength(Modifier));
  }
  return BitWidth / 8 * LaneCount;
}

std::string Opcode::str() const {
  return Mnemonic.str() + (Modifiers.empty() ? "" : ".") + join(Modifiers, ".");
}

std::optional<VariableId> Function::findVariable(StringRef Name,
                                                 size_t Index) const {
  auto FindVisible = [&](const StringMap<unsigned> &Table,
                         StringRef Key) -> std::optional<unsigned> {
    auto It = Table.find(Key);
    if (It == Table.end() || Variables[It->second].FirstInstruction > Index)
      return std::nullopt;
    return It->second;
  };
  for (std::optional<unsigned> ScopeIndex = Body[Index].Scope; ScopeIndex;
       ScopeIndex = Scopes[*ScopeIndex].Parent) {
    if (std::optional<unsigned> Id =
            FindVisible(Scopes[*ScopeIndex].Variables, Name))
      return VariableId(*Id, 0);
    uint64_t RangeIndex = 0;
    for (size_t PrefixLength = Name.size() - 1;
         PrefixLength > 0 &&
         to_integer(Name.substr(PrefixLength), RangeIndex, 10);
         --PrefixLength)
      if (std::optional<unsigned> Id = FindVisible(
              Scopes[*ScopeIndex].Ranges, Name.take_front(PrefixLength));
          Id && RangeIndex < Variables[*Id].RangeCount)
        return VariableId(*Id, RangeIndex);
  }
  return std::nullopt;
}

const Function *Module::findFunction(StringRef Name) const {
  auto It = FunctionIndices.find(Name);
  return It == FunctionIndices.end() ? nullptr : &Functions[It->second];
}

const Variable *Module::findVariable(StringRef Name) const {
  auto It = VariableIndices.find(Name);
  return It == VariableIndices.end() ? nullptr : &Variables[It->second];
}

unsigned getTypeWidth(StringRef Modifier) {
  return StringSwitch<unsigned>(Modifier)
      .Case("pred", 1)
      .Cases({"b8", "s8", "u8"}, 8)
      .Cases({"b16", "s16", "u16", "f16", "bf16"}, 16)
      .Cases({"b32", "s32", "u32", "f32", "tf32", "f16x2", "bf16x2"}, 32)
      .Cases({"b64", "s64", "u64", "f64"}, 64)
      .Case("b128", 128)
      .Default(0);
}

unsigned getVectorLength(StringRef Modifier) {
  return StringSwitch<unsigned>(Modifier)
      .Case("v2", 2)
      .Case("v4", 4)
      .Case("v8", 8)
      .Default(0);
}

} // namespace smemfold::ptx
