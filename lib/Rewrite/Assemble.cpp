//===- Assemble.cpp - Inlining of edited headers --------------------------===//

#include "smemfold/Rewrite/Rewrite.h"
#include "smemfold/Support/Error.h"
#include "smemfold/Support/Text.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace smemfold {
namespace {

std::string quotePath(StringRef Path) {
  return '"' + escapeChars(Path, "\"\\") + '"';
}

/// The `#line` directives that restore a file's own numbering.
class LineMarkers {
public:
  LineMarkers(const ProjectFile &File, StringRef Path)
      : File(File), Path(quotePath(Path)) {
    for (auto [Offset, C] : enumerate(File.Text))
      if (C == '\n')
        NewlineOffsets.push_back(Offset);
  }

  std::string formatMarker(unsigned Offset) const {
    size_t Line = getLineNumber(Offset);
    StringRef Name = Path;
    for (const Directive &Marker : File.Directives)
      if (Marker.Type == Directive::Line && Marker.End < Offset) {
        Line = Marker.LineNumber + getLineNumber(Offset) -
               getLineNumber(Marker.End) - 1;
        Name = Marker.Name.empty() ? Name : StringRef(Marker.Name);
      }
    return formatv("#line {0} {1}\n", Line, Name);
  }

private:
  size_t getLineNumber(unsigned Offset) const {
    return lower_bound(NewlineOffsets, Offset) - NewlineOffsets.begin() + 1;
  }

  const ProjectFile &File;
  std::string Path;
  std::vector<unsigned> NewlineOffsets;
};

class Assembler {
public:
  Assembler(const IncludeTree &Project, const Edits &Changes)
      : Project(Project), Changes(Changes) {
    selectInlinedFiles();
  }

  bool mayInlineDifferently() const {
    DenseSet<const ProjectFile *> ReferencedFiles{&Project.getMainFile()};
    for (const ProjectFile *File : InlinedFiles)
      for (const Directive &Line : File->Directives) {
        if (Line.Type == Directive::SystemHeader)
          return true;
        const ProjectFile *Header = Line.Target;
        if (!InlinedFiles.contains(Header))
          continue;
        bool IsRepeated = !ReferencedFiles.insert(Header).second;
        auto HasSameText = [&](const ProjectFile &Other) {
          return &Other != Header && Other.Text == Header->Text;
        };
        // `#pragma once` is emulated. A library's `#include` would bypass that,
        // and the preprocessor treats files with equal text as one.
        if (Line.IsSystem || (IsRepeated && !Header->HasPragmaOnce) ||
            (Header->HasPragmaOnce &&
             (!Line.DependsOnDirectory ||
              any_of(make_second_range(Project.getFiles()), HasSameText))))
          return true;
      }
    return false;
  }

  Expected<std::string> assembleText(StringRef MainPath) {
    Output = Changes.Prelude;
    IncludedHeaders.emplace_back();
    appendFile(Project.getMainFile(), MainPath, /*IsSystem=*/false);
    Output += Changes.Epilogue;
    if (Output.size() > MaxOutputBytes)
      return makeError("with its headers inlined, the file would exceed {0} MB",
                       MaxOutputBytes >> 20);
    return std::move(Output);
  }

private:
  /// A header that includes an inlined header, even conditionally, is also
  /// inlined: otherwise it could include a second, unedited copy.
  void selectInlinedFiles() {
    InlinedFiles.insert(&Project.getMainFile());
    for (const auto &[Path, FileEdits] : Changes.Files)
      if (!FileEdits.empty())
        InlinedFiles.insert(Project.findFile(Path));
    for (size_t PreviousCount = 0;
         std::exchange(PreviousCount, InlinedFiles.size()) !=
         InlinedFiles.size();)
      for (const ProjectFile &File : make_second_range(Project.getFiles()))
        for (const Directive &Line : File.Directives) {
          if (Line.Target && InlinedFiles.contains(Line.Target))
            InlinedFiles.insert(&File);
          else if (Line.Target && Line.DependsOnDirectory &&
                   InlinedFiles.contains(&File))
            InlinedFiles.insert(Line.Target);
        }
  }

  std::string getOnceGuard(const ProjectFile &File) {
    return formatv("SMEMFOLD_ONCE_{0}",
                   Guards.try_emplace(&File, Guards.size() + 1).first->second);
  }

  /// Makes the following lines those of a system header, until the innermost
  /// open file ends. The preprocessor keeps the state, as a pragma can be
  /// conditional. `#line` does not change the status.
  void enterSystemHeader() {
    SystemDepths.insert(OpenFiles.size());
    Output += formatv("#ifndef SMEMFOLD_SYSTEM_DEPTH\n"
                      "#define SMEMFOLD_SYSTEM_DEPTH {0}\n# 1 {1} 3\n#endif\n",
                      OpenFiles.size(), OpenFiles.back().second);
  }

  void leaveSystemHeader() {
    if (SystemDepths.erase(OpenFiles.size()))
      Output += formatv(
          "#if defined(SMEMFOLD_SYSTEM_DEPTH) && SMEMFOLD_SYSTEM_DEPTH == {0}\n"
          "#undef SMEMFOLD_SYSTEM_DEPTH\n# 1 {1}\n#endif\n",
          OpenFiles.size(), OpenFiles.back().second);
  }

  void appendInclude(const Directive &Line, StringRef IncluderPath) {
    const ProjectFile &Header = *Line.Target;
    bool IsOnce = Header.HasGuard || Header.HasPragmaOnce;
    auto HasHeader = [&](const auto &Scope) { return Scope.contains(&Header); };
    // Only an include guard terminates a cycle, so assume one if none is found.
    if (count(make_first_range(OpenFiles), &Header) >= (IsOnce ? 1 : 2) ||
        (IsOnce && any_of(IncludedHeaders, HasHeader)))
      return;
    IncludedHeaders.back().insert(&Header);
    if (Header.HasPragmaOnce)
      Output += "#ifndef " + getOnceGuard(Header) + "\n";
    // `__FILE__` depends on the path by which the includer was found this time.
    SmallString<128> Sibling = sys::path::parent_path(IncluderPath);
    sys::path::append(Sibling, Line.Name);
    appendFile(Header,
               Line.IsRelativeToIncluder ? Sibling.str() : Line.ResolvedPath,
               Line.IsSystem);
    if (Header.HasPragmaOnce)
      Output += "#endif\n";
  }

  /// Returns whether the directive's text is replaced by what it appended.
  bool appendDirective(const ProjectFile &File, StringRef Path,
                       const Directive &Line) {
    // Convert to <...>, so that lookup excludes the output directory.
    bool UsesAngleBrackets = Line.IsQuoted && !Line.DependsOnDirectory;
    switch (Line.Type) {
    case Directive::Include:
      if (Line.Target && InlinedFiles.contains(Line.Target)) {
        Output += "\n";
        appendInclude(Line, Path);
        return true;
      }
      if (UsesAngleBrackets)
        Output += "#include <" + Line.Name + ">";
      return UsesAngleBrackets;
    case Directive::HasInclude:
      if (Line.DependsOnDirectory)
        Output += "1";
      else if (UsesAngleBrackets)
        Output += "__has_include(<" + Line.Name + ">)";
      return Line.DependsOnDirectory || UsesAngleBrackets;
    case Directive::SystemHeader:
      // The pragma has no effect in the main file.
      if (OpenFiles.size() > 1)
        enterSystemHeader();
      return true;
    case Directive::Once:
      Output += "#define " + getOnceGuard(File);
      return true;
    default:
      return false;
    }
  }

  /// Tracks which headers are certain to have been included.
  void trackConditional(const ProjectFile &File, const Directive &Line,
                        size_t Depth) {
    if (File.HasGuard &&
        (&Line == &File.Directives.front() || &Line == &File.Directives.back()))
      return;
    if ((Line.Type == Directive::Else || Line.Type == Directive::EndIf) &&
        IncludedHeaders.size() > Depth)
      IncludedHeaders.pop_back();
    if (Line.Type == Directive::If || Line.Type == Directive::Else)
      IncludedHeaders.emplace_back();
  }

  void appendFile(const ProjectFile &File, StringRef Path, bool IsSystem) {
    if (Output.size() > MaxOutputBytes)
      return;
    OpenFiles.emplace_back(&File, quotePath(Path));
    if (IsSystem)
      enterSystemHeader();
    size_t Depth = IncludedHeaders.size();
    LineMarkers Markers(File, Path);
    StringRef Text = File.Text;
    unsigned CopiedEnd =
        Text.starts_with(ByteOrderMark) ? ByteOrderMark.size() : 0;
    auto CopyUpTo = [&](unsigned Offset) {
      Output += Text.slice(CopiedEnd, Offset);
      CopiedEnd = std::max(CopiedEnd, Offset);
    };
    ArrayRef<TextEdit> RemainingEdits;
    if (auto It = Changes.Files.find(File.RealPath); It != Changes.Files.end())
      RemainingEdits = It->second;
    // A `#line` in a group that is skipped has no effect, so once lines have
    // been added, the numbering is restored after every conditional.
    bool HasAddedLines = false;
    auto ApplyEditsUpTo = [&](unsigned Offset) {
      while (!RemainingEdits.empty() && RemainingEdits[0].Begin <= Offset) {
        const TextEdit &Edit = RemainingEdits.consume_front();
        CopyUpTo(Edit.Begin);
        auto [Head, Copy] = StringRef(Edit.Text).split('\f');
        if (Edit.CopySourceOffset)
          Output += Head.str() + Markers.formatMarker(*Edit.CopySourceOffset);
        Output += Edit.CopySourceOffset ? Copy : StringRef(Edit.Text);
        CopiedEnd = Edit.End;
        HasAddedLines |= Edit.AddsLines;
        Output += Edit.AddsLines ? Markers.formatMarker(CopiedEnd) : "";
      }
      CopyUpTo(Offset);
    };

    Output += Markers.formatMarker(0);
    for (const Directive &Line : File.Directives) {
      ApplyEditsUpTo(Line.Begin);
      trackConditional(File, Line, Depth);
      size_t PreviousSize = Output.size();
      if (appendDirective(File, Path, Line))
        CopiedEnd = Line.End;
      bool HasNewLines = StringRef(Output).substr(PreviousSize).contains('\n');
      HasAddedLines |= HasNewLines;
      if (HasAddedLines &&
          (Line.Type == Directive::Else || Line.Type == Directive::EndIf))
        RestoreOffset = Line.End;
      // A `__has_include` in this line is a directive of its own.
      const Directive *Next =
          &Line == &File.Directives.back() ? nullptr : &Line + 1;
      if (RestoreOffset && !(Next && Next->Begin < *RestoreOffset)) {
        CopyUpTo(*std::exchange(RestoreOffset, std::nullopt));
        Output += "\n";
        HasNewLines = true;
      }
      if (HasNewLines)
        Output += Markers.formatMarker(CopiedEnd);
    }
    ApplyEditsUpTo(Text.size());
    if (!Output.ends_with("\n") || Output.ends_with("\\\n"))
      Output += "\n";
    IncludedHeaders.resize(Depth);
    leaveSystemHeader();
    OpenFiles.pop_back();
  }

  const IncludeTree &Project;
  const Edits &Changes;
  DenseSet<const ProjectFile *> InlinedFiles;
  DenseMap<const ProjectFile *, unsigned> Guards;
  /// Each open file with its quoted path, outermost first.
  std::vector<std::pair<const ProjectFile *, std::string>> OpenFiles;
  /// The inclusion depths of open files that may be system headers.
  DenseSet<size_t> SystemDepths;
  /// One set for each conditional group that is open.
  std::vector<DenseSet<const ProjectFile *>> IncludedHeaders;
  /// The end of the directive after which the numbering has to be restored.
  std::optional<unsigned> RestoreOffset;
  std::string Output;
};

} // namespace

bool mayInlineDifferently(const IncludeTree &Project, const Edits &Changes) {
  return Assembler(Project, Changes).mayInlineDifferently();
}

std::string makeForwardingFile(const IncludeTree &Project) {
  return formatv("{0} The original is included unchanged.\n#include \"{1}\"\n",
                 OutputMarker, Project.getMainFile().RealPath);
}

Expected<std::string> assembleFile(const IncludeTree &Project,
                                   StringRef MainPath, const Edits &Changes) {
  return Assembler(Project, Changes).assembleText(MainPath);
}

} // namespace smemfold
