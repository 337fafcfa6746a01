// `tile` is declared first, so nvcc puts it at the start of shared memory, and the kernel forms
// addresses with `|` instead of `+`. That needs an alignment of 1024 bytes.
// BEFORE address_combined_with_or = 4112
// ALIGN address_combined_with_or = tile + 0 to 1024
#include "case.h"

__global__ void address_combined_with_or(const int* in, int* out) {
  __shared__ int tile[256];
  __shared__ int table[260];
  __shared__ int other[256];
  __shared__ int last[256];
  const int t = threadIdx.x;
  table[t] = in[1024 + gid()];
  tile[t] = in[gid()];
  __syncthreads();
  const unsigned address = static_cast<unsigned>(__cvta_generic_to_shared(tile)) | (255 - t) * 4;
  int v = *static_cast<int*>(__cvta_shared_to_generic(address));
  __syncthreads();
  other[t] = v;
  __syncthreads();
  v = other[t ^ 32];
  __syncthreads();
  last[t] = v;
  __syncthreads();
  out[gid()] = last[t ^ 64] + table[t ^ 128];
}

int main() { RUN(address_combined_with_or, 4, 256); }
