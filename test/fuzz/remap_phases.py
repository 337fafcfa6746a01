"""The barrier intervals of a kernel that tests remaps.

An interval reads an array, or writes each of its elements from at most one thread, or applies one
commutative atomic operation. So it has no race in any of the kernel's launches.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from remap_accesses import choose_indices, format_access
from remap_model import DATA, VECTORS, Array, Builder, Element, Feature, format_value


def _open_block_loop(builder: Builder, limit: int | str) -> AbstractContextManager[None]:
    """Distributes the values of `i` below `limit` over the threads."""
    builder.add_line("#pragma unroll 1")
    return builder.open_block(f"for (int i = t; i < {limit}; i += n)")


def _open_hot_loop(builder: Builder, trip_count: int) -> AbstractContextManager[None]:
    # Unrolling multiplies nvcc's time, so it is rare.
    factors = [1] * 8 + [2] * 2 + [trip_count] * (3 if trip_count <= 16 else 1)
    builder.add_line(f"#pragma unroll {builder.random.choice(factors)}")
    return builder.open_block(f"for (int k = 0; k < {trip_count}; ++k)")


def _add_store(builder: Builder, array: Array, indices: Sequence[str]) -> None:
    access, word = format_access(builder, array, indices), f"v + {array.format_offset(indices)}"
    if builder.element.members and builder.random.random() < 0.5:
        for shift, member in enumerate(builder.element.members):
            builder.add_line(f"{access}.{member} = mix_bits({word}) >> {shift};")
    else:
        builder.add_line(f"{access} = {format_value(builder.element, word)};")


def _add_load(builder: Builder, access: str, is_element: bool = True) -> None:
    if is_element and builder.element.members and builder.random.random() < 0.6:
        access += "." + builder.random.choice(builder.element.members)
    builder.add_line(f"v = v * 31 + hash_value({access});")


def add_fill(builder: Builder, array: Array) -> None:
    """Writes every element."""
    if Feature.SIZEOF in builder.features and not array.is_pointer:
        with _open_block_loop(builder, f"sizeof {array.name} / sizeof(T)"):
            _add_store(builder, array, array.split_offset("i"))
        builder.add_line(f"v += sizeof({array.name}[0]);")
    elif builder.random.random() < 0.4:
        with _open_block_loop(builder, array.count):
            _add_store(builder, array, array.split_offset("i"))
    else:
        row_length = array.extents[-1]
        rows = Array("", array.extents[:-1], False)
        y, x = builder.random.choice([("y", "x")] * 3 + [("x", "y")])
        builder.add_line("#pragma unroll 1")
        with builder.open_block(f"for (int y = t{y}; y < {rows.count}; y += n{y})"):
            builder.add_line("#pragma unroll 1")
            with builder.open_block(f"for (int x = t{x}; x < {row_length}; x += n{x})"):
                _add_store(builder, array, [*rows.split_offset("y"), "x"])
    builder.add_line("__syncthreads();")


def _add_direct_store(builder: Builder, array: Array) -> None:
    """Stores at the thread's own coordinates, with a guard only if a launch needs one."""
    row_count, row_length = array.extents[-2:]
    row, guard = "ty", f"if (ty < {row_count} && tx < {row_length})"
    shapes = [(launch.x, launch.y * launch.z) for launch in builder.launches]
    if all(x * y <= array.count and x % row_length == 0 for x, y in shapes):
        row, guard = f"ty * nx / {row_length}", ""
    elif all(
        (y - 1) * row_length + x <= array.count and (x <= row_length or y == 1) for x, y in shapes
    ):
        guard = ""
    with builder.open_block(guard):
        _add_store(builder, array, ["0"] * (len(array.extents) - 2) + [row, "tx"])


def _get_vector_ratio(builder: Builder, array: Array, vector: Element) -> int | None:
    """Returns the number of elements between vectors, or None if rows do not align with them."""
    ratio = max(1, vector.size // builder.element.size)
    is_aligned = ratio * builder.element.size % vector.size == 0 and array.extents[-1] % ratio == 0
    return ratio if is_aligned else None


def _add_vector_stores(builder: Builder, array: Array) -> None:
    vector = builder.random.choice(VECTORS)
    ratio = _get_vector_ratio(builder, array, vector)
    with _open_block_loop(
        builder, array.count * builder.element.size // max(vector.size, builder.element.size) // 2
    ):
        access = f"reinterpret_cast<{vector.name}*>({array.base})[2 * i]"
        if ratio and builder.random.random() < 0.6:
            element = format_access(builder, array, array.split_offset(f"i * {2 * ratio}"))
            access = f"*({vector.name}*)&{element}"
        builder.add_line(f"{access} = {format_value(vector, 'v + i')};")


def _add_memory_function(builder: Builder, array: Array) -> None:
    length = builder.random.choice([1, 2, array.extents[-1]])
    with _open_block_loop(builder, array.count // length // 3):
        address = "&" + format_access(builder, array, array.split_offset(f"i * {3 * length}"))
        size = f"{length} * sizeof(T)"
        calls = [f"memset({address}, v, {size});", f"memcpy({address}, in + {DATA} + i, {size});"]
        builder.add_line(builder.random.choice(calls))


def _add_atomics(builder: Builder, array: Array) -> None:
    function = builder.random.choice(["atomicAdd", "atomicAdd", "atomicXor", "atomicMax"])
    with _open_hot_loop(builder, 8):
        indices = choose_indices(builder, array, 8, True)
        address = f"{array.base} + ({array.format_offset(indices)})"
        if builder.random.random() < 0.6:
            address = "&" + format_access(builder, array, indices)
        builder.add_line(f"{function}({address}, {format_value(builder.element, 'v + k')});")


def add_updates(builder: Builder, array: Array) -> None:
    """Overwrites some elements."""
    for is_enabled, add_interval in (
        (builder.random.random() < 0.4, _add_direct_store),
        (Feature.VECTOR in builder.features and builder.random.random() < 0.7, _add_vector_stores),
        (Feature.MEMORY_FUNCTION in builder.features, _add_memory_function),
        (Feature.ATOMIC in builder.features, _add_atomics),
    ):
        if is_enabled:
            add_interval(builder, array)
            builder.add_line("__syncthreads();")


def add_copy(builder: Builder, destination: Array, source: Array) -> None:
    """Fills `destination` from `source` in reverse order. Their extents are equal."""
    body = "for (int i = t; i < count; i += n) to[i] = from[count - 1 - i];"
    helper = builder.define_helper(
        "copy_reversed", "void", "T* to, const T* from, int count, int t, int n", body
    )
    builder.add_line(f"{helper}({destination.base}, {source.base}, {source.count}, t, n);")
    builder.add_line("__syncthreads();")


def _add_pointer_loop(builder: Builder, array: Array) -> None:
    length = array.extents[-1]
    start = builder.add_local("const T*", f"{array.base} + tx % {array.count // length} * {length}")
    step = builder.random.choice(["++p", "p++", "p += 1"])
    condition = builder.random.choice([f"p < {start} + {length}", f"p - {start} != {length}"])
    builder.add_line("#pragma unroll 1")
    with builder.open_block(f"for (const T* p = {start}; {condition}; {step})"):
        _add_load(builder, builder.random.choice(["(*p)", "p[0]"]))
        builder.add_line(f"v += (p - {array.base}) + (p >= {array.base} + {array.count // 2});")


def _add_helper_calls(builder: Builder, array: Array) -> None:
    length = array.extents[-1]
    body = "unsigned v = 0; while (count--) v = v * 31 + hash_value(*p++); return v;"
    helper = builder.define_helper("hash_row", "unsigned", "const T* p, int count", body)
    offset = f"tx % {array.count // length} * {length}"
    builder.add_line(f"v += {helper}({array.base} + {offset}, {length});")
    if Feature.GLOBAL_HELPER in builder.features:
        pointer = builder.random.choice(["(const T*)in", f"t & 1 ? (const T*)in : {array.base}"])
        builder.add_line(f"v ^= {helper}({pointer}, {length});")


def add_reads(builder: Builder, arrays: Sequence[Array]) -> None:
    """Reads columns of `arrays` in a hot loop."""
    trip_count = min(32, *(array.extents[-1] for array in arrays))
    with _open_hot_loop(builder, trip_count):
        for array in arrays:
            indices = choose_indices(builder, array, trip_count, True)
            vector = builder.random.choice(VECTORS)
            if Feature.VECTOR in builder.features and (
                ratio := _get_vector_ratio(builder, array, vector)
            ):
                indices[-1] = f"({indices[-1]}) / {ratio} * {ratio}"
                _add_load(
                    builder, f"*({vector.name}*)&{format_access(builder, array, indices)}", False
                )
            else:
                _add_load(builder, format_access(builder, array, indices))
    for array in arrays:
        if builder.random.random() < 0.7:
            with _open_hot_loop(builder, 2):
                _add_load(
                    builder, format_access(builder, array, choose_indices(builder, array, 2, False))
                )
        if Feature.HALO in builder.features:
            row_count, length = array.extents[-2:]
            with builder.open_block(f"if (tx > 0 && tx < {row_count - 1})"):
                for shift in (" - 1", " + 1"):
                    indices = ["tx", f"(int)(ty % {length}){shift}"]
                    outer = ["0"] * (len(array.extents) - 2)
                    _add_load(builder, array.format_element(outer + indices))
        if Feature.POINTER_LOOP in builder.features:
            _add_pointer_loop(builder, array)
        if {Feature.SHARED_HELPER, Feature.GLOBAL_HELPER} & set(builder.features):
            _add_helper_calls(builder, array)
    builder.add_line("__syncthreads();")
