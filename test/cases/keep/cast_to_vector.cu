// Only the order of their declarations aligns `tile` and `table` for the vector stores. Packed
// without padding, into 2064 bytes, one of them would be misaligned.
// EXPECT cast_to_vector = 2068
// BEFORE cast_to_vector = 3092
// REASON cast_to_vector = concurrent table tile
// REASON cast_to_vector = concurrent b table
#include "case.h"

__global__ void cast_to_vector(const int* in, int* out) {
  __shared__ int tile[257];
  __shared__ int b[259];
  __shared__ int table[257];
  const int t = threadIdx.x;
  if (t < 64) {
    reinterpret_cast<int4*>(tile)[t] = reinterpret_cast<const int4*>(in)[gid()];
    *reinterpret_cast<int4*>(&table[4 * t]) = make_int4(t, 2 * t, 3 * t, 4 * t);
  }
  __syncthreads();
  const int v = tile[255 - t];
  __syncthreads();

  b[t] = v;
  __syncthreads();
  out[gid()] = b[t ^ 64] + table[t ^ 32];
}

int main() { RUN(cast_to_vector, 4, 256); }
