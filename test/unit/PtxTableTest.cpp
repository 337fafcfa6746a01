//===- PtxTableTest.cpp - The instruction table against ptxas -------------===//

#include "smemfold/PTX/InstructionTable.h"
#include "smemfold/PTX/Parser.h"
#include "smemfold/Support/Files.h"
#include "smemfold/Support/Process.h"
#include "llvm/ADT/StringExtras.h"
#include "gtest/gtest.h"
#include <random>

namespace smemfold::ptx {
namespace {

constexpr llvm::StringLiteral HopperInstructions = R"(
ld.relaxed.cluster.shared::cluster.v2.u32 {r0, r1}, [r2];
ld.global.nc.L1::no_allocate.L2::256B.u32 r0, [d0];
ldu.global.u32 r0, [d0];
st.volatile.shared::cta.u32 [r0], r1;
atom.acq_rel.cta.shared.cas.b32 r0, [r1], r2, r3;
red.shared.add.noftz.f16x2 [r0], r1;
ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {r0, r1}, [r2];
stmatrix.sync.aligned.m8n8.x1.shared.b16 [r0], {r1};
wmma.load.a.sync.aligned.row.m8n8k4.shared.f64 {d0}, [r0], r1;
wmma.store.d.sync.aligned.row.m8n8k4.shared.f64 [r0], {d0, d1}, r1;
wmma.mma.sync.aligned.row.col.m8n8k4.f64.f64.f64.f64 {d0, d1}, {d0}, {d1}, {d0, d1};
mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {d0, d1}, {d0}, {d1}, {d0, d1};
movmatrix.sync.aligned.m8n8.trans.b16 r0, r1;
cp.async.ca.shared.global [r0], [d0], 4;
cp.async.cg.shared.global.L2::128B [r0], [d0], 16;
cp.async.commit_group;
cp.async.wait_group 1;
cp.async.wait_all;
cp.async.mbarrier.arrive.noinc.shared.b64 [r0];
cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [r0], [d0], 16, [r1];
cp.async.bulk.tensor.1d.global.shared::cta.tile.bulk_group [d0, {r0}], [r1];
cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [d0], [r0], 16;
cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [d0, {r0}], [r1];
cp.async.bulk.prefetch.L2.global [d0], 16;
cp.async.bulk.prefetch.tensor.1d.L2.global [d0, {r0}];
cp.async.bulk.commit_group;
cp.async.bulk.wait_group.read 0;
mbarrier.init.shared.b64 [r0], 1;
mbarrier.arrive.expect_tx.release.cta.shared::cta.b64 _, [r0], 16;
mbarrier.try_wait.parity.shared.b64 p, [r0], 0;
mbarrier.inval.shared.b64 [r0];
mbarrier.pending_count.b64 r0, d0;
wgmma.fence.sync.aligned;
wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {r0, r1}, d0, d1, p, 1, 1, 0, 0;
wgmma.commit_group.sync.aligned;
wgmma.wait_group.sync.aligned 0;
bar.cta.sync 0;
bar.red.popc.u32 r0, 0, p;
bar.arrive 1, 64;
barrier.sync.aligned 0;
barrier.cta.red.or.pred p, 0, !p;
barrier.arrive 1, 64;
barrier.cluster.arrive.release.aligned;
barrier.cluster.arrive.aligned.relaxed;
barrier.cluster.wait.acquire;
bar.warp.sync -1;
fence.acq_rel.gpu;
fence.proxy.async.shared::cta;
fence.proxy.async.global;
setmaxnreg.dec.sync.aligned.u32 64;
shfl.sync.up.b32 r0|p, r1, 1, 0, -1;
match.any.sync.b32 r0, r1, -1;
redux.sync.add.s32 r0, r1, -1;
vote.sync.ballot.b32 r0, p, -1;
elect.sync r0|p, -1;
mapa.shared::cluster.u32 r0, r1, 1;
st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [r0], r1, [r2];
red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [r0], r1, [r2];
tensormap.replace.tile.global_address.global.b1024.b64 [d0], d1;
@p bra.uni last;
targets: .branchtargets last;
@p brx.idx r0, targets;
call.uni callee;
@p trap;
@p exit;
last: ret;
)";

constexpr llvm::StringLiteral BlackwellInstructions = R"(
st.bulk.weak.shared::cta [r0], 64, 0;
tcgen05.fence::before_thread_sync;
clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [r0], [r1];
)";

std::string runPtxas(llvm::StringRef Body, const std::string &Arch) {
  TempDirectory Directory = cantFail(TempDirectory::create());
  cantFail(writeFile(Directory.getFilePath("isa.ptx"),
                     ".version 8.8\n.target " + Arch +
                         "\n.address_size 64\n.func callee() { ret; }\n"
                         ".entry kernel() {\n"
                         ".reg .b32 r<4>; .reg .b64 d<2>; .reg .pred p;" +
                         Body.str() + "}\n"));
  ProcessResult Result =
      cantFail(runProcess({SMEMFOLD_NVCC, "-cubin", "-arch=" + Arch,
                           Directory.getFilePath("isa.ptx"), "-o",
                           Directory.getFilePath("isa.cubin")}));
  return Result.succeeded() ? "" : Result.Stderr + Result.Stdout;
}

TEST(PtxTable, EveryEntryHasAnInstanceThatPtxasAccepts) {
  EXPECT_EQ(runPtxas(HopperInstructions, "sm_90a"), "");
  EXPECT_EQ(runPtxas(BlackwellInstructions, "sm_100a"), "");
  std::set<llvm::StringRef> Patterns;
  for (llvm::StringRef Text : {HopperInstructions, BlackwellInstructions})
    for (const Instruction &I : cantFail(parseFragment(Text)).Body) {
      EXPECT_NE(getOpcodeInfo(I).Class, InstructionClass::Unknown) << I.str();
      Patterns.insert(getOpcodeInfo(I).Pattern);
    }
  for (const OpcodeInfo &Entry : getOpcodeTable())
    EXPECT_TRUE(Patterns.contains(Entry.Pattern)) << Entry.Pattern.str();
}

TEST(PtxTable, ModifierOrderChangesNoEntry) {
  std::mt19937 Generator(1);
  for (Instruction &I : cantFail(parseFragment(HopperInstructions)).Body) {
    const OpcodeInfo &ExpectedInfo = getOpcodeInfo(I);
    for (unsigned Iteration = 0; Iteration < 8; ++Iteration) {
      std::ranges::shuffle(I.Modifiers, Generator);
      EXPECT_EQ(&getOpcodeInfo(I), &ExpectedInfo) << I.str();
    }
  }
}

TEST(PtxTable, AnUnlistedModifierMakesAnAccessOrBarrierUnknown) {
  for (const Opcode &Code :
       {Opcode{"ld", {"shared", "future", "u32"}},
        Opcode{"bar", {"sync", "relaxed"}}, Opcode{"future", {}}})
    EXPECT_EQ(getOpcodeInfo(Code).Class, InstructionClass::Unknown)
        << Code.str();
}

} // namespace
} // namespace smemfold::ptx
