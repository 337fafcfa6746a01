#!/usr/bin/env python3
"""Compare lint's findings on its own tests with measurements on a GPU.

  hazards.py stage TOOL OUT   record the findings, and copy the programs
  OUT/run.sh                  on a machine with nvcc, compute-sanitizer, ncu and an sm_90 GPU

racecheck must find a race in exactly the kernels in which lint does, between the same lines. ncu's
counters must match the wavefront count and the conflict degree that lint reports, and show no
conflict where lint reports none.
"""

import argparse
import csv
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
FLAGS = ["-std=c++17", "-arch=sm_90"]
RACE_PROGRAMS = [
    "reuse-race",
    "reuse-race-cub",
    "reuse-race-launches",
    "within-a-warp",
    "extern-only",
]
BANK_PROGRAM = "bank-conflict"
PROGRAMS = [*RACE_PROGRAMS, BANK_PROGRAM]
OPERATIONS = {"ld": "reading", "st": "writing"}
COUNTERS = [
    "smsp__inst_executed_op_shared_{}.sum",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{}.sum",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{}.sum",
]
EXIT_SKIPPED = 77

Finding = dict[str, Any]
Comparison = tuple[bool, str]


def run_command(command: list[str], directory: Path, may_fail: bool = False) -> str:
    try:
        result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    if result.returncode and not may_fail:
        sys.exit(f"{shlex.join(command)}: {(result.stdout + result.stderr).strip()[-600:]}")
    return result.stdout


def stage_programs(args: argparse.Namespace) -> int:
    tool = os.path.abspath(shutil.which(args.tool) or args.tool)
    test_directory, output_directory = SCRIPT_DIRECTORY.parent.parent / "test/lit/lint", args.out
    if output_directory.exists():
        sys.exit(f"{output_directory} exists already")
    (output_directory / "Inputs").mkdir(parents=True)
    shutil.copy(test_directory / "Inputs/program.h", output_directory / "Inputs")
    shutil.copy(__file__, output_directory)
    (output_directory / "run.sh").write_text(
        '#!/bin/sh\nexec python3 "$(dirname "$0")/hazards.py" run\n'
    )
    (output_directory / "run.sh").chmod(0o755)
    for program in PROGRAMS:
        shutil.copy(test_directory / f"{program}.cu", output_directory)
        report = [tool, "report", "--format=json", "--no-occupancy", f"{program}.cu", "--", *FLAGS]
        (output_directory / f"{program}.json").write_text(run_command(report, output_directory))
        read_findings(program, "reuse-race", output_directory)
    for test in test_directory.glob("*.cu"):
        if test.stem not in RACE_PROGRAMS and "can overwrite byte" in test.read_text():
            sys.exit(f"{test.name} expects a race, but is not among the programs")
    return 0


def read_findings(
    program: str, check: str, directory: Path = SCRIPT_DIRECTORY
) -> dict[str, list[Finding]]:
    """Returns the findings by kernel name. program must run every kernel that has one."""
    kernels = json.loads((directory / f"{program}.json").read_text())["kernels"]
    findings_by_kernel = {
        kernel["name"].partition("(")[0]: [h for h in kernel["hazards"] if h["check"] == check]
        for kernel in kernels
    }
    names = re.findall(r"^  RUN\w*\((\w+),", (directory / f"{program}.cu").read_text(), re.M)
    if missing_kernels := [
        name for name in findings_by_kernel if findings_by_kernel[name] and name not in names
    ]:
        sys.exit(f"{program}.cu does not run {', '.join(missing_kernels)}")
    # The report omits a kernel that has no finding and only dynamic shared memory.
    return {name: findings_by_kernel.get(name, []) for name in names}


def compare_races(program: str, kernel: str, findings: list[Finding]) -> Comparison:
    racecheck = ["compute-sanitizer", "--tool", "racecheck", f"./{program}", kernel]
    log = run_command(racecheck, SCRIPT_DIRECTORY, may_fail=True)
    if f"ran {kernel}" not in log or "RACECHECK SUMMARY" not in log:
        return False, f"{kernel}: racecheck did not run it: {log[-300:]}"
    races = log.split("Race reported between")[1:]
    # A race inside a library has no line in the program, so only its presence is compared.
    observed = [set(map(int, re.findall(rf"{program}\.cu:(\d+)", race))) for race in races]
    expected = [{r["where"][0]["line"], r["notes"][0]["where"][0]["line"]} for r in findings]
    is_consistent = bool(expected) == bool(observed) and all(
        any(expected_lines <= observed_lines or not observed_lines for observed_lines in observed)
        for expected_lines in expected
    )
    return (
        is_consistent,
        f"{kernel}: lint {list(map(sorted, expected))}, GPU {list(map(sorted, observed))}",
    )


def compare_bank_conflicts(
    kernel: str, findings: list[Finding], counters: dict[str, str]
) -> Comparison:
    is_consistent, parts = True, []
    for operation, verb in OPERATIONS.items():
        request_count, wavefront_count, conflict_count = (
            round(float(counters[name.format(operation)].replace(",", ""))) for name in COUNTERS
        )
        parts.append(f"{operation} {request_count}/{wavefront_count}/{conflict_count}")
        if not request_count:
            is_consistent = False
            continue
        # The counters also include occasional stalls on other units, so they are rounded.
        degree = round(wavefront_count / (wavefront_count - conflict_count))
        messages = "\n".join(finding["message"] for finding in findings)
        reported_conflicts = set(
            re.findall(rf"(\d+)-way bank conflict {verb} .* (\d+) wavefronts", messages)
        )
        parts += [
            f"(lint: {ways}-way, {count} wavefronts)" for ways, count in sorted(reported_conflicts)
        ]
        measured_conflicts = (
            {(str(degree), str(round(wavefront_count / request_count)))} if degree > 1 else set()
        )
        is_consistent &= reported_conflicts == measured_conflicts
    return is_consistent, f"{kernel}: {' '.join(parts)}"


def read_counters() -> dict[str, dict[str, str]]:
    metrics = ",".join(name.format(operation) for name in COUNTERS for operation in OPERATIONS)
    options = ["--clock-control=none", "--csv", "--page=raw", "--print-units=base"]
    log = run_command(
        ["ncu", *options, f"--metrics={metrics}", f"./{BANK_PROGRAM}"], SCRIPT_DIRECTORY
    )
    rows = csv.DictReader(line for line in log.splitlines() if line.startswith('"'))
    return {row["Kernel Name"].partition("(")[0]: row for row in rows}


def print_results(title: str, comparisons: list[Comparison]) -> bool:
    print(title)
    for is_consistent, text in comparisons:
        print("ok" if is_consistent else "FAIL", text)
    print(
        f"{sum(is_consistent for is_consistent, _ in comparisons)} of "
        f"{len(comparisons)} kernels agree",
        flush=True,
    )
    return all(is_consistent for is_consistent, _ in comparisons)


def run_comparisons(_: argparse.Namespace) -> int:
    if not (SCRIPT_DIRECTORY / f"{BANK_PROGRAM}.json").exists():
        sys.exit(f"nothing is staged in {SCRIPT_DIRECTORY}")
    if missing_tools := [
        t for t in ("nvidia-smi", "compute-sanitizer", "ncu") if not shutil.which(t)
    ]:
        print(f"skipped: there is no {missing_tools[0]}")
        return EXIT_SKIPPED
    builds = [["nvcc", *FLAGS, "-lineinfo", f"{name}.cu", "-o", name] for name in PROGRAMS]
    kernels = [
        (program, *kernel)
        for program in RACE_PROGRAMS
        for kernel in read_findings(program, "reuse-race").items()
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda build: run_command(build, SCRIPT_DIRECTORY), builds))
        races = list(pool.map(lambda kernel: compare_races(*kernel), kernels))
    races_agree = print_results("Lines of each race:", races)

    counters = read_counters()
    banks = [
        compare_bank_conflicts(kernel, findings, counters[kernel])
        for kernel, findings in read_findings(BANK_PROGRAM, "bank-conflict").items()
    ]
    return 0 if print_results("Requests/wavefronts/conflicts:", banks) and races_agree else 1


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    stage_parser = commands.add_parser("stage")
    stage_parser.set_defaults(action=stage_programs)
    stage_parser.add_argument("tool")
    stage_parser.add_argument("out", type=Path)
    commands.add_parser("run").set_defaults(action=run_comparisons)
    args = parser.parse_args()
    return int(args.action(args))


if __name__ == "__main__":
    sys.exit(main())
