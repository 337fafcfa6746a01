//===- Html.cpp - A report as a self-contained HTML page ------------------===//

#include "smemfold/Report/Document.h"
#include "smemfold/Report/Format.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace smemfold {

constexpr StringLiteral HtmlHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>smemfold report</title>
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.35rem; }
h2 { font: bold 1.05rem ui-monospace, monospace; margin: 0; }
h3 { font-size: 1rem; margin: 1rem 0 0; }
h2, li, p { overflow-wrap: anywhere; }
section + section { border-top: 1px solid #8886; margin-top: 1.5rem; padding-top: 1.5rem; }
p { margin: 0; opacity: .75; }
ul { margin: .25rem 0; padding-left: 1.25rem; }
code { font: .9em ui-monospace, monospace; background: #8882; padding: .1em .3em; border-radius: 3px;
  display: inline-block; }
.wide { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; }
th, td { text-align: left; padding: .15rem .8rem; border-bottom: 1px solid #8884; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
svg { display: block; font: 12px ui-monospace, monospace; fill: currentColor; }
svg .free { fill: #8882; }
svg .name { fill: #111; pointer-events: none; }
</style>
)";

static std::string escapeHtml(StringRef Text) {
  std::string EscapedText;
  raw_string_ostream OS(EscapedText);
  printHTMLEscaped(makePrintable(Text), OS);
  return EscapedText;
}

static void writeItems(ArrayRef<Item> Items, raw_ostream &OS) {
  if (Items.empty())
    return;
  OS << "<ul>\n";
  for (const Item &Entry : Items) {
    OS << "<li>";
    if (!Entry.LocationText.empty())
      OS << "<code>" << escapeHtml(Entry.LocationText) << "</code> ";
    OS << escapeHtml(Entry.Text);
    if (!Entry.Command.empty())
      OS << " <code>" << escapeHtml(Entry.Command) << "</code>";
    writeItems(Entry.Details, OS);
    OS << "</li>\n";
  }
  OS << "</ul>\n";
}

static void writeBlock(const ItemList &List, raw_ostream &OS) {
  if (!List.Title.empty())
    OS << "<h3>" << escapeHtml(List.Title) << "</h3>\n";
  writeItems(List.Items, OS);
}

static void writeBlock(const Table &TableData, raw_ostream &OS) {
  auto GetClass = [](const Table::Column &Column) {
    return Column.IsNumeric ? " class=\"number\"" : "";
  };
  OS << "<div class=\"wide\"><table>\n<tr>";
  for (const Table::Column &Column : TableData.Columns)
    OS << formatv("<th{0}>{1}</th>", GetClass(Column),
                  escapeHtml(Column.Title));
  OS << "</tr>\n";
  for (auto [Index, Row] : enumerate(TableData.Rows)) {
    OS << "<tr>";
    for (auto [Cell, Column] : zip(Row, TableData.Columns)) {
      std::string Content = escapeHtml(Cell);
      if (Index < TableData.LinkedRowCount && &Cell == &Row.front())
        Content =
            formatv(R"(<a href="#s{0}">{1}</a>)", Index + 1, Content).str();
      OS << formatv("<td{0}>{1}</td>", GetClass(Column), Content);
    }
    OS << "</tr>\n";
  }
  OS << "</table></div>\n";
}

// The dimensions of a diagram, in pixels.
constexpr unsigned Margin = 56;
constexpr unsigned PlotWidth = 560;
constexpr unsigned LaneHeight = 24;
constexpr unsigned BandGap = 4;
constexpr unsigned Baseline = 16;
constexpr unsigned CharWidth = 8;

/// Assigns the spans of \p Band to lanes, so that none in a lane overlap.
static std::vector<std::vector<unsigned>>
assignLanes(const LayoutDiagram &Layout, const LayoutDiagram::Band &Band) {
  std::vector<std::vector<unsigned>> Lanes;
  for (unsigned Index : Band.Spans) {
    auto OverlapsSpan = [&](unsigned OtherIndex) {
      return Layout.Spans[OtherIndex].Begin < Layout.Spans[Index].End &&
             Layout.Spans[Index].Begin < Layout.Spans[OtherIndex].End;
    };
    auto FreeLane = find_if(
        Lanes, [&](const auto &Lane) { return none_of(Lane, OverlapsSpan); });
    (FreeLane == Lanes.end() ? Lanes.emplace_back() : *FreeLane)
        .push_back(Index);
  }
  return Lanes;
}

static void writeSpan(const LayoutDiagram &Layout, unsigned Index, unsigned Top,
                      raw_ostream &OS) {
  // Steps of the golden angle give adjacent spans distinct hues.
  constexpr unsigned FirstHue = 205, HueStep = 137;
  const LayoutDiagram::Span &Span = Layout.Spans[Index];
  unsigned Left = Span.Begin * PlotWidth / Layout.Columns;
  unsigned Width = Span.End * PlotWidth / Layout.Columns - Left;
  std::string Letter(1, Span.Letter);
  std::string Label = Letter + " " + Span.Name;
  OS << formatv(
            R"svg(<rect x="{0}" y="{1}" width="{2}" height="{3}" fill="hsl({4} 65% 75%)" stroke="#0006"><title>{5}: {6}</title></rect>)svg",
            Margin + Left, Top, Width, LaneHeight,
            (FirstHue + Index * HueStep) % 360, escapeHtml(Label),
            formatCount(Span.Bytes, "byte"))
     << formatv(
            R"(<text class="name" x="{0}" y="{1}" text-anchor="middle">{2}</text>)",
            Margin + Left + Width / 2, Top + Baseline,
            escapeHtml(Label.size() * CharWidth <= Width ? Label : Letter))
     << "\n";
}

static void writeBlock(const LayoutDiagram &Layout, raw_ostream &OS) {
  std::string Shapes;
  raw_string_ostream ShapeStream(Shapes);
  auto WriteText = [&](unsigned X, unsigned Top, StringRef Content,
                       StringRef Anchor = "start") {
    ShapeStream << formatv(
                       R"(<text x="{0}" y="{1}" text-anchor="{2}">{3}</text>)",
                       X, Top + Baseline, Anchor, escapeHtml(Content))
                << "\n";
  };
  WriteText(0, 0, "phase");
  WriteText(Margin, 0, "0");
  WriteText(Margin + PlotWidth, 0, formatCount(Layout.Bytes, "byte"), "end");
  unsigned Top = LaneHeight;
  size_t MaxLabelLength = 0;
  for (const LayoutDiagram::Band &Band : Layout.Bands) {
    WriteText(0, Top, Band.formatIntervals());
    WriteText(Margin + PlotWidth + CharWidth, Top, Band.StartLabel);
    MaxLabelLength = std::max(MaxLabelLength, Band.StartLabel.size());
    for (const std::vector<unsigned> &Lane : assignLanes(Layout, Band)) {
      ShapeStream << formatv(
          R"(<rect class="free" x="{0}" y="{1}" width="{2}" height="{3}"/>)",
          Margin, Top, PlotWidth, LaneHeight);
      for (unsigned Index : Lane)
        writeSpan(Layout, Index, Top, ShapeStream);
      Top += LaneHeight;
    }
    Top += BandGap;
  }
  OS << formatv(
            R"(<div class="wide"><svg width="{0}" height="{1}" role="img" aria-label="Offset against barrier phase">)",
            Margin + PlotWidth + (MaxLabelLength + 1) * CharWidth, Top)
     << "\n"
     << Shapes << "</svg></div>\n";
}

void writeHtml(const Document &Report, raw_ostream &OS) {
  OS << HtmlHead;
  for (auto [Index, ReportSection] : enumerate(Report)) {
    OS << formatv("<section id=\"s{0}\">\n<h{1}>{2}</h{1}>\n", Index,
                  Index == 0 ? 1 : 2, escapeHtml(ReportSection.Title));
    if (!ReportSection.Subtitle.empty())
      OS << "<p>" << escapeHtml(ReportSection.Subtitle) << "</p>\n";
    for (const Section::Block &Block : ReportSection.Blocks)
      std::visit([&](const auto &Content) { writeBlock(Content, OS); }, Block);
    OS << "</section>\n";
  }
  OS << "</html>\n";
}

} // namespace smemfold
