// `tile` is read as vectors behind a function pointer, so the buffer beside it is padded to 16 bytes.
// EXPECT aligned_after_escape = 2064
// BEFORE aligned_after_escape = 3088
// REASON aligned_after_escape = tile: .*recursive
#include "case.h"

__device__ __noinline__ int sum_of_four(const int* p) {
  const int4 v = reinterpret_cast<const int4*>(p)[threadIdx.x / 4];
  return v.x + v.y + v.z + v.w;
}
__device__ __noinline__ int own(const int* p) { return p[threadIdx.x]; }

__global__ void aligned_after_escape(const int* in, int* out) {
  __shared__ int tile[256], a[257], b[259];
  const int t = threadIdx.x;
  int (*read)(const int*) = in[1] ? sum_of_four : own;
  tile[t] = in[gid()];
  a[t] = 7 * t;
  __syncthreads();
  const int v = a[t ^ 64];
  __syncthreads();
  b[t] = v;
  __syncthreads();
  out[gid()] = b[t ^ 32] + read(tile);
}

int main() { RUN(aligned_after_escape, 4, 256); }
