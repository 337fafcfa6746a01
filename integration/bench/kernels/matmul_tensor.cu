// A half-precision matrix product on tensor cores. Fragments have no defined
// layout, so the accumulators are staged in shared memory to add the bias.
#include "../harness.h"

#include <cuda_fp16.h>
#include <mma.h>

#ifndef BENCH_THREADS
#define BENCH_THREADS 128 // or 64, 256
#endif

namespace BENCH_VARIANT {

constexpr int kThreads = BENCH_THREADS;
constexpr int kSize = 4096, kDepth = 2048, kTile = 64, kFragment = 16;
constexpr int kOperandPitch = kTile + 8, kResultPitch = kTile + 4;
// The warps form two columns; each holds kDown by kAcross fragments.
constexpr int kAcross = 2, kDown = kTile / kFragment / (kThreads / 64);

namespace wmma = nvcuda::wmma;
template <class Use, class T, class Layout = void>
using Fragment =
    wmma::fragment<Use, kFragment, kFragment, kFragment, T, Layout>;
using OperandTile = half[kTile][kOperandPitch];
using ResultTile = float[kTile][kResultPitch];

__device__ void load_tile(OperandTile &tile, const half *__restrict__ corner,
                          int pitch) {
#pragma unroll
  for (int first = 0; first < kTile * kTile / 8; first += kThreads) {
    const unsigned i = first + threadIdx.x;
    const int row = i / (kTile / 8), column = i % (kTile / 8) * 8;
    *reinterpret_cast<uint4 *>(&tile[row][column]) =
        *reinterpret_cast<const uint4 *>(corner + row * pitch + column);
  }
}

// `a` is kSize by `depth`, `b` is `depth` by kSize, and kTile divides `depth`.
__global__ void __launch_bounds__(kThreads)
    matmul_tensor(const half *__restrict__ a, const half *__restrict__ b,
                  const float *__restrict__ bias, int depth,
                  float *__restrict__ out) {
#ifdef BENCH_UNION
  __shared__ union alignas(32) {
    struct {
      OperandTile lhs, rhs;
    } operands;
    ResultTile result;
  } shared;
  auto &lhs = shared.operands.lhs;
  auto &rhs = shared.operands.rhs;
  auto &result = shared.result;
#else
  __shared__ __align__(32) OperandTile lhs;
  __shared__ __align__(32) OperandTile rhs;
  __shared__ __align__(32) ResultTile result;
#endif
  const int row0 = blockIdx.y * kTile, column0 = blockIdx.x * kTile;
  const int warp = threadIdx.x / 32;
  const int row = warp / 2 * kDown * kFragment;
  const int column = warp % 2 * kAcross * kFragment;

  Fragment<wmma::accumulator, float> sums[kDown][kAcross];
#pragma unroll
  for (int r = 0; r < kDown; ++r)
#pragma unroll
    for (int c = 0; c < kAcross; ++c)
      wmma::fill_fragment(sums[r][c], 0.0f);

  for (int k0 = 0; k0 < depth; k0 += kTile) {
    load_tile(lhs, a + row0 * depth + k0, depth);
    load_tile(rhs, b + k0 * kSize + column0, kSize);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kTile; k += kFragment) {
      Fragment<wmma::matrix_b, half, wmma::row_major> right[kAcross];
#pragma unroll
      for (int c = 0; c < kAcross; ++c)
        wmma::load_matrix_sync(right[c], &rhs[k][column + c * kFragment],
                               kOperandPitch);
#pragma unroll
      for (int r = 0; r < kDown; ++r) {
        Fragment<wmma::matrix_a, half, wmma::row_major> left;
        wmma::load_matrix_sync(left, &lhs[row + r * kFragment][k],
                               kOperandPitch);
#pragma unroll
        for (int c = 0; c < kAcross; ++c)
          wmma::mma_sync(sums[r][c], left, right[c], sums[r][c]);
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int r = 0; r < kDown; ++r)
#pragma unroll
    for (int c = 0; c < kAcross; ++c)
      wmma::store_matrix_sync(
          &result[row + r * kFragment][column + c * kFragment], sums[r][c],
          kResultPitch, wmma::mem_row_major);
  __syncthreads();
  for (unsigned i = threadIdx.x; i < kTile * kTile; i += kThreads) {
    const int r = i / kTile, c = i % kTile;
    out[(row0 + r) * kSize + column0 + c] =
        fmaxf(result[r][c] + bias[column0 + c], 0);
  }
}

void run() {
  using namespace bench;
  auto *a = input<half>(kSize * kDepth, Random::Halves);
  auto *b = input<half>(kDepth * kSize, Random::Halves);
  auto *bias = input<float>(kSize, Random::Floats);
  measure(matmul_tensor, dim3(kSize / kTile, kSize / kTile), kThreads, a, b,
          bias, kDepth, output<float>(kSize * kSize));
}
BENCH_REGISTER(run);

} // namespace BENCH_VARIANT
