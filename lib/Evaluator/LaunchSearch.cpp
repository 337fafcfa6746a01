//===- LaunchSearch.cpp - Search over kernel inputs -----------------------===//

#include "smemfold/Evaluator/LaunchSearch.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace smemfold {

constexpr uint64_t LargeProblemSize = 1U << 14;
constexpr size_t MaxLaunches = 200;

/// Returns the candidate values for the input \p Read of the branch of \p B. \p
/// CoveredEdges is a mask of the edges of \p B that valid launches have taken.
static SmallVector<uint64_t> getCandidateValues(const InputReader::Read &Read,
                                                const Slice::Block &B,
                                                uint64_t CoveredEdges,
                                                ArrayRef<uint64_t> Sizes) {
  SmallVector<uint64_t> Values{0, 1};
  if (Read.Source.Tag == Input::BlockIdx ||
      Read.FirstReader->getType()->isPointerTy())
    return Values;
  append_range(Values, Sizes);
  if (static_cast<size_t>(popcount(CoveredEdges)) == B.Edges.size())
    return Values;
  // The constants of the comparison may select the other edge.
  const Instruction *Terminator = B.Source->getTerminator();
  if (const auto *Switch = dyn_cast<SwitchInst>(Terminator))
    for (const auto &Case : Switch->cases())
      Values.push_back(Case.getCaseValue()->getLimitedValue());
  else if (const auto *Comparison =
               dyn_cast<ICmpInst>(Terminator->getOperand(0)))
    for (const Value *Operand : Comparison->operand_values())
      if (const auto *Limit = dyn_cast<ConstantInt>(Operand))
        Values.append({Limit->getLimitedValue(), Limit->getLimitedValue() + 1});
  return Values;
}

void searchLaunches(const Slice &Code, unsigned ThreadCount,
                    LaunchRunner SimulateLaunch) {
  const std::array<uint64_t, 3> Sizes{ThreadCount, LargeProblemSize, 2};
  SetVector<KernelInputs, std::vector<KernelInputs>, std::set<KernelInputs>>
      Launches;
  for (uint64_t Size : Sizes)
    Launches.insert({Size});
  // The union of SimulationResult::Taken, indexed by IsValid.
  std::vector CoveredEdges(2, std::vector<uint64_t>(Code.Blocks.size()));

  for (size_t I = 0; I < Launches.size(); ++I) {
    const KernelInputs Launch = Launches[I];
    std::optional<SimulationResult> Result = SimulateLaunch(Launch);
    // If no input affects the result, all launches are equivalent.
    if (!Result || !Result->UsedInputs)
      return;
    bool IsNew = Launch.Overrides.empty();
    for (auto [CoveredMask, TakenMask] :
         zip_equal(CoveredEdges[Result->IsValid], Result->TakenEdges)) {
      IsNew |= (TakenMask & ~CoveredMask) != 0;
      CoveredMask |= TakenMask;
    }
    for (auto [Branch, Inputs] : enumerate(Result->BranchInputs))
      for (auto [Bit, Read] : enumerate(Result->Reads))
        if (IsNew && (Inputs >> Bit & 1))
          for (uint64_t Value :
               getCandidateValues(Read, Code.Blocks[Branch],
                                  CoveredEdges[true][Branch], Sizes))
            if (Value != Launch.getValue(Read.Source) &&
                Launches.size() < MaxLaunches) {
              KernelInputs MutatedLaunch = Launch;
              MutatedLaunch.Overrides[Read.Source] = Value;
              Launches.insert(MutatedLaunch);
            }
  }
}

} // namespace smemfold
