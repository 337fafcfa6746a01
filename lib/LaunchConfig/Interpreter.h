//===- Interpreter.h - Abstract interpretation of host code -----*- C++ -*-===//
//
// Constant propagation over a small set of states. A state holds the constants
// of some paths, so values from different paths are never combined. Every
// expression writes its value to an object; a glvalue's value is its address.
//
//===----------------------------------------------------------------------===//

#ifndef SMEMFOLD_LIB_LAUNCHCONFIG_INTERPRETER_H
#define SMEMFOLD_LIB_LAUNCHCONFIG_INTERPRETER_H

#include "HostIndex.h"
#include "Memory.h"
#include "smemfold/LaunchConfig/Inference.h"
#include "clang/AST/ASTContext.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace smemfold::launch {

inline constexpr unsigned MaxCallDepth = 16;

/// Returns "" if \p Function is null or its name is not an identifier.
inline llvm::StringRef getFunctionName(const clang::FunctionDecl *Function) {
  return Function && Function->getIdentifier() ? Function->getName() : "";
}

class Interpreter {
public:
  Interpreter(clang::ASTContext &Context, const HostIndex &Index)
      : Context(Context), Index(Index) {}

  /// Interprets every function of the index.
  LaunchesByKernel collectLaunches();

private:
  using States = std::vector<State>;
  using Action = llvm::function_ref<void()>;

  struct CallFrame {
    const clang::FunctionDecl *Function = nullptr;
    Scalar This;   ///< Holds the pointer `this`.
    Scalar Result; ///< Receives the returned value.
    bool IsReachable = true;
    Scalar Aggregate; ///< The object of the innermost initialiser list.
    llvm::DenseMap<const clang::Decl *, Scalar> Variables{};
    States Returns, Breaks, Continues;
    /// The states that enter the innermost `switch` at each label.
    llvm::DenseMap<const clang::SwitchCase *, States> Cases{};
  };

  // Statements.cpp
  void executeStatement(const clang::Stmt *S);
  void executeLoop(const clang::Stmt *Prologue, const clang::Expr *Condition,
                   llvm::ArrayRef<const clang::Stmt *> Body,
                   const clang::Stmt *Increment, bool IsDoWhile = false);
  void executeSwitch(const clang::SwitchStmt &Switch);
  void executeBranch(Scalar Condition, Action Then, Action Else);
  void executeSelection(Scalar Selector, Action Alternatives);
  void executeFunction(const clang::FunctionDecl &Function, Scalar This,
                       llvm::ArrayRef<Scalar> Arguments, Scalar Result);
  States splitStates(Scalar Condition);
  void releaseObjects(unsigned FirstObject);

  // Expressions.cpp
  Scalar evaluateExpr(const clang::Expr *E);
  void evaluateInto(const clang::Expr *E, Scalar Result);
  bool evaluateOperation(const clang::Expr *E, Scalar Result);
  void escapeOperands(const clang::Stmt &Node);
  void evaluateName(const clang::ValueDecl &D, Scalar Result);
  bool evaluateCast(const clang::CastExpr &Cast, Scalar Result);
  bool evaluateUnary(const clang::UnaryOperator &Unary, Scalar Result);
  void evaluateBinary(const clang::BinaryOperator &Binary, Scalar Result);
  bool evaluateList(const clang::InitListExpr &List, Scalar Result);
  void evaluateCall(const clang::CallExpr &Call, Scalar Result);
  void callFunction(const clang::FunctionDecl *Callee, Scalar This,
                    llvm::ArrayRef<Scalar> Arguments, Scalar Result);
  void selectField(Scalar Base, const clang::FieldDecl &Field, Scalar Result);
  MaybeScalar applyOperator(clang::BinaryOperatorKind Opcode, MaybeScalar Left,
                            MaybeScalar Right, clang::QualType Type) const;
  Scalar createTemporary(MaybeScalar Value);
  void storeResult(Scalar Result, MaybeScalar Value);
  MaybeScalar convertInteger(MaybeScalar Value, clang::QualType Type) const;
  std::optional<int64_t> getBaseOffset(const clang::CXXRecordDecl &Class,
                                       const clang::CXXRecordDecl &Base) const;
  int64_t getSize(clang::QualType Type) const;
  std::optional<int64_t> getOffset(const clang::FieldDecl &Field) const;

  // Inference.cpp
  bool recordLaunches(const clang::CallExpr &Call, Scalar Callee,
                      llvm::ArrayRef<Scalar> Arguments);
  const clang::FunctionDecl *loadFunction(const State &S, Scalar Address) const;

  clang::ASTContext &Context;
  const HostIndex &Index;
  Memory Heap;
  States Live; ///< Empty in unreachable code.
  CallFrame Frame;
  llvm::SmallPtrSet<const clang::Decl *, 16> CallStack;

  /// Each state pays 1 for each node; the first visit of a node adds a
  /// constant. So the total work is linear in the size of the code.
  int64_t Budget = 200'000;
  /// Loops are unrolled only above this budget, to save the rest for calls.
  static constexpr int64_t ReservedBudget = 100'000;
  llvm::DenseSet<const clang::Stmt *> VisitedNodes;
  void chargeBudget(const clang::Stmt *S) {
    Budget += (VisitedNodes.insert(S).second ? 32 : 0) - std::ssize(Live) - 1;
  }

  llvm::DenseMap<const clang::FunctionDecl *, Scalar> AddressByFunction;
  llvm::MapVector<unsigned, const clang::FunctionDecl *> FunctionByObject;
  llvm::DenseSet<const clang::FunctionDecl *> ExecutedFunctions;
  /// Definitions with a call that was not interpreted.
  llvm::SetVector<const clang::FunctionDecl *> SkippedCallees;
  LaunchesByKernel Launches;
  unsigned LaunchCount = 0;
  bool HasUnknownKernel = false;
};

} // namespace smemfold::launch

#endif // SMEMFOLD_LIB_LAUNCHCONFIG_INTERPRETER_H
