// A helper is cloned only if the clone is certain to mean the same. Each variant adds one reason
// why it might not.

// DEFINE: %{diff} = smemfold rewrite --strict --diff %s -- -std=c++17 -arch=sm_90
// RUN: %{diff} -DVARIANT=0 | grep step_smemfold
// RUN: for variant in 1 2 3 4 5 6 7 8 9; do \
// RUN:   %{diff} -DVARIANT=$variant > %t.diff && not grep step_smemfold %t.diff || exit 1; \
// RUN: done

#define USE(s) s[threadIdx.x] = *p; __syncthreads(); *p += s[*p]; __syncthreads();

struct Options {};
template <class F> __device__ int apply(F function, long value) { return function(value); }
template <class F> __device__ auto forward(F function) { return finish(function, Options()); }
template <class F> __device__ int finish(F function, const Options &) { return function(1); }
template <class T, class = void> struct Trait { enum { value = 1 }; };
__device__ int get_offset(Options, long) { return 1; }
#if VARIANT == 1
template <class Tag> __device__ int counter;
#elif VARIANT == 2
template <class Tag> __device__ int &get_counter() { static int count; return count; }
#endif

#if VARIANT == 8
template <int N>
#endif
__device__ void step(int *p) {
  __shared__ int tile[256];
#if VARIANT == 0 || VARIANT == 3
  *p += get_offset(Options(), 1);
#elif VARIANT == 1
  enum Tag {};
  *p += ++counter<Tag>;
#elif VARIANT == 2
  auto tag = [] {};
  *p += ++get_counter<decltype(tag)>();
#elif VARIANT == 4
  enum Flag { Low = 1, High = 2 };
  *p += Low | High;
#elif VARIANT == 5
  struct Local {};
  *p += Trait<Local>::value;
#elif VARIANT == 6
  *p += forward([](int x) { return x; });
#endif
  USE(tile)
}

#if VARIANT == 3
__device__ int get_offset(Options, int) { return 2; }
#elif VARIANT == 4
template <class E> __device__ int operator|(E, E) { return 0; }
#elif VARIANT == 5
template <class T> struct Trait<T, decltype(void(sizeof(T)))> { enum { value = 2 }; };
#elif VARIANT == 6
template <class F> __device__ int finish(F, Options &&) { return 2; }
#elif VARIANT == 7
// Only nvcc sees this overload.
#if !__has_builtin(__builtin_nontemporal_load)
__device__ void step(long *) {}
#endif
#elif VARIANT == 8
template <> __device__ void step<1>(int *) {}
#elif VARIANT == 9
// An alias, as in the calls below, can depend on a trait.
__device__ void step(long *) {}
#endif

using Pointer = int *;
__global__ void first(Pointer p) {
  __shared__ int a[128];
  USE(a)
#if VARIANT == 8
  step<0>(p);
#else
  step(p);
#endif
}
__global__ void second(Pointer p) {
  __shared__ int b[1024];
  USE(b)
#if VARIANT == 8
  step<0>(p);
#else
  step(p);
#endif
}
