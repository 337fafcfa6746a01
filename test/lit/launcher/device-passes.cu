// The analysis sees what nvcc compiles, in each device pass and after the shell's expansions.
// RUN: LATE_READ=1 smemfold --strict nvcc -I%S/../Inputs/project/include '-DLATE_READ=$LATE_READ' \
// RUN:   -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 \
// RUN:   -fatbin -Xptxas -v %s -o %t.fatbin 2> %t.log
// RUN: grep -oE "function '.*|[0-9]+ bytes smem" %t.log | paste - - | sort | FileCheck %s

#include "step.h"

// The arrays can overlap unless `a` is read at the end.
#define KERNEL(name, reads_late)                                               \
  extern "C" __global__ void name(int *p) { body<reads_late, __LINE__>(p); }
template <bool ReadsLate, int> __device__ void body(int *p) {
  __shared__ int a[256];
  a[threadIdx.x] = *p;
  __syncthreads();
  int v = a[threadIdx.x ^ 1];
  __syncthreads();
  v = step<512>(v);
  if constexpr (ReadsLate)
    v += a[threadIdx.x ^ 2];
  *p = v;
}

// CHECK: 'by_arch' for 'sm_80' 2048 bytes
// CHECK: 'by_arch' for 'sm_90' 3072 bytes
#if __CUDA_ARCH__ >= 900
KERNEL(by_arch, true)
#else
KERNEL(by_arch, false)
#endif

// CHECK-COUNT-2: 'by_compiler' {{.*}} 3072 bytes
#if defined(__NVCC__) && !defined(__clang__) && __CUDACC_VER_MAJOR__ >= 12
KERNEL(by_compiler, true)
#else
KERNEL(by_compiler, false)
#endif

// CHECK-COUNT-2: 'by_shell' {{.*}} 3072 bytes
#if LATE_READ
KERNEL(by_shell, true)
#else
KERNEL(by_shell, false)
#endif
