"""Builds project/ against an installed package, with each method and each generator."""

import shutil
import unittest

from harness import (
    ConsumerTestCase,
    Project,
    get_expected_bytes,
    parse_shared_bytes,
    replace_in_file,
)

UNFOLDED_BYTES, FOLDED_BYTES, ADDED_BARRIER_BYTES = (
    get_expected_bytes(1024),
    get_expected_bytes(768),
    get_expected_bytes(512),
)


class WithNinja(ConsumerTestCase):
    generator = "Ninja"

    def setUp(self) -> None:
        super().setUp()
        self.prefix = self.install_package()
        self.project = Project(self.directory, self.generator)

    def test_launcher_variable(self) -> None:
        self.project.configure(CMAKE_CUDA_COMPILER_LAUNCHER=self.prefix / "bin/smemfold")
        self.project.assert_builds(FOLDED_BYTES)
        self.project.enlarge_array()
        self.project.assert_builds(get_expected_bytes(1280))

    def test_target(self) -> None:
        project = self.project
        project.configure(CMAKE_PREFIX_PATH=self.prefix, METHOD="none")
        project.assert_builds(UNFOLDED_BYTES)
        project.configure(METHOD="target")
        project.assert_builds(FOLDED_BYTES)
        project.configure(OPTIONS="--add-barriers")
        project.assert_builds(ADDED_BARRIER_BYTES)
        project.enlarge_array()
        project.assert_builds(get_expected_bytes(1024))

        # Appending a byte simulates a new build of smemfold, so the project must rebuild.
        with (self.prefix / "bin/smemfold").open("ab") as tool:
            tool.write(b"\0")
        project.assert_builds(get_expected_bytes(1024))

        project.configure(METHOD="none")
        project.assert_builds(get_expected_bytes(1536))

    def test_rewrite(self) -> None:
        project = self.project
        project.configure(CMAKE_PREFIX_PATH=self.prefix, METHOD="rewrite")
        project.assert_builds(FOLDED_BYTES)
        self.assertTrue((project.build_directory / "kernels/kernels.smemfold/phases.cu").is_file())
        project.configure()
        project.assert_up_to_date()
        project.enlarge_array()
        project.assert_builds(get_expected_bytes(1280))
        project.configure(SIZES="other")
        project.assert_builds(get_expected_bytes(896))
        project.configure(OPTIONS="--add-barriers")
        project.assert_builds(get_expected_bytes(640))
        project.configure(FIRST_WORDS="704")
        project.assert_builds(get_expected_bytes(704))

    def test_lint(self) -> None:
        project = self.project
        project.configure(CMAKE_PREFIX_PATH=self.prefix, METHOD="lint")
        log = project.build("--target", "smemfold-lint", expect_failure=True)
        self.assertRegex(log, r"phases\.cu:\d+:\d+: warning: .*\[smemfold-foldable\]")
        project.configure(OPTIONS="--min-bytes=4096")
        self.assertNotIn("[smemfold-", project.build("--target", "kernels-smemfold-lint"))


class WithMakefiles(WithNinja):
    generator = "Unix Makefiles"


class EdgeCases(ConsumerTestCase):
    def test_rewrite_for_each_configuration(self) -> None:
        project = Project(self.directory, "Ninja Multi-Config")
        replace_in_file(
            project.source_directory / "kernels/CMakeLists.txt",
            "=${FIRST_WORDS}",
            "=$<IF:$<CONFIG:Debug>,896,256>",
        )
        project.configure(CMAKE_PREFIX_PATH=self.install_package(), METHOD="rewrite")
        project.assert_builds(get_expected_bytes(896), "--config", "Debug")
        self.assertFalse(
            (project.build_directory / "kernels/kernels.smemfold/Release/phases.cu").exists()
        )
        project.assert_builds(FOLDED_BYTES, "--config", "Release")

    @unittest.skipUnless(shutil.which("ccache"), "needs ccache")
    def test_cache_distinguishes_folded_from_unfolded(self) -> None:
        project = Project(self.directory, "Ninja", CCACHE_DIR=str(self.directory / "cache"))
        project.configure(
            CMAKE_PREFIX_PATH=self.install_package(), CMAKE_CUDA_COMPILER_LAUNCHER="ccache"
        )
        for method, expected in (
            ("none", UNFOLDED_BYTES),
            ("target", FOLDED_BYTES),
            ("none", UNFOLDED_BYTES),
        ):
            project.configure(METHOD=method)
            self.assertEqual(parse_shared_bytes(project.build()), expected)

    def test_invalid_call_is_reported(self) -> None:
        project = Project(self.directory, "Ninja")
        project.configure(CMAKE_PREFIX_PATH=self.install_package(), METHOD="none")
        cmake_lists = project.source_directory / "CMakeLists.txt"
        original_text = cmake_lists.read_text() + "add_library(bare INTERFACE)\n"
        for call, message in {
            "smemfold_target(absent)": "'absent' is not a target",
            "smemfold_target(kernels --strict)": "unknown arguments: --strict",
            "smemfold_rewrite(kernels)": "call this in the directory that defines 'kernels'",
            "smemfold_lint(kernels SOURCES absent.cu)": "'absent.cu' is not a CUDA source",
            "smemfold_lint(bare)": "'bare' has no CUDA sources",
        }.items():
            with self.subTest(call):
                cmake_lists.write_text(f"{original_text}{call}\n")
                self.assertIn(message, " ".join(project.configure(expect_failure=True).split()))


if __name__ == "__main__":
    unittest.main()
