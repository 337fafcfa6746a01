//===- Document.h - A format-independent report -----------------*- C++ -*-===//

#ifndef SMEMFOLD_REPORT_DOCUMENT_H
#define SMEMFOLD_REPORT_DOCUMENT_H

#include "smemfold/Report/LayoutDiagram.h"
#include "llvm/Support/raw_ostream.h"
#include <variant>

namespace smemfold {

// All strings are plain text. Each output format escapes them.

struct Item {
  std::string Text;
  std::string LocationText; ///< Shown before Text.
  std::string Command;      ///< Shown after Text, as code.
  std::vector<Item> Details;

  bool operator==(const Item &) const = default;
};

struct ItemList {
  std::string Title;
  std::vector<Item> Items;
};

struct Table {
  struct Column {
    std::string Title;
    bool IsNumeric = false;
  };
  std::vector<Column> Columns;
  std::vector<std::vector<std::string>> Rows;
  /// The number of leading rows that link to the following sections.
  size_t LinkedRowCount = 0;
};

struct Section {
  using Block = std::variant<ItemList, Table, LayoutDiagram>;

  std::string Title;
  std::string Subtitle;
  std::vector<Block> Blocks;

  /// Appends an ItemList unless \p Items is empty.
  void addList(std::string Heading, std::vector<Item> Items) {
    if (!Items.empty())
      Blocks.emplace_back(ItemList{std::move(Heading), std::move(Items)});
  }
};

/// The first section is the overview, and its title is the document's.
using Document = std::vector<Section>;

void writeText(const Document &Report, llvm::raw_ostream &OS);
/// Writes GitHub Flavored Markdown.
void writeMarkdown(const Document &Report, llvm::raw_ostream &OS);
/// Writes one self-contained page without scripts.
void writeHtml(const Document &Report, llvm::raw_ostream &OS);

/// Returns \p Layout as lines of text, for a monospace font.
std::vector<std::string> formatDiagram(const LayoutDiagram &Layout);

} // namespace smemfold

#endif // SMEMFOLD_REPORT_DOCUMENT_H
