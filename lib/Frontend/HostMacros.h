//===- HostMacros.h - nvcc's macros for the user's files --------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_FRONTEND_HOSTMACROS_H
#define SMEMFOLD_LIB_FRONTEND_HOSTMACROS_H

#include "smemfold/Nvcc/DevicePass.h"
#include "clang/Lex/Preprocessor.h"

namespace smemfold {

/// The user's files must take the same branches as under nvcc, but toolkit and
/// system headers only parse with Clang's macros. So the predefined macros that
/// differ are swapped at each transition between the two kinds of file.
class HostMacros {
public:
  /// Must be constructed before \p PP starts preprocessing.
  HostMacros(clang::Preprocessor &PP, const DevicePass &Pass,
             const HostCompiler &Host);

  void swapMacros();

  /// Clang's wrapper includes cuda.h and nvcc does not, so its macros are
  /// hidden from the user's files until this is called for their `#include`.
  void exposeDriverMacros();

private:
  struct Entry {
    clang::IdentifierInfo *Name;
    /// Until the first swap, the macro that holds nvcc's definition.
    clang::IdentifierInfo *SavedName;
    clang::MacroInfo *InactiveInfo = nullptr;
  };

  clang::Preprocessor &PP;
  std::vector<Entry> Entries;
  bool InUserFile = false;
  bool HasSwapped = false;
};

} // namespace smemfold

#endif // SMEMFOLD_LIB_FRONTEND_HOSTMACROS_H
