// Launches generated kernels. Each gets a line: its name, a hash of its output,
// and its static shared memory in bytes.
#pragma once

#include "inputs.h"

#include <cstdio>
#include <cstdlib>

inline void checkStatus(cudaError_t Status, const char *Name) {
  if (Status == cudaSuccess)
    return;
  std::fprintf(stderr, "%s: %s\n", Name, cudaGetErrorString(Status));
  std::exit(1);
}

inline void launchKernel(const char *Name, void (*Kernel)(const int *, int *, int),
                   const int (&BlockSizes)[kLaunches]) {
  int Words[kBlocks * kThreads];
  static int *In = nullptr, *Out = nullptr;
  if (!In) {
    checkStatus(cudaMalloc(&In, sizeof kInputs[0]), Name);
    checkStatus(cudaMalloc(&Out, sizeof Words), Name);
  }

  unsigned long long Hash = 0;
  for (int I = 0; I < kLaunches; ++I) {
    checkStatus(cudaMemcpy(In, kInputs[I], sizeof kInputs[I], cudaMemcpyDefault),
          Name);
    checkStatus(cudaMemset(Out, 0xA5, sizeof Words), Name);
    Kernel<<<kBlocks, BlockSizes[I]>>>(In, Out, kParameters[I]);
    checkStatus(cudaGetLastError(), Name);
    checkStatus(cudaMemcpy(Words, Out, sizeof Words, cudaMemcpyDefault), Name);
    for (int Word : Words)
      Hash = Hash * 1000003 + static_cast<unsigned>(Word);
  }

  cudaFuncAttributes Attributes;
  checkStatus(cudaFuncGetAttributes(&Attributes, Kernel), Name);
  std::printf("%s %016llx %zu\n", Name, Hash, Attributes.sharedSizeBytes);
  std::fflush(stdout); // After a timeout, this is the last completed kernel.
}
