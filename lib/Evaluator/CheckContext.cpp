//===- CheckContext.cpp - A kernel under one block shape ------------------===//

#include "smemfold/Evaluator/CheckContext.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace smemfold {

CheckContext::CheckContext(KernelModel &Model, std::optional<BlockShape> Shape)
    : Model(Model), Variables(Model.Variables), Shape(Shape) {
  const EventGraph &Graph = Model.Graph;
  std::map<unsigned, std::vector<unsigned>> DynamicAccesses;
  for (unsigned N = 0; N < Graph.size(); ++N)
    for (unsigned Id : Graph[N].Variables)
      if (!Model.IndexById.contains(Id))
        DynamicAccesses[Id].push_back(N);
  for (auto &[Id, Nodes] : DynamicAccesses)
    Variables.push_back({.Id = Id,
                         .Size = uint64_t{1} << SharedAddressBits,
                         .Accesses = std::move(Nodes)});
}

unsigned CheckContext::getThreadCount() const {
  auto [X, Y, Z] = Shape.value_or(BlockShape{1, 1, 1});
  return X * Y * Z;
}

const VariableUse &CheckContext::getVariable(unsigned Id) const {
  if (auto It = Model.IndexById.find(Id); It != Model.IndexById.end())
    return Variables[It->second];
  return *find_if(reverse(Variables),
                  [&](const VariableUse &Use) { return Use.Id == Id; });
}

std::string CheckContext::getName(const VariableUse &Use) const {
  StringRef Symbol = getGlobal(Use).getName();
  std::string Name = Model.Module.Source.VariableNames.lookup(Symbol);
  return Name.empty() ? demangle(Symbol) : Name;
}

std::string CheckContext::describeThread(unsigned Rank) const {
  auto [X, Y, Z] = Shape.value_or(BlockShape{1, 1, 1});
  if (Y * Z == 1)
    return std::to_string(Rank);
  return formatv("({0},{1},{2})", Rank % X, Rank / X % Y, Rank / X / Y);
}

void CheckContext::reportFinding(Diagnostic Finding) {
  if (!Finding.Loc.empty() &&
      ReportedKeys.emplace(Finding.Check, Trace{Finding.Loc.front()}).second)
    Report.Findings.push_back(std::move(Finding));
}

void CheckContext::recordUnchecked(const VariableUse &Use, unsigned Node,
                                   StringRef Reason) {
  std::string Message = formatv("accesses to '{0}' {1}", getName(Use), Reason);
  if (Shape && ReportedKeys.emplace(Message, Trace()).second)
    Report.UncheckedNotes.push_back({getTrace(Node), Message});
}

Valuation CheckContext::getThreadValues(unsigned Rank) const {
  auto [X, Y, Z] = Shape.value_or(BlockShape{1, 1, 1});
  Valuation Thread;
  if (Shape)
    Thread.BlockDim = {X, Y, Z};
  Thread.Iterations.fill(0);
  Thread.ThreadIdx = {Rank % X, Rank / X % Y, Rank / X / Y};
  Thread.Lane = Rank % WarpSize;
  return Thread;
}

void forEachArrayIndex(const Value *Address,
                       function_ref<void(Value *, uint64_t)> VisitIndex) {
  for (; isa<GEPOperator, AddrSpaceCastOperator>(Address);
       Address = cast<User>(Address)->getOperand(0)) {
    if (!isa<GEPOperator>(Address))
      continue;
    const Type *IndexedType = nullptr;
    for (auto GepIt = gep_type_begin(cast<User>(Address)),
              End = gep_type_end(cast<User>(Address));
         GepIt != End; IndexedType = GepIt.getIndexedType(), ++GepIt)
      if (IndexedType && IndexedType->isArrayTy() &&
          IndexedType->getArrayNumElements())
        VisitIndex(GepIt.getOperand(), IndexedType->getArrayNumElements());
  }
}

} // namespace smemfold
