// The top 64 of each row of 4096 scores, in order: a radix select in three
// passes, each with its own histogram, then a gather and a ranking.
#include "../harness.h"
#include "histogram.cuh"

#ifndef BENCH_THREADS
#define BENCH_THREADS 256 // or 128, 512
#endif

namespace BENCH_VARIANT {

constexpr int kThreads = BENCH_THREADS;
constexpr int kRows = 16384, kRowSize = 4096, kBest = 64;
constexpr int kItems = kRowSize / kThreads, kWarps = kThreads / 32;

// The leading digits of the smallest selected key, and its 1-based descending
// rank among the keys with that prefix.
struct Threshold {
  unsigned prefix, rank;
};

#ifdef BENCH_UNION
__shared__ struct alignas(16) {
  union {
    unsigned histogram[padded(2048)];
    struct {
      unsigned winners[kBest], found;
    } gather;
  };
  unsigned warp_totals[kWarps];
  Threshold chosen;
} shared;
#endif

template <int Shift, int Bits>
__device__ Threshold select_digit(const unsigned (&keys)[kItems],
                                  Threshold known) {
  constexpr int kBins = 1 << Bits, kOwned = kBins / kThreads;
#ifdef BENCH_UNION
  auto &histogram = shared.histogram;
  auto &warp_totals = shared.warp_totals;
  auto &chosen = shared.chosen;
#else
  __shared__ unsigned histogram[padded(kBins)];
  __shared__ unsigned warp_totals[kWarps];
  __shared__ Threshold chosen;
#endif
#pragma unroll
  for (int first = 0; first < kBins; first += kThreads)
    histogram[padded(first + threadIdx.x)] = 0;
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kItems; ++i)
    if (keys[i] >> Shift >> Bits == known.prefix)
      atomicAdd(&histogram[padded((keys[i] >> Shift) % kBins)], 1u);
  __syncthreads();

  const unsigned top_bin = kBins - 1 - threadIdx.x * kOwned;
  unsigned counts[kOwned], owned = 0;
#pragma unroll
  for (int i = 0; i < kOwned; ++i)
    owned += counts[i] = histogram[padded(top_bin - i)];
  unsigned above = exclusive_sum(owned, warp_totals);
#pragma unroll
  for (int i = 0; i < kOwned; ++i) {
    if (above < known.rank && known.rank <= above + counts[i])
      chosen = {known.prefix << Bits | (top_bin - i), known.rank - above};
    above += counts[i];
  }
  __syncthreads();
  return chosen;
}

__global__ void __launch_bounds__(kThreads)
    top_k(const unsigned *__restrict__ scores, unsigned *__restrict__ out) {
#ifdef BENCH_UNION
  auto &winners = shared.gather.winners;
  auto &found = shared.gather.found;
#else
  __shared__ unsigned winners[kBest];
  __shared__ unsigned found;
#endif
  // The column replaces a score's low bits, so no two keys are equal.
  unsigned keys[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const unsigned column = i * kThreads + threadIdx.x;
    keys[i] =
        (scores[blockIdx.x * kRowSize + column] & ~(kRowSize - 1)) | column;
  }

  Threshold threshold = {0, kBest};
  threshold = select_digit<21, 11>(keys, threshold);
  threshold = select_digit<10, 11>(keys, threshold);
  threshold = select_digit<0, 10>(keys, threshold);

  if (threadIdx.x == 0)
    found = 0;
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kItems; ++i)
    if (keys[i] >= threshold.prefix)
      winners[atomicAdd(&found, 1u)] = keys[i];
  __syncthreads();

  if (threadIdx.x < kBest) {
    const unsigned key = winners[threadIdx.x];
    int rank = 0;
#pragma unroll 8
    for (int i = 0; i < kBest; ++i)
      rank += winners[i] > key;
    out[blockIdx.x * kBest + rank] = key;
  }
}

void run() {
  using namespace bench;
  auto *scores = input<unsigned>(kRows * kRowSize, Random::Words);
  measure(top_k, kRows, kThreads, scores, output<unsigned>(kRows * kBest));
}
BENCH_REGISTER(run);

} // namespace BENCH_VARIANT
