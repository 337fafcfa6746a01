// Flipping bits of an address stays inside `tile` only because nvcc puts it first. Its offset must
// remain a multiple of 128, so it cannot go right behind `table`.
// EXPECT swizzled_address = 2096
// BEFORE swizzled_address = 3120
// REASON swizzled_address = concurrent table tile
// REASON swizzled_address = concurrent b table
#include "case.h"

__global__ void swizzled_address(const int* in, int* out) {
  __shared__ int tile[256];
  __shared__ int table[268];
  __shared__ int b[256];
  const int t = threadIdx.x;
  const size_t own = __cvta_generic_to_shared(&tile[t]);
  *static_cast<int*>(__cvta_shared_to_generic(own ^ (t >> 5 & 7) << 4)) = in[gid()];
  table[t] = t;
  __syncthreads();
  const int v = tile[255 - t];
  __syncthreads();

  b[t] = v;
  __syncthreads();
  out[gid()] = b[t ^ 64] + table[t ^ 32];
}

int main() { RUN(swizzled_address, 4, 256); }
