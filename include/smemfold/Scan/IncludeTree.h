//===- IncludeTree.h - Lexical scan of the project's files ------*- C++ -*-===//

#ifndef SMEMFOLD_SCAN_INCLUDETREE_H
#define SMEMFOLD_SCAN_INCLUDETREE_H

#include "smemfold/Nvcc/DevicePass.h"
#include "llvm/ADT/StringSet.h"
#include <map>

namespace smemfold {

struct ProjectFile;

/// A preprocessor line, or a `__has_include` in one.
struct Directive {
  enum Kind : uint8_t {
    Include, ///< With a literal header name.
    HasInclude,
    If,
    Else, ///< Also #elif.
    EndIf,
    Once,
    SystemHeader,
    Line,
    Other,
  };
  Kind Type = Other;
  unsigned Begin = 0;
  unsigned End = 0; ///< The offset after its last token.

  /// For Include and HasInclude: the name between the delimiters. For Line: the
  /// file name with its quotes, if there is one.
  std::string Name;
  unsigned LineNumber = 0; ///< For Line.
  bool IsQuoted = false;
  /// The resolved file, if it is a project file.
  const ProjectFile *Target = nullptr;
  std::string ResolvedPath; ///< The path that the preprocessor would report.
  /// From another directory, the name may resolve to another file, to none, or
  /// to the same file under another path.
  bool DependsOnDirectory = false;
  /// Its path is that of the including file, with Name as the last part.
  bool IsRelativeToIncluder = false;
  /// The file is found in a system directory.
  bool IsSystem = false;
};

struct ProjectFile {
  std::string RealPath;
  std::string Text;
  std::vector<Directive> Directives;
  /// The whole file is inside `#ifndef X`, `#define X`, `#endif`.
  bool HasGuard = false;
  bool HasPragmaOnce = false;
  bool DeclaresShared = false; ///< `__shared__` occurs without `extern`.
};

/// The source and every header that it names, under any condition, except
/// those of the toolkit and the system.
class IncludeTree {
public:
  static llvm::Expected<IncludeTree> scanFiles(const DevicePass &Pass);

  const ProjectFile &getMainFile() const { return *MainFile; }
  const ProjectFile *findFile(llvm::StringRef RealPath) const;
  const std::map<std::string, ProjectFile, std::less<>> &getFiles() const {
    return Files;
  }

  /// Returns false if no file can declare a static shared variable.
  bool mayDeclareShared() const;

  /// Returns true if a file contains `__shared__`, even if only with `extern`.
  bool mentionsShared() const;

  /// Returns false if a lexical scan proves that no two variables can overlap:
  /// each is declared in a kernel's own body, and is accessed together with
  /// every other one there. Conservatively true otherwise.
  bool mayOverlap() const;

  /// Returns true if a quoted header was not found, so the flags may be wrong.
  bool hasMissingHeaders() const { return HasMissingHeaders; }

  /// Returns false if a lexical scan proves that the source preprocesses to the
  /// same tokens in another directory and with names wrapped in identity
  /// macros, provided that no header is inlined. Conservatively true otherwise.
  bool mayPreprocessDifferently(const DevicePass &Pass) const;

private:
  class Scanner;

  std::map<std::string, ProjectFile, std::less<>> Files;
  const ProjectFile *MainFile = nullptr;
  llvm::StringSet<> Macros; ///< Defined by the files or the flags.
  /// `__shared__` may come from text that was not scanned.
  bool MayHaveUnscannedShared = false;
  bool HasMissingHeaders = false;
};

/// The identifiers in a file's text, under any condition.
struct IdentifierUses {
  llvm::StringSet<> Identifiers;
  llvm::StringSet<> TestedMacros; ///< In `#if` and similar directives.
  /// The identifiers in each `#define`, by macro name.
  llvm::StringMap<std::vector<llvm::StringRef>> MacroBodies;
  bool HasTokenPasting = false;

  void scanText(const std::string &Text);
  /// Returns TestedMacros and the identifiers that those macros can expand to.
  llvm::StringSet<> findTestedTransitively() const;
};

/// Returns true if \p RealPath belongs to the toolkit of \p Pass or to the
/// system rather than to the user.
bool isLibraryPath(const DevicePass &Pass, llvm::StringRef RealPath);

/// The provider of a file.
enum class Origin : uint8_t {
  User,
  System,   ///< The C library, and other installed libraries.
  Compiler, ///< The toolkit, the C++ library, and the resource headers.
};

/// \p IsSystemHeader is the preprocessor's classification of \p RealPath.
Origin getOrigin(const DevicePass &Pass, const IncludeTree &Project,
                 llvm::StringRef RealPath, bool IsSystemHeader);

} // namespace smemfold

#endif // SMEMFOLD_SCAN_INCLUDETREE_H
