//===- IndexRemap.cpp - Another element order for an array ----------------===//

#include "smemfold/Model/IndexRemap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace smemfold {

int64_t IndexRemap::getDeclaredStride(size_t Index) const {
  int64_t Stride = 1;
  for (const Digit &Lower : ArrayRef(Digits).take_front(Index))
    Stride *= Lower.Extent;
  return Stride;
}

int64_t IndexRemap::getFixedRow() const {
  auto Size = static_cast<int64_t>(Bytes);
  return Size % (Digits[1].Extent * Digits[1].Stride) == 0
             ? 0
             : Size / Digits.back().Stride % Digits[1].Extent;
}

void IndexRemap::mapOffsets(MutableArrayRef<uint32_t> Offsets) const {
  SmallVector<uint32_t, 32> Quotients(Offsets);
  // The cost model spends most of its time here, and shifts are vectorised.
  auto DivideQuotients = [&](uint32_t Divisor) {
    if (isPowerOf2_32(Divisor))
      for (unsigned Shift = Log2_32(Divisor); uint32_t &Quotient : Quotients)
        Quotient >>= Shift;
    else
      for (uint32_t &Quotient : Quotients)
        Quotient /= Divisor;
  };
  if (IsSwizzled) {
    uint32_t FixedRow = getFixedRow(), Mask = Digits[1].Extent - 1,
             Granule = Digits[1].Stride;
    DivideQuotients(Digits.back().Stride);
    for (auto [Offset, Row] : zip(Offsets, Quotients))
      Offset ^= ((Row ^ FixedRow) * SwizzleFactor & Mask) * Granule;
    return;
  }
  for (size_t Index = 1; Index < Digits.size(); ++Index) {
    DivideQuotients(Digits[Index - 1].Extent);
    uint32_t Correction = getStrideCorrection(Index);
    for (auto [Offset, Quotient] : zip(Offsets, Quotients))
      Offset += Quotient * Correction;
  }
}

int64_t IndexRemap::getStrideCorrection(size_t Index) const {
  const Digit &Lower = Digits[Index - 1];
  return Digits[Index].Stride - Lower.Stride * Lower.Extent;
}

bool IndexRemap::preservesAlignment(int64_t Align) const {
  return Digits.empty() || (Digits[0].Extent % Align == 0 &&
                            all_of(drop_begin(Digits), [&](const Digit &Upper) {
                              return Upper.Stride % Align == 0;
                            }));
}

} // namespace smemfold
