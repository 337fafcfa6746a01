// The two kernels need different layouts of `step`, whose local enum selects a static counter. Each
// copy of `step` would have its own enum type and counter, but the second kernel must see the
// increments of the first.
// EXPECT small_first = 4096
// BEFORE small_first = 6144
// BEFORE large_first = 10240
// PTX-ONCE \.global \.align .*counters
#include "case.h"

template <class Tag>
__device__ int* get_counters() {
  static int counters[1024];
  return counters;
}

__device__ int step(int v) {
  enum class Tag {};
  __shared__ int tile[512];
  tile[threadIdx.x] = v + ++get_counters<Tag>()[gid()];
  __syncthreads();
  v = tile[255 - threadIdx.x];
  __syncthreads();
  return v;
}

__global__ void small_first(const int* in, int* out) {
  __shared__ int a[1024];
  const int t = threadIdx.x;
  const int v = step(in[gid()]);
  a[t] = v;
  __syncthreads();
  out[gid()] = a[t ^ 64];
}

__global__ void large_first(const int* in, int* out) {
  __shared__ int c[2048];
  const int t = threadIdx.x;
  const int v = step(in[gid()]);
  c[t] = v;
  __syncthreads();
  out[gid()] = c[t ^ 32];
}

int main() {
  RUN(small_first, 4, 256);
  RUN(large_first, 4, 256);
}
