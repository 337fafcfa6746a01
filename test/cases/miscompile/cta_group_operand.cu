// The TMA wrapper passes .cta_group as an "n" operand, a common form in sm_100 kernels. The copy
// writes `tile` while `scratch` is in use, so the two arrays are concurrent. Compile-only: it needs
// an sm_100a device and a tensor map to run.
// EXPECT cta_group_operand = 5128
// BEFORE cta_group_operand = 5128
// ARCH -gencode arch=compute_100a,code=sm_100a
// ORIGINAL does-not-run
#include "case.h"

template <int CtaGroup>
__device__ void load_tile(unsigned destination, const void* tensor_map, int x, unsigned mbarrier) {
  asm volatile("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
               ".cta_group::%4 [%0], [%1, {%2}], [%3];"
               ::"r"(destination), "l"(tensor_map), "r"(x), "r"(mbarrier), "n"(CtaGroup) : "memory");
}

__global__ void cta_group_operand(const void* tensor_map, const int* in, int* out) {
  alignas(128) __shared__ int tile[1024];
  __shared__ int scratch[256];
  alignas(8) __shared__ unsigned long long mbarrier;
  const int t = threadIdx.x;
  const unsigned mbarrier_address = static_cast<unsigned>(__cvta_generic_to_shared(&mbarrier));
  if (t == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(mbarrier_address) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 4096;" ::"r"(mbarrier_address)
                 : "memory");
    load_tile<1>(static_cast<unsigned>(__cvta_generic_to_shared(tile)), tensor_map, 0, mbarrier_address);
  }
  scratch[t] = in[gid()];
  __syncthreads();
  const int v = scratch[255 - t];
  __syncthreads();
  for (unsigned complete = 0; !complete;)
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;"
                 "  selp.u32 %0, 1, 0, p; }" : "=r"(complete) : "r"(mbarrier_address) : "memory");
  out[gid()] = v + tile[4 * t];
}
