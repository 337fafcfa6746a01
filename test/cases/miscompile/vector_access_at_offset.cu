// Under nvcc `row` starts at byte 8, so `row + 2` is aligned to 16 bytes. Aligning `row` itself to
// 16 bytes would misalign the int4 load.
// BEFORE vector_access_at_offset = 5136
// ALIGN vector_access_at_offset = row + 8 to 16
#include "case.h"

__global__ void vector_access_at_offset(const int* in, int* out) {
  __shared__ int bounds[2];
  __shared__ int row[2 + 1024];
  __shared__ int other[256];
  const int t = threadIdx.x;
  if (t < 2) bounds[t] = in[gid()];
  for (int i = t; i < 1026; i += 256) row[i] = in[i];
  __syncthreads();
  const int4 v = reinterpret_cast<const int4*>(row + 2)[255 - t];
  const int bound = bounds[t & 1];
  __syncthreads();
  other[t] = v.x + v.y + v.z + v.w + bound;
  __syncthreads();
  out[gid()] = other[t ^ 64];
}

int main() { RUN(vector_access_at_offset, 4, 256); }
