// RUN: smemfold rewrite --dump-stage=inline,graph,plan,ptx %s -o %t.cu -- -arch=sm_90 | FileCheck %s

// CHECK: *** kernel ***
// CHECK: define {{.*}} @kernel{{.*}}(
// CHECK: *** graph of kernel ***
// CHECK-DAG: {{first -- total|total -- first}}
// CHECK-DAG: {{second -- total|total -- second}}
// CHECK-NOT: --
// CHECK: *** plan of kernel ***
// CHECK: first: offset [[OFFSET:[0-9]+]], size 256
// CHECK: second: offset [[OFFSET]], size 256
// CHECK: *** compute_90 ***
// CHECK: .entry kernel(
extern "C" __global__ void kernel(int *data) {
  __shared__ int first[64], second[64], total[64];
  total[threadIdx.x] = first[threadIdx.x] = *data;
  __syncthreads();
  int value = first[threadIdx.x ^ 1];
  __syncthreads();
  second[threadIdx.x] = value;
  __syncthreads();
  data[threadIdx.x] = second[threadIdx.x ^ 2] + total[threadIdx.x ^ 3];
}
