//===- ToolkitTest.cpp - Pruning the toolkit's headers --------------------===//

#include "smemfold/Frontend/Frontend.h"
#include "smemfold/Nvcc/Compile.h"
#include "smemfold/Nvcc/Preprocess.h"
#include "smemfold/Prune/Unused.h"
#include "smemfold/Scan/IncludeTree.h"
#include "smemfold/Support/Files.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace smemfold;

namespace {

constexpr StringLiteral Source = R"(
#include <chrono>
#include <complex>
#include <cooperative_groups.h>
#include <cub/block/block_scan.cuh>
#include <cuda/barrier>
#include <cuda/std/array>
#include <cuda/std/tuple>
#include <cuda_fp16.h>
#include <mma.h>
#include <vector>

int counter; //< Clang warns of this comment as soon as it reads it.
#pragma pack(push, 1)
struct Packed { char tag; int value; };
#pragma pack(pop)

template <class T> __global__ void kernel(T *data, half *halves) {
  using Scan = cub::BlockScan<T, 64>;
  __shared__ typename Scan::TempStorage storage;
  __shared__ Packed packed[64];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  cuda::std::array<T, 2> pair{data[0], data[threadIdx.x]};
  auto [first, second] = cuda::std::make_tuple(pair[0], max(pair[1], T{1}));
  for (T &item : pair)
    Scan(storage).InclusiveSum(item + first * second, item);
  packed[threadIdx.x].value = pair[0] + sqrtf(halves[0] * halves[1]);
  cooperative_groups::this_thread_block().sync();
  barrier.arrive_and_wait();
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, half> sums;
  fill_fragment(sums, packed[63 - threadIdx.x].value);
  store_matrix_sync(halves, sums, 16, nvcuda::wmma::mem_row_major);
}

long launch(std::vector<int> &data) {
  using namespace std::chrono_literals;
  kernel<<<1, 64>>>(data.data(), nullptr);
  return (2ms).count() + std::abs(std::complex<double>(3, 4));
}
)";

class Toolkit : public testing::Test {
protected:
  void SetUp() override {
    std::string Path = Directory.getFilePath("a.cu");
    cantFail(writeFile(Path, Source));
    Pass = cantFail(
        findDevicePasses({SMEMFOLD_NVCC, "-arch=sm_80", "-c", Path}))[0];
    Project = cantFail(IncludeTree::scanFiles(Pass));
  }

  std::string parseToIR(bool SkipUnused) const {
    Expected<ParsedPass> Parsed = parseDevicePass(
        Pass, cantFail(queryHostCompiler(Pass)), Project,
        {.ResourceDir = SMEMFOLD_RESOURCES, .SkipUnused = SkipUnused});
    if (!Parsed)
      return toString(Parsed.takeError());
    StripDebugInfo(*Parsed->Module);
    std::string Text;
    raw_string_ostream OS(Text);
    for (Function &F : *Parsed->Module)
      for (BasicBlock &Block : F)
        for (Instruction &I : Block)
          I.dropUnknownNonDebugMetadata();
    for (const Function &F : *Parsed->Module)
      if (!F.getName().contains("EmptyKernel"))
        OS << F;
    return Text;
  }

  TempDirectory Directory = cantFail(TempDirectory::create());
  DevicePass Pass;
  IncludeTree Project;
};

TEST_F(Toolkit, ClangEmitsTheSameFunctions) {
  std::string PrunedIR = parseToIR(/*SkipUnused=*/true);
  ASSERT_TRUE(StringRef(PrunedIR).contains("ptx_kernel")) << PrunedIR;
  EXPECT_TRUE(PrunedIR == parseToIR(/*SkipUnused=*/false));
}

TEST_F(Toolkit, NvccEmitsTheSameKernel) {
  auto ExtractKernel = [](StringRef Ptx) {
    return Ptx.substr(Ptx.find(".entry _Z6kernel")).split("\n}\n").first;
  };
  std::string Text = cantFail(runPreprocessor(Pass, {Pass.Source}));
  std::string PrunedText = pruneUnused(Text, Pass, Project);
  EXPECT_LT(PrunedText.size(), Text.size() * 3 / 4);
  std::string OriginalPtx = cantFail(compileToPtx(Pass, Text));
  ASSERT_TRUE(ExtractKernel(OriginalPtx).contains("bar"));
  EXPECT_EQ(ExtractKernel(cantFail(compileToPtx(Pass, PrunedText))),
            ExtractKernel(OriginalPtx));
}

} // namespace
