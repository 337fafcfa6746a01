#!/usr/bin/env python3
"""Compare the report's blocks per SM with cudaOccupancyMaxActiveBlocksPerMultiprocessor.

  occupancy.py stage TOOL OUT [CASE...]   predict and rewrite each case (default: test/cases)
  OUT/occupancy.py run                    on a machine with nvcc and an sm_90 GPU

`run` exits with 77 if there is no GPU.
"""

import argparse
import collections
import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
ARCH = "sm_90"
# Assigned round-robin. At the cases' own 256 threads, warps would nearly always be the limit.
BLOCK_SIZES = [64, 32, 96, 64, 256]
EXIT_SKIPPED = 77


class CaseError(Exception):
    """A failed step of one case."""


def run_command(command: list[str], directory: Path, statuses: tuple[int, ...] = (0,)) -> str:
    try:
        result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    except OSError as error:
        raise CaseError(f"cannot run {command[0]}: {error.strerror}") from error
    if result.returncode not in statuses:
        raise CaseError(f"{shlex.join(command)}: {result.stderr.strip()[-400:]}")
    return result.stdout


def stage_case(tool: str, case: Path, directory: Path, thread_count: int) -> None:
    directory.mkdir()
    for source in [case, *case.parent.glob(f"{case.stem}.cuh")]:
        shutil.copyfile(source, directory / source.name)
    harness = [SCRIPT_DIRECTORY.parent.parent / "test/cases/case.h", SCRIPT_DIRECTORY / "probe.h"]
    (directory / "case.h").write_text("".join(part.read_text() for part in harness))
    extra_flags = " ".join(re.findall(r"^// FLAGS (.*)$", case.read_text(), re.M))
    flags = ["-std=c++17", f"-arch={ARCH}", "-I.", f"-DPROBE_THREADS={thread_count}"]
    flags += shlex.split(extra_flags)

    report = [
        tool,
        "report",
        "--format=json",
        f"--block-size={thread_count}",
        case.name,
        "--",
        *flags,
    ]
    # A file that cannot be analysed gives status 2, and still has ptxas's resource usage.
    reported_kernels = json.loads(run_command(report, directory, (0, 2)))["kernels"]
    kernels = [kernel for kernel in reported_kernels if kernel["arch"] == ARCH]
    if not kernels:
        raise CaseError("the report has no kernel")
    if unknown_reasons := {kernel["occupancy"]["unknown"] for kernel in kernels} - {""}:
        raise CaseError(f"no prediction: {unknown_reasons.pop()}")
    sources = {"before": case.name, "after": case.name}
    if any(kernel["status"] == "folded" for kernel in kernels):
        sources["after"] = "folded.cu"
        run_command([tool, "rewrite", case.name, "-o", "folded.cu", "--", *flags], directory)
    # A version that ptxas rejects has no prediction, and cannot be built.
    predictions = [
        {"source": source, "version": version, "symbol": k["symbol"], **k["occupancy"][version]}
        for version, source in sources.items()
        if all(k["occupancy"][version] for k in kernels)
        for k in kernels
    ]
    (directory / "plan.json").write_text(json.dumps({"flags": flags, "predictions": predictions}))


def stage_cases(args: argparse.Namespace) -> int:
    tool = os.path.abspath(shutil.which(args.tool) or args.tool)
    cases: list[Path] = args.cases or sorted(
        SCRIPT_DIRECTORY.parents[1].glob("test/cases/[fk]*/*.cu")
    )
    if args.out.exists():
        sys.exit(f"{args.out} exists already")
    args.out.mkdir(parents=True)
    shutil.copy(__file__, args.out)
    failure_count = 0
    for case, thread_count in zip(cases, itertools.cycle(BLOCK_SIZES)):
        name = f"{case.parent.name}-{case.stem}"
        try:
            stage_case(tool, case, args.out / name, thread_count)
        except CaseError as error:
            print(f"FAIL {name}: {error}")
            failure_count += 1
    print(f"{len(cases) - failure_count} cases staged, {failure_count} failed")
    return 1 if failure_count else 0


def demangle_symbol(symbol: str) -> str:
    """Symbols in an anonymous namespace differ from one compilation to the next."""
    return run_command(["c++filt", symbol], SCRIPT_DIRECTORY).strip()


def measure_occupancy(directory: Path, source: str, flags: list[str]) -> dict[str, int]:
    run_command(["nvcc", *flags, source, "-o", "probe"], directory)
    lines = (line.split() for line in run_command(["./probe"], directory).splitlines())
    return {demangle_symbol(symbol): int(blocks) for symbol, blocks in lines}


def run_case(directory: Path) -> tuple[list[str], list[str]]:
    """Returns the errors, and the limiting resources of each correct prediction."""
    if not (directory / "plan.json").exists():
        return ["it could not be staged"], []
    plan: dict[str, Any] = json.loads((directory / "plan.json").read_text())
    blocks_by_source: dict[str, dict[str, int]] = {}
    errors, limits = [], []
    try:
        for prediction in plan["predictions"]:
            source, name = prediction["source"], demangle_symbol(prediction["symbol"])
            if source not in blocks_by_source:
                blocks_by_source[source] = measure_occupancy(directory, source, plan["flags"])
            actual, expected = blocks_by_source[source].get(name), prediction["blocks_per_sm"]
            if actual == expected:
                limits.append(" and ".join(prediction["limited_by"]))
            else:
                errors.append(f"{name} {prediction['version']}: {actual}, predicted {expected}")
    except CaseError as error:
        errors.append(str(error))
    return errors, limits


def run_cases(args: argparse.Namespace) -> int:
    directories = sorted(path.parent for path in args.directory.glob("*/case.h"))
    if not directories:
        sys.exit(f"{args.directory} has no staged cases")
    try:
        print(run_command(["nvidia-smi", "-L"], SCRIPT_DIRECTORY), end="")
    except CaseError:
        print("SKIPPED: no GPU")
        return EXIT_SKIPPED
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(run_case, directories))
    failure_count = 0
    match_counts: collections.Counter[str] = collections.Counter()
    for directory, (errors, limits) in zip(directories, outcomes, strict=True):
        for error in errors:
            print(f"FAIL {directory.name}: {error}")
        failure_count += len(errors)
        match_counts.update(limits)
    print(
        f"{len(directories)} cases: "
        f"{match_counts.total()} predictions agree, {failure_count} failures"
    )
    print(f"limited by: {dict(match_counts)}")
    return 0 if match_counts and not failure_count else 1


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    stage_parser = commands.add_parser("stage")
    stage_parser.set_defaults(action=stage_cases)
    stage_parser.add_argument("tool")
    stage_parser.add_argument("out", type=Path)
    stage_parser.add_argument("cases", type=Path, nargs="*")
    run_parser = commands.add_parser("run")
    run_parser.set_defaults(action=run_cases)
    run_parser.add_argument("directory", type=Path, nargs="?", default=SCRIPT_DIRECTORY)
    args = parser.parse_args()
    return int(args.action(args))


if __name__ == "__main__":
    sys.exit(main())
