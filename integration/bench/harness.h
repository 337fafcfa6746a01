// What a benchmark kernel needs from the harness.
//
// Each file in kernels/ is compiled once for every version and block size, and
// the objects are linked with harness.cu into one program. Three macros select
// the variant:
//   BENCH_THREADS   the block size; the file gives a default and alternatives
//   BENCH_UNION     overlap the shared variables by hand, with the same
//                   barriers
//   BENCH_VARIANT   the variant's namespace, and its label
//
// This header includes no library, because every variant parses it.
#pragma once

#ifndef BENCH_VARIANT
#define BENCH_VARIANT standalone
#endif

namespace bench {

// Device buffers, valid until measure() returns. Every variant that makes the
// same calls gets the same addresses and contents. Reals are in [-1, 1).
enum class Random { Words, Halves, Floats, Doubles };
const void *input_bytes(size_t bytes, Random kind);
void *output_bytes(size_t bytes);

template <class T> const T *input(size_t count, Random kind) {
  return static_cast<const T *>(input_bytes(count * sizeof(T), kind));
}

// The kernel must write all of an output, and the same bits on every launch.
template <class T> T *output(size_t count) {
  return static_cast<T *>(output_bytes(count * sizeof(T)));
}

void measure_launch(const void *kernel, dim3 grid, int threads, void **args);

// Checks and times the kernel, and prints one line of JSON.
template <class... Params>
void measure(void (*kernel)(Params...), dim3 grid, int threads,
             Params... args) {
  void *addresses[] = {&args...};
  measure_launch(reinterpret_cast<const void *>(kernel), grid, threads,
                 addresses);
}

bool add_variant(const char *label, void (*run)());

} // namespace bench

#define BENCH_QUOTE(name) #name
#define BENCH_LABEL(name) BENCH_QUOTE(name)

// Registers the function that makes the buffers and calls measure().
#define BENCH_REGISTER(run)                                                    \
  static const bool registered =                                               \
      bench::add_variant(BENCH_LABEL(BENCH_VARIANT), run)
