// Two kernels call one reduction helper, and only `folded_caller` can shrink. In the template
// `vector_caller`, `tile` is aligned for its int4 store only while ptxas puts it before `total`.
// BEFORE folded_caller = 1028
// BEFORE vector_caller = 4100
// ALIGN vector_caller = tile + 0 to 16
#include "case.h"

__device__ int block_sum(int v) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, v);
  __syncthreads();
  return total;
}

__global__ void folded_caller(const int* in, int* out) {
  __shared__ int a[256];
  const int t = threadIdx.x;
  const int sum = block_sum(in[gid()]);
  __syncthreads();
  a[t] = sum + t;
  __syncthreads();
  out[gid()] = a[t ^ 64];
}

template <int Size>
__global__ void vector_caller(const int* in, int* out) {
  __shared__ int tile[Size];
  const int t = threadIdx.x;
  const int sum = block_sum(in[gid()]);
  reinterpret_cast<int4*>(tile)[t] = reinterpret_cast<const int4*>(in)[gid()];
  __syncthreads();
  out[gid()] = tile[1023 - t] + sum;
}

int main() {
  RUN(folded_caller, 4, 256);
  RUN(vector_caller<1024>, 4, 256);
}
