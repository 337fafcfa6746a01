//===- MacroGuards.h - Guards against changed macros ------------*- C++ -*-===//

#ifndef SMEMFOLD_REWRITE_MACROGUARDS_H
#define SMEMFOLD_REWRITE_MACROGUARDS_H

#include "smemfold/Scan/IncludeTree.h"
#include <set>

namespace smemfold {

/// The macros that a source may depend on and a command line can change.
struct MacroDependencies {
  /// Macros whose defined state affects the source.
  std::set<std::string> TestedMacros;
  /// Macros whose expansion also affects the source, if they are defined.
  std::set<std::string> ExpandedMacros;
  /// Other identifiers, which a macro would replace.
  std::set<std::string> OtherIdentifiers;
};

llvm::Expected<MacroDependencies>
findMacroDependencies(const DevicePass &Pass, const IncludeTree &Project);

/// Returns a prefix for the output that, in \p Pass, fails to compile with the
/// macro's name if a macro dependency is added, removed or changed.
llvm::Expected<std::string> makeMacroGuards(const DevicePass &Pass,
                                            const IncludeTree &Project);

} // namespace smemfold

#endif // SMEMFOLD_REWRITE_MACROGUARDS_H
