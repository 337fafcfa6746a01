// Only Clang takes the #if, whose body is a macro call. nvcc compiles no barrier between the read
// of `a` and the write of `b`.
// EXPECT conditional_macro_call = 2048
// BEFORE conditional_macro_call = 2048
#include "case.h"

#define BLOCK_SYNC() __syncthreads()

__global__ void conditional_macro_call(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  const int t = threadIdx.x;
  a[t] = in[gid()];
  __syncthreads();
  const int v = a[late(in, 255 - t)];
#if __has_builtin(__builtin_nontemporal_load)
  BLOCK_SYNC();
#endif
  b[t] = v + t + 1;
  __syncthreads();
  out[gid()] = b[t ^ 64];
}

int main() { RUN(conditional_macro_call, 4, 256); }
