#!/usr/bin/env python3
"""Time each kernel as written, with a hand-written union, and as smemfold rewrites it.

  kernels.py stage TOOL OUT   rewrite the kernels, and copy all that `run` needs to OUT
  OUT/kernels.py run OUT      compile, compare and time; needs nvcc, ncu and an sm_90 GPU

Whether shared memory limits a kernel is decided at its default block size, never by smemfold's
result. It is "capped" if, as written, shared memory allows no more blocks on a multiprocessor than
the runtime reports, and the union version gets more. "Busy" is how close to its peak the busiest
unit of the GPU is, as written, by ncu. No layout speeds up a kernel that is 90% busy by much.

Exit status: 0 success, 1 a kernel failed or its versions disagree, 2 bad usage.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
VERSIONS = ("nvcc", "union", "smemfold")
# The kernels call fma themselves. nvcc's automatic contraction could differ between
# versions, and change their outputs.
NVCC_FLAGS = ("-std=c++17", "-arch=sm_90", "-fmad=false")
MANIFEST = "staged.json"
COMMAND_TIMEOUT_SECONDS = 300
THROUGHPUTS = ("sm__throughput", "gpu__compute_memory_throughput")
# ncu's thresholds, in percent: throughput-bound above the first, latency-bound below the second.
SATURATED, LATENCY_BOUND = 80, 60

# The block sizes of each kernel, the default first.
BlockSizes = dict[str, list[int]]


class BenchmarkError(Exception):
    """An error whose message is printed to the user."""


@dataclass(frozen=True)
class Variant:
    kernel: str
    version: str
    threads: int

    @property
    def label(self) -> str:
        return f"{self.version}_{self.threads}"

    @property
    def original(self) -> str:
        return f"kernels/{self.kernel}.cu"

    @property
    def source(self) -> str:
        rewritten_path = f"kernels/{self.kernel}.{self.label}.cu"
        return rewritten_path if self.version == "smemfold" else self.original

    @property
    def flags(self) -> list[str]:
        union = ["-DBENCH_UNION"] if self.version == "union" else []
        macros = [f"-DBENCH_THREADS={self.threads}", f"-DBENCH_VARIANT={self.label}"]
        return [*NVCC_FLAGS, *macros, *union]


@dataclass(frozen=True)
class Measurement:
    threads: int
    shared_bytes: int
    local_bytes: int
    registers: int
    blocks: int
    blocks_by_shared_memory: int
    output_hash: str
    round_milliseconds: list[float]

    @property
    def milliseconds(self) -> float:
        return statistics.median(self.round_milliseconds)

    @property
    def spread(self) -> float:
        return (max(self.round_milliseconds) - min(self.round_milliseconds)) / self.milliseconds


# One measurement for each version.
Row = dict[str, Measurement]


def compute_speedup(row: Row, baseline_version: str) -> float:
    return row[baseline_version].milliseconds / row["smemfold"].milliseconds


@dataclass(frozen=True)
class Result:
    kernel: str
    device: str
    rows: list[Row]  # one for each block size, the default first
    busy_percent: float

    @property
    def default(self) -> Row:
        return self.rows[0]

    @property
    def best(self) -> Row:
        """Returns the measurement of each version at its fastest block size."""
        return {
            version: min((row[version] for row in self.rows), key=lambda m: m.milliseconds)
            for version in VERSIONS
        }

    @property
    def is_capped(self) -> bool:
        original, union = self.default["nvcc"], self.default["union"]
        return original.blocks_by_shared_memory <= original.blocks < union.blocks


def run_command(command: list[str], directory: Path) -> str:
    try:
        result = subprocess.run(
            command,
            cwd=directory,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=COMMAND_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchmarkError(str(error)) from error
    if result.returncode != 0:
        raise BenchmarkError(
            f"`{' '.join(command)}` exited with {result.returncode}\n{result.stderr.strip()}"
        )
    return result.stdout


def run_commands(
    commands: Iterable[tuple[str, list[str]]], directory: Path, job_count: int
) -> set[str]:
    """Runs (name, command) pairs. Reports each name's first failure, and returns those names."""
    failed_names: set[str] = set()
    with ThreadPoolExecutor(job_count) as pool:
        for name, future in [
            (name, pool.submit(run_command, c, directory)) for name, c in commands
        ]:
            try:
                future.result()
            except BenchmarkError as failure:
                if name not in failed_names:
                    print(f"{name}: {failure}", file=sys.stderr)
                failed_names.add(name)
    return failed_names


def read_block_sizes(path: Path) -> list[int]:
    match = re.search(r"^#define BENCH_THREADS (\d+) // or ([\d, ]+)$", path.read_text(), re.M)
    if not match:
        raise BenchmarkError(f"{path} has no line like `#define BENCH_THREADS 128 // or 64, 256`")
    return [int(size) for size in [match[1], *match[2].split(",")]]


def select_kernels(sizes: BlockSizes, names: list[str]) -> BlockSizes:
    for name in names:
        if name not in sizes:
            raise BenchmarkError(f"no kernel is called {name}; choose from {', '.join(sizes)}")
    return {name: sizes[name] for name in names or sizes}


def list_variants(sizes: BlockSizes, versions: Iterable[str] = VERSIONS) -> list[Variant]:
    return [Variant(k, version, t) for k in sizes for t in sizes[k] for version in versions]


def stage_kernels(
    tool: str, output_directory: Path, names: list[str], default_only: bool, job_count: int
) -> int:
    program = shutil.which(tool)
    if not program:
        raise BenchmarkError(f"cannot run {tool}")
    if output_directory.is_relative_to(SCRIPT_DIRECTORY) or (SCRIPT_DIRECTORY / MANIFEST).exists():
        raise BenchmarkError(
            "stage from the source tree, into a directory outside the benchmark's own"
        )
    sources = sorted((SCRIPT_DIRECTORY / "kernels").glob("*.cu"))
    sizes = select_kernels({path.stem: read_block_sizes(path) for path in sources}, names)
    if default_only:
        sizes = {kernel: threads[:1] for kernel, threads in sizes.items()}

    shutil.copytree(
        SCRIPT_DIRECTORY,
        output_directory,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(".*", "__*"),
    )
    (output_directory / MANIFEST).write_text(json.dumps(sizes) + "\n")
    commands = []
    for variant in list_variants(sizes, ["smemfold"]):
        # A failed rewrite must not leave an earlier one to be timed.
        (output_directory / variant.source).unlink(missing_ok=True)
        rewrite = [os.path.abspath(program), "rewrite", variant.original, "-o", variant.source]
        commands.append((variant.kernel, [*rewrite, "--", *variant.flags]))
    failed_names = run_commands(commands, output_directory, job_count)
    print(f"staged {len(sizes) - len(failed_names)} of {len(sizes)} kernels in {output_directory}")
    return 1 if failed_names else 0


def build_programs(
    sizes: BlockSizes, output_directory: Path, directory: Path, job_count: int
) -> list[str]:
    """Links one program for each kernel in `directory`, and returns the kernels that have one."""
    harness = str(directory / "harness.o")
    objects: dict[str, list[str]] = {kernel: [] for kernel in sizes}
    compile_commands = [("harness.cu", ["nvcc", *NVCC_FLAGS, "-c", "harness.cu", "-o", harness])]
    for variant in list_variants(sizes):
        target = str(directory / f"{variant.kernel}.{variant.label}.o")
        objects[variant.kernel].append(target)
        command = ["nvcc", *variant.flags, "-c", variant.source, "-o", target]
        compile_commands.append((variant.kernel, command))
    failed_names = run_commands(compile_commands, output_directory, job_count)
    if "harness.cu" in failed_names:
        return []
    link_commands = [
        (kernel, ["nvcc", *NVCC_FLAGS, harness, *objects[kernel], "-o", str(directory / kernel)])
        for kernel in sizes
        if kernel not in failed_names
    ]
    failed_names |= run_commands(link_commands, output_directory, job_count)
    return [kernel for kernel in sizes if kernel not in failed_names]


def profile_throughput(program: Path, variant: Variant) -> float:
    """Returns the highest throughput of any unit in one launch, as a percentage of its peak."""
    metrics = ",".join(f"{name}.avg.pct_of_peak_sustained_elapsed" for name in THROUGHPUTS)
    kernel_filter = ["--kernel-name", f"regex:^{variant.kernel}", "--launch-count", "1"]
    command = [
        "ncu",
        "--csv",
        "--metrics",
        metrics,
        *kernel_filter,
        str(program),
        "1",
        variant.label,
    ]
    percentages = re.findall(r'"%","([\d.]+)"', run_command(command, program.parent))
    if len(percentages) != len(THROUGHPUTS):
        raise BenchmarkError(f"ncu gave no throughputs for {variant.label}")
    return max(map(float, percentages))


def read_result(kernel: str, block_sizes: list[int], output: str, busy_percent: float) -> Result:
    """Parses the harness's lines, and checks that versions and rounds gave the same output."""
    records = [json.loads(line) for line in output.splitlines()]
    rows = []
    for threads in block_sizes:
        row: Row = {}
        for version in VERSIONS:
            label = Variant(kernel, version, threads).label
            rounds = [record for record in records if record["label"] == label]
            if not rounds:
                raise BenchmarkError(f"{label} did not run")
            first_record = rounds[0]
            row[version] = Measurement(
                threads=threads,
                shared_bytes=first_record["shared_bytes"],
                local_bytes=first_record["local_bytes"],
                registers=first_record["registers"],
                blocks=first_record["blocks"],
                blocks_by_shared_memory=first_record["blocks_by_shared_memory"],
                output_hash=first_record["hash"],
                round_milliseconds=[record["milliseconds"] for record in rounds],
            )
            if any(record["hash"] != row["nvcc"].output_hash for record in rounds):
                raise BenchmarkError(
                    f"the output of {label} differs from the first of nvcc_{threads}"
                )
        rows.append(row)
    return Result(kernel, records[0]["device"], rows, busy_percent)


def format_row(row: Row) -> list[str]:
    def format_versions(get_value: Callable[[Measurement], object]) -> str:
        return " / ".join(str(get_value(row[version])) for version in VERSIONS)

    return [
        format_versions(lambda m: m.shared_bytes),
        format_versions(lambda m: f"{m.registers}{'+' if m.local_bytes else ''}"),
        format_versions(lambda m: m.blocks),
        format_versions(lambda m: f"{m.milliseconds:.3f}"),
        f"{max(m.spread for m in row.values()):.1%}",
        f"{compute_speedup(row, 'nvcc'):.2f}",
        f"{compute_speedup(row, 'union'):.2f}",
    ]


def compute_mean_speedups(results: list[Result]) -> list[tuple[str, str, float, float]]:
    """Returns geometric means as (kernels, block size, over nvcc, over the union)."""
    capped_results = [result for result in results if result.is_capped]
    groups = {"all": results, "capped": capped_results}
    for limit in (SATURATED, LATENCY_BOUND):
        groups[f"capped, under {limit}% busy"] = [
            r for r in capped_results if r.busy_percent < limit
        ]
    return [
        (
            f"{name} ({len(group)})",
            size,
            statistics.geometric_mean(compute_speedup(row, "nvcc") for row in rows),
            statistics.geometric_mean(compute_speedup(row, "union") for row in rows),
        )
        for name, group in groups.items()
        if group
        for size, rows in [
            ("default", [result.default for result in group]),
            ("best", [result.best for result in group]),
        ]
    ]


def format_markdown(results: list[Result]) -> str:
    header = ["Kernel", "Capped, busy", "Threads", "Bytes", "Registers", "Blocks per SM", "ms"]
    header += ["Spread", "Over nvcc", "Over union"]
    table = [header, ["---"] * len(header)]
    for result in results:
        limits = f"{'yes' if result.is_capped else 'no'}, {result.busy_percent:.0f}%"
        for index, row in enumerate(result.rows):
            title = ["", ""] if index else [result.kernel, limits]
            table.append([*title, str(row["nvcc"].threads), *format_row(row)])
        if len(result.rows) > 1:
            threads = " / ".join(str(result.best[version].threads) for version in VERSIONS)
            table.append(["", "", f"best: {threads}", *format_row(result.best)])
    for kernels, size, *means in compute_mean_speedups(results):
        table.append(["Geometric mean", kernels, size, *[""] * 5, *(f"{m:.3f}" for m in means)])
    legend = (
        f"{results[0].device}. Triples are {' / '.join(VERSIONS)}. A kernel's first row is its "
        "default block size. + marks use of local memory. Spread is the widest range of a "
        "version's rounds."
    )
    return "\n".join([*(f"| {' | '.join(cells)} |" for cells in table), "", legend])


def write_json(path: Path, results: list[Result], failed_names: list[str], compiler: str) -> None:
    mean_keys = ("kernels", "block_size", "over_nvcc", "over_union")
    document = {
        "nvcc": compiler,
        "flags": NVCC_FLAGS,
        "kernels": [{**asdict(result), "capped": result.is_capped} for result in results],
        "means": [
            dict(zip(mean_keys, mean, strict=True)) for mean in compute_mean_speedups(results)
        ],
        "failed": failed_names,
    }
    temporary_path = path.with_name(path.name + ".partial")
    temporary_path.write_text(json.dumps(document, indent=1) + "\n")
    temporary_path.replace(path)


def run_benchmarks(
    output_directory: Path, names: list[str], rounds: int, job_count: int, json_path: Path
) -> int:
    if not (output_directory / MANIFEST).is_file():
        raise BenchmarkError(f"{output_directory} has no {MANIFEST}; make it with `stage`")
    sizes = select_kernels(json.loads((output_directory / MANIFEST).read_text()), names)
    compiler = run_command(["nvcc", "--version"], output_directory).strip()

    results = []
    with tempfile.TemporaryDirectory() as directory:
        for kernel in build_programs(sizes, output_directory, Path(directory), job_count):
            try:
                program = Path(directory, kernel)
                output = run_command([str(program), str(rounds)], output_directory)
                busy_percent = profile_throughput(
                    program, Variant(kernel, "nvcc", sizes[kernel][0])
                )
                results.append(read_result(kernel, sizes[kernel], output, busy_percent))
            except BenchmarkError as failure:
                print(f"{kernel}: {failure}", file=sys.stderr)

    failed_names = sorted(set(sizes) - {result.kernel for result in results})
    if results:
        print(format_markdown(results))
    if failed_names:
        print(f"\nFAILED, and missing from the means: {', '.join(failed_names)}")
    write_json(json_path, results, failed_names, compiler)
    return 1 if failed_names else 0


def parse_positive_int(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    steps = parser.add_subparsers(dest="step", required=True)
    stage_parser, run_parser = steps.add_parser("stage"), steps.add_parser("run")
    stage_parser.add_argument("tool")
    stage_parser.add_argument("--default-only", action="store_true", help="skip other block sizes")
    run_parser.add_argument("--rounds", type=parse_positive_int, default=5)
    run_parser.add_argument("--json", type=Path, help="default: OUT/results.json")
    for step in (stage_parser, run_parser):
        step.add_argument("out", type=Path)
        step.add_argument("--kernels", nargs="+", default=[], metavar="NAME", help="default: all")
        step.add_argument("-j", "--jobs", type=parse_positive_int, default=os.cpu_count() or 1)
    args = parser.parse_args()
    output_directory = args.out.resolve()
    try:
        if args.step == "stage":
            return stage_kernels(
                args.tool, output_directory, args.kernels, args.default_only, args.jobs
            )
        return run_benchmarks(
            output_directory,
            args.kernels,
            args.rounds,
            args.jobs,
            args.json or output_directory / "results.json",
        )
    except (BenchmarkError, OSError) as error:
        print(f"kernels.py: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
