#pragma once

inline int is_less(int a, unsigned b) { return a < b; }

__device__ inline int step(int v) {
  __shared__ int a[256], b[256];
  const int t = threadIdx.x;
  a[t] = v;
  __syncthreads();
  v = a[255 - t];
  __syncthreads();
  b[t] = v;
  __syncthreads();
  return b[t ^ 1];
}
