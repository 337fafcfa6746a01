//===- CallGraph.cpp - Kernel reachability in PTX -------------------------===//

#include "smemfold/PTX/CallGraph.h"
#include <ranges>

using namespace llvm;

namespace smemfold::ptx {

CallGraph::CallGraph(const Module &Code) {
  // A kernel whose address is taken is launched, not called.
  auto FindCallable = [&](StringRef Name) {
    const Function *Callee = Code.findFunction(Name);
    return Callee && !Callee->IsKernel ? Callee : nullptr;
  };
  for (const Variable &Global : Code.Variables)
    for (StringRef Name : Global.InitializerNames)
      if (const Function *Target = FindCallable(Name))
        AddressTaken.insert(Target);

  for (const Function &F : Code.Functions) {
    Node &Uses = Nodes[&F];
    for (auto [Index, I] : enumerate(F.Body)) {
      bool IsCall = I.Mnemonic == "call", HasCallee = false;
      for (const Operand &Argument : I.Operands)
        for (StringRef Name : Argument.getNames()) {
          std::optional<VariableId> Local = F.findVariable(Name, Index);
          const Variable *Declaration =
              Local ? &F.Variables[Local->first] : Code.findVariable(Name);
          if (Declaration && Declaration->Space == StateSpace::Shared)
            Uses.SharedVariables[Declaration] = Local ? &F : nullptr;
          if (const Function *Target =
                  Declaration ? nullptr : FindCallable(Name)) {
            bool IsCallee = IsCall && Argument.isPlainSymbol();
            HasCallee |= IsCallee;
            (IsCallee ? Uses.Callees : AddressTaken).insert(Target);
          }
        }
      Uses.CallsIndirectly |= IsCall && !HasCallee;
    }
  }
}

SetVector<const Function *>
CallGraph::getFunctions(const Function &Kernel) const {
  SetVector<const Function *> ReachableFunctions;
  ReachableFunctions.insert(&Kernel);
  for (size_t I = 0; I < ReachableFunctions.size(); ++I) {
    const Node &Uses = Nodes.at(ReachableFunctions[I]);
    ReachableFunctions.insert_range(Uses.Callees);
    if (Uses.CallsIndirectly)
      ReachableFunctions.insert_range(AddressTaken);
  }
  return ReachableFunctions;
}

std::vector<const Variable *>
CallGraph::getSharedVariables(const Function &Kernel) const {
  // A null Owner is module scope. Pointer order is the order of first
  // declaration for functions, and source order for variables.
  std::map<std::tuple<bool, const Function *, const Variable *>,
           const Variable *>
      SortedVariables;
  for (const Function *F : getFunctions(Kernel))
    for (auto [Declaration, Owner] : Nodes.at(F).SharedVariables)
      SortedVariables[{Owner ? !Owner->IsVisible : !Declaration->IsVisible,
                       Owner, Declaration}] = Declaration;
  return {std::from_range, std::views::values(SortedVariables)};
}

} // namespace smemfold::ptx
