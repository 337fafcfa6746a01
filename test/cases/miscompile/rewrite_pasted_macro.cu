// Token pasting forms the name of the macro that enables a later read of `a`.
// EXPECT k = 2048
// BEFORE k = 2048
// COMPILE-FLAGS -DENABLE_RESIDUAL=1
// ORIGINAL does-not-run
#define FEATURE(name) ENABLE_##name
__global__ void k(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  const int* first = a;
  int t = threadIdx.x;
  a[t] = in[t];
  __syncthreads();
  int v = a[t ^ 32];
  __syncthreads();
  b[t] = v;
  __syncthreads();
  out[t] = b[t ^ 64];
#if FEATURE(RESIDUAL)
  out[t] += first[t ^ 128];
#endif
}
