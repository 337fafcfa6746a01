//===- ModelAnnotations.cpp - Source properties that the IR lacks ---------===//

#include "ModelBuilder.h"
#include "clang/AST/ASTContext.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace smemfold {

void ModelBuilder::addAnnotations() {
  Annotations.ProjectFiles = Log.UserFileNames;
  for (auto [Code, Index] : FunctionIndexByCode)
    if (Annotations.LibraryFunctions.contains(Code) &&
        isSelfContainedCollective(*FunctionDecls[Index]))
      Annotations.SelfContainedFunctions.insert(Code);
  for (const SourceVariable &Variable : Model.Variables)
    Annotations.VariableNames[Variable.Symbol] = Variable.Name;
  for (auto [D, Index] : VariableIndexByDecl)
    if (isTempStorage(D->getType()))
      Annotations.TempStorage.insert(
          Module.getNamedGlobal(Model.Variables[Index].Symbol));
  addUnorderedOperands();
}

/// nvcc and Clang evaluate operands in the same order, with two exceptions.
/// In an assignment to a class type, Clang copies the right side after it has
/// evaluated the left, where nvcc reads it first; and before C++17, nvcc
/// evaluates the left first. Each nvcc builtin also has its own order.
void ModelBuilder::addUnorderedOperands() {
  auto BuiltinCalls = llvm::filter_to_vector<0>(
      UserCode.Calls, [&](const ASTIndex::Call &Site) {
        SourceLocation Loc = Site.Callee->getLocation();
        return !Log.isInUserFile(Loc) &&
               llvm::sys::path::filename(Log.getLocation(Loc).File) ==
                   "nvcc_builtins.h";
      });
  using Position = std::pair<unsigned, unsigned>;
  std::map<unsigned, std::multimap<Position, llvm::Instruction *>>
      InstructionsByFunction;
  auto AddFunction = [&](const auto &Site) {
    if (std::optional<unsigned> Function = getFunctionIndex(Site.Parent))
      InstructionsByFunction.try_emplace(*Function);
  };
  llvm::for_each(UserCode.ClassAssignments, AddFunction);
  llvm::for_each(BuiltinCalls, AddFunction);
  for (auto [Function, Index] : FunctionIndexByCode)
    if (auto It = InstructionsByFunction.find(Index);
        It != InstructionsByFunction.end())
      for (llvm::Instruction &I : instructions(*Function))
        if (const llvm::DILocation *Loc = I.getDebugLoc();
            Loc && I.mayReadOrWriteMemory() && !I.isTerminator())
          It->second.emplace(Position(Loc->getLine(), Loc->getColumn()), &I);

  auto FindInstructions = [&](unsigned Function, const Expr *Operand,
                              bool IsCallsOnly) {
    Location First = Log.getLocation(Operand->getBeginLoc());
    Location Last = Log.getLocation(Operand->getEndLoc());
    const auto &InstructionsByPosition = InstructionsByFunction[Function];
    std::vector<llvm::Instruction *> Instructions;
    for (auto It =
             InstructionsByPosition.lower_bound({First.Line, First.Column});
         It != InstructionsByPosition.end() &&
         It->first <= Position(Last.Line, Last.Column);
         ++It)
      if (!IsCallsOnly || isa<llvm::CallBase>(It->second))
        Instructions.push_back(It->second);
    return Instructions;
  };
  auto AddUnorderedPair = [&](const FunctionDecl *Parent, const Expr *Operand,
                              const Expr *AffectedExpr) {
    if (std::optional<unsigned> Function = getFunctionIndex(Parent);
        Function && Operand->HasSideEffects(Context))
      Annotations.Unordered.push_back(
          {FindInstructions(*Function, Operand, true),
           FindInstructions(*Function, AffectedExpr, false)});
  };
  for (auto [Operator, Parent] : UserCode.ClassAssignments) {
    AddUnorderedPair(Parent, Operator->getArg(0), Operator);
    if (!Context.getLangOpts().CPlusPlus17)
      AddUnorderedPair(Parent, Operator->getArg(1), Operator->getArg(0));
  }
  for (const ASTIndex::Call &Site : BuiltinCalls)
    for (const Expr *Argument : Site.Expression->arguments())
      for (const Expr *OtherArgument : Site.Expression->arguments())
        if (OtherArgument != Argument)
          AddUnorderedPair(Site.Parent, Argument, OtherArgument);
}

} // namespace smemfold
