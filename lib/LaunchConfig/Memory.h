//===- Memory.h - The known contents of host objects ------------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_LAUNCHCONFIG_MEMORY_H
#define SMEMFOLD_LIB_LAUNCHCONFIG_MEMORY_H

#include "llvm/ADT/ArrayRef.h"
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

namespace smemfold::launch {

/// An integer if Object is 0, otherwise a pointer with the byte offset
/// IntegerOrOffset.
struct Scalar {
  static constexpr int64_t UnknownOffset = std::numeric_limits<int64_t>::min();
  unsigned Object = 0;
  int64_t IntegerOrOffset = 0;

  friend auto operator<=>(const Scalar &, const Scalar &) = default;

  Scalar addOffset(std::optional<int64_t> Bytes) const {
    return {Object, Bytes && IntegerOrOffset != UnknownOffset
                        ? IntegerOrOffset + *Bytes
                        : UnknownOffset};
  }
};

/// Empty if unknown. An unknown pointer can only point to an escaped object.
using MaybeScalar = std::optional<Scalar>;

struct Cell {
  Scalar Address, Contents;
  friend auto operator<=>(const Cell &, const Cell &) = default;
};

/// The known scalars on some execution paths, sorted by address.
using State = std::vector<Cell>;

/// Operations on states, and the properties of objects that all states share.
class Memory {
public:
  /// Objects are numbered in order of allocation.
  Scalar allocateObject();
  unsigned getNextObject() const { return Objects.size(); }
  bool hasEscaped(unsigned Object) const { return Objects[Object].HasEscaped; }
  /// Returns true if \p Object was written after \p Marker was allocated.
  bool isWrittenSince(unsigned Object, Scalar Marker) const {
    return Objects[Object].LastWrite > Marker.Object;
  }

  MaybeScalar loadScalar(const State &S, MaybeScalar Address) const;
  std::optional<int64_t> loadInteger(const State &S, MaybeScalar Address) const;
  void storeScalar(State &S, MaybeScalar Address, MaybeScalar Contents);
  void copyBytes(State &S, MaybeScalar To, MaybeScalar From, int64_t Size);

  /// Marks the pointee of \p Pointer as escaped, so its contents are unknown.
  void escapeObject(State &S, MaybeScalar Pointer);
  /// Escapes the objects that the object of \p Pointer points to.
  void escapePointees(State &S, MaybeScalar Pointer);
  /// Removes the cells that satisfy \p Predicate, and escapes their pointees.
  void forgetCells(State &S, llvm::function_ref<bool(const Cell &)> Predicate);
  /// Returns the cells common to all \p States, which must not be empty.
  State joinStates(llvm::ArrayRef<State> States);

private:
  void replaceCells(State &S, MaybeScalar To, int64_t Size, const State &Cells);

  struct ObjectInfo {
    bool HasEscaped = false;
    unsigned LastWrite =
        0; ///< The value of getNextObject() at the last write to this object.
  };
  std::vector<ObjectInfo> Objects{1};
};

} // namespace smemfold::launch

#endif // SMEMFOLD_LIB_LAUNCHCONFIG_MEMORY_H
