//===- CheckFunctions.h - Entry points of the lint checks -------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_CHECKS_CHECKFUNCTIONS_H
#define SMEMFOLD_LIB_CHECKS_CHECKFUNCTIONS_H

#include "smemfold/BankLayout/BankAnalysis.h"
#include "smemfold/Evaluator/CheckContext.h"

namespace smemfold {

inline constexpr uint64_t StepsPerLaunch = 2'000'000,
                          StepsPerKernel = 4'000'000;

void findWriteAfterReadRaces(CheckContext &Context);
void findAliasedAllocations(CheckContext &Context);
void reportBankConflicts(CheckContext &Context, const BankAnalysis &Banks);

} // namespace smemfold

#endif // SMEMFOLD_LIB_CHECKS_CHECKFUNCTIONS_H
