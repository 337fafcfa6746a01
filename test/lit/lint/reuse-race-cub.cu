// One TempStorage for two collectives. gpu-hazards runs these under racecheck.

// RUN: %exits 1 smemfold lint --checks=reuse-race,same-storage,bank-conflict %s -- -arch=sm_90 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

#include "Inputs/program.h"
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

using Load = cub::BlockLoad<int, 128, 4, cub::BLOCK_LOAD_TRANSPOSE>;
using Reduce = cub::BlockReduce<int, 128>;
using Scan = cub::BlockScan<int, 128, cub::BLOCK_SCAN_WARP_SCANS>;

__global__ void reduce_twice(int *data) {
  __shared__ Reduce::TempStorage storage;
  int first = Reduce(storage).Sum(data[threadIdx.x]);
  int second = Reduce(storage).Sum(data[threadIdx.x + 128]);
  // CHECK: :[[@LINE-1]]:{{.*}} warning: thread 32 can overwrite byte {{[0-9]+}} of 'storage' before thread 0 has read it
  // CHECK-NEXT: :[[@LINE-3]]:{{.*}} note: thread 0 reads it here
  if (threadIdx.x == 0) data[1024] = first * second;
}

__global__ void reduce_twice_apart(int *data) {
  __shared__ Reduce::TempStorage storage;
  int first = Reduce(storage).Sum(data[threadIdx.x]);
  __syncthreads();
  int second = Reduce(storage).Sum(data[threadIdx.x + 128]);
  if (threadIdx.x == 0) data[1024] = first * second;
}

__global__ void reduce_in_two_storages(int *data) {
  __shared__ Reduce::TempStorage one, other;
  int first = Reduce(one).Sum(data[threadIdx.x]);
  int second = Reduce(other).Sum(data[threadIdx.x + 128]);
  if (threadIdx.x == 0) data[1024] = first * second;
}

__global__ void scan_in_a_loop(int *data, int rows) {
  __shared__ Scan::TempStorage storage;
  for (int row = 0; row < rows; ++row) {
    int &value = data[128 * row + threadIdx.x];
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} of 'storage' in the next iteration of the loop before thread
    Scan(storage).InclusiveSum(value, value);
  }
}

union Stages {
  Load::TempStorage load;
  Scan::TempStorage scan;
};

__global__ void load_then_scan(int *data) {
  __shared__ Stages stages;
  int items[4];
  Load(stages.load).Load(data, items);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} of 'stages' before thread
  Scan(stages.scan).InclusiveSum(items, items);
  data[1024 + threadIdx.x] = items[0] ^ items[3];
}

__global__ void load_then_scan_apart(int *data) {
  __shared__ Stages stages;
  int items[4];
  Load(stages.load).Load(data, items);
  __syncthreads();
  Scan(stages.scan).InclusiveSum(items, items);
  data[1024 + threadIdx.x] = items[0] ^ items[3];
}

int main(int argc, char **argv) {
  RUN(reduce_twice, 128);
  RUN(reduce_twice_apart, 128);
  RUN(reduce_in_two_storages, 128);
  RUN(scan_in_a_loop, 128, 4);
  RUN(load_then_scan, 128);
  RUN(load_then_scan_apart, 128);
}
