// Each kind of remap that adds no bytes, and the kernels that need none.

// RUN: smemfold report --strict --format=json %s -- -arch=sm_90 > %t.json
// RUN: %list_remaps < %t.json | FileCheck %s --implicit-check-not=applied
// RUN: %python %S/../report/Inputs/validate.py %S/../../../docs/report.schema.json %t.json
// RUN: smemfold rewrite --strict %s -o %t.cu -- -arch=sm_90 -std=c++11
// RUN: grep -c '^SMEMFOLD_REMAP(' %t.cu | grep -x 7
// RUN: nvcc -arch=sm_90 -std=c++11 -Werror all-warnings -c %t.cu -o %t.o

// CHECK-LABEL: kernel swizzle: 4096 -> 4096 bytes
// CHECK: applied tile: access tile[i][j] as tile[i][j ^ i]; 1056 -> 64 wavefronts
__global__ void swizzle(float *data) {
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x] = data[32 * threadIdx.y + threadIdx.x];
  __syncthreads();
  data[32 * threadIdx.y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

// Only the permutation is conflict-free for every value of the data.
// CHECK-LABEL: kernel permutation: 16384 -> 16384 bytes
// CHECK: applied counts: declare it as counts[32][128] and access counts[i][j] as counts[j][i];
__global__ void permutation(int *data) {
  __shared__ int counts[128][32];
  for (int bin = 0; bin < 32; ++bin) counts[threadIdx.x][bin] = 0;
  for (int i = 0; i < 32; ++i) ++counts[threadIdx.x][data[128 * i + threadIdx.x] & 31];
  for (int bin = 0; bin < 32; ++bin) data[128 * bin + threadIdx.x] = counts[threadIdx.x][bin];
}

// A warp spans two rows that start in the same bank, so each pair of rows is interleaved.
// CHECK-LABEL: kernel split_dimension: 1536 -> 1536 bytes
// CHECK: applied rows: declare it as rows[2][96][2] and access rows[i][j] as rows[i / 2][j][i % 2]; 48 -> 24 wavefronts
__global__ void split_dimension(float *data) {
  __shared__ float rows[4][96];
  for (int i = 0; i < 6; ++i) rows[threadIdx.y][16 * i + threadIdx.x] = data[96 * threadIdx.y + 16 * i + threadIdx.x];
  __syncthreads();
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 6; ++i) sum += rows[threadIdx.y ^ 1][16 * i + threadIdx.x];
  data[16 * threadIdx.y + threadIdx.x] = sum;
}

struct Particle {
  float position, velocity, mass, charge, radius, age;
};

// CHECK-LABEL: kernel struct_to_arrays: 3072 -> 3072 bytes
// CHECK: applied particles: {{.*}} as particles[member][i]; 792 -> 396 wavefronts
__global__ void struct_to_arrays(float *data) {
  __shared__ Particle particles[128];
  particles[threadIdx.x].position = data[threadIdx.x];
  particles[threadIdx.x].mass = data[128 + threadIdx.x];
  particles[threadIdx.x].radius = data[256 + threadIdx.x];
  __syncthreads();
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    const int other = (threadIdx.x + i) % 128;
    sum += particles[other].position * particles[other].mass + particles[other].radius;
  }
  data[threadIdx.x] = sum;
}

// CHECK-LABEL: kernel flat_stride: 4096 -> 4096 bytes
// CHECK: applied tile: access tile[i] as tile[i ^ {{.*}}]; 1056 -> 64 wavefronts
__global__ void flat_stride(float *data) {
  __shared__ float tile[32 * 32];
  tile[32 * threadIdx.y + threadIdx.x] = data[32 * threadIdx.y + threadIdx.x];
  __syncthreads();
  data[32 * threadIdx.y + threadIdx.x] = tile[32 * threadIdx.x + threadIdx.y];
}

// CHECK-LABEL: kernel dynamic_array: 0 -> 0 bytes
// CHECK: applied dynamic_tile: access dynamic_tile[i] as dynamic_tile[i ^ {{.*}}]; 1056 -> 64 wavefronts
__global__ void dynamic_array(float *data) {
  extern __shared__ float dynamic_tile[];
  dynamic_tile[32 * threadIdx.y + threadIdx.x] = data[32 * threadIdx.y + threadIdx.x];
  __syncthreads();
  data[32 * threadIdx.y + threadIdx.x] = dynamic_tile[32 * threadIdx.x + threadIdx.y];
}

// nvcc puts weights at offset 12, which prevents vector loads.
// CHECK-LABEL: kernel raised_alignment: 2064 -> 2064 bytes
// CHECK: applied weights: declare it with __align__(16);
__global__ void raised_alignment(float *data) {
  __shared__ float biases[3], weights[8][64];
  if (threadIdx.x < 3 && threadIdx.y == 0) biases[threadIdx.x] = data[threadIdx.x];
  weights[threadIdx.y][threadIdx.x] = data[64 * threadIdx.y + threadIdx.x];
  __syncthreads();
  float value = biases[threadIdx.x % 3];
#pragma unroll
  for (int i = 0; i < 64; ++i) value = value * value + weights[threadIdx.y][i];
  data[64 * threadIdx.y + threadIdx.x] = value;
}

// No launch is visible, so the shape follows from the indices.
// CHECK-LABEL: kernel unknown_shape: 4096 -> 4096 bytes, shapes [32x32x1]
// CHECK: applied tile: access tile[i][j] as tile[i][j ^ i]; 1056 -> 64 wavefronts
__global__ void unknown_shape(float *data) {
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x] = data[32 * threadIdx.y + threadIdx.x];
  __syncthreads();
  data[32 * threadIdx.y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

// CHECK-LABEL: kernel already_padded: 4224 -> 4224 bytes
// CHECK-NOT: rejected
__global__ void already_padded(float *data) {
  __shared__ float tile[32][33];
  tile[threadIdx.y][threadIdx.x] = data[32 * threadIdx.y + threadIdx.x];
  __syncthreads();
  data[32 * threadIdx.y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

// CHECK-LABEL: kernel cheap_conflict: 256 -> 256 bytes
// CHECK-NOT: rejected
__global__ void cheap_conflict(float *data) {
  __shared__ float row[64];
  row[2 * threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  float value = row[62 - 2 * threadIdx.x];
  for (int i = 1; i < 256; ++i) value = value * value + data[32 * i + threadIdx.x];
  data[threadIdx.x] = value;
}

void launch_kernels(float *data, int *integers) {
  swizzle<<<1, dim3(32, 32)>>>(data);
  permutation<<<1, 128>>>(integers);
  split_dimension<<<1, dim3(16, 4)>>>(data);
  struct_to_arrays<<<1, 128>>>(data);
  flat_stride<<<1, dim3(32, 32)>>>(data);
  dynamic_array<<<1, dim3(32, 32), 4096>>>(data);
  raised_alignment<<<1, dim3(64, 8)>>>(data);
  already_padded<<<1, dim3(32, 32)>>>(data);
  cheap_conflict<<<1, 32>>>(data);
}
