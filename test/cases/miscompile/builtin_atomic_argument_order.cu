// With -std=c++14, nvcc evaluates the value argument of __nv_atomic_fetch_add before the address.
// The result is the same in either order, but in nvcc's order `a` is read after `b` is written.
// EXPECT builtin_atomic_argument_order = 2048
// BEFORE builtin_atomic_argument_order = 2048
// FLAGS -std=c++14
#include "case.h"

__device__ int exchange(int v) {
  __shared__ int b[256];
  __syncthreads();
  b[threadIdx.x] = v;
  __syncthreads();
  return b[threadIdx.x ^ 64];
}

__global__ void builtin_atomic_argument_order(const int* in, int* out) {
  __shared__ int a[256];
  const int t = threadIdx.x;
  a[t] = in[gid()];
  __syncthreads();
  __nv_atomic_fetch_add(out + a[255 - t], exchange(t + 1), __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
}

int main() { RUN(builtin_atomic_argument_order, 4, 256); }
