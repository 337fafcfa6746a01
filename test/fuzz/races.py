"""Measures the reuse-race check on race-free kernels, and on mutants with a deleted barrier."""

import random
from collections.abc import Iterable
from dataclasses import dataclass, field

import model as m
from batches import Batch, Campaign, format_ratio
from executor import Race, UndefinedBehavior, execute_kernel
from generator import Sample
from oracle import Violation
from other_launches import find_race
from printer import print_programs
from runner import Diagnostic, KernelReport, ToolError

MIN_DETECTION_RATE = 0.8


@dataclass
class Outcome:
    race_free_count: int = 0
    failures: list[str] = field(default_factory=list)
    racy_kernels: list[str] = field(
        default_factory=list
    )  # generated kernels that are not race-free
    missed_races: list[str] = field(default_factory=list)
    detected_count: int = 0
    detected_at_store_count: int = 0


def delete_reuse_barrier(sample: Sample) -> Race | None:
    """Reduces the program to one kernel, in which a store now races with an earlier load.

    Returns that race, or None, with the program unchanged, if no single deletion causes one.
    """
    program = sample.program
    for kernel in program.kernels:
        statements = list(
            {
                statement: block for block, statement in m.walk_statements(kernel.function.body)
            }.items()
        )
        if any(_has_data_dependent_address(statement) for statement, _ in statements):
            continue
        random.Random(program.seed).shuffle(statements)
        for statement, block in statements:
            if not isinstance(statement, m.Barrier):
                continue
            barrier_index = block.index(statement)
            del block[barrier_index]
            if race := _find_reuse_race(program, kernel):
                program.kernels = [kernel]
                return race
            block.insert(barrier_index, statement)
    return None


def _has_data_dependent_address(statement: m.Statement) -> bool:
    if isinstance(statement, m.Bind):
        opaque_paths = (m.PointerPath.INTEGER, m.PointerPath.MEMORY, m.PointerPath.ASM)
        return statement.choice.is_data_dependent or statement.pointer_path in opaque_paths
    return isinstance(statement, m.Access) and statement.index.is_data_dependent


def _find_reuse_race(program: m.Program, kernel: m.Kernel) -> Race | None:
    try:
        execute_kernel(program, kernel)
    except Race as race:
        if (race.earlier_access.effect, race.later_access.effect) == (
            m.Effect.LOAD,
            m.Effect.STORE,
        ):
            # An exchange is an atomic, which the check is not meant to report.
            return None if race.later_access.syntax is m.Syntax.EXCHANGE else race
    except UndefinedBehavior:
        pass
    return None


def _get_reuse_races(report: KernelReport) -> list[Diagnostic]:
    return [diagnostic for diagnostic in report.diagnostics if diagnostic.check == "reuse-race"]


def check_batch(campaign: Campaign, batch: Batch) -> Outcome:
    samples = batch.generate_samples()
    for sample in samples:
        for kernel in sample.program.kernels:
            kernel.function.has_launch_bounds = True
    outcome = Outcome()
    try:
        _check_race_free(campaign, samples, outcome)
        _check_mutants(campaign, samples, outcome)
    except ToolError as error:
        outcome.failures.append(str(error))
    return outcome


def _check_race_free(campaign: Campaign, samples: list[Sample], outcome: Outcome) -> None:
    source = print_programs([sample.program for sample in samples])
    reports = campaign.get_reports(source, samples)
    for sample in samples:
        for kernel in sample.program.kernels:
            diagnostics = _get_reuse_races(reports[kernel.name])
            lines = [
                line
                for diagnostic in diagnostics
                for line in diagnostic.lines
                if line in source.statements
            ]
            reported_statements = [source.statements[line] for line in lines]
            if diagnostics and (launch := find_race(sample.program, kernel, reported_statements)):
                outcome.racy_kernels.append(f"seed {sample.program.seed}, {kernel.name}: {launch}")
                continue
            outcome.race_free_count += 1
            if diagnostics:
                violation = Violation(
                    "false race", diagnostics[0].message, tuple(reported_statements)
                )
                outcome.failures.append(campaign.record_failure(sample.program, kernel, violation))


def _check_mutants(campaign: Campaign, samples: list[Sample], outcome: Outcome) -> None:
    mutants = [(sample, race) for sample in samples if (race := delete_reuse_barrier(sample))]
    if not mutants:
        return
    source = print_programs([sample.program for sample, _ in mutants])
    reports = campaign.get_reports(source, [sample for sample, _ in mutants])
    for sample, race in mutants:
        (kernel,) = sample.program.kernels
        if diagnostics := _get_reuse_races(reports[kernel.name]):
            outcome.detected_count += 1
            store = source.get_statement_lines(race.later_access)[-1]
            outcome.detected_at_store_count += any(
                store in diagnostic.lines for diagnostic in diagnostics
            )
        else:
            violation = Violation(
                "missed race", str(race), (race.earlier_access, race.later_access)
            )
            outcome.missed_races.append(campaign.record_failure(sample.program, kernel, violation))


def print_summary(outcomes: Iterable[Outcome], max_missed_count: int) -> bool:
    total = Outcome()
    for outcome in outcomes:
        for failure in outcome.failures:
            print(f"FAIL {failure}", flush=True)
        for racy_kernels in outcome.racy_kernels:
            print(f"RACY {racy_kernels}", flush=True)
        total.racy_kernels += outcome.racy_kernels
        total.race_free_count += outcome.race_free_count
        total.failures += outcome.failures
        total.missed_races += outcome.missed_races
        total.detected_count += outcome.detected_count
        total.detected_at_store_count += outcome.detected_at_store_count
    for missed_races in total.missed_races[:max_missed_count]:
        print(f"MISSED {missed_races}")

    mutant_count = total.detected_count + len(total.missed_races)
    print(f"race-free kernels:       {total.race_free_count}")
    print(f"racy in other launches:  {len(total.racy_kernels)}")
    print(f"failures:                {len(total.failures)}")
    print(f"mutants detected:        {format_ratio(total.detected_count, mutant_count)}")
    print(f"at the racing store:     {format_ratio(total.detected_at_store_count, mutant_count)}")
    if not mutant_count:
        print("FAIL no mutant was generated, so detection was not tested")
        return False
    if total.detected_count < MIN_DETECTION_RATE * mutant_count:
        print(f"FAIL fewer than {MIN_DETECTION_RATE:.0%} were detected")
        return False
    return not total.failures
