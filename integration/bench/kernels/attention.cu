// Single-precision attention with a running softmax. A block holds its queries
// and iterates over the tiles of keys and values, loading them alternately.
#include "../harness.h"

#ifndef BENCH_THREADS
#define BENCH_THREADS 256 // or 128, 512
#endif

namespace BENCH_VARIANT {

constexpr int kThreads = BENCH_THREADS;
constexpr int kHeads = 256, kLength = 512, kQueries = 64, kKeys = 32;
// A head has 64 dimensions: one float4 for each of the lanes that share a row.
constexpr int kLanes = 16;
constexpr int kRows = kQueries * kLanes / kThreads, kColumns = kKeys / kLanes;
constexpr float kScale = 0.125f;

using QueryTile = float4[kQueries][kLanes + 1];
using KeyTile = float4[kKeys][kLanes + 1];
using ValueTile = float4[kKeys][kLanes];
using WeightTile = float[kQueries][kKeys + 4];

template <int Rows, int Pitch>
__device__ void load_tile(float4 (&tile)[Rows][Pitch],
                          const float4 *__restrict__ source) {
#pragma unroll
  for (int first = 0; first < Rows * kLanes; first += kThreads) {
    const unsigned i = first + threadIdx.x;
    tile[i / kLanes][i % kLanes] = source[i];
  }
}

__device__ float add_dot(float sum, float4 a, float4 b) {
  return fmaf(a.x, b.x, fmaf(a.y, b.y, fmaf(a.z, b.z, fmaf(a.w, b.w, sum))));
}

__device__ float4 add_scaled(float4 sum, float factor, float4 v) {
  return make_float4(fmaf(factor, v.x, sum.x), fmaf(factor, v.y, sum.y),
                     fmaf(factor, v.z, sum.z), fmaf(factor, v.w, sum.w));
}

__device__ float4 scaled(float factor, float4 v) {
  return make_float4(factor * v.x, factor * v.y, factor * v.z, factor * v.w);
}

// `length` is a multiple of kQueries.
__global__ void __launch_bounds__(kThreads)
    attention(const float4 *__restrict__ q, const float4 *__restrict__ k,
              const float4 *__restrict__ v, int length,
              float4 *__restrict__ out) {
  __shared__ QueryTile queries;
#ifdef BENCH_UNION
  __shared__ __align__(16) WeightTile weights;
  __shared__ union {
    KeyTile keys;
    ValueTile values;
  } shared;
  auto &keys = shared.keys;
  auto &values = shared.values;
#else
  __shared__ WeightTile weights;
  __shared__ KeyTile keys;
  __shared__ ValueTile values;
#endif
  const int head = blockIdx.y * length, query0 = head + blockIdx.x * kQueries;
  const int lane = threadIdx.x % kLanes, row = threadIdx.x / kLanes * kRows;
  load_tile(queries, q + query0 * kLanes);

  float4 sums[kRows] = {};
  float peaks[kRows], totals[kRows] = {};
#pragma unroll
  for (float &peak : peaks)
    peak = -1e30f;

  for (int key0 = head; key0 < head + length; key0 += kKeys) {
    load_tile(keys, k + key0 * kLanes);
    __syncthreads();
    float scores[kRows][kColumns] = {};
#pragma unroll 4
    for (int d = 0; d < kLanes; ++d)
#pragma unroll
      for (int r = 0; r < kRows; ++r)
#pragma unroll
        for (int c = 0; c < kColumns; ++c)
          scores[r][c] = add_dot(scores[r][c], queries[row + r][d],
                                 keys[lane + c * kLanes][d]);
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      float peak = peaks[r];
#pragma unroll
      for (float score : scores[r])
        peak = fmaxf(peak, score);
#pragma unroll
      for (int step = kLanes / 2; step > 0; step /= 2)
        peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, step));
      const float decay = __expf(kScale * (peaks[r] - peak));
      peaks[r] = peak;
      sums[r] = scaled(decay, sums[r]);
      totals[r] *= decay;
#pragma unroll
      for (int c = 0; c < kColumns; ++c) {
        const float weight = __expf(kScale * (scores[r][c] - peak));
        weights[row + r][lane + c * kLanes] = weight;
        totals[r] += weight;
      }
    }
    __syncthreads();

    load_tile(values, v + key0 * kLanes);
    __syncthreads();
#pragma unroll 8
    for (int key = 0; key < kKeys; ++key)
#pragma unroll
      for (int r = 0; r < kRows; ++r)
        sums[r] = add_scaled(sums[r], weights[row + r][key], values[key][lane]);
    __syncthreads();
  }

#pragma unroll
  for (int r = 0; r < kRows; ++r) {
#pragma unroll
    for (int step = kLanes / 2; step > 0; step /= 2)
      totals[r] += __shfl_xor_sync(~0u, totals[r], step);
    out[(query0 + row + r) * kLanes + lane] = scaled(1 / totals[r], sums[r]);
  }
}

void run() {
  using namespace bench;
  constexpr int kVectors = kHeads * kLength * kLanes;
  auto *q = input<float4>(kVectors, Random::Floats);
  auto *k = input<float4>(kVectors, Random::Floats);
  auto *v = input<float4>(kVectors, Random::Floats);
  measure(attention, dim3(kLength / kQueries, kHeads), kThreads, q, k, v,
          kLength, output<float4>(kVectors));
}
BENCH_REGISTER(run);

} // namespace BENCH_VARIANT
