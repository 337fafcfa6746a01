// `a` and `b` can overlap only if SKIP_BARRIER is undefined. If the file is rewritten without the
// macro and compiled with it, the result must be safe or fail to compile.
// EXPECT rewrite_other_define = 2048
// BEFORE rewrite_other_define = 2048
// COMPILE-FLAGS -DSKIP_BARRIER
#include "case.h"

__global__ void rewrite_other_define(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  const int t = threadIdx.x;
  a[t] = in[gid()];
  __syncthreads();
  const int v = a[late(in, 255 - t)];
#ifndef SKIP_BARRIER
  __syncthreads();
#endif
  b[t] = v + t + 1;
  __syncthreads();
  out[gid()] = b[t ^ 64];
}

int main() { RUN(rewrite_other_define, 4, 256); }
