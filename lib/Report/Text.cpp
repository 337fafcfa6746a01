//===- Text.cpp - A report for the terminal -------------------------------===//

#include "smemfold/Report/Document.h"
#include "smemfold/Report/Format.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace smemfold {

constexpr size_t MaxBands = 16;
constexpr size_t LineWidth = 100;

std::vector<std::string> formatDiagram(const LayoutDiagram &Layout) {
  std::string EndLabel = formatCount(Layout.Bytes, "byte");
  size_t Width = std::max<size_t>(Layout.Columns, EndLabel.size() + 2) - 1;
  std::vector<std::string> Lines{
      "phase   0" + EndLabel.insert(0, Width - EndLabel.size(), ' ')};
  bool HasAmbiguousColumn = false;
  for (const LayoutDiagram::Band &Band :
       ArrayRef(Layout.Bands).take_front(MaxBands)) {
    std::string Row = Layout.formatRow(Band);
    HasAmbiguousColumn |= StringRef(Row).contains('*');
    Lines.push_back(formatv("{0,-6} |{1}| {2}", Band.formatIntervals(), Row,
                            Band.StartLabel));
  }
  if (Layout.Bands.size() > MaxBands)
    Lines.push_back(formatv("phases from {0} on are in --format html",
                            Layout.Bands[MaxBands].FirstInterval));
  if (HasAmbiguousColumn)
    Lines.emplace_back(
        "* is one variable or another, depending on the path taken");
  return Lines;
}

static size_t getWidth(StringRef Text) {
  int Width = sys::unicode::columnWidthUTF8(Text);
  return Width < 0 ? Text.size() : Width;
}

/// Wraps at LineWidth, unless \p Entry has a location, which editors and grep
/// expect on one line with its text.
static void writeItem(const Item &Entry, unsigned Indent, StringRef Bullet,
                      raw_ostream &OS) {
  std::string Text = makePrintable(
      Entry.LocationText.empty() ? Entry.Text
                                 : Entry.LocationText + ": " + Entry.Text);
  unsigned HangingIndent = Indent + 2;
  size_t Column = Indent + Bullet.size();
  OS.indent(Indent) << Bullet;
  bool IsFirstWord = true;
  auto WriteWord = [&](StringRef Word, bool StartsLine) {
    if (!std::exchange(IsFirstWord, false)) {
      bool NeedsBreak = StartsLine || (Entry.LocationText.empty() &&
                                       Column + 1 + getWidth(Word) > LineWidth);
      (NeedsBreak ? (OS << "\n").indent(HangingIndent) : OS << " ");
      Column = NeedsBreak ? HangingIndent : Column + 1;
    }
    OS << Word;
    Column += getWidth(Word);
  };
  for (StringRef Line : split(Text, '\n'))
    for (auto [Index, Word] : enumerate(to_vector(split(Line, ' '))))
      WriteWord(Word, Index == 0);
  if (!Entry.Command.empty())
    WriteWord(Entry.Command, false);
  OS << "\n";
  for (const Item &Detail : Entry.Details)
    writeItem(Detail, HangingIndent + Bullet.size(), "", OS);
}

static void writeTextBlock(const ItemList &List, raw_ostream &OS) {
  if (!List.Title.empty())
    OS << "  " << List.Title << "\n";
  for (const Item &Entry : List.Items)
    writeItem(Entry, 2, List.Title.empty() ? "" : "- ", OS);
}

static void writeTextBlock(const Table &TableData, raw_ostream &OS) {
  std::vector<std::vector<std::string>> Rows(1);
  for (const Table::Column &Column : TableData.Columns)
    Rows.front().push_back(Column.Title);
  append_range(Rows, TableData.Rows);
  std::vector<size_t> Widths(TableData.Columns.size());
  for (std::vector<std::string> &Row : Rows)
    for (auto [Cell, Width] : zip(Row, Widths))
      Width = std::max(Width, getWidth(Cell = makePrintable(Cell)));
  for (const std::vector<std::string> &Row : Rows) {
    std::string Line;
    for (auto [Cell, Width, Column] : zip(Row, Widths, TableData.Columns)) {
      std::string Padding(Width - getWidth(Cell), ' ');
      Line += "  " + (Column.IsNumeric ? Padding + Cell : Cell + Padding);
    }
    OS << StringRef(Line).rtrim() << "\n";
  }
}

static void writeTextBlock(const LayoutDiagram &Layout, raw_ostream &OS) {
  for (const std::string &Line : formatDiagram(Layout))
    OS << "  " << makePrintable(Line) << "\n";
}

void writeText(const Document &Report, raw_ostream &OS) {
  for (const Section &ReportSection : Report) {
    bool IsOverview = &ReportSection == &Report.front();
    OS << (IsOverview ? "" : "\n");
    WithColor(OS, raw_ostream::SAVEDCOLOR, /*Bold=*/true)
        << makePrintable(ReportSection.Title);
    if (!ReportSection.Subtitle.empty())
      OS << (IsOverview ? "\n" : " at ")
         << makePrintable(ReportSection.Subtitle);
    OS << "\n";
    for (const Section::Block &Block : ReportSection.Blocks) {
      OS << (IsOverview || &Block != &ReportSection.Blocks.front() ? "\n" : "");
      std::visit([&](const auto &Content) { writeTextBlock(Content, OS); },
                 Block);
    }
  }
}

} // namespace smemfold
