// Launch-dependent races, each followed by race-free variants. gpu-hazards runs those in
// main() under racecheck.

// RUN: %exits 1 smemfold lint --checks=reuse-race %s -- -arch=sm_90 \
// RUN:   | FileCheck %s --implicit-check-not=warning: --implicit-check-not='also found'

#include "Inputs/program.h"

template <int FirstToLeave> __device__ void shift_down(int *data, int tiles) {
  __shared__ int row[64];
  const int t = threadIdx.x;
  for (int i = 0; i < tiles; ++i) {
    // CHECK: :[[@LINE+1]]:{{.*}} warning: thread 32 can overwrite byte 128 of 'row' in the next iteration of the loop before thread 0
    row[t] = data[64 * i + t];
    __syncthreads();
    if (t < 32) data[4096 + t] += row[t + 32];
    if (t / 32 == FirstToLeave / 32) return;
  }
}

// CHECK: note: this happens in a launch where parameter 2 is 64{{$}}
__global__ void reader_returns(int *data, int tiles) { shift_down<0>(data, tiles); }

__global__ void writer_returns(int *data, int tiles) { shift_down<32>(data, tiles); }

__global__ void count_within_array(int *data, int count) {
  __shared__ int row[200];
  for (int i = threadIdx.x; i < 200; i += 64) row[i] = data[i];
  __syncthreads();
  int value = row[threadIdx.x ^ 32];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} of 'row' before
  for (int i = threadIdx.x; i < count; i += 64) row[i] = value;
  __syncthreads();
  data[threadIdx.x] = row[threadIdx.x + 1];
}

// Only a count that overruns `other` takes a store as far as the reads.
__global__ void count_beyond_array(int *data, int count) {
  __shared__ int row[128], other[16];
  row[threadIdx.x + 16] = data[threadIdx.x];
  __syncthreads();
  int value = row[(threadIdx.x ^ 32) + 16];
  for (int i = threadIdx.x; i < count; i += 64) row[i] = other[i] = value;
  __syncthreads();
  data[threadIdx.x] = row[threadIdx.x % count] + other[threadIdx.x % count];
}

__global__ void odd_blocks_repeat(int *data) {
  __shared__ int row[64];
  for (int i = 0; i <= (blockIdx.x & 1); ++i) {
    // CHECK: :[[@LINE+2]]:{{.*}} warning: {{.*}} in the next iteration
    // CHECK: note: this happens in a launch where blockIdx.x is 1{{$}}
    row[threadIdx.x] = data[64 * i + threadIdx.x];
    __syncthreads();
    data[4096 + 64 * blockIdx.x + threadIdx.x] += row[63 - threadIdx.x];
  }
}

__global__ void odd_blocks_repeat_apart(int *data) {
  __shared__ int row[64];
  for (int i = 0; i <= (blockIdx.x & 1); ++i) {
    row[threadIdx.x] = data[64 * i + threadIdx.x];
    __syncthreads();
    data[4096 + 64 * blockIdx.x + threadIdx.x] += row[63 - threadIdx.x];
    if (blockIdx.x % 2) __syncthreads();
  }
}

// Reverses a row, lets `between` run, and stores the row again.
template <typename Between> __device__ void reverse(int *data, Between between) {
  __shared__ int row[64];
  row[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  int value = row[63 - threadIdx.x];
  between();
  row[threadIdx.x] = value;
  __syncthreads();
  data[threadIdx.x] = row[threadIdx.x ^ 32];
}

__global__ void loop_without_trips(int *data, bool twice) {
  // CHECK: :[[@LINE-6]]:{{.*}} warning: thread 63 can overwrite byte 252 of 'row' before thread 0
  // CHECK: :[[@LINE+3]]:{{.*}} note: this condition can lead past a barrier
  // CHECK: note: this happens in a launch where parameter 2 is 0{{$}}
  reverse(data, [&] {
    for (int i = 0; i < (twice ? 2 : 0); ++i) __syncthreads();
  });
}

__global__ void loop_over_a_count(int *data, int tiles) {
  reverse(data, [&] {
    for (int i = 0; i < tiles; ++i) __syncthreads();
  });
}

__global__ void third_trip(int *data, int tiles) {
  __shared__ int row[64];
  for (int i = 0; i < tiles; ++i) {
    if (i != 2) __syncthreads();
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} in the next iteration
    row[threadIdx.x] = data[64 * i + threadIdx.x];
    __syncthreads();
    data[4096 + threadIdx.x] += row[63 - threadIdx.x];
  }
}

__global__ void no_third_trip(int *data, int tiles) {
  __shared__ int row[64];
  for (int i = 0; i < min(tiles, 2); ++i) {
    if (i != 2) __syncthreads();
    row[threadIdx.x] = data[64 * i + threadIdx.x];
    __syncthreads();
    data[4096 + threadIdx.x] += row[63 - threadIdx.x];
  }
}

__global__ void after_a_long_loop(int *data) {
  __shared__ int row[64];
  int sum = 0;
  for (int i = 0; i < 50; ++i) {
    __syncthreads();
    row[threadIdx.x] = data[64 * i + threadIdx.x];
    __syncthreads();
    sum += row[threadIdx.x ^ 1];
  }
  sum += row[63 - threadIdx.x];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread 63 can overwrite byte 252 of 'row' before thread 0
  row[threadIdx.x] = sum;
  __syncthreads();
  data[threadIdx.x] = row[threadIdx.x ^ 32];
}

__global__ void store_if_own_data(int *data) {
  __shared__ int row[64];
  const int t = threadIdx.x;
  row[t] = data[t];
  __syncthreads();
  int value = row[63 - t];
  // CHECK: :[[@LINE+2]]:{{.*}} warning: thread 63 can overwrite byte 252 of 'row' before thread 0
  // CHECK: note: this happens in a launch where each value in memory is 1{{$}}
  if (data[t + 64] % 2) row[t] = value;
  __syncthreads();
  data[t] = value + row[t ^ 32];
}

// The data may name one thread only.
__global__ void update_if_own_data(int *data) {
  __shared__ int total;
  if (threadIdx.x == 0) total = data[100];
  __syncthreads();
  if (data[threadIdx.x] == 1) total += threadIdx.x;
  __syncthreads();
  data[threadIdx.x] = total;
}

template <bool Agree> __device__ void under_shared_flag(int *data) {
  __shared__ int row[64], flag;
  const int t = threadIdx.x, expected = data[0];
  if (t == 0) flag = Agree ? expected : !expected;
  row[t] = data[t];
  __syncthreads();
  int value = 0;
  if (flag) value = row[63 - t];
  if (expected) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread 63 can overwrite byte 252 of 'row' before thread 0
  row[t] = value;
  __syncthreads();
  data[t] = row[t ^ 32];
}

// CHECK: :[[@LINE+2]]:{{.*}} note: called from here
// CHECK: note: but the one that is loaded here is 0
__global__ void flag_in_shared_memory(int *data) { under_shared_flag<false>(data); }

__global__ void flag_that_agrees(int *data) { under_shared_flag<true>(data); }

template <int Voters> __device__ void after_a_vote(int *data) {
  __shared__ int row[64];
  const int t = threadIdx.x;
  row[t] = data[t];
  const bool any = __syncthreads_or(t < Voters);
  int value = row[63 - t];
  if (any) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread 63 can overwrite byte 252 of 'row' before thread 0
  row[t] = value;
  __syncthreads();
  data[t] = row[t ^ 32];
}

// CHECK: :[[@LINE+1]]:{{.*}} note: called from here
__global__ void vote_fails(int *data) { after_a_vote<0>(data); }

__global__ void vote_passes(int *data) { after_a_vote<1>(data); }

template <int Reader> __device__ void by_warp(int *data) {
  __shared__ int row[64];
  const int t = threadIdx.x, warp = __shfl_sync(~0u, t / 32, 0);
  row[t] = data[t];
  __syncthreads();
  int value = 0;
  if (warp == Reader) value = row[t % 32 + 32];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread 32 can overwrite byte 128 of 'row' before thread 0
  if (warp == 1) row[t] = value + 1;
  __syncthreads();
  data[t] = value + row[t ^ 32];
}

// CHECK: :[[@LINE+1]]:{{.*}} note: called from here
__global__ void other_warp_reads(int *data) { by_warp<0>(data); }

__global__ void same_warp_reads(int *data) { by_warp<1>(data); }

__global__ void optional_arguments(int *data, const int *bias, float scale) {
  __shared__ int row[64];
  const int t = threadIdx.x;
  row[t] = data[t];
  __syncthreads();
  int value = row[63 - t];
  if (bias || scale > 0.5f) __syncthreads();
  // CHECK: :[[@LINE+2]]:{{.*}} warning: thread 63 can overwrite byte 252 of 'row' before thread 0
  // CHECK: note: this happens in a launch where parameter 2 is null, parameter 3 is 0{{$}}
  row[t] = value;
  __syncthreads();
  data[t] = row[t ^ 32];
}

__global__ void barrier_for_every_scale(int *data, float scale) {
  reverse(data, [&] {
    if (scale > 0.5f) __syncthreads();
    if (2 * scale <= 1) __syncthreads();
  });
}

// A size that takes only some threads to the barrier is not one that the program uses.
__global__ void barrier_under_a_size(int *data, int size) {
  __shared__ int row[64];
  const int t = threadIdx.x;
  row[t] = data[t];
  __syncthreads();
  int value = 0;
  if (t < size) {
    value = row[63 - t];
    __syncthreads();
  }
  row[t] = value;
  data[t] = row[t];
}

// Not run: racecheck does not know locks.
__global__ void __launch_bounds__(64) under_a_lock(int *data) {
  __shared__ int lock, total;
  if (threadIdx.x == 0) lock = total = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1)) {}
  __threadfence_block();
  total += threadIdx.x;
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  data[threadIdx.x] = total;
}

int main(int argc, char **argv) {
  RUN(reader_returns, 64, 2);
  RUN(writer_returns, 64, 2);
  RUN(count_within_array, 64, 64);
  RUN(count_beyond_array, 64, 16);
  RUN_GRID(odd_blocks_repeat, 2, 64, 0);
  RUN_GRID(odd_blocks_repeat_apart, 2, 64, 0);
  RUN(loop_without_trips, 64, false);
  RUN(loop_over_a_count, 64, 1);
  RUN(third_trip, 64, 3);
  RUN(no_third_trip, 64, 3);
  RUN(after_a_long_loop, 64);
  RUN(store_if_own_data, 64);
  RUN(update_if_own_data, 64);
  RUN(flag_in_shared_memory, 64);
  RUN(flag_that_agrees, 64);
  RUN(vote_fails, 64);
  RUN(vote_passes, 64);
  RUN(other_warp_reads, 64);
  RUN(same_warp_reads, 64);
  RUN(optional_arguments, 64, nullptr, 0.0f);
  RUN(barrier_for_every_scale, 64, 0.0f);
  RUN(barrier_under_a_size, 64, 64);
}
