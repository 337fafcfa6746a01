"""Stages a directory that compares original and rewritten kernels on a machine without smemfold."""

import shutil
from pathlib import Path

import layouts
from batches import Batch, Campaign
from inputs import BLOCKS, INPUTS, PARAMETERS, THREADS
from printer import print_programs
from runner import NVCC_FLAGS, ToolError

_SCRIPT_DIRECTORY = Path(__file__).parent


def prepare_directory(directory: Path) -> None:
    """Creates the directory, which must be new or empty, with the files that all batches use."""
    directory.mkdir(parents=True, exist_ok=True)
    if any(directory.iterdir()):
        raise FileExistsError(f"{directory} is not empty")
    for name in ("run.sh", "launcher.h", "remap_main.h"):
        shutil.copy(_SCRIPT_DIRECTORY / name, directory / name)
    rows = ", ".join(_format_initializer(words) for words in INPUTS)
    (directory / "inputs.h").write_text(
        f"constexpr int kBlocks = {BLOCKS}, kThreads = {THREADS}, kLaunches = {len(INPUTS)};\n"
        f"constexpr int kParameters[] = {_format_initializer(PARAMETERS)};\n"
        f"constexpr int kInputs[][{len(INPUTS[0])}] = {{{rows}}};\n"
    )
    (directory / "nvcc.options").write_text(" ".join(NVCC_FLAGS) + "\n")


def _format_initializer(numbers: tuple[int, ...]) -> str:
    return "{" + ", ".join(map(str, numbers)) + "}"


def stage_batch(campaign: Campaign, directory: Path, batch: Batch) -> layouts.Outcome:
    """Writes the original and the rewritten file, and checks the plan against the oracle."""
    samples = batch.generate_samples()
    source = print_programs([sample.program for sample in samples], has_delay=True)
    outcome = layouts.check_source(campaign, samples, source)

    launches = [
        f'  launchKernel("{kernel.name}", program{sample.program.seed}::{kernel.name}, '
        f"{_format_initializer(kernel.block_sizes)});"
        for sample in samples
        for kernel in sample.program.kernels
    ]
    main = ['#include "launcher.h"', "", "int main() {", *launches, "}", ""]
    original_path = directory / f"{batch.first_seed}.original.cu"
    original_path.write_text(source.text + "\n".join(main))
    try:
        campaign.tool.rewrite_file(original_path, directory / f"{batch.first_seed}.rewritten.cu")
    except ToolError as error:
        outcome.failures.append(str(error))
        outcome.rules["no rewrite"] += 1
    return outcome
