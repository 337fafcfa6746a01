// Only nvcc calls the const function. If `a` and `b` had one address, it would merge the two calls.
// EXPECT nv_const = 2048
// BEFORE nv_const = 2048
// ORIGINAL does-not-run
#define IS_NVCC (sizeof(long double) == 16)
__device__ __attribute__((const)) __noinline__ int lookup(const int* p) {
  return p[255 - threadIdx.x];
}
extern "C" __global__ void nv_const(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  int t = threadIdx.x;
  a[t] = in[t];
  __syncthreads();
  int v = IS_NVCC ? lookup(a) : a[t ^ 1];
  __syncthreads();
  b[t] = v + 1;
  __syncthreads();
  out[t] = IS_NVCC ? lookup(b) : b[t ^ 1];
}
