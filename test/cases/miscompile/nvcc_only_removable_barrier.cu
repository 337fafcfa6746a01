// In nvcc's reading the barrier is asm without volatile whose result is unused, so the optimiser
// deletes it.
// EXPECT nv_plain_barrier = 2048
// BEFORE nv_plain_barrier = 2048
// ORIGINAL does-not-run
#define IS_NVCC (sizeof(long double) == 16)
__device__ __forceinline__ int count_votes(int x) {
  int r;
  if (IS_NVCC)
    asm("{.reg .pred p; setp.ne.s32 p, %1, 0; bar.red.popc.u32 %0, 0, p;}" : "=r"(r) : "r"(x));
  else
    r = __syncthreads_count(x);
  return r;
}
extern "C" __global__ void nv_plain_barrier(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  int t = threadIdx.x;
  a[t] = in[t];
  __syncthreads();
  int v = a[t ^ 32];
  count_votes(v);
  b[t] = v;
  __syncthreads();
  out[t] = b[t ^ 64];
}
