//===- Cloning.cpp - Per-kernel clones of helper functions ----------------===//

#include "Cloning.h"

using namespace llvm;

namespace smemfold {

/// Returns a unique name, so that clones never form an overload set.
static std::string getCloneName(const SourceModel &Source, unsigned Pattern) {
  return Source.Patterns[Pattern].Name + "_smemfold" + std::to_string(Pattern);
}

void Cloning::selectPatterns(ArrayRef<Candidates> Kernels,
                             const std::set<unsigned> &RequestedPatterns) {
  std::map<unsigned, std::set<unsigned>> Callers;
  std::set<unsigned> UncloneablePatterns;
  for (const Candidates &Kernel : Kernels) {
    std::set<unsigned> CalledPatterns;
    for (unsigned Function : Kernel.Functions)
      for (const SourceCall &Call : Source.Functions[Function].Calls)
        if (auto Pattern = Source.Functions[Call.Callee].FunctionPattern) {
          CalledPatterns.insert(*Pattern);
          Callers[*Pattern].insert(Function);
        }
    // A lambda can reach a kernel without a call to the function around it.
    for (unsigned Function : Kernel.Functions)
      if (auto Pattern = Source.Functions[Function].FunctionPattern;
          Pattern && (!CalledPatterns.contains(*Pattern) ||
                      Source.Patterns[*Pattern].Declarations.empty()))
        UncloneablePatterns.insert(*Pattern);
  }

  for (auto Worklist = to_vector(RequestedPatterns); !Worklist.empty();) {
    unsigned Pattern = Worklist.pop_back_val();
    if (!UncloneablePatterns.contains(Pattern) &&
        Patterns.insert(Pattern).second)
      for (unsigned Caller : Callers[Pattern])
        if (auto CallerPattern = Source.Functions[Caller].FunctionPattern)
          Worklist.push_back(*CallerPattern);
  }
  while (std::erase_if(Patterns, [&](unsigned Pattern) {
    return any_of(Callers[Pattern], [&](unsigned F) { return isExposed(F); });
  }))
    continue;
}

Cloning::Cloning(const SourceModel &Source, ArrayRef<Candidates> Kernels,
                 const std::set<unsigned> &RequestedPatterns)
    : Source(Source), IsExternallyReachable(Source.Functions.size()),
      Layouts(Kernels.size()) {
  for (auto [Index, Function] : enumerate(Source.Functions))
    if (Function.IsExternallyCallable && !IsExternallyReachable[Index])
      for (unsigned Callee : Source.findReachableFunctions(Index))
        IsExternallyReachable[Callee] = true;
  if (!RequestedPatterns.empty())
    selectPatterns(Kernels, RequestedPatterns);

  for (auto [Index, Kernel] : enumerate(Kernels))
    for (unsigned Function : Kernel.Functions)
      for (const SourceCall &Call : Source.Functions[Function].Calls) {
        if (!isCloned(Call.Callee))
          continue;
        unsigned Pattern = *Source.Functions[Call.Callee].FunctionPattern;
        auto &[Edit, Instances] = Calls[Call.Name];
        Edit = {Call, getCloneName(Source, Pattern), isCloned(Function), {}};
        if (!Edit.IsInClone)
          Instances.push_back(
              {Call.Discriminators, static_cast<unsigned>(Index)});
      }
  for (const auto &Site : make_second_range(Calls))
    joinIndistinguishable(Site.second, Layouts);
  Layouts.compress();
}

std::vector<Discriminator>
Cloning::prependLayout(std::vector<Discriminator> Discriminators,
                       unsigned Function, unsigned Kernel) const {
  std::string LayoutId =
      std::to_string(isCloned(Function) ? Layouts[Kernel] + 1 : 0);
  // The original of a clone must not change, so the test is never omitted.
  Discriminators.insert(Discriminators.begin(),
                        {LayoutParameter.str(), LayoutId,
                         LayoutParameter.str() + " == " + LayoutId,
                         isCloned(Function)});
  return Discriminators;
}

void Cloning::addEdits(DevicePassPlan &Plan) const {
  for (unsigned Pattern : Patterns)
    Plan.Clones.push_back(
        {getCloneName(Source, Pattern), Source.Patterns[Pattern].Declarations});
  for (const auto &[Name, Site] : Calls)
    (Plan.Calls[Name] = Site.first).Layout = createChoices(
        Site.second, [&](unsigned Kernel) { return Layouts[Kernel] + 1; });
}

} // namespace smemfold
