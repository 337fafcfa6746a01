// The brace that the first asm opens is closed by the second, which uses its register.
// EXPECT ptx_scope_left_open = 2048
// BEFORE ptx_scope_left_open = 2048
// REASON ptx_scope_left_open = a: .*PTX
#include "case.h"

__global__ void ptx_scope_left_open(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  const int t = threadIdx.x;
  a[t] = in[gid()];
  __syncthreads();
  const int v = a[255 - t];
  __syncthreads();

  b[t] = 3 * v;
  __syncthreads();
  int w;
  asm volatile("{ .reg .u64 q; cvta.to.shared.u64 q, %0;" ::"l"(a + t) : "memory");
  asm volatile("ld.shared.u32 %0, [q]; }" : "=r"(w)::"memory");
  out[gid()] = w + b[t ^ 64];
}

int main() { RUN(ptx_scope_left_open, 4, 256); }
