// One time step of ten fields that a flow carries and mixes, with fourth-order differences.
// Each block keeps an 8x8x8 cube of every field in shared memory, with a halo of two cells:
// 69,120 bytes, where nvcc allows 49,152 in static arrays.
//
//   smemfold --allow-dynamic nvcc -arch=sm_90 stencil.cu -o stencil && ./stencil

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kFields = 10, kCube = 8, kHalo = 2, kSide = kCube + 2 * kHalo;
constexpr float kStep = 0.05f, kViscosity = 0.2f;

using Tile = float[kSide][kSide][kSide];

// Fields are periodic cubes of side n, one after another.
__host__ __device__ int get_index(int n, int field, int x, int y, int z) {
  return ((field * n + (z + n) % n) * n + (y + n) % n) * n + (x + n) % n;
}

__device__ void load_tile(Tile& tile, const float* in, int n, int field) {
  for (int z = threadIdx.z; z < kSide; z += kCube)
    for (int y = threadIdx.y; y < kSide; y += kCube)
      for (int x = threadIdx.x; x < kSide; x += kCube)
        tile[z][y][x] =
            in[get_index(n, field, blockIdx.x * kCube + x - kHalo, blockIdx.y * kCube + y - kHalo,
                         blockIdx.z * kCube + z - kHalo)];
}

__device__ float read_tile(const Tile& tile, int dx = 0, int dy = 0, int dz = 0) {
  return tile[threadIdx.z + kHalo + dz][threadIdx.y + kHalo + dy][threadIdx.x + kHalo + dx];
}

// The rate of change that one axis contributes, given the flow's speed along it.
__device__ float compute_rate(const Tile& f, float speed, int x, int y, int z) {
  const float back2 = read_tile(f, -2 * x, -2 * y, -2 * z), back = read_tile(f, -x, -y, -z);
  const float ahead2 = read_tile(f, 2 * x, 2 * y, 2 * z), ahead = read_tile(f, x, y, z);
  const float slope = (8 * (ahead - back) - (ahead2 - back2)) / 12;
  const float curvature = (16 * (ahead + back) - (ahead2 + back2) - 30 * read_tile(f)) / 12;
  return kViscosity * curvature - speed * slope;
}

__global__ void advance(const float* in, float* out, int n) {
  __shared__ Tile u, v, w, density, pressure, heat, fuel, oxygen, soot, vapour;

  load_tile(u, in, n, 0);
  load_tile(v, in, n, 1);
  load_tile(w, in, n, 2);
  load_tile(density, in, n, 3);
  load_tile(pressure, in, n, 4);
  load_tile(heat, in, n, 5);
  load_tile(fuel, in, n, 6);
  load_tile(oxygen, in, n, 7);
  load_tile(soot, in, n, 8);
  load_tile(vapour, in, n, 9);
  __syncthreads();

  const auto store = [&](const Tile& f, int field) {
    const float change = compute_rate(f, read_tile(u), 1, 0, 0) +
                         compute_rate(f, read_tile(v), 0, 1, 0) +
                         compute_rate(f, read_tile(w), 0, 0, 1);
    out[get_index(n, field, blockIdx.x * kCube + threadIdx.x, blockIdx.y * kCube + threadIdx.y,
                  blockIdx.z * kCube + threadIdx.z)] = read_tile(f) + kStep * change;
  };
  store(u, 0);
  store(v, 1);
  store(w, 2);
  store(density, 3);
  store(pressure, 4);
  store(heat, 5);
  store(fuel, 6);
  store(oxygen, 7);
  store(soot, 8);
  store(vapour, 9);
}

static double compute_reference(const std::vector<float>& in, int n, int field, int x, int y,
                                int z) {
  const double slope[] = {1, -8, 0, 8, -1}, curvature[] = {-1, 16, -30, 16, -1};
  double change = 0;
  for (int axis = 0; axis < 3; ++axis)
    for (int d = -kHalo; d <= kHalo; ++d)
      change +=
          (kViscosity * curvature[d + kHalo] - in[get_index(n, axis, x, y, z)] * slope[d + kHalo]) *
          in[get_index(n, field, x + d * (axis == 0), y + d * (axis == 1), z + d * (axis == 2))];
  return in[get_index(n, field, x, y, z)] + kStep * change / 12;
}

static void check_cuda(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

int main() {
  const int n = 32;
  std::vector<float> in(kFields * n * n * n), out(in.size());
  for (size_t i = 0; i < in.size(); ++i) in[i] = std::sin(0.37 * i) * std::cos(0.011 * i);

  const size_t bytes = in.size() * sizeof(float);
  float *device_in, *device_out;
  check_cuda(cudaMalloc(&device_in, bytes));
  check_cuda(cudaMalloc(&device_out, bytes));
  check_cuda(cudaMemcpy(device_in, in.data(), bytes, cudaMemcpyHostToDevice));
  const dim3 grid(n / kCube, n / kCube, n / kCube), block(kCube, kCube, kCube);
  advance<<<grid, block>>>(device_in, device_out, n);
  check_cuda(cudaGetLastError());
  check_cuda(cudaMemcpy(out.data(), device_out, bytes, cudaMemcpyDeviceToHost));

  size_t mismatch_count = 0;
  for (int field = 0; field < kFields; ++field)
    for (int z = 0; z < n; ++z)
      for (int y = 0; y < n; ++y)
        for (int x = 0; x < n; ++x)
          mismatch_count += !(std::abs(out[get_index(n, field, x, y, z)] -
                                       compute_reference(in, n, field, x, y, z)) < 1e-5);
  std::printf("%zu of %zu values differ from the CPU's\n", mismatch_count, out.size());
  return mismatch_count != 0;
}
