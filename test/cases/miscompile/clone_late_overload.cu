// In `step`, `apply` can only be the overload that is declared before it, which adds 1111. In a
// template copy of `step`, the lambda would be a dependent type, and argument-dependent lookup
// would find the later overload, which adds 2222.
// BEFORE small_first = 6144
// BEFORE large_first = 10240
// PTX \b1111\b
// PTX-NOT \b2222\b
#include "case.h"

template <class Function>
__device__ int apply(Function function, long value) { return function(value) + 1111; }

__device__ int step(int v) {
  __shared__ int tile[512];
  tile[threadIdx.x] = apply([](int x) { return 2 * x; }, v);
  __syncthreads();
  v = tile[255 - threadIdx.x];
  __syncthreads();
  return v;
}

template <class Function>
__device__ int apply(Function function, int value) { return function(value) + 2222; }

__global__ void small_first(const int* in, int* out) {
  __shared__ int a[1024];
  const int t = threadIdx.x;
  a[t] = step(in[gid()]);
  __syncthreads();
  out[gid()] = a[t ^ 64];
}

__global__ void large_first(const int* in, int* out) {
  __shared__ int c[2048];
  const int t = threadIdx.x;
  c[t] = step(in[gid()]);
  __syncthreads();
  out[gid()] = c[t ^ 32];
}

int main() {
  RUN(small_first, 4, 256);
  RUN(large_first, 4, 256);
}
