// Each kernel has one access pattern. gpu-hazards compares wavefronts with ncu's counters,
// so a kernel's loads are all alike, and so are its stores.

// RUN: %exits 1 smemfold lint --checks=bank-conflict %s -- -arch=sm_90 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

#include "Inputs/program.h"

// The check ignores conflicts that cost little, so each pattern must dominate its kernel. The
// barrier keeps nvcc from hoisting the access.
#define REPEAT _Pragma("unroll 1") for (int iteration = 0; iteration < 64; ++iteration, __syncthreads())

__global__ void transpose(int *data) {
  __shared__ int tile[32][32];
  tile[threadIdx.y][threadIdx.x] = data[32 * threadIdx.y + threadIdx.x];
  __syncthreads();
  data[32 * threadIdx.y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
  // CHECK: :[[@LINE-1]]:{{[0-9]+}}: warning: 32-way bank conflict reading 'tile': a warp needs 32 wavefronts instead of 1 [smemfold-bank-conflict]
  // CHECK-NEXT: note: threads (0,0,0) and (1,0,0) need bytes 0 and 128, which are in one bank
  // CHECK-NEXT: note: declare it as tile[32][33]: a block then needs 64 wavefronts for it instead of 1056, for 128 bytes
  // CHECK-NEXT: note: access tile[i][j] as tile[i][j ^ i]: a block then needs 64 wavefronts for it instead of 1056, with no more bytes
}

__global__ void transpose_padded(int *data) {
  __shared__ int tile[32][33];
  tile[threadIdx.y][threadIdx.x] = data[32 * threadIdx.y + threadIdx.x];
  __syncthreads();
  data[32 * threadIdx.y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void transpose_swizzled(int *data) {
  __shared__ int tile[32][32];
  tile[threadIdx.y][threadIdx.x ^ threadIdx.y] = data[32 * threadIdx.y + threadIdx.x];
  __syncthreads();
  data[32 * threadIdx.y + threadIdx.x] = tile[threadIdx.x][threadIdx.x ^ threadIdx.y];
}

__global__ void column_store(int *data) {
  __shared__ int tile[16][16];
  // CHECK: :[[@LINE+2]]:{{.*}} warning: 8-way bank conflict writing 'tile': a warp needs 8 wavefronts
  // CHECK: note: {{.*}}: a block then needs 16 wavefronts for it instead of 72, with no more bytes
  tile[threadIdx.x][threadIdx.y] = data[16 * threadIdx.y + threadIdx.x];
  __syncthreads();
  data[16 * threadIdx.y + threadIdx.x] = tile[threadIdx.y][threadIdx.x];
}

// Fills an array with no conflict.
template <typename T, typename Array> __device__ void fill(Array &array, const int *data) {
  const int threads = blockDim.x * blockDim.y * blockDim.z;
  const int rank = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  for (int i = rank; i < sizeof array / sizeof(T); i += threads)
    reinterpret_cast<T *>(&array)[i] = reinterpret_cast<const T *>(data)[i];
  __syncthreads();
}

__global__ void fields_outermost(int *data) {
  __shared__ float d[2][12][12][12];
  fill<float>(d, data);
  const int x = threadIdx.x + 2, y = threadIdx.y + 2, z = threadIdx.z + 2;
  // CHECK: :[[@LINE+2]]:{{.*}} warning: 2-way bank conflict reading 'd': a warp needs 2 wavefronts
  // CHECK: note: declare it as d[12][12][2][12] and access d[i][j][k][l] as d[j][k][i][l]: {{.*}}, with no more bytes
  REPEAT for (int field = 0; field < 2; ++field) data[4096 + 144 * z + 12 * y + x] += d[field][z][y][x];
}

__global__ void fields_between_rows(int *data) {
  __shared__ float d[12][12][2][12];
  fill<float>(d, data);
  const int x = threadIdx.x + 2, y = threadIdx.y + 2, z = threadIdx.z + 2;
  REPEAT for (int field = 0; field < 2; ++field) data[4096 + 144 * z + 12 * y + x] += d[z][y][field][x];
}

// Thread t reads one element of a flat array.
#define PATTERN(name, T, index)                                \
  __global__ void name(int *data) {                            \
    __shared__ __align__(16) T row[4096 / sizeof(T)];          \
    fill<int>(row, data);                                      \
    const int t = threadIdx.x;                                 \
    REPEAT reinterpret_cast<T *>(data + 4096)[t] = row[index]; \
  }

PATTERN(stride_1, int, t)
// CHECK: :[[@LINE+2]]:{{.*}} warning: 2-way bank conflict reading 'row': a warp needs 2 wavefronts instead of 1
// CHECK: note: declare it as row[32][33] and access row[i] as row[i / 32][i % 32]: a block then needs 96 wavefronts for it instead of 160, for 128 bytes
PATTERN(stride_2, int, 2 * t)
PATTERN(stride_3, int, 3 * t)
// CHECK: :[[@LINE+2]]:{{.*}} warning: 4-way {{.*}} 4 wavefronts instead of 1
// CHECK: note: access row[i] as row[i ^ {{.*}}]: a block then needs 96 wavefronts for it instead of 288, with no more bytes
PATTERN(stride_12, int, 12 * t)
// CHECK: :[[@LINE+1]]:{{.*}} warning: 16-way {{.*}} 16 wavefronts instead of 1
PATTERN(stride_16, int, 16 * t)
// CHECK: :[[@LINE+1]]:{{.*}} warning: 3-way {{.*}} 3 wavefronts instead of 1
PATTERN(three_rows, int, t % 3 * 32)
PATTERN(broadcast, int, t / 32 * 32)
PATTERN(broadcast_to_groups, int, t / 4)
// CHECK: :[[@LINE+1]]:{{.*}} warning: 4-way {{.*}} 4 wavefronts instead of 1
PATTERN(broadcasts_in_one_bank, int, t / 8 * 32)
PATTERN(bytes_of_one_word, char, t)
// CHECK: :[[@LINE+1]]:{{.*}} warning: 2-way {{.*}} 2 wavefronts instead of 1
PATTERN(shorts_stride_4, short, 4 * t)

PATTERN(doubles, double, t)
// CHECK: :[[@LINE+1]]:{{.*}} warning: 2-way bank conflict reading 'row' 8 bytes at a time: a warp needs 4 wavefronts instead of 2
PATTERN(doubles_stride_2, double, 2 * t)
// CHECK: :[[@LINE+1]]:{{.*}} warning: 8-way {{.*}} 16 wavefronts instead of 2
PATTERN(doubles_stride_8, double, 8 * t)
PATTERN(doubles_halves_in_same_banks, double, t % 16 + t / 16 * 64)
PATTERN(doubles_in_pairs, double, t / 2)
// CHECK: :[[@LINE+1]]:{{.*}} warning: 2-way {{.*}} 2 wavefronts instead of 1
PATTERN(doubles_in_pairs_stride_2, double, t / 2 * 2)

PATTERN(vectors, int4, t)
// CHECK: :[[@LINE+1]]:{{.*}} warning: 2-way bank conflict reading 'row' 16 bytes at a time: a warp needs 8 wavefronts instead of 4
PATTERN(vectors_stride_2, int4, 2 * t)
PATTERN(vectors_stride_3, int4, 3 * t)
// CHECK: :[[@LINE+1]]:{{.*}} warning: 8-way {{.*}} 32 wavefronts instead of 4
PATTERN(vectors_stride_8, int4, 8 * t)
PATTERN(vectors_in_pairs, int4, t / 2)

// nvcc makes one 16-byte load of the four.
__global__ void neighbours_become_a_vector(int *data) {
  __shared__ __align__(16) int row[128];
  fill<int>(row, data);
  int product = 1;
  REPEAT for (int i = 0; i < 4; ++i) product *= row[4 * threadIdx.x + i];
  data[4096 + threadIdx.x] = product;
}

// The two are adjacent only in the first iteration.
__global__ void butterfly(int *data) {
  __shared__ int row[64];
  fill<int>(row, data);
  int product = 1;
#pragma unroll 1
  for (int stride = 1; stride < 32; stride *= 2) {
    const int low = 2 * threadIdx.x - (threadIdx.x & (stride - 1));
    // CHECK: :[[@LINE+1]]:{{.*}} warning: 2-way bank conflict reading 'row': a warp needs 2 wavefronts
    product *= row[low];
    // CHECK: :[[@LINE+1]]:{{.*}} warning: 2-way bank conflict reading 'row': a warp needs 2 wavefronts
    product += row[low + stride];
    __syncthreads();
  }
  data[4096 + threadIdx.x] = product;
}

// Every other thread's x and y are 8 aligned bytes, which does not make them a vector.
__global__ void triples(int *data) {
  __shared__ float3 points[32];
  fill<int>(points, data);
  const float3 &point = points[threadIdx.x];
  REPEAT data[4096 + threadIdx.x] = point.x * point.y + point.z;
}

__global__ void few_lanes(int *data) {
  __shared__ int row[1024];
  fill<int>(row, data);
  REPEAT if (threadIdx.x < 4) data[4096 + threadIdx.x] = row[8 * threadIdx.x];
}

__global__ void last_warp_only(int *data) {
  __shared__ int row[1024];
  fill<int>(row, data);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: 8-way {{.*}} 8 wavefronts instead of 1
  REPEAT if (threadIdx.x >= 96) data[4096 + threadIdx.x] = row[8 * threadIdx.x];
}

__global__ void vector_store(int *data) {
  __shared__ int4 tile[32][4];
  const int4 *source = reinterpret_cast<const int4 *>(data);
  // CHECK: :[[@LINE+2]]:{{.*}} warning: 4-way bank conflict writing 'tile' 16 bytes at a time: a warp needs 16 wavefronts instead of 4
  // CHECK: note: {{.*}}: a block then needs 32 wavefronts for it instead of 80
  tile[threadIdx.x][threadIdx.y] = source[32 * threadIdx.y + threadIdx.x];
  __syncthreads();
  reinterpret_cast<int4 *>(data)[32 * threadIdx.y + threadIdx.x] = tile[8 * threadIdx.y + threadIdx.x / 4][threadIdx.x % 4];
}

int main(int argc, char **argv) {
  RUN(transpose, dim3(32, 32));
  RUN(transpose_padded, dim3(32, 32));
  RUN(transpose_swizzled, dim3(32, 32));
  RUN(column_store, dim3(16, 16));
  RUN(fields_outermost, dim3(8, 8, 8));
  RUN(fields_between_rows, dim3(8, 8, 8));
  RUN(stride_1, 32);
  RUN(stride_2, 32);
  RUN(stride_3, 32);
  RUN(stride_12, 32);
  RUN(stride_16, 32);
  RUN(three_rows, 32);
  RUN(broadcast, 32);
  RUN(broadcast_to_groups, 32);
  RUN(broadcasts_in_one_bank, 32);
  RUN(bytes_of_one_word, 32);
  RUN(shorts_stride_4, 32);
  RUN(doubles, 32);
  RUN(doubles_stride_2, 32);
  RUN(doubles_stride_8, 32);
  RUN(doubles_halves_in_same_banks, 32);
  RUN(doubles_in_pairs, 32);
  RUN(doubles_in_pairs_stride_2, 32);
  RUN(vectors, 32);
  RUN(vectors_stride_2, 32);
  RUN(vectors_stride_3, 32);
  RUN(vectors_stride_8, 32);
  RUN(vectors_in_pairs, 32);
  RUN(neighbours_become_a_vector, 32);
  RUN(butterfly, 32);
  RUN(triples, 32);
  RUN(few_lanes, 32);
  RUN(last_warp_only, 128);
  RUN(vector_store, dim3(32, 4));
}
