// One implicit diffusion sweep along x for three velocity components. A block
// stages its rows, and each thread solves one by the Thomas algorithm.
#include "../harness.h"

#ifndef BENCH_THREADS
#define BENCH_THREADS 64 // or 32
#endif

namespace BENCH_VARIANT {

constexpr int kThreads = BENCH_THREADS;
constexpr int kRows = 1 << 19, kMaxLength = 30;

// The odd pitch avoids bank conflicts.
using Rows = float[kThreads][kMaxLength + 1];

#ifdef BENCH_UNION
__shared__ __align__(16) Rows common_upper, common_right;
#endif

template <int Component>
__device__ void sweep(const float *__restrict__ viscosity,
                      const float *__restrict__ velocity, int length,
                      float *__restrict__ out) {
#ifdef BENCH_UNION
  Rows &upper = common_upper, &right = common_right;
#else
  __shared__ Rows upper, right;
#endif
  const int first = blockIdx.x * kThreads * length;
  const int own = Component * kRows * length + first;
  const int lane = threadIdx.x % 32;
  if (lane < length)
#pragma unroll 8
    for (int row = threadIdx.x / 32; row < kThreads; row += kThreads / 32) {
      upper[row][lane] = fabsf(viscosity[first + row * length + lane]);
      right[row][lane] = velocity[own + row * length + lane];
    }
  __syncthreads();

  float *c = upper[threadIdx.x], *d = right[threadIdx.x];
  float last_c = 0, last_d = 0;
  for (int i = 0; i < length; ++i) {
    const float k = c[i];
    const float scale = __frcp_rn(fmaf(k, 2 + last_c, 1));
    c[i] = last_c = -k * scale;
    d[i] = last_d = fmaf(k, last_d, d[i]) * scale;
  }
  for (int i = length - 2; i >= 0; --i)
    d[i] = last_d = fmaf(-c[i], last_d, d[i]);
  __syncthreads();

  if (lane < length)
#pragma unroll 8
    for (int row = threadIdx.x / 32; row < kThreads; row += kThreads / 32)
      out[own + row * length + lane] = right[row][lane];
  __syncthreads();
}

__global__ void __launch_bounds__(kThreads)
    adi_sweep(const float *__restrict__ viscosity,
              const float *__restrict__ velocity, int length,
              float *__restrict__ out) {
  sweep<0>(viscosity, velocity, length, out);
  sweep<1>(viscosity, velocity, length, out);
  sweep<2>(viscosity, velocity, length, out);
}

void run() {
  using namespace bench;
  constexpr int kCells = kRows * kMaxLength;
  auto *viscosity = input<float>(kCells, Random::Floats);
  auto *velocity = input<float>(3 * kCells, Random::Floats);
  measure(adi_sweep, kRows / kThreads, kThreads, viscosity, velocity,
          kMaxLength, output<float>(3 * kCells));
}
BENCH_REGISTER(run);

} // namespace BENCH_VARIANT
