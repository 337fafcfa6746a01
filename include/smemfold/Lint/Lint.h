//===- Lint.h - Lint findings and their output formats ----------*- C++ -*-===//

#ifndef SMEMFOLD_LINT_LINT_H
#define SMEMFOLD_LINT_LINT_H

#include "smemfold/Model/Results.h"
#include "llvm/Support/JSON.h"
#include <map>
#include <set>

namespace smemfold {

/// A cache of source lines. An unreadable file has no lines.
class SourceLines {
public:
  /// Returns \p Line of \p File with its line ending, or "" if out of range.
  llvm::StringRef getLine(const std::string &File, unsigned Line);

  /// Returns whether `// smemfold: ignore` or `// smemfold: ignore(CHECK, ...)`
  /// is on the line, or above it with no blank line or other statement between.
  bool isIgnored(const Location &Loc, llvm::StringRef Check);

  /// Converts Loc.Column from bytes to code points, which SARIF uses.
  unsigned getCharacterColumn(const Location &Loc);

private:
  std::map<std::string, std::vector<std::string>> LinesByFile;
};

struct CheckInfo {
  llvm::StringLiteral Name;
  llvm::StringLiteral Summary;
  /// True if the findings come from KernelResult::Diagnostics.
  bool IsDiagnostic;
};

llvm::ArrayRef<CheckInfo> getAllChecks();

/// Parses a list such as "foldable,over-budget". "all" is every check and
/// "-NAME" removes one; a list that begins with "-NAME" implies "all".
llvm::Expected<std::set<std::string>> parseChecks(llvm::StringRef CheckList);

struct LintOptions {
  static constexpr uint64_t DefaultMinBytes = 256;

  std::set<std::string> Checks;
  uint64_t MinBytes = DefaultMinBytes;
  /// The budget, where it is below the architecture's limit.
  uint64_t MaxBytes = UINT64_MAX;

  bool needsDiagnostics() const;
};

struct Finding {
  struct Remark {
    Location Loc;
    std::string Message;
  };

  std::string Check;
  Location Loc; ///< Loc.File is never empty.
  std::string Message;
  std::vector<Remark> Notes;
  /// An identifier that is independent of line numbers: the kernel's name, or
  /// the text of the line.
  std::string Subject;
  /// The fix-it text to insert at Loc, if any.
  std::string Insertion;
};

/// Returns findings sorted by location. Duplicates from several files,
/// instantiations or architectures are merged into the one with the most bytes.
std::vector<Finding> collectFindings(const Results &Analysis,
                                     const LintOptions &Options,
                                     SourceLines &Sources);

/// Writes compiler-style warnings, with Clang's parseable `fix-it:` lines.
void writeDiagnostics(llvm::ArrayRef<Finding> Findings, llvm::raw_ostream &OS);

// The following write paths relative to the repository's RootDirectory.

/// Writes GitHub Actions workflow commands.
void writeAnnotations(llvm::ArrayRef<Finding> Findings,
                      llvm::ArrayRef<FileError> Errors,
                      llvm::StringRef RootDirectory, llvm::raw_ostream &OS);

/// Returns a SARIF 2.1.0 log.
llvm::json::Object createSarifLog(llvm::ArrayRef<Finding> Findings,
                                  llvm::ArrayRef<FileError> Errors,
                                  llvm::StringRef RootDirectory,
                                  llvm::StringRef ToolVersion,
                                  SourceLines &Sources);

} // namespace smemfold

#endif // SMEMFOLD_LINT_LINT_H
