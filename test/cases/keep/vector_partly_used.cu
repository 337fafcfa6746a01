// The first member of each vector is unused, and nvcc may load all four even so. `tile` and `table`
// need 16-byte alignment, which costs padding.
// EXPECT vector_partly_used = 2068
// BEFORE vector_partly_used = 3092
// REASON vector_partly_used = concurrent table tile
// REASON vector_partly_used = concurrent b table
#include "case.h"

__device__ int rest(const int* four) {
  const int4 v = *reinterpret_cast<const int4*>(four);
  return v.y + v.z + v.w;
}

__global__ void vector_partly_used(const int* in, int* out) {
  __shared__ int tile[257];
  __shared__ int b[259];
  __shared__ int table[257];
  const int t = threadIdx.x;
  tile[t] = in[gid()];
  table[t] = 3 * t;
  __syncthreads();
  const int v = rest(tile + 4 * (t % 64));
  __syncthreads();

  b[t] = v;
  __syncthreads();
  out[gid()] = b[t ^ 64] + rest(table + 4 * (t / 4));
}

int main() { RUN(vector_partly_used, 4, 256); }
