#include <cstdio>
#include <cstdlib>
#include <vector>

#include "denoise.h"

static void check_cuda(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

int main() {
  constexpr int kRows = 64;
  std::vector<float> samples(kRows * kRowLength);
  for (size_t i = 0; i < samples.size(); ++i) samples[i] = static_cast<float>(i * i % 101);

  const size_t bytes = samples.size() * sizeof(float);
  float* device = nullptr;
  check_cuda(cudaMalloc(&device, bytes));
  check_cuda(cudaMemcpy(device, samples.data(), bytes, cudaMemcpyHostToDevice));
  check_cuda(denoise(device, device, kRows, nullptr));
  check_cuda(cudaMemcpy(samples.data(), device, bytes, cudaMemcpyDeviceToHost));
  check_cuda(cudaFree(device));

  double energy = 0;
  for (float sample : samples) energy += sample * sample;
  std::printf("energy %.3f, with %d bytes of shared memory\n", energy, denoise_shared_bytes());
}
