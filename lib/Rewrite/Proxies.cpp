//===- Proxies.cpp - The prelude for remapped dereferences ----------------===//

#include "Prelude.h"
#include "smemfold/Model/Tags.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace smemfold {

// `smemfold_wrap<N, Rank>::subscript_(p)` is a proxy that collects Rank
// subscripts of `p`; `terms_()` starts a sum that also records its terms. The
// last subscript passes them to access<N>. With N = 0 nothing changes. nvcc
// would load a constant initialiser from memory, which hides it from the proof,
// so `fill` takes an argument. C++11.
static constexpr StringLiteral ProxySupport =
    R"(#define SMEMFOLD_INLINE __device__ __forceinline__
namespace smemfold {
namespace {
typedef unsigned char byte;
typedef decltype((byte *)0 - (byte *)0) difference;
struct indices { int i1, i2, i3, i4, i5, i6; };
SMEMFOLD_INLINE indices fill(int i) { return {i, i, i, i, i, i}; }
SMEMFOLD_INLINE indices push(const indices &a, unsigned i) {
  return {int(i), a.i1, a.i2, a.i3, a.i4, a.i5};
}
template <class T> struct element { enum { align = alignof(T) }; };
template <> struct element<const volatile void> { enum { align = 1 }; };
template <class T> struct row;
template <class T, decltype(sizeof 0) N> struct row<T[N]> { typedef T type; };
template <int N, class T, int S1 = 0, int S2 = 0, int S3 = 0, int S4 = 0,
          int S5 = 0, int S6 = 0>
SMEMFOLD_INLINE T *dereference(byte *pointer, T *declared, const indices &i);
template <class V> struct terms {
  V sum;
  indices values;
  template <class I>
  SMEMFOLD_INLINE terms<decltype(V() + I())> operator+(I i) const {
    return {sum + i, push(values, unsigned(i))};
  }
  template <class I>
  SMEMFOLD_INLINE terms<decltype(V() - I())> operator-(I i) const {
    return {sum - i, push(values, 0u - unsigned(i))};
  }
};
template <int N, class T, int Rank, int... Scales> struct subscripts {
  byte *pointer;
  T *declared;
  indices values;
  SMEMFOLD_INLINE
  subscripts<N, typename row<T>::type, Rank - 1, sizeof(T), Scales...>
  operator[](difference i) const {
    return {pointer, declared[i], push(values, unsigned(i))};
  }
};
template <int N, class T, int... Scales> struct subscripts<N, T, 1, Scales...> {
  byte *pointer;
  T *declared;
  indices values;
  SMEMFOLD_INLINE T &operator[](difference i) const {
    return *dereference<N, T, sizeof(T), Scales...>(pointer, declared + i,
                                                    push(values, unsigned(i)));
  }
  template <class V> SMEMFOLD_INLINE T &operator[](const terms<V> &i) const {
    enum { S = sizeof(T) };
    return *dereference<N, T, S, S, S, S, S, S>(pointer, declared + i.sum,
                                                i.values);
  }
};
template <int N, int Rank> struct smemfold_wrap {
  template <class T>
  static SMEMFOLD_INLINE subscripts<N, T, Rank> subscript_(T *p) {
    return {(byte *)p, p, fill(0)};
  }
  template <class T> static SMEMFOLD_INLINE T *pointer_(T *p) {
    return dereference<N, T>((byte *)p, p, fill(0));
  }
  template <class T> static SMEMFOLD_INLINE T &lvalue_(T &x) {
    return *pointer_(__builtin_addressof(x));
  }
  static SMEMFOLD_INLINE terms<int> terms_() { return {0, fill(0)}; }
};
#define SMEMFOLD_CONSTEXPR __host__ __device__ __forceinline__ constexpr
template <int Rank> struct smemfold_wrap<0, Rank> {
  template <class T> static SMEMFOLD_CONSTEXPR T subscript_(T &&x) {
    return static_cast<T &&>(x);
  }
  template <class T> static SMEMFOLD_CONSTEXPR T pointer_(T x) { return x; }
  template <class T> static SMEMFOLD_CONSTEXPR T lvalue_(T &&x) {
    return static_cast<T &&>(x);
  }
  struct no_terms {
    template <class T> SMEMFOLD_CONSTEXPR T operator+(T x) const { return x; }
  };
  static SMEMFOLD_CONSTEXPR no_terms terms_() { return no_terms(); }
};
template <int N, class T, int S1, int S2, int S3, int S4, int S5, int S6>
SMEMFOLD_INLINE T *dereference(byte *pointer, T *declared, const indices &i) {
  return (T *)SMEMFOLD_ADDRESS;
}
} // namespace
} // namespace smemfold
)";

// {0} is the function of Tags.h.
static constexpr const char *AccessTagSupport =
    R"(extern "C" __device__ long long {0}(int, int, int, int, int, int, int,
                                    int, int, int, int, int, int, int);
#define SMEMFOLD_ADDRESS                                                       \
  (pointer + ::{0}(N, element<const volatile T>::align, i.i1, S1, i.i2, S2,    \
                   i.i3, S3, i.i4, S4, i.i5, S5, i.i6, S6))
)";

// A remap applies only in the blocks for which its forms are proved. Unrolling
// the loop around a kernel's body gives each case its own code.
static constexpr StringLiteral AccessSupport = R"(namespace smemfold {
namespace {
template <int> struct access;
template <int> struct smemfold_remap {
  enum { version_count_ = 1 };
  static __device__ __forceinline__ bool applies_() { return false; }
};
} // namespace
} // namespace smemfold
#define SMEMFOLD_ADDRESS access<N>::address(pointer, (byte *)declared, i)
#define SMEMFOLD_OFFSET(base, p)                                               \
  int(unsigned(__cvta_generic_to_shared(p)) -                                  \
      unsigned(__cvta_generic_to_shared(base)))
#define SMEMFOLD_REMAP(n, condition, expression)                               \
  template <> struct smemfold_remap<n> {                                       \
    enum { version_count_ = 2 };                                               \
    static SMEMFOLD_INLINE bool applies_() { return condition; }               \
    static SMEMFOLD_INLINE int map(int o) { return expression; }               \
  };
#define SMEMFOLD_ACCESS(n, ...)                                                \
  template <> struct access<n> {                                               \
    static SMEMFOLD_INLINE byte *address(byte *p, byte *declared,              \
                                         const indices &i) {                   \
      __VA_ARGS__                                                              \
    }                                                                          \
  };
#define SMEMFOLD_VERSIONS(n)                                                   \
  _Pragma("unroll") for (int smemfold_version = 0;                             \
       smemfold_version < ::smemfold::smemfold_remap<n>::version_count_;       \
       ++smemfold_version)                                                     \
    if (smemfold_version == int(::smemfold::smemfold_remap<n>::applies_())) {
)";

// All `extern __shared__` arrays of a kernel start at one address.
static constexpr StringLiteral DynamicArraySupport =
    R"(extern __shared__ __align__(16) unsigned char smemfold_dynamic[];
#ifndef SMEMFOLD_DYNAMIC_BYTES
static __device__ __forceinline__ unsigned smemfold_dynamic_bytes() {
  unsigned bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes;
}
#define SMEMFOLD_DYNAMIC_BYTES() ::smemfold_dynamic_bytes()
#endif
)";

std::string emitRemapSupport(ArrayRef<PassPlan> Passes, bool IsTagged) {
  bool HasTargets = false, HasExternTargets = false;
  for (const PassPlan &Pass : Passes)
    for (const RemapTarget &Target : Pass.Plan->Targets) {
      HasTargets = true;
      HasExternTargets |= Target.Slot == 0 && !IsTagged;
    }
  if (!HasTargets)
    return "";
  return (HasExternTargets ? DynamicArraySupport.str() : "") +
         (IsTagged ? formatv(AccessTagSupport, AccessTagFunction).str()
                   : AccessSupport.str()) +
         ProxySupport.str();
}

} // namespace smemfold
