// `tile` is aligned for int4 only because it comes first. It stays, so whatever is put in front of
// it must be a multiple of 16 bytes.
// EXPECT aligned_by_position = 2064
// BEFORE aligned_by_position = 3080
// REASON aligned_by_position = tile: .*smemfold: keep
#include "case.h"

__global__ void aligned_by_position(const int* in, int* out) {
  __shared__ int tile[256];  // smemfold: keep
  __shared__ int a[257], b[257];
  const int t = threadIdx.x;
  if (t < 64) reinterpret_cast<int4*>(tile)[t] = reinterpret_cast<const int4*>(in)[t];
  a[t] = in[gid()];
  __syncthreads();
  const int v = a[255 - t];
  __syncthreads();
  b[t] = v;
  __syncthreads();
  out[gid()] = b[t ^ 64] + tile[t ^ 32];
}

int main() { RUN(aligned_by_position, 4, 256); }
