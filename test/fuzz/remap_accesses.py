"""Chooses in-bounds indices, and the syntax through which a kernel reaches an element."""

from collections.abc import Sequence
from typing import NamedTuple

from remap_model import SMALL_DATA, SMALL_MAXIMUM, Array, Builder, Feature, parenthesize


class _Index(NamedTuple):
    text: str
    maxima: list[int]  # for each launch; the minimum is at least 0


def choose_indices(
    builder: Builder, array: Array, trip_count: int, is_conflicted: bool
) -> list[str]:
    """Returns indices for a loop over `k`. If `is_conflicted`, adjacent lanes are in distinct rows.

    The offset is in bounds in every launch. An inner index may exceed its extent in a hidden one.
    """
    choose, rank = builder.random.choice, len(array.extents)

    def create_index(text: str, x: int = 0, y: int = 0, constant: int = 0) -> _Index:
        maxima = [
            x * (launch.x - 1) + y * (launch.y * launch.z - 1) + constant
            for launch in builder.launches
        ]
        return _Index(text, maxima)

    last_k = trip_count - 1
    indices = [
        choose([create_index("ty", y=1)] * 3 + [create_index("1", constant=1)]) for _ in range(rank)
    ]
    lane_axis = builder.random.randrange(rank - 1) if is_conflicted else rank - 1
    other_axes = [axis for axis in range(rank) if axis != lane_axis]
    loop_axis = other_axes[-1] if is_conflicted or rank > 2 else None
    if loop_axis is not None:
        indices[loop_axis] = choose(
            [create_index("k", constant=last_k)] * 2 + [create_index("k + ty", 0, 1, last_k)]
        )
    indices[lane_axis] = choose(
        [create_index("tx", x=1)] * 6
        + [create_index("2 * tx", x=2), create_index("tx + k", 1, 0, last_k)]
        + [_Index("t", [launch.x * launch.y * launch.z - 1 for launch in builder.launches])]
    )
    if Feature.DATA_INDEX in builder.features:
        unmasked_index = create_index(f"in[{SMALL_DATA} + t + k]", constant=SMALL_MAXIMUM)
        unbounded_index = create_index("mix_bits(in[t + k])", constant=2**32)
        indices[builder.random.randrange(rank)] = choose([unmasked_index, unbounded_index])

    def reduce_index(axis: int) -> None:
        extent, text = array.extents[axis], parenthesize(indices[axis].text)
        is_masked = extent & (extent - 1) == 0 and builder.random.random() < 0.5
        text += f" & {extent - 1}" if is_masked else f" % {extent}"
        indices[axis] = create_index(text, constant=extent - 1)

    for axis, extent in enumerate(array.extents):
        if indices[axis].maxima[0] >= extent and Feature.ROW_CROSSING not in builder.features:
            reduce_index(axis)
    for axis, extent in enumerate(array.extents):
        terms = zip(indices, array.strides, strict=True)
        max_offset = sum(max(index.maxima) * stride for index, stride in terms)
        if max_offset >= array.count and max(indices[axis].maxima) >= extent:
            reduce_index(axis)
    return [index.text for index in indices]


def format_access(builder: Builder, array: Array, indices: Sequence[str]) -> str:
    """Returns an lvalue for the element at `indices`, after adding the locals that it needs."""
    choose, plain = builder.random.choice, array.format_element(indices)
    offset = array.format_offset(indices)
    *outer, inner = map(parenthesize, indices)
    row_start = array.format_element([*outer, "0"])
    row = f"{array.name} + {array.format_offset([*outer, '0'])}"
    if not array.is_flat:
        row = row_start.removesuffix("[0]")
    row_length = array.extents[-1]

    match choose([*builder.features, *builder.features, None]):
        case Feature.ROW_CROSSING:
            return f"{array.base}[{offset}]"
        case Feature.NEGATIVE_INDEX:
            shifted = [*outer[:-1], f"(int){outer[-1]} + 1", f"(int){inner} - {row_length}"]
            return array.format_element(shifted)
        case Feature.WRAP_AROUND:
            addend = choose([1, row_length, 2**31, 2**32 - 3])
            wrapped = builder.add_local("const unsigned", f"{inner} - {addend}u")
            if array.is_flat:
                return f"{array.name}[{array.format_offset([*outer, wrapped])} + {addend}u]"
            return array.format_element([*outer, f"{wrapped} + {addend}u"])
        case Feature.ROW_POINTER:
            return f"{builder.add_local(choose(['T*', 'auto', 'T* const']), row)}[{inner}]"
        case Feature.REFERENCE:
            if array.is_flat or builder.random.random() < 0.5:
                return builder.add_local(choose(["T&", "auto&"]), plain)
            return f"{builder.add_local('auto&', row)}[{inner}]"
        case Feature.ADDRESS_ARITHMETIC:
            column = array.format_element(["0"] * len(outer) + [inner])
            return choose(
                [
                    f"(*(&{row_start} + {inner}))",
                    f"(&{column})[{array.format_offset([*outer, '0'])}]",
                    f"(&{plain} + 1)[-1]",
                    f"(*(T*)((char*){array.base} + ({offset}) * sizeof(T)))",
                ]
            )
        case Feature.HELPER | Feature.SHARED_HELPER:
            helper = builder.define_helper("get_element", "T&", "T* p, int i", "return p[i];")
            return choose([f"{helper}({array.base}, {offset})", f"{helper}({row}, {inner})"])
        case Feature.LAMBDA:
            if builder.random.random() < 0.5:
                function = builder.add_local("auto", "[](T* p, int i) -> T& { return p[i]; }")
                return f"{function}({row}, {inner})"
            body = array.format_element([*outer, "x"])
            return f"{builder.add_local('auto', f'[&](int x) -> T& {{ return {body}; }}')}({inner})"
        case Feature.MACRO:
            parameters = [f"i{axis}" for axis in range(len(indices))]
            macro = f"AT_{builder.random.getrandbits(48):012X}"
            body = array.format_element([f"({parameter})" for parameter in parameters])
            if builder.random.random() < 0.5:
                builder.definitions[macro] = f"#define {macro}({', '.join(parameters)}) {body}"
                return f"{macro}({', '.join(indices)})"
            builder.definitions[macro] = f"#define {macro}(row, x) (row)[x]"
            return f"{macro}({row}, {inner})"
        case Feature.VOLATILE:
            return f"{builder.add_local('volatile T*', row)}[{inner}]"
        case Feature.ESCAPE if array.name in builder.escaped_pointers:
            return f"{builder.escaped_pointers[array.name]}[{offset}]"
        case Feature.RUNTIME_STRIDE:
            row_index = f"({array.format_offset([*outer, '0'])}) / {row_length}"
            return f"{array.base}[{row_index} * ({row_length} * in[1]) + {inner}]"
    return plain


def add_escape(builder: Builder, array: Array) -> None:
    """Passes the address of `array` through memory or an integer."""
    name = f"escaped{builder.random.getrandbits(32)}"
    location = builder.random.choice(["shared", "global", "integer"])
    if location == "integer":
        builder.add_line(f"const uint64 {name} = (uint64){array.base} + sizeof(T) * in[1];")
        builder.escaped_pointers[array.name] = f"((T*)({name} - sizeof(T)))"
        return
    if location == "shared":
        builder.add_line(f"__shared__ T* {name};")
    else:
        builder.definitions[name] = f"__device__ T* {name};"
    builder.add_line(f"if (t == 0) {name} = {array.base};")
    builder.add_line("__syncthreads();")
    builder.escaped_pointers[array.name] = name
