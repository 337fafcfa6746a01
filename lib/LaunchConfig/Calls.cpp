//===- Calls.cpp - Calls in host code -------------------------------------===//

#include "Interpreter.h"

using namespace clang;

namespace smemfold::launch {

/// \p Callee is null if unknown.
void Interpreter::callFunction(const FunctionDecl *Callee, Scalar This,
                               ArrayRef<Scalar> Arguments, Scalar Result) {
  const FunctionDecl *Definition = Callee ? Callee->getDefinition() : nullptr;
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  bool IsUserCode = Index.Functions.contains(Definition);
  if (Live.empty() && (!IsUserCode || ExecutedFunctions.contains(Definition)))
    return;
  if (Definition && Definition->getBody() && !Definition->isVariadic() &&
      (IsUserCode || Definition->isConstexpr()) &&
      (Budget > 0 || Definition->hasTrivialBody()) &&
      CallStack.size() < MaxCallDepth && !CallStack.contains(Definition) &&
      !(Method && Method->isVirtual())) {
    executeFunction(*Definition, This, Arguments, Result);
    return;
  }
  if (IsUserCode)
    SkippedCallees.insert(Definition);
  for (State &S : Live) {
    if (Method && Method->isConst())
      Heap.escapePointees(S, Heap.loadScalar(S, This));
    else
      Heap.escapePointees(S, This);
    for (auto [Position, Argument] : llvm::enumerate(Arguments)) {
      QualType Pointee;
      if (Callee && Position < Callee->getNumParams())
        Pointee = Callee->getParamDecl(Position)->getType()->getPointeeType();
      if (!Pointee.isNull() && Pointee.isConstQualified())
        Heap.escapePointees(S, Heap.loadScalar(S, Argument));
      else if (!Pointee.isNull() && Pointee->isPointerType() &&
               getFunctionName(Callee).starts_with("cudaMalloc"))
        Heap.storeScalar(S, Heap.loadScalar(S, Argument), std::nullopt);
      else
        Heap.escapePointees(S, Argument);
    }
  }
  if (Callee && Callee->isNoReturn())
    Live.clear();
}

void Interpreter::evaluateCall(const CallExpr &Call, Scalar Result) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  Scalar Target = Heap.allocateObject(), This = Heap.allocateObject();
  ArrayRef<const Expr *> Operands(Call.getArgs(), Call.getNumArgs());
  const auto *Member = dyn_cast<MemberExpr>(Call.getCallee()->IgnoreParens());
  if (Method && Member)
    evaluateInto(Member->getBase(), This);
  else if (Method && isa<CXXOperatorCallExpr>(Call) &&
           !Method->isExplicitObjectMemberFunction())
    evaluateInto(Operands.consume_front(), This);
  else
    evaluateInto(Call.getCallee(), Target);
  SmallVector<Scalar> Arguments;
  for (const Expr *Operand : Operands)
    Arguments.push_back(evaluateExpr(Operand));
  if (recordLaunches(Call, Target, Arguments))
    return;

  StringRef Name = getFunctionName(Callee);
  if (Method && Method->isTrivial() && Arguments.size() == 1) {
    for (State &S : Live) {
      Heap.copyBytes(S, Heap.loadScalar(S, This),
                     Heap.loadScalar(S, Arguments[0]), getSize(Call.getType()));
      Heap.copyBytes(S, Result, This, 1);
    }
  } else if (Call.isCallToStdMove() ||
             (Name == "forward" && Callee->isInStdNamespace())) {
    for (State &S : Live)
      Heap.copyBytes(S, Result, Arguments[0], 1);
  } else if ((Name == "min" || Name == "max") && Arguments.size() == 2 &&
             Call.isPRValue() && !Method &&
             !Index.Functions.contains(Callee->getDefinition())) {
    // The toolkit's overloads have no body in the device pass.
    for (State &S : Live) {
      MaybeScalar A = convertInteger(Heap.loadScalar(S, Arguments[0]),
                                     Call.getType()),
                  B = convertInteger(Heap.loadScalar(S, Arguments[1]),
                                     Call.getType());
      if (A && B)
        Heap.storeScalar(S, Result,
                         Name == "min" ? std::min(A, B) : std::max(A, B));
    }
  } else if (Callee) {
    callFunction(Callee, This, Arguments, Result);
  } else {
    llvm::MapVector<const FunctionDecl *, States> StatesByCallee;
    for (const State &S : std::exchange(Live, {}))
      StatesByCallee[loadFunction(S, Target)].push_back(S);
    for (auto &[Function, Group] : StatesByCallee) {
      std::swap(Live, Group);
      callFunction(Function, This, Arguments, Result);
      Live.append_range(Group);
    }
  }
}

} // namespace smemfold::launch
