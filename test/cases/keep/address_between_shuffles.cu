// Two shuffles with one mask pair up, so the second yields the address given to the first.
// EXPECT address_between_shuffles = 2048
// BEFORE address_between_shuffles = 2048
// REASON address_between_shuffles = a: .*warp
#include "case.h"

__global__ void address_between_shuffles(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  const int t = threadIdx.x;
  a[t] = in[gid()];
  __syncthreads();
  int v = a[255 - t];
  __syncthreads();

  unsigned long long address = 0;
  if (t % 32 == 0)
    __shfl_sync(~0u, reinterpret_cast<unsigned long long>(a), 0);
  else
    address = __shfl_sync(~0u, 0ull, 0);

  b[t] = 3 * v;
  __syncthreads();
  v = b[t ^ 64];
  if (address != 0) v += reinterpret_cast<int*>(address)[t];
  out[gid()] = v;
}

int main() { RUN(address_between_shuffles, 4, 256); }
