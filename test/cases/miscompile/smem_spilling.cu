// enable_smem_spilling makes ptxas add spill slots to the kernel's static shared memory.
// BEFORE smem_spilling = 19456
// EXPECT unrelated = 1024
// BEFORE unrelated = 2048
#include "case.h"

__global__ void __launch_bounds__(256, 8) smem_spilling(const int* in, int* out) {
  asm volatile(".pragma \"enable_smem_spilling\";");
  __shared__ float first[1024];
  __shared__ float second[1024];
  const int t = threadIdx.x;
  const int trip_count = in[3];
  float values[40];
#pragma unroll
  for (int i = 0; i < 40; ++i) values[i] = in[t + 256 * i];
  first[t] = values[0];
  __syncthreads();
  const float v = first[255 - t];
  __syncthreads();
  for (int iteration = 0; iteration < trip_count; ++iteration) {
#pragma unroll
    for (int i = 0; i < 40; ++i) values[i] = values[i] * v + values[(i + 1) % 40];
  }
  second[t] = values[1];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 40; ++i) out[t + 256 * i] = __float_as_int(values[i] + second[255 - t]);
}

__global__ void unrelated(const int* in, int* out) {
  __shared__ int first[256];
  __shared__ int second[256];
  const int t = threadIdx.x;
  first[t] = in[t];
  __syncthreads();
  const int v = first[255 - t];
  __syncthreads();
  second[t] = v;
  __syncthreads();
  out[t] = second[255 - t];
}

int main() {
  RUN(smem_spilling, 1, 256);
  RUN(unrelated, 1, 256);
}
