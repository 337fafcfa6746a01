// Launches the kernels that test remaps, on a GPU or through remap_shim.h. Each
// gets a line: its name, a hash of its output, and its static shared memory.
#pragma once

#include <stdio.h>
#include <stdlib.h>

// remap_model.py depends on the regions of the input.
constexpr int kData = 16, kSmallData = 4096, kInputWords = 8192;
constexpr int kMaxThreads = 512;

struct TestKernel {
  const char *Name;
  void (*Kernel)(const unsigned *, unsigned *);
  void (*LaunchVisible)(const unsigned *, unsigned *);
  struct {
    unsigned X, Y, Z, DynamicBytes; // X is 0 in an unused entry.
  } HiddenLaunches[2];
};

#ifdef __CUDACC__
inline void checkStatus(cudaError_t Status) {
  if (Status == cudaSuccess)
    return;
  fprintf(stderr, "%s\n", cudaGetErrorString(Status));
  exit(1);
}
#define LAUNCH(Kernel, ...) Kernel<<<__VA_ARGS__>>>
#else
#define LAUNCH configureLaunch
#endif

inline unsigned *allocateWords(int Count) {
  unsigned *Words = nullptr;
#ifdef __CUDACC__
  checkStatus(cudaMallocHost(&Words, Count * sizeof *Words));
#else
  Words = new unsigned[Count];
#endif
  return Words;
}

inline void runKernel(const TestKernel &Test) {
  static unsigned *In = allocateWords(kInputWords);
  static unsigned *Out = allocateWords(kMaxThreads);
  unsigned long long Hash = 0;
  for (unsigned Launch = 0; Launch < 3; ++Launch) {
    // Each launch has its own input, so stale shared memory has wrong values.
    unsigned State = Launch;
    for (int I = 0; I < kInputWords; ++I) {
      State = State * 1664525u + 1013904223u;
      In[I] = I < kData ? I : I < kSmallData ? State : State >> 29;
    }
    for (int I = 0; I < kMaxThreads; ++I)
      Out[I] = 0;
    if (Launch == 0) {
      Test.LaunchVisible(In, Out);
    } else {
      const auto &Shape = Test.HiddenLaunches[Launch - 1];
      if (Shape.X == 0)
        break;
      const dim3 Block(Shape.X, Shape.Y, Shape.Z);
      LAUNCH(Test.Kernel, 1, Block, Shape.DynamicBytes)(In, Out);
    }
#ifdef __CUDACC__
    checkStatus(cudaGetLastError());
    checkStatus(cudaDeviceSynchronize());
#endif
    for (int I = 0; I < kMaxThreads; ++I)
      Hash = Hash * 1000003 + Out[I];
  }

  size_t StaticBytes = 0;
#ifdef __CUDACC__
  cudaFuncAttributes Attributes;
  checkStatus(cudaFuncGetAttributes(&Attributes, Test.Kernel));
  StaticBytes = Attributes.sharedSizeBytes;
#endif
  printf("%s %016llx %zu\n", Test.Name, Hash, StaticBytes);
  fflush(stdout); // After a crash, this is the last completed kernel.
}

// The optional command-line argument is the index of the first kernel to run.
template <int Count>
void runKernels(const TestKernel (&Tests)[Count], int ArgumentCount,
                char **Arguments) {
  for (int I = ArgumentCount > 1 ? atoi(Arguments[1]) : 0; I < Count; ++I)
    runKernel(Tests[I]);
}
