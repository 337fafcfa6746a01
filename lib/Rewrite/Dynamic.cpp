//===- Dynamic.cpp - Buffers in dynamic shared memory ---------------------===//
//
// A launch looks up its kernel by address, adds the buffer to the requested
// bytes, and opts in. That is stateless, so it works for every device and
// thread, and under stream capture. A kernel checks on entry that its launch
// reserved the buffer. If it has its own `extern __shared__`, a sufficient size
// does not prove that, so the launch also gives the size a fixed odd remainder
// that the kernel checks.
//
// If a file declares `extern __shared__`, ptxas rounds the static size of all
// its kernels up to that alignment, and to at least 16. So the declaration has
// the minimum alignment, and a buffer that needs more is aligned at run time.
// Where even that would add bytes to a kernel, the buffer is addressed from an
// anchor: one static byte, which the dynamic bytes follow.
//
//===----------------------------------------------------------------------===//

#include "Prelude.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;

namespace smemfold {

// Names that appear among the user's text end in `_`, to avoid its macros.
// Under -rdc, a callee in another file may use `extern __shared__`.
static constexpr StringLiteral Runtime =
    R"(extern "C" cudaError_t CUDARTAPI
__cudaPopCallConfiguration(dim3 *, dim3 *, size_t *, void *);
namespace smemfold {
namespace {
enum { tag_period = 128, tag = 77 };
#ifdef __CUDACC_RDC__
enum { always_at_end = 1 };
#else
enum { always_at_end = 0 };
#endif
#ifdef __CUDA_ARCH__
template <int> struct dynamic {
  static __device__ __forceinline__ void check_() {}
};
template <unsigned Bytes, unsigned Align, bool HasExtern>
struct dynamic_buffer {
  static const bool at_end = HasExtern || always_at_end != 0;
  static __device__ __forceinline__ unsigned size() {
    unsigned bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    return bytes;
  }
  static __device__ __forceinline__ unsigned padding(unsigned char *base) {
    return Align <= 16
               ? 0
               : (0u - unsigned(__cvta_generic_to_shared(base))) & (Align - 1);
  }
  static __device__ __forceinline__ unsigned char *locate(unsigned char *base) {
    return base + padding(base) +
           (at_end ? (size() - padding(base) - Bytes) & ~(Align - 1) : 0);
  }
  static __device__ __forceinline__ unsigned char *
  hide_extent(unsigned char *anchor) {
    unsigned address = unsigned(__cvta_generic_to_shared(anchor));
    asm("mov.u32 %0, %0;" : "+r"(address));
    return static_cast<unsigned char *>(__cvta_shared_to_generic(address));
  }
  static __device__ __forceinline__ void check_size(unsigned padding_bytes) {
    if (size() < padding_bytes + Bytes ||
        (at_end && size() % tag_period != tag))
      __assert_fail("the launch reserves the dynamic shared memory that "
                    "smemfold --allow-dynamic gave this kernel",
                    "smemfold", 0, "kernel entry");
  }
};
#else
template <class A, class B> struct same_type { enum { holds_ = 0 }; };
template <class A> struct same_type<A, A> { enum { holds_ = 1 }; };
#endif
struct buffer_size_ {
  const void *kernel_;
  int ptx_version;
  unsigned bytes, align;
  bool has_extern, has_anchor;
};
inline const buffer_size_ *get_sizes_();
template <class T> inline const void *address_(T *kernel) {
  return (const void *)kernel;
}
inline size_t round_up(size_t bytes, size_t step) {
  return (bytes + step - 1) / step * step;
}
inline size_t reserve_(const void *kernel, size_t bytes) {
  cudaFuncAttributes function;
  int device = 0, limit = 0;
  for (const buffer_size_ *row = get_sizes_(); row->kernel_; ++row) {
    if (row->kernel_ != kernel ||
        cudaFuncGetAttributes(&function, kernel) != cudaSuccess ||
        function.ptxVersion != row->ptx_version)
      continue;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                           device);
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         limit - static_cast<int>(function.sharedSizeBytes));
    // A block's shared memory starts at a multiple of 1024.
    size_t required = row->bytes;
    if (row->align > 1024)
      required += row->align;
    else if (!row->has_anchor)
      required += round_up(function.sharedSizeBytes, row->align) -
                function.sharedSizeBytes;
    if (!row->has_extern && always_at_end == 0)
      return bytes + required;
    return round_up(round_up(bytes, row->align) + required, tag_period) + tag;
  }
  return bytes;
}
// nvcc evaluates a launch's callee after it has pushed the configuration.
template <class T> inline T *reconfigure_(T *kernel) {
  dim3 grid, block;
  size_t bytes = 0;
  cudaStream_t stream = 0;
  if (__cudaPopCallConfiguration(&grid, &block, &bytes, &stream) == cudaSuccess)
    __cudaPushCallConfiguration(grid, block, reserve_(address_(kernel), bytes),
                                stream);
  return kernel;
}
template <class T>
inline cudaError_t cudaLaunchKernel(T *kernel, dim3 grid, dim3 block, void **args,
                                    size_t bytes = 0, cudaStream_t stream = 0) {
  return ::cudaLaunchKernel(address_(kernel), grid, block, args,
                            reserve_(address_(kernel), bytes), stream);
}
template <class T>
inline cudaError_t cudaLaunchCooperativeKernel(T *kernel, dim3 grid, dim3 block,
                                               void **args, size_t bytes = 0,
                                               cudaStream_t stream = 0) {
  return ::cudaLaunchCooperativeKernel(address_(kernel), grid, block, args,
                                       reserve_(address_(kernel), bytes), stream);
}
inline cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config,
                                       const void *kernel, void **args) {
  cudaLaunchConfig_t adjusted = *config;
  adjusted.dynamicSmemBytes = reserve_(kernel, adjusted.dynamicSmemBytes);
  return ::cudaLaunchKernelExC(&adjusted, kernel, args);
}
template <class... Ts, class... Args>
inline cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config,
                                      void (*kernel)(Ts...), Args &&...args) {
  cudaLaunchConfig_t adjusted = *config;
  adjusted.dynamicSmemBytes = reserve_(address_(kernel), adjusted.dynamicSmemBytes);
  return ::cudaLaunchKernelEx(&adjusted, kernel, static_cast<Args &&>(args)...);
}
template <class... Args>
inline cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config,
                                      struct CUkern_st *handle, Args &&...args) {
  return ::cudaLaunchKernelEx(config, handle, static_cast<Args &&>(args)...);
}
template <class T>
inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(
    int *blocks, T kernel, int threads, size_t bytes) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      blocks, kernel, threads, reserve_(address_(kernel), bytes));
}
template <class T>
inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, T kernel, int threads, size_t bytes, unsigned flags) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      blocks, kernel, threads, reserve_(address_(kernel), bytes), flags);
}
template <class T>
inline cudaError_t cudaOccupancyMaxPotentialBlockSize(
    int *blocks, int *threads, T kernel, size_t bytes = 0, int limit = 0) {
  return ::cudaOccupancyMaxPotentialBlockSize(
      blocks, threads, kernel, reserve_(address_(kernel), bytes), limit);
}
} // namespace
} // namespace smemfold
#ifdef __CUDA_ARCH__
#define SMEMFOLD_BYTES(kernel, ...) (__VA_ARGS__)
#else
#define SMEMFOLD_BYTES(kernel, ...)                                            \
  ::smemfold::reserve_(::smemfold::address_ kernel, (__VA_ARGS__))
#endif
)";

/// The minimum alignment that ptxas gives `extern __shared__`.
static constexpr uint64_t MinExternAlignment = 16;

/// Returns true if \p Pass addresses its dynamic buffers from anchors. An
/// anchor must be the only static variable of its kernel.
static bool usesAnchors(const PassPlan &Pass) {
  const DevicePassPlan &Plan = *Pass.Plan;
  auto FitsAnchor = [&](const KernelPlan &Kernel) {
    return !Kernel.BufferIsDynamic ||
           (Kernel.BytesAfter == Kernel.BufferBytes &&
            Kernel.BytesAfter < Pass.Device->getDynamicLimit());
  };
  auto WouldBeRounded = [](const KernelPlan &Kernel) {
    return !Kernel.BufferIsDynamic &&
           Kernel.BytesAfter % MinExternAlignment != 0;
  };
  return !Pass.Device->IsRelocatable && all_of(Plan.Kernels, FitsAnchor) &&
         any_of(Plan.Kernels, WouldBeRounded) &&
         none_of(Plan.Segments, [](const BufferSegment &Segment) {
           return Segment.Kind == Storage::AfterExtern;
         });
}

std::string emitDynamicSupport(ArrayRef<PassPlan> Passes) {
  if (all_of(Passes, [](const PassPlan &Pass) {
        return Pass.Plan->DynamicKernels.empty();
      }))
    return "";
  return formatv("#ifdef __CUDA_ARCH__\nextern __shared__ __align__({0}) "
                 "unsigned char smemfold_dynamic[];\n#endif\n{1}",
                 MinExternAlignment, Runtime);
}

std::string emitDynamicSegment(const PassPlan &Pass, unsigned SegmentId) {
  const BufferSegment &Segment = Pass.Plan->Segments[SegmentId - 1];
  bool HasAnchor = usesAnchors(Pass);
  std::string Anchor =
      formatv("__shared__ __align__({0}) unsigned char anchor{1}[1];\n",
              Segment.Align, SegmentId);
  return formatv(
      "{0}template <> struct dynamic<{1}> : dynamic_buffer<{2}, {3}, {4}> {{\n"
      "  static __device__ __forceinline__ unsigned char *address() {{\n"
      "    return {5};\n  }\n"
      "  static __device__ __forceinline__ void check_() {{\n"
      "    check_size({6});\n  }\n};\n",
      HasAnchor ? Anchor : "", SegmentId, Segment.Total, Segment.Align,
      Segment.Kind == Storage::AfterExtern,
      HasAnchor ? formatv("hide_extent(anchor{0})", SegmentId).str()
                : "locate(smemfold_dynamic)",
      HasAnchor ? "0" : "padding(smemfold_dynamic)");
}

/// Returns an expression for the address of the kernel that \p Launch starts.
static std::string formatKernel(const IncludeTree &Project,
                                const LaunchEdit &Launch,
                                std::map<std::string, unsigned> &RowByAddress) {
  if (const std::optional<Span> &Callee = Launch.Callee) {
    StringRef Text = StringRef(Project.findFile(Callee->File)->Text)
                         .slice(Callee->Begin, Callee->End);
    if (!Text.contains('\n'))
      return Text.str();
  }
  std::string Text;
  for (const auto &[Condition, Address] : Launch.Kernels) {
    std::string Row =
        formatv("::smemfold::get_sizes_()[{0}].kernel_", RowByAddress[Address]);
    if (Condition.empty())
      return Text + Row;
    Text += Condition + " ? " + Row + " : ";
  }
  return Text + "static_cast<const void *>(0)";
}

void editLaunches(const IncludeTree &Project, ArrayRef<PassPlan> Passes,
                  Edits &Changes) {
  // The host cannot distinguish compute_90 from compute_90a, so it covers both.
  std::map<std::pair<std::string, unsigned>, BufferSegment> MaxSegments;
  std::map<Span, LaunchEdit> Launches;
  std::set<Span> Calls;
  std::set<unsigned> VersionsWithoutAnchors;
  for (const PassPlan &Pass : Passes) {
    if (!usesAnchors(Pass))
      VersionsWithoutAnchors.insert(Pass.Device->getPtxVersion());
    for (const DynamicKernel &Kernel : Pass.Plan->DynamicKernels) {
      BufferSegment &MaxSegment =
          MaxSegments[{Kernel.Address, Pass.Device->getPtxVersion()}];
      const BufferSegment &Segment = Pass.Plan->Segments[Kernel.Segment];
      MaxSegment.Total = std::max(MaxSegment.Total, Segment.Total);
      MaxSegment.Align = std::max(MaxSegment.Align, Segment.Align);
      MaxSegment.Kind = std::max(MaxSegment.Kind, Segment.Kind);
    }
    for (const auto &[Text, Launch] : Pass.Plan->Launches)
      if (auto [It, IsNew] = Launches.try_emplace(Text, Launch); !IsNew)
        for (const auto &Kernel : Launch.Kernels)
          if (!is_contained(It->second.Kernels, Kernel))
            It->second.Kernels.push_back(Kernel);
    Calls.insert_range(Pass.Plan->LaunchCalls);
  }
  if (MaxSegments.empty())
    return;

  std::map<std::string, unsigned> RowByAddress;
  Changes.Epilogue = "namespace smemfold {\nnamespace {\n"
                     "inline const buffer_size_ *get_sizes_() {\n"
                     "  static const buffer_size_ sizes_[] = {\n";
  for (auto [Row, Entry] : enumerate(MaxSegments)) {
    const auto &[Kernel, Segment] = Entry;
    RowByAddress[Kernel.first] = Row;
    Changes.Epilogue +=
        formatv("      {{address_({0}), {1}, {2}, {3}, {4}, {5}},\n",
                Kernel.first, Kernel.second, Segment.Total, Segment.Align,
                Segment.Kind == Storage::AfterExtern,
                !VersionsWithoutAnchors.contains(Kernel.second));
  }
  Changes.Epilogue +=
      "      {0, 0, 0, 0, false, false}};\n  return sizes_;\n}\n"
      "} // namespace\n} // namespace smemfold\n";

  for (const auto &[Text, Launch] : Launches) {
    std::string CallPrefix =
        Launch.Callee == Text
            ? " ::smemfold::reconfigure_("
            : "SMEMFOLD_BYTES((" + formatKernel(Project, Launch, RowByAddress) +
                  "), ";
    std::vector<TextEdit> &FileEdits = Changes.Files[Text.File];
    FileEdits.push_back(
        {Text.Begin, Text.Begin,
         Text.Begin == Text.End ? ", " + CallPrefix + "0" : CallPrefix});
    FileEdits.push_back({Text.End, Text.End, ")"});
  }
  // The name may follow a `::`, even from outside a macro.
  for (const Span &Name : Calls)
    Changes.Files[Name.File].push_back({Name.Begin, Name.Begin, "smemfold::"});
}

} // namespace smemfold
