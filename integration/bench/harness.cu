// Runs the variants of one kernel in turn: `PROGRAM [ROUNDS [LABEL]]`.
// They share a process because starting CUDA takes longer than timing a kernel.
#include "harness.h"

#include <cuda_fp16.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace bench {
namespace {

constexpr int kWarmUps = 3;
constexpr int kLaunches = 21;
constexpr size_t kArenaBytes = size_t{2} << 30;
constexpr size_t kBufferAlignment = 512;
constexpr int kHelperBlocks = 2048, kHelperThreads = 256;

using Hash = unsigned long long;

struct Variant {
  const char *label;
  void (*run)();
};

struct Buffer {
  char *data;
  size_t bytes;
};

// Filled during static initialisation, so it cannot be a plain global.
std::vector<Variant> &variants() {
  static std::vector<Variant> all;
  return all;
}

const char *current_label = "start-up";
char *arena;
size_t arena_used;
std::vector<Buffer> outputs;

[[noreturn]] void fail(const char *reason) {
  std::fprintf(stderr, "%s: %s\n", current_label, reason);
  std::exit(1);
}

void check(cudaError_t status) {
  if (status != cudaSuccess)
    fail(cudaGetErrorString(status));
}

char *allocate(size_t bytes) {
  if (bytes % sizeof(uint32_t) != 0)
    fail("a buffer's size is not a multiple of four bytes");
  if (bytes > kArenaBytes - arena_used)
    fail("the buffers do not fit in the arena");
  char *data = arena + arena_used;
  arena_used +=
      (bytes + kBufferAlignment - 1) / kBufferAlignment * kBufferAlignment;
  return data;
}

// A bijection in which every input bit affects every output bit.
__device__ uint64_t mix(uint64_t value) {
  for (int round = 0; round < 3; ++round)
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
  return value ^ value >> 32;
}

__device__ void draw(uint32_t &word, uint64_t bits) { word = bits; }

template <class Real> __device__ void draw(Real &real, uint64_t bits) {
  // Half precision would round longer fractions up to 1.
  constexpr int kBits = sizeof(Real) == 2 ? 11 : 24;
  real = static_cast<Real>(
      static_cast<float>(bits >> (64 - kBits)) / (1 << (kBits - 1)) - 1);
}

template <class T> __global__ void fill(T *data, size_t count, uint64_t seed) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
       i += gridDim.x * blockDim.x)
    draw(data[i], mix(seed + i));
}

template <class T> void fill_randomly(char *data, size_t bytes) {
  fill<<<kHelperBlocks, kHelperThreads>>>(reinterpret_cast<T *>(data),
                                          bytes / sizeof(T), data - arena);
  check(cudaGetLastError());
}

// A sum, so that the order in which threads finish does not matter.
__global__ void add_to_hash(const uint32_t *words, size_t count, Hash *hash) {
  Hash sum = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
       i += gridDim.x * blockDim.x)
    sum += mix(i << 32 | words[i]);
  atomicAdd(hash, sum);
}

void poison_outputs(int byte) {
  for (const Buffer &buffer : outputs)
    check(cudaMemset(buffer.data, byte, buffer.bytes));
}

Hash hash_outputs() {
  auto *total = reinterpret_cast<Hash *>(allocate(sizeof(Hash)));
  check(cudaMemset(total, 0, sizeof(Hash)));
  for (const Buffer &buffer : outputs) {
    add_to_hash<<<kHelperBlocks, kHelperThreads>>>(
        reinterpret_cast<const uint32_t *>(buffer.data),
        buffer.bytes / sizeof(uint32_t), total);
    check(cudaGetLastError());
  }
  Hash hash;
  check(cudaMemcpy(&hash, total, sizeof hash, cudaMemcpyDeviceToHost));
  return hash;
}

// Everything is queued before the first wait, which hides the host's latency.
template <class Launch> float median_milliseconds(Launch launch) {
  cudaEvent_t events[kLaunches + 1];
  for (cudaEvent_t &event : events)
    check(cudaEventCreate(&event));
  for (int i = 0; i < kWarmUps; ++i)
    launch();
  check(cudaEventRecord(events[0]));
  for (int i = 0; i < kLaunches; ++i) {
    launch();
    check(cudaEventRecord(events[i + 1]));
  }
  check(cudaDeviceSynchronize());

  float times[kLaunches];
  for (int i = 0; i < kLaunches; ++i)
    check(cudaEventElapsedTime(&times[i], events[i], events[i + 1]));
  for (cudaEvent_t event : events)
    check(cudaEventDestroy(event));
  std::sort(times, times + kLaunches);
  return times[kLaunches / 2];
}

const cudaDeviceProp &device() {
  static const cudaDeviceProp properties = [] {
    cudaDeviceProp result;
    check(cudaGetDeviceProperties(&result, 0));
    return result;
  }();
  return properties;
}

// Blocks that one multiprocessor would hold if only shared memory counted.
int blocks_by_shared_memory(size_t bytes) {
  constexpr size_t kGranule = 128;
  const size_t needed = bytes + device().reservedSharedMemPerBlock;
  return device().sharedMemPerMultiprocessor /
         ((needed + kGranule - 1) / kGranule * kGranule);
}

} // namespace

bool add_variant(const char *label, void (*run)()) {
  variants().push_back({label, run});
  return true;
}

const void *input_bytes(size_t bytes, Random kind) {
  char *data = allocate(bytes);
  switch (kind) {
  case Random::Words:
    fill_randomly<uint32_t>(data, bytes);
    break;
  case Random::Halves:
    fill_randomly<__half>(data, bytes);
    break;
  case Random::Floats:
    fill_randomly<float>(data, bytes);
    break;
  case Random::Doubles:
    fill_randomly<double>(data, bytes);
    break;
  }
  return data;
}

void *output_bytes(size_t bytes) {
  outputs.push_back({allocate(bytes), bytes});
  return outputs.back().data;
}

void measure_launch(const void *kernel, dim3 grid, int threads, void **args) {
  const auto launch = [&] {
    check(cudaLaunchKernel(kernel, grid, dim3(threads), args, 0, nullptr));
  };

  // With two fill patterns, a byte that is never written changes the hash.
  poison_outputs(0xA5);
  launch();
  const Hash hash = hash_outputs();
  poison_outputs(0x5A);
  const float milliseconds = median_milliseconds(launch);
  if (hash_outputs() != hash)
    fail("the output is incomplete, or changes between launches");

  cudaFuncAttributes attributes;
  check(cudaFuncGetAttributes(&attributes, kernel));
  int blocks;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads,
                                                      0));
  std::printf("{\"label\": \"%s\", \"device\": \"%s\", \"hash\": \"%016llx\", "
              "\"milliseconds\": %.6f, \"shared_bytes\": %zu, "
              "\"local_bytes\": %zu, \"registers\": %d, \"blocks\": %d, "
              "\"blocks_by_shared_memory\": %d}\n",
              current_label, device().name, hash, milliseconds,
              attributes.sharedSizeBytes, attributes.localSizeBytes,
              attributes.numRegs, blocks,
              blocks_by_shared_memory(attributes.sharedSizeBytes));
  outputs.clear();
  arena_used = 0;
}

} // namespace bench

int main(int argc, char **argv) {
  using namespace bench;
  const int rounds = argc > 1 ? std::atoi(argv[1]) : 1;
  if (rounds < 1 || argc > 3)
    fail("usage: PROGRAM [ROUNDS [LABEL]]");
  std::vector<Variant> order;
  for (const Variant &variant : variants())
    if (argc < 3 || variant.label == std::string(argv[2]))
      order.push_back(variant);
  if (order.empty())
    fail("no variant has that label");

  check(cudaMalloc(&arena, kArenaBytes));
  for (int round = 0; round < rounds; ++round) {
    for (const Variant &variant : order) {
      current_label = variant.label;
      variant.run();
    }
    // No variant always runs first, or always after the same one.
    std::reverse(order.begin(), order.end());
  }
}
