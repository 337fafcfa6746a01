// RUN: cd %S
// RUN: smemfold report formats.cu -- -arch=sm_90 | FileCheck %s
// RUN: smemfold report --why first,second --format markdown formats.cu -- -arch=sm_90 \
// RUN:   | FileCheck %s --check-prefix=WHY
// RUN: smemfold report --format json -o %t.json formats.cu -- -arch=sm_90
// RUN: %python %S/Inputs/validate.py %S/../../../docs/report.schema.json %t.json

// CHECK: smemfold: 1 file, 2 kernels with static shared memory, 1 smaller when folded
// CHECK: Folding shrinks 1 kernel and raises blocks per SM for 1
// CHECK: Added barriers would shrink 1 kernel

template <bool Separated> __global__ void __launch_bounds__(64) reverse(float *data) {
  __shared__ float first[4096], second[4096];
  first[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  float value = first[63 - threadIdx.x];
  if constexpr (Separated)
    __syncthreads();
  second[threadIdx.x] = value * value;
  __syncthreads();
  data[threadIdx.x] = second[63 - threadIdx.x];
}
template __global__ void reverse<true>(float *);
template __global__ void reverse<false>(float *);

// CHECK-LABEL: reverse<true> [sm_90] at formats.cu:12
// CHECK-NEXT: 32768 -> 16384 bytes; the lower bound is 16384
// CHECK-NEXT: Blocks per SM: 6 -> 13, limited by shared memory. Saving 768 more bytes
// CHECK-NEXT: 64 threads (from launch bounds)
// CHECK: A first 16384 0 formats.cu:13
// CHECK: |{{A+}}| from the start
// CHECK: |{{B+}}| after formats.cu:18
// CHECK: formats.cu:18:5: this barrier separates 'first' and 'second'

// CHECK-LABEL: reverse<false> [sm_90]
// CHECK: With --add-barriers: 16384 bytes, and 13 blocks per SM.
// CHECK: Conflicts between variables
// CHECK-DAG: formats.cu:16:{{[0-9]+}}: 'first' is read here
// CHECK-DAG: formats.cu:19:{{[0-9]+}}: 'second' is written here

// WHY-DAG: - 'first' and 'second' overlap
// WHY-DAG: - 'first' and 'second' do not overlap
