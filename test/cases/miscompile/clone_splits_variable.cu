// Only nvcc compiles the last call of get_storage in `small`. If the other calls went to a clone,
// it would read a second instance of `tmp`.
// EXPECT small = 2176
// BEFORE small = 2176
// ORIGINAL does-not-run
#define IS_NVCC (sizeof(long double) == 16)
__device__ int* get_storage() {
  __shared__ int tmp[8];
  return tmp;
}
__device__ int exchange(int v) {
  __shared__ int tmp[8];
  if (threadIdx.x < 8) tmp[threadIdx.x] = v;
  __syncthreads();
  return tmp[threadIdx.x & 7];
}
template <bool IsNvcc>
__device__ int finish(int v) {
  if constexpr (IsNvcc)
    return get_storage()[threadIdx.x & 7];
  else
    return exchange(v);
}
extern "C" __global__ void small(const int* in, int* out) {
  __shared__ int a[260];
  __shared__ int b[260];
  int t = threadIdx.x;
  a[t] = in[t];
  __syncthreads();
  int v = a[t ^ 2];
  __syncthreads();
  b[t] = v;
  __syncthreads();
  v = b[t ^ 2];
  __syncthreads();
  if (t < 8) get_storage()[t] = v;
  __syncthreads();
  v = get_storage()[~t & 7];
  out[t] = v + finish<IS_NVCC>(v);
}
extern "C" __global__ void large(const int* in, int* out) {
  __shared__ int a[4096];
  int t = threadIdx.x;
  a[t] = in[t];
  __syncthreads();
  int v = a[t ^ 2];
  __syncthreads();
  if (t < 8) get_storage()[t] = v;
  __syncthreads();
  out[t] = get_storage()[t & 7];
}
extern "C" __global__ void dynamic(int* out) {
  extern __shared__ __align__(128) int d[];
  d[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = d[threadIdx.x ^ 1];
}
