// A dynamic buffer beside a static variable makes ptxas round up every kernel of the file, on top of
// the padding between its variables. Neither is taken for a variable that was missed.

// RUN: smemfold --strict --allow-dynamic nvcc -arch=sm_90 -Xptxas -v -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: 320 bytes smem

__global__ void big(int *p) {
  __shared__ int a[15000];
  __shared__ int escaped[4];
  *reinterpret_cast<int **>(p + 15000) = escaped;
  for (int i = threadIdx.x; i < 15000; i += 256) a[i] = p[i];
  __syncthreads();
  p[threadIdx.x] = a[14999 - threadIdx.x];
}
__global__ void small(int *p) {
  __shared__ char c[2];
  __shared__ double d[1];
  __shared__ short e[3];
  // These three cannot move.
  char *__restrict__ pc = c;
  double *__restrict__ pd = d;
  short *__restrict__ pe = e;
  p[32] = pc[p[33]]++ + pd[p[34]]++ + pe[p[35]]++;
  __shared__ int a[69], b[33];
  int t = threadIdx.x;
  a[t] = p[t];
  __syncthreads();
  int v = a[t + 1];
  __syncthreads();
  b[t] = v;
  __syncthreads();
  p[t] = b[t + 1];
}
void go(int *p) { big<<<1, 256>>>(p); small<<<1, 32>>>(p); }
