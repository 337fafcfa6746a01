//===- IncludeTree.cpp - Lexical scan of the project's files --------------===//

#include "smemfold/Scan/IncludeTree.h"
#include "smemfold/Scan/RawTokens.h"
#include "smemfold/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <ranges>

using namespace llvm;

namespace smemfold {

static bool isWithin(StringRef Root, StringRef Path) {
  return !Root.empty() && Path.consume_front(Root) && Path.starts_with("/");
}

bool isLibraryPath(const DevicePass &Pass, StringRef RealPath) {
  return isWithin(Pass.Toolkit, RealPath) ||
         isWithin("/usr/include", RealPath) || isWithin("/usr/lib", RealPath);
}

Origin getOrigin(const DevicePass &Pass, const IncludeTree &Project,
                 StringRef RealPath, bool IsSystemHeader) {
  if (Project.findFile(RealPath))
    return Origin::User;
  auto ContainsFile = [&](StringRef Root) { return isWithin(Root, RealPath); };
  if (isWithin(Pass.Toolkit, RealPath) ||
      (IsSystemHeader && any_of(Pass.StandardLibrary, ContainsFile)))
    return Origin::Compiler;
  return isLibraryPath(Pass, RealPath) ||
                 (IsSystemHeader && RealPath.contains("/sysroot/"))
             ? Origin::System
             : Origin::User;
}

static bool declaresShared(ArrayRef<RawToken> Line) {
  bool IsExtern = false;
  for (const RawToken &Token : Line) {
    IsExtern = Token.Text == "extern" ||
               (IsExtern && Token.Text != ";" && Token.Text != "{");
    if (Token.Text == "__shared__" && !IsExtern)
      return true;
  }
  return false;
}

class IncludeTree::Scanner {
public:
  Scanner(const DevicePass &Pass, IncludeTree &Tree) : Pass(Pass), Tree(Tree) {}

  Expected<const ProjectFile *> loadFile(const std::string &Path) {
    const std::string &RealPath = getCachedRealPath(Path);
    if (const ProjectFile *CachedFile = Tree.findFile(RealPath))
      return CachedFile;
    Expected<std::string> Text = readFile(Path);
    if (!Text)
      return Text.takeError();
    ProjectFile &File = Tree.Files[RealPath] = {RealPath, std::move(*Text)};
    Worklist.emplace_back(&File, sys::path::parent_path(Path));
    return &File;
  }

  void scanWorklist() {
    while (!Worklist.empty()) {
      auto [File, Directory] = Worklist.pop_back_val();
      scanFile(*File, Directory);
    }
  }

private:
  static std::string findHeader(ArrayRef<std::string> Directories,
                                StringRef Name) {
    for (StringRef Directory : Directories) {
      SmallString<256> Path(sys::path::is_absolute(Name) ? "" : Directory);
      sys::path::append(Path, Name);
      if (sys::fs::is_regular_file(Path))
        return std::string(Path);
    }
    return "";
  }

  const std::string &findAngled(StringRef Name) {
    auto [It, IsNew] = AngledPaths.try_emplace(Name);
    if (IsNew && (It->second = findHeader(Pass.Includes.Angled, Name)).empty())
      It->second = findHeader(Pass.Includes.System, Name);
    return It->second;
  }

  /// Reads the header name that starts \p Operands, and searches for the file.
  bool resolveHeader(Directive &Line, const ProjectFile &File,
                     ArrayRef<RawToken> Operands, StringRef Directory) {
    StringRef HeaderName =
        Operands.empty() ? "" : StringRef(File.Text).substr(Operands[0].Begin);
    Line.IsQuoted = HeaderName.consume_front("\"");
    if (!Line.IsQuoted && !HeaderName.consume_front("<"))
      return false;
    Line.Name = HeaderName.take_until(
        [&](char C) { return C == (Line.IsQuoted ? '"' : '>') || C == '\n'; });

    std::string SearchPathMatch =
        Line.IsQuoted ? findHeader(Pass.Includes.Quoted, Line.Name) : "";
    if (SearchPathMatch.empty())
      SearchPathMatch = findAngled(Line.Name);
    std::string SiblingPath =
        Line.IsQuoted ? findHeader(Directory.str(), Line.Name) : "";
    Line.ResolvedPath = SiblingPath.empty() ? SearchPathMatch : SiblingPath;
    Tree.HasMissingHeaders |= Line.IsQuoted && Line.ResolvedPath.empty();
    if (Line.ResolvedPath.empty())
      return true;
    const std::string &RealPath = getCachedRealPath(Line.ResolvedPath);
    Line.IsRelativeToIncluder =
        !SiblingPath.empty() && sys::path::is_relative(Line.Name);
    Line.DependsOnDirectory = Line.ResolvedPath != findAngled(Line.Name);
    // A directory that is passed with both -I and -isystem is a system one.
    Line.IsSystem =
        SiblingPath.empty() && !sys::path::is_absolute(Line.Name) &&
        any_of(Pass.Includes.System, [&](StringRef Directory) {
          return getCachedRealPath(findHeader(Directory.str(), Line.Name)) ==
                 RealPath;
        });
    // nvcc reports an unreadable header, if it includes it at all.
    if (Line.Type == Directive::Include &&
        (Line.DependsOnDirectory || !isLibraryPath(Pass, RealPath)))
      Line.Target =
          expectedToOptional(loadFile(Line.ResolvedPath)).value_or(nullptr);
    return true;
  }

  const std::string &getCachedRealPath(StringRef Path) {
    auto [It, IsNew] = RealPaths.try_emplace(Path);
    if (IsNew && !Path.empty())
      It->second = getRealPath(Path);
    return It->second;
  }

  void addDirective(ProjectFile &File, ArrayRef<RawToken> Line,
                    StringRef Directory) {
    StringRef Name = Line[1].Text;
    Directive Entry{StringSwitch<Directive::Kind>(Name)
                        .Case("include", Directive::Include)
                        .Cases({"if", "ifdef", "ifndef"}, Directive::If)
                        .StartsWith("el", Directive::Else)
                        .Case("endif", Directive::EndIf)
                        .Default(Directive::Other),
                    Line.front().Begin, Line.back().end()};
    ArrayRef<RawToken> Operands =
        Line.drop_front(Name == "line" || !isDigit(Name[0]) ? 2 : 1);
    if (Entry.Type == Directive::Include &&
        !resolveHeader(Entry, File, Operands, Directory)) {
      // A macro names the header, which may declare anything.
      Tree.MayHaveUnscannedShared = true;
      Entry.Type = Directive::Other;
    } else if (Name == "pragma" && !Operands.empty()) {
      if (Operands[0].Text == "once")
        Entry.Type = Directive::Once;
      if (Operands[0].Text == "GCC" && Operands.back().Text == "system_header")
        Entry.Type = Directive::SystemHeader;
    } else if ((Name == "line" || isDigit(Name[0])) && !Operands.empty() &&
               to_integer(Operands[0].Text, Entry.LineNumber, 10)) {
      Entry.Type = Directive::Line;
      Entry.Name = Operands.size() > 1 ? Operands[1].Text : "";
    }
    File.HasPragmaOnce |= Entry.Type == Directive::Once;
    File.Directives.push_back(std::move(Entry));

    for (size_t I = 0; I + 3 < Operands.size(); ++I)
      if (Directive Test{Directive::HasInclude, Operands[I].Begin,
                         Operands[I + 3].end()};
          Operands[I].Text == "__has_include" && Operands[I + 3].Text == ")" &&
          resolveHeader(Test, File, Operands.drop_front(I + 2), Directory))
        File.Directives.push_back(std::move(Test));
  }

  void scanFile(ProjectFile &File, const std::string &Directory) {
    StringRef Guard;
    unsigned Depth = 0;
    for (auto [LineIndex, Line] : std::views::enumerate(readLines(File.Text))) {
      File.DeclaresShared |= declaresShared(Line);
      StringRef Name = getDirectiveName(Line);
      StringRef Operand = Line.size() > 2 ? Line[2].Text : "";
      if (Name == "define")
        Tree.Macros.insert(Operand);
      if (LineIndex == 0 && Name == "ifndef")
        Guard = Operand;
      if (LineIndex == 1)
        File.HasGuard = !Guard.empty() && Name == "define" && Operand == Guard;
      if ((LineIndex > 1 && Depth == 0) ||
          (Depth == 1 && Name.starts_with("el")) ||
          (Name == "undef" && Operand == Guard))
        File.HasGuard = false;
      Depth += Name.starts_with("if");
      Depth -= Name == "endif" && Depth > 0;
      if (!Name.empty())
        addDirective(File, Line, Directory);
    }
  }

  const DevicePass &Pass;
  IncludeTree &Tree;
  SmallVector<std::pair<ProjectFile *, std::string>> Worklist;
  StringMap<std::string> AngledPaths, RealPaths;
};

Expected<IncludeTree> IncludeTree::scanFiles(const DevicePass &Pass) {
  IncludeTree Tree;
  Scanner FileScanner(Pass, Tree);
  if (Error E = FileScanner.loadFile(Pass.Source).moveInto(Tree.MainFile))
    return E;
  FileScanner.scanWorklist();
  Tree.Macros.insert_range(Pass.getMacroNames());
  Tree.MayHaveUnscannedShared |= any_of(Pass.Macros, [](StringRef Macro) {
    return Macro.contains("__shared__");
  });
  return Tree;
}

bool IncludeTree::mentionsShared() const {
  return any_of(make_second_range(Files), [](const ProjectFile &File) {
    return File.Text.contains("__shared__");
  });
}

bool IncludeTree::mayDeclareShared() const {
  return MayHaveUnscannedShared ||
         any_of(make_second_range(Files),
                [](const ProjectFile &File) { return File.DeclaresShared; });
}

const ProjectFile *IncludeTree::findFile(StringRef RealPath) const {
  auto It = Files.find(RealPath);
  return It == Files.end() ? nullptr : &It->second;
}

} // namespace smemfold
