// The upper half of `a` is written once, and read through a masked shared address.
// EXPECT k = 3072
// BEFORE k = 3072
// ORIGINAL does-not-run
__global__ void k(const int* in, int* out, int n) {
  __shared__ int a[512];
  __shared__ int b[256];
  int t = threadIdx.x;
  a[256 + t] = in[t];
  unsigned address = __cvta_generic_to_shared(&a[256 + (t ^ 32)]) & 0x3FFFF;
  int v = 0;
  for (int i = 0; i < n; ++i) {
    for (int j = t; j < 256; j += blockDim.x) a[j] = v + j;
    __syncthreads();
    v += *(int*)__cvta_shared_to_generic(address) + a[(t + 1) & 255];
    __syncthreads();
    b[t] = v;
    __syncthreads();
    v += b[t ^ 64];
    __syncthreads();
  }
  out[t] = v;
}
