//===- Check.cpp - Independent check of a finished layout -----------------===//

#include "smemfold/Layout/Layout.h"

namespace smemfold {

bool isValidLayout(const LayoutProblem &Problem, const Layout &Result) {
  if (Result.Offsets.size() != Problem.size())
    return false;
  auto GetEndOffset = [&](unsigned I) {
    return Result.Offsets[I] + Problem.Items[I].Size;
  };
  for (unsigned A = 0; A < Problem.size(); ++A) {
    if (Result.Offsets[A] % Problem.Items[A].Align != 0 ||
        GetEndOffset(A) > Result.Size)
      return false;
    for (unsigned B = 0; B < A; ++B)
      if (Problem.hasConflict(A, B) && Result.Offsets[A] < GetEndOffset(B) &&
          Result.Offsets[B] < GetEndOffset(A))
        return false;
  }
  return true;
}

} // namespace smemfold
