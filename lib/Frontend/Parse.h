//===- Parse.h - Running Clang's parser on selected tokens ------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_FRONTEND_PARSE_H
#define SMEMFOLD_LIB_FRONTEND_PARSE_H

#include "PreprocessorLog.h"

namespace clang {
class Sema;
} // namespace clang

namespace smemfold {

/// Returns the `clang -cc1` arguments for \p Pass.
Arguments getClangArguments(const DevicePass &Pass, const HostCompiler &Host,
                            const std::string &ResourceDir);

/// Parses like clang::ParseAST(), but preprocesses the whole file first,
/// so that the parser can skip the ranges that findUnusedRanges() returns.
void parseFile(clang::Sema &Actions, const PreprocessorLog &Log,
               bool SkipUnused);

} // namespace smemfold

#endif // SMEMFOLD_LIB_FRONTEND_PARSE_H
