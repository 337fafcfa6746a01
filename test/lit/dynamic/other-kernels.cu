// A dynamic buffer's alignment does not round up the other kernels of the file.

// DEFINE: %{compile} = smemfold --strict --allow-dynamic nvcc -arch=sm_90 -Xptxas -v -cubin %s -o %t.cubin
// RUN: %{compile} -DCOUNT=8 2>&1 | FileCheck %s -DBYTES=32
// RUN: %{compile} -DCOUNT=3 2>&1 | FileCheck %s -DBYTES=12
// CHECK: entry function 'small'
// CHECK: Used
// CHECK-SAME: , [[BYTES]] bytes smem

extern "C" __global__ void big(int *p) {
  __shared__ __align__(512) int tile[15000];
  tile[threadIdx.x] = *p;
  __syncthreads();
  *p = tile[p[1]];
}

extern "C" __global__ void small(int *p) {
  __shared__ int values[COUNT];
  values[threadIdx.x] = *p;
  __syncthreads();
  *p = values[p[1]];
}
