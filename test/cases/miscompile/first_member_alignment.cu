// The cast to float4 lets the optimiser join four scalar loads into one vector load.
// BEFORE first_member = 4128
// ALIGN first_member = v + 0 to 16
// ORIGINAL does-not-run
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
extern "C" __global__ void first_member(const float* in, float* out, int q) {
  HEAD r += reinterpret_cast<float4*>(&v[q])->x + v[q + 1] + v[q + 2] + v[q + 3];
  TAIL
}
