// With __block_size__, the launch's second argument must be 1 and the block has 256 threads.
// EXPECT block_size_attribute = 16384
// BEFORE block_size_attribute = 32768
#include "case.h"

__global__ void __block_size__((256, 1, 1), (2, 1, 1)) block_size_attribute(const int* in, int* out) {
  __shared__ int first[4096];
  __shared__ int second[4096];
  const int t = threadIdx.x;
  first[t] = in[t];
  __syncthreads();
  const int v = first[255 - t];
  __syncthreads();
  second[t] = v + 1;
  __syncthreads();
  out[t] = second[255 - t];
}

void launch_kernel(const int* in, int* out) { block_size_attribute<<<4, 1>>>(in, out); }

int main() { RUN(block_size_attribute, 4, 1); }
