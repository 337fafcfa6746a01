// The three TempStorage variables overlap only under cub's contract, because the loop reuses them.
// BEFORE cub_tile_loop = 8752
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_store.cuh>

#include "case.h"

__global__ void cub_tile_loop(const int* in, int* out) {
  using Load = cub::BlockLoad<int, 128, 4, cub::BLOCK_LOAD_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<int, 128, 4>;
  using Store = cub::BlockStore<int, 128, 4, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ Load::TempStorage load_storage;
  __shared__ Sort::TempStorage sort_storage;
  __shared__ Store::TempStorage store_storage;
  const int tile_count = in[12];
  for (int tile = blockIdx.x; tile < tile_count; tile += gridDim.x) {
    int keys[4];
    Load(load_storage).Load(in + 512 * tile, keys);
    __syncthreads();
    Sort(sort_storage).Sort(keys);
    __syncthreads();
    Store(store_storage).Store(out + 512 * tile, keys);
    __syncthreads();
  }
}

int main() { RUN(cub_tile_loop, 4, 128); }
