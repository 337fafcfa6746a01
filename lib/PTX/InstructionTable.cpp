//===- InstructionTable.cpp - Semantics of PTX opcodes --------------------===//
//
// The entries follow chapter 9.7 of the PTX ISA 9.0. PtxTableTest.cpp
// has an instance of each, which ptxas must accept.
//
//===----------------------------------------------------------------------===//

#include "smemfold/PTX/InstructionTable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace smemfold::ptx {

using enum InstructionClass;
using enum CompletionKind;

#define SPACES "global shared shared::cta shared::cluster "
#define SCOPES "cta cluster gpu sys "
#define ORDERS "relaxed acquire release acq_rel "
#define CACHE_HINTS                                                            \
  "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last "       \
  "L1::no_allocate L2::evict_normal L2::evict_first L2::evict_last "           \
  "L2::cache_hint L2::64B L2::128B L2::256B "
#define LOAD_STORE                                                             \
  SPACES SCOPES ORDERS CACHE_HINTS                                             \
      "local const param param::entry param::func weak volatile mmio "         \
      "ca cg cs lu cv wb wt nc"
#define OPERATIONS "and or xor cas exch add inc dec min max noftz "
#define MATRIX                                                                 \
  "sync aligned global shared shared::cta trans row col a b c d x1 x2 x4 "     \
  "s4 u4 b1 b8x16 b6x16_p32 b4x16_p64"
#define BULK                                                                   \
  SPACES CACHE_HINTS OPERATIONS                                                \
      "bulk_group mbarrier::complete_tx::bytes multicast::cluster cp_mask "    \
      "cta_group::1 cta_group::2 1d 2d 3d 4d 5d tile tile::gather4 "           \
      "tile::scatter4 im2col im2col::w im2col::w::128 im2col_no_offs"
#define MBARRIER                                                               \
  SPACES SCOPES ORDERS "expect_tx complete_tx arrive arrive_drop noComplete "  \
                       "test_wait try_wait parity"

static constexpr OpcodeInfo setWaitKind(WaitKind Wait, OpcodeInfo Entry) {
  Entry.Wait = Wait;
  return Entry;
}

static constexpr WaitKind Aligned = WaitKind::AlignedWarp;
static constexpr WaitKind Unaligned = WaitKind::UnalignedWarp;
static constexpr WaitKind OtherWarps = WaitKind::OtherWarps;

static constexpr OpcodeInfo Table[] = {
    {"ld", Memory, LOAD_STORE, "r"},
    {"ldu", Memory, "global", "r"},
    {"st", Memory, LOAD_STORE, "w"},
    {"atom", Memory, SPACES SCOPES ORDERS OPERATIONS CACHE_HINTS, "x"},
    {"red", Memory, SPACES SCOPES ORDERS OPERATIONS CACHE_HINTS, "x"},
    {"ldmatrix", Memory, MATRIX, "r", None, 16},
    {"stmatrix", Memory, MATRIX, "w", None, 16},
    {"wmma load", Memory, MATRIX, "r", None, 32, Aligned},
    {"wmma store", Memory, MATRIX, "w", None, 32, Aligned},

    {"cp async ca", Memory, SPACES CACHE_HINTS, "wr", Copy, 16},
    {"cp async cg", Memory, SPACES CACHE_HINTS, "wr", Copy, 16},
    {"cp async commit_group", Commit, "", "", Copy},
    {"cp async wait_group", WaitGroup, "", "", Copy},
    {"cp async wait_all", WaitAll, "", "", Copy},
    {"cp async mbarrier arrive", Memory, SPACES "noinc", "m", Copy, 8,
     OtherWarps},
    // A bulk copy that names an mbarrier completes through it instead.
    {"cp async bulk", Memory, BULK, "wrm", Bulk, 16},
    {"cp async bulk tensor", Memory, BULK, "wrm", Bulk, 1024},
    {"cp async bulk reduce", Memory, BULK, "xrm", Bulk, 16},
    {"cp async bulk reduce tensor", Memory, BULK, "xrm", Bulk, 1024},
    {"cp async bulk prefetch", NoEffect, BULK " L2"},
    {"cp async bulk prefetch tensor", NoEffect, BULK " L2"},
    {"cp async bulk commit_group", Commit, "", "", Bulk},
    {"cp async bulk wait_group", WaitGroup, "read", "", Bulk},

    {"mbarrier", Memory, MBARRIER, "m", None, 8, OtherWarps},
    {"mbarrier init", Memory, SPACES, "w", Mbarrier, 8, OtherWarps},
    {"mbarrier inval", WaitAll, SPACES, "m", Mbarrier, 8, OtherWarps},
    {"mbarrier pending_count", Arithmetic},

    {"wgmma mma_async", Descriptor, "*", "", Matrix, 1024, Aligned},
    {"wgmma commit_group", Commit, "sync aligned", "", Matrix, 0, Aligned},
    {"wgmma wait_group", WaitGroup, "sync aligned", "", Matrix, 0, Aligned},
    setWaitKind(Aligned, {"wgmma fence", NoEffect, "sync aligned"}),

    {"bar sync", Barrier, "cta"},
    {"bar red", BarrierReduce, "cta popc and or"},
    {"bar arrive", BarrierArrive, "cta"},
    {"barrier sync", Barrier, "cta aligned"},
    {"barrier red", BarrierReduce, "cta aligned popc and or"},
    {"barrier arrive", BarrierArrive, "cta aligned"},
    {"barrier cluster arrive", ClusterArrive, "aligned release"},
    {"barrier cluster arrive relaxed", RelaxedClusterArrive, "aligned"},
    {"barrier cluster wait", ClusterWait, "aligned acquire"},
    setWaitKind(Unaligned, {"bar warp sync", WarpBarrier}),
    {"fence", NoEffect, "*"},
    {"fence proxy async", AsyncProxyFence, "shared::cta shared::cluster"},
    {"fence proxy async global", NoEffect},
    setWaitKind(OtherWarps, {"setmaxnreg", NoEffect, "*"}),

    setWaitKind(Unaligned, {"shfl", Exchange, "*"}),
    setWaitKind(Unaligned, {"match", Exchange, "*"}),
    setWaitKind(Unaligned, {"redux", Exchange, "*"}),
    setWaitKind(Unaligned, {"vote", Stateful, "*"}),
    setWaitKind(Unaligned, {"elect", Query, "sync"}),
    setWaitKind(Aligned, {"mma", Stateful, "*"}),
    setWaitKind(Aligned, {"wmma mma", Stateful, "*"}),
    setWaitKind(Aligned, {"movmatrix", Stateful, "*"}),
    {"mapa", MapAddress, "shared::cluster"},

    {"st async", Opaque, "*"},
    {"st bulk", Opaque, "*"},
    {"red async", Opaque, "*"},
    setWaitKind(OtherWarps, {"tcgen05", Opaque, "*"}),
    setWaitKind(OtherWarps, {"clusterlaunchcontrol", Opaque, "*"}),
    setWaitKind(Aligned, {"tensormap", Opaque, "*"}),

    {"bra", Branch, "uni"},
    {"brx idx", Branch, "uni"},
    {"call", Call, "uni"},
    {"ret", Return, "uni"},
    {"exit", Exit},
    {"trap", Trap},
};

/// Mnemonics whose class no modifier changes.
static constexpr std::pair<InstructionClass, StringLiteral> Families[] = {
    {Arithmetic,
     "abs add and bfe bfi bfind bmsk brev clz cnot copysign cos createpolicy "
     "cvt cvta div dp2a dp4a ex2 fma fns lg2 lop3 mad mad24 max min mov mul "
     "mul24 neg not or popc prmt rcp rem rsqrt sad selp shf shl shr sin sqrt "
     "sub szext tanh testp vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 "
     "vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vset vset2 vset4 "
     "vshl vshr vsub vsub2 vsub4 xor"},
    {Compare, "set setp slct"},
    {Stateful, "addc madc subc"},
    {Query, "activemask getctarank isspacep istypep"},
    {Opaque, "alloca multimem stackrestore stacksave suld suq sured sust tex "
             "tld4 txq"},
    {NoEffect, "applypriority brkpt discard griddepcontrol membar nanosleep "
               "pmevent prefetch prefetchu"},
};

ArrayRef<OpcodeInfo> getOpcodeTable() { return Table; }

static constexpr OpcodeInfo UnknownOpcode{"", Unknown};

const OpcodeInfo &getOpcodeFamily(const Opcode &Code) {
  static const StringMap<std::vector<OpcodeInfo>> EntriesByMnemonic = [] {
    StringMap<std::vector<OpcodeInfo>> Entries;
    for (const OpcodeInfo &Entry : Table)
      Entries[Entry.Pattern.split(' ').first].push_back(Entry);
    for (auto [Class, Mnemonics] : Families)
      for (StringRef Mnemonic : split(Mnemonics, ' '))
        Entries[Mnemonic].push_back({"", Class, "*"});
    return Entries;
  }();

  const OpcodeInfo *BestMatch = &UnknownOpcode;
  if (auto It = EntriesByMnemonic.find(Code.Mnemonic);
      It != EntriesByMnemonic.end())
    for (const OpcodeInfo &Entry : It->second)
      if (Entry.Pattern.count(' ') >= BestMatch->Pattern.count(' ') &&
          all_of(split(Entry.Pattern.split(' ').second, ' '),
                 [&](StringRef Modifier) {
                   return Modifier.empty() || Code.hasModifier(Modifier);
                 }))
        BestMatch = &Entry;
  return *BestMatch;
}

const OpcodeInfo &getOpcodeInfo(const Opcode &Code) {
  static const Regex MatrixShape("^m[0-9]+n[0-9]+(k[0-9]+)?$");
  const OpcodeInfo &Entry = getOpcodeFamily(Code);
  auto IsAllowed = [&](StringRef Modifier) {
    return getTypeWidth(Modifier) || getVectorLength(Modifier) ||
           is_contained(split(Entry.Pattern, ' '), Modifier) ||
           is_contained(split(Entry.Allowed, ' '), Modifier) ||
           MatrixShape.match(Modifier);
  };
  return Entry.Allowed == "*" || all_of(Code.Modifiers, IsAllowed)
             ? Entry
             : UnknownOpcode;
}

} // namespace smemfold::ptx
