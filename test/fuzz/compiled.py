"""Checks the offsets that ptxas assigns, and compares the rewritten text with the plan."""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import model as m
from executor import UndefinedBehavior, execute_kernel
from expr import create_constant
from generator import Sample
from oracle import Violation
from printer import Source, print_programs
from runner import KernelReport, Tool, compile_to_ptx
from shared_offsets import Offsets, measure_offsets
from slots import (
    PlannedVariable,
    RewrittenLayout,
    get_buffer_offsets,
    get_variable_offsets,
    parse_layout,
)


def measure_kernels(text: str) -> dict[str, Offsets]:
    """Compiles `text` with plain nvcc, and returns the offsets by Kernel.name."""
    kernels = {}
    for symbol, offsets in measure_offsets(compile_to_ptx(text)).items():
        match = re.search(r"(k\d+_\d)(?:ILi(\d+)E)?", symbol)
        assert match, symbol
        kernels[match[1] + (f"<{match[2]}>" if match[2] else "")] = offsets
    return kernels


def _get_vector_accesses(sample: Sample, kernel: m.Kernel) -> list[m.VectorAccess]:
    """Returns the vector accesses that `kernel` executes."""
    accesses = {event.access for run in sample.traces[kernel].runs for event in run}
    return [vector for vector in sample.program.vector_accesses if vector.access in accesses]


def align_vector_accesses(samples: Sequence[Sample]) -> None:
    """Sets each vector access's first index so that it is aligned in plain nvcc's layout.

    An access becomes scalar if no index suits all kernels, or if the index introduces a race.
    """
    samples = [sample for sample in samples if sample.program.vector_accesses]
    if not samples:
        return
    kernels = measure_kernels(print_programs([sample.program for sample in samples]).text)
    for sample in samples:
        program = sample.program
        for vector in [*program.vector_accesses]:
            indices = {
                -offset % vector.size // m.WORD.size
                for kernel in program.kernels
                for offset in get_variable_offsets(kernels[kernel.name], vector.access.buffer.name)
            }
            if len(indices) != 1 or not _try_first_index(sample, vector, indices.pop()):
                vector.access.syntax = m.Syntax.ELEMENTWISE
                program.vector_accesses.remove(vector)


def _try_first_index(sample: Sample, vector: m.VectorAccess, index: int) -> bool:
    previous_index = vector.first_index.value
    vector.first_index.value = create_constant(index)
    try:
        traces = {
            kernel: execute_kernel(sample.program, kernel) for kernel in sample.program.kernels
        }
    except UndefinedBehavior:
        vector.first_index.value = previous_index
        return False
    sample.traces.update(traces)
    return True


def check_rewrite(
    tool: Tool, samples: Sequence[Sample], source: Source, reports: Mapping[str, KernelReport]
) -> tuple[dict[m.Kernel, Violation], int]:
    """Checks every kernel, folded or not. Also returns the number of vector accesses checked."""
    with tempfile.TemporaryDirectory() as directory:
        original_path, rewritten_path = (
            Path(directory, "kernels.cu"),
            Path(directory, "rewritten.cu"),
        )
        original_path.write_text(source.text)
        tool.rewrite_file(original_path, rewritten_path)
        text = rewritten_path.read_text()
    layout, kernels = parse_layout(text), measure_kernels(text)
    violations, vector_count = {}, 0
    for sample in samples:
        for kernel in sample.program.kernels:
            vectors = _get_vector_accesses(sample, kernel)
            vector_count += len(vectors)
            report, offsets = reports[kernel.name], kernels[kernel.name]
            if violation := next(check_kernel(source, report, layout, offsets, vectors), None):
                violations[kernel] = violation
    return violations, vector_count


def check_kernel(
    source: Source,
    report: KernelReport,
    layout: RewrittenLayout,
    offsets: Offsets,
    vectors: Sequence[m.VectorAccess],
) -> Iterator[Violation]:
    """Yields the violations in one rewritten kernel, given its `layout` and ptxas `offsets`."""
    folded_variables = [
        (array, PlannedVariable(array.name, variable.offset, variable.size))
        for variable in report.variables
        if variable.offset is not None and (array := source.arrays.get(variable.line))
    ]
    plan, buffers = [variable for _, variable in folded_variables], get_buffer_offsets(offsets)
    slots = layout.match_plan(plan, report.buffer_bytes, buffers)
    if slots is None:
        yield Violation("slots", f"the slots of buffers {sorted(buffers)} differ from {plan}")
        return

    addresses = [
        (array, buffers[slot.buffer_number] + slot.offset)
        for (array, _), slot in zip(folded_variables, slots, strict=True)
        if slot.buffer_number in buffers
    ]
    for array, address in addresses:
        if address % array.alignment:
            message = (
                f"{array.name} needs alignment {array.alignment}, but ptxas puts it at {address}"
            )
            yield Violation("compiled alignment", message)
    for vector in vectors:
        buffer = vector.access.buffer
        starts = get_variable_offsets(offsets, buffer.name)
        starts += [address for array, address in addresses if array is buffer]
        for start in starts:
            if (address := start + vector.byte_offset) % vector.size:
                message = (
                    f"ptxas puts the {vector.size}-byte access to {buffer.name} at {address}"
                    f" in a kernel that is {report.status}"
                )
                yield Violation("compiled alignment", message, (vector.access,))
