// The core of nucleus sampling: sorts each row's 16-bit weights in descending
// order and writes their prefix sum, with four cub collectives.
#include "../harness.h"

#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#ifndef BENCH_THREADS
#define BENCH_THREADS 256 // or 128, 512
#endif

namespace BENCH_VARIANT {

constexpr int kThreads = BENCH_THREADS;
constexpr int kRows = 16384, kRowSize = 2048, kWeightBits = 16;
constexpr int kItems = kRowSize / kThreads;

using Load =
    cub::BlockLoad<unsigned, kThreads, kItems, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
using Sort = cub::BlockRadixSort<unsigned, kThreads, kItems>;
using Scan = cub::BlockScan<unsigned, kThreads>;
using Store = cub::BlockStore<unsigned, kThreads, kItems,
                              cub::BLOCK_STORE_WARP_TRANSPOSE>;

__global__ void __launch_bounds__(kThreads)
    cub_sort_scan(const unsigned *__restrict__ in, unsigned *__restrict__ out) {
#ifdef BENCH_UNION
  __shared__ union alignas(16) {
    Load::TempStorage load;
    Sort::TempStorage sort;
    Scan::TempStorage scan;
    Store::TempStorage store;
  } shared;
  auto &load = shared.load;
  auto &sort = shared.sort;
  auto &scan = shared.scan;
  auto &store = shared.store;
#else
  __shared__ Load::TempStorage load;
  __shared__ Sort::TempStorage sort;
  __shared__ Scan::TempStorage scan;
  __shared__ Store::TempStorage store;
#endif
  unsigned weights[kItems];
  Load(load).Load(in + blockIdx.x * kRowSize, weights);
#pragma unroll
  for (unsigned &weight : weights)
    weight >>= 32 - kWeightBits;
  __syncthreads();
  Sort(sort).SortDescending(weights, 0, kWeightBits);
  __syncthreads();
  Scan(scan).InclusiveSum(weights, weights);
  __syncthreads();
  Store(store).Store(out + blockIdx.x * kRowSize, weights);
}

void run() {
  using namespace bench;
  auto *in = input<unsigned>(kRows * kRowSize, Random::Words);
  measure(cub_sort_scan, kRows, kThreads, in,
          output<unsigned>(kRows * kRowSize));
}
BENCH_REGISTER(run);

} // namespace BENCH_VARIANT
