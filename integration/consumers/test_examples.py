"""Builds the examples as their comments say, against an installed package."""

import os
import re
import shutil
import unittest
from pathlib import Path

from harness import (
    CMAKE,
    ENVIRONMENT,
    EXAMPLE_FOLDED_BYTES,
    EXAMPLES_DIRECTORY,
    ConsumerTestCase,
    parse_shared_bytes,
    run_command,
)


class Examples(ConsumerTestCase):
    def setUp(self) -> None:
        super().setUp()
        self.prefix = self.install_package()
        self.examples_directory = Path(
            shutil.copytree(EXAMPLES_DIRECTORY, self.directory / "examples")
        )
        self.path = f"{self.prefix / 'bin'}{os.pathsep}{ENVIRONMENT['PATH']}"

    def run_in_example(self, example: str, *command: str) -> str:
        return run_command(*command, cwd=self.examples_directory / example, PATH=self.path)

    def test_cmake(self) -> None:
        self.run_in_example("cmake", CMAKE, "-B", "build", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertEqual(
            parse_shared_bytes(self.run_in_example("cmake", CMAKE, "--build", "build")),
            EXAMPLE_FOLDED_BYTES,
        )
        self.run_in_example("cmake", CMAKE, "--build", "build", "--target", "smemfold-lint")

    def test_make(self) -> None:
        targets = ["denoise", "denoise.folded.cu"]
        self.assertEqual(
            parse_shared_bytes(self.run_in_example("make", "make", *targets)), EXAMPLE_FOLDED_BYTES
        )
        self.run_in_example("make", "make", "--question", *targets)
        (self.examples_directory / "kernel/denoise.h").touch()
        dry_run = self.run_in_example("make", "make", "--dry-run", *targets)
        self.assertIn("-o denoise.o", dry_run)
        self.assertIn("-o denoise.folded.cu", dry_run)

        # The folded file requires neither smemfold nor its original directory.
        moved_path = shutil.move(
            self.examples_directory / "make/denoise.folded.cu", self.examples_directory / "pytorch"
        )
        log = self.run_in_example(
            "pytorch", "nvcc", "-arch=sm_90", "-Xptxas=-v", "-cubin", str(moved_path)
        )
        self.assertEqual(parse_shared_bytes(log), EXAMPLE_FOLDED_BYTES)

    def test_workflow_commands(self) -> None:
        """The workflow's steps that follow the build of smemfold, on the CMake example."""
        workflow = (self.examples_directory / "github-actions/smemfold.yml").read_text()
        configure, lint, report = re.findall(r"run: (\w.*)", workflow)
        project, summary = self.examples_directory / "cmake", self.directory / "summary.md"
        run_command("bash", "-c", configure, cwd=project, PATH=self.path)
        annotations = run_command(
            "bash", "-c", lint, cwd=project, expect_failure=True, PATH=self.path
        )
        self.assertRegex(annotations, r"::warning file=.*denoise\.cu")
        run_command(
            "bash", "-c", report, cwd=project, PATH=self.path, GITHUB_STEP_SUMMARY=str(summary)
        )
        self.assertIn(r"denoise\_rows", summary.read_text())


if __name__ == "__main__":
    unittest.main()
