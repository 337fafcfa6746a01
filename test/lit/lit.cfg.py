"""Configures lit for the tests of the command line.

Run them from a build tree with `lit build/test/lit`, or on any binary with
`lit -Dsmemfold=PATH test/lit`. RUN lines are bash, with pipefail. They find smemfold, nvcc,
FileCheck, split-file and not on PATH, and can use:

  %python            this Python
  %cases             the directory of the acceptance cases
  %host_compiler     the host compiler that nvcc runs, which need not be the g++ on PATH
  %exits N COMMAND   runs COMMAND, and fails unless its exit status is exactly N
  %list_remaps       prints the remaps of the JSON report on its standard input
  REQUIRES: ccache   for a test that needs ccache
"""

import atexit
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import lit.formats

# lit defines these two before it runs this file.
config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

TEST_DIRECTORY = Path(__file__).resolve().parent
LLVM_TOOLS = ["/usr/lib/llvm-22/bin", f"{sys.prefix}/libexec/llvm"]


def find_directory(program: str, *hints: str) -> str:
    """Returns program's directory, from -DPROGRAM=PATH, the build tree, hints or PATH."""
    configured_path = lit_config.params.get(program) or getattr(config, "programs", {}).get(program)
    path = shutil.which(
        configured_path or program, path=os.pathsep.join([*hints, os.environ["PATH"]])
    )
    if not path:
        lit_config.fatal(f"cannot run '{configured_path or program}'; set -D{program}=PATH")
    return os.path.dirname(os.path.abspath(str(path)))


def find_host_compiler(environment: dict[str, str]) -> str:
    """Returns the path of the program that nvcc preprocesses with in environment."""
    command = ["nvcc", "--dryrun", "-E", "-x", "cu", os.devnull]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    steps = [line.removeprefix("#$ ") for line in result.stderr.splitlines()]
    search_path = next(step.removeprefix("PATH=") for step in steps if step.startswith("PATH="))
    program = next(shlex.split(step)[0] for step in steps if " -E " in step)
    return shutil.which(program, path=search_path) or program


config.name = "smemfold"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".cu", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(TEST_DIRECTORY)
if not config.test_exec_root:
    config.test_exec_root = lit_config.params.get("output")
if not config.test_exec_root:
    config.test_exec_root = tempfile.mkdtemp(prefix="smemfold-lit-")
    atexit.register(shutil.rmtree, config.test_exec_root, ignore_errors=True)

directories = [
    find_directory("smemfold"),
    find_directory("nvcc"),
    find_directory("FileCheck", *LLVM_TOOLS),
]
config.environment["PATH"] = os.pathsep.join([*directories, os.environ["PATH"]])
for name in ("HOME", "NVCC_CCBIN"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

config.substitutions += [
    ("%python", shlex.quote(sys.executable)),
    ("%cases", shlex.quote(str(TEST_DIRECTORY.parent / "cases"))),
    ("%host_compiler", shlex.quote(find_host_compiler(config.environment))),
    ("%exits", shlex.join(["sh", str(TEST_DIRECTORY / "exits.sh")])),
    (
        "%list_remaps",
        shlex.join([sys.executable, str(TEST_DIRECTORY / "remap/Inputs/list_remaps.py")]),
    ),
]

if shutil.which("ccache", path=config.environment["PATH"]):
    config.available_features.add("ccache")
