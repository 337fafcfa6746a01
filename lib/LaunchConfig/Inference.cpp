//===- Inference.cpp - Launch configurations from host code ---------------===//

#include "Interpreter.h"
#include "clang/AST/Attr.h"

using namespace clang;

namespace smemfold {
namespace launch {

static constexpr size_t MaxConfigs = 8;
static constexpr unsigned MaxBlockThreads = 1024;

/// Returns the shape in `__block_size__`; see Frontend/Headers/nvcc_builtins.h.
static std::optional<BlockShape> getDeclaredShape(const FunctionDecl &Kernel) {
  for (const auto *Annotation :
       Kernel.getMostRecentDecl()->specific_attrs<AnnotateAttr>()) {
    if (Annotation->getAnnotation() != "smemfold.block_size")
      continue;
    BlockShape Extents{1, 1, 1};
    for (auto [Extent, Argument] : llvm::zip(Extents, Annotation->args())) {
      std::optional<llvm::APSInt> Value =
          Argument->getIntegerConstantExpr(Kernel.getASTContext());
      Extent = Value ? Value->getLimitedValue(UINT_MAX) : 0;
    }
    return Extents;
  }
  return std::nullopt;
}

static bool isDeviceCode(const FunctionDecl &Function) {
  return !Function.hasAttr<CUDAHostAttr>() &&
         (Function.hasAttr<CUDAGlobalAttr>() ||
          Function.hasAttr<CUDADeviceAttr>());
}

static uint64_t getThreadLimit(const FunctionDecl &Kernel) {
  std::optional<llvm::APSInt> Limit;
  if (const auto *Bounds =
          Kernel.getMostRecentDecl()->getAttr<CUDALaunchBoundsAttr>())
    Limit =
        Bounds->getMaxThreads()->getIntegerConstantExpr(Kernel.getASTContext());
  return Limit && *Limit > 0 ? Limit->getLimitedValue(MaxBlockThreads)
                             : MaxBlockThreads;
}

/// Beyond MaxConfigs, launches of one shape keep only their common arguments,
/// and further shapes become one unknown shape.
static void insertConfig(std::vector<LaunchConfig> &Configs,
                         LaunchConfig Config) {
  if (llvm::is_contained(Configs, Config))
    return;
  Configs.push_back(std::move(Config));
  if (Configs.size() <= MaxConfigs)
    return;
  for (LaunchConfig &Next : std::exchange(Configs, {})) {
    auto It = std::ranges::find(Configs, Next.Shape, &LaunchConfig::Shape);
    if (It != Configs.end())
      It->HasDynamicBytes |= Next.HasDynamicBytes;
    if (It == Configs.end())
      Configs.push_back(std::move(Next));
    else
      for (auto [Kept, Other] : llvm::zip(It->Arguments, Next.Arguments))
        if (Kept != Other)
          Kept.reset();
  }
  if (Configs.size() <= MaxConfigs)
    return;
  LaunchConfig Unknown{.HasDynamicBytes = true};
  Unknown.Arguments.resize(Configs.front().Arguments.size());
  llvm::erase_if(Configs, [](auto &C) { return C.Shape == BlockShape{}; });
  Configs.resize(MaxConfigs - 1);
  Configs.push_back(std::move(Unknown));
}

static LaunchConfig createUnknownConfig(const FunctionDecl &Kernel) {
  LaunchConfig Config{getDeclaredShape(Kernel).value_or(BlockShape{})};
  Config.Arguments.resize(Kernel.getNumParams());
  return Config;
}

const FunctionDecl *Interpreter::loadFunction(const State &S,
                                              Scalar Address) const {
  return FunctionByObject.lookup(
      Heap.loadScalar(S, Address).value_or(Scalar()).Object);
}

/// Returns false if \p Call is not a launch. \p Callee holds its callee.
bool Interpreter::recordLaunches(const CallExpr &Call, Scalar Callee,
                                 ArrayRef<Scalar> Arguments) {
  StringRef Name = getFunctionName(Call.getDirectCallee());
  Name.consume_back("_ptsz");
  const auto *Chevrons = dyn_cast<CUDAKernelCallExpr>(&Call);
  bool HasArgumentArray = !Chevrons && Name != "cudaLaunchKernelEx";
  Scalar Block = Heap.allocateObject(); // Holds a pointer to the dim3.
  std::optional<Scalar> DynamicBytes;
  if (Chevrons && Chevrons->getConfig()->getNumArgs() >= 2) {
    for (auto [Position, Operand] :
         llvm::enumerate(Chevrons->getConfig()->arguments()))
      if (Scalar Value = evaluateExpr(Operand); Position == 1)
        storeResult(Block, Value);
      else if (Position == 2)
        DynamicBytes = Value;
  } else if ((Name == "cudaLaunchKernel" ||
              Name == "cudaLaunchCooperativeKernel") &&
             Arguments.size() >= 4) {
    Callee = Arguments[0];
    storeResult(Block, Arguments[2]);
    if (Arguments.size() > 4)
      DynamicBytes = Arguments[4];
    Arguments = Arguments.drop_front(3);
  } else if ((Name == "cudaLaunchKernelEx" || Name == "cudaLaunchKernelExC") &&
             Arguments.size() >= (HasArgumentArray ? 3 : 2)) {
    if (const auto *Class =
            Call.getArg(0)->getType()->getPointeeCXXRecordDecl())
      for (const FieldDecl *Field : Class->fields())
        if (Field->getName() == "blockDim")
          selectField(Arguments[0], *Field, Block);
    Callee = Arguments[1];
    Arguments = Arguments.drop_front(2);
  } else {
    return false;
  }

  for (State &S : Live) {
    ++LaunchCount;
    const FunctionDecl *Kernel = loadFunction(S, Callee);
    HasUnknownKernel |= !Kernel;
    if (!Kernel)
      continue;
    auto GetElement = [&](Scalar Pointer, int64_t Position, QualType Type) {
      return Heap.loadScalar(S, Pointer).transform([&](Scalar Array) {
        return Array.addOffset(Position * getSize(Type));
      });
    };
    LaunchConfig Config = createUnknownConfig(*Kernel);
    Config.HasDynamicBytes = Heap.loadInteger(S, DynamicBytes) != 0;
    if (!getDeclaredShape(*Kernel)) {
      uint64_t ThreadCount = 1;
      for (auto [Axis, Extent] : llvm::enumerate(Config.Shape)) {
        std::optional<int64_t> Value =
            Heap.loadInteger(S, GetElement(Block, Axis, Context.UnsignedIntTy));
        Extent = Value.value_or(0);
        ThreadCount *=
            std::min<uint64_t>(Value.value_or(1), MaxBlockThreads + 1);
      }
      // Such a launch fails.
      if (ThreadCount == 0 || ThreadCount > getThreadLimit(*Kernel))
        continue;
    }
    for (auto [Position, Value] : llvm::enumerate(Config.Arguments)) {
      QualType Type = Kernel->getParamDecl(Position)->getType();
      MaybeScalar Address;
      if (HasArgumentArray)
        Address = Heap.loadScalar(
            S, GetElement(Arguments[0], Position, Context.VoidPtrTy));
      else if (Position < Arguments.size())
        Address = Chevrons ? Arguments[Position]
                           : Heap.loadScalar(S, Arguments[Position]);
      if (MaybeScalar Integer =
              convertInteger(Heap.loadScalar(S, Address), Type);
          Integer && Type->isIntegralOrEnumerationType())
        Value = Integer->IntegerOrOffset;
    }
    insertConfig(Launches[Kernel], std::move(Config));
  }
  return true;
}

LaunchesByKernel Interpreter::collectLaunches() {
  llvm::DenseSet<const FunctionDecl *> EntryPoints;
  auto ExecuteEntryPoint = [&](const FunctionDecl *Function) {
    if (!Index.Functions.contains(Function) ||
        !EntryPoints.insert(Function).second)
      return;
    Live = {State()};
    Scalar Result = Heap.allocateObject();
    executeFunction(*Function, Heap.allocateObject(), {}, Result);
  };
  // Callers come first, so that they bind their callees' parameters.
  for (bool IsReferenced : {false, true})
    for (const FunctionDecl *Function : llvm::reverse(Index.Functions))
      if (Function->isReferenced() == IsReferenced &&
          !ExecutedFunctions.contains(Function) &&
          (Index.Launchers.contains(Function) || !isDeviceCode(*Function)))
        ExecuteEntryPoint(Function);
  for (size_t Count = 0; Count != EntryPoints.size();) {
    Count = EntryPoints.size();
    for (const FunctionDecl *Function : SkippedCallees.takeVector())
      ExecuteEntryPoint(Function);
    for (auto [Object, Function] : llvm::to_vector(FunctionByObject))
      if (Heap.hasEscaped(Object) && !isDeviceCode(*Function))
        ExecuteEntryPoint(Function->getDefinition());
  }

  for (auto [Object, Function] : FunctionByObject)
    if (HasUnknownKernel && Heap.hasEscaped(Object) &&
        Function->hasAttr<CUDAGlobalAttr>())
      insertConfig(Launches[Function], createUnknownConfig(*Function));
  for (const FunctionDecl *Function : Index.Functions)
    if (getDeclaredShape(*Function))
      Launches.try_emplace(Function->getCanonicalDecl(), 1,
                           createUnknownConfig(*Function));
  return std::move(Launches);
}

} // namespace launch

LaunchesByKernel
inferLaunches(ASTContext &Context,
              llvm::function_ref<bool(const Decl &)> IsUserCode) {
  launch::HostIndex Index = launch::indexHostCode(Context, IsUserCode);
  return launch::Interpreter(Context, Index).collectLaunches();
}

} // namespace smemfold
