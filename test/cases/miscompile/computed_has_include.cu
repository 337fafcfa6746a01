// An optional configuration header beside the source is named by a macro. SCALE must be 1111 even
// if the rewritten file is in another directory, where __has_include would be false.
// BEFORE computed_has_include = 2048
// PTX \b1111\b
// PTX-NOT \b2222\b
// VERIFY-ERROR preprocesses differently
#include "case.h"

#define USER_CONFIG "computed_has_include_config.h"
#if __has_include(USER_CONFIG)
#include USER_CONFIG
#endif
#ifndef SCALE
#define SCALE 2222
#endif

__global__ void computed_has_include(const int* in, int* out) {
  __shared__ int a[256];
  __shared__ int b[256];
  const int t = threadIdx.x;
  a[t] = in[gid()] * SCALE;
  __syncthreads();
  const int v = a[255 - t];
  __syncthreads();
  b[t] = v + t;
  __syncthreads();
  out[gid()] = b[t ^ 64];
}

int main() { RUN(computed_has_include, 4, 256); }
