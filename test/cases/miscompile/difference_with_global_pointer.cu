// The difference between `a` and a global pointer carries the address of `a` to the last read.
// EXPECT offset_from_either = 2048
// BEFORE offset_from_either = 2048
// ORIGINAL does-not-run
extern "C" __global__ void offset_from_either(const int* in, int* out, int use_global) {
  __shared__ int a[256];
  __shared__ int b[256];
  int t = threadIdx.x;
  a[t] = in[t];
  __syncthreads();
  int v = a[t ^ 1];
  const int* base = use_global ? in : a;
  unsigned long delta = (unsigned long)a - (unsigned long)base;
  __syncthreads();
  b[t] = v + 1;
  __syncthreads();
  out[t] = b[t ^ 1];
  if (use_global) out[t] += ((const int*)((unsigned long)in + delta))[255 - t];
}
