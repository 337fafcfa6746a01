//===- WriteAfterRead.cpp - Write-after-read races ------------------------===//
//
// The event graph gives the candidate pairs of accesses. A race is reported
// only if a simulated launch executes both in two unordered threads.
//
//===----------------------------------------------------------------------===//

#include "CheckFunctions.h"
#include "smemfold/Evaluator/LaunchSearch.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace smemfold {
namespace {

/// The cost of sorting and looking up one access event, in steps.
constexpr uint64_t StepsPerEvent = 16;

bool containsUnion(const Type &Layout) {
  const auto *Record = dyn_cast<StructType>(&Layout);
  return (Record && Record->hasName() &&
          Record->getName().starts_with("union.")) ||
         any_of(Layout.subtypes(),
                [](const Type *Part) { return containsUnion(*Part); });
}

/// Returns the location of \p LaterTrace in the innermost caller that it shares
/// with \p EarlierTrace.
Trace getBarrierLocation(const Trace &EarlierTrace, const Trace &LaterTrace) {
  if (LaterTrace.empty())
    return LaterTrace;
  auto Mismatch = std::mismatch(LaterTrace.rbegin(), LaterTrace.rend(),
                                EarlierTrace.rbegin(), EarlierTrace.rend())
                      .first;
  return {std::prev(Mismatch == LaterTrace.rend() ? LaterTrace.begin() + 1
                                                  : Mismatch.base()),
          LaterTrace.end()};
}

bool isSameWarp(const AccessEvent &A, const AccessEvent &B) {
  return A.Thread / WarpSize == B.Thread / WarpSize;
}

/// Returns whether \p Store is computed from \p Read with no branch between.
/// That is a warp-synchronous step, such as `s[t] += s[t ^ 1]`.
bool isComputedFrom(const Instruction &Read, const Instruction &Store) {
  SetVector<const User *> Dependents;
  Dependents.insert(&Read);
  for (size_t I = 0; I < Dependents.size(); ++I)
    for (const User *Next : Dependents[I]->users())
      if (cast<Instruction>(Next)->getParent() == Read.getParent() &&
          !isa<PHINode>(Next))
        Dependents.insert(Next);
  return Dependents.contains(&Store);
}

/// Two unordered accesses to one byte. At least one is a store.
struct Race {
  AccessEvent EarlierAccess, LaterAccess;
  /// The branches that bypass a barrier between the two.
  std::set<Trace> Bypasses;
};

class RaceFinder {
public:
  explicit RaceFinder(CheckContext &Context)
      : Context(Context), Model(Context.Model), Graph(Model.Graph),
        WatchedNodes(Graph.size()), UnreportedStores(Graph.size()),
        UnionNodes(Graph.size()), CheckedNodes(Graph.size()),
        UncheckedNodes(Graph.size()) {}

  void checkKernel() {
    for (const VariableUse &Use : Context.Variables)
      watchSequences(Use);
    for (const DivergentBranch &Branch : Model.DivergentBranches)
      watchSuccessors(Branch);
    if (UnreportedStores.any())
      checkLaunches();
    for (unsigned N : UncheckedNodes.reset(CheckedNodes).set_bits())
      recordUnchecked(N, getEvent(N).Size ? DependsOnData : HasUnknownSize);
  }

private:
  void checkLaunches() {
    Code.emplace(Model, WatchedNodes);
    bool HasValidLaunch = false;
    auto SimulateLaunch = [&](const KernelInputs &Launch) {
      std::optional<SimulationResult> Result;
      if (Steps < StepsPerKernel && UnreportedStores.any())
        HasValidLaunch |= Result.emplace(checkLaunch(Launch)).IsValid;
      return Result;
    };
    searchLaunches(*Code, Context.getThreadCount(), SimulateLaunch);
    if (!HasValidLaunch)
      UncheckedNodes |= UnreportedStores;
  }

  const Effect &getEvent(unsigned N) const { return *Graph[N].Event; }

  bool isBarrier(unsigned N) const { return Model.InBlock.isBarrier(N); }

  /// Returns whether \p LaterAccess reuses the storage of \p EarlierAccess. The
  /// members of a union hold unrelated data, so either order is a reuse.
  bool isReuse(unsigned EarlierAccess, unsigned LaterAccess) const {
    const Effect &First = getEvent(EarlierAccess),
                 &Second = getEvent(LaterAccess);
    if (First.IsAtomic || Second.IsAtomic ||
        First.Completion != CompletionKind::None)
      return false;
    return First.Writes
               ? UnionNodes.test(EarlierAccess) && EarlierAccess != LaterAccess
               : Second.Writes;
  }

  unsigned getStore(unsigned EarlierAccess, unsigned LaterAccess) const {
    return getEvent(LaterAccess).Writes ? LaterAccess : EarlierAccess;
  }

  void recordUnchecked(unsigned N, StringRef Reason) {
    for (unsigned Id : Graph[N].Variables)
      Context.recordUnchecked(Context.getVariable(Id), N, Reason);
  }

  void watchPair(unsigned EarlierAccess, unsigned LaterAccess) {
    auto IsCommon = [&](unsigned Id) {
      return is_contained(Graph[EarlierAccess].Variables, Id);
    };
    if (none_of(Graph[LaterAccess].Variables, IsCommon) ||
        !isReuse(EarlierAccess, LaterAccess))
      return;
    for (unsigned N : {EarlierAccess, LaterAccess})
      if (getEvent(N).Size == 0 || getEvent(N).IsPredicated) {
        UncheckedNodes.set(N);
        return;
      }
    WatchedNodes.set(EarlierAccess).set(LaterAccess);
    UnreportedStores.set(getStore(EarlierAccess, LaterAccess));
  }

  /// Watches the accesses to \p Use that follow one another with no barrier.
  void watchSequences(const VariableUse &Use) {
    bool IsUnion = containsUnion(*Context.getGlobal(Use).getValueType());
    for (unsigned EarlierAccess : Use.Accesses) {
      if (IsUnion)
        UnionNodes.set(EarlierAccess);
      if (IsUnion || !getEvent(EarlierAccess).Writes)
        Graph.visitReachable(EarlierAccess + 1, [&](unsigned N) {
          watchPair(EarlierAccess, N);
          return !isBarrier(N);
        });
    }
  }

  /// Watches pairs of a read and a store on different paths from \p Branch.
  void watchSuccessors(const DivergentBranch &Branch) {
    SmallVector<SmallVector<unsigned>, 2> BranchRegions;
    for (unsigned Start : Graph[Branch.Node].Successors) {
      SmallVector<unsigned> &Accesses = BranchRegions.emplace_back();
      Graph.visitReachable(Start, [&](unsigned N) {
        if (Graph[N].is(Effect::Access))
          Accesses.push_back(N);
        return N != Branch.Reconvergence && N != Branch.Node && !isBarrier(N);
      });
    }
    for (const SmallVector<unsigned> &ReadRegion : BranchRegions)
      for (const SmallVector<unsigned> &StoreRegion : BranchRegions)
        for (unsigned Read : ReadRegion)
          if (&ReadRegion != &StoreRegion && !getEvent(Read).Writes)
            for (unsigned Store : StoreRegion)
              watchPair(Read, Store);
  }

  /// Returns whether \p TargetNode can follow \p SourceNode within the same
  /// iterations of all loops.
  bool canReach(unsigned SourceNode, unsigned TargetNode) {
    if (TargetNode < SourceNode)
      return false;
    auto [It, IsNew] = ReachableByNode.try_emplace(SourceNode, Graph.size());
    BitVector &ReachableNodes = It->second;
    if (IsNew) {
      ReachableNodes.set(SourceNode);
      for (unsigned N : ReachableNodes.set_bits())
        for (unsigned Next : Graph[N].Successors)
          if (Next > N)
            ReachableNodes.set(Next);
    }
    return ReachableNodes.test(TargetNode);
  }

  /// Compares the iterations of \p A and \p B in their common loops.
  std::strong_ordering compareIterations(const AccessEvent &A,
                                         const AccessEvent &B) const {
    const Loop *CommonLoop = Model.Loops.getLoopFor(Graph[A.Node].getBlock());
    while (CommonLoop && !CommonLoop->contains(Graph[B.Node].Inst))
      CommonLoop = CommonLoop->getParentLoop();
    size_t Depth = std::min<size_t>(CommonLoop ? CommonLoop->getLoopDepth() : 0,
                                    A.Sync.Iterations.size());
    return std::lexicographical_compare_three_way(
        A.Sync.Iterations.begin(), A.Sync.Iterations.begin() + Depth,
        B.Sync.Iterations.begin(), B.Sync.Iterations.begin() + Depth);
  }

  /// Code that relies on warp-synchronous execution uses `volatile`.
  bool isVolatile(unsigned N) const {
    return Graph[N + 1].is(Effect::WeakSync) &&
           Graph[N + 1].Inst == Graph[N].Inst;
  }

  /// Returns whether two accesses to one byte are a write-after-read race.
  bool isRace(const AccessEvent &EarlierAccess, const AccessEvent &LaterAccess,
              const Interval &CurrentInterval) {
    if (EarlierAccess.Sync.BlockSyncHash != LaterAccess.Sync.BlockSyncHash ||
        !isReuse(EarlierAccess.Node, LaterAccess.Node))
      return false;
    if (isSameWarp(EarlierAccess, LaterAccess) &&
        (EarlierAccess.Sync.WarpSyncHash != LaterAccess.Sync.WarpSyncHash ||
         isVolatile(EarlierAccess.Node) || isVolatile(LaterAccess.Node) ||
         getEvent(EarlierAccess.Node).Writes))
      return false;
    // The data may enable only one of the two threads.
    if (EarlierAccess.Sync.IsDataDependent && LaterAccess.Sync.IsDataDependent)
      return false;
    // In a valid launch, no thread bypasses a barrier at which others wait.
    if (CurrentInterval.Barrier &&
        CurrentInterval.Exited.test(LaterAccess.Thread) &&
        canReach(*CurrentInterval.Barrier, LaterAccess.Node))
      return false;
    std::strong_ordering Iterations =
        compareIterations(EarlierAccess, LaterAccess);
    if (Iterations == 0 && isSameWarp(EarlierAccess, LaterAccess) &&
        isComputedFrom(*Graph[EarlierAccess.Node].Inst,
                       *Graph[LaterAccess.Node].Inst))
      return false;
    return Iterations < 0 ||
           (Iterations == 0 && !canReach(LaterAccess.Node, EarlierAccess.Node));
  }

  std::set<Trace> findBypasses(unsigned EarlierAccess, unsigned LaterAccess,
                               const Interval &CurrentInterval) {
    auto IsBarrier = [&](unsigned N) { return isBarrier(N); };
    BitVector ReachableNodes = Graph.findReachable(EarlierAccess, IsBarrier);
    BitVector ReachingNodes = Graph.findReaching(LaterAccess, IsBarrier);
    std::set<Trace> Bypasses;
    for (unsigned Branch : CurrentInterval.InputBranches) {
      const Slice::SkippedRegion &Skipped = Code->getSkippedRegion(Branch);
      unsigned N = Graph.getLastNode(Code->Blocks[Branch].Source);
      if (Skipped.HasBarrier && ReachableNodes.test(N) &&
          ReachingNodes.test(N) &&
          !Skipped.Blocks.contains(Graph[EarlierAccess].getBlock()) &&
          !Skipped.Blocks.contains(Graph[LaterAccess].getBlock()))
        Bypasses.insert(Context.getTrace(N));
    }
    return Bypasses;
  }

  /// Adds a race to \p RaceByStore for each store that has no entry.
  void findRaces(const Interval &CurrentInterval,
                 MapVector<unsigned, Race> &RaceByStore) {
    // The candidates for the later access, sorted by address: Stores after a
    // read, and UnionAccesses after a store to a union.
    std::vector<const AccessEvent *> Stores, UnionAccesses;
    uint64_t MaxSize = 0;
    for (const AccessEvent &Event : CurrentInterval.AccessEvents) {
      if (UnreportedStores.test(Event.Node) &&
          !RaceByStore.contains(Event.Node))
        Stores.push_back(&Event);
      if (UnionNodes.test(Event.Node))
        UnionAccesses.push_back(&Event);
      MaxSize = std::max(MaxSize, getEvent(Event.Node).Size);
    }
    if (Stores.empty())
      return;
    for (std::vector<const AccessEvent *> *Events : {&Stores, &UnionAccesses})
      sort(*Events, [](const AccessEvent *A, const AccessEvent *B) {
        return std::tie(A->Address, A) < std::tie(B->Address, B);
      });

    // For each store, prefer a race between warps to one within a warp.
    MapVector<unsigned, std::pair<const AccessEvent *, const AccessEvent *>>
        Pairs;
    auto AddIfRace = [&](const AccessEvent &EarlierAccess,
                         const AccessEvent &LaterAccess) {
      unsigned Store = getStore(EarlierAccess.Node, LaterAccess.Node);
      if (!UnreportedStores.test(Store) || RaceByStore.contains(Store) ||
          !isRace(EarlierAccess, LaterAccess, CurrentInterval))
        return;
      auto &BestPair =
          Pairs.try_emplace(Store, &EarlierAccess, &LaterAccess).first->second;
      if (isSameWarp(*BestPair.first, *BestPair.second) &&
          !isSameWarp(EarlierAccess, LaterAccess))
        BestPair = {&EarlierAccess, &LaterAccess};
    };
    for (const AccessEvent &EarlierAccess : CurrentInterval.AccessEvents) {
      bool IsWrite = getEvent(EarlierAccess.Node).Writes;
      if (IsWrite && !UnionNodes.test(EarlierAccess.Node))
        continue;
      const auto &Candidates = IsWrite ? UnionAccesses : Stores;
      uint64_t End = EarlierAccess.Address + getEvent(EarlierAccess.Node).Size;
      for (auto It = std::ranges::upper_bound(Candidates,
                                              EarlierAccess.Address - MaxSize,
                                              {}, &AccessEvent::Address);
           It != Candidates.end() && (*It)->Address < End &&
           ++Steps < 4 * StepsPerKernel;
           ++It)
        if ((*It)->Thread != EarlierAccess.Thread &&
            (*It)->Address + getEvent((*It)->Node).Size > EarlierAccess.Address)
          AddIfRace(EarlierAccess, **It);
    }
    for (auto [Store, Pair] : Pairs)
      RaceByStore[Store] = {
          *Pair.first, *Pair.second,
          findBypasses(Pair.first->Node, Pair.second->Node, CurrentInterval)};
  }

  SimulationResult checkLaunch(const KernelInputs &Launch) {
    MapVector<unsigned, Race> RaceByStore;
    SimulationResult Result =
        simulateBlock(*Code, Context, Launch, StepsPerLaunch,
                      [&](const Interval &CurrentInterval) {
                        Steps +=
                            StepsPerEvent * CurrentInterval.AccessEvents.size();
                        findRaces(CurrentInterval, RaceByStore);
                      });
    Steps += Result.Steps;
    if (!Result.IsValid)
      return Result;
    for (const auto &[Store, Pair] : RaceByStore) {
      UnreportedStores.reset(Store);
      reportRace(Pair, Launch, Result);
    }
    CheckedNodes |= Result.CheckedNodes;
    UncheckedNodes |= Result.UncheckedNodes;
    if (Result.IsTruncated && UnreportedStores.any())
      recordUnchecked(UnreportedStores.find_last(), IsPastLimit);
    return Result;
  }

  void reportRace(const Race &Pair, const KernelInputs &Launch,
                  const SimulationResult &Result) {
    const AccessEvent &EarlierAccess = Pair.EarlierAccess,
                      &LaterAccess = Pair.LaterAccess;
    bool IsStoreLater = getEvent(LaterAccess.Node).Writes;
    const AccessEvent &Store = IsStoreLater ? LaterAccess : EarlierAccess;
    const AccessEvent &ConflictingEvent =
        IsStoreLater ? EarlierAccess : LaterAccess;
    bool Reads = !getEvent(ConflictingEvent.Node).Writes;
    uint64_t Byte = std::max(EarlierAccess.Address, LaterAccess.Address);
    const VariableUse &Use = Context.getVariable(
        *find_if(reverse(Graph[Store.Node].Variables),
                 [&](unsigned Id) { return getVariableAddress(Id) <= Byte; }));
    std::string Name = Context.describeThread(ConflictingEvent.Thread);
    Trace Loc = Context.getTrace(Store.Node);
    if (Loc.empty())
      return;
    Diagnostic Finding{
        "reuse-race",
        Loc,
        formatv(
            "thread {0} can overwrite byte {1} of '{2}'{3} {4} thread {5} "
            "{6} it",
            Context.describeThread(Store.Thread),
            Byte - getVariableAddress(Use.Id), Context.getName(Use),
            IsStoreLater && compareIterations(EarlierAccess, LaterAccess) < 0
                ? " in the next iteration of the loop"
                : "",
            Reads ? "before" : "while", Name, Reads ? "has read" : "writes"),
        {{Context.getTrace(ConflictingEvent.Node),
          formatv("thread {0} {1} it here", Name, Reads ? "reads" : "writes")},
         {getBarrierLocation(Context.getTrace(EarlierAccess.Node),
                             Context.getTrace(LaterAccess.Node)),
          formatv(
              "{0} belongs between the two, before this",
              isSameWarp(Store, ConflictingEvent)
                  ? "a __syncwarp() or __syncthreads() that both threads reach"
                  : "a __syncthreads() that all threads reach")}}};
    for (const Trace &Branch : Pair.Bypasses)
      Finding.Notes.push_back(
          {Branch, "this condition can lead past a barrier"});
    append_range(Finding.Notes,
                 describeLaunch(Launch, Result.UsedInputs, Result.Reads,
                                Model.Module, Loc.front()));
    Context.reportFinding(std::move(Finding));
  }

  CheckContext &Context;
  KernelModel &Model;
  const EventGraph &Graph;
  /// Sets of nodes. Unreported holds the watched stores without a finding.
  BitVector WatchedNodes, UnreportedStores, UnionNodes;
  /// The accesses that a valid launch executed, and those that one skipped.
  BitVector CheckedNodes, UncheckedNodes;
  std::optional<Slice> Code;
  std::map<unsigned, BitVector> ReachableByNode;
  uint64_t Steps = 0;
};

} // namespace

void findWriteAfterReadRaces(CheckContext &Context) {
  RaceFinder(Context).checkKernel();
}

} // namespace smemfold
