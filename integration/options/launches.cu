// Launches kernels that need --allow-dynamic with every launch API, and checks their results.
// With an argument, makes the launch of that name, which smemfold cannot see and which must fail.

#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

constexpr int kBlocks = 2, kThreads = 128;

#define REQUIRE(...)                                                  \
  do {                                                                \
    if (!(__VA_ARGS__)) {                                             \
      std::printf("FAIL line %d: %s\n", __LINE__, #__VA_ARGS__);      \
      std::exit(1);                                                   \
    }                                                                 \
  } while (false)
#define SUCCEEDS(...) REQUIRE((__VA_ARGS__) == cudaSuccess)

__device__ void fill(unsigned char* bytes, int count, int seed) {
  for (int i = threadIdx.x; i < count; i += kThreads) bytes[i] = (i + seed) % 251;
}

// Reads what other threads wrote.
__device__ int damaged(const unsigned char* bytes, int count, int seed) {
  int wrong = 0;
  for (int i = count - 1 - threadIdx.x; i >= 0; i -= kThreads) wrong += bytes[i] != (i + seed) % 251;
  return wrong;
}

// Every kernel stores 1 plus the number of faults that the thread saw.
__device__ void report(int* out, int faults) { out[blockIdx.x * kThreads + threadIdx.x] = 1 + faults; }

template <int Bytes>
__global__ void alone(int* out, int) {
  __shared__ unsigned char tile[Bytes];
  fill(tile, Bytes, 1);
  __syncthreads();
  report(out, damaged(tile, Bytes, 1));
}

__global__ void beside_extern(int* out, int own_bytes) {
  extern __shared__ unsigned char own[];
  __shared__ uint4 wide[2500];
  __shared__ unsigned char other[30003];
  __shared__ unsigned char kept[5];  // smemfold: keep
  for (int i = threadIdx.x; i < 2500; i += kThreads) wide[i] = make_uint4(i, i, i, i);
  fill(other, sizeof other, 3);
  fill(kept, sizeof kept, 4);
  fill(own, own_bytes, 5);
  __syncthreads();
  int faults = damaged(other, sizeof other, 3) + damaged(kept, sizeof kept, 4) + damaged(own, own_bytes, 5);
  for (int i = 2499 - threadIdx.x; i >= 0; i -= kThreads) faults += wide[i].x + wide[i].w != 2u * i;
  report(out, faults);
}

template <class T>
__global__ void deduced(int* out, T) {
  __shared__ unsigned char tile[8000 * sizeof(T)];
  fill(tile, sizeof tile, 6);
  __syncthreads();
  report(out, damaged(tile, sizeof tile, 6));
}

#ifdef __CUDACC_RDC__
// In callee.cu: fills `extern __shared__`, which nothing in this file shows.
__device__ void fill_extern(int bytes);

__global__ void calls_out(int* out, int own_bytes) {
  __shared__ unsigned char tile[60000];
  fill(tile, sizeof tile, 7);
  __syncthreads();
  fill_extern(own_bytes);
  __syncthreads();
  report(out, damaged(tile, sizeof tile, 7));
}
#endif

using Kernel = void (*)(int*, int);

// A stream with room for one launch's results.
struct Lane {
  cudaStream_t stream;
  int* out;

  Lane() {
    SUCCEEDS(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    SUCCEEDS(cudaMalloc(&out, kBlocks * kThreads * sizeof(int)));
    clear();
  }
  void clear() { SUCCEEDS(cudaMemsetAsync(out, 0, kBlocks * kThreads * sizeof(int), stream)); }

  bool passed() {
    std::vector<int> results(kBlocks * kThreads);
    SUCCEEDS(cudaGetLastError());
    SUCCEEDS(cudaMemcpyAsync(results.data(), out, results.size() * sizeof(int), cudaMemcpyDeviceToHost, stream));
    clear();
    SUCCEEDS(cudaStreamSynchronize(stream));
    return results == std::vector<int>(results.size(), 1);
  }
};

#define LAUNCH(kernel, bytes) kernel<<<kBlocks, kThreads, bytes, lane.stream>>>(lane.out, bytes)

template <class T>
void launch_deduced(Lane& lane, T value) {
  deduced<<<kBlocks, kThreads, 0, lane.stream>>>(lane.out, value);
}

static void launch_every_way(Lane& lane, Kernel kernel, int bytes) {
  void* args[] = {&lane.out, &bytes};
  const cudaLaunchConfig_t config = {kBlocks, kThreads, size_t(bytes), lane.stream, nullptr, 0};
  LAUNCH(kernel, bytes);
  REQUIRE(lane.passed());
  SUCCEEDS(cudaLaunchKernel(kernel, kBlocks, kThreads, args, bytes, lane.stream));
  REQUIRE(lane.passed());
  SUCCEEDS(::cudaLaunchKernel((const void*)kernel, kBlocks, kThreads, args, bytes, lane.stream));
  REQUIRE(lane.passed());
  SUCCEEDS(cudaLaunchCooperativeKernel((void*)kernel, kBlocks, kThreads, args, bytes, lane.stream));
  REQUIRE(lane.passed());
  SUCCEEDS(cudaLaunchKernelEx(&config, kernel, lane.out, bytes));
  REQUIRE(lane.passed());
  SUCCEEDS(cudaLaunchKernelExC(&config, (const void*)kernel, args));
  REQUIRE(lane.passed());
}

// These are the kernels' first launches, so they opt in during the capture.
static void capture() {
  Lane lane;
  for (Kernel kernel : {alone<70000>, beside_extern}) {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    SUCCEEDS(cudaStreamBeginCapture(lane.stream, cudaStreamCaptureModeGlobal));
    LAUNCH(kernel, 333);
    SUCCEEDS(cudaStreamEndCapture(lane.stream, &graph));
    SUCCEEDS(cudaGraphInstantiate(&ready, graph, 0));
    for (int replay = 0; replay < 2; ++replay) {
      SUCCEEDS(cudaGraphLaunch(ready, lane.stream));
      REQUIRE(lane.passed());
    }
  }
}

static void from_threads() {
  std::vector<std::thread> threads;
  for (int bytes : {0, 1, 77, 128, 4097, 20000})
    threads.emplace_back([bytes] {
      Lane lane;
      launch_every_way(lane, alone<50001>, 0);
      launch_every_way(lane, beside_extern, bytes);
    });
  for (std::thread& thread : threads) thread.join();
}

static void by_name() {
  Lane lane;
  LAUNCH(alone<1000>, 0);
  REQUIRE(lane.passed());
  LAUNCH(beside_extern, 9);
  REQUIRE(lane.passed());
  launch_deduced(lane, 1.0f);
  REQUIRE(lane.passed());
  launch_deduced(lane, 1.0);
  REQUIRE(lane.passed());
  SUCCEEDS(cudaDeviceSynchronize());
  alone<70000><<<kBlocks, kThreads>>>(lane.out, 0);
  SUCCEEDS(cudaDeviceSynchronize());
  REQUIRE(lane.passed());
#ifdef __CUDACC_RDC__
  LAUNCH(calls_out, 5000);
  REQUIRE(lane.passed());
#endif

  int device_bytes = 0, blocks = 0;
  SUCCEEDS(cudaDeviceGetAttribute(&device_bytes, cudaDevAttrMaxSharedMemoryPerMultiprocessor, 0));
  SUCCEEDS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, alone<70000>, kThreads, 0));
  REQUIRE(blocks == device_bytes / 70000);
}

// A graph node that is filled in by hand is not a launch that smemfold edits.
static void out_of_sight(Kernel kernel, int bytes) {
  Lane lane;
  void* args[] = {&lane.out, &bytes};
  const cudaKernelNodeParams params = {(void*)kernel, kBlocks, kThreads, unsigned(bytes), args, nullptr};
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t ready;
  SUCCEEDS(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  SUCCEEDS(cudaGraphCreate(&graph, 0));
  SUCCEEDS(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
  SUCCEEDS(cudaGraphInstantiate(&ready, graph, 0));
  SUCCEEDS(cudaGraphLaunch(ready, lane.stream));
  REQUIRE(cudaStreamSynchronize(lane.stream) == cudaErrorAssert);
}

int main(int argc, char** argv) {
  const std::string which = argc > 1 ? argv[1] : "";
  if (which == "too-few-bytes") {
    out_of_sight(alone<70000>, 0);
  } else if (which == "only-its-own-bytes") {
    out_of_sight(beside_extern, 90000);
  } else {
    capture();
    from_threads();
    by_name();
  }
}
