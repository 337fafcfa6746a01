// Only a check reads `a` again. If `b` took its bytes, the check would fail.
// EXPECT read_by_assert = 2048
// BEFORE read_by_assert = 2048
// EXPECT read_by_switch = 2048
// BEFORE read_by_switch = 2048
// REASON read_by_assert = live a b
// REASON read_by_switch = live a b
#include <cassert>

#include "case.h"

__device__ int two_phases(const int* in, int* a, int* b) {
  const int t = threadIdx.x;
  a[t] = t & 1;
  __syncthreads();
  int v = a[t ^ 64];
  __syncthreads();

  b[t] = 2 + in[gid()];
  __syncthreads();
  v += b[t ^ 64];
  __syncthreads();
  return v;
}

__global__ void read_by_assert(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  out[gid()] = two_phases(in, a, b);
  assert(a[threadIdx.x ^ 32] < 2);
}

__global__ void read_by_switch(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  out[gid()] = two_phases(in, a, b);
  switch (a[threadIdx.x ^ 32]) {
    case 0:
    case 1:
      break;
    default:
      __trap();
  }
}

int main() {
  RUN(read_by_assert, 4, 256);
  RUN(read_by_switch, 4, 256);
}
