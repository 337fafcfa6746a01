// nvcc goes on after a function that ends without its `return`, and then `a` is read again.
// EXPECT missing_return = 2048
// BEFORE missing_return = 2048
// REASON missing_return = live a b
#include "case.h"

#pragma nv_diag_suppress implicit_return_from_non_void_function

struct Status {
  __device__ ~Status() {}
};

__device__ Status publish(int* out, int value) { out[4096 + gid()] = value; }

__global__ void missing_return(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  const int t = threadIdx.x;
  a[t] = in[gid()];
  __syncthreads();
  const int v = a[t ^ 64];
  __syncthreads();

  b[t] = 3 * v;
  __syncthreads();
  publish(out, b[255 - t]);
  __syncthreads();
  out[gid()] = a[t ^ 32];
}

int main() { RUN(missing_return, 4, 256); }
