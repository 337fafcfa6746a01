//===- Memory.cpp - The known contents of host objects --------------------===//

#include "Memory.h"
#include <algorithm>
#include <ranges>

namespace smemfold::launch {

static bool isExactAddress(MaybeScalar Address) {
  return Address && Address->Object &&
         Address->IntegerOrOffset != Scalar::UnknownOffset;
}

static auto findCells(auto &S, Scalar Begin, Scalar End) {
  return std::ranges::subrange(
      std::ranges::lower_bound(S, Begin, {}, &Cell::Address),
      std::ranges::lower_bound(S, End, {}, &Cell::Address));
}

static auto findObjectCells(State &S, unsigned Object) {
  return findCells(S, {Object, Scalar::UnknownOffset},
                   {Object + 1, Scalar::UnknownOffset});
}

Scalar Memory::allocateObject() {
  Objects.emplace_back();
  return {getNextObject() - 1, 0};
}

MaybeScalar Memory::loadScalar(const State &S, MaybeScalar Address) const {
  if (!Address || !isExactAddress(Address) || hasEscaped(Address->Object))
    return std::nullopt;
  auto Cells = findCells(S, *Address, Address->addOffset(1));
  return Cells.empty() ? MaybeScalar() : Cells.front().Contents;
}

std::optional<int64_t> Memory::loadInteger(const State &S,
                                           MaybeScalar Address) const {
  MaybeScalar Value = loadScalar(S, Address);
  return Value && !Value->Object ? std::optional(Value->IntegerOrOffset)
                                 : std::nullopt;
}

/// The addresses in \p Cells are offsets from \p To.
void Memory::replaceCells(State &S, MaybeScalar To, int64_t Size,
                          const State &Cells) {
  if (To)
    Objects[To->Object].LastWrite = getNextObject();
  if (!To || !isExactAddress(To) || hasEscaped(To->Object)) {
    if (To)
      forgetCells(
          S, [&](const Cell &C) { return C.Address.Object == To->Object; });
    for (const Cell &C : Cells)
      escapeObject(S, C.Contents);
    return;
  }
  auto Old = findCells(S, *To, To->addOffset(Size));
  auto Position = S.erase(Old.begin(), Old.end());
  for (const Cell &C : Cells)
    Position = S.insert(Position, {To->addOffset(C.Address.IntegerOrOffset),
                                   C.Contents}) +
               1;
}

void Memory::storeScalar(State &S, MaybeScalar Address, MaybeScalar Contents) {
  replaceCells(S, Address, 1, Contents ? State{{{}, *Contents}} : State());
}

void Memory::copyBytes(State &S, MaybeScalar To, MaybeScalar From,
                       int64_t Size) {
  State Cells;
  if (From && isExactAddress(From) && !hasEscaped(From->Object))
    for (const Cell &C : findCells(S, *From, From->addOffset(Size)))
      Cells.push_back(
          {{0, C.Address.IntegerOrOffset - From->IntegerOrOffset}, C.Contents});
  else
    escapePointees(S, From);
  replaceCells(S, To, Size, Cells);
}

void Memory::escapeObject(State &S, MaybeScalar Pointer) {
  if (!Pointer || !Pointer->Object)
    return;
  Objects[Pointer->Object] = {true, getNextObject()};
  auto Range = findObjectCells(S, Pointer->Object);
  State Cells(Range.begin(), Range.end());
  S.erase(Range.begin(), Range.end());
  for (const Cell &C : Cells)
    escapeObject(S, C.Contents);
}

void Memory::escapePointees(State &S, MaybeScalar Pointer) {
  if (Pointer)
    for (const Cell &C :
         std::ranges::to<State>(findObjectCells(S, Pointer->Object)))
      escapeObject(S, C.Contents);
}

void Memory::forgetCells(State &S,
                         llvm::function_ref<bool(const Cell &)> Predicate) {
  State Kept, Removed;
  for (const Cell &C : S)
    (Predicate(C) ? Removed : Kept).push_back(C);
  S = std::move(Kept);
  for (const Cell &C : Removed)
    escapeObject(S, C.Contents);
}

State Memory::joinStates(llvm::ArrayRef<State> States) {
  State Common = States.front();
  for (State Other : States.drop_front()) {
    forgetCells(Common, [&](const Cell &C) {
      return !std::ranges::binary_search(Other, C);
    });
    forgetCells(Other, [&](const Cell &C) {
      return !std::ranges::binary_search(Common, C);
    });
  }
  return Common;
}

} // namespace smemfold::launch
