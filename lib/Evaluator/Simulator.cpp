//===- Simulator.cpp - Simulating one block of one launch -----------------===//

#include "smemfold/Evaluator/Simulator.h"
#include "SharedMemory.h"
#include "smemfold/IR/InlineAssembly.h"
#include "llvm/ADT/StableHashing.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace smemfold {
namespace {

using Step = Slice::Step;

/// Later iterations are skipped. The first limit, enough for triple buffering,
/// applies to loops with a barrier and an input-dependent trip count.
constexpr unsigned MaxBarrierIterations = 4, MaxIterations = 32;

struct Thread {
  unsigned Rank;
  std::vector<ConcreteValue> Registers;
  unsigned Block = 0, NextStep = 0;
  SyncState Sync;
  /// The reconvergence point of its branch on per-thread data.
  std::optional<unsigned> DataReconvergence;

  enum : uint8_t { Running, Waiting, Exited } State = Running;
  /// Null while the thread waits after skipping a region with barriers.
  const Step *Barrier = nullptr;
};

class Simulator {
public:
  Simulator(Slice &Code, const CheckContext &Context,
            const KernelInputs &Launch, uint64_t MaxSteps,
            const Sample *Part = nullptr)
      : Code(Code), Graph(Code.Model.Graph), Context(Context), Launch(Launch),
        Inputs(Launch), MaxSteps(MaxSteps), Part(Part) {
    Result.ExecutionCounts.resize(Code.Blocks.size());
    Result.BranchInputs.resize(Code.Blocks.size());
    Result.TakenEdges.resize(Code.Blocks.size());
    Result.CheckedNodes = Result.UncheckedNodes = BitVector(Graph.size());
  }

  SimulationResult
  runBlock(function_ref<void(const Interval &)> VisitInterval) {
    for (bool ShouldContinue = startThreads(); ShouldContinue;) {
      CurrentInterval = {.Exited = BitVector(Context.getThreadCount())};
      for (Thread &T : Threads) {
        ThreadExecutionCounts.assign(Part ? Code.Blocks.size() : 0, 0);
        while (T.State == Thread::Running && canContinue())
          runBasicBlock(T);
        CurrentInterval.Exited[T.Rank] = T.State == Thread::Exited;
      }
      ShouldContinue = releaseBarrier();
      if (Result.IsValid)
        VisitInterval(CurrentInterval);
    }
    Result.IsTruncated = Result.Steps >= MaxSteps;
    Result.Reads = std::move(Inputs.Reads);
    return std::move(Result);
  }

private:
  bool canContinue() const { return Result.IsValid && Result.Steps < MaxSteps; }

  ConcreteValue readSource(const Value &V) {
    if (const auto *Parameter = dyn_cast<Argument>(&V)) {
      Input Source{Input::Parameter, Parameter->getArgNo()};
      if (Part && Launch.Overrides.contains(Source))
        return ConcreteValue::fromBits(Launch.getValue(Source) &
                                       maxUIntN(getWidth(V)));
      return Inputs.readInput(Source, V);
    }
    if (const auto *C = dyn_cast<Constant>(&V))
      return Inputs.readConstant(*C, Graph[0].Inst->getDataLayout());
    if (Code.Model.Values.getExpr(&V)->Opcode == Expr::GridDim)
      return {KernelInputs::BlockCount, ConcreteValue::Unbounded};
    if (Part)
      return ConcreteValue::fromBits(0);
    unsigned Dimension = getSpecialRegister(cast<Instruction>(V)).back() - 'x';
    return Inputs.readInput({Input::BlockIdx, Dimension}, V);
  }

  bool startThreads() {
    // Initialising a register costs half a step, to bound memory use.
    auto Ranks = Part ? seq(Part->FirstThread,
                            std::min(Part->FirstThread + Part->ThreadCount,
                                     Context.getThreadCount()))
                      : seq(Context.getThreadCount());
    Result.Steps = Ranks.size() * Code.RegisterCount / 2;
    if (!canContinue())
      return false;
    std::vector<ConcreteValue> InitialValues(Code.RegisterCount);
    for (auto [Destination, V] : Code.Sources)
      InitialValues[Destination] = readSource(*V);
    for (unsigned Rank : Ranks) {
      Thread &T = Threads.emplace_back(Thread{Rank, InitialValues});
      for (const Slice::Index &Entry : Code.Indices) {
        unsigned SourceRank =
            Entry.Lane ? alignDown(Rank, WarpSize) + *Entry.Lane : Rank;
        std::optional<uint64_t> Bits =
            evaluate(*Entry.Expression, Context.getThreadValues(SourceRank));
        if (Bits && SourceRank < Context.getThreadCount())
          T.Registers[Entry.Destination] = ConcreteValue::fromBits(*Bits);
        if (Entry.Expression->Tag != Expr::Constant &&
            Entry.Expression->Tag != Expr::BlockDim)
          T.Registers[Entry.Destination].Traits |= ConcreteValue::PerThread;
      }
    }
    return true;
  }

  /// Runs \p T to the end of its block, or until it stops.
  void runBasicBlock(Thread &T) {
    const Slice::Block &B = Code.Blocks[T.Block];
    if (Part)
      Result.ExecutionCounts[T.Block] = std::max(
          Result.ExecutionCounts[T.Block], ++ThreadExecutionCounts[T.Block]);
    while (T.NextStep < B.Steps.size() && T.State == Thread::Running)
      executeStep(T, B.Steps[T.NextStep++]);
    ++Result.Steps;
    if (T.State != Thread::Running)
      return;
    if (B.Edges.empty())
      T.State = Thread::Exited;
    else if (B.Edges.size() == 1)
      takeEdge(T, B.Edges.front());
    else
      executeBranch(T, B);
  }

  void executeStep(Thread &T, const Step &S) {
    ++Result.Steps;
    switch (S.Tag) {
    case Step::Compute:
      Buffer.clear();
      for (Slice::Register Operand : S.Operands)
        Buffer.push_back(T.Registers[Operand]);
      T.Registers[S.Result] = S.Decoded->computeResult(Buffer);
      Result.Steps += S.Decoded->getCost() - 1;
      return;
    case Step::Load:
      T.Registers[S.Result] =
          Inputs.readMemory(*S.Inst, T.Registers[S.Operands[0]]);
      return;
    case Step::Data:
      T.Registers[S.Result] = createData(T, S);
      return;
    case Step::Access:
      return Part ? sampleAccess(T, S) : executeAccess(T, S);
    case Step::Sync:
      return recordSync(T, S.Order, &S, /*IsAlone=*/false);
    case Step::Barrier:
      T.State = Part ? Thread::Running : Thread::Waiting;
      T.Barrier = &S;
      return;
    case Step::Exit:
      // Even if the exit is predicated, the thread's state is unknown now.
      return abandonThread(T);
    }
  }

  /// Returns a pseudo-random value, which is equal for equal addresses.
  ConcreteValue createData(const Thread &T, const Step &S) const {
    Type *Ty = S.Inst->getType();
    ConcreteValue Address = T.Registers[S.Operands[0]];
    // A special register, such as the dynamic size, is assumed to be uniform.
    if (isa<CallBase>(S.Inst) && cast<CallBase>(S.Inst)->arg_empty())
      Address = ConcreteValue::fromBits(0);
    else if (Address.isUnknown())
      Address = {uint64_t{T.Rank} << 32 | Result.Steps,
                 ConcreteValue::PerThread};
    uint64_t Bits = stable_hash_combine(Address.Bits, 0) &
                    maxUIntN(std::min(Part->DataBits, getWidth(*S.Inst)));
    ConcreteValue Data = ConcreteValue::fromBits(Bits);
    if (Ty->isFloatingPointTy())
      Data = ConcreteValue::fromConstant(*ConstantFP::get(
          Ty, static_cast<double>(Bits) / (1U << Part->DataBits)));
    Data.Traits |= ConcreteValue::Data;
    if (Address.hasTrait(ConcreteValue::PerThread))
      Data.Traits |= ConcreteValue::PerThread | ConcreteValue::ThreadData;
    return Data;
  }

  /// Adds \p Site to the thread's hashes. \p IsAlone: no other thread is known
  /// to synchronise at \p Site.
  static void recordSync(Thread &T, Ordering Order, const void *Site,
                         bool IsAlone) {
    unsigned Key = IsAlone || Order == Ordering::Poll ? T.Rank + 1 : 0;
    if (Order >= Ordering::Warp)
      T.Sync.WarpSyncHash = hash_combine(T.Sync.WarpSyncHash, Site, Key);
    if (Order >= Ordering::Group)
      T.Sync.BlockSyncHash = hash_combine(T.Sync.BlockSyncHash, Site, Key);
  }

  void abandonThread(Thread &T) {
    T.State = Thread::Exited;
    HasAbandoned = true;
  }

  /// Returns the variable that contains the bytes of \p S at \p Address.
  std::optional<unsigned> findVariable(const Step &S, uint64_t Address) const {
    for (unsigned Id : Graph[S.Node].Variables) {
      uint64_t Offset = Address - getVariableAddress(Id),
               Size = Context.getVariable(Id).Size;
      if (Offset < Size && Offset + Graph[S.Node].Event->Size <= Size)
        return Id;
    }
    return std::nullopt;
  }

  static bool overrunsRow(const Thread &T, const Step &S) {
    return any_of(S.Subscripts, [&](const auto &Subscript) {
      const ConcreteValue &Index = T.Registers[Subscript.first];
      return !Index.isUnknown() && Index.Bits >= Subscript.second;
    });
  }

  void sampleAccess(const Thread &T, const Step &S) {
    ConcreteValue Address = T.Registers[S.Operands[0]];
    Address.Bits += Graph[S.Node].Event->Immediate;
    if (Address.isUnknown())
      return recordUnchecked(S.Node);
    bool IsInBounds = findVariable(S, Address.Bits).has_value();
    Result.OverrunCount +=
        IsInBounds ? overrunsRow(T, S) : isUInt<32>(Address.Bits);
    if (IsInBounds)
      CurrentInterval.AccessEvents.push_back(
          {T.Rank, S.Node, Address.Bits, T.Sync, Address.Traits});
  }

  void executeAccess(Thread &T, const Step &S) {
    const Effect &Event = *Graph[S.Node].Event;
    ConcreteValue Address = T.Registers[S.Operands[0]];
    Address.Bits += Event.Immediate;
    if (S.Result)
      T.Registers[S.Result] = {};
    if (Address.hasTrait(ConcreteValue::Unknown | ConcreteValue::Data))
      return recordUnchecked(S.Node);
    std::optional<unsigned> Id = findVariable(S, Address.Bits);
    // An overrun ends the run. That of a row is intentional unless an input
    // causes it.
    if (isUInt<32>(Address.Bits))
      Result.IsValid &= Id && !(Result.UsedInputs && overrunsRow(T, S));
    Result.UsedInputs |= Address.Inputs;
    if (!Id || !Result.IsValid)
      return;
    if (Code.WatchedNodes.test(S.Node) && Address.isUnbounded()) {
      Result.UncheckedNodes.set(S.Node);
    } else if (Code.WatchedNodes.test(S.Node)) {
      Result.CheckedNodes.set(S.Node);
      CurrentInterval.AccessEvents.push_back(
          {T.Rank, S.Node, Address.Bits, T.Sync, Address.Traits});
    }
    if (!Code.TrackedVariables.contains(*Id))
      return;

    SharedMemory::Cell Target{*Id, T.Rank, Address.Bits, Event.Size,
                              T.Registers[S.Operands[1]]};
    // Weak synchronisation can make another thread's store visible.
    bool IsInOrder = !T.Sync.WarpSyncHash && isa<LoadInst, StoreInst>(S.Inst) &&
                     !Event.IsAtomic && !S.Inst->isVolatile();
    if (Event.Writes && IsInOrder) {
      SharedCells.storeCell(Target);
    } else if (Event.Writes) {
      SharedCells.invalidateVariable(*Id);
    } else if (S.Result && IsInOrder && !HasAbandoned) {
      T.Registers[S.Result] = SharedCells.loadCell(Target);
      T.Registers[S.Result].addDependency(Address);
    }
  }

  /// Records that the access at \p Node may execute at an unknown address.
  void recordUnchecked(unsigned Node, bool IsSampled = false) {
    if (Code.WatchedNodes.test(Node) && !IsSampled)
      Result.UncheckedNodes.set(Node);
    if (Graph[Node].Event->Writes && !Code.TrackedVariables.empty())
      for (unsigned Id : Graph[Node].Variables)
        SharedCells.invalidateVariable(Id);
  }

  static unsigned getEdgeIndex(const Instruction &Branch, uint64_t Condition) {
    const auto *Switch = dyn_cast<SwitchInst>(&Branch);
    if (!Switch)
      return Condition ? 0 : 1;
    for (const auto &Case : Switch->cases())
      if (Case.getCaseValue()->equalsInt(Condition))
        return Case.getSuccessorIndex();
    return 0;
  }

  void executeBranch(Thread &T, const Slice::Block &B) {
    const ConcreteValue &Condition = T.Registers[B.Condition];
    Result.BranchInputs[T.Block] |= Condition.Inputs;
    Result.UsedInputs |= Condition.Inputs;
    if (Condition.isUnknown())
      return skipRegion(T, B, /*IsSampled=*/false);
    unsigned Index = getEdgeIndex(*B.Source->getTerminator(), Condition.Bits);
    const Slice::Edge &OutEdge = B.Edges[Index];

    Result.TakenEdges[T.Block] |= uint64_t{1} << std::min(Index, 63U);
    if (Condition.Inputs && !B.IsDivergent)
      CurrentInterval.InputBranches.insert(T.Block);
    if (Condition.hasTrait(ConcreteValue::ThreadData) &&
        !T.Sync.IsDataDependent) {
      T.Sync.IsDataDependent = true;
      T.DataReconvergence = B.Reconvergence;
    }

    if (B.ExitedLoop && B.LoopDepth <= T.Sync.Iterations.size()) {
      unsigned Iteration = T.Sync.Iterations[B.LoopDepth - 1];
      bool IsInLoop =
          B.ExitedLoop->contains(Code.Blocks[OutEdge.TargetBlock].Source);
      if (Part && IsInLoop && Iteration >= Part->MaxIterations) {
        Result.TruncatedLoops.insert(B.ExitedLoop);
        return takeEdge(T, *find_if(B.Edges, [&](const Slice::Edge &Exit) {
                          return !B.ExitedLoop->contains(
                              Code.Blocks[Exit.TargetBlock].Source);
                        }));
      }
      if (!Part && IsInLoop &&
          Iteration >= (B.LoopBarrier && Condition.Inputs ? MaxBarrierIterations
                                                          : MaxIterations))
        return skipRegion(T, B, /*IsSampled=*/true);
      // A trip count that skips all of a loop's barriers is rarely valid, so
      // assume that the threads synchronise.
      if (!IsInLoop && Iteration == 0 && Condition.isUnbounded() &&
          B.LoopBarrier > Graph.getLastNode(B.Source))
        recordSync(T, Ordering::Group, &B, B.IsDivergent);
    }
    takeEdge(T, OutEdge);
  }

  void takeEdge(Thread &T, const Slice::Edge &OutEdge) {
    Buffer.clear();
    for (Slice::Register Source : make_second_range(OutEdge.Copies))
      Buffer.push_back(T.Registers[Source]);
    for (auto [Destination, Value] :
         zip_equal(make_first_range(OutEdge.Copies), Buffer))
      T.Registers[Destination] = Value;
    Result.Steps += Buffer.size();
    enterBlock(T, OutEdge.TargetBlock);
  }

  void enterBlock(Thread &T, unsigned Index) {
    const Slice::Block &B = Code.Blocks[Index];
    if (B.IsHeader && B.LoopDepth <= T.Sync.Iterations.size()) {
      uint8_t &Iteration = T.Sync.Iterations[B.LoopDepth - 1];
      Iteration = Index <= T.Block ? SaturatingAdd<uint8_t>(Iteration, 1) : 0;
    }
    if (T.Sync.IsDataDependent && T.DataReconvergence == Index) {
      T.Sync.IsDataDependent = false;
      for (Slice::Register Phi : B.Phis)
        T.Registers[Phi].Traits |=
            ConcreteValue::Data | ConcreteValue::ThreadData;
    }
    T.Block = Index;
    T.NextStep = 0;
  }

  /// Moves \p T to the reconvergence point of \p B. \p IsSampled: enough
  /// iterations of the skipped region have been simulated.
  void skipRegion(Thread &T, const Slice::Block &B, bool IsSampled) {
    const Slice::SkippedRegion &Skipped = Code.getSkippedRegion(T.Block);
    Result.Steps += (Skipped.Definitions.size() + Skipped.Accesses.size()) / 4;
    for (Slice::Register Definition : Skipped.Definitions)
      T.Registers[Definition] = {};
    for (unsigned Node : Skipped.Accesses)
      recordUnchecked(Node, IsSampled);
    recordSync(T, Skipped.Order, &B, B.IsDivergent);
    if (!B.Reconvergence || Skipped.HasExit)
      return abandonThread(T);
    for (Slice::Register Phi : Code.Blocks[*B.Reconvergence].Phis)
      T.Registers[Phi] = {};
    enterBlock(T, *B.Reconvergence);
    if (Skipped.HasBarrier && !Part) {
      T.State = Thread::Waiting;
      T.Barrier = nullptr;
    }
  }

  ConcreteValue countVotes(const Step &Barrier) const {
    ConcreteValue Count =
        HasAbandoned ? ConcreteValue() : ConcreteValue::fromBits(0);
    uint64_t VoterCount = 0;
    for (const Thread &T : Threads)
      if (T.State == Thread::Waiting) {
        Count.addDependency(T.Registers[Barrier.Operands[0]]);
        Count.Bits += T.Registers[Barrier.Operands[0]].Bits != 0;
        ++VoterCount;
      }
    ptx::Opcode Code = getIntrinsicOpcode(*Barrier.Inst);
    if (!Code.hasModifier("popc"))
      Count.Bits =
          Code.hasModifier("and") ? Count.Bits == VoterCount : Count.Bits > 0;
    Count.Traits &= ~(ConcreteValue::PerThread | ConcreteValue::ThreadData);
    return Count;
  }

  /// Returns whether the threads are converged and another interval follows.
  bool releaseBarrier() {
    auto Waiters = make_filter_range(
        Threads, [](const Thread &T) { return T.State == Thread::Waiting; });
    if (Waiters.empty())
      return false;
    const Step *FirstBarrier = Waiters.begin()->Barrier;
    unsigned FirstBlock = Waiters.begin()->Block;
    // Only inline PTX barriers can synchronise at different instructions.
    auto IsInlinePtx = [](const Step *S) {
      return cast<CallBase>(S->Inst)->isInlineAsm();
    };
    bool IsConverged = true;
    for (const Thread &T : Waiters) {
      if (T.Barrier)
        CurrentInterval.Barrier = T.Barrier->Node;
      if (!FirstBarrier || !T.Barrier)
        IsConverged &= T.Barrier == FirstBarrier && T.Block == FirstBlock;
      else if (T.Barrier != FirstBarrier)
        Result.IsValid &= IsInlinePtx(FirstBarrier) && IsInlinePtx(T.Barrier);
    }
    if (!IsConverged || !canContinue())
      return false;

    ConcreteValue Votes = FirstBarrier && FirstBarrier->Result
                              ? countVotes(*FirstBarrier)
                              : ConcreteValue();
    for (Thread &T : Waiters) {
      if (FirstBarrier && FirstBarrier->Result)
        T.Registers[FirstBarrier->Result] = Votes;
      T.Sync.WarpSyncHash = T.Sync.BlockSyncHash = 0;
      T.State = Thread::Running;
    }
    SharedCells.commitStores();
    return true;
  }

  Slice &Code;
  const EventGraph &Graph;
  const CheckContext &Context;
  const KernelInputs &Launch;
  InputReader Inputs;
  const uint64_t MaxSteps;
  const Sample *Part; ///< Null if the whole block is simulated.
  std::vector<unsigned> ThreadExecutionCounts;

  std::vector<Thread> Threads;
  SharedMemory SharedCells;
  /// Some thread is no longer simulated, and may still write and vote.
  bool HasAbandoned = false;
  Interval CurrentInterval;
  SimulationResult Result;
  SmallVector<ConcreteValue, 8> Buffer;
};

} // namespace

SimulationResult
simulateBlock(Slice &Code, const CheckContext &Context,
              const KernelInputs &Launch, uint64_t MaxSteps,
              function_ref<void(const Interval &)> VisitInterval) {
  return Simulator(Code, Context, Launch, MaxSteps).runBlock(VisitInterval);
}

SimulationResult
simulateSample(Slice &Code, const CheckContext &Context,
               const KernelInputs &Launch, const Sample &Part,
               uint64_t MaxSteps,
               function_ref<void(const Interval &)> VisitInterval) {
  return Simulator(Code, Context, Launch, MaxSteps, &Part)
      .runBlock(VisitInterval);
}

} // namespace smemfold
