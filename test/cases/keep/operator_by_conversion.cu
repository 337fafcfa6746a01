// `__half_raw + __half_raw` compiles through a conversion to __half, which this file never names.
// So the last read of `first` is compiled, and `first` outlives the stores to `second`.
// EXPECT operator_by_conversion = 2048
// BEFORE operator_by_conversion = 2048
// REASON operator_by_conversion = concurrent first second
#include "case.h"

#include <cuda_fp16.h>

template <class T> __device__ constexpr auto adds(T* p) -> decltype(*p + *p, true) { return true; }
__device__ constexpr bool adds(const void*) { return false; }

__global__ void operator_by_conversion(const int* in, int* out) {
  __shared__ int first[256], second[256];
  int t = threadIdx.x;
  first[t] = in[t];
  __syncthreads();
  int v = first[255 - t];
  __syncthreads();
  second[t] = v + 1;
  __syncthreads();
  v = second[t ^ 64];
  if constexpr (adds(static_cast<__half_raw*>(nullptr))) v += first[t ^ 1];
  out[t] = v;
}

int main() { RUN(operator_by_conversion, 1, 256); }
