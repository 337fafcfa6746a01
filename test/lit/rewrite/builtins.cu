// Clang's stand-ins for nvcc's built-ins hide neither an order of evaluation nor a block shape.

// RUN: smemfold report --format json %s -- -std=c++14 -arch=sm_90 > %t.json
// RUN: %python -c 'import json, sys; [print(k["name"], k["bytes_after"], k.get("block_size")) \
// RUN:   for k in json.load(sys.stdin)["kernels"]]' < %t.json | FileCheck %s

__device__ int exchange(int value) {
  __shared__ int second[256];
  __syncthreads();
  second[threadIdx.x] = value;
  __syncthreads();
  return second[threadIdx.x ^ 1];
}

// CHECK-DAG: unordered(int*) 2048
__global__ void unordered(int *p) {
  __shared__ int first[256];
  first[threadIdx.x] = *p;
  __syncthreads();
  __nv_atomic_fetch_or(p + first[threadIdx.x ^ 2], exchange(1), __NV_ATOMIC_RELAXED,
                       __NV_THREAD_SCOPE_DEVICE);
}

// CHECK-DAG: shaped<4>(int*) 1024 {{.*}}128
template <int Rows> __global__ void __block_size__((32, Rows, 1), (2, 1, 1)) shaped(int *p) {
  __shared__ int tile[256];
  tile[threadIdx.y * 32 + threadIdx.x] = *p;
  __syncthreads();
  *p = tile[p[1]];
}

void launch_kernel(int *p) { shaped<4><<<4, 1>>>(p); }
