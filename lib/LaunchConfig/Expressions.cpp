//===- Expressions.cpp - Values of host expressions -----------------------===//

#include "Interpreter.h"
#include "clang/AST/RecordLayout.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace smemfold::launch {

static constexpr unsigned MaxListSize = 64;

int64_t Interpreter::getSize(QualType Type) const {
  return Type->isIncompleteType()
             ? 1
             : Context.getTypeSizeInChars(Type).getQuantity();
}

std::optional<int64_t> Interpreter::getOffset(const FieldDecl &Field) const {
  if (Field.isBitField() || Field.getParent()->isUnion())
    return std::nullopt;
  return Context.getFieldOffset(&Field) / Context.getCharWidth();
}

std::optional<int64_t>
Interpreter::getBaseOffset(const CXXRecordDecl &Class,
                           const CXXRecordDecl &Base) const {
  if (Class.getNumVBases() != 0)
    return std::nullopt;
  return Context.getASTRecordLayout(&Class)
      .getBaseClassOffset(&Base)
      .getQuantity();
}

void Interpreter::storeResult(Scalar Result, MaybeScalar Value) {
  for (State &S : Live)
    Heap.storeScalar(S, Result, Value);
}

Scalar Interpreter::createTemporary(MaybeScalar Value) {
  Scalar Object = Heap.allocateObject();
  storeResult(Object, Value);
  return Object;
}

MaybeScalar Interpreter::convertInteger(MaybeScalar Value,
                                        QualType Type) const {
  if (Value && Type->isBooleanType())
    return Scalar{0, *Value != Scalar()};
  if (!Value || Value->Object || !Type->isIntegralOrEnumerationType() ||
      Context.getIntWidth(Type) > 64)
    return std::nullopt;
  std::optional<int64_t> IntegerOrOffset =
      Context.MakeIntValue(Value->IntegerOrOffset, Type).tryExtValue();
  return IntegerOrOffset ? MaybeScalar({0, *IntegerOrOffset}) : std::nullopt;
}

/// \p Type is that of the result. A pointer operand of `+` must be \p Left.
MaybeScalar Interpreter::applyOperator(BinaryOperatorKind Opcode,
                                       MaybeScalar Left, MaybeScalar Right,
                                       QualType Type) const {
  if (Left && Left->Object && Type->isPointerType()) {
    int64_t Stride =
        (Opcode == BO_Sub ? -1 : 1) * getSize(Type->getPointeeType());
    return Left->addOffset(Right && llvm::isInt<24>(Right->IntegerOrOffset)
                               ? std::optional(Right->IntegerOrOffset * Stride)
                               : std::nullopt);
  }
  if (!Left || !Right || Left->Object != Right->Object ||
      Left->IntegerOrOffset == Scalar::UnknownOffset ||
      Right->IntegerOrOffset == Scalar::UnknownOffset ||
      (Left->Object && !BinaryOperator::isComparisonOp(Opcode)))
    return std::nullopt;
  int64_t A = Left->IntegerOrOffset, B = Right->IntegerOrOffset;
  auto Convert = [&](uint64_t Bits, bool IsDefined = true) {
    return IsDefined
               ? convertInteger(Scalar{0, static_cast<int64_t>(Bits)}, Type)
               : std::nullopt;
  };
  uint64_t Bits = A;
  switch (Opcode) {
    // clang-format off
  case BO_Add: return Convert(Bits + B);
  case BO_Sub: return Convert(Bits - B);
  case BO_Mul: return Convert(Bits * B);
  case BO_Div: return Convert(B > 0 ? A / B : 0, B > 0);
  case BO_Rem: return Convert(B > 0 ? A % B : 0, B > 0);
  case BO_Shl: return Convert(Bits << (B & 63), llvm::isUInt<6>(B));
  case BO_Shr: return Convert(A >> (B & 63), llvm::isUInt<6>(B));
  case BO_And: return Convert(A & B);
  case BO_Or:  return Convert(A | B);
  case BO_Xor: return Convert(A ^ B);
  case BO_LT:  return Convert(A < B);
  case BO_GT:  return Convert(A > B);
  case BO_LE:  return Convert(A <= B);
  case BO_GE:  return Convert(A >= B);
  case BO_EQ:  return Convert(A == B);
  case BO_NE:  return Convert(A != B);
  default:     return std::nullopt;
    // clang-format on
  }
}

/// \p Base holds a pointer to the object, and \p Result receives the glvalue.
void Interpreter::selectField(Scalar Base, const FieldDecl &Field,
                              Scalar Result) {
  for (State &S : Live) {
    MaybeScalar Address = Heap.loadScalar(S, Base).transform(
        [&](Scalar Object) { return Object.addOffset(getOffset(Field)); });
    if (Field.getType()->isReferenceType())
      Heap.copyBytes(S, Result, Address, 1);
    else
      Heap.storeScalar(S, Result, Address);
  }
}

/// Returns the field of the closure of \p Function that captures \p Variable,
/// or `this` if \p Variable is null.
static const FieldDecl *findCapture(const FunctionDecl &Function,
                                    const ValueDecl *Variable) {
  const auto *Class = dyn_cast<CXXRecordDecl>(Function.getParent());
  if (!Class || !Class->isLambda())
    return nullptr;
  llvm::DenseMap<const ValueDecl *, FieldDecl *> Fields;
  FieldDecl *ThisField = nullptr;
  Class->getCaptureFields(Fields, ThisField);
  return Variable ? Fields.lookup(Variable) : ThisField;
}

void Interpreter::evaluateName(const ValueDecl &D, Scalar Result) {
  if (const auto *Function = dyn_cast<FunctionDecl>(&D)) {
    auto [It, IsNew] =
        AddressByFunction.try_emplace(Function->getCanonicalDecl());
    if (IsNew) {
      It->second = Heap.allocateObject();
      FunctionByObject[It->second.Object] = It->first;
    }
    storeResult(Result, It->second);
  } else if (auto It = Frame.Variables.find(&D); It != Frame.Variables.end()) {
    for (State &S : Live)
      Heap.storeScalar(S, Result,
                       D.getType()->isReferenceType()
                           ? Heap.loadScalar(S, It->second)
                           : It->second);
  } else if (const FieldDecl *Field = findCapture(*Frame.Function, &D)) {
    selectField(Frame.This, *Field, Result);
  } else if (const Expr *Value = Index.findInvariantValue(D);
             Value && Budget > 0 && CallStack.size() < MaxCallDepth &&
             CallStack.insert(&D).second) {
    Scalar Copy = evaluateExpr(Value);
    // Each use has its own copy, but the pointees are shared.
    for (State &S : Live)
      Heap.escapePointees(S, Copy);
    storeResult(Result, Copy);
    CallStack.erase(&D);
  }
}

bool Interpreter::evaluateCast(const CastExpr &Cast, Scalar Result) {
  const Expr *Operand = Cast.getSubExpr();
  QualType Type = Cast.getType();
  auto Transform = [&](llvm::function_ref<MaybeScalar(Scalar)> Function) {
    Scalar Source = evaluateExpr(Operand);
    for (State &S : Live)
      Heap.storeScalar(S, Result,
                       Heap.loadScalar(S, Source).and_then(Function));
    return true;
  };
  switch (Cast.getCastKind()) {
  case CK_NoOp:
  case CK_ArrayToPointerDecay:
  case CK_FunctionToPointerDecay:
  case CK_BuiltinFnToFnPtr:
  case CK_ConstructorConversion:
  case CK_UserDefinedConversion:
  case CK_ToVoid:
    evaluateInto(Operand, Type->isVoidType() ? Heap.allocateObject() : Result);
    return true;
  case CK_LValueToRValue: {
    Scalar Source = evaluateExpr(Operand);
    for (State &S : Live)
      Heap.copyBytes(S, Result, Heap.loadScalar(S, Source), 1);
    return true;
  }
  case CK_NullToPointer:
    storeResult(Result, Scalar());
    return true;
  case CK_IntegralCast:
  case CK_IntegralToBoolean:
  case CK_PointerToBoolean:
    return Transform([&](Scalar Value) { return convertInteger(Value, Type); });
  case CK_BitCast:
    // An access with another type must not match a cell.
    return Type->isPointerType() && Transform([&](Scalar Pointer) {
             QualType Pointee = Type->getPointeeType();
             return Pointee->isVoidType() || Pointee->isPointerType() ||
                            !Pointer.Object
                        ? Pointer
                        : Pointer.addOffset(std::nullopt);
           });
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase:
    return Transform([&](Scalar Pointer) {
      const CXXRecordDecl *Class =
          Operand->getType()->getPointeeCXXRecordDecl();
      Class = Class ? Class : Operand->getType()->getAsCXXRecordDecl();
      for (const CXXBaseSpecifier *Step : Cast.path()) {
        const CXXRecordDecl *Base = Step->getType()->getAsCXXRecordDecl();
        Pointer = Pointer.addOffset(
            getBaseOffset(*std::exchange(Class, Base), *Base));
      }
      return Pointer.Object ? MaybeScalar(Pointer) : std::nullopt;
    });
  default:
    return false;
  }
}

bool Interpreter::evaluateUnary(const UnaryOperator &Unary, Scalar Result) {
  UnaryOperatorKind Opcode = Unary.getOpcode();
  if (Opcode == UO_AddrOf || Opcode == UO_Deref || Opcode == UO_Plus) {
    evaluateInto(Unary.getSubExpr(), Result);
    return true;
  }
  if (Opcode == UO_Real || Opcode == UO_Imag || Opcode == UO_Extension)
    return false;
  Scalar Operand = evaluateExpr(Unary.getSubExpr());
  QualType Type = Unary.getType();
  for (State &S : Live) {
    MaybeScalar Value = Heap.loadScalar(S, Operand);
    if (Unary.isIncrementDecrementOp()) {
      MaybeScalar Old = Heap.loadScalar(S, Value);
      Heap.storeScalar(S, Value,
                       applyOperator(Unary.isIncrementOp() ? BO_Add : BO_Sub,
                                     Old, Scalar{0, 1}, Type));
      Heap.storeScalar(S, Result, Unary.isPrefix() ? Value : Old);
    } else {
      Heap.storeScalar(S, Result,
                       applyOperator(Opcode == UO_LNot ? BO_EQ : BO_Sub,
                                     Scalar{0, Opcode == UO_Not ? -1 : 0},
                                     Value, Type));
    }
  }
  return true;
}

void Interpreter::evaluateBinary(const BinaryOperator &Binary, Scalar Result) {
  BinaryOperatorKind Opcode = Binary.getOpcode();
  if (Binary.isLogicalOp()) {
    // Only the side effects need a branch; the value would duplicate states.
    Scalar Left = evaluateExpr(Binary.getLHS()), Right = Heap.allocateObject();
    auto EvaluateRight = [&] { evaluateInto(Binary.getRHS(), Right); };
    auto Skip = [] {};
    if (!Binary.getRHS()->HasSideEffects(Context))
      EvaluateRight();
    else if (Opcode == BO_LAnd)
      executeBranch(Left, EvaluateRight, Skip);
    else
      executeBranch(Left, Skip, EvaluateRight);
    Scalar Dominant{0, Opcode == BO_LOr};
    for (State &S : Live) {
      MaybeScalar A = Heap.loadScalar(S, Left), B = Heap.loadScalar(S, Right);
      Heap.storeScalar(S, Result,
                       A == Dominant || B == Dominant ? Dominant
                       : A                            ? B
                                                      : std::nullopt);
    }
    return;
  }
  if (Binary.isCommaOp()) {
    evaluateExpr(Binary.getLHS());
    evaluateInto(Binary.getRHS(), Result);
    return;
  }
  Scalar Left = evaluateExpr(Binary.getLHS()),
         Right = evaluateExpr(Binary.getRHS());
  if (Opcode == BO_Add && Binary.getRHS()->getType()->isPointerType())
    std::swap(Left, Right);
  for (State &S : Live) {
    MaybeScalar A = Heap.loadScalar(S, Left), B = Heap.loadScalar(S, Right);
    if (const auto *Compound = dyn_cast<CompoundAssignOperator>(&Binary)) {
      MaybeScalar Old = Heap.loadScalar(S, A);
      if (!Binary.getType()->isPointerType())
        Old = convertInteger(Old, Compound->getComputationLHSType());
      B = applyOperator(BinaryOperator::getOpForCompoundAssignment(Opcode), Old,
                        B, Binary.getType());
    }
    if (Binary.isAssignmentOp())
      Heap.storeScalar(S, A, B);
    else if (Binary.isPtrMemOp())
      Heap.escapeObject(S, A);
    Heap.storeScalar(S, Result,
                     Binary.isAssignmentOp()
                         ? A
                         : applyOperator(Opcode, A, B, Binary.getType()));
  }
}

bool Interpreter::evaluateList(const InitListExpr &List, Scalar Result) {
  QualType Type = List.getType();
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (List.getNumInits() == 1 &&
      (List.isTransparent() || Type->isScalarType())) {
    evaluateInto(List.getInit(0), Result);
  } else if (Type->isArrayType() && List.getNumInits() <= MaxListSize) {
    for (auto [Position, Init] : llvm::enumerate(List.inits()))
      evaluateInto(Init, Result.addOffset(Position * getSize(Init->getType())));
  } else if (Class && Class->getNumBases() == 0 &&
             llvm::none_of(Class->fields(),
                           std::mem_fn(&FieldDecl::isBitField))) {
    // `this` in a default member initialiser is the new object.
    llvm::SaveAndRestore AggregateScope(Frame.Aggregate, Result);
    for (auto [Field, Init] : llvm::zip(Class->fields(), List.inits()))
      evaluateInto(Init, Result.addOffset(getOffset(*Field)));
  } else {
    return false;
  }
  return true;
}

/// Returns false, without evaluating anything, if \p E is not modelled.
bool Interpreter::evaluateOperation(const Expr *E, Scalar Result) {
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return evaluateCast(*Cast, Result);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    return evaluateUnary(*Unary, Result);
  if (const auto *List = dyn_cast<InitListExpr>(E))
    return evaluateList(*List, Result);
  if (const auto *Binary = dyn_cast<BinaryOperator>(E)) {
    evaluateBinary(*Binary, Result);
  } else if (const auto *Call = dyn_cast<CallExpr>(E)) {
    evaluateCall(*Call, Result);
  } else if (const auto *Name = dyn_cast<DeclRefExpr>(E)) {
    evaluateName(*Name->getDecl(), Result);
  } else if (const auto *Member = dyn_cast<MemberExpr>(E)) {
    Scalar Base = evaluateExpr(Member->getBase());
    const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl());
    if (!Field || Index.findInvariantValue(*Field))
      evaluateName(*Member->getMemberDecl(), Result);
    else
      selectField(Base, *Field, Result);
  } else if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E);
             Element && Element->getBase()->getType()->isPointerType()) {
    Scalar Base = evaluateExpr(Element->getBase()),
           Position = evaluateExpr(Element->getIdx());
    for (State &S : Live)
      Heap.storeScalar(S, Result,
                       applyOperator(BO_Add, Heap.loadScalar(S, Base),
                                     Heap.loadScalar(S, Position),
                                     Element->getBase()->getType()));
  } else if (const auto *Choice = dyn_cast<ConditionalOperator>(E)) {
    executeBranch(
        evaluateExpr(Choice->getCond()),
        [&] { evaluateInto(Choice->getTrueExpr(), Result); },
        [&] { evaluateInto(Choice->getFalseExpr(), Result); });
  } else if (const auto *Construct = dyn_cast<CXXConstructExpr>(E);
             Construct && !E->getType()->isArrayType()) {
    unsigned FirstObject = Heap.getNextObject();
    SmallVector<Scalar> Arguments;
    for (const Expr *Operand : Construct->arguments())
      Arguments.push_back(evaluateExpr(Operand));
    if (!Construct->getConstructor()->isTrivial())
      callFunction(Construct->getConstructor(), createTemporary(Result),
                   Arguments, Result);
    else if (!Arguments.empty())
      for (State &S : Live)
        Heap.copyBytes(S, Result, Heap.loadScalar(S, Arguments[0]),
                       getSize(E->getType()));
    releaseObjects(FirstObject);
  } else if (const auto *Lambda = dyn_cast<LambdaExpr>(E)) {
    for (auto [Field, Init] :
         llvm::zip(Lambda->getLambdaClass()->fields(), Lambda->capture_inits()))
      evaluateInto(Init, Result.addOffset(getOffset(*Field)));
  } else if (isa<CXXThisExpr>(E)) {
    Scalar This = Frame.This;
    const FieldDecl *Field = findCapture(*Frame.Function, nullptr);
    if (Field)
      selectField(Frame.This, *Field, This = Heap.allocateObject());
    for (State &S : Live)
      Heap.copyBytes(S, Result,
                     Field && Field->getType()->isPointerType()
                         ? Heap.loadScalar(S, This)
                         : This,
                     1);
  } else if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(E)) {
    storeResult(Result, evaluateExpr(Temporary->getSubExpr()));
  } else if (const auto *New = dyn_cast<CXXNewExpr>(E);
             New && !New->isArray() && New->getNumPlacementArgs() == 0) {
    Scalar Object = evaluateExpr(New->getInitializer());
    // The object can outlive the scope that releases it.
    for (State &S : Live)
      Heap.escapePointees(S, Object);
    storeResult(Result, Object);
  } else if (const auto *List = dyn_cast<CXXStdInitializerListExpr>(E)) {
    // The fields are a pointer to the array, and its length.
    evaluateInto(List->getSubExpr(), Result);
    storeResult(
        Result.addOffset(getSize(Context.VoidPtrTy)),
        Scalar{0, Context.getAsConstantArrayType(List->getSubExpr()->getType())
                      ->getSExtSize()});
  } else if (const auto *Argument = dyn_cast<CXXDefaultArgExpr>(E)) {
    evaluateInto(Argument->getExpr(), Result);
  } else if (const auto *Init = dyn_cast<CXXDefaultInitExpr>(E)) {
    llvm::SaveAndRestore ThisScope(
        Frame.This,
        Frame.Aggregate.Object ? createTemporary(Frame.Aggregate) : Frame.This);
    evaluateInto(Init->getExpr(), Result);
  } else if (isa<ParenExpr, FullExpr, CXXBindTemporaryExpr,
                 SubstNonTypeTemplateParmExpr>(E)) {
    evaluateInto(cast<Expr>(*E->child_begin()), Result);
  } else {
    return false;
  }
  return true;
}

/// Evaluates the children of \p Node, whose own effect is unknown.
void Interpreter::escapeOperands(const Stmt &Node) {
  for (const Stmt *Child : Node.children()) {
    const auto *Operand = dyn_cast_or_null<Expr>(Child);
    if (!Operand)
      executeStatement(Child);
    Scalar Value = evaluateExpr(Operand);
    for (State &S : Live)
      Heap.escapePointees(S, Value);
  }
}

/// \p Result must have no cells. \p E may be null.
void Interpreter::evaluateInto(const Expr *E, Scalar Result) {
  if (!E || E->isValueDependent())
    return;
  chargeBudget(E);
  // Clang would evaluate nested operators repeatedly, so it gets only leaves.
  const Expr *Leaf = E->IgnoreImpCasts();
  bool IsNumber = E->isPRValue() && E->getType()->isArithmeticType();
  if (Expr::EvalResult Constant;
      E->isPRValue() && E->getType()->isIntegralOrEnumerationType() &&
      (isa<DeclRefExpr, UnaryExprOrTypeTraitExpr>(Leaf) ||
       Leaf->children().empty()) &&
      E->EvaluateAsInt(Constant, Context)) {
    if (std::optional<int64_t> IntegerOrOffset =
            Constant.Val.getInt().tryExtValue())
      storeResult(Result, Scalar{0, *IntegerOrOffset});
    return;
  }
  unsigned FirstObject = Heap.getNextObject();
  if (!evaluateOperation(E, Result))
    escapeOperands(*E);
  if (isa<CXXThrowExpr>(E))
    Live.clear();
  if (IsNumber)
    releaseObjects(FirstObject);
}

Scalar Interpreter::evaluateExpr(const Expr *E) {
  Scalar Result = Heap.allocateObject();
  evaluateInto(E, Result);
  return Result;
}

} // namespace smemfold::launch
