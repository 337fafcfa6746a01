// nvcc's built-in atomics take constants of unnamed types, which Clang only has stand-ins for.
// EXPECT builtin_atomic = 1024
// BEFORE builtin_atomic = 2048
// LEVEL basic
#include "case.h"

__device__ int visits;

__global__ void builtin_atomic(const int* in, int* out) {
  __shared__ int first[256], second[256];
  int t = threadIdx.x;
  __nv_atomic_add(&visits, 1, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_BLOCK);
  first[t] = in[t];
  __syncthreads();
  int v = first[255 - t];
  __syncthreads();
  second[t] = v + 1;
  __syncthreads();
  out[t] = second[t ^ 64];
}

int main() { RUN(builtin_atomic, 1, 256); }
