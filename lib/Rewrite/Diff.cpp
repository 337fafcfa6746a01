//===- Diff.cpp - The edits as a unified diff -----------------------------===//

#include "Prelude.h"
#include "smemfold/Support/Files.h"
#include "smemfold/Support/Text.h"
#include "llvm/Support/FormatVariadic.h"
#include <ranges>

using namespace llvm;

namespace smemfold {
namespace {

constexpr size_t ContextLines = 3;

void printLine(raw_ostream &OS, char Prefix, StringRef Line) {
  OS << Prefix << Line
     << (Line.ends_with("\n") ? "" : "\n\\ No newline at end of file\n");
}

/// Maps each edited line's index to its replacement text. No edit spans lines.
std::map<size_t, std::string>
computeChangedLines(ArrayRef<StringRef> Lines, ArrayRef<TextEdit> FileEdits) {
  std::map<size_t, std::string> EditedLines;
  size_t Start = 0;
  for (auto [Index, Line] : enumerate(Lines)) {
    ArrayRef<TextEdit> LineEdits =
        FileEdits.take_while([&](const TextEdit &Edit) {
          return Index + 1 == Lines.size() || Edit.Begin < Start + Line.size();
        });
    FileEdits = FileEdits.drop_front(LineEdits.size());
    if (!LineEdits.empty())
      EditedLines[Index] = applyEdits(Line, Start, LineEdits);
    Start += Line.size();
  }
  return EditedLines;
}

/// Formats \p Path for patch(1), which needs a tab after a path with spaces.
std::string formatHeaderName(StringRef Path) {
  if (!Path.starts_with(" ") && Path.find_first_of("\"\t\n") == StringRef::npos)
    return Path.str() + "\t";
  std::string Name;
  raw_string_ostream(Name).write_escaped(Path);
  return '"' + Name + '"';
}

void printFile(raw_ostream &OS, StringRef Name, StringRef Text,
               ArrayRef<TextEdit> FileEdits) {
  std::vector<StringRef> Lines = splitLines(Text);
  std::map<size_t, std::string> EditedLines =
      computeChangedLines(Lines, FileEdits);
  OS << formatv("--- {0}\n+++ {0}\n", formatHeaderName(Name));
  size_t AddedLineCount = 0;
  auto AreInOneHunk = [](size_t A, size_t B) {
    return B <= A + 2 * ContextLines + 1;
  };
  for (auto Indices :
       std::views::chunk_by(std::views::keys(EditedLines), AreInOneHunk)) {
    size_t Begin = Indices.front() - std::min(Indices.front(), ContextLines);
    size_t End = std::min(Indices.back() + ContextLines + 1, Lines.size());

    std::string Hunk;
    raw_string_ostream Body(Hunk);
    size_t NewLineCount = 0;
    for (size_t Index = Begin; Index < End; ++Index) {
      auto It = EditedLines.find(Index);
      std::vector<StringRef> NewLines =
          splitLines(It == EditedLines.end() ? Lines[Index] : It->second);
      NewLineCount += NewLines.size();
      bool IsRetained = !NewLines.empty() && NewLines.back() == Lines[Index];
      if (!IsRetained)
        printLine(Body, '-', Lines[Index]);
      for (StringRef Line : drop_end(NewLines, IsRetained))
        printLine(Body, '+', Line);
      if (IsRetained)
        printLine(Body, ' ', Lines[Index]);
    }
    OS << formatv("@@ -{0},{1} +{2},{3} @@\n", Begin + 1, End - Begin,
                  Begin + 1 + AddedLineCount, NewLineCount)
       << Hunk;
    AddedLineCount += NewLineCount - (End - Begin);
  }
}

} // namespace

std::string createUnifiedDiff(const IncludeTree &Project,
                              const Edits &Changes) {
  std::string Diff;
  raw_string_ostream OS(Diff);
  if (Changes.Prelude.empty())
    return Diff;
  const ProjectFile &MainFile = Project.getMainFile();
  unsigned Start =
      MainFile.Text.starts_with(ByteOrderMark) ? ByteOrderMark.size() : 0;
  std::vector<TextEdit> MainEdits{{Start, Start, Changes.Prelude}};
  if (auto It = Changes.Files.find(MainFile.RealPath);
      It != Changes.Files.end())
    append_range(MainEdits, It->second);
  if (unsigned End = MainFile.Text.size(); !Changes.Epilogue.empty())
    MainEdits.push_back({End, End, "\n" + Changes.Epilogue});
  std::vector<std::pair<StringRef, ArrayRef<TextEdit>>> Files{
      {MainFile.RealPath, MainEdits}};
  for (const auto &[Path, FileEdits] : Changes.Files)
    if (Path != MainFile.RealPath && !FileEdits.empty())
      Files.emplace_back(Path, FileEdits);

  // patch follows neither links nor "..", and accepts absolute names only when
  // it runs in the root directory.
  std::string RootDirectory = getRealPath(".") + "/";
  if (!all_of(make_first_range(Files),
              [&](StringRef Path) { return Path.starts_with(RootDirectory); }))
    RootDirectory.clear();
  for (auto [Path, FileEdits] : Files)
    printFile(OS, Path.drop_front(RootDirectory.size()),
              Project.findFile(Path)->Text, FileEdits);
  return Diff;
}

} // namespace smemfold
