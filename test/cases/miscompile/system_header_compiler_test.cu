// A system header tests __clang__, and under nvcc its `portable_sync` is not a block-wide barrier.
// EXPECT system_header_compiler_test = 2048
// BEFORE system_header_compiler_test = 2048
// FLAGS -isystem sysroot/include
#include "case.h"

// A computed include is not a project header, like one under /usr/include.
#define SYNC_HEADER <portable_sync.h>
#include SYNC_HEADER

__global__ void system_header_compiler_test(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  const int t = threadIdx.x;
  a[t] = in[gid()];
  __syncthreads();
  const int v = a[late(in, 255 - t)];
  portable_sync();
  b[t] = v + t + 1;
  __syncthreads();
  out[gid()] = b[t ^ 64];
}

int main() { RUN(system_header_compiler_test, 4, 256); }
