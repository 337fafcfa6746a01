// A system header's macro prints the name of `step`, which a clone would change.
// BEFORE small_first = 6144
// BEFORE large_first = 10240
// REWRITE-NOT step_smemfold[0-9]
// ORIGINAL does-not-run
#include <cassert>
#include <cstdio>
__device__ int step(int v) {
  __shared__ int tile[512];
  tile[threadIdx.x] = v;
  __syncthreads();
  v = tile[255 - threadIdx.x];
  __syncthreads();
  printf("%s: %d\n", __ASSERT_FUNCTION, v);
  return v;
}
__global__ void small_first(const int* in, int* out) {
  __shared__ int a[1024];
  const int t = threadIdx.x;
  a[t] = step(in[t]);
  __syncthreads();
  out[t] = a[t ^ 64];
}
__global__ void large_first(const int* in, int* out) {
  __shared__ int c[2048];
  const int t = threadIdx.x;
  c[t] = step(in[t]);
  __syncthreads();
  out[t] = c[t ^ 32];
}
