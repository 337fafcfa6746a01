// The ring index wraps through a mask on the address, so `ring` must stay aligned to 2048 bytes.
// EXPECT ring_buffer = 5120
// BEFORE ring_buffer = 5120
// ORIGINAL does-not-run
extern "C" __global__ void ring_buffer(const int* in, int* out, int k) {
  __shared__ int pad[256];
  __shared__ int ring[512];
  __shared__ int late[512];
  int t = threadIdx.x;
  pad[t] = in[t];
  __syncthreads();
  int v = pad[255 - t];
  __syncthreads();
  ring[t] = v;
  ring[t + 256] = t;
  __syncthreads();
  unsigned a = (unsigned)__cvta_generic_to_shared(&ring[t]);
  v = *(int*)__cvta_shared_to_generic((a & ~2047u) | ((a + 4 * k) & 2047u));
  __syncthreads();
  late[t] = v;
  __syncthreads();
  out[t] = late[t ^ 1];
}
