"""Checks the layouts that smemfold plans, and compares their sizes with the optimum."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import model as m
from batches import KERNELS_PER_FILE, Batch, Campaign, format_ratio
from compiled import check_rewrite
from generator import Sample
from oracle import Violation
from printer import Source, print_programs
from runner import ToolError
from verdict import Sizes, check_report


@dataclass
class Outcome:
    sizes: dict[str, Sizes] = field(default_factory=dict)  # passing kernels, by name
    failures: list[str] = field(default_factory=list)
    rules: Counter[str] = field(default_factory=Counter)  # failure count by rule
    barrier_count: int = 0
    compiled_kernel_count: int = 0
    vector_access_count: int = 0  # vector accesses checked in compiled kernels


def check_batch(campaign: Campaign, batch: Batch) -> Outcome:
    samples = batch.generate_samples()
    return check_source(campaign, samples, print_programs([sample.program for sample in samples]))


def check_source(campaign: Campaign, samples: Sequence[Sample], source: Source) -> Outcome:
    is_compiled = any(sample.program.feature is m.Feature.VECTORS for sample in samples)
    try:
        reports = campaign.get_reports(source, samples, runs_ptxas=is_compiled)
    except ToolError as error:
        return Outcome(failures=[str(error)], rules=Counter(["no report"]))
    outcome = Outcome()
    violations: dict[m.Kernel, Violation] = {}
    if is_compiled:
        try:
            violations, outcome.vector_access_count = check_rewrite(
                campaign.tool, samples, source, reports
            )
        except ToolError as error:
            saved_path = campaign.save_file(f"seeds-{samples[0].program.seed}.cu", source.text)
            return Outcome(
                failures=[f"{error}\n  file: {saved_path}"], rules=Counter(["no rewrite"])
            )
        outcome.compiled_kernel_count = sum(len(sample.program.kernels) for sample in samples)
    for sample in samples:
        for kernel in sample.program.kernels:
            report = reports[kernel.name]
            verdict = violations.get(kernel) or check_report(sample, kernel, source, report)
            outcome.barrier_count += len(report.barrier_lines)
            if isinstance(verdict, Violation):
                outcome.failures.append(campaign.record_failure(sample.program, kernel, verdict))
                outcome.rules[verdict.rule] += 1
            else:
                outcome.sizes[kernel.name] = verdict
    return outcome


def print_summary(outcomes: Iterable[Outcome], max_gap_count: int, adds_barriers: bool) -> bool:
    """Prints failures as they occur and then the totals. Returns whether everything passed."""
    total = Outcome()
    for outcome in outcomes:
        for failure in outcome.failures:
            print(f"FAIL {failure}", flush=True)
        total.sizes |= outcome.sizes
        total.rules += outcome.rules
        total.barrier_count += outcome.barrier_count
        total.compiled_kernel_count += outcome.compiled_kernel_count
        total.vector_access_count += outcome.vector_access_count

    sizes = list(total.sizes.values())
    folded_count = sum(size.after < size.before for size in sizes)
    foldable_sizes = [size for size in sizes if size.best < size.before]
    bytes_before = sum(size.before for size in sizes)
    bytes_after = sum(size.after for size in sizes)
    optimal_bytes = sum(size.best for size in sizes)
    violated_rules = ", ".join(f"{count} {rule}" for rule, count in total.rules.most_common())
    print(f"kernels passed:         {len(sizes)}")
    print(f"failures:               {violated_rules or 0}")
    print(f"kernels compiled:       {total.compiled_kernel_count}")
    print(f"vector accesses:        {total.vector_access_count}")
    print(f"barriers added:         {total.barrier_count}")
    print(f"folded:                 {format_ratio(folded_count, len(sizes))}")
    print(f"the oracle could fold:  {format_ratio(len(foldable_sizes), len(sizes))}")
    optimal_count = sum(size.after <= size.best for size in foldable_sizes)
    print(f"of those, at its size:  {format_ratio(optimal_count, len(foldable_sizes))}")
    print(
        f"bytes:                  {bytes_before} before, {bytes_after} after, "
        f"{optimal_bytes} for the oracle"
    )
    if optimal_bytes:
        print(f"above the oracle:       {bytes_after / optimal_bytes - 1:.1%}")
    largest_gaps = sorted(total.sizes.items(), key=lambda entry: entry[1].best - entry[1].after)
    for name, size in largest_gaps[:max_gap_count]:
        print(f"gap: {name}: {size.before} before, {size.after} after, {size.best} for the oracle")
    if sizes and not folded_count and len(foldable_sizes) >= 20:
        print("FAIL nothing was folded, so no layout was tested")
        return False
    if adds_barriers and not total.barrier_count and len(sizes) >= KERNELS_PER_FILE:
        print(f"FAIL --add-barriers added no barrier to {len(sizes)} kernels")
        return False
    return not total.rules
