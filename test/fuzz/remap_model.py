"""The element types, arrays and builder state of the kernels that test remaps."""

import enum
import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

# The input, as remap_main.h fills it: in[i] == i below DATA, then random words.
DATA = 16
SMALL_DATA = 4096  # from this index, every word is at most SMALL_MAXIMUM
SMALL_MAXIMUM = 7

Feature = enum.Enum(
    "Feature",
    "ROW_CROSSING NEGATIVE_INDEX WRAP_AROUND ROW_POINTER REFERENCE ADDRESS_ARITHMETIC HELPER LAMBDA"
    " MACRO VOLATILE ESCAPE RUNTIME_STRIDE HALO DATA_INDEX VECTOR POINTER_LOOP SWAP SHARED_HELPER"
    " GLOBAL_HELPER TWO_ARRAY_HELPER ATOMIC MEMORY_FUNCTION SIZEOF DYNAMIC",
)


class Element(NamedTuple):
    name: str
    size: int
    members: tuple[str, ...] = ()
    definition: str = ""  # the body of a struct that CUDA does not define


INTEGERS = (Element("unsigned", 4), Element("int", 4), Element("uint64", 8))
SCALARS = (
    *INTEGERS,
    Element("uint8", 1),
    Element("uint16", 2),
    Element("float", 4),
    Element("double", 8),
)
VECTORS = (
    Element("int2", 8, ("x", "y")),
    Element("int4", 16, ("x", "y", "z", "w")),
)
# None has padding bytes, whose values a cast could observe.
STRUCTS = (
    Element("Bytes3", 3, ("x", "y", "z"), "uint8 x, y, z;"),
    Element("Shorts3", 6, ("x", "y", "z"), "uint16 x, y, z;"),
    Element("Mixed", 8, ("x", "y", "z", "w"), "unsigned x; uint16 y; uint8 z, w;"),
    Element("Words3", 12, ("x", "y", "z"), "unsigned x, y, z;"),
    Element("Nested", 16, ("x[0]", "x[1]", "y"), "unsigned x[2]; uint64 y;"),
)


def _define_functions(element: Element) -> str:
    name, members = element.name, element.members
    stores = " ".join(f"e.{member} = w >> {shift};" for shift, member in enumerate(members))
    terms = " + ".join(f"e.{member} * {2 * index + 3}u" for index, member in enumerate(members))
    return (
        (f"struct {name} {{ {element.definition} }};\n" if element.definition else "")
        + f"__device__ inline {name} create_{name}(unsigned w) {{ {name} e; {stores} return e; }}\n"
        + f"__device__ inline unsigned hash_value({name} e) {{ return {terms}; }}\n"
    )


PRELUDE = """\
typedef unsigned char uint8;
typedef unsigned short uint16;
typedef unsigned long long uint64;
__device__ inline unsigned mix_bits(unsigned w) { return (w ^ w >> 15) * 2654435761u >> 3; }
__device__ inline unsigned hash_value(unsigned e) { return e; }
__device__ inline unsigned hash_value(int e) { return e; }
__device__ inline unsigned hash_value(uint64 e) { return e + (e >> 32) * 3; }
__device__ inline unsigned hash_value(float e) { return __float_as_uint(e); }
__device__ inline unsigned hash_value(double e) {
  return hash_value((uint64)__double_as_longlong(e));
}
""" + "".join(map(_define_functions, VECTORS + STRUCTS))


def format_value(element: Element, word: str) -> str:
    """Returns an expression of type `element` that depends on the unsigned expression `word`."""
    if element.members:
        return f"create_{element.name}(mix_bits({word}))"
    scale = " * 0x100000003ull" if element.name == "uint64" else ""
    return f"({element.name})mix_bits({word}){scale}"


def parenthesize(text: str) -> str:
    return f"({text})" if " " in text else text


@dataclass(frozen=True)
class Array:
    name: str
    extents: tuple[int, ...]
    is_flat: bool  # declared with one dimension, and indexed with computed strides
    is_pointer: bool = False  # `name` is a pointer, or an array of unknown size

    @property
    def count(self) -> int:
        return math.prod(self.extents)

    @property
    def strides(self) -> list[int]:
        return [math.prod(self.extents[axis + 1 :]) for axis in range(len(self.extents))]

    @property
    def base(self) -> str:
        """A pointer to the first element."""
        return self.name + "[0]" * (0 if self.is_flat else len(self.extents) - 1)

    def format_offset(self, indices: Sequence[str]) -> str:
        terms = [
            parenthesize(index) + (f" * {stride}" if stride > 1 else "")
            for index, stride in zip(indices, self.strides, strict=True)
            if index != "0"
        ]
        return " + ".join(terms) or "0"

    def format_element(self, indices: Sequence[str]) -> str:
        subscripts = [self.format_offset(indices)] if self.is_flat else indices
        return self.name + "".join(f"[{index}]" for index in subscripts)

    def split_offset(self, offset: str) -> list[str]:
        """Returns the indices of the element at `offset`, which must be in bounds."""
        return [
            parenthesize(offset) + f" / {stride}" * (stride > 1) + f" % {extent}" * (axis > 0)
            for axis, (stride, extent) in enumerate(zip(self.strides, self.extents, strict=True))
        ]


class Launch(NamedTuple):
    x: int
    y: int
    z: int
    dynamic_bytes: int = 0


@dataclass
class Builder:
    """One kernel in progress. The kernels of a program share all but `lines` and `launches`.

    The kernel defines `tx` and `ty` (which includes z), their limits `nx` and `ny`, the linear
    thread index `t`, the thread count `n`, and the accumulator `v`.
    """

    random: random.Random
    element: Element
    features: list[Feature]
    definitions: dict[str, str]  # at namespace scope, by name
    launches: list[Launch]  # only the first is visible to the tool
    lines: list[str] = field(default_factory=list)
    escaped_pointers: dict[str, str] = field(default_factory=dict)  # by array name
    depth: int = 1

    def add_line(self, text: str) -> None:
        self.lines.append("  " * self.depth + text)

    def add_local(self, type_name: str, value: str) -> str:
        name = f"local{len(self.lines)}"
        self.add_line(f"{type_name} {name} = {value};")
        return name

    @contextmanager
    def open_block(self, header: str) -> Iterator[None]:
        self.add_line(f"{header} {{".lstrip())
        self.depth += 1
        yield
        self.depth -= 1
        self.add_line("}")

    def define_helper(self, name: str, result: str, parameters: str, body: str) -> str:
        """Defines a function once for each program. `T` is the element type. Returns `name`."""
        template = self.random.choice(["", "template <class T> "])
        inlining = self.random.choice(["inline", "__forceinline__", "__noinline__"])
        text = f"{template}__device__ {inlining} {result} {name}({parameters}) {{ {body} }}"
        self.definitions.setdefault(name, text)
        return name
