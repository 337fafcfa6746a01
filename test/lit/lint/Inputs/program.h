// Makes a lint test a program, which integration/hazards runs on a GPU.
// `PROGRAM` runs each kernel once, and `PROGRAM KERNEL` only that one.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

// A buffer that holds 0, 1, 2 and so on.
inline int *input() {
  constexpr int Count = 8192;
  int values[Count], *data;
  for (int i = 0; i < Count; ++i) values[i] = i;
  check(cudaMalloc(&data, sizeof values));
  check(cudaMemcpy(data, values, sizeof values, cudaMemcpyHostToDevice));
  return data;
}

#define RUN_GRID(kernel, grid, block, dynamic_bytes, ...)           \
  if (argc < 2 || std::strcmp(argv[1], #kernel) == 0) {             \
    kernel<<<grid, block, dynamic_bytes>>>(input(), ##__VA_ARGS__); \
    check(cudaGetLastError());                                      \
    check(cudaDeviceSynchronize());                                 \
    std::puts("ran " #kernel);                                      \
  }
#define RUN(kernel, block, ...) RUN_GRID(kernel, 1, block, 0, ##__VA_ARGS__)
