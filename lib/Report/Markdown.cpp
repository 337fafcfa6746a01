//===- Markdown.cpp - A report for a CI summary ---------------------------===//

#include "smemfold/Report/Document.h"
#include "smemfold/Report/Format.h"
#include "smemfold/Support/Text.h"

using namespace llvm;

namespace smemfold {

/// Escapes Markdown syntax in \p Text and replaces line feeds with spaces.
static std::string escapeMarkdown(StringRef Text) {
  return escapeChars(makePrintable(Text, ' '), "\\`*_[]<>|&#~$@");
}

static void writeItem(const Item &Entry, unsigned Indent, raw_ostream &OS) {
  OS.indent(Indent) << "- " << escapeMarkdown(Entry.LocationText)
                    << (Entry.LocationText.empty() ? "" : ": ")
                    << escapeMarkdown(Entry.Text);
  if (!Entry.Command.empty())
    OS << " `" << Entry.Command << "`";
  OS << "\n";
  for (const Item &Detail : Entry.Details)
    writeItem(Detail, Indent + 2, OS);
}

static void writeMarkdownBlock(const ItemList &List, raw_ostream &OS) {
  if (!List.Title.empty())
    OS << "**" << escapeMarkdown(List.Title) << "**\n\n";
  for (const Item &Entry : List.Items)
    writeItem(Entry, 0, OS);
}

static void writeMarkdownBlock(const Table &TableData, raw_ostream &OS) {
  for (const Table::Column &Column : TableData.Columns)
    OS << "| " << escapeMarkdown(Column.Title) << " ";
  OS << "|\n";
  for (const Table::Column &Column : TableData.Columns)
    OS << (Column.IsNumeric ? "|--:" : "|---");
  OS << "|\n";
  for (const std::vector<std::string> &Row : TableData.Rows) {
    for (const std::string &Cell : Row)
      OS << "| " << escapeMarkdown(Cell) << " ";
    OS << "|\n";
  }
}

/// No line of a diagram starts with the user's text, so none can end the fence.
static void writeMarkdownBlock(const LayoutDiagram &Layout, raw_ostream &OS) {
  OS << "```\n";
  for (const std::string &Line : formatDiagram(Layout))
    OS << makePrintable(Line, ' ') << "\n";
  OS << "```\n";
}

void writeMarkdown(const Document &Report, raw_ostream &OS) {
  for (const Section &ReportSection : Report) {
    OS << (&ReportSection == &Report.front() ? "## " : "\n### ")
       << escapeMarkdown(ReportSection.Title) << "\n";
    if (!ReportSection.Subtitle.empty())
      OS << "\n" << escapeMarkdown(ReportSection.Subtitle) << "\n";
    for (const Section::Block &Block : ReportSection.Blocks)
      std::visit(
          [&](const auto &Content) { writeMarkdownBlock(Content, OS << "\n"); },
          Block);
  }
}

} // namespace smemfold
