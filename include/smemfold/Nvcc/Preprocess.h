//===- Preprocess.h - Running nvcc's preprocessor ---------------*- C++ -*-===//

#ifndef SMEMFOLD_NVCC_PREPROCESS_H
#define SMEMFOLD_NVCC_PREPROCESS_H

#include "smemfold/Nvcc/DevicePass.h"

namespace smemfold {

/// Returns the output of \p Pass's preprocessor, with \p Operands appended to
/// its command. The error is its first diagnostic. Thread-safe.
llvm::Expected<std::string> runPreprocessor(const DevicePass &Pass,
                                            Arguments Operands);

/// Returns the undefined identifiers that `#if` tests outside system headers.
llvm::Expected<Arguments> findUndefinedMacros(const DevicePass &Pass);

/// Returns \p Pass with the PreprocessCommand of the corresponding host pass.
DevicePass makeHostPass(DevicePass Pass);

/// `# 12 "file.h" 1 3` in preprocessed text.
struct LineMarker {
  unsigned Line = 0;
  std::string File;
  bool EntersFile = false, LeavesFile = false;
  bool IsSystemHeader = false;
};

std::optional<LineMarker> parseLineMarker(llvm::StringRef Line);

} // namespace smemfold

#endif // SMEMFOLD_NVCC_PREPROCESS_H
