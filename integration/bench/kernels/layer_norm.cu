// Layer normalisation of rows held in registers. Its two reductions use a few
// bytes each, so folding applies but does not increase occupancy.
#include "../harness.h"

#ifndef BENCH_THREADS
#define BENCH_THREADS 256 // or 128, 512
#endif

namespace BENCH_VARIANT {

constexpr int kThreads = BENCH_THREADS;
constexpr int kRows = 32768, kRowSize = 4096;
constexpr int kItems = kRowSize / kThreads, kWarps = kThreads / 32;

using Partials = float[kWarps];

__device__ float row_mean(float value, Partials &partials) {
#pragma unroll
  for (int step = 16; step > 0; step /= 2)
    value += __shfl_xor_sync(~0u, value, step);
  if (threadIdx.x % 32 == 0)
    partials[threadIdx.x / 32] = value;
  __syncthreads();
  float sum = 0;
#pragma unroll
  for (float partial : partials)
    sum += partial;
  return sum / kRowSize;
}

__global__ void __launch_bounds__(kThreads)
    layer_norm(const float *__restrict__ in, const float *__restrict__ gain,
               const float *__restrict__ bias, float *__restrict__ out) {
#ifdef BENCH_UNION
  __shared__ union alignas(16) {
    Partials sums, squares;
  } shared;
  Partials &sums = shared.sums, &squares = shared.squares;
#else
  __shared__ Partials sums;
  __shared__ Partials squares;
#endif
  const int row = blockIdx.x * kRowSize;
  float values[kItems], sum = 0, square = 0;
#pragma unroll
  for (int i = 0; i < kItems; ++i)
    sum += values[i] = in[row + i * kThreads + threadIdx.x];
  const float mean = row_mean(sum, sums);
  __syncthreads();
#pragma unroll
  for (float &value : values) {
    value -= mean;
    square = fmaf(value, value, square);
  }
  const float scale = rsqrtf(row_mean(square, squares) + 1e-5f);
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const int column = i * kThreads + threadIdx.x;
    out[row + column] = fmaf(values[i] * scale, gain[column], bias[column]);
  }
}

void run() {
  using namespace bench;
  auto *in = input<float>(kRows * kRowSize, Random::Floats);
  auto *gain = input<float>(kRowSize, Random::Floats);
  auto *bias = input<float>(kRowSize, Random::Floats);
  measure(layer_norm, kRows, kThreads, in, gain, bias,
          output<float>(kRows * kRowSize));
}
BENCH_REGISTER(run);

} // namespace BENCH_VARIANT
