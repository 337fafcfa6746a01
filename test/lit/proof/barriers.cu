// Only nvcc makes half of the threads skip the statements between which a barrier would go.

// RUN: smemfold verify --add-barriers %s -- -arch=sm_90 | FileCheck %s
// CHECK-DAG: kernel<false>(int*) [sm_90]{{[[:space:]]+}}shared bytes 32768 -> 16384
// CHECK-DAG: kernel<true>(int*) [sm_90]{{[[:space:]]+}}shared bytes 32768 -> 32768

template <bool Differs> __global__ void kernel(int *data) {
  __shared__ int a[4096], b[4096];
  a[threadIdx.x] = *data;
  __syncthreads();
  if (!Differs || sizeof(long double) != 16 || threadIdx.x % 2) {
    int value = a[threadIdx.x ^ 1];
    b[threadIdx.x] = value;
  }
  __syncthreads();
  data[threadIdx.x] = b[threadIdx.x | 1];
}
template __global__ void kernel<false>(int *);
template __global__ void kernel<true>(int *);
