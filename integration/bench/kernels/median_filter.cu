// A 7x7 median of each colour plane. A thread slides its window down a column,
// and keeps the window's histogram.
#include "../harness.h"

#ifndef BENCH_THREADS
#define BENCH_THREADS 64 // or 32
#endif

namespace BENCH_VARIANT {

constexpr int kThreads = BENCH_THREADS;
constexpr int kSize = 4096, kWindow = 7, kPitch = kSize + 32, kStrip = 32;
constexpr int kRank = kWindow * kWindow / 2;

// Packs four counts per word, so that each thread accesses a distinct bank.
using Counts = unsigned char[64][kThreads][4];

#ifdef BENCH_UNION
__shared__ __align__(16) Counts common_counts;
#endif

template <int Plane>
__device__ void filter(const unsigned char *__restrict__ image,
                       unsigned char *__restrict__ out) {
#ifdef BENCH_UNION
  Counts &counts = common_counts;
#else
  __shared__ __align__(16) Counts counts;
#endif
  for (int i = threadIdx.x; i < sizeof counts / sizeof(uint4); i += kThreads)
    reinterpret_cast<uint4 *>(counts)[i] = {};
  __syncthreads();

  const int x = blockIdx.x * kThreads + threadIdx.x, top = blockIdx.y * kStrip;
  const unsigned char *corner = image + (Plane * kPitch + top) * kPitch + x;
  int median = 0, below = 0;
  auto count = [&](int value) -> unsigned char & {
    return counts[value / 4][threadIdx.x][value % 4];
  };
  auto add_row = [&](int y, int change) {
#pragma unroll
    for (int dx = 0; dx < kWindow; ++dx) {
      const int value = corner[y * kPitch + dx];
      count(value) += change;
      below += value < median ? change : 0;
    }
  };
  for (int y = 0; y < kWindow - 1; ++y)
    add_row(y, 1);
  for (int y = 0; y < kStrip; ++y) {
    add_row(y + kWindow - 1, 1);
    while (below > kRank)
      below -= count(--median);
    while (below + count(median) <= kRank)
      below += count(median++);
    out[(Plane * kSize + top + y) * kSize + x] = median;
    add_row(y, -1);
  }
  __syncthreads();
}

__global__ void __launch_bounds__(kThreads)
    median_filter(const unsigned char *__restrict__ image,
                  unsigned char *__restrict__ out) {
  filter<0>(image, out);
  filter<1>(image, out);
  filter<2>(image, out);
}

void run() {
  using namespace bench;
  auto *image = input<unsigned char>(3 * kPitch * kPitch, Random::Words);
  measure(median_filter, dim3(kSize / kThreads, kSize / kStrip), kThreads, image,
          output<unsigned char>(3 * kSize * kSize));
}
BENCH_REGISTER(run);

} // namespace BENCH_VARIANT
