// An idle TempStorage holds data, which collectives reach through a library's iterator. In the
// second kernel, lane 0 of an exclusive scan returns the zero that a sum left in the storage.
// EXPECT cub_storage_as_data = 2048
// BEFORE cub_storage_as_data = 2048
// EXPECT cub_first_lane = 1064
// BEFORE cub_first_lane = 1064
// REASON cub_storage_as_data = live b idle
// REASON cub_first_lane = live b storage
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/std/iterator>

#include "case.h"

__device__ int mirror(int v) {
  __shared__ int b[256];
  __syncthreads();
  b[threadIdx.x] = 3 * v + 1;
  __syncthreads();
  v = b[255 - threadIdx.x];
  __syncthreads();
  return v;
}

__global__ void cub_storage_as_data(const int* in, int* out) {
  __shared__ cub::BlockExchange<int, 256, 1>::TempStorage idle;
  const cuda::std::reverse_iterator<int*> data(reinterpret_cast<int*>(&idle) + 256);
  int item[1] = {in[gid()]};
  cub::BlockStore<int, 256, 1>().Store(data, item);
  const int v = mirror(item[0]);
  cub::BlockLoad<int, 256, 1>().Load(data, item);
  out[gid()] = v + item[0];
}

__global__ void cub_first_lane(const int* in, int* out) {
  using Scan = cub::WarpScan<int, 6>;
  __shared__ Scan::TempStorage storage;
  int v = in[gid()];
  if (threadIdx.x < 6) Scan(storage).InclusiveSum(v, v);
  v = mirror(v);
  if (threadIdx.x < 6) Scan(storage).ExclusiveScan(v, v, [](int x, int y) { return max(x, y); });
  out[gid()] = v;
}

int main() {
  RUN(cub_storage_as_data, 4, 256);
  RUN(cub_first_lane, 4, 256);
}
