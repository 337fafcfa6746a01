//===- Debug.h - Printing the result of a stage -----------------*- C++ -*-===//

#ifndef SMEMFOLD_SUPPORT_DEBUG_H
#define SMEMFOLD_SUPPORT_DEBUG_H

#include "llvm/Support/raw_ostream.h"

namespace smemfold {

enum class Stage : uint8_t { Inline, Graph, Plan, Ptx };

/// A bit mask, indexed by Stage, that is set by `--dump-stage`.
inline unsigned PrintedStages = 0;

/// If \p CompletedStage is selected, prints \p Heading and \p Result to stdout.
template <typename T>
void printAfter(Stage CompletedStage, const llvm::Twine &Heading,
                const T &Result) {
  if (PrintedStages >> std::to_underlying(CompletedStage) & 1)
    (llvm::outs() << "*** " << Heading << " ***\n" << Result << "\n").flush();
}

} // namespace smemfold

#endif // SMEMFOLD_SUPPORT_DEBUG_H
