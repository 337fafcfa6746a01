// A launch evaluates its callee and its configuration once, and still reserves the buffer. The
// runtime's functions are mocked, so no GPU is needed.

// RUN: smemfold --strict --allow-dynamic nvcc -arch=sm_90 %s -o %t \
// RUN:   -Xlinker --wrap=cudaFuncGetAttributes,--wrap=cudaFuncSetAttribute,--wrap=cudaGetDevice \
// RUN:   -Xlinker --wrap=cudaDeviceGetAttribute,--wrap=__cudaLaunchKernel,--wrap=cudaLaunchKernel \
// RUN:   -Xlinker --wrap=__cudaPushCallConfiguration,--wrap=__cudaPopCallConfiguration
// RUN: %t | FileCheck %s

#include <cstdio>
#include <vector>

__global__ void big(int *p) {
  __shared__ int tile[15000];
  tile[threadIdx.x] = *p;
  __syncthreads();
  *p = tile[p[1]];
}
__global__ void small(int *) {}

struct Configuration {
  dim3 grid, block;
  size_t bytes;
};
static std::vector<Configuration> configurations;

extern "C" {
int __wrap_cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *) {
  *attributes = {};
  attributes->ptxVersion = 90;
  return 0;
}
int __wrap_cudaFuncSetAttribute() { return 0; }
int __wrap_cudaGetDevice() { return 0; }
int __wrap_cudaDeviceGetAttribute() { return 0; }
int __wrap___cudaPushCallConfiguration(dim3 grid, dim3 block, size_t bytes, void *) {
  configurations.push_back({grid, block, bytes});
  return 0;
}
int __wrap___cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *bytes, void *) {
  *grid = configurations.back().grid;
  *block = configurations.back().block;
  *bytes = configurations.back().bytes;
  configurations.pop_back();
  return 0;
}
int __wrap_cudaLaunchKernel(void *, dim3 grid, dim3, void **, size_t bytes, void *) {
  std::printf("grid %u, bytes %zu\n", grid.x, bytes);
  return 0;
}
int __wrap___cudaLaunchKernel(void *kernel, dim3 grid, dim3 block, void **arguments, size_t bytes,
                              void *stream) {
  return __wrap_cudaLaunchKernel(kernel, grid, block, arguments, bytes, stream);
}
}

int main() {
  void (*kernels[])(int *) = {big, small};
  int index = 0, grid = 1;
  // CHECK: grid 1, bytes 60008
  // CHECK-NEXT: grid 2, bytes 8
  while (index < 2)
    kernels[index++]<<<grid++, 256, 8>>>(nullptr);
  // CHECK-NEXT: grid 3, bytes 60000
  kernels[index]<<<(index = 0, grid++), 256>>>(nullptr);
  // CHECK-NEXT: grid 4, bytes 60000
  big<<<grid++, 256, index++>>>(nullptr);
  // CHECK-NEXT: index 1, grid 5
  std::printf("index %d, grid %d\n", index, grid);
}
