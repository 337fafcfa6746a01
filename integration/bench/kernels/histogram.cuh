// Helpers for the kernels that scan a histogram.
#pragma once

// Avoids bank conflicts when each thread accesses a contiguous range of bins.
__host__ __device__ constexpr unsigned padded(unsigned bin) {
  return bin + bin / 32;
}

// Returns the exclusive prefix sum of `value` over the block. Contains one
// barrier, after which `warp_totals` is still read.
template <int Warps>
__device__ unsigned exclusive_sum(unsigned value,
                                  unsigned (&warp_totals)[Warps]) {
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  unsigned sum = value;
#pragma unroll
  for (int step = 1; step < 32; step *= 2) {
    const unsigned lower = __shfl_up_sync(~0u, sum, step);
    if (lane >= step)
      sum += lower;
  }
  if (lane == 31)
    warp_totals[warp] = sum;
  __syncthreads();
#pragma unroll
  for (int other = 0; other < Warps; ++other)
    if (other < warp)
      sum += warp_totals[other];
  return sum - value;
}
