//===- AliasedAllocation.cpp - Two calls that return one variable ---------===//

#include "CheckFunctions.h"
#include "smemfold/Access/Bytes.h"
#include "smemfold/Evaluator/LaunchSearch.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/Support/FormatVariadic.h"
#include <ranges>

using namespace llvm;

namespace smemfold {

/// Returns the address marker that access \p Node derives from, if the function
/// that contains the marker has returned before the access.
static const Instruction *getReturnedAddress(const KernelModel &Model,
                                             unsigned Node) {
  const EventGraph::Node &Access = Model.Graph[Node];
  const Value *Address = Access.Event->Values.front();
  const Value *Base = Address->getType()->isPointerTy()
                          ? getUnderlyingObject(Address, 0)
                          : Address;
  if (!Model.Module.getVariableId(*Base))
    return nullptr;
  const auto *Marker = cast<Instruction>(Base);
  const DILocation *Call =
      Marker->getDebugLoc() ? Marker->getDebugLoc().getInlinedAt() : nullptr;
  for (DILocation *L = Access.Inst->getDebugLoc(); L; L = L->getInlinedAt())
    if (L == Call)
      return nullptr;
  return Call ? Marker : nullptr;
}

namespace {

class AliasChecker {
public:
  AliasChecker(CheckContext &Context, const VariableUse &Use)
      : Context(Context), Graph(Context.Model.Graph), Use(Use) {
    for (unsigned N : Use.Accesses)
      ResultByNode[N] = getReturnedAddress(Context.Model, N);
  }

  void checkVariable() {
    for (unsigned FirstWrite : Use.Accesses) {
      const Instruction *FirstResult = ResultByNode[FirstWrite];
      if (!FirstResult || isRead(FirstWrite))
        continue;
      // A read through another result indicates intentional aliasing.
      BitVector LiveNodes =
          Graph.findReachable(FirstWrite + 1, [&](unsigned N) {
            return ResultByNode.contains(N) && ResultByNode[N] != FirstResult &&
                   isRead(N);
          });
      for (unsigned SecondWrite : Use.Accesses)
        if (SecondWrite > FirstWrite && LiveNodes.test(SecondWrite) &&
            !isRead(SecondWrite) && ResultByNode[SecondWrite] &&
            ResultByNode[SecondWrite] != FirstResult)
          addCandidates(FirstWrite, SecondWrite);
    }
    if (!Candidates.empty())
      checkLaunches();
  }

private:
  bool isRead(unsigned N) const { return Graph[N].Event->Reads; }

  /// Returns the reads through \p Result from \p StartNode to its next write.
  SmallVector<unsigned> findReadsAfter(unsigned StartNode,
                                       const Instruction *Result) {
    BitVector ReachableNodes =
        Graph.findReachable(StartNode + 1, [&](unsigned N) {
          return ResultByNode.lookup(N) == Result && !isRead(N);
        });
    return filter_to_vector(Use.Accesses, [&](unsigned N) {
      return N > StartNode && ReachableNodes.test(N) &&
             ResultByNode[N] == Result && isRead(N);
    });
  }

  void addCandidates(unsigned FirstWrite, unsigned SecondWrite) {
    SmallVector<unsigned> Reads =
        findReadsAfter(SecondWrite, ResultByNode[FirstWrite]);
    // A result that is never read intentionally initialises the other.
    if (Reads.empty() || none_of(Use.Accesses, [&](unsigned N) {
          return N > SecondWrite &&
                 ResultByNode[N] == ResultByNode[SecondWrite] && isRead(N);
        }))
      return;
    for (unsigned Read : Reads)
      Candidates.push_back({FirstWrite, SecondWrite, Read});
  }

  /// Reports each candidate whose accesses share a byte in \p BytesByNode.
  void reportCandidates(std::map<unsigned, BitVector> BytesByNode) {
    // Only thread 0 is known to exist, and it rarely reads what it wrote.
    for (auto &[N, Bytes] : BytesByNode)
      if (std::optional<Footprint> Read =
              Context.Model.Values.getFootprint(Graph[N]);
          isRead(N) && !Context.hasShape() && Read &&
          !Read->Address->HasUnknowns)
        Bytes = getMayBytes(Read, Use.Id, Use.Size);
    erase_if(Candidates, [&](const std::array<unsigned, 3> &Nodes) {
      BitVector CommonBytes(Use.Size, true);
      for (unsigned N : Nodes)
        CommonBytes &= BytesByNode[N];
      if (CommonBytes.any())
        reportAlias(Nodes[0], Nodes[1], Nodes[2], CommonBytes.find_first());
      return CommonBytes.any();
    });
  }

  void checkLaunches() {
    BitVector WatchedNodes(Graph.size());
    for (unsigned N : Candidates | std::views::join)
      WatchedNodes[N] = !Graph[N].Event->IsAtomic;
    Slice Code(Context.Model, WatchedNodes);
    uint64_t Steps = 0;
    auto SimulateLaunch = [&](const KernelInputs &Launch) {
      std::optional<SimulationResult> Result;
      if (Candidates.empty() || Steps >= StepsPerKernel)
        return Result;
      std::map<unsigned, BitVector> BytesByNode;
      auto RecordBytes = [&](const Interval &CurrentInterval) {
        for (const AccessEvent &Event : CurrentInterval.AccessEvents)
          if (uint64_t Offset = Event.Address - getVariableAddress(Use.Id);
              Offset < Use.Size)
            BytesByNode.try_emplace(Event.Node, Use.Size)
                .first->second.set(Offset,
                                   Offset + Graph[Event.Node].Event->Size);
      };
      Result =
          simulateBlock(Code, Context, Launch, StepsPerLaunch, RecordBytes);
      Steps += Result->Steps;
      if (Result->IsValid)
        reportCandidates(std::move(BytesByNode));
      return Result;
    };
    searchLaunches(Code, Context.getThreadCount(), SimulateLaunch);
  }

  /// Returns the trace of the call that returns the address of \p Access.
  Trace getCallTrace(unsigned Access) {
    Trace Frames = Context.Model.Module.getTrace(*ResultByNode[Access]);
    if (Frames.size() > 1)
      Frames.erase(Frames.begin());
    return Frames;
  }

  void reportAlias(unsigned FirstWrite, unsigned SecondWrite, unsigned Read,
                   uint64_t Byte) {
    // Skip common wrapper frames, to report the first calls that differ.
    Trace FirstCall = getCallTrace(FirstWrite),
          SecondCall = getCallTrace(SecondWrite);
    while (FirstCall.size() > 1 && SecondCall.size() > 1 &&
           FirstCall.front() == SecondCall.front()) {
      FirstCall.erase(FirstCall.begin());
      SecondCall.erase(SecondCall.begin());
    }
    if (Context.Model.Dominators.dominates(ResultByNode[SecondWrite],
                                           ResultByNode[FirstWrite]))
      std::swap(FirstCall, SecondCall);
    Context.reportFinding(
        {"same-storage",
         SecondCall,
         formatv("this call returns the same '{0}' as an earlier one, and the "
                 "data of one is overwritten before it is read",
                 Context.getName(Use)),
         {{FirstCall, "the earlier call is here"},
          {Context.getTrace(FirstWrite),
           formatv("byte {0} is written through one result", Byte)},
          {Context.getTrace(SecondWrite), "then overwritten through the other"},
          {Context.getTrace(Read), "and then read through the first again"}}});
  }

  CheckContext &Context;
  const EventGraph &Graph;
  const VariableUse &Use;
  DenseMap<unsigned, const Instruction *> ResultByNode;
  /// A write, a later write through another result, and a read of the first.
  std::vector<std::array<unsigned, 3>> Candidates;
};

} // namespace

void findAliasedAllocations(CheckContext &Context) {
  for (const VariableUse &Use : Context.Model.Variables)
    if (Context.getGlobal(Use).getName().starts_with("_ZZ"))
      AliasChecker(Context, Use).checkVariable();
}

} // namespace smemfold
