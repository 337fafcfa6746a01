// `.loc` and `.file` end at the newline, not at a semicolon. The load after the directive reads `a`
// after `b` is written.
// EXPECT ptx_loc_directive = 2048
// BEFORE ptx_loc_directive = 2048
// FLAGS -lineinfo
#include "case.h"

__global__ void ptx_loc_directive(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  const int t = threadIdx.x;
  a[t] = in[gid()];
  __syncthreads();
  int v = a[255 - t];
  __syncthreads();
  b[t] = v + t;
  __syncthreads();
  const unsigned address = __cvta_generic_to_shared(&a[t ^ 32]);
  asm volatile(".loc 1 20 3\n\tld.shared.b32 %0, [%1];" : "=r"(v) : "r"(address) : "memory");
  out[gid()] = b[t ^ 64] + 3 * v;
}

int main() { RUN(ptx_loc_directive, 4, 256); }
