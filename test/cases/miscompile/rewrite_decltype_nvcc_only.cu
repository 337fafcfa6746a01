// Only nvcc compiles a `decltype` of the macro, which an edit would make a reference.
// EXPECT k = 1028
// BEFORE k = 1028
// VERIFY-ERROR operand of decltype
// ORIGINAL does-not-run
#define TOTAL s
__global__ void k(const int* in, int* out) {
  __shared__ int s;
  __shared__ int b[256];
  int t = threadIdx.x;
  if (t == 0) TOTAL = in[0];
  __syncthreads();
#if __has_builtin(__builtin_bitreverse32)
  int v = TOTAL;
#else
  decltype(TOTAL) v = TOTAL;
#endif
  v += t;
  out[256 + t] = v;
  __syncthreads();
  b[t] = in[t];
  __syncthreads();
  out[t] = b[t ^ 64];
}
