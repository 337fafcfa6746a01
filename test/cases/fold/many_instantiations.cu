// Eight instantiations that differ in a type, in a number that may be negative, or in a type that is
// declared after the template. That many are told apart by a table.
// EXPECT many<char, -1> = 1024
// EXPECT many<char, 2> = 4096
// EXPECT many<short, -1> = 1024
// EXPECT many<short, 2> = 4096
// EXPECT many<int, -1> = 1024
// EXPECT many<int, 2> = 4096
// EXPECT many<Late, -1> = 2048
// EXPECT many<Late, 2> = 4096
// BEFORE many<char, -1> = 1280
// BEFORE many<char, 2> = 4352
// BEFORE many<short, -1> = 1536
// BEFORE many<short, 2> = 4608
// BEFORE many<int, -1> = 2048
// BEFORE many<int, 2> = 5120
// BEFORE many<Late, -1> = 3072
// BEFORE many<Late, 2> = 6144
// LEVEL basic
#include "case.h"

template <typename T, int Extra>
__global__ void many(const int* in, int* out) {
  constexpr int kWords = 256 * (Extra + 2);
  __shared__ T narrow[256];
  __shared__ int wide[kWords];
  const int t = threadIdx.x;
  narrow[t] = T(in[gid()]);
  __syncthreads();
  const int v = int(narrow[255 - t]);
  __syncthreads();
  for (int i = t; i < kWords; i += 256) wide[i] = v + i;
  __syncthreads();
  out[gid()] = wide[kWords - 1 - t];
}

struct Late {
  int low, high;
  Late() = default;
  __device__ explicit Late(int v) : low(v), high(v / 3) {}
  __device__ explicit operator int() const { return low + high; }
};

int main() {
  RUN((many<char, -1>), 4, 256);
  RUN((many<char, 2>), 4, 256);
  RUN((many<short, -1>), 4, 256);
  RUN((many<short, 2>), 4, 256);
  RUN((many<int, -1>), 4, 256);
  RUN((many<int, 2>), 4, 256);
  RUN((many<Late, -1>), 4, 256);
  RUN((many<Late, 2>), 4, 256);
}
