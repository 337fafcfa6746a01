//===- Candidates.cpp - Enumerating the remaps of an array ----------------===//

#include "Remaps.h"
#include "smemfold/BankLayout/Banks.h"
#include "smemfold/Model/AlignmentRequirement.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace smemfold {

namespace {

/// The bytes of a granule, then the extent of each dimension, innermost first.
using Radices = SmallVector<int64_t>;

constexpr int64_t BankRowBytes = int64_t{BankCount} * WordBytes;

class RemapEnumerator {
public:
  RemapEnumerator(const ArrayShape &Array, int64_t Align)
      : Array(Array), Align(Align) {}

  void addSwizzles(int64_t RowBytes) {
    int64_t Bytes = Array.getBytes();
    int64_t MaxBytes = Bytes ? Bytes : int64_t{1} << SharedAddressBits;
    for (int64_t Granule = std::max<int64_t>(Align, WordBytes);
         Granule < BankRowBytes && RowBytes < MaxBytes; Granule *= 2)
      for (int64_t Block = 2 * Granule;
           Block <= BankRowBytes && RowBytes % Block == 0; Block *= 2) {
        IndexRemap Remap{{{Granule, 1}, {Block / Granule, Granule}},
                         /*IsSwizzled=*/true,
                         static_cast<uint64_t>(Bytes)};
        if (Block < RowBytes)
          Remap.Digits.push_back({RowBytes / Block, Block});
        Remap.Digits.push_back(
            {divideCeilSigned(MaxBytes, RowBytes), RowBytes});
        // A factor spreads the row's bits, which serves several strides at
        // once.
        int64_t EndFactor =
            RowBytes == BankRowBytes && Block == RowBytes ? Block / Granule : 2;
        for (; Remap.SwizzleFactor < EndFactor; ++Remap.SwizzleFactor)
          Remaps.insert(Remap);
      }
  }

  void addReshapes(const Radices &Declared) {
    addPaddings(Declared);
    addPermutations(Declared);
    for (size_t Index : seq(Declared.size()))
      for (int64_t Factor : {2, 4, 8, 16}) {
        if (Declared[Index] % Factor != 0 || Declared[Index] == Factor)
          continue;
        // Splitting the granule turns an array of structs into several arrays.
        Radices Split = Declared;
        Split[Index] /= Factor;
        Split.insert(Split.begin() + Index, Factor);
        addPermutations(Split);
      }
  }

  std::set<IndexRemap> Remaps;

private:
  /// \p Order lists the digits from the innermost new dimension outwards.
  /// \p Paddings has the bytes that are added to the stride of each digit.
  void addRemap(const Radices &Extents, ArrayRef<size_t> Order,
                ArrayRef<int64_t> Paddings = {}) {
    Radices Strides(Extents.size());
    int64_t Bytes = 1;
    for (size_t Index : Order) {
      Strides[Index] = Bytes + (Paddings.empty() ? 0 : Paddings[Index]);
      Bytes = Strides[Index] * Extents[Index];
    }
    IndexRemap Remap{{{1, 1}}, false, static_cast<uint64_t>(Bytes)};
    for (auto [Extent, Stride] : zip(Extents, Strides))
      if (IndexRemap::Digit &Last = Remap.Digits.back();
          Stride == Last.Stride * Last.Extent)
        Last.Extent *= Extent;
      else if (Extent > 1)
        Remap.Digits.push_back({Extent, Stride});
    if (Remap.Digits.size() > 1 && Remap.preservesAlignment(Align))
      Remaps.insert(std::move(Remap));
  }

  void addPaddings(const Radices &Extents) {
    constexpr int64_t MaxInnerUnits = 4;
    auto Order = to_vector(seq(Extents.size()));
    int64_t Unit = std::max<int64_t>(Align, WordBytes);
    for (size_t Index : seq<size_t>(1, Extents.size()))
      for (int64_t Inner :
           seq_inclusive<int64_t>(0, Index > 2 ? MaxInnerUnits : 0))
        for (int64_t Bytes = Unit; Bytes < BankRowBytes; Bytes += Unit) {
          Radices Paddings(Extents.size());
          Paddings[Index - 1] = Inner * Unit;
          Paddings[Index] = Bytes;
          // A person can declare only whole elements.
          if (Index == 1
                  ? Bytes < Extents[0]
                  : Bytes % Extents[0] == 0 && Inner * Unit % Extents[0] == 0)
            addRemap(Extents, Order, Paddings);
        }
  }

  void addPermutations(const Radices &Extents) {
    constexpr size_t MaxPermutedDigits = 5;
    auto Order = to_vector(seq(Extents.size()));
    if (Extents.size() <= MaxPermutedDigits) {
      while (std::next_permutation(Order.begin() + 1, Order.end()))
        addRemap(Extents, Order);
      return;
    }
    for (size_t From : seq<size_t>(1, Extents.size()))
      for (size_t To : seq<size_t>(1, Extents.size())) {
        auto Moved = Order;
        Moved.erase(Moved.begin() + From);
        Moved.insert(Moved.begin() + To, From);
        addRemap(Extents, Moved);
      }
  }

  const ArrayShape &Array;
  int64_t Align;
};

} // namespace

std::set<IndexRemap> enumerateRemaps(const ArrayShape &Array, int64_t Align,
                                     const std::set<int64_t> &LaneStrides) {
  RemapEnumerator Enumerator(Array, Align);
  int64_t Bytes = Array.getBytes(), Element = Array.ElementBytes;
  Radices Declared{Element};
  append_range(Declared, Array.Extents);
  std::set<int64_t> RowSizes = LaneStrides;
  RowSizes.insert(BankRowBytes);
  for (size_t Count : seq<size_t>(2, Declared.size()))
    RowSizes.insert(product_of(ArrayRef(Declared).take_front(Count)));
  for (int64_t RowBytes : RowSizes)
    for (int64_t Factor : {1, 2, 4, 8})
      Enumerator.addSwizzles(RowBytes * Factor);
  // Only a swizzle stays within a size that is not known.
  if (Bytes == 0)
    return std::move(Enumerator.Remaps);

  Enumerator.addReshapes(Declared);
  for (int64_t RowBytes : RowSizes) {
    if (RowBytes % Element != 0 || RowBytes >= Bytes || RowBytes == Element)
      continue;
    Enumerator.addReshapes(
        {Element, RowBytes / Element, divideCeilSigned(Bytes, RowBytes)});
    for (int64_t PlaneBytes : LaneStrides)
      if (Array.Extents.size() == 1 && PlaneBytes > RowBytes &&
          PlaneBytes % RowBytes == 0 && Bytes % PlaneBytes == 0 &&
          LaneStrides.contains(RowBytes))
        Enumerator.addReshapes({Element, RowBytes / Element,
                                PlaneBytes / RowBytes, Bytes / PlaneBytes});
  }
  return std::move(Enumerator.Remaps);
}

} // namespace smemfold
