// `sizeof(long double)` is 16 in nvcc's device code and 8 in Clang's. Each kernel but `agreed`
// is safe to fold only as Clang reads it.

// RUN: smemfold report --all --no-occupancy --format json %s -- -arch=sm_90 > %t.json
// RUN: %python %S/Inputs/summarise.py %t.json | FileCheck %s
// RUN: smemfold verify --unsafe-skip-ptx-proof %s -- -arch=sm_90 | FileCheck %s --check-prefix=CLANG
// CLANG-DAG: missing_barrier(int*) [sm_90]{{[[:space:]]+}}shared bytes 512 -> 256
// CLANG-DAG: narrower_guard(int*, int) [sm_90]{{[[:space:]]+}}shared bytes 512 -> 256

constexpr bool is_nvcc = sizeof(long double) == 16;

#define USE(array)                                                                                 \
  array[threadIdx.x] = *data;                                                                      \
  __syncthreads();                                                                                 \
  data[threadIdx.x] = array[threadIdx.x ^ 1];

// A macro that the compilers define differently, and that no kernel uses, costs nothing.
#ifdef __has_feature
#define UNUSED 1
#endif

// CHECK-DAG: agreed: 512 -> 256
__global__ void agreed(int *data) {
  __shared__ int a[64], b[64];
  USE(a) __syncthreads();
  USE(b)
}

// CHECK-DAG: missing_barrier: 512 -> 512; as nvcc compiles it, 'a' and 'b' can be in use at once
__global__ void missing_barrier(int *data) {
  __shared__ int a[64], b[64];
  USE(a) if (!is_nvcc) __syncthreads();
  USE(b)
}

// CHECK-DAG: narrower_guard: 512 -> 512; as nvcc compiles it, 'a' holds data while 'b' is written
__global__ void narrower_guard(int *data, int count) {
  __shared__ int a[64], b[64];
  for (int i = 0; i < count; ++i) {
    if (!is_nvcc || i == 0)
      a[threadIdx.x] = *data;
    __syncthreads();
    data[threadIdx.x] = a[threadIdx.x ^ 1];
    __syncthreads();
    USE(b) __syncthreads();
  }
}

// The last read is not edited, so it would see storage that nothing writes.
// CHECK-DAG: unedited_use: 512 -> 512; {{.*}}nvcc compiles a use of it that Clang does not
__global__ void unedited_use(int *data) {
  __shared__ int a[64], b[64];
  USE(a)
#if !__has_builtin(__builtin_nontemporal_load)
  data[threadIdx.x] += a[threadIdx.x ^ 2];
#endif
  __syncthreads();
  USE(b)
}

// CHECK-DAG: escape: 512 -> 512; as nvcc compiles it, its address is stored in memory
__global__ void escape(int *data, int **pointer) {
  __shared__ int a[64], b[64];
  USE(a) if (is_nvcc) *pointer = a;
  __syncthreads();
  USE(b)
}
