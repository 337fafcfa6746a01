//===- SkippedText.cpp - Skipped text that nvcc may compile ---------------===//

#include "CloneSafety.h"
#include "smemfold/Scan/RawTokens.h"
#include "clang/Basic/CharInfo.h"

using namespace llvm;

namespace smemfold {
namespace {

class SkippedTextScanner {
public:
  explicit SkippedTextScanner(const PreprocessorLog &Log) : Log(Log) {}

  StringSet<> findIdentifiers() {
    std::map<std::string, std::vector<Span>> GroupsByFile;
    for (const Span &Group : Log.getSkippedGroups())
      GroupsByFile[Group.File].push_back(Group);
    if (GroupsByFile.empty())
      return {};
    for (const ProjectFile &File :
         make_second_range(Log.getProject().getFiles()))
      ProjectUses.scanText(File.Text);
    size_t MacroCount = 0;
    do {
      MacroCount = UncertainMacros.size();
      for (const auto &[Path, File] : Log.getProject().getFiles())
        scanFile(File, GroupsByFile[Path]);
    } while (MacroCount != UncertainMacros.size());
    return std::move(UncertainUses.Identifiers);
  }

private:
  struct Conditional {
    unsigned Begin;
    /// nvcc and Clang may evaluate one of its scanned conditions differently.
    bool IsUncertain = false;
  };

  /// Returns true if the compilers may expand one of \p Tokens differently.
  bool hasUncertainMacro(ArrayRef<RawToken> Tokens) const {
    return any_of(Tokens, [&](const RawToken &Token) {
      StringRef Name = Token.Text;
      // Clang uses nvcc's definitions of these.
      if (!clang::isValidAsciiIdentifier(Name) || Name == "__cplusplus" ||
          Log.getPass().defines(Name))
        return false;
      return UncertainMacros.contains(Name) ||
             (Log.wasEverMacro(Name) &&
              (Name.starts_with("__") ||
               !ProjectUses.MacroBodies.contains(Name)));
    });
  }

  /// Adds \p Header and its transitive includes to \p Uses.
  static void scanHeader(const ProjectFile *Header, IdentifierUses &Uses,
                         DenseSet<const ProjectFile *> &ScannedFiles) {
    if (!Header || !ScannedFiles.insert(Header).second)
      return;
    Uses.scanText(Header->Text);
    for (const Directive &Line : Header->Directives)
      scanHeader(Line.Target, Uses, ScannedFiles);
  }

  /// Adds \p Line, and the header that it includes, to \p Uses.
  static void scanLine(const ProjectFile &File, ArrayRef<RawToken> Line,
                       IdentifierUses &Uses) {
    unsigned Begin = Line.front().Begin;
    Uses.scanText(File.Text.substr(Begin, Line.back().end() - Begin));
    DenseSet<const ProjectFile *> ScannedFiles;
    if (getDirectiveName(Line) == "include")
      for (const Directive &Include : File.Directives)
        if (Include.Begin == Begin)
          scanHeader(Include.Target, Uses, ScannedFiles);
  }

  /// Returns true if an uncertain conditional in \p IfStack made Clang skip the
  /// text at \p Offset.
  static bool isSkippedUncertainly(unsigned Offset, ArrayRef<Span> Groups,
                                   ArrayRef<Conditional> IfStack) {
    for (const Span &Group : Groups) {
      if (Offset < Group.Begin || Group.End <= Offset)
        continue;
      ArrayRef<Conditional> EnclosingIfs = IfStack.take_while(
          [&](const Conditional &C) { return C.Begin <= Group.Begin; });
      if (EnclosingIfs.empty() || EnclosingIfs.back().IsUncertain)
        return true;
    }
    return false;
  }

  void scanFile(const ProjectFile &File, ArrayRef<Span> SkippedGroups) {
    std::vector<Conditional> IfStack;
    for (ArrayRef<RawToken> Line : readLines(File.Text)) {
      StringRef Name = getDirectiveName(Line);
      if (opensConditional(Name))
        IfStack.push_back({Line.front().Begin});
      if (hasCondition(Name) && !IfStack.empty()) {
        bool IsGuard = File.HasGuard && IfStack.size() == 1;
        IfStack.back().IsUncertain |=
            !IsGuard && hasUncertainMacro(ArrayRef(Line).drop_front(2));
        continue;
      }
      if (Name == "endif" && !IfStack.empty())
        IfStack.pop_back();
      bool IsUncertain =
          any_of(IfStack, std::mem_fn(&Conditional::IsUncertain));
      if ((Name == "define" || Name == "undef") && Line.size() > 2 &&
          (IsUncertain || hasUncertainMacro(ArrayRef(Line).drop_front(3))))
        UncertainMacros.insert(Line[2].Text);
      if (IsUncertain && Name == "include") {
        IdentifierUses Header;
        scanLine(File, Line, Header);
        UncertainMacros.insert_range(Header.MacroBodies.keys());
      }
      if (IsUncertain && Name != "error" &&
          isSkippedUncertainly(Line.front().Begin, SkippedGroups, IfStack))
        scanLine(File, Line, UncertainUses);
    }
  }

  const PreprocessorLog &Log;
  IdentifierUses ProjectUses, UncertainUses;
  /// The project's macros whose definitions may differ between the compilers.
  StringSet<> UncertainMacros;
};

} // namespace

StringSet<> findUncertainIdentifiers(const PreprocessorLog &Log) {
  return SkippedTextScanner(Log).findIdentifiers();
}

} // namespace smemfold
