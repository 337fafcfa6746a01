// A file with no static shared memory is checked too, and a rotation by a parameter hides no race.

// RUN: %exits 1 smemfold lint %s -- -arch=sm_90 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// RUN: smemfold report %s -- -arch=sm_90 | FileCheck %s --check-prefix=REPORT

// REPORT: can overwrite byte {{[0-9]+}} of 'pool'

#include "Inputs/program.h"

__global__ void rotate(int *data, unsigned by) {
  extern __shared__ int pool[];
  pool[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  int value = pool[(threadIdx.x + 64 + by) % 256];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread {{.*}} of 'pool' {{.*}}[smemfold-reuse-race]
  pool[threadIdx.x] = value;
  __syncthreads();
  data[threadIdx.x] = pool[255 - threadIdx.x];
}

// With `width` at most 32, a thread reads only what its own warp writes.
__global__ void within_rows(int *data, unsigned width) {
  extern __shared__ int pool[];
  pool[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  int first = pool[threadIdx.x / width * width];
  __syncwarp();
  pool[threadIdx.x] = first;
  __syncthreads();
  data[threadIdx.x] = pool[255 - threadIdx.x];
}

int main(int argc, char **argv) {
  RUN_GRID(rotate, 1, 256, 1024, 3);
  RUN_GRID(within_rows, 1, 256, 1024, 8);
}
