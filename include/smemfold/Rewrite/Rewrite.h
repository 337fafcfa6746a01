//===- Rewrite.h - From plans to edited text --------------------*- C++ -*-===//
//
// Declarations are not edited; nvcc allocates nothing for a variable that is no
// longer used. Each edit is a macro, which a prelude defines for each device
// pass and leaves without effect in all other passes.
//
//===----------------------------------------------------------------------===//

#ifndef SMEMFOLD_REWRITE_REWRITE_H
#define SMEMFOLD_REWRITE_REWRITE_H

#include "smemfold/Plan/Plan.h"
#include "smemfold/Scan/IncludeTree.h"

namespace smemfold {

/// Replaces bytes Begin to End of a file.
struct TextEdit {
  unsigned Begin;
  unsigned End;
  std::string Text;
  /// Whether Text adds lines, so that a `#line` must follow it.
  bool AddsLines = false;
  /// If set, the added lines are a copy of the text at this offset, and a
  /// `#line` for it replaces the first form feed in Text.
  std::optional<unsigned> CopySourceOffset;
  /// If the text uses a macro of the prelude, a `#define` line under which the
  /// edit has no effect.
  std::string IdentityDefinition;
};

struct Edits {
  std::string Prelude;
  std::string Epilogue;
  /// Maps each real path to its sorted, non-overlapping edits.
  std::map<std::string, std::vector<TextEdit>> Files;
};

struct PassPlan {
  const DevicePass *Device;
  const DevicePassPlan *Plan;
  /// Required, except for tagged text, if the plan has remaps.
  const RemapForms *Forms = nullptr;
};

/// With \p IsTagged, variables keep their storage and the edits become the
/// markers of Tags.h. That text is only compiled to PTX, for the proof.
Edits makeEdits(const IncludeTree &Project, llvm::ArrayRef<PassPlan> Passes,
                bool IsTagged = false);

/// Returns one file equivalent to \p MainPath in any directory. Inlines headers
/// that are edited or whose lookup depends on the directory. Returns an error
/// if the output would exceed MaxOutputBytes.
llvm::Expected<std::string> assembleFile(const IncludeTree &Project,
                                         llvm::StringRef MainPath,
                                         const Edits &Changes);
inline constexpr size_t MaxOutputBytes = size_t{256} << 20;

/// Returns false if the directives prove that inlining preserves the tokens.
bool mayInlineDifferently(const IncludeTree &Project, const Edits &Changes);

/// Returns true if the text of a remapped dereference contains a line break.
bool wrapsSeveralLines(const IncludeTree &Project,
                       llvm::ArrayRef<PassPlan> Passes);

/// Returns edits that inline the same headers and use the same macros as
/// \p Changes, but must preprocess to the original's tokens.
Edits makeIdentityEdits(const Edits &Changes);

/// Returns a file that only includes the main file, for a source that cannot be
/// copied to another directory.
std::string makeForwardingFile(const IncludeTree &Project);

/// Returns \p Changes in the format of `diff -u`.
std::string createUnifiedDiff(const IncludeTree &Project, const Edits &Changes);

/// The prefix of every rewritten file.
inline constexpr llvm::StringLiteral OutputMarker = "// Folded by smemfold.";

/// Returns true if any file of \p Project starts with OutputMarker.
bool isRewritten(const IncludeTree &Project);

} // namespace smemfold

#endif // SMEMFOLD_REWRITE_REWRITE_H
