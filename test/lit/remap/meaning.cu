// Wrapping a dereference must not change what the source means to nvcc.

// RUN: smemfold report --strict --allow-padding --format=json %s -- -arch=sm_90 | %list_remaps \
// RUN:   | FileCheck %s
// RUN: smemfold rewrite --strict --allow-padding %s -o %t.cu -- -arch=sm_90
// RUN: FileCheck %s --check-prefix=TEXT --input-file=%t.cu --implicit-check-not='SMEMFOLD_TERMS_{{[0-9]}}'
// RUN: nvcc -arch=sm_90 -ptx %t.cu -o %t.ptx

#define X threadIdx.x

__device__ void fill(float *tile, const float *data) {
  for (int i = X; i < 1024; i += 32) tile[i] = data[i];
  __syncthreads();
}

// The store must derive from `row`, as the tested load does.
// TEXT: {{^}}SMEMFOLD_ACCESS({{.*}} return p + (
__device__ float load(const float *array, int i) { return array[i]; }
__device__ __noinline__ float update(float *__restrict__ row, int i, int j) {
  float old = load(row, j);
  row[i] = 1;
  return load(row, j) - old;
}

// CHECK-LABEL: kernel restrict_parameter
// CHECK: applied tile
__global__ void restrict_parameter(float *data, int i, int j) {
  __shared__ float tile[32][32];
  fill(tile[0], data);
  float sum = load(data, i) + update(tile[X], i & 31, j & 31);
#pragma unroll 1
  for (int k = 0; k < 999; ++k) sum += tile[X][k % 32];
  data[X] = sum;
}

#pragma pack(push, 1)
struct Tag { char tag; };
struct Packed { char tag; int value; };
#pragma pack(pop)
struct Base { int value; };
#pragma pack(push, 1)
struct Derived : Tag, Base {};
#pragma pack(pop)

// A reference to the member would be assumed to be aligned.
// CHECK-LABEL: kernel {{.*}}packed_member<{{Derived|Packed}}>
// CHECK: rejected tile: the text of an access cannot be edited
// CHECK-LABEL: kernel {{.*}}packed_member<{{Derived|Packed}}>
// CHECK: rejected tile: the text of an access cannot be edited
template <class Header> __global__ void packed_member(float *data) {
  __shared__ float tile[32][32];
  tile[0][X] = data[X];
  __syncthreads();
  float sum = reinterpret_cast<const Header *>(tile)->value;
#pragma unroll 1
  for (int k = 0; k < 999; ++k) sum += tile[X][k % 32];
  data[X] = sum;
}

// nvcc combines the two loads, so rows of 33 floats would misalign them.
// CHECK-LABEL: kernel vector_reference
// CHECK-NOT: applied tile{{.*}}[33]
__global__ void vector_reference(float *data) {
  __shared__ __align__(16) float tile[32][32];
  for (int row = 0; row < 32; ++row) tile[row][X] = data[32 * row + X];
  __syncthreads();
  const float4 &vector = *reinterpret_cast<const float4 *>(&tile[X][4]);
  float sum = vector.x + tile[X][5];
#pragma unroll 1
  for (int k = 0; k < 999; ++k) sum += tile[X][k % 32];
  data[X] = sum;
}

struct Step { unsigned size : 2; };
struct Ring {
  int position;
  __device__ int operator+(int step) const { return (position + step) & 7; }
  __device__ operator int() const { return position; }
};
enum Slot : int {};
__device__ int operator+(int step, Slot slot) { return (step + int(slot)) & 3; }

// None of these sums may be split into terms.
// CHECK-LABEL: kernel special_terms
// CHECK: applied tile
// TEXT-LABEL: void special_terms(
// TEXT: SMEMFOLD_MAP_{{[0-9]+}}(row)[step.size - 1]
__global__ void special_terms(float *data, Step step, Ring ring, Slot slot) {
  __shared__ float tile[32][32];
  for (int row = 0; row < 32; ++row) tile[row][X] = data[32 * row + X];
  __syncthreads();
  const float *row = &tile[X][1];
  float sum = row[step.size - 1] + row[ring + 1 + 8] + row[slot + 8];
#pragma unroll 1
  for (int k = 0; k < 999; ++k) sum += tile[X][k % 32];
  data[X] = sum;
}

struct Index {
  int value;
  __device__ operator long() const { return value; }
  __device__ operator long long() const = delete;
};

// A subscript converts its operand to ptrdiff_t; the other conversion would not compile.
// CHECK-LABEL: kernel class_index
// CHECK: applied tile
__global__ void class_index(float *data, Index index) {
  __shared__ float tile[32][32];
  for (int row = 0; row < 32; ++row) tile[row][X] = data[32 * row + X];
  __syncthreads();
  float sum = tile[X][index];
#pragma unroll 1
  for (int k = 0; k < 999; ++k) sum += tile[X][k % 32];
  data[X] = sum;
}

// ptxas gives the two dynamic arrays different addresses.
// CHECK-LABEL: kernel dynamic_array
// CHECK: rejected words: it cannot be proved
__global__ void dynamic_array(float *data) {
  extern __shared__ float words[];
  for (int i = X; i < 1024; i += 32) words[i] = data[i];
  __syncthreads();
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < 999; ++k) sum += words[X * 32 | k % 32];
  data[X] = sum;
}

__global__ void over_aligned(float *data) {
  extern __shared__ __align__(128) float rows[];
  rows[X] = data[X];
  __syncthreads();
  data[X] = rows[31 - X];
}

void launch(float *data, int i, Step step, Ring ring, Slot slot) {
  restrict_parameter<<<1, 32>>>(data, i, i);
  packed_member<Derived><<<1, 32>>>(data);
  packed_member<Packed><<<1, 32>>>(data);
  vector_reference<<<1, 32>>>(data);
  special_terms<<<1, 32>>>(data, step, ring, slot);
  class_index<<<1, 32>>>(data, Index{i});
  dynamic_array<<<1, 32, 4096>>>(data);
  over_aligned<<<1, 32, 128>>>(data);
}
