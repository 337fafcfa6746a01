//===- Error.h - Creating an llvm::Error ------------------------*- C++ -*-===//

#ifndef SMEMFOLD_SUPPORT_ERROR_H
#define SMEMFOLD_SUPPORT_ERROR_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace smemfold {

/// Returns an error whose message is formatted as by llvm::formatv.
template <typename... Ts>
llvm::Error makeError(const char *Format, Ts &&...Values) {
  return llvm::createStringError(
      llvm::formatv(Format, std::forward<Ts>(Values)...).str());
}

} // namespace smemfold

#endif // SMEMFOLD_SUPPORT_ERROR_H
