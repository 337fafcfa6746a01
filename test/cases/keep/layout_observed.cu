// Every tile has a 32-way bank conflict, and every kernel depends on the declared element order.
// A remapped layout must preserve the results, or the tile must keep its layout.
// EXPECT inner_index_crosses_rows = 4096
// BEFORE inner_index_crosses_rows = 4096
// EXPECT vector_store = 4096
// BEFORE vector_store = 4096
// EXPECT flat_pointer_to_helper = 4096
// BEFORE flat_pointer_to_helper = 4096
// EXPECT cleared_by_sizeof = 4096
// BEFORE cleared_by_sizeof = 4096
// EXPECT launched_with_two_shapes = 4096
// BEFORE launched_with_two_shapes = 4096
// REASON inner_index_crosses_rows = tile: remapped
// REASON vector_store = tile: remapped
// REASON flat_pointer_to_helper = tile: remapped
// REASON cleared_by_sizeof = tile: remapped
// REASON launched_with_two_shapes = tile: remapped
#include "case.h"

__global__ void inner_index_crosses_rows(const int* in, int* out) {
  __shared__ int tile[32][32];
  const int t = threadIdx.x;
  for (int i = t; i < 1024; i += 256) tile[0][i] = in[blockIdx.x * 1024 + i];
  __syncthreads();
  out[gid()] = tile[t % 32][t / 32] + 3 * tile[t % 32][t / 32 + 8];
}

__global__ void vector_store(const int* in, int* out) {
  __shared__ __align__(16) int tile[32][32];
  const int t = threadIdx.x;
  *reinterpret_cast<int4*>(&tile[t / 8][t % 8 * 4]) = reinterpret_cast<const int4*>(in)[gid()];
  __syncthreads();
  out[gid()] = tile[t % 32][t / 32] + 3 * tile[t % 32][t / 32 + 8];
}

__device__ __noinline__ void copy_words(int* destination, const int* source, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) destination[i] = source[i];
}

__global__ void flat_pointer_to_helper(const int* in, int* out) {
  __shared__ int tile[32][32];
  const int t = threadIdx.x;
  copy_words(tile[0], in + blockIdx.x * 1024, 1024);
  __syncthreads();
  out[gid()] = tile[t % 32][t / 32] + 3 * tile[t % 32][t / 32 + 8];
}

__global__ void cleared_by_sizeof(const int* in, int* out) {
  __shared__ int tile[32][32];
  const int t = threadIdx.x;
  constexpr int column_count = sizeof tile[0] / sizeof tile[0][0];
  for (int i = t; i < sizeof tile / sizeof(int); i += 256) tile[i / column_count][i % column_count] = in[i] + i;
  __syncthreads();
  out[gid()] = tile[t % 32][t / 32] + column_count;
}

// The second shape is not visible at a launch site, and makes threadIdx.x exceed the row length.
__global__ void launched_with_two_shapes(const int* in, int* out) {
  __shared__ int tile[32][32];
  const int t = threadIdx.y * blockDim.x + threadIdx.x;
  tile[threadIdx.y * blockDim.x / 32][threadIdx.x] = in[blockIdx.x * 1024 + t];
  __syncthreads();
  out[blockIdx.x * 1024 + t] = tile[t % 32][t / 32];
}

void launch_square(const int* in, int* out) { launched_with_two_shapes<<<4, dim3(32, 32)>>>(in, out); }

int main(int argc, char**) {
  RUN(inner_index_crosses_rows, 4, 256);
  RUN(vector_store, 4, 256);
  RUN(flat_pointer_to_helper, 4, 256);
  RUN(cleared_by_sizeof, 4, 256);
  RUN(launched_with_two_shapes, 4, dim3(64 * argc, 16));
}
