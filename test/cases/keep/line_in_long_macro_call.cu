// In a macro call that spans lines, __LINE__ is the first line for nvcc and the last for Clang.
// So the two disagree on which instantiation is which, and none can be given a slot.
// EXPECT line_in_long_macro_call = 4096
// BEFORE line_in_long_macro_call = 4096
// REASON line_in_long_macro_call = words: .*Clang
#include "case.h"

template <int Id>
__device__ int* scratch() {
  __shared__ int words[256];
  return words;
}

#define SCRATCH(purpose) scratch<__LINE__>()

__global__ void line_in_long_macro_call(const int* in, int* out) {
  // clang-format off
  int *a = SCRATCH(
      first), *b = SCRATCH(
      second), *c = SCRATCH(
      third);
  // clang-format on
  __shared__ int d[256];
  const int t = threadIdx.x;
  a[t] = in[gid()];
  __syncthreads();
  int v = a[255 - t];
  __syncthreads();

  d[t] = v;
  b[t] = v + 1;
  __syncthreads();
  v = d[t ^ 64] * b[t ^ 128];
  __syncthreads();

  c[t] = v;
  __syncthreads();
  out[gid()] = c[255 - t];
}

int main() { RUN(line_in_long_macro_call, 4, 256); }
