"""Compiles CUDA text with the host compiler, against remap_shim.h, and runs its kernels."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from runner import run_process

_SCRIPT_DIRECTORY = Path(__file__).resolve().parent
_TIMEOUT_SECONDS = 120
_COMPILER = ("g++", "-std=c++17", "-w", "-pipe", "-fno-exceptions", f"-I{_SCRIPT_DIRECTORY}")
# The sanitizers check the bounds of each shared buffer, and the alignment that a GPU requires.
_SANITIZER_FLAGS = (
    "-fsanitize=address,alignment",
    "-fno-sanitize-recover=all",
    "-fno-sanitize-address-use-after-scope",
    "--param=asan-stack=0",
    "--param=asan-instrumentation-with-call-threshold=0",
)
# As on a GPU, dynamic shared memory is aligned to 16 bytes but not to a row of banks.
_DYNAMIC_SYMBOL_FLAG = "-Wl,--defsym=dynamic_shared=DynamicStorage+4112"


def _translate_syntax(text: str) -> str:
    """Replaces the CUDA constructs that a macro cannot."""
    # nvcc has no macro __noinline__, and the rewrite asserts that with `smemfold_name(...)`.
    text = re.sub(r"\b__noinline__\s", "", text)
    text = re.sub(r"\bextern\s+__shared__([^;]*);", r'extern\1 asm("dynamic_shared");', text)
    return re.sub(r"(\w+)<<<(.*?)>>>", r"configureLaunch(\1, \2)", text)


def compile_program(text: str, program: Path) -> None:
    """Raises ToolError if `text` does not compile. Programs in one directory share an object."""
    fibers, source = program.with_name("fibers.o"), program.with_suffix(".cpp")
    if not fibers.exists():
        fibers_source = _SCRIPT_DIRECTORY / "remap_fibers.cpp"
        run_process([*_COMPILER, "-O1", "-c", str(fibers_source), "-o", str(fibers)])
    source.write_text(_translate_syntax(text))
    flags = ["-include", "remap_shim.h", "-fno-strict-aliasing", *_SANITIZER_FLAGS]
    run_process(
        [*_COMPILER, *flags, str(source), str(fibers), _DYNAMIC_SYMBOL_FLAG, "-o", str(program)]
    )


def run_program(
    program: Path, names: Sequence[str], is_reversed: bool
) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the output hashes and the crash messages of the kernels `names`, by name."""
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0:symbolize=0"}
    if is_reversed:
        environment["REVERSE_THREADS"] = "1"
    hashes: dict[str, str] = {}
    crashes: dict[str, str] = {}
    while (first_index := len(hashes) + len(crashes)) < len(names):
        command = ["timeout", str(_TIMEOUT_SECONDS), str(program), str(first_index)]
        result = subprocess.run(
            command, capture_output=True, text=True, env=environment, check=False
        )
        hashes |= re.findall(r"^(\S+) (\w+) \d+$", result.stdout, re.M)
        if remaining_names := names[len(hashes) + len(crashes) :]:
            error = re.search(r"(AddressSanitizer|runtime error): .*", result.stderr)
            crashes[remaining_names[0]] = error[0] if error else f"exit status {result.returncode}"
    return hashes, crashes
