// Two phases of 1024 bytes each. They can share them if a barrier comes between FIRST and SECOND.
#define PHASE(tile)                                                                                \
  __shared__ float tile[256];                                                                      \
  tile[threadIdx.x] = *data;                                                                       \
  __syncthreads();                                                                                 \
  data[1 + threadIdx.x] += tile[255 - threadIdx.x]
#define FIRST PHASE(a)
#define SECOND PHASE(b)

// -DCONTROL removes each HAZARD, to show that nothing else prevents the barrier.
#ifdef CONTROL
#define HAZARD(...)
#else
#define HAZARD(...) __VA_ARGS__
#endif
