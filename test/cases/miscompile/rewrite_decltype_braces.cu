// With `s` edited, `decltype(auto)` would deduce a reference.
// EXPECT k = 1028
// BEFORE k = 1028
// ORIGINAL does-not-run
__global__ void k(const int* in, int* out) {
  __shared__ int s;
  __shared__ int b[256];
  int t = threadIdx.x;
  if (t == 0) s = in[0];
  __syncthreads();
  decltype(auto) v{s};
  v += t;
  out[256 + t] = v;
  __syncthreads();
  b[t] = in[t];
  __syncthreads();
  out[t] = b[t ^ 64];
}
