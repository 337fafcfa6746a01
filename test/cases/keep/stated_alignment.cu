// In each kernel nvcc reads `s` as vectors. Behind `a` or `b` it would be misaligned, so it goes
// first.
// EXPECT wrapped_array = 3084
// BEFORE wrapped_array = 5136
// EXPECT assumed_aligned = 3084
// BEFORE assumed_aligned = 5136
// REASON wrapped_array = concurrent a s
// REASON wrapped_array = concurrent b s
// REASON assumed_aligned = concurrent a s
// REASON assumed_aligned = concurrent b s
#include "case.h"

struct alignas(16) Four {
  int v[4];
};

#define KERNEL(name, pointer)                     \
  __global__ void name(const int* in, int* out) { \
    __shared__ int s[258], a[513], b[513];        \
    const int t = threadIdx.x;                    \
    s[t] = in[gid()];                             \
    a[t] = 7 * t;                                 \
    __syncthreads();                              \
    const int v = a[t ^ 64];                      \
    __syncthreads();                              \
    b[t] = v;                                     \
    __syncthreads();                              \
    const int* p = pointer;                       \
    out[gid()] = b[t ^ 32] + p[0] + p[1] + p[2] + p[3]; \
  }

KERNEL(wrapped_array, reinterpret_cast<Four*>(&s[t / 4 * 4])->v)
KERNEL(assumed_aligned, static_cast<const int*>(__builtin_assume_aligned(s + t / 4 * 4, 16)))

int main() {
  RUN(wrapped_array, 4, 256);
  RUN(assumed_aligned, 4, 256);
}
