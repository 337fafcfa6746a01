// Each block takes one arm. Block 1 holds `own` while block 0, in the other arm, writes block 1's
// `mail`.
// EXPECT cluster_roles = 2048
// BEFORE cluster_roles = 2048
// LEVEL async
// REASON cluster_roles = live mail own
#include <cooperative_groups.h>

#include "case.h"

__global__ void __cluster_dims__(2, 1, 1) cluster_roles(const int* in, int* out) {
  __shared__ int mail[256];
  __shared__ int own[256];
  const auto cluster = cooperative_groups::this_cluster();
  const int t = threadIdx.x;
  if (cluster.block_rank() == 1) {
    own[t] = in[gid()];
    cluster.sync();
    cluster.sync();
    cluster.sync();
    out[gid()] = own[255 - t];
  } else {
    int* remote = cluster.map_shared_rank(mail, 1);
    cluster.sync();
    remote[t] = in[gid()];
    cluster.sync();
    out[gid()] = remote[255 - t];
    cluster.sync();
  }
}

int main() { RUN(cluster_roles, 4, 256); }
