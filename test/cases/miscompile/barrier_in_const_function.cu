// nvcc moves the call of a const function, so a barrier must not be added inside it.
// OPTIONS --add-barriers
// EXPECT k = 48000
// BEFORE k = 48000
// ORIGINAL does-not-run
__device__ __noinline__ __attribute__((const)) int scale(int v) {
  int x = v * v;
  return x + 3;
}
__global__ __launch_bounds__(256) void k(const int* in, int* out) {
  __shared__ int a[6000];
  __shared__ int b[6000];
  int t = threadIdx.x, s, v;
  a[t] = in[t];
  __syncthreads();
  v = a[t ^ 32], s = scale(t), b[t] = in[t + 256];
  __syncthreads();
  out[t] = b[t ^ 64] + v;
  if (t < 40) out[256 + t] = s;
}
