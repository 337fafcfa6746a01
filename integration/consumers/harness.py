"""Helpers for the consumer tests. SMEMFOLD_BUILD_DIR is the build directory under test."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

TEST_DIRECTORY = Path(__file__).resolve().parent
ROOT_DIRECTORY = TEST_DIRECTORY.parents[1]
EXAMPLES_DIRECTORY = TEST_DIRECTORY.parent / "examples"
BUILD_DIRECTORY = Path(os.environ.get("SMEMFOLD_BUILD_DIR", ROOT_DIRECTORY / "build")).resolve()
CACHE = dict(
    re.findall(r"^(\w+):\w+=(.*)$", (BUILD_DIRECTORY / "CMakeCache.txt").read_text(), re.M)
)
CMAKE, NVCC = CACHE["CMAKE_COMMAND"], CACHE["SMEMFOLD_NVCC"]

ENVIRONMENT = {
    **{k: v for k, v in os.environ.items() if not k.startswith(("SMEMFOLD_", "MAKE", "CMAKE_"))},
    "CUDACXX": NVCC,
    "PATH": f"{Path(NVCC).parent}{os.pathsep}{os.environ['PATH']}",
}

# Shared bytes of the example kernel when folded.
EXAMPLE_FOLDED_BYTES = {"sm_90": 2048}

SharedBytes = dict[str, int]


def run_command(
    *command: str | Path, cwd: Path | None = None, expect_failure: bool = False, **env: str
) -> str:
    """Returns the output of command, which must fail if and only if expect_failure is set."""
    result = subprocess.run(
        command,
        cwd=cwd,
        env=ENVIRONMENT | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if bool(result.returncode) != expect_failure:
        command_line = shlex.join(map(str, command))
        raise AssertionError(f"status {result.returncode} from {command_line}\n{result.stdout}")
    return result.stdout


def parse_shared_bytes(log: str) -> SharedBytes:
    """Returns the shared bytes for each architecture from a ptxas log of one kernel."""
    matches = re.findall(r"Compiling entry function \S+ for '(\w+)'.*?(\d+) bytes smem", log, re.S)
    return {arch: int(size) for arch, size in matches}


def get_expected_bytes(word_count: int) -> SharedBytes:
    """Returns the shared bytes of project/ when its kernel uses word_count ints on sm_80."""
    return {"sm_80": 4 * word_count, "sm_90": 8 * word_count}


def replace_in_file(path: Path, old_text: str, new_text: str) -> None:
    text = path.read_text()
    assert old_text in text, f"{path} does not contain '{old_text}'"
    path.write_text(text.replace(old_text, new_text))


class ConsumerTestCase(unittest.TestCase):
    """Gives each test a temporary directory whose name contains a space."""

    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory(prefix="smemfold test ")
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name).resolve()

    def install_package(self) -> Path:
        """Installs smemfold, moves the installation, and returns its new prefix."""
        run_command(CMAKE, "--install", BUILD_DIRECTORY, "--prefix", self.directory / "first")
        return (self.directory / "first").rename(self.directory / "the prefix")

    def assert_folds(self, prefix: Path) -> None:
        """The installation is self-contained, and its tool folds the example kernel."""
        self.assertEqual([path for path in prefix.rglob("*") if path.is_symlink()], [])
        for path in prefix.rglob("*.cmake"):
            self.assertNotIn(str(BUILD_DIRECTORY), path.read_text())
            self.assertNotIn(f"{ROOT_DIRECTORY}/", path.read_text())
        flags = [
            "-arch=sm_90",
            "-Xptxas=-v",
            "-cubin",
            str(EXAMPLES_DIRECTORY / "kernel/denoise.cu"),
        ]
        log = run_command(prefix / "bin/smemfold", "--strict", NVCC, *flags, cwd=self.directory)
        self.assertEqual(parse_shared_bytes(log), EXAMPLE_FOLDED_BYTES)


class Project:
    """A copy of project/ and its build tree."""

    def __init__(self, directory: Path, generator: str, **environment: str) -> None:
        self.source_directory = Path(
            shutil.copytree(TEST_DIRECTORY / "project", directory / "the source")
        )
        self.build_directory = directory / "the build"
        self.generator = generator
        self.environment = environment

    def configure(self, expect_failure: bool = False, **variables: str | Path) -> str:
        settings = [f"-D{name}={value}" for name, value in variables.items()]
        arguments = [
            "-G",
            self.generator,
            "-S",
            str(self.source_directory),
            "-B",
            str(self.build_directory),
        ]
        return run_command(
            CMAKE,
            *arguments,
            *settings,
            cwd=None,
            expect_failure=expect_failure,
            **self.environment,
        )

    def build(self, *options: str, expect_failure: bool = False) -> str:
        command = [CMAKE, "--build", str(self.build_directory), *options]
        return run_command(*command, cwd=None, expect_failure=expect_failure, **self.environment)

    def assert_builds(self, expected: SharedBytes, *options: str) -> None:
        """A build compiles the kernel to the expected sizes, and the next build is a no-op."""
        log = self.build(*options)
        assert parse_shared_bytes(log) == expected, f"expected {expected} in:\n{log}"
        self.assert_up_to_date(*options)

    def assert_up_to_date(self, *options: str) -> None:
        log = self.build(*options)
        assert not re.search("Building|Folding|Linking", log), f"expected no work in:\n{log}"

    def enlarge_array(self) -> None:
        """Edits a header so that the folded kernel uses 1280 words."""
        replace_in_file(self.source_directory / "kernels/include/sizes.h", "512", "1024")
