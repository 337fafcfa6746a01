"""Builds project/ with a smemfold that FetchContent clones from a git URL and compiles."""

import shutil
import unittest
from pathlib import Path

from harness import (
    BUILD_DIRECTORY,
    CACHE,
    CMAKE,
    ROOT_DIRECTORY,
    ConsumerTestCase,
    Project,
    get_expected_bytes,
    run_command,
)

# The clone is built with the toolchain of the build under test.
SETTINGS = [
    "CMAKE_BUILD_TYPE",
    "CMAKE_C_COMPILER",
    "CMAKE_CXX_COMPILER",
    "CMAKE_CXX_COMPILER_LAUNCHER",
    "CMAKE_CXX_FLAGS",
    "CMAKE_EXE_LINKER_FLAGS",
    "CMAKE_PREFIX_PATH",
    "LLVM_DIR",
    "SMEMFOLD_CUDA_INCLUDE_DIR",
    "SMEMFOLD_NVCC",
    "SMEMFOLD_WERROR",
]


def create_repository(repository: Path) -> str:
    """Commits the sources to a new repository, and returns its URL."""
    for name in ("cmake", "docs", "include", "lib", "tool"):
        shutil.copytree(ROOT_DIRECTORY / name, repository / name)
    shutil.copy(ROOT_DIRECTORY / "CMakeLists.txt", repository)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "--initial-branch=main"], ["add", "."], ["commit", "-m", "Sources"]):
        run_command("git", *identity, *command, cwd=repository, GIT_CONFIG_GLOBAL="/dev/null")
    return repository.as_uri()


class FetchContent(ConsumerTestCase):
    def test_fetch_build_and_install(self) -> None:
        work_directory = self.directory / "work"
        clone_directory = work_directory / "fetched/smemfold-src"
        project = Project(work_directory, "Ninja", CCACHE_BASEDIR=str(clone_directory))
        variables = {name: CACHE[name] for name in SETTINGS if name in CACHE} | {
            "SMEMFOLD_URL": create_repository(work_directory / "origin"),
            "FETCHCONTENT_BASE_DIR": str(clone_directory.parent),
            "SMEMFOLD_INSTALL": "ON",
            "METHOD": "target",
        }
        project.configure(False, **variables)

        # ccache hashes paths relative to the build tree. So now that there is a clone, build at
        # the relative path that the build under test has in its own checkout.
        if BUILD_DIRECTORY.is_relative_to(ROOT_DIRECTORY):
            project.build_directory = clone_directory / BUILD_DIRECTORY.relative_to(ROOT_DIRECTORY)
            project.configure(False, **variables)
        project.assert_builds(get_expected_bytes(768))
        project.enlarge_array()
        project.assert_builds(get_expected_bytes(1280))
        project.configure(METHOD="rewrite", SIZES="other")
        project.assert_builds(get_expected_bytes(896))

        run_command(
            CMAKE, "--install", project.build_directory, "--prefix", self.directory / "installed"
        )
        shutil.rmtree(work_directory)
        self.assert_folds(self.directory / "installed")


if __name__ == "__main__":
    unittest.main()
