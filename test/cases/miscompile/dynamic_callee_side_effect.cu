// The launch's callee expression has a side effect, which must happen once. The launch must
// still be rewritten to reserve the dynamic shared memory.
// OPTIONS --allow-dynamic
// ORIGINAL does-not-compile
// BEFORE large = 65536
// STDOUT index 1
// REWRITE-NOT (?m)^  kernels\[index\+\+\]<<<1, 256>>>
#include "case.h"

#ifdef CASE_REFERENCE
constexpr int kWordCount = 256;
#else
constexpr int kWordCount = 8192;
#endif

__global__ void large(const int* in, int* out) {
  __shared__ int a[kWordCount];
  __shared__ int b[kWordCount];
  const int t = threadIdx.x;
  a[t] = in[t];
  b[t] = t;
  __syncthreads();
  out[t] = a[255 - t] + b[t ^ 64];
}

int main() {
  void (*kernels[])(const int*, int*) = {large, large, large};
  int index = 0;
  int* words = nullptr;
  cudaMalloc(&words, 512 * sizeof(int));  // Without a GPU, `words` stays null.
  kernels[index++]<<<1, 256>>>(words, words ? words + 256 : nullptr);
  if (words) case_check(cudaDeviceSynchronize(), "large");
  std::printf("index %d\n", index);
}
