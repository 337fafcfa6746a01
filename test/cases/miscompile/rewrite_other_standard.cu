// C++20 enables a later read of `a`, through a macro that expands to a library macro.
// EXPECT k = 2048
// BEFORE k = 2048
// COMPILE-FLAGS -std=c++20
// ORIGINAL does-not-run
#define IS_CXX20 (_CCCL_STD_VER >= 2020)
#include <cuda/std/version>
__global__ void k(const int* in, int* out) {
  __shared__ __align__(16) int a[256];
  __shared__ int b[256];
  int t = threadIdx.x;
  const int* first = a;
  a[t] = in[t];
  __syncthreads();
  int v = a[t ^ 32];
  __syncthreads();
  b[t] = v;
  __syncthreads();
  out[t] = b[t ^ 64];
#if IS_CXX20
  out[t] += first[t ^ 128];
#endif
}
