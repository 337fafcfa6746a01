// Races from reuse, each followed by race-free variants. gpu-hazards runs them under racecheck.

// RUN: %exits 1 smemfold lint --checks=reuse-race %s -- -arch=sm_90 \
// RUN:   | FileCheck %s --implicit-check-not=warning: --implicit-check-not='also found'

#include "Inputs/program.h"

union Stages {
  int keys[256];
  float weights[256];
};

__global__ void union_members(int *data) {
  __shared__ Stages stages;
  const int t = threadIdx.x;
  stages.keys[t] = data[t];
  __syncthreads();
  int key = stages.keys[255 - t];
  stages.weights[t] = 0.5f * data[t + 256];
  // CHECK: :[[@LINE-1]]:{{[0-9]+}}: warning: thread 255 can overwrite byte 1020 of 'stages' before thread 0 has read it [smemfold-reuse-race]
  // CHECK-NEXT: :[[@LINE-3]]:{{[0-9]+}}: note: thread 0 reads it here
  // CHECK-NEXT: :[[@LINE-3]]:{{[0-9]+}}: note: a __syncthreads() that all threads reach belongs between the two, before this
  __syncthreads();
  data[t] = key + stages.weights[t ^ 32];
}

__global__ void union_members_apart(int *data) {
  __shared__ Stages stages;
  const int t = threadIdx.x;
  stages.keys[t] = data[t];
  __syncthreads();
  int key = stages.keys[255 - t];
  __syncthreads();
  stages.weights[t] = 0.5f * data[t + 256];
  __syncthreads();
  data[t] = key + stages.weights[t ^ 32];
}

__global__ void union_store_first(int *data) {
  __shared__ Stages stages;
  const int t = threadIdx.x;
  stages.keys[t] = data[t];
  __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread 0 can overwrite byte 0 of 'stages' before thread 255 has read it
  stages.weights[t] = 0.5f * data[t + 256];
  int key = stages.keys[255 - t];
  __syncthreads();
  data[t] = key + stages.weights[t ^ 32];
}

__global__ void union_two_stores(int *data) {
  __shared__ Stages stages;
  const int t = threadIdx.x;
  stages.keys[255 - t] = data[t];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread 255 can overwrite byte 1020 of 'stages' while thread 0 writes it
  stages.weights[t] = 0.5f * data[t + 256];
  __syncthreads();
  data[t] = stages.keys[t ^ 1] + stages.weights[t ^ 32];
}

__global__ void union_halves(int *data) {
  __shared__ Stages stages;
  const int t = threadIdx.x;
  stages.keys[t] = data[t];
  __syncthreads();
  int key = stages.keys[t % 128];
  if (t < 128) stages.weights[255 - t] = 0.5f * key;
  __syncthreads();
  data[t] = key + stages.weights[128 + t % 128];
}

template <bool EndsInBarrier> __device__ int block_sum(int value) {
  __shared__ int partial[8];
  value = __reduce_add_sync(~0u, value);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread 32 can overwrite byte 4 of 'partial' before thread 0 has read it
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  int sum = 0;
  for (int warp = 0; warp < blockDim.x / 32; ++warp) sum += partial[warp];
  if (EndsInBarrier) __syncthreads();
  return sum;
}

__global__ void helper_twice(int *data) {
  int first = block_sum<false>(data[threadIdx.x]);
  // CHECK: :[[@LINE+1]]:{{.*}} note: a __syncthreads() that all threads reach belongs
  int second = block_sum<false>(data[threadIdx.x + 256]);
  data[threadIdx.x] = first * second;
}

__global__ void helper_once(int *data) { data[threadIdx.x] = block_sum<false>(data[threadIdx.x]); }

__global__ void helper_ends_in_barrier(int *data) {
  int first = block_sum<true>(data[threadIdx.x]);
  data[threadIdx.x] = first * block_sum<true>(data[threadIdx.x + 256]);
}

__global__ void helper_in_exclusive_modes(int *data, int mode) {
  int sum = 0;
  if (mode == 1) sum = block_sum<false>(data[threadIdx.x]);
  if (mode == 2) sum = block_sum<false>(data[threadIdx.x + 256]);
  data[threadIdx.x] = sum;
}

__global__ void tile_loop(int *data, int tiles) {
  __shared__ int tile[16][16];
  int sum = 0;
  for (int i = 0; i < tiles; ++i) {
    // CHECK: :[[@LINE+1]]:{{.*}} warning: thread (0,2,0) can overwrite byte 128 of 'tile' in the next iteration of the loop before thread (0,0,0) has read it
    tile[threadIdx.y][threadIdx.x] = data[256 * i + 16 * threadIdx.y + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += tile[k][threadIdx.x];
  }
  data[4096 + 16 * threadIdx.y + threadIdx.x] = sum;
}

__global__ void barrier_in_first_trip(int *data, int tiles) {
  __shared__ int tile[256];
  int sum = 0;
  for (int i = 0; i < tiles; ++i) {
    if (i == 0) __syncthreads();
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} of 'tile' in the next iteration of the loop
    tile[threadIdx.x] = data[256 * i + threadIdx.x];
    __syncthreads();
    sum += tile[255 - threadIdx.x];
  }
  data[4096 + threadIdx.x] = sum;
}

__global__ void read_from_second_trip(int *data, int tiles) {
  __shared__ int tile[256];
  int sum = 0;
  for (int i = 0; i < tiles; ++i) {
    if (i > 0) sum += tile[255 - threadIdx.x];
    // CHECK: :[[@LINE+1]]:{{.*}} warning: thread 255 can overwrite byte 1020 of 'tile' before thread 0
    tile[threadIdx.x] = data[256 * i + threadIdx.x];
    __syncthreads();
  }
  data[4096 + threadIdx.x] = sum;
}

// The loop's bound overflows if all three sizes are large.
__global__ void grid_stride(int *data, int images, int height, int width) {
  __shared__ int scale;
  for (int row = blockIdx.x; row < images * (height * width / 32); row += gridDim.x) {
    // CHECK: :[[@LINE+1]]:{{.*}} warning: thread 0 can overwrite byte 0 of 'scale' in the next iteration
    if (threadIdx.x == 0) scale = data[row];
    __syncthreads();
    if (threadIdx.x < height * width) data[4096 + 256 * row + threadIdx.x] *= scale;
  }
}

__global__ void flag_loaded_twice(int *data) {
  __shared__ int row[256];
  const int t = threadIdx.x;
  row[t] = data[t];
  __syncthreads();
  int value = 0;
  if (data[1000]) value = row[255 - t];
  if (!data[1000]) row[t] = t;
  __syncthreads();
  data[t] = value + row[t ^ 64];
}

__global__ void double_buffered(int *data, int tiles) {
  __shared__ int tile[2][256];
  int sum = 0;
  for (int i = 0; i < tiles; ++i) {
    tile[i % 2][threadIdx.x] = data[256 * i + threadIdx.x];
    __syncthreads();
    sum += tile[i % 2][255 - threadIdx.x];
  }
  data[4096 + threadIdx.x] = sum;
}

__global__ void barrier_unless_last(int *data, int tiles) {
  __shared__ int tile[256];
  int sum = 0;
  for (int i = 0; i < tiles; ++i) {
    tile[threadIdx.x] = data[256 * i + threadIdx.x];
    __syncthreads();
    sum += tile[255 - threadIdx.x];
    if (i + 1 < tiles) __syncthreads();
  }
  data[4096 + threadIdx.x] = sum;
}

__global__ void barrier_if_several_trips(int *data) {
  __shared__ int tile[256];
  int sum = 0;
  for (int i = 0; i < data[3]; ++i) {
    tile[threadIdx.x] = data[256 * i + threadIdx.x];
    __syncthreads();
    sum += tile[255 - threadIdx.x];
    if (data[3] > 1) __syncthreads();
  }
  data[4096 + threadIdx.x] = sum;
}

__global__ void last_trip_is_odd(int *data, int pairs) {
  __shared__ int row[256];
  int sum = 0;
  row[threadIdx.x] = data[threadIdx.x];
  for (int i = 0; i < 2 * pairs; ++i) {
    __syncthreads();
    if (i % 2 == 0) sum += row[255 - threadIdx.x];
  }
  row[threadIdx.x] = sum;
  __syncthreads();
  data[threadIdx.x] = row[threadIdx.x ^ 64];
}

__global__ void barrier_in_an_option(int *data, bool smooth) {
  __shared__ int row[256], other[256];
  const int t = threadIdx.x;
  row[t] = data[t];
  __syncthreads();
  int value = row[255 - t];
  if (smooth) {
    other[t] = value;
    __syncthreads();
    value += other[t ^ 32];
  }
  // CHECK: :[[@LINE+2]]:{{.*}} warning: thread 255 can overwrite byte 1020 of 'row'
  // CHECK: :[[@LINE-6]]:{{.*}} note: this condition can lead past a barrier
  row[t] = value;
  __syncthreads();
  data[t] = row[t ^ 64];
}

__global__ void barrier_with_its_read(int *data, int mode) {
  __shared__ int row[256];
  const int t = threadIdx.x;
  row[t] = data[t];
  __syncthreads();
  int value = 0;
  if (mode > 2) value = row[255 - t];
  if (mode > 1) __syncthreads();
  if (data[1000]) value += row[255 - t];
  if (data[1000]) __syncthreads();
  row[t] = value;
  __syncthreads();
  data[t] = row[t ^ 64];
}

__global__ void tree_reduction(int *data) {
  __shared__ int sums[256];
  const int t = threadIdx.x;
  sums[t] = data[t];
  __syncthreads();
  for (int half = 128; half > 0; half /= 2) {
    if (t < half) sums[t] += sums[t + half];
    __syncthreads();
  }
  data[t] = sums[0];
}

__global__ void other_arm(int *data) {
  __shared__ int row[256];
  const int t = threadIdx.x;
  row[t] = data[t];
  __syncthreads();
  // CHECK: :[[@LINE+2]]:{{.*}} warning: thread 128 can overwrite byte 512 of 'row' before thread 0 has read it
  if (t >= 128)
    row[t] = data[t + 256];
  else
    data[t + 512] = row[t + 128];
  __syncthreads();
  data[t] = row[255 - t];
}

__global__ void named_barrier_between(int *data) {
  __shared__ int row[128];
  const int t = threadIdx.x;
  row[t] = data[t];
  __syncthreads();
  if (t < 64) {
    data[t + 512] = row[t + 64];
    asm volatile("bar.sync 1, 128;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 128;" ::: "memory");
    row[t] = data[t + 256];
  }
  __syncthreads();
  data[t] = row[127 - t];
}

__global__ void warp_sync_across_warps(int *data) {
  __shared__ int row[256];
  const int t = threadIdx.x;
  row[t] = data[t];
  __syncthreads();
  int neighbour = row[(t + 1) % 256];
  __syncwarp();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread 32 can overwrite byte 128 of 'row' before thread 31 has read it
  row[t] = neighbour;
  __syncthreads();
  data[t] = row[255 - t];
}

__global__ void warp_sync_within_warps(int *data) {
  __shared__ int row[256];
  const int t = threadIdx.x;
  row[t] = data[t];
  __syncwarp();
  int neighbour = row[t ^ 1];
  __syncwarp();
  row[t] = neighbour;
  __syncthreads();
  data[t] = row[255 - t];
}

__global__ void atomics(int *data) {
  __shared__ int counts[8];
  const int t = threadIdx.x;
  if (t < 8) counts[t] = 0;
  __syncthreads();
  int rank = atomicAdd(&counts[t % 8], 1);
  atomicExch(&counts[7 - t % 8], rank);
  __syncthreads();
  data[t] = counts[t % 8];
}

// The threads that would meet exist only for sizes that take the other path.
__global__ void small_sizes_only(int *data, int size) {
  __shared__ int row[256];
  const int t = threadIdx.x;
  row[t] = data[t];
  __syncthreads();
  if (size <= 32 && t < size) {
    int neighbour = row[(t + 1) % 256];
    __syncwarp(~0u >> (32 - size));
    row[t] = neighbour;
  }
  __syncthreads();
  data[t] = row[255 - t];
}

// Only a count that overruns `ends` would make the threads meet.
__global__ void neighbouring_members(int *data, int count) {
  __shared__ struct {
    int ends[100], starts[101];
  } ranges;
  for (int i = threadIdx.x; i <= count; i += blockDim.x) ranges.starts[i] = data[i];
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += blockDim.x) ranges.ends[i] = ranges.starts[i + 1];
  __syncthreads();
  data[threadIdx.x] = ranges.ends[threadIdx.x % count];
}

__global__ void dynamic_array(int *data) {
  __shared__ int scale;
  extern __shared__ int pool[];
  const int t = threadIdx.x;
  if (t == 0) scale = data[300];
  pool[t] = data[t];
  __syncthreads();
  int mirrored = pool[255 - t];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread 255 can overwrite byte 1020 of 'pool' before thread 0 has read it
  pool[t] = mirrored * scale;
  __syncthreads();
  data[t] = pool[t ^ 32];
}

int main(int argc, char **argv) {
  RUN(union_members, 256);
  RUN(union_members_apart, 256);
  RUN(union_store_first, 256);
  RUN(union_two_stores, 256);
  RUN(union_halves, 256);
  RUN(helper_twice, 256);
  RUN(helper_once, 256);
  RUN(helper_ends_in_barrier, 256);
  RUN(helper_in_exclusive_modes, 256, 2);
  RUN(tile_loop, dim3(16, 16), 4);
  RUN(barrier_in_first_trip, 256, 4);
  RUN(read_from_second_trip, 256, 4);
  RUN(grid_stride, 256, 2, 8, 8);
  RUN(flag_loaded_twice, 256);
  RUN(double_buffered, 256, 4);
  RUN(barrier_unless_last, 256, 4);
  RUN(barrier_if_several_trips, 256);
  RUN(last_trip_is_odd, 256, 2);
  RUN(barrier_in_an_option, 256, false);
  RUN(barrier_with_its_read, 256, 3);
  RUN(tree_reduction, 256);
  RUN(other_arm, 256);
  RUN(named_barrier_between, 128);
  RUN(warp_sync_across_warps, 256);
  RUN(warp_sync_within_warps, 256);
  RUN(atomics, 256);
  RUN(small_sizes_only, 256, 32);
  RUN(neighbouring_members, 256, 100);
  RUN_GRID(dynamic_array, 1, 256, 1024);
}
