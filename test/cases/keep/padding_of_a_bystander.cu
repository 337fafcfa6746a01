// Once `folds` stops using `common`, nvcc declares it in `bystander`, ahead of `wide`. Left to
// ptxas, that order would cost `bystander` 124 bytes of padding.
// EXPECT bystander = 1540
// BEFORE bystander = 1540
// EXPECT folds = 516
// BEFORE folds = 1028
// REASON bystander = concurrent common wide
#include "case.h"

__shared__ int common[129];
__shared__ __align__(128) int wide[256];

__global__ void bystander(const int* in, int* out) {
  const int t = threadIdx.x;
  common[t] = in[gid()];
  wide[t] = 3 * t;
  __syncthreads();
  out[gid()] = common[127 - t] + wide[t ^ 64];
}

__global__ void folds(const int* in, int* out) {
  __shared__ int own[128];
  const int t = threadIdx.x;
  common[t] = in[gid()];
  __syncthreads();
  const int v = common[127 - t];
  __syncthreads();
  own[t] = v;
  __syncthreads();
  out[gid()] = own[t ^ 64];
}

int main() {
  RUN(bystander, 4, 128);
  RUN(folds, 4, 128);
}
