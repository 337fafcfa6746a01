//===- Statements.cpp - Control flow of host code -------------------------===//

#include "Interpreter.h"
#include "clang/AST/StmtCXX.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using llvm::SaveAndRestore;

namespace smemfold::launch {

static constexpr size_t MaxStates = 12, MaxCells = 512;
static constexpr unsigned MaxUnrolledIterations = 16;
/// The budget for unrolling a loop that launches no kernel.
static constexpr int64_t MaxUnrollingCost = 500;

static void moveStates(std::vector<State> &To, std::vector<State> &From) {
  To.append_range(std::exchange(From, {}));
}

/// Ends the lifetime of the objects from \p FirstObject on, removes duplicate
/// states, and enforces the limits.
void Interpreter::releaseObjects(unsigned FirstObject) {
  for (State &S : Live) {
    while (!S.empty() && S.back().Address.Object >= FirstObject)
      S.pop_back();
    if (S.size() > MaxCells)
      Heap.forgetCells(S, [Limit = S[S.size() - MaxCells / 2]](const Cell &C) {
        return C < Limit;
      });
  }
  llvm::sort(Live);
  Live.erase(llvm::unique(Live), Live.end());
  if (Live.size() > MaxStates)
    Live = {Heap.joinStates(Live)};
}

/// Keeps the states in which \p Condition may be true, and returns those in
/// which it may be false.
Interpreter::States Interpreter::splitStates(Scalar Condition) {
  States Others = Live;
  llvm::erase_if(Live, [&](const State &S) {
    return Heap.loadInteger(S, Condition) == 0;
  });
  llvm::erase_if(Others, [&](const State &S) {
    return Heap.loadInteger(S, Condition).value_or(0) != 0;
  });
  return Others;
}

/// An unknown \p Selector may correlate with the conditions that distinguish
/// the states, so \p Alternatives runs on their join. If all alternatives have
/// the same outcome, the objects that they do not write keep their values.
void Interpreter::executeSelection(Scalar Selector, Action Alternatives) {
  auto CountJumps = [&] {
    return Frame.Returns.size() + Frame.Breaks.size() + Frame.Continues.size();
  };
  States Original;
  if (Live.size() > 1 && llvm::any_of(Live, [&](const State &S) {
        return !Heap.loadInteger(S, Selector);
      }))
    Original = std::exchange(Live, {Heap.joinStates(Live)});
  size_t JumpCount = CountJumps();
  Scalar Marker = Heap.allocateObject();
  Alternatives();
  releaseObjects(Heap.getNextObject());
  if (Original.empty() || Live.size() != 1 || CountJumps() != JumpCount)
    return;
  auto IsWritten = [&](const Cell &C) {
    return Heap.isWrittenSince(C.Address.Object, Marker);
  };
  for (State &S : Original) {
    llvm::erase_if(S, IsWritten);
    llvm::copy_if(Live.front(), std::back_inserter(S), IsWritten);
    llvm::sort(S);
  }
  Live = std::move(Original);
}

void Interpreter::executeBranch(Scalar Condition, Action Then, Action Else) {
  executeSelection(Condition, [&] {
    States Others = splitStates(Condition);
    Then();
    std::swap(Live, Others);
    Else();
    moveStates(Live, Others);
  });
}

void Interpreter::executeSwitch(const SwitchStmt &Switch) {
  executeStatement(Switch.getInit());
  executeStatement(Switch.getConditionVariableDeclStmt());
  Scalar Selector = evaluateExpr(Switch.getCond());
  executeSelection(Selector, [&] {
    SaveAndRestore BreakScope(Frame.Breaks, {});
    for (const State &S : std::exchange(Live, {})) {
      std::optional<int64_t> Value = Heap.loadInteger(S, Selector);
      const SwitchCase *Default = nullptr;
      bool HasMatch = false;
      for (const SwitchCase *Label = Switch.getSwitchCaseList(); Label;
           Label = Label->getNextSwitchCase()) {
        const auto *Case = dyn_cast<CaseStmt>(Label);
        auto GetBound = [&](const Expr *E) {
          return (E ? E : Case->getLHS())->EvaluateKnownConstInt(Context);
        };
        if (!Case) {
          Default = Label;
        } else if (!Value || (GetBound(Case->getLHS()) <= *Value &&
                              GetBound(Case->getRHS()) >= *Value)) {
          Frame.Cases[Label].push_back(S);
          HasMatch = Value.has_value();
        }
      }
      if (!HasMatch)
        (Default ? Frame.Cases[Default] : Frame.Breaks).push_back(S);
    }
    executeStatement(Switch.getBody());
    moveStates(Live, Frame.Breaks);
  });
}

/// Unrolls while \p Condition is known, then joins iterations to a fixed point.
void Interpreter::executeLoop(const Stmt *Prologue, const Expr *Condition,
                              ArrayRef<const Stmt *> Body,
                              const Stmt *Increment, bool IsDoWhile) {
  SaveAndRestore BreakScope(Frame.Breaks, {});
  SaveAndRestore ContinueScope(Frame.Continues, {});
  // Returns true if Condition is known.
  auto RunIteration = [&] {
    unsigned FirstObject = Heap.getNextObject();
    bool IsKnown = false;
    auto TestCondition = [&] {
      executeStatement(Prologue);
      if (!Condition)
        return;
      Scalar Value = evaluateExpr(Condition);
      IsKnown = llvm::all_of(Live, [&](const State &S) {
        return Heap.loadInteger(S, Value).has_value();
      });
      Frame.Breaks.append_range(splitStates(Value));
    };
    if (!IsDoWhile)
      TestCondition();
    for (const Stmt *S : Body)
      executeStatement(S);
    moveStates(Live, Frame.Continues);
    executeStatement(Increment);
    if (IsDoWhile)
      TestCondition();
    releaseObjects(FirstObject);
    return IsKnown;
  };
  if (Budget < 0 && !Live.empty())
    Live = {Heap.joinStates(Live)};
  States Entries = std::exchange(Live, {});
  if (Entries.empty())
    RunIteration();
  for (State &Head : Entries) {
    int64_t InitialBudget = Budget;
    unsigned InitialLaunchCount = LaunchCount;
    for (unsigned Iteration = 1;; ++Iteration) {
      if (Budget < 0)
        Heap.forgetCells(Head, [](const Cell &) { return true; });
      Live = {Head};
      bool ShouldUnroll = RunIteration() && Budget > ReservedBudget &&
                          Iteration < MaxUnrolledIterations &&
                          (LaunchCount != InitialLaunchCount ||
                           InitialBudget - Budget < MaxUnrollingCost);
      if (Live.empty())
        break;
      if (!ShouldUnroll)
        Live.push_back(Head);
      State Next = Heap.joinStates(Live);
      if (std::exchange(Head, Next) == Next)
        break;
    }
  }
  Live = std::move(Frame.Breaks);
}

void Interpreter::executeStatement(const Stmt *S) {
  if (!S)
    return;
  chargeBudget(S);
  Scalar Marker = Heap.allocateObject();
  if (const auto *Declarations = dyn_cast<DeclStmt>(S)) {
    for (const Decl *D : Declarations->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(D)) {
        Scalar Object = Heap.allocateObject();
        if (Variable->hasLocalStorage())
          Frame.Variables[Variable] = Object;
        evaluateInto(Variable->getInit(), Object);
        // Other types may extend the lifetime of a temporary.
        if (Variable->getType()->isArithmeticType())
          releaseObjects(Object.Object + 1);
        if (isa<DecompositionDecl>(Variable))
          for (State &Path : Live)
            Heap.escapeObject(Path, Object);
      }
    return;
  }
  if (const auto *E = dyn_cast<Expr>(S)) {
    evaluateExpr(E);
  } else if (const auto *If = dyn_cast<IfStmt>(S); If && If->getCond()) {
    executeStatement(If->getInit());
    executeStatement(If->getConditionVariableDeclStmt());
    executeBranch(
        evaluateExpr(If->getCond()), [&] { executeStatement(If->getThen()); },
        [&] { executeStatement(If->getElse()); });
  } else if (const auto *For = dyn_cast<ForStmt>(S)) {
    executeStatement(For->getInit());
    executeLoop(For->getConditionVariableDeclStmt(), For->getCond(),
                For->getBody(), For->getInc());
  } else if (const auto *Range = dyn_cast<CXXForRangeStmt>(S)) {
    executeStatement(Range->getInit());
    for (const Stmt *Part :
         {Range->getRangeStmt(), Range->getBeginStmt(), Range->getEndStmt()})
      executeStatement(Part);
    executeLoop(nullptr, Range->getCond(),
                {Range->getLoopVarStmt(), Range->getBody()}, Range->getInc());
  } else if (const auto *While = dyn_cast<WhileStmt>(S)) {
    executeLoop(While->getConditionVariableDeclStmt(), While->getCond(),
                While->getBody(), nullptr);
  } else if (const auto *Do = dyn_cast<DoStmt>(S)) {
    // `do { ... } while (0)` must not treat each state separately.
    if (std::optional Value = Do->getCond()->getIntegerConstantExpr(Context);
        Value && Value->isZero()) {
      SaveAndRestore BreakScope(Frame.Breaks, {});
      SaveAndRestore ContinueScope(Frame.Continues, {});
      executeStatement(Do->getBody());
      moveStates(Live, Frame.Breaks);
      moveStates(Live, Frame.Continues);
    } else {
      executeLoop(nullptr, Do->getCond(), Do->getBody(), nullptr, true);
    }
  } else if (const auto *Switch = dyn_cast<SwitchStmt>(S)) {
    executeSwitch(*Switch);
  } else if (const auto *Label = dyn_cast<SwitchCase>(S)) {
    moveStates(Live, Frame.Cases[Label]);
    executeStatement(Label->getSubStmt());
  } else if (const auto *Return = dyn_cast<ReturnStmt>(S)) {
    evaluateInto(Return->getRetValue(), Frame.Result);
    moveStates(Frame.Returns, Live);
  } else if (isa<BreakStmt, ContinueStmt>(S)) {
    moveStates(isa<BreakStmt>(S) ? Frame.Breaks : Frame.Continues, Live);
  } else if (const auto *Try = dyn_cast<CXXTryStmt>(S)) {
    States Entries = Live;
    executeStatement(Try->getTryBlock());
    for (const Stmt *Handler : llvm::drop_begin(Try->children())) {
      States Others = std::exchange(Live, Entries);
      for (State &Path : Live)
        Heap.forgetCells(Path, [&](const Cell &C) {
          return Heap.isWrittenSince(C.Address.Object, Marker);
        });
      executeStatement(Handler);
      moveStates(Live, Others);
    }
  } else if (isa<AsmStmt>(S)) {
    escapeOperands(*S);
  } else {
    // Nothing is known after a jump to a label.
    if (isa<LabelStmt, GotoStmt, IndirectGotoStmt>(S))
      for (State &Path : Live)
        Heap.forgetCells(Path, [](const Cell &) { return true; });
    if (isa<GotoStmt, IndirectGotoStmt>(S))
      moveStates(Frame.Returns, Live);
    if (isa<LabelStmt>(S) && Frame.IsReachable)
      Live = {State()};
    for (const Stmt *Child : S->children())
      executeStatement(Child);
  }
  releaseObjects(Marker.Object);
}

/// \p Function is a definition. Parameters without an argument are unknown.
void Interpreter::executeFunction(const FunctionDecl &Function, Scalar This,
                                  ArrayRef<Scalar> Arguments, Scalar Result) {
  ExecutedFunctions.insert(&Function);
  CallStack.insert(&Function);
  unsigned FirstObject = Heap.getNextObject();
  CallFrame Caller =
      std::exchange(Frame, CallFrame{&Function, This, Result, !Live.empty()});
  for (auto [Position, Parameter] : llvm::enumerate(Function.parameters()))
    Frame.Variables[Parameter] = Position < Arguments.size()
                                     ? Arguments[Position]
                                     : Heap.allocateObject();
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function))
    for (const CXXCtorInitializer *Init : Constructor->inits()) {
      std::optional<int64_t> Offset;
      if (Init->isMemberInitializer())
        Offset = getOffset(*Init->getMember());
      else if (Init->isDelegatingInitializer())
        Offset = 0;
      else if (Init->isBaseInitializer())
        Offset = getBaseOffset(*Constructor->getParent(),
                               *Init->getBaseClass()->getAsCXXRecordDecl());
      evaluateInto(Init->getInit(), Result.addOffset(Offset));
    }
  executeStatement(Function.getBody());
  moveStates(Live, Frame.Returns);
  releaseObjects(FirstObject);
  Frame = std::move(Caller);
  CallStack.erase(&Function);
}

} // namespace smemfold::launch
