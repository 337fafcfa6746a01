// Only cub's collectives touch `stage`, but as their data: it is not their TempStorage.
// EXPECT cub_through_iterator = 2048
// BEFORE cub_through_iterator = 2048
// REASON cub_through_iterator = live b stage
#include <cub/block/block_load.cuh>
#include <cub/block/block_store.cuh>

#include "case.h"

struct Tile {
  int words[256];
};

struct View {
  using value_type = int;
  using reference = int&;
  using pointer = int*;
  using difference_type = long;
  using iterator_category = std::random_access_iterator_tag;

  int* first;
  __device__ int& operator[](long i) const { return first[i]; }
  __device__ int& operator*() const { return *first; }
  __device__ View operator+(long i) const { return {first + i}; }
};

__global__ void cub_through_iterator(const int* in, int* out) {
  __shared__ cub::Uninitialized<Tile> stage;
  __shared__ int b[256];
  const int t = threadIdx.x;
  int item[1] = {in[gid()]};
  cub::BlockStore<int, 256, 1>().Store(View{stage.Alias().words}, item);
  __syncthreads();

  b[t] = 3 * item[0];
  __syncthreads();
  const int v = b[255 - t];
  __syncthreads();

  cub::BlockLoad<int, 256, 1>().Load(View{stage.Alias().words}, item);
  out[gid()] = v + item[0];
}

int main() { RUN(cub_through_iterator, 4, 256); }
