"""Compares the outputs of kernels that have bank conflicts with those of their rewrites."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from batches import Batch, Campaign, format_ratio
from remap_generator import Program, generate_programs, print_main, print_source
from remap_host import compile_program, run_program
from runner import ToolError

# The additional options of each rewrite, by the value of --padding.
OPTION_SETS = {"off": [""], "on": ["--allow-padding"], "both": ["", "--allow-padding"]}


@dataclass
class Outcome:
    kernel_count: int = 0
    array_count: int = 0
    remapped_counts: Counter[str] = field(default_factory=Counter)  # by additional option
    failures: list[str] = field(default_factory=list)


class Reference:
    """The outputs of the original programs. Raises ToolError if one of their kernels crashes."""

    def __init__(self, programs: Sequence[Program], directory: Path) -> None:
        self._main, self._program = print_main(programs), directory / "program"
        self._names = [kernel.name for program in programs for kernel in program.kernels]
        compile_program(print_source(programs) + self._main, self._program)
        self._hashes, crashes = run_program(self._program, self._names, is_reversed=False)
        if crashes:
            raise ToolError(f"the generator is wrong: original kernels crash: {crashes}")

    def find_differences(self, rewritten_text: str) -> dict[str, str]:
        """Returns a message for each kernel of `rewritten_text` that crashes or differs."""
        compile_program(rewritten_text + self._main, self._program)
        hashes, crashes = run_program(self._program, self._names, is_reversed=True)
        return crashes | {
            name: "the output differs" for name in hashes if hashes[name] != self._hashes[name]
        }


def _rewrite_source(campaign: Campaign, source: str, option: str) -> str:
    tool = replace(campaign.tool, options=(*campaign.tool.options, *option.split()))
    with tempfile.TemporaryDirectory() as directory:
        original_path, rewritten_path = Path(directory, "kernels.cu"), Path(directory, "output.cu")
        original_path.write_text(source)
        tool.rewrite_file(original_path, rewritten_path)
        return rewritten_path.read_text()


def _record_failure(campaign: Campaign, program: Program, summary: str) -> str:
    path = campaign.save_file(f"remap-{program.seed}.cu", print_source([program]))
    return (
        f"{summary}\n  reproducer: {path}\n"
        f"  to repeat: remaps --seed {program.seed} --kernels {len(program.kernels)}"
    )


def process_batch(
    campaign: Campaign, options: Sequence[str], gpu_directory: Path | None, batch: Batch
) -> Outcome:
    """Rewrites `batch` with each of `options` and compares on the host. Can also stage it."""
    programs = generate_programs(batch.first_seed, batch.kernel_count)
    owners = {kernel.name: program for program in programs for kernel in program.kernels}
    array_count = sum(kernel.array_count for program in programs for kernel in program.kernels)
    outcome, source = Outcome(batch.kernel_count, array_count), print_source(programs)
    stem = f"remaps-{batch.first_seed}"
    try:
        with tempfile.TemporaryDirectory() as directory:
            reference = Reference(programs, Path(directory))
            differences_by_text: dict[str, dict[str, str]] = {}
            for option in options:
                text = _rewrite_source(campaign, source, option)
                outcome.remapped_counts[option] = len(re.findall(r"^SMEMFOLD_REMAP\(", text, re.M))
                if gpu_directory:
                    main = print_main(programs, option)
                    (gpu_directory / f"{stem}{option}.original.cu").write_text(source + main)
                    (gpu_directory / f"{stem}{option}.rewritten.cu").write_text(text + main)
                if text not in differences_by_text:
                    differences_by_text[text] = reference.find_differences(text)
                for name, message in differences_by_text[text].items():
                    path = campaign.save_file(f"{stem}{option}.rewritten.cu", text)
                    summary = f"{name}{option}: {message}\n  rewritten batch: {path}"
                    outcome.failures.append(_record_failure(campaign, owners[name], summary))
    except ToolError as error:
        outcome.failures.append(f"{error}\n  file: {campaign.save_file(f'{stem}.cu', source)}")
    return outcome


def print_summary(outcomes: Iterable[Outcome], options: Sequence[str], min_rate: float) -> bool:
    """Prints failures as they occur and then the totals. Returns whether everything passed."""
    total = Outcome()
    for outcome in outcomes:
        for failure in outcome.failures:
            print(f"FAIL {failure}", flush=True)
        total.kernel_count += outcome.kernel_count
        total.array_count += outcome.array_count
        total.remapped_counts += outcome.remapped_counts
        total.failures += outcome.failures
    print(f"kernels:                {total.kernel_count}")
    print(f"failures:               {len(total.failures)}")
    has_passed = not total.failures
    for option in options:
        remapped_count = total.remapped_counts[option]
        ratio = format_ratio(remapped_count, total.array_count)
        print(f"arrays remapped:        {ratio} {f'with {option}' if option else 'by default'}")
        if remapped_count < min_rate * total.array_count:
            print(f"FAIL the rate is below --min-remapped {min_rate}")
            has_passed = False
    return has_passed
