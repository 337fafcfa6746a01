// The pipeline is always one stage ahead, so a copy into `a` is in flight while `b` is used.
// EXPECT pipeline_one_ahead = 3072
// BEFORE pipeline_one_ahead = 3072
// REASON pipeline_one_ahead = concurrent a b
#include <cuda/pipeline>

#include "case.h"

__global__ void pipeline_one_ahead(const int* in, int* out) {
  __shared__ int a[2][256];
  __shared__ int b[256];
  const int t = threadIdx.x;
  auto pipe = cuda::make_pipeline();
  auto fetch = [&](int trip) {
    pipe.producer_acquire();
    cuda::memcpy_async(&a[trip & 1][t], &in[gid() + 1024 * trip], sizeof(int), pipe);
    pipe.producer_commit();
  };
  int v = 0;
  fetch(0);
  for (int trip = 0; trip < in[3]; ++trip) {
    fetch(trip + 1);
    pipe.consumer_wait();
    __syncthreads();
    v = 3 * v + a[trip & 1][255 - t];
    pipe.consumer_release();
    __syncthreads();
  }
  __syncthreads();

  b[t] = v;
  __syncthreads();
  out[gid()] = b[late(in, t ^ 64)];
  pipe.consumer_wait();
}

int main() { RUN(pipeline_one_ahead, 4, 256); }
