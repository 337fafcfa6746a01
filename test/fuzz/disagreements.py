"""Constant conditions that are 1 in nvcc and 0 in Clang. The executor uses nvcc's values."""

from expr import create_variable

_SUPPORT = """\
struct DeviceFunctor { __device__ int operator()(int) const; };
__host__ char overloaded(int);
__device__ short overloaded(long);
__device__ constexpr int get_overload_size() { return sizeof(overloaded(0)); }
__device__ constexpr int get_clock_size() { return sizeof(clock()); }
__device__ constexpr int get_pow_size() { return sizeof(pow(1.f, 1)); }
#define GET_LINE(unused) __LINE__"""

_DEFINITIONS = {
    "invocable": "std::is_invocable_v<DeviceFunctor, int>",
    "builtin": "!__has_builtin(__builtin_nontemporal_load)",
    "long_double": "sizeof(long double) == 16",
    "pow_result": "get_pow_size() == 8",
    "clock_result": "get_clock_size() == 8",
    "overload": "get_overload_size() == 1",
    "line": "__LINE__ == GET_LINE(\n0)",
}

CONDITIONS = tuple(create_variable(f"nvcc_only::{name}") for name in _DEFINITIONS)
NVCC_VALUES = {condition.text: 1 for condition in CONDITIONS}

PRELUDE = "\n".join(
    [
        "#include <type_traits>",
        "namespace nvcc_only {",
        _SUPPORT,
        *(f"enum {{ {name} = {value} }};" for name, value in _DEFINITIONS.items()),
        "}",
    ]
)

# nvcc must compile this, or else the executor's values are wrong.
NVCC_ASSERTIONS = "\n".join([PRELUDE, *(f"static_assert({name} == 1);" for name in NVCC_VALUES)])
