// A TMA source needs 128-byte alignment, although `tile` has only 64 bytes. Under nvcc it has that
// alignment as the first variable.
// BEFORE small_tensor_tile = 320
// ALIGN small_tensor_tile = tile + 0 to 128
#include <cuda.h>

#include "case.h"

__constant__ CUtensorMap tensor_map;

__global__ void small_tensor_tile(const int* in, int* out) {
  __shared__ int tile[16];
  __shared__ __align__(64) int table[48];
  __shared__ int other[16];
  const int t = threadIdx.x;
  if (t < 48) table[t] = in[t];
  if (t < 16) other[t] = in[100 + t];
  __syncthreads();
  const int v = other[t % 16];
  __syncthreads();
  if (t < 16) tile[t] = v + table[47 - t];
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  if (t == 0) {
    const unsigned address = __cvta_generic_to_shared(tile);
    asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%2];" ::"l"(&tensor_map), "r"(0), "r"(address) : "memory");
    asm volatile("cp.async.bulk.commit_group;\n\tcp.async.bulk.wait_group 0;" ::: "memory");
  }
  out[gid()] = table[t % 48];
}

int main() {
  void *destination = nullptr, *entry = nullptr;
  case_check(cudaMalloc(&destination, 1024), "cudaMalloc");
  case_check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &entry, 12000, cudaEnableDefault), "entry point");
  CUtensorMap map;
  const cuuint64_t dimensions[] = {256}, strides[] = {0};
  const cuuint32_t box[] = {16}, element_strides[] = {1};
  if (reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(entry)(
          &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, destination, dimensions, strides, box, element_strides,
          CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
          CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS)
    return 1;
  case_check(cudaMemcpyToSymbol(tensor_map, &map, sizeof map), "cudaMemcpyToSymbol");
  RUN(small_tensor_tile, 1, 64);
}
