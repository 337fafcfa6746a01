// Has a finding of every lint check. The stored report depends on its line and column numbers.

__global__ void __launch_bounds__(256) foldable(int *data) {
  __shared__ int first[256], second[512];
  first[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  int value = first[255 - threadIdx.x];
  __syncthreads();
  second[threadIdx.x] = value;
  __syncthreads();
  data[threadIdx.x] = second[255 - threadIdx.x];
}

__global__ void __launch_bounds__(256) over_budget(int *data) {
  __shared__ int table[16384];
  table[data[threadIdx.x]] = 1;
  __syncthreads();
  data[threadIdx.x] = table[threadIdx.x];
}

__global__ void __launch_bounds__(256) reuse_race(int *data) {
  __shared__ int row[256];
  row[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  int value = row[255 - threadIdx.x];
  row[threadIdx.x] = value;
  __syncthreads();
  data[threadIdx.x] = row[threadIdx.x ^ 1];
}

__device__ int *allocate() {
  __shared__ int storage[256];
  return storage;
}

__global__ void __launch_bounds__(256) same_storage(int *data) {
  int *left = allocate();
  int *right = allocate();
  left[threadIdx.x] = data[threadIdx.x];
  right[threadIdx.x] = data[threadIdx.x + 256];
  __syncthreads();
  data[threadIdx.x] = left[255 - threadIdx.x] - right[threadIdx.x ^ 1];
}

__global__ void __launch_bounds__(32) bank_conflict(int *data) {
  __shared__ int tile[32][32];
  for (int y = 0; y < 32; ++y) tile[y][threadIdx.x] = data[32 * y + threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[threadIdx.x][0];
}

template <int Size> __global__ void not_analysed(int *data) {
  __shared__ int values[256];
  values[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = values[255 - threadIdx.x];
}

// __PRETTY_FUNCTION__ differs between nvcc and Clang, so they instantiate different kernels.
template <class T> constexpr int get_name_size() { return sizeof(__PRETTY_FUNCTION__); }

void launch_kernels(int *data) {
  foldable<<<1, 256>>>(data);
  reuse_race<<<1, 256>>>(data);
  same_storage<<<1, 256>>>(data);
  bank_conflict<<<1, 32>>>(data);
  not_analysed<get_name_size<int>()><<<1, 256>>>(data);
}
