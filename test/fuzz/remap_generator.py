"""Generates race-free, in-bounds kernels whose shared arrays have bank conflicts."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import remap_model as m
from remap_accesses import add_escape
from remap_model import Array, Builder, Feature, Launch
from remap_phases import add_copy, add_fill, add_reads, add_updates

_BANK_ROW_BYTES = 128
_MAX_ARRAY_BYTES = 16384
_MAX_ARRAY_ELEMENTS = 2048
_BLOCK_SHAPES = ((32, 1), (32, 2), (32, 4), (32, 8), (16, 4), (16, 16), (64, 1), (128, 1), (8, 8))


@dataclass(frozen=True)
class Kernel:
    name: str
    text: str  # with the function `launch_NAME`, which makes the visible launch
    hidden_launches: Sequence[Launch]
    array_count: int


@dataclass(frozen=True)
class Program:
    seed: int
    definitions: str
    kernels: Sequence[Kernel]


def _choose_launches(generator: random.Random) -> list[Launch]:
    x, y = generator.choice(_BLOCK_SHAPES)
    wider_shapes = [(2 * x, max(1, y // 2), 1), (2 * x, 1, 1), (x + 8, y, 1), (3 * x, 1, 1)]
    other_shapes = [(x, y + 1, 1), (x, y, 2), (x // 2, 2 * y, 1), (x - 3, y, 1)]
    shapes = generator.sample(
        [generator.choice(wider_shapes), generator.choice(other_shapes)], generator.choice([1, 2])
    )
    return [Launch(x, y, 1), *(Launch(*shape) for shape in shapes)]


def _choose_extents(builder: Builder) -> tuple[int, ...]:
    choose = builder.random.choice
    while True:
        row_length = choose([8, 16, 32, 32, 32, 32, 64, 64, 12, 20, 24, 33, 48, 96])
        if builder.random.random() < 0.3:  # a column is then in one bank
            row_length = math.lcm(_BANK_ROW_BYTES, builder.element.size) // builder.element.size
        extents = [choose([builder.launches[0].x] * 3 + [32, 32, 16, 12, 17, 40]), row_length]
        for _ in range(choose([0, 0, 0, 0, 1, 1, 2])):
            extents.insert(builder.random.randrange(len(extents)), choose([2, 2, 3, 4]))
        if math.prod(extents) <= min(_MAX_ARRAY_ELEMENTS, _MAX_ARRAY_BYTES // builder.element.size):
            return tuple(extents)


def _format_extents(extents: Sequence[int]) -> str:
    return "".join(f"[{extent}]" for extent in extents)


def _declare_static_array(builder: Builder, array: Array) -> Array:
    qualifiers = "__align__(16) " * (
        Feature.VECTOR in builder.features or builder.random.random() < 0.1
    )
    if builder.features == [Feature.VOLATILE] and builder.random.random() < 0.5:
        qualifiers += "volatile "
    extents = [array.count] if array.is_flat else array.extents
    builder.add_line(f"__shared__ {qualifiers}T {array.name}{_format_extents(extents)};")
    return array


def _declare_dynamic_arrays(builder: Builder, name: str, arrays: Sequence[Array]) -> list[Array]:
    """Declares `arrays` and a few trailing elements in one buffer, and sets the launches' sizes."""
    builder.add_line(f"extern __shared__ __align__(16) T {name}[];")
    offset, pointers = 0, []
    for array in arrays:
        offset += -offset % 16
        if offset == 0 and array.is_flat:
            array = replace(array, name=name)
        elif array.is_flat:
            builder.add_line(f"T* {array.name} = {name} + {offset};")
        else:
            extents = _format_extents(array.extents[1:])
            builder.add_line(f"T (*{array.name}){extents} = (T (*){extents})({name} + {offset});")
        pointers.append(replace(array, is_pointer=True))
        offset += array.count
    if tail_count := builder.random.choice([0, 0, 1, 5, 13]):
        builder.add_line(
            f"if (t < {tail_count}) {name}[{offset} + t] = {m.format_value(builder.element, 'v')};"
        )
        builder.add_line("__syncthreads();")
        builder.add_line(f"v += hash_value({name}[{offset} + (t + 1) % {tail_count}]);")
    size = (offset + tail_count) * builder.element.size
    builder.launches = [
        launch._replace(
            dynamic_bytes=size + (builder.random.choice([0, 0, 16, 200]) if index else 0)
        )
        for index, launch in enumerate(builder.launches)
    ]
    return pointers


def _add_rounds(builder: Builder, arrays: Sequence[Array]) -> None:
    loop = builder.random.choice(["", "", "for (int round = 0; round < in[2]; ++round)"])
    if Feature.SWAP in builder.features:
        current, following = (
            replace(array, name=builder.add_local("auto", array.name), is_pointer=True)
            for array in arrays
        )
        add_fill(builder, arrays[0])
        builder.add_line("#pragma unroll 1")
        with builder.open_block("for (int round = 0; round < in[3]; ++round)"):
            add_reads(builder, [current])
            add_fill(builder, following)
            previous = builder.add_local("auto", current.name)
            builder.add_line(f"{current.name} = {following.name};")
            builder.add_line(f"{following.name} = {previous};")
        add_reads(builder, arrays[1:])
        return
    is_copied = Feature.TWO_ARRAY_HELPER in builder.features
    # Arrays in separate groups can also share bytes.
    groups = (
        [arrays] if is_copied or builder.random.random() < 0.5 else [[array] for array in arrays]
    )
    if loop:
        builder.add_line("#pragma unroll 1")
    with builder.open_block(loop):
        for group in groups:
            for array in group:
                if is_copied and array is arrays[1]:
                    add_copy(builder, array, arrays[0])
                else:
                    add_fill(builder, array)
                add_updates(builder, array)
            add_reads(builder, group)


def _generate_kernel(builder: Builder, name: str) -> Kernel:
    y, height = "threadIdx.y", "blockDim.y"
    if any(launch.z > 1 for launch in builder.launches):
        y, height = f"{y} + {height} * threadIdx.z", f"{height} * blockDim.z"
    index_type = builder.random.choice(["int", "unsigned"])
    builder.add_line(f"const {index_type} tx = threadIdx.x, ty = {y};")
    builder.add_line(
        f"const {index_type} nx = blockDim.x, ny = {height}, t = ty * nx + tx, n = nx * ny;"
    )
    builder.add_line(f"unsigned v = in[{m.DATA} + t];")

    arrays = [Array("a", _choose_extents(builder), builder.random.random() < 0.25)]
    if {Feature.SWAP, Feature.TWO_ARRAY_HELPER} & set(builder.features):
        arrays.append(replace(arrays[0], name="b"))
    elif builder.random.random() < 0.25:
        arrays.append(Array("b", _choose_extents(builder), builder.random.random() < 0.25))
    static_count = len(arrays)
    if Feature.DYNAMIC in builder.features:
        static_count = builder.random.randrange(len(arrays))
    array_count = min(len(arrays), static_count + 1)
    dynamic_arrays = arrays[static_count:]
    arrays = [_declare_static_array(builder, array) for array in arrays[:static_count]]
    if dynamic_arrays:
        arrays += _declare_dynamic_arrays(builder, f"dynamic_{name}", dynamic_arrays)
    if Feature.ESCAPE in builder.features:
        add_escape(builder, arrays[0])
    _add_rounds(builder, arrays)
    builder.add_line("out[t] = v;")

    visible, *hidden = builder.launches
    parameters = "(const unsigned* in, unsigned* out)"
    configuration = f"1, dim3({visible.x}, {visible.y}), {visible.dynamic_bytes}"
    lines = [
        f"// Hidden launches: {', '.join(map(str, hidden))}",
        f"__global__ void {name}{parameters} {{",
        *builder.lines,
        "}",
        f"void launch_{name}{parameters} {{ {name}<<<{configuration}>>>(in, out); }}",
    ]
    return Kernel(name, "\n".join(lines), hidden, array_count)


def generate_program(seed: int) -> Program:
    """Returns one kernel, or several that call the same helpers."""
    generator = random.Random(seed)
    features = generator.sample(list(Feature), generator.choice([0, 0, 1, 1, 1, 1, 2, 2, 2, 3]))
    if Feature.DYNAMIC not in features and generator.random() < 0.08:
        features.append(Feature.DYNAMIC)
    elements: Sequence[m.Element] = m.SCALARS * 2 + m.INTEGERS[:2] * 2 + m.VECTORS + m.STRUCTS
    if Feature.VOLATILE in features:
        elements = m.SCALARS
        # These pass an element's address to a parameter that is not volatile.
        features = [f for f in features if f not in (Feature.ATOMIC, Feature.MEMORY_FUNCTION)]
    elif Feature.ATOMIC in features:
        elements = m.INTEGERS
    element = generator.choice(elements)
    definitions = {
        "T": f"// Features: {', '.join(feature.name for feature in features) or 'none'}\n"
        f"typedef {element.name} T;"
    }
    kernels = [
        _generate_kernel(
            Builder(generator, element, features, definitions, _choose_launches(generator)),
            f"k{seed}_{index}",
        )
        for index in range(2 if Feature.SHARED_HELPER in features else 1)
    ]
    return Program(seed, "\n".join(definitions.values()), kernels)


def generate_programs(first_seed: int, kernel_count: int) -> list[Program]:
    """Returns programs from consecutive seeds, truncated to `kernel_count` kernels in total."""
    programs: list[Program] = []
    while kernel_count:
        program = generate_program(first_seed + len(programs))
        programs.append(replace(program, kernels=program.kernels[:kernel_count]))
        kernel_count -= len(programs[-1].kernels)
    return programs


def print_source(programs: Sequence[Program]) -> str:
    """Returns the input of smemfold."""
    lines = [m.PRELUDE]
    for program in programs:
        lines += [f"namespace program{program.seed} {{", program.definitions]
        lines += [*(kernel.text for kernel in program.kernels), "}", ""]
    return "\n".join(lines)


def print_main(programs: Sequence[Program], name_suffix: str = "") -> str:
    """Returns the text that follows the source or its rewrite, and has the hidden launches."""
    lines = ["", '#include "remap_main.h"', "const TestKernel Kernels[] = {"]
    for program in programs:
        for kernel in program.kernels:
            scope = f"program{program.seed}::"
            launches = ", ".join(
                f"{{{', '.join(map(str, launch))}}}" for launch in kernel.hidden_launches
            )
            lines.append(
                f'  {{"{kernel.name}{name_suffix}", {scope}{kernel.name}, '
                f"{scope}launch_{kernel.name}, {{{launches}}}}},"
            )
    lines += [
        "};",
        "int main(int Count, char **Values) { runKernels(Kernels, Count, Values); }",
        "",
    ]
    return "\n".join(lines)
