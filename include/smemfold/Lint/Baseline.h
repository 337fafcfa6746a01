//===- Baseline.h - Findings that a project has accepted --------*- C++ -*-===//

#ifndef SMEMFOLD_LINT_BASELINE_H
#define SMEMFOLD_LINT_BASELINE_H

#include "smemfold/Lint/Lint.h"

namespace smemfold {

/// Counts findings by check, file and subject, independent of line numbers.
/// Paths are relative to the baseline's directory, so it works in any checkout.
class Baseline {
public:
  static constexpr int Version = 1;

  /// Creates a baseline that accepts \p Findings, to be stored at \p Path.
  Baseline(llvm::ArrayRef<Finding> Findings, llvm::StringRef Path);

  /// Reads the baseline at \p Path. An error contains the path and the cause.
  static llvm::Expected<Baseline> load(llvm::StringRef Path);

  /// Returns sorted JSON, for version control.
  std::string serialise() const;

  /// Removes the accepted elements of \p Findings and returns their count.
  size_t removeAccepted(std::vector<Finding> &Findings) const;

private:
  using Key = std::tuple<std::string, std::string, std::string>;
  Key getKey(const Finding &Warning) const;

  std::string Directory;
  std::map<Key, uint64_t> Counts;
};

} // namespace smemfold

#endif // SMEMFOLD_LINT_BASELINE_H
