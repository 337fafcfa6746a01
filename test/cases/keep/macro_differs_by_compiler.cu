// The compilers take different arms of a conditional that holds nothing but definitions.
// EXPECT macro_differs_by_compiler = 2048
// BEFORE macro_differs_by_compiler = 2048
// REASON macro_differs_by_compiler = (live|concurrent) a b|a: .*nvcc
#include "case.h"

#if __has_builtin(__builtin_nontemporal_load)
#define LAST b
#else
#define LAST a
#endif

__global__ void macro_differs_by_compiler(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  const int t = threadIdx.x;
  a[t] = in[gid()];
  __syncthreads();
  const int v = a[255 - t];
  __syncthreads();

  b[t] = 3 * v;
  __syncthreads();
  out[gid()] = b[t ^ 64] + LAST[t ^ 128];
}

int main() { RUN(macro_differs_by_compiler, 4, 256); }
