// All-pairs electrostatic fields within systems of charges. Positions and
// charges are read together, so nothing can overlap. This is the control case.
#include "../harness.h"

#ifndef BENCH_THREADS
#define BENCH_THREADS 256 // or 128, 512
#endif

namespace BENCH_VARIANT {

constexpr int kThreads = BENCH_THREADS;
constexpr int kSystems = 1024, kBodies = 1024;

// `bodies` is a multiple of the block size.
__global__ void __launch_bounds__(kThreads)
    nbody(const float4 *__restrict__ all_positions,
          const float *__restrict__ all_charges, int bodies,
          float4 *__restrict__ out) {
  __shared__ float4 positions[kThreads];
#ifdef BENCH_UNION
  __shared__ __align__(16) float charges[kThreads];
#else
  __shared__ float charges[kThreads];
#endif
  const int system = blockIdx.y * bodies;
  const int body = system + blockIdx.x * kThreads + threadIdx.x;
  // A position's fourth component is the body's softening length.
  const float4 own = all_positions[body];
  const float softening = fmaf(own.w, own.w, 1e-4f);

  float4 field = {};
  for (int first = system; first < system + bodies; first += kThreads) {
    positions[threadIdx.x] = all_positions[first + threadIdx.x];
    charges[threadIdx.x] = all_charges[first + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (int i = 0; i < kThreads; ++i) {
      const float4 other = positions[i];
      const float x = own.x - other.x, y = own.y - other.y, z = own.z - other.z;
      const float inverse = rsqrtf(fmaf(
          x, x, fmaf(y, y, fmaf(z, z, fmaf(other.w, other.w, softening)))));
      const float potential = charges[i] * inverse;
      const float strength = potential * inverse * inverse;
      field =
          make_float4(fmaf(strength, x, field.x), fmaf(strength, y, field.y),
                      fmaf(strength, z, field.z), field.w + potential);
    }
    __syncthreads();
  }
  out[body] = field;
}

void run() {
  using namespace bench;
  auto *positions = input<float4>(kSystems * kBodies, Random::Floats);
  auto *charges = input<float>(kSystems * kBodies, Random::Floats);
  measure(nbody, dim3(kBodies / kThreads, kSystems), kThreads, positions,
          charges, kBodies, output<float4>(kSystems * kBodies));
}
BENCH_REGISTER(run);

} // namespace BENCH_VARIANT
