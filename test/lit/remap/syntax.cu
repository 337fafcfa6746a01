// The ways in which source code reaches an element. Each kernel transposes a tile.

// RUN: smemfold report --strict --format=json %s -- -arch=sm_90 | %list_remaps \
// RUN:   | FileCheck %s --implicit-check-not=applied
// RUN: smemfold rewrite --strict %s -o %t.cu -- -arch=sm_90
// RUN: grep -q '^SMEMFOLD_REMAP(' %t.cu
// RUN: nvcc -arch=sm_90 -Werror all-warnings -c %t.cu -o %t.o

#define X threadIdx.x
#define Y threadIdx.y

// CHECK-LABEL: kernel row_pointer: 4096 -> 4096 bytes
// CHECK: applied tile: {{.*}}; 1056 -> 64 wavefronts
__global__ void row_pointer(float *data) {
  __shared__ float tile[32][32];
  float *row = tile[Y];
  const float *other_row = tile[X];
  row[X] = data[32 * Y + X];
  __syncthreads();
  data[32 * Y + X] = *(other_row + Y);
}

// CHECK-LABEL: kernel references: 4096 -> 4096 bytes
// CHECK: applied tile: {{.*}}; 1056 -> 64 wavefronts
__global__ void references(float *data) {
  __shared__ float tile[32][32];
  float &element = tile[Y][X];
  const float (&row)[32] = tile[X];
  element = data[32 * Y + X];
  __syncthreads();
  data[32 * Y + X] = row[Y];
}

__device__ float read_transposed(const float (*tile)[32]) { return tile[X][Y]; }

// CHECK-LABEL: kernel helper_one_array: 4096 -> 4096 bytes
// CHECK: applied tile: {{.*}}; 1056 -> 64 wavefronts
__global__ void helper_one_array(float *data) {
  __shared__ float tile[32][32];
  tile[Y][X] = data[32 * Y + X];
  __syncthreads();
  data[32 * Y + X] = read_transposed(tile);
}

__device__ void fill_tile(float (*tile)[32], const float *data) { tile[Y][X] = data[32 * Y + X]; }

// One dereference reaches two remapped arrays and one that keeps its order.
// CHECK-LABEL: kernel helper_several_arrays: 12288 -> 12288 bytes
// CHECK: applied first: {{.*}}; 1056 -> 64 wavefronts
// CHECK: applied second: {{.*}}; 1056 -> 64 wavefronts
__global__ void helper_several_arrays(float *data) {
  __shared__ float first[32][32], second[32][32], plain[32][32];
  fill_tile(first, data);
  fill_tile(second, data + 1024);
  fill_tile(plain, data + 2048);
  __syncthreads();
  data[32 * Y + X] = first[X][Y] * second[X][31 - Y] + plain[31 - Y][X];
}

__device__ float transpose_value(float value) {
  __shared__ float tile[32][32];
  tile[Y][X] = value;
  __syncthreads();
  return tile[X][Y];
}

// CHECK-LABEL: kernel helper_first_kernel: 4096 -> 4096 bytes
// CHECK: applied tile: {{.*}}; 1056 -> 64 wavefronts
__global__ void helper_first_kernel(float *data) { data[32 * Y + X] = transpose_value(data[32 * Y + X]); }

// CHECK-LABEL: kernel helper_second_kernel: 4096 -> 4096 bytes
// CHECK: applied tile: {{.*}}; 1056 -> 64 wavefronts
__global__ void helper_second_kernel(float *data) { data[32 * Y + X] = transpose_value(2 * data[32 * Y + X]); }

// CHECK-LABEL: kernel atomics: 4096 -> 4096 bytes
// CHECK: applied tile: {{.*}}; 2112 -> 128 wavefronts
__global__ void atomics(int *data) {
  __shared__ int tile[32][32];
  tile[Y][X] = 0;
  __syncthreads();
  atomicAdd(&tile[X][Y], data[32 * Y + X]);
  atomicMax(tile[X] + (Y ^ 1), 7);
  __syncthreads();
  data[32 * Y + X] = tile[Y][X];
}

// CHECK-LABEL: kernel instances<double, 16>: 2048 -> 2048 bytes
// CHECK: applied tile: {{.*}}; 272 -> 32 wavefronts
// CHECK-LABEL: kernel instances<float, 32>: 4096 -> 4096 bytes
// CHECK: applied tile: {{.*}}; 1056 -> 64 wavefronts
// CHECK-LABEL: kernel instances<short, 32>: 2048 -> 2048 bytes
// CHECK: applied tile: {{.*}}; 544 -> 64 wavefronts
template <class T, int Size> __global__ void instances(T *data) {
  __shared__ T tile[Size][Size];
  tile[Y][X] = data[Size * Y + X];
  __syncthreads();
  data[Size * Y + X] = tile[X][Y];
}

#define ELEMENT(row, column) tile[row][column]
#define COPY(destination, source) destination = source

// CHECK-LABEL: kernel macros: 4096 -> 4096 bytes
// CHECK: applied tile: {{.*}}; 1056 -> 64 wavefronts
__global__ void macros(float *data) {
  __shared__ float tile[32][32];
  ELEMENT(Y, X) = data[32 * Y + X];
  __syncthreads();
  COPY(data[32 * Y + X], tile[X][Y]);
}

#define SWAP_SUBSCRIPTS(row, column) [column][row]

// CHECK-LABEL: kernel subscripts_in_macro: 4096 -> 4096 bytes
// CHECK: applied tile: {{.*}}; 1056 -> 64 wavefronts
__global__ void subscripts_in_macro(float *data) {
  __shared__ float tile[32][32];
  tile[Y][X] = data[32 * Y + X];
  __syncthreads();
  data[32 * Y + X] = tile SWAP_SUBSCRIPTS(Y, X);
}

// The accessed element is 4 bytes after the one that the subscripts select.
// CHECK-LABEL: kernel offset_in_ptx: 4096 -> 4096 bytes
// CHECK: applied tile: {{.*}}; 2080 -> 96 wavefronts
__global__ void offset_in_ptx(float *data) {
  __shared__ float tile[32][32];
  tile[Y][X] = data[32 * Y + X];
  __syncthreads();
  float value;
  asm volatile("ld.shared.f32 %0, [%1+4];" : "=f"(value) : "r"(unsigned(__cvta_generic_to_shared(&tile[X][0]))));
  data[32 * Y + X] = tile[X][Y] + value;
}

void launch_kernels(float *data, int *integers, double *doubles, short *shorts) {
  const dim3 block(32, 32);
  row_pointer<<<1, block>>>(data);
  references<<<1, block>>>(data);
  helper_one_array<<<1, block>>>(data);
  helper_several_arrays<<<1, block>>>(data);
  helper_first_kernel<<<1, block>>>(data);
  helper_second_kernel<<<1, block>>>(data);
  atomics<<<1, block>>>(integers);
  instances<double, 16><<<1, dim3(16, 16)>>>(doubles);
  instances<float, 32><<<1, block>>>(data);
  instances<short, 32><<<1, block>>>(shorts);
  macros<<<1, block>>>(data);
  subscripts_in_macro<<<1, block>>>(data);
  offset_in_ptx<<<1, block>>>(data);
}
