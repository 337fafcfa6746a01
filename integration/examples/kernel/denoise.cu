// Three steps, each with a buffer of its own. nvcc gives the kernel the sum, 4096 bytes; folded, it
// needs the largest, 2048.
#include "denoise.h"

namespace {

__device__ int get_left_index() { return threadIdx.x == 0 ? 0 : threadIdx.x - 1; }
__device__ int get_right_index() {
  return threadIdx.x == kRowLength - 1 ? threadIdx.x : threadIdx.x + 1;
}

__device__ float median_of_three(float sample) {
  __shared__ float row[kRowLength];
  row[threadIdx.x] = sample;
  __syncthreads();
  const float a = row[get_left_index()], b = row[get_right_index()];
  __syncthreads();
  return fmaxf(fminf(a, b), fminf(fmaxf(a, b), sample));
}

__device__ float smooth(float sample) {
  __shared__ float row[kRowLength];
  row[threadIdx.x] = sample;
  __syncthreads();
  const float neighbours = row[get_left_index()] + row[get_right_index()];
  __syncthreads();
  return 0.5f * sample + 0.25f * neighbours;
}

__device__ float mean(float sample) {
  __shared__ double sums[kRowLength];
  sums[threadIdx.x] = sample;
  __syncthreads();
  for (int half = kRowLength / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    __syncthreads();
  }
  return static_cast<float>(sums[0] / kRowLength);
}

__global__ void denoise_rows(const float* in, float* out) {
  const size_t index = size_t{blockIdx.x} * kRowLength + threadIdx.x;
  const float sample = smooth(median_of_three(in[index]));
  out[index] = sample - mean(sample);
}

}  // namespace

cudaError_t denoise(const float* in, float* out, int rows, cudaStream_t stream) {
  if (rows > 0) denoise_rows<<<rows, kRowLength, 0, stream>>>(in, out);
  return cudaGetLastError();
}

int denoise_shared_bytes() {
  cudaFuncAttributes attributes;
  if (cudaFuncGetAttributes(&attributes, denoise_rows) != cudaSuccess) return -1;
  return static_cast<int>(attributes.sharedSizeBytes);
}
