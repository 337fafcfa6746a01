//===- LayoutDiagram.h - Diagram of offsets and intervals -------*- C++ -*-===//

#ifndef SMEMFOLD_REPORT_LAYOUTDIAGRAM_H
#define SMEMFOLD_REPORT_LAYOUTDIAGRAM_H

#include "smemfold/Model/Results.h"

namespace smemfold {

/// The buffer comes first, followed by the variables that are not moved.
/// Columns are close to scale, but each variable has at least one.
struct LayoutDiagram {
  /// The column range of the variable with the same index in the kernel.
  struct Span {
    char Letter = 'A';
    std::string Name;
    uint64_t Bytes = 0;
    unsigned Begin = 0;
    unsigned End = 0;
  };
  /// Consecutive barrier intervals in which the same variables are live.
  struct Band {
    unsigned FirstInterval = 0;
    unsigned LastInterval = 0;
    std::string StartLabel; ///< Such as "after a.cu:7".
    std::vector<unsigned> Spans;

    std::string formatIntervals() const;
  };

  uint64_t Bytes = 0;
  unsigned Columns = 0;
  std::vector<Span> Spans;
  std::vector<Band> Bands;

  /// Returns one character for each column: a letter, '.' if unused, and '*' if
  /// the bytes belong to one variable or another, depending on the path taken.
  std::string formatRow(const Band &RowBand) const;
};

/// Returns nullopt unless \p Kernel has 2 to 52 variables, one with intervals.
std::optional<LayoutDiagram> drawLayout(const KernelResult &Kernel);

} // namespace smemfold

#endif // SMEMFOLD_REPORT_LAYOUTDIAGRAM_H
