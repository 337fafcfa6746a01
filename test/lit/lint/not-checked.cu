// Without a counterexample lint reports nothing, and the report lists the unchecked code.

// RUN: smemfold lint --checks=reuse-race,bank-conflict %s -- -arch=sm_90
// RUN: smemfold report %s -- -arch=sm_90 | FileCheck %s
// RUN: smemfold report --block-size=32x32 %s -- -arch=sm_90 | FileCheck %s --check-prefix=SHAPE

// CHECK-DAG: races and bank conflicts: the block's shape is unknown; give --block-size
// SHAPE-DAG: 32-way bank conflict reading 'tile'
// SHAPE-DAG: the padding costs 128 bytes and no occupancy
__global__ void unknown_shape(int *data) {
  __shared__ int tile[32][32];
  tile[threadIdx.y][threadIdx.x] = data[32 * threadIdx.y + threadIdx.x];
  __syncthreads();
  int mirrored = tile[threadIdx.x][threadIdx.y];
  __syncthreads();
  tile[threadIdx.y][threadIdx.x] = mirrored;
  __syncthreads();
  data[32 * threadIdx.y + threadIdx.x] = tile[threadIdx.y][31 - threadIdx.x];
}

__global__ void __launch_bounds__(256) gather(int *data, const int *from) {
  __shared__ int row[256];
  row[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  // CHECK-DAG: :[[@LINE+1]]{{.*}}accesses to 'row' whose address or condition depends on data
  row[threadIdx.x] = row[from[threadIdx.x]];
  __syncthreads();
  data[threadIdx.x] = row[255 - threadIdx.x];
}
