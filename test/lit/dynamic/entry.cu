// A kernel checks its launch on entry, even under NDEBUG. Its buffer goes behind any
// `extern __shared__` that it could use, which under -rdc may be in another file.

// DEFINE: %{flags} = -arch=sm_90 -DNDEBUG
// DEFINE: %{ptx} = smemfold rewrite --strict --allow-dynamic %s -o %t.cu -- %{flags} \
// DEFINE:   && nvcc %{flags} -ptx %t.cu -o -
// RUN: %{ptx} | FileCheck %s --check-prefixes=CHECK,WHOLE
// REDEFINE: %{flags} = -arch=sm_90 -rdc=true
// RUN: %{ptx} | FileCheck %s --check-prefixes=CHECK,RDC

// CHECK: .extern .shared .align 16 .b8 smemfold_dynamic[]

// CHECK-LABEL: .entry alone
// CHECK:       %dynamic_smem_size
// WHOLE-NOT:   , 77;
// RDC:         , 77;
// CHECK:       __assertfail
extern "C" __global__ void alone(float* data) {
  __shared__ float tile[15000];
  tile[threadIdx.x] = *data;
  __syncthreads();
  *data = tile[int(data[1])];
}

// CHECK-LABEL: .entry beside
// CHECK:       %dynamic_smem_size
// CHECK-DAG:   , 77;
// CHECK-DAG:   __assertfail
// CHECK-DAG:   and.b32 {{.*}}, -256;
extern "C" __global__ void beside(float* data) {
  extern __shared__ float own[];
  __shared__ __align__(256) float tile[15000];
  own[threadIdx.x] = tile[threadIdx.x] = *data;
  __syncthreads();
  *data = tile[int(data[1])] + own[int(data[2])];
}
