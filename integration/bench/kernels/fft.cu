// Batched complex FFTs of 1024 points: five radix-4 Stockham passes on values
// in registers. Each pass but the last reorders them through its own buffer.
#include "../harness.h"

#ifndef BENCH_THREADS
#define BENCH_THREADS 128 // or 64, 256
#endif

namespace BENCH_VARIANT {

constexpr int kThreads = BENCH_THREADS;
constexpr int kBatch = 65536, kPoints = 1024, kQuarter = kPoints / 4;
constexpr int kButterflies = kQuarter / kThreads;

// One padding element in 17 avoids bank conflicts in strided stores.
__host__ __device__ constexpr unsigned padded(unsigned i) { return i + i / 16; }

using Buffer = float2[padded(kPoints)];
using Values = float2[kButterflies][4];

#ifdef BENCH_UNION
__shared__ __align__(16) Buffer common_buffer;
#endif

__device__ float2 operator+(float2 a, float2 b) {
  return {a.x + b.x, a.y + b.y};
}
__device__ float2 operator-(float2 a, float2 b) {
  return {a.x - b.x, a.y - b.y};
}
__device__ float2 operator*(float2 a, float2 b) {
  return {fmaf(a.x, b.x, -a.y * b.y), fmaf(a.x, b.y, a.y * b.x)};
}

// Combines four transforms of Span points into one.
template <int Span> __device__ void butterflies(Values &values) {
#pragma unroll
  for (int b = 0; b < kButterflies; ++b) {
    float2(&v)[4] = values[b];
    if (Span > 1) {
      float2 twiddle;
      __sincosf(-1.57079633f / Span * ((b * kThreads + threadIdx.x) % Span),
                &twiddle.y, &twiddle.x);
      const float2 square = twiddle * twiddle;
      v[1] = v[1] * twiddle;
      v[2] = v[2] * square;
      v[3] = v[3] * (square * twiddle);
    }
    const float2 even_sum = v[0] + v[2], even_difference = v[0] - v[2];
    const float2 odd_sum = v[1] + v[3];
    const float2 odd_turned = {v[1].y - v[3].y, v[3].x - v[1].x};
    v[0] = even_sum + odd_sum;
    v[1] = even_difference + odd_turned;
    v[2] = even_sum - odd_sum;
    v[3] = even_difference - odd_turned;
  }
}

template <int Span> __device__ void pass(Values &values) {
#ifdef BENCH_UNION
  Buffer &buffer = common_buffer;
#else
  __shared__ Buffer buffer;
#endif
  butterflies<Span>(values);
#pragma unroll
  for (int b = 0; b < kButterflies; ++b) {
    const unsigned j = b * kThreads + threadIdx.x;
#pragma unroll
    for (int r = 0; r < 4; ++r)
      buffer[padded((j / Span * 4 + r) * Span + j % Span)] = values[b][r];
  }
  __syncthreads();
#pragma unroll
  for (int b = 0; b < kButterflies; ++b)
#pragma unroll
    for (int r = 0; r < 4; ++r)
      values[b][r] = buffer[padded(r * kQuarter + b * kThreads + threadIdx.x)];
  __syncthreads();
}

__global__ void __launch_bounds__(kThreads)
    fft(const float2 *__restrict__ in, float2 *__restrict__ out) {
  const int own = blockIdx.x * kPoints + threadIdx.x;
  Values values;
#pragma unroll
  for (int b = 0; b < kButterflies; ++b)
#pragma unroll
    for (int r = 0; r < 4; ++r)
      values[b][r] = in[own + r * kQuarter + b * kThreads];
  pass<1>(values);
  pass<4>(values);
  pass<16>(values);
  pass<64>(values);
  butterflies<256>(values);
#pragma unroll
  for (int b = 0; b < kButterflies; ++b)
#pragma unroll
    for (int r = 0; r < 4; ++r)
      out[own + r * kQuarter + b * kThreads] = values[b][r];
}

void run() {
  using namespace bench;
  auto *in = input<float2>(kBatch * kPoints, Random::Floats);
  measure(fft, kBatch, kThreads, in, output<float2>(kBatch * kPoints));
}
BENCH_REGISTER(run);

} // namespace BENCH_VARIANT
