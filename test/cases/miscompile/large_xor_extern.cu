// The XOR needs `dyn` to keep its address modulo 4096.
// EXPECT extern_xor = 3072
// BEFORE extern_xor = 3072
// ORIGINAL does-not-run
extern "C" __global__ void extern_xor(const int* in, int* out) {
  __shared__ int a[512];
  __shared__ int b[256];
  extern __shared__ int dyn[];
  int t = threadIdx.x;
  b[t] = in[t];
  __syncthreads();
  int v = b[255 - t];
  __syncthreads();
  a[t] = v;
  dyn[t] = 1;
  dyn[512 + t] = 2;
  __syncthreads();
  unsigned address = (unsigned)__cvta_generic_to_shared(&dyn[t]) ^ 2048;
  out[t] = *(int*)__cvta_shared_to_generic(address) + a[t ^ 1];
}
