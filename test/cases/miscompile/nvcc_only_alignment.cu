// Only nvcc compiles the cast and the assumption from which its optimiser makes vector loads.
// BEFORE nv_members = 4128
// BEFORE assume_mod = 4128
// ALIGN nv_members = v + 0 to 16
// ALIGN assume_mod = v + 0 to 16
// ORIGINAL does-not-run
#define IS_NVCC (sizeof(long double) == 16)
#define HEAD                  \
  __shared__ float v[257];    \
  __shared__ float odd[259];  \
  __shared__ float late[516]; \
  int t = threadIdx.x;        \
  v[t] = in[t];               \
  odd[t] = in[t + 256];       \
  __syncthreads();            \
  float r = odd[255 - t];
#define TAIL       \
  __syncthreads(); \
  late[t] = r;     \
  __syncthreads(); \
  out[t] = late[t ^ 1];
extern "C" __global__ void nv_members(const float* in, float* out) {
  HEAD if (IS_NVCC) {
    const float4* p = reinterpret_cast<const float4*>(v) + (t & 63);
    r += p->x + p->y + p->z + p->w;
  }
  else r += v[t];
  TAIL
}
extern "C" __global__ void assume_mod(const float* in, float* out, int q) {
  HEAD float* p = v + q;
  if (IS_NVCC) p = (float*)__builtin_assume_aligned(p, 16);
  r += p[0] + p[1] + p[2] + p[3];
  TAIL
}
