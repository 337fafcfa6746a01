// The prefix sum of price times quantity along each row. A block iterates over
// its row's tiles with cub's load, scan and store, and carries the total.
#include "../harness.h"

#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#ifndef BENCH_THREADS
#define BENCH_THREADS 128 // or 256, 512
#endif

namespace BENCH_VARIANT {

constexpr int kThreads = BENCH_THREADS;
constexpr int kRows = 8192, kRowSize = 8192, kTile = 2048;
constexpr int kItems = kTile / kThreads;

using LoadPrices =
    cub::BlockLoad<float, kThreads, kItems, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
using LoadQuantities =
    cub::BlockLoad<int, kThreads, kItems, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
using Scan = cub::BlockScan<float, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
using Store =
    cub::BlockStore<float, kThreads, kItems, cub::BLOCK_STORE_WARP_TRANSPOSE>;

// `row_size` is a multiple of kTile.
__global__ void __launch_bounds__(kThreads)
    cub_row_scan(const float *__restrict__ prices,
                 const int *__restrict__ quantities, int row_size,
                 float *__restrict__ out) {
#ifdef BENCH_UNION
  __shared__ union alignas(16) {
    LoadPrices::TempStorage load_prices;
    LoadQuantities::TempStorage load_quantities;
    Scan::TempStorage scan;
    Store::TempStorage store;
  } shared;
  auto &load_prices = shared.load_prices;
  auto &load_quantities = shared.load_quantities;
  auto &scan = shared.scan;
  auto &store = shared.store;
#else
  __shared__ LoadPrices::TempStorage load_prices;
  __shared__ LoadQuantities::TempStorage load_quantities;
  __shared__ Scan::TempStorage scan;
  __shared__ Store::TempStorage store;
#endif
  float carried = 0;
  for (int column = 0; column < row_size; column += kTile) {
    const int first = blockIdx.x * row_size + column;
    float values[kItems], total;
    int counts[kItems];
    LoadPrices(load_prices).Load(prices + first, values);
    __syncthreads();
    LoadQuantities(load_quantities).Load(quantities + first, counts);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kItems; ++i)
      values[i] *= counts[i];
    Scan(scan).InclusiveSum(values, values, total);
    __syncthreads();
#pragma unroll
    for (float &value : values)
      value += carried;
    carried += total;
    Store(store).Store(out + first, values);
    __syncthreads();
  }
}

void run() {
  using namespace bench;
  auto *prices = input<float>(kRows * kRowSize, Random::Floats);
  auto *quantities = input<int>(kRows * kRowSize, Random::Words);
  measure(cub_row_scan, kRows, kThreads, prices, quantities, kRowSize,
          output<float>(kRows * kRowSize));
}
BENCH_REGISTER(run);

} // namespace BENCH_VARIANT
