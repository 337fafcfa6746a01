//===- Compile.h - Running the device steps of nvcc -------------*- C++ -*-===//

#ifndef SMEMFOLD_NVCC_COMPILE_H
#define SMEMFOLD_NVCC_COMPILE_H

#include "smemfold/Nvcc/DevicePass.h"
#include "smemfold/Target/ResourceUsage.h"
#include <map>

namespace smemfold {

/// Runs nvcc's device compiler on \p PreprocessedText. The error is its first
/// diagnostic.
llvm::Expected<std::string> compileToPtx(const DevicePass &Pass,
                                         llvm::StringRef PreprocessedText,
                                         const Arguments &ExtraFlags = {});

/// Like compileToPtx(), with line information, unoptimised and not inlined.
llvm::Expected<std::string> compileUnoptimised(const DevicePass &Pass,
                                               std::string PreprocessedText);

/// Runs `ptxas -v`, on at least the symbols in \p Kernels. The result is keyed
/// by getPortableName(). A kernel with too much shared memory is part of the
/// result, not an error.
llvm::Expected<std::map<std::string, ResourceUsage>>
runPtxas(const DevicePass &Pass, llvm::StringRef Ptx, const Arguments &Kernels);

/// Parses \p Log from `ptxas -v`. A non-empty \p Arch filters the kernels.
std::map<std::string, ResourceUsage> parsePtxasLog(llvm::StringRef Log,
                                                   llvm::StringRef Arch = "");

/// Returns true if \p Log rejects a kernel for using too much shared memory.
bool isOverLimit(llvm::StringRef Log);

/// Returns \p Log without the lines that `ptxas -v` adds.
std::string removePtxasUsage(llvm::StringRef Log);

} // namespace smemfold

#endif // SMEMFOLD_NVCC_COMPILE_H
