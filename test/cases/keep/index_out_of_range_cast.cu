// The GPU clamps a float that is out of range, so `a[0]` is read after `b` is written.
// EXPECT index_out_of_range_cast = 2048
// BEFORE index_out_of_range_cast = 2048
// REASON index_out_of_range_cast = concurrent a b
#include "case.h"

__device__ unsigned bin(float value) { return static_cast<unsigned>(value); }

__global__ void index_out_of_range_cast(const int* in, int* out) {
  __shared__ int a[256], b[256];
  const int t = threadIdx.x;
  a[t] = in[gid() + 16];
  __syncthreads();
  const int v = a[255 - t];
  __syncthreads();
  b[t] = v;
  __syncthreads();
  out[gid()] = b[t ^ 64] + a[bin(-1.f)];
}

int main() { RUN(index_out_of_range_cast, 4, 256); }
