// Padding needs --allow-padding, must cost no block per SM, and is never added beside dynamic bytes.

// RUN: smemfold report --strict --format=json %s -- -arch=sm_90 | %list_remaps \
// RUN:   | FileCheck %s --check-prefixes=CHECK,DEFAULT
// RUN: smemfold report --strict --format=json --allow-padding %s -- -arch=sm_90 | %list_remaps \
// RUN:   | FileCheck %s --check-prefixes=CHECK,PADDING

template <int RowCount> __device__ void transpose_rows(float (&tile)[RowCount][32], float *data) {
#pragma unroll
  for (int row = 0; row < RowCount; row += 8) tile[row + threadIdx.y][threadIdx.x] = data[32 * (row + threadIdx.y) + threadIdx.x];
  __syncthreads();
#pragma unroll
  for (int row = 0; row < RowCount; row += 8)
    data[32 * (row + threadIdx.y) + threadIdx.x] = tile[row / 32 * 32 + threadIdx.x][row % 32 + threadIdx.y];
}

// DEFAULT-LABEL: kernel free_padding: 4096 -> 4096 bytes
// DEFAULT: rejected tile: it needs more bytes
// DEFAULT: applied tile: access tile[i][j] as tile[i][j ^ {{.*}}];
// PADDING-LABEL: kernel free_padding: 4096 -> 4224 bytes
// PADDING-NEXT: applied tile: declare it as tile[32][33];
__global__ void free_padding(float *data) {
  __shared__ float tile[32][32];
  transpose_rows(tile, data);
}

// Six blocks fit in the 228 KiB of an SM with 1024 bytes each to spare. Padding needs 1152.
// CHECK-LABEL: kernel costs_a_block: 36864 -> 36864 bytes
// CHECK: rejected tile: it needs more bytes
// CHECK: applied tile: access tile[i][j] as tile[i][j ^ {{.*}}];
__global__ void costs_a_block(float *data) {
  __shared__ float tile[288][32];
  transpose_rows(tile, data);
}

// CHECK-LABEL: kernel uses_dynamic_bytes: 4096 -> 4096 bytes
// CHECK: rejected tile: it needs more bytes
// CHECK: applied tile: access tile[i][j] as tile[i][j ^ {{.*}}];
__global__ void uses_dynamic_bytes(float *data) {
  __shared__ float tile[32][32];
  extern __shared__ float extra[];
  extra[32 * threadIdx.y + threadIdx.x] = data[threadIdx.x];
  transpose_rows(tile, data);
  data[1024 + threadIdx.x] = extra[threadIdx.x ^ 1];
}

// CHECK-LABEL: kernel launched_with_dynamic_bytes: 4096 -> 4096 bytes
// CHECK: rejected tile: it needs more bytes
// CHECK: applied tile: access tile[i][j] as tile[i][j ^ {{.*}}];
__global__ void launched_with_dynamic_bytes(float *data) {
  __shared__ float tile[32][32];
  transpose_rows(tile, data);
}

void launch_kernels(float *data) {
  const dim3 block(32, 8);
  free_padding<<<1, block>>>(data);
  costs_a_block<<<1, block>>>(data);
  uses_dynamic_bytes<<<1, block, 1024>>>(data);
  launched_with_dynamic_bytes<<<1, block, 44 * 1024>>>(data);
}
