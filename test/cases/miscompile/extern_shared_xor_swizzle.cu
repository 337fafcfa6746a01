// The static arrays total 256 bytes, so under nvcc `tile` starts on a multiple of 128, which the
// XOR swizzle needs. If they were folded to 160 bytes, the swizzled addresses of `tile` would reach
// into them.
// EXPECT extern_shared_xor_swizzle = 256
// BEFORE extern_shared_xor_swizzle = 256
#include "case.h"

__device__ int* swizzle_address(int* element, int row) {
  const unsigned address = static_cast<unsigned>(__cvta_generic_to_shared(element));
  return static_cast<int*>(__cvta_shared_to_generic(address ^ (row & 7) << 4));
}

__global__ void extern_shared_xor_swizzle(const int* in, int* out) {
  __shared__ int offsets[24];
  __shared__ int scales[40];
  extern __shared__ int tile[];
  const int t = threadIdx.x;
  if (t < 24) offsets[t] = in[gid()];
  __syncthreads();
  const int v = offsets[t % 24] + in[gid()];
  __syncthreads();
  if (t < 40) scales[t] = v;
  __syncthreads();
  *swizzle_address(&tile[t], t / 32 + 3) = v + t;
  __syncthreads();
  const int u = 255 - t;
  out[gid()] = *swizzle_address(&tile[u], u / 32 + 3) * scales[t % 40];
}

int main() { RUN(extern_shared_xor_swizzle, 4, 256, 1024); }
