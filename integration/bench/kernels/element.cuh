// Helpers for the finite-element kernels, which use one block per hexahedron.
#pragma once

// Quadrature points along an edge. 64 threads process each plane.
constexpr int kQuad = 8;

// Calls `body(z, y, x)` once for each point of a box, with no final barrier.
template <int Threads, int Depth, int Height, int Width, class Body>
__device__ void for_each_point(Body body) {
  constexpr int kPlanes = Threads / (kQuad * kQuad);
  const int x = threadIdx.x % kQuad, y = threadIdx.x / kQuad % kQuad;
  const int plane = kPlanes == 1 ? 0 : threadIdx.x / (kQuad * kQuad);
  if (x >= Width || y >= Height)
    return;
#pragma unroll
  for (int first = 0; first < Depth; first += kPlanes)
    if (first + plane < Depth)
      body(first + plane, y, x);
}
