// At one address, nvcc would take the two calls for one.
// EXPECT const_function = 2048
// BEFORE const_function = 2048
// REASON const_function = a: .*barrier
#include "case.h"

__device__ __noinline__ __attribute__((const)) int get(const int* from, int i) { return from[i]; }

__global__ void const_function(const int* in, int* out) {
  __shared__ int a[256], b[256];
  const int t = threadIdx.x;
  a[t] = in[gid()];
  __syncthreads();
  const int v = get(a, t ^ 64);
  __syncthreads();
  b[t] = v + 1;
  __syncthreads();
  out[gid()] = get(b, t ^ 64);
}

int main() { RUN(const_function, 4, 256); }
