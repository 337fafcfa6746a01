//===- Checks.cpp - Running the lint checks on a kernel -------------------===//

#include "smemfold/Checks/Checks.h"
#include "CheckFunctions.h"

namespace smemfold {

DiagnosticReport runChecks(KernelModel &Model, std::optional<BlockShape> Shape,
                           const BankAnalysis &Banks) {
  CheckContext Context(Model, Shape);
  findAliasedAllocations(Context);
  if (Shape) {
    findWriteAfterReadRaces(Context);
    reportBankConflicts(Context, Banks);
  } else {
    Context.Report.UncheckedNotes.push_back(
        {{},
         "races and bank conflicts: the block's "
         "shape is unknown; give --block-size"});
  }
  return std::move(Context.Report);
}

} // namespace smemfold
