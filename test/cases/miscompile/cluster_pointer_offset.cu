// Pointer arithmetic, not mapa, gives the address of `a` in the other block, which reads it until
// the last cluster barrier.
// EXPECT cluster_delta = 2176
// BEFORE cluster_delta = 2176
// EXPECT cluster_stride = 2048
// BEFORE cluster_stride = 2048
// ORIGINAL does-not-run
extern "C" __global__ void __cluster_dims__(2, 1, 1) cluster_delta(const int* in, int* out) {
  __shared__ int flag[32];
  __shared__ int a[256];
  __shared__ int b[256];
  int t = threadIdx.x, v;
  if (t < 32) flag[t] = 0;
  a[t] = in[blockIdx.x * 256 + t];
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  long delta = (char*)__cluster_map_shared_rank(flag, (blockIdx.x & 1) ^ 1) - (char*)flag;
  asm volatile("ld.shared::cluster.u32 %0, [%1];"
               : "=r"(v)
               : "r"((unsigned)__cvta_generic_to_shared((char*)&a[t] + delta))
               : "memory");
  __syncthreads();
  b[t] = v + flag[t & 31];
  __syncthreads();
  out[blockIdx.x * 256 + t] = b[t ^ 1];
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}
extern "C" __global__ __cluster_dims__(2, 1, 1) void cluster_stride(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  int t = threadIdx.x, v;
  a[t] = in[blockIdx.x * 256 + t];
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  const char* peer = (const char*)&a[t] + ((blockIdx.x & 1) ? -(1 << 24) : 1 << 24);
  asm volatile("ld.shared::cluster.u32 %0, [%1];"
               : "=r"(v)
               : "r"((unsigned)__cvta_generic_to_shared(peer))
               : "memory");
  __syncthreads();
  b[t] = v;
  __syncthreads();
  out[blockIdx.x * 256 + t] = b[t ^ 1];
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}
