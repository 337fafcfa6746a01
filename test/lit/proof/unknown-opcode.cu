// An instruction that cannot be lifted costs its kernel the fold, and is named. Here the cause is
// an operand that the parser does not evaluate.

// RUN: smemfold nvcc -ptx -arch=sm_90 %s -o %t.ptx 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=PTX < %t.ptx
// CHECK: 'kernel(int*)' is not folded: {{.*}} cannot be lifted: 'cvta.to.global.u64'
// PTX-NOT: buffer

__global__ void kernel(int *data) {
  __shared__ int a[64], b[64];
  a[threadIdx.x] = *data;
  __syncthreads();
  int value = a[threadIdx.x ^ 1];
  __syncthreads();
  b[threadIdx.x] = value;
  __syncthreads();
  asm volatile("cvta.to.global.u64 %0, 1 < 2 ? 0 : 8;" : "=l"(data));
  data[threadIdx.x] = b[threadIdx.x ^ 1];
}
