//===- KernelAnalysis.cpp - From IR to an interference graph --------------===//

#include "smemfold/Interference/KernelAnalysis.h"
#include "smemfold/IR/InlineAssembly.h"
#include "smemfold/Support/Debug.h"
#include "smemfold/Support/Error.h"

using namespace llvm;

namespace smemfold {

bool KernelAnalysis::isMultidimensional() const {
  return any_of(make_first_range(Model->InstEffects), [](const Instruction *I) {
    std::string Register = getSpecialRegister(*I);
    return Register == "tid.y" || Register == "tid.z";
  });
}

Expected<KernelAnalysis> KernelAnalysis::create(KernelInliner &Inliner,
                                                StringRef KernelSymbol) {
  Expected<InlinedKernel> Kernel = Inliner.inlineKernel(KernelSymbol);
  if (!Kernel)
    return Kernel.takeError();
  printAfter(Stage::Inline, KernelSymbol, **Kernel);
  KernelAnalysis Analysis;
  Analysis.Model = std::make_unique<KernelModel>(Inliner, std::move(*Kernel));
  if (Analysis.Model->Variables.size() > MaxVariables)
    return makeError("it has over {0} shared variables", MaxVariables);
  return Analysis;
}

} // namespace smemfold
