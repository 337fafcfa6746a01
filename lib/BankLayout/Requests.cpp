//===- Requests.cpp - From a trace to warp requests -----------------------===//

#include "Profile.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace smemfold {

namespace {

/// The iterations of the loops around an access, eight bits for each.
using IterationKey = uint64_t;

/// The executions of one node for one variable, by iteration.
using NodeTrace = MapVector<IterationKey, SmallVector<LaneAccess, 0>>;

class RequestBuilder {
public:
  RequestBuilder(KernelModel &Model, ArrayRef<AccessEvent> Events,
                 bool IsOptimised)
      : Model(Model), IsOptimised(IsOptimised) {
    for (const AccessEvent &Event : Events) {
      unsigned Id = Event.Address / getVariableAddress(0) - 1;
      auto &[Executions, Traits] = Traces[{Event.Node, Id}];
      IterationKey Key = std::bit_cast<IterationKey>(Event.Sync.Iterations) &
                         getIterationMask(getLoop(Event.Node));
      SmallVector<LaneAccess, 0> &Lanes = Executions[Key];
      // A cycle that is not a natural loop has no iteration count.
      if (Lanes.empty() || Lanes.back().Thread != Event.Thread)
        Lanes.push_back(
            {Event.Thread,
             static_cast<unsigned>(Event.Address % getVariableAddress(0))});
      Traits |= Event.Traits;
    }
    for (const auto &[Access, Trace] : Traces)
      for (const auto &[Key, Lanes] : Trace.first)
        if (uint64_t Size = getEffect(Access.first).Size; Size < MaxVectorBytes)
          for (LaneAccess Lane : Lanes)
            ByteMasks[getChunk(Access, Key, Lane)] |=
                maskTrailingOnes<unsigned>(Size)
                << Lane.Offset % MaxVectorBytes;
  }

  void addRequests(std::vector<AccessProfile> &Accesses,
                   function_ref<double(unsigned)> GetWeight) {
    for (const auto &[Access, Trace] : Traces) {
      AccessProfile &Profile =
          Accesses.emplace_back(Access.first, Access.second);
      Profile.Traits = Trace.second;
      const Effect &Event = getEffect(Access.first);
      // A copy of a struct takes several instructions.
      unsigned Width = MinAlign(Event.Size, MaxVectorBytes);
      for (const auto &Lanes : make_second_range(Trace.first))
        for (LaneAccess Lane : Lanes)
          Width = MinAlign(Width, Lane.Offset);
      unsigned VectorWidth = findVectorWidth(Access, Trace.first);
      Profile.VectorWidth = VectorWidth > Event.Size ? VectorWidth : 0;
      constexpr uint64_t MaxParts = 8;
      for (const auto &Lanes : make_second_range(Trace.first)) {
        WarpRequest Warp{!Event.Writes, Width, GetWeight(Access.first), Lanes};
        for (uint64_t Part = 0; Part < std::min(Event.Size / Width, MaxParts);
             ++Part) {
          Profile.Scalars.push_back(Warp);
          for (LaneAccess &Lane : Warp.Lanes)
            Lane.Offset += Width;
        }
        if (Profile.VectorWidth && Lanes.front().Offset % VectorWidth == 0)
          Profile.Vectors.push_back(
              {Warp.IsLoad, VectorWidth, Warp.Weight, Lanes});
      }
    }
  }

private:
  using NodeAndVariable = std::pair<unsigned, unsigned>;
  /// Sixteen aligned bytes that one thread accesses in straight-line code.
  using Chunk = std::tuple<const void *, const void *, IterationKey, uint64_t>;

  const Effect &getEffect(unsigned Node) const {
    return *Model.Graph[Node].Event;
  }

  const Loop *getLoop(unsigned Node) const {
    return Model.Loops.getLoopFor(Model.Graph[Node].getBlock());
  }

  static IterationKey getIterationMask(const Loop *L) {
    return maskTrailingOnes<IterationKey>(
        8 * std::min(L ? L->getLoopDepth() : 0, 8U));
  }

  Chunk getChunk(NodeAndVariable Access, IterationKey Key, LaneAccess Lane) {
    auto [Node, Id] = Access;
    const Effect &Event = getEffect(Node);
    // nvcc unrolls counted loops. ptxas then combines the accesses that have
    // one base register.
    const Loop *RolledLoop = getLoop(Node);
    while (!IsOptimised && RolledLoop && Model.Values.isCounted(*RolledLoop))
      RolledLoop = RolledLoop->getParentLoop();
    const Value *Base = IsOptimised ? Event.Values.front() : nullptr;
    while (const auto *Step = dyn_cast_or_null<Instruction>(Base)) {
      bool AddsConstant = (isa<GetElementPtrInst>(Step) ||
                           Step->getOpcode() == Instruction::Add ||
                           Step->getOpcode() == Instruction::Or) &&
                          isa<Constant>(Step->getOperand(1));
      if (!AddsConstant && !isa<CastInst>(Step))
        break;
      Base = Step->getOperand(0);
    }
    return {Model.Graph[Node].getBlock(), Base,
            Key & getIterationMask(RolledLoop),
            (uint64_t{Id} << 32 | Lane.Thread << 20 |
             Lane.Offset / MaxVectorBytes << 1 | Event.Writes)};
  }

  /// Returns the widest vector that the compiler can form from \p Access and
  /// the adjacent accesses.
  unsigned findVectorWidth(NodeAndVariable Access, const NodeTrace &Trace) {
    const Instruction *Inst = Model.Graph[Access.first].Inst;
    const Effect &Event = getEffect(Access.first);
    if (!isa<LoadInst, StoreInst>(Inst) || Inst->isVolatile() || Event.IsAtomic)
      return 0;
    unsigned Width =
        1U << std::min(
            Log2_32(MaxVectorBytes),
            countLowZeroBits(*Model.Values.getExpr(Event.Values.front()),
                             /*IsUnrolled=*/true));
    auto FitsVector = [&](const auto &Execution) {
      LaneAccess First = Execution.second.front();
      unsigned UnaccessedMask =
          ~ByteMasks.lookup(getChunk(Access, Execution.first, First));
      return !(UnaccessedMask >>
                   alignDown(First.Offset % MaxVectorBytes, Width) &
               maskTrailingOnes<unsigned>(Width)) &&
             all_of(Execution.second, [&](LaneAccess Lane) {
               return (Lane.Offset - First.Offset) % Width == 0;
             });
    };
    while (Width > Event.Size && !all_of(Trace, FitsVector))
      Width /= 2;
    return Width;
  }

  KernelModel &Model;
  bool IsOptimised;
  /// Each trace, with the traits of its addresses.
  std::map<NodeAndVariable, std::pair<NodeTrace, uint8_t>> Traces;
  DenseMap<Chunk, unsigned> ByteMasks;
};

} // namespace

void addRequests(std::vector<AccessProfile> &Accesses, KernelModel &Model,
                 ArrayRef<AccessEvent> Events, bool IsOptimised,
                 function_ref<double(unsigned)> GetWeight) {
  RequestBuilder(Model, Events, IsOptimised).addRequests(Accesses, GetWeight);
}

double sumWeights(ArrayRef<WarpRequest> Requests) {
  return sum_of(map_range(Requests, std::mem_fn(&WarpRequest::Weight)));
}

double sumWavefronts(ArrayRef<WarpRequest> Requests, const IndexRemap &Remap) {
  double Sum = 0;
  for (const WarpRequest &Warp : Requests)
    Sum += Warp.Weight * countWavefronts(Warp, Remap).WavefrontCount;
  return Sum;
}

} // namespace smemfold
