// A named PTX register carries the address of `a` into a function that is always inlined.
// EXPECT named_register = 2048
// BEFORE named_register = 2048
// ORIGINAL does-not-run
#define IS_NVCC (sizeof(long double) == 16)
__device__ __forceinline__ int read_saved() {
  int v;
  asm volatile("ld.shared.u32 %0, [%%saved];" : "=r"(v)::"memory");
  return v;
}
extern "C" __global__ void named_register(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  int t = threadIdx.x;
  a[t] = in[t];
  __syncthreads();
  int v = a[t ^ 1];
  if (IS_NVCC)
    asm volatile(".reg .u32 %%saved; mov.u32 %%saved, %0;" ::"r"(
        (unsigned)__cvta_generic_to_shared(&a[255 - t])));
  __syncthreads();
  b[t] = v + 1;
  __syncthreads();
  out[t] = b[t ^ 1] + (IS_NVCC ? read_saved() : 0);
}
