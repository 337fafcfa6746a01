//===- TokenCheck.h - Comparing the tokens of a rewrite ---------*- C++ -*-===//

#ifndef SMEMFOLD_REWRITE_TOKENCHECK_H
#define SMEMFOLD_REWRITE_TOKENCHECK_H

#include "smemfold/Rewrite/Rewrite.h"

namespace smemfold {

class TokenCheck {
public:
  /// \p DevicePasses must contain every device pass of one source file.
  TokenCheck(llvm::ArrayRef<DevicePass> DevicePasses,
             const IncludeTree &Project);

  /// Fails unless the rewrite, in another directory and with \p Changes made
  /// the identity, preprocesses to the original's tokens in every device pass
  /// and in the host pass.
  llvm::Error verifyEdits(const Edits &Changes);

private:
  std::vector<DevicePass> Passes;
  const IncludeTree &Project;
  std::string LastAcceptedText;
};

} // namespace smemfold

#endif // SMEMFOLD_REWRITE_TOKENCHECK_H
