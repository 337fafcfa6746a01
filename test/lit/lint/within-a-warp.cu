// Threads of one warp race too, unless the code synchronises them. gpu-hazards runs the kernels in
// main() under racecheck.

// RUN: %exits 1 smemfold lint --checks=reuse-race %s -- -arch=sm_90 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

#include "Inputs/program.h"

__global__ void unordered(int *data, int rows) {
  __shared__ int row[128];
  for (int i = 0; i < rows; ++i) {
    // CHECK: :[[@LINE+2]]:{{.*}} warning: thread 1 can overwrite byte 4 of 'row' in the next iteration
    // CHECK: note: a __syncwarp() or __syncthreads() that both threads reach belongs between the two
    row[threadIdx.x] = data[i * 128 + threadIdx.x];
    __syncthreads();
    data[i * 128 + threadIdx.x] = row[threadIdx.x ^ 1];
  }
}

__global__ void ordered(int *data, int rows) {
  __shared__ int row[128];
  for (int i = 0; i < rows; ++i) {
    row[threadIdx.x] = data[i * 128 + threadIdx.x];
    __syncthreads();
    data[i * 128 + threadIdx.x] = row[threadIdx.x ^ 1];
    __syncwarp();
  }
}

// Each store waits for the load that it is made from, which the warp makes together.
__global__ void butterfly(int *data) {
  __shared__ int sums[128];
  const int t = threadIdx.x;
  sums[t] = data[t];
  for (int step = 16; step > 0; step /= 2) {
    __syncwarp();
    sums[t] += sums[t ^ step];
  }
  data[t] = sums[t];
}

__global__ void butterfly_in_two_steps(int *data) {
  __shared__ int sums[128];
  const int t = threadIdx.x;
  sums[t] = data[t];
  for (int step = 16; step > 0; step /= 2) {
    __syncwarp();
    int other = sums[t ^ step];
    __syncwarp();
    sums[t] += other;
  }
  data[t] = sums[t];
}

// The next two count on a warp being in step, and are not run: racecheck does not grant that.
__global__ void __launch_bounds__(64) volatile_reduction(int *data) {
  __shared__ int sums[64];
  const int t = threadIdx.x;
  sums[t] = data[t];
  __syncthreads();
  volatile int *in_step = sums;
  if (t < 32)
    for (int step = 32; step > 0; step /= 2) in_step[t] += in_step[t + step];
  if (t == 0) data[0] = in_step[0];
}

__global__ void __launch_bounds__(64) shuffle_between(int *data) {
  __shared__ int row[64];
  const int t = threadIdx.x;
  row[t] = data[t];
  __syncthreads();
  row[t] = __shfl_xor_sync(~0u, row[t ^ 1], 2);
  __syncthreads();
  data[t] = row[63 - t];
}

int main(int argc, char **argv) {
  RUN(unordered, 128, 4);
  RUN(ordered, 128, 4);
  RUN(butterfly, 128);
  RUN(butterfly_in_two_steps, 128);
}
