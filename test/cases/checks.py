"""The checks of one case that need no GPU."""

import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from case_file import CASES_DIRECTORY, Case
from shared_offsets import measure_offsets
from slots import get_buffer_offsets, get_variable_offsets, parse_layout

INCLUDE_FLAG = f"-I{CASES_DIRECTORY}"
_TIMEOUT_SECONDS = 600


class Finding(NamedTuple):
    verdict: str  # UNSAFE, BROKEN, GREW or missed
    detail: str


class CommandError(Exception):
    def __init__(self, command: list[str], status: int, output: str) -> None:
        errors = [line for line in output.splitlines() if re.search("error|FAILED", line)]
        summary = errors[0] if errors else output.strip()[-200:]
        super().__init__(f"{Path(command[0]).name} exited with status {status}: {summary}")
        self.errors = errors


def run_command(case: Case, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    """Runs in the directory of `case`, to which its flags are relative."""
    command = [str(argument) for argument in arguments]
    result = subprocess.run(
        command, cwd=case.path.parent, capture_output=True, text=True, timeout=_TIMEOUT_SECONDS
    )
    if result.returncode:
        raise CommandError(command, result.returncode, result.stdout + result.stderr)
    return result


def check_case(tool: str, case: Case) -> list[Finding]:
    """Runs every check that applies to `case`. A command that fails ends only its own check."""
    checks: list[Callable[[str, Case, Path], Iterator[Finding]]] = [_check_launcher]
    if case.kind == "keep":
        checks.append(_check_reasons)
    if case.kind == "miscompile":
        checks += [_check_rewrite, _check_verify]
    findings: list[Finding] = []
    for run_check in checks:
        with tempfile.TemporaryDirectory() as directory:
            try:
                findings.extend(run_check(tool, case, Path(directory)))
            except CommandError as error:
                is_missed = case.is_too_large and "too much shared data" in str(error)
                verdict = "missed" if is_missed and case.kind == "fold" else "BROKEN"
                findings.append(Finding(verdict, f"{run_check.__name__.lstrip('_')}: {error}"))
    return findings


def _check_launcher(tool: str, case: Case, directory: Path) -> Iterator[Finding]:
    # An unanalysed file is a valid result only for an input that was once miscompiled.
    strict_flags = [] if case.kind == "miscompile" else ["--strict"]
    yield from _check_build(
        case, [tool, *strict_flags, *case.options, "nvcc"], case.path, directory
    )


def _check_rewrite(tool: str, case: Case, directory: Path) -> Iterator[Finding]:
    """Compiles the output of `rewrite` with plain nvcc, outside the directory of the case."""
    output = directory / "rewritten.cu"
    arguments = [*case.options, "--keep-going", str(case.path), "-o", str(output)]
    run_command(case, tool, "rewrite", *arguments, "--", *case.rewrite_flags, INCLUDE_FLAG)
    for pattern in case.get_values("REWRITE-NOT"):
        if re.search(pattern, output.read_text()):
            yield Finding("UNSAFE", f"the output of rewrite matches {pattern}")
    try:
        for verdict, detail in _check_build(case, ["nvcc"], output, directory):
            yield Finding(verdict, f"after rewrite: {detail}")
    except CommandError as error:
        flags = " ".join(case.get_values("COMPILE-FLAGS"))
        macros = re.findall(r"-[DU](\w+)", flags) + ["__cplusplus"] * ("-std=" in flags)
        if not any(macro in line for macro in macros for line in error.errors):
            raise
    if case.get_values("ALIGN"):
        ptx = run_command(case, "nvcc", *case.flags, INCLUDE_FLAG, "-ptx", output, "-o", "-").stdout
        yield from _check_alignments(case, output.read_text(), ptx)


def _check_verify(tool: str, case: Case, _directory: Path) -> Iterator[Finding]:
    command = [tool, "verify", *case.options, str(case.path), "--", *case.flags, INCLUDE_FLAG]
    try:
        result = run_command(case, *command)
    except CommandError as error:
        if any(re.search(pattern, str(error)) for pattern in case.get_values("VERIFY-ERROR")):
            return
        raise
    if "failed: 0" not in result.stdout:
        yield Finding("BROKEN", f"verify printed no summary: {result.stdout[-200:]}")


def _check_build(
    case: Case, compiler: list[str], source: Path, directory: Path
) -> Iterator[Finding]:
    output = directory / "output"
    command: list[str | Path] = [*compiler, *case.flags, INCLUDE_FLAG, source]
    # Host code doubles the compile time, so it is built only where an annotation concerns it.
    phase = [] if case.get_values("STDOUT") or "-Xcompiler" in case.flags else ["-fatbin"]
    result = run_command(case, *command, *phase, "-Xptxas", "-v", "-o", output)
    yield from _check_sizes(case, result.stdout + result.stderr)
    if expected_lines := case.get_values("STDOUT"):
        lines = run_command(case, output).stdout.splitlines()
        if lines != expected_lines:
            yield Finding("UNSAFE", f"the program prints {lines}, expected {expected_lines}")
    if any(case.get_values(tag) for tag in ("PTX", "PTX-NOT", "PTX-ONCE")):
        run_command(case, *command, "-ptx", "-o", output)
        yield from _check_ptx(case, output.read_text())


def _demangle_symbol(symbol: str) -> str:
    return subprocess.check_output(["c++filt", symbol], text=True)


def _check_sizes(case: Case, log: str) -> Iterator[Finding]:
    kernel_sizes = []  # once for each kernel and architecture
    for symbol, usage in re.findall(r"Compiling entry function '(\S+)'.*?(Used [^\n]*)", log, re.S):
        size = re.search(r"(\d+) bytes smem", usage)
        kernel_sizes.append((_demangle_symbol(symbol), int(size[1]) if size else 0))
    expected_sizes, original_sizes = case.get_sizes("EXPECT"), case.get_sizes("BEFORE")
    if not original_sizes or expected_sizes.keys() - original_sizes.keys():
        yield Finding("BROKEN", "a BEFORE annotation is missing")
    for kernel, original_size in original_sizes.items():
        sizes = [size for name, size in kernel_sizes if kernel in name]
        expected = expected_sizes.get(kernel)
        detail = f"{kernel}: {sizes}, expected {expected or 'no growth'}, before {original_size}"
        if not sizes:
            yield Finding("BROKEN", detail)
        elif expected is not None and min(sizes) < expected:
            yield Finding("UNSAFE", detail)
        elif max(sizes) > original_size:
            yield Finding("GREW", detail)
        elif expected is not None and max(sizes) > expected:
            yield Finding("missed", detail)


def _check_ptx(case: Case, ptx: str) -> Iterator[Finding]:
    for tag, counts in (("PTX", range(1, len(ptx))), ("PTX-NOT", [0]), ("PTX-ONCE", [1])):
        for pattern in case.get_values(tag):
            if (count := len(re.findall(pattern, ptx))) not in counts:
                yield Finding("UNSAFE", f"{tag} {pattern}: the PTX has {count} matches")


def _check_alignments(case: Case, rewritten_text: str, ptx: str) -> Iterator[Finding]:
    slots = parse_layout(rewritten_text).slots
    kernels = {
        _demangle_symbol(symbol): kernel_offsets
        for symbol, kernel_offsets in measure_offsets(ptx).items()
    }
    for kernel, requirement in case.get_kernel_values("ALIGN"):
        variable, byte_offset, alignment = re.split(r" \+ | to ", requirement)
        (offsets,) = [kernel_offsets for name, kernel_offsets in kernels.items() if kernel in name]
        buffers = get_buffer_offsets(offsets)
        starts = get_variable_offsets(offsets, variable) + [
            buffers[slot.buffer_number] + slot.offset
            for slot in slots
            if slot.name == variable and slot.buffer_number in buffers
        ]
        if not starts:
            yield Finding("BROKEN", f"{kernel}: found no offset for {variable}")
        if any((start + int(byte_offset)) % int(alignment) for start in starts):
            yield Finding("UNSAFE", f"{kernel}: {variable} is at {starts}; expected {requirement}")


def _format_reasons(kernel: dict[str, Any]) -> list[str]:
    """Returns the lines of the JSON report `kernel` that a REASON annotation must match."""
    names = [variable["name"] for variable in kernel["variables"]]
    lines = [
        " ".join([conflict["kind"], *sorted([names[conflict["first"]], names[conflict["second"]]])])
        for conflict in kernel["conflicts"]
    ]
    lines += [
        f"{variable['name']}: {variable['reason']}"
        for variable in kernel["variables"]
        if variable["reason"]
    ]
    lines += [f"{remap['variable']}: remapped" for remap in kernel["remaps"] if not remap["reason"]]
    return lines


def _check_reasons(tool: str, case: Case, _directory: Path) -> Iterator[Finding]:
    reasons, expected_sizes = case.get_kernel_values("REASON"), case.get_sizes("EXPECT")
    for kernel, original_size in case.get_sizes("BEFORE").items():
        if expected_sizes.get(kernel) == original_size and kernel not in dict(reasons):
            yield Finding("BROKEN", f"{kernel} keeps its size, so it needs a REASON annotation")
    arguments = ["--strict", "--format", "json", "--no-occupancy", *case.options, str(case.path)]
    output = run_command(case, tool, "report", *arguments, "--", *case.flags, INCLUDE_FLAG).stdout
    try:
        kernels = json.loads(output)["kernels"]
    except (ValueError, KeyError) as error:
        yield Finding("BROKEN", f"cannot read the JSON report: {error!r}")
        return
    for kernel, pattern in reasons:
        reports = [_format_reasons(entry) for entry in kernels if kernel in entry["name"]]
        if not reports or not all(
            any(re.match(rf"({pattern})(?!\w)", line) for line in lines) for lines in reports
        ):
            yield Finding("BROKEN", f"{kernel}: no reason matches '{pattern}' in {reports}")
