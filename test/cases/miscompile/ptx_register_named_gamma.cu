// The two halves of each warp synchronize at different shfl.sync instructions, so a barrier added
// between them would deadlock. The register name `gamma` contains "mma", but the instruction is not
// warp-aligned.
// OPTIONS --add-barriers --block-size 32
// EXPECT ptx_register_named_gamma = 16384
// BEFORE ptx_register_named_gamma = 16384
#include "case.h"

#ifndef REGISTER_NAME
#define REGISTER_NAME "gamma"
#endif

__device__ __forceinline__ int exchange_halves(int value) {
  int result;
  asm volatile("{ .reg .b32 " REGISTER_NAME "; shfl.sync.bfly.b32 " REGISTER_NAME
               ", %1, 16, 31, 0xffffffff; mov.b32 %0, " REGISTER_NAME "; }"
               : "=r"(result)
               : "r"(value));
  return result;
}

__global__ void ptx_register_named_gamma(const int* in, int* out) {
  __shared__ int a[2048];
  __shared__ int b[2048];
  const int t = threadIdx.x;
  a[t] = in[gid()];
  __syncthreads();
  int v = 0;
  if (t % 32 < 16) v = exchange_halves(t);
  v += a[255 - t];
  b[t] = v + t;
  if (t % 32 >= 16) v += exchange_halves(t + 1);
  __syncthreads();
  out[gid()] = b[t ^ 64] + v;
}

int main() { RUN(ptx_register_named_gamma, 4, 256); }
