//===- LayoutDiagram.cpp - Diagram of offsets and intervals ---------------===//

#include "smemfold/Report/LayoutDiagram.h"
#include "smemfold/Report/Format.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MathExtras.h"
#include <map>

using namespace llvm;

namespace smemfold {

constexpr StringLiteral Letters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
constexpr uint64_t IdealColumns = 48;

std::string LayoutDiagram::Band::formatIntervals() const {
  return std::to_string(FirstInterval) +
         (LastInterval == FirstInterval ? ""
                                        : "-" + std::to_string(LastInterval));
}

std::string LayoutDiagram::formatRow(const Band &RowBand) const {
  std::string Row(Columns, '.');
  for (unsigned Index : RowBand.Spans)
    for (unsigned Column = Spans[Index].Begin; Column < Spans[Index].End;
         ++Column)
      Row[Column] = Row[Column] == '.' ? Spans[Index].Letter : '*';
  return Row;
}

static void computeSpans(LayoutDiagram &Layout,
                         ArrayRef<VariableResult> Variables) {
  uint64_t End = 0;
  for (const VariableResult &Variable : Variables)
    if (Variable.Offset)
      End = std::max(End, *Variable.Offset + Variable.Size);
  std::vector<uint64_t> Offsets;
  std::map<uint64_t, unsigned> ColumnByOffset{{0, 0}};
  for (const VariableResult &Variable : Variables) {
    uint64_t Offset = Offsets.emplace_back(Variable.Offset.value_or(End));
    End = std::max(End, Offset + Variable.Size);
    ColumnByOffset.insert({{Offset, 0}, {Offset + Variable.Size, 0}});
  }
  uint64_t PreviousOffset = 0;
  for (auto &[Offset, Column] : drop_begin(ColumnByOffset)) {
    uint64_t Length = Offset - std::exchange(PreviousOffset, Offset);
    Layout.Columns +=
        std::max<uint64_t>(1, divideNearest(Length * IdealColumns, End));
    Column = Layout.Columns;
  }
  for (auto [Variable, Offset, Letter] : zip(Variables, Offsets, Letters))
    Layout.Spans.push_back({Letter, Variable.Name, Variable.Size,
                            ColumnByOffset[Offset],
                            ColumnByOffset[Offset + Variable.Size]});
}

static std::string formatIntervalStart(unsigned Interval,
                                       const KernelResult &Kernel) {
  if (Interval == 0)
    return "from the start";
  const Trace &Barrier = Kernel.Barriers[Interval - 1];
  std::string LocationText =
      Barrier.empty() ? "" : formatFileAndLine(Barrier.front());
  return "after " + (LocationText.empty() ? "a barrier" : LocationText);
}

std::optional<LayoutDiagram> drawLayout(const KernelResult &Kernel) {
  ArrayRef<VariableResult> Variables = Kernel.Variables;
  if (Variables.size() < 2 || Variables.size() > Letters.size() ||
      all_of(Variables,
             [](const VariableResult &V) { return V.Phases.empty(); }))
    return std::nullopt;
  LayoutDiagram Layout{Kernel.BytesAfter};
  computeSpans(Layout, Variables);
  for (unsigned Interval = 0; Interval <= Kernel.Barriers.size(); ++Interval) {
    std::vector<unsigned> LiveSpans;
    for (auto [Index, Variable] : enumerate(Variables))
      // An unmoved variable without intervals may be live in any of them.
      if (is_contained(Variable.Phases, Interval) ||
          (Variable.Phases.empty() && !Variable.Offset))
        LiveSpans.push_back(Index);
    if (LiveSpans.empty())
      continue;
    if (!Layout.Bands.empty() && Layout.Bands.back().Spans == LiveSpans &&
        Layout.Bands.back().LastInterval + 1 == Interval)
      Layout.Bands.back().LastInterval = Interval;
    else
      Layout.Bands.push_back({Interval, Interval,
                              formatIntervalStart(Interval, Kernel),
                              LiveSpans});
  }
  return Layout;
}

} // namespace smemfold
