// What nvcc declares in every file and Clang does not. Nothing here is ever
// run: a substitute only needs the memory effects of the real function. One
// that is merely declared is unknown to the analysis, which is always safe.

#include <assert.h>
#include <new>
#include <stdio.h>
#include <time.h>

#undef __managed__
#define __managed__ __attribute__((device))

// Clang would drop nvcc's attribute. The second tuple is the cluster's shape.
#undef __maxnreg__
#define __maxnreg__(count) __attribute__((annotate("smemfold.maxnreg", count)))
#undef __block_size__
#define __smemfold_unpack(...) __VA_ARGS__
#define __block_size__(shape, ...)                                             \
  __attribute__((annotate("smemfold.block_size", __smemfold_unpack shape)))

#define SMEMFOLD_DEVICE static __device__ inline

// Loads and stores with cache hints.
template <class T> SMEMFOLD_DEVICE T __ldca(const T *p) { return *p; }
template <class T> SMEMFOLD_DEVICE T __ldlu(const T *p) { return *p; }
template <class T> SMEMFOLD_DEVICE T __ldcs(const T *p) { return *p; }
template <class T> SMEMFOLD_DEVICE T __ldcg(const T *p) { return *p; }
template <class T> __device__ T __ldcv(const T *p);
template <class T> struct __smemfold_same { typedef T type; };
#define SMEMFOLD_STORE(name)                                                   \
  template <class T>                                                           \
  SMEMFOLD_DEVICE void name(T *p, typename __smemfold_same<T>::type value) {   \
    *p = value;                                                                \
  }
SMEMFOLD_STORE(__stwb)
SMEMFOLD_STORE(__stcg)
SMEMFOLD_STORE(__stcs)
SMEMFOLD_STORE(__stwt)
#undef SMEMFOLD_STORE

// Arithmetic.
__device__ float __tanhf(float) __attribute__((const));
#define SMEMFOLD_FLOAT2(mode)                                                  \
  __device__ float2 __fadd2_##mode(float2, float2) __attribute__((const));     \
  __device__ float2 __fmul2_##mode(float2, float2) __attribute__((const));     \
  __device__ float2 __ffma2_##mode(float2, float2, float2)                     \
      __attribute__((const));
SMEMFOLD_FLOAT2(rn)
SMEMFOLD_FLOAT2(rz)
SMEMFOLD_FLOAT2(ru)
SMEMFOLD_FLOAT2(rd)
#undef SMEMFOLD_FLOAT2

// Host overloads, which are needed only for name lookup.
#define SMEMFOLD_MIN_MAX(result, a, b)                                         \
  __host__ result min(a, b);                                                   \
  __host__ result max(a, b);
#define SMEMFOLD_INTEGER_MIN_MAX(type)                                         \
  SMEMFOLD_MIN_MAX(unsigned type, unsigned type, unsigned type)                \
  SMEMFOLD_MIN_MAX(unsigned type, type, unsigned type)                         \
  SMEMFOLD_MIN_MAX(unsigned type, unsigned type, type)
SMEMFOLD_INTEGER_MIN_MAX(int)
SMEMFOLD_INTEGER_MIN_MAX(long)
SMEMFOLD_INTEGER_MIN_MAX(long long)
SMEMFOLD_MIN_MAX(int, int, int)
SMEMFOLD_MIN_MAX(long, long, long)
SMEMFOLD_MIN_MAX(long long, long long, long long)
SMEMFOLD_MIN_MAX(float, float, float)
SMEMFOLD_MIN_MAX(double, double, double)
SMEMFOLD_MIN_MAX(double, float, double)
SMEMFOLD_MIN_MAX(double, double, float)
#undef SMEMFOLD_INTEGER_MIN_MAX
#undef SMEMFOLD_MIN_MAX

// The built-in atomics of CUDA 12.8.
enum __smemfold_order {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum __smemfold_scope {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};
#define SMEMFOLD_ATOMIC(name)                                                  \
  template <class T, class... Rest>                                            \
  __device__ T __nv_atomic_##name(const volatile T *, Rest...);
#define SMEMFOLD_ATOMIC_UPDATE(name)                                           \
  SMEMFOLD_ATOMIC(name) SMEMFOLD_ATOMIC(fetch_##name)
SMEMFOLD_ATOMIC_UPDATE(add)
SMEMFOLD_ATOMIC_UPDATE(sub)
SMEMFOLD_ATOMIC_UPDATE(and)
SMEMFOLD_ATOMIC_UPDATE(or)
SMEMFOLD_ATOMIC_UPDATE(xor)
SMEMFOLD_ATOMIC_UPDATE(min)
SMEMFOLD_ATOMIC_UPDATE(max)
SMEMFOLD_ATOMIC(load)
SMEMFOLD_ATOMIC(load_n)
SMEMFOLD_ATOMIC(store)
SMEMFOLD_ATOMIC(store_n)
SMEMFOLD_ATOMIC(exchange)
SMEMFOLD_ATOMIC(exchange_n)
#undef SMEMFOLD_ATOMIC_UPDATE
#undef SMEMFOLD_ATOMIC
template <class... Rest> __device__ bool __nv_atomic_compare_exchange(Rest...);
template <class... Rest> __device__ bool __nv_atomic_compare_exchange_n(Rest...);
__device__ void __nv_atomic_thread_fence(int, int = 0);

__device__ void *__nv_aligned_device_malloc(size_t, size_t);

#undef SMEMFOLD_DEVICE
