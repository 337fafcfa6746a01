// `large` needs dynamic shared memory aligned to 1024 bytes. An `extern __shared__` declaration
// with that alignment makes ptxas round up the static size of every kernel in the file, but `small`
// must not grow.
// OPTIONS --allow-dynamic
// ORIGINAL does-not-compile
// BEFORE large = 65536
// BEFORE small = 20
#include "case.h"

#ifdef CASE_REFERENCE
constexpr int kWordCount = 256;
#else
constexpr int kWordCount = 8192;
#endif

__global__ void large(const int* in, int* out) {
  __shared__ __align__(1024) int a[kWordCount];
  __shared__ int b[kWordCount];
  const int t = threadIdx.x;
  a[t] = in[t];
  b[t] = t;
  __syncthreads();
  out[t] = a[255 - t] + b[t ^ 64];
}

__global__ void small(const int* in, int* out) {
  __shared__ int c[5];
  const int t = threadIdx.x;
  if (t < 5) c[t] = in[100 + t];
  __syncthreads();
  out[t] = c[t % 5];
}

int main() {
  RUN(large, 1, 256);
  RUN(small, 1, 256);
}
