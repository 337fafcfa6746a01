// The part of CUDA that the remap kernels and smemfold's output use, for a host
// compiler. remap_fibers.cpp runs the threads of a block one at a time.
#pragma once

#include <string.h>

#define __CUDA_ARCH__ 900
#define __global__
#define __device__
#define __host__
#define __shared__ static
#define __forceinline__ inline
#define __maxnreg__(count)
#define __align__(Bytes) __attribute__((aligned(Bytes)))
#define SMEMFOLD_DYNAMIC_BYTES() DynamicBytes

struct dim3 {
  constexpr dim3(unsigned X = 1, unsigned Y = 1, unsigned Z = 1)
      : x(X), y(Y), z(Z) {}
  unsigned x, y, z;
};
struct alignas(8) int2 {
  int x, y;
};
struct alignas(16) int4 {
  int x, y, z, w;
};

extern dim3 threadIdx, blockDim;
constexpr dim3 blockIdx(0, 0, 0), gridDim;
extern unsigned DynamicBytes;

void __syncthreads();

using KernelFunction = void (*)(const unsigned *, unsigned *);
// Replaces `Kernel<<<Grid, Block, Bytes>>>`. Grid must be one block.
KernelFunction configureLaunch(KernelFunction Kernel, dim3 Grid, dim3 Block,
                               unsigned Bytes);

inline size_t __cvta_generic_to_shared(const void *Pointer) {
  return reinterpret_cast<size_t>(Pointer);
}
inline unsigned __float_as_uint(float Value) {
  return __builtin_bit_cast(unsigned, Value);
}
inline long long __double_as_longlong(double Value) {
  return __builtin_bit_cast(long long, Value);
}

// No kernel uses the result of an atomic operation: it depends on thread order.
template <class T> void atomicAdd(T *Address, T Value) {
  __builtin_add_overflow(*Address, Value, Address);
}
template <class T> void atomicXor(T *Address, T Value) { *Address ^= Value; }
template <class T> void atomicMax(T *Address, T Value) {
  *Address = *Address < Value ? Value : *Address;
}
