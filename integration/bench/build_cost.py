#!/usr/bin/env python3
"""Measure the CPU time and peak memory of smemfold against plain `nvcc -c`.

  build_cost.py overhead TOOL   each interface, on files with and without foldable variables
  build_cost.py scaling TOOL    the launcher, on ten times the variables, kernels or call depth

Time is user plus system, over all child processes; the minimum over the runs is reported. Memory is
the peak resident size of the largest process.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CASES = Path(__file__).resolve().parents[2] / "test/cases"
FLAGS = ["-std=c++17", f"-I{CASES}"]
SIZES = (100, 1000)
TILES = """
__global__ void multiply(const float *a, const float *b, float *c, int n) {
  __shared__ float left[16][16], right[16][16];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int first = 0; first < n; first += 16) {
    left[y][x] = a[row * n + first + x];
    right[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k)
      sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: int


def measure_once(command: list[str], directory: Path) -> Cost:
    with tempfile.TemporaryFile() as log:
        child = subprocess.Popen(command, cwd=directory, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        # Lint's findings are not a failure.
        if child.returncode not in ((0, 1) if "lint" in command else (0,)):
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read().decode(errors='replace')}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024)


def measure_commands(commands: list[list[str]], directory: Path, run_count: int) -> list[Cost]:
    """Interleaves the runs of commands, so that varying machine load affects all equally."""
    costs_by_run = [
        [measure_once(command, directory) for command in commands] for _ in range(run_count)
    ]
    return [min(costs) for costs in zip(*costs_by_run, strict=True)]


def generate_phase(name: str) -> str:
    return (
        f"  __shared__ int {name}[8];\n"
        f"  {name}[threadIdx.x] = v;\n  __syncthreads();\n"
        f"  v += {name}[7 - threadIdx.x];\n  __syncthreads();\n"
    )


def generate_kernel(name: str, body: str) -> str:
    return (
        f"__global__ void {name}(int *data) {{\n  int v = data[threadIdx.x];\n"
        f"{body}  data[threadIdx.x] = v;\n}}\n"
    )


def generate_variables(count: int) -> str:
    return generate_kernel("k", "".join(generate_phase(f"a{i}") for i in range(count)))


def generate_kernels(count: int) -> str:
    return "".join(
        generate_kernel(f"k{i}", generate_phase("a") + generate_phase("b")) for i in range(count)
    )


def generate_instantiations(count: int) -> str:
    sized_phase = generate_phase("a").replace("a[8]", "a[8 + N]")
    text = "template <class T, int N>\n" + generate_kernel("k", sized_phase + generate_phase("b"))
    types = ("char", "short", "int", "float")
    return text + "".join(
        f"template __global__ void k<{types[i % 4]}, {i // 4}>(int *);\n" for i in range(count)
    )


def generate_call_chain(count: int) -> str:
    text = f"__device__ int f0(int v) {{\n{generate_phase('a')}  return v;\n}}\n"
    for i in range(1, count):
        text += f"__device__ int f{i}(int v) {{ return f{i - 1}(v ^ {i}) + v; }}\n"
    return text + generate_kernel("k", f"  v = f{count - 1}(v);\n" + generate_phase("b"))


def print_table(rows: list[list[str]]) -> None:
    for cells in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print(f"| {' | '.join(cells)} |")


def measure_overhead(tool: str, directory: Path, run_count: int) -> None:
    def read_case(name: str) -> str:
        return (CASES / name).read_text()

    def read_benchmark(name: str) -> str:
        return f'#include "{Path(__file__).resolve().parent / "kernels" / name}"\n'

    one_architecture = ["-arch=sm_90"]
    three_architectures = [f"-gencode=arch=compute_{n},code=sm_{n}" for n in (75, 80, 90)]
    sources = {
        "no shared memory": (generate_kernel("k", "  v *= 2;\n"), one_architecture),
        "one array": (generate_kernel("k", generate_phase("a")), one_architecture),
        "two tiles, used together": (TILES, one_architecture),
        "nothing to fold, but parsed": (
            read_case("keep/barrier_may_be_skipped.cu"),
            one_architecture,
        ),
        "small, folds": (read_case("fold/template_pipeline.cu"), one_architecture),
        "cub, folds": (read_case("fold/cub_pipeline.cu"), one_architecture),
        "cub, folds, three architectures": (read_case("fold/cub_pipeline.cu"), three_architectures),
        "folds, registers tuned": (read_benchmark("top_k.cu"), one_architecture),
    }
    interfaces = ["launcher", "rewrite", "report", "lint"]
    rows = [["File", "`nvcc -c`", *interfaces, "Peak MB: nvcc, launcher"]]
    for name, (text, architectures) in sources.items():
        (directory / "file.cu").write_text(text)
        flags = [*FLAGS, *architectures]
        nvcc_command = ["nvcc", *flags, "-c", "file.cu"]
        commands = [
            nvcc_command,
            [tool, *nvcc_command],
            [tool, "rewrite", "file.cu", "-o", "out.cu", "--", *flags],
            [tool, "report", "file.cu", "--", *flags],
            [tool, "lint", "file.cu", "--", *flags],
        ]
        base_cost, *costs = measure_commands(commands, directory, run_count)
        ratios = [f"{cost.seconds / base_cost.seconds:.2f}x" for cost in costs]
        rows.append(
            [
                name,
                f"{base_cost.seconds:.2f} s",
                *ratios,
                f"{base_cost.megabytes}, {costs[0].megabytes}",
            ]
        )
    print_table(rows)


def measure_scaling(tool: str, directory: Path, run_count: int) -> None:
    generators: dict[str, Callable[[int], str]] = {
        "variables": generate_variables,
        "kernels": generate_kernels,
        "instantiations": generate_instantiations,
        "call depth": generate_call_chain,
    }
    rows = [["Input", "`nvcc -c`", "Launcher", "Growth in time", "Growth in memory"]]
    for name, generate_source in generators.items():
        smallest_cost = None
        for size in SIZES:
            (directory / "file.cu").write_text(generate_source(size))
            nvcc_command = ["nvcc", *FLAGS, "-arch=sm_90", "-c", "file.cu"]
            costs = measure_commands([nvcc_command, [tool, *nvcc_command]], directory, run_count)
            smallest_cost = smallest_cost or costs[1]
            rows.append(
                [
                    f"{name}: {size}",
                    *(f"{cost.seconds:.2f} s, {cost.megabytes} MB" for cost in costs),
                    f"{costs[1].seconds / smallest_cost.seconds:.1f}x",
                    f"{costs[1].megabytes / smallest_cost.megabytes:.1f}x",
                ]
            )
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("benchmark", choices=["overhead", "scaling"])
    parser.add_argument("tool")
    parser.add_argument("--runs", type=int, choices=range(1, 101), metavar="N", default=5)
    args = parser.parse_args()
    tool = shutil.which(args.tool)
    if not tool:
        parser.error(f"cannot run '{args.tool}'")
    with tempfile.TemporaryDirectory() as directory:
        run_benchmark = measure_overhead if args.benchmark == "overhead" else measure_scaling
        run_benchmark(os.path.abspath(tool), Path(directory), args.runs)


if __name__ == "__main__":
    main()
