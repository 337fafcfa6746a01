//===- Snippet.h - CUDA test fixture with stub headers ----------*- C++ -*-===//

#ifndef SMEMFOLD_TEST_UNIT_SNIPPET_H
#define SMEMFOLD_TEST_UNIT_SNIPPET_H

#include "smemfold/Frontend/Frontend.h"
#include "smemfold/Interference/KernelAnalysis.h"
#include "smemfold/Plan/Plan.h"
#include "smemfold/Scan/IncludeTree.h"
#include "smemfold/Support/Files.h"

namespace smemfold {

struct SnippetOptions {
  unsigned Capability = 90;
  bool IsRelocatable = false;
  bool MarkPoints = false;
  /// Maps the name of each header in the source's directory to its text.
  std::map<std::string, std::string> Headers;
};

/// Runs the real Frontend, with a few stub declarations instead of the
/// toolkit's headers. Source that does not compile is a fatal error.
class Snippet {
public:
  explicit Snippet(llvm::StringRef Source, const SnippetOptions &Options = {});

  /// Analyses the kernel at index \p Kernel, in order of demangled names.
  KernelAnalysis analyseKernel(unsigned Kernel = 0);

  /// Plans all kernels. Each kernel whose index is in \p Barriers gets a
  /// barrier at every valid insertion point.
  DevicePassPlan plan(const PlanOptions &Options = {},
                      llvm::ArrayRef<unsigned> Barriers = {});

  TempDirectory Directory;
  DevicePass Pass;
  IncludeTree Project;
  ParsedPass Parsed;
  std::vector<unsigned> Kernels; ///< Indices in SourceModel::Functions.

private:
  KernelInliner Inliner;
};

/// Returns text such as "a unmovable; b, c concurrent; b, d live", or "none". A
/// live pair names the variable that holds data first.
std::string formatGraph(const InterferenceGraph &Graph);

} // namespace smemfold

#endif // SMEMFOLD_TEST_UNIT_SNIPPET_H
