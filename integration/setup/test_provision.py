"""Tests scripts/provision.sh on a PATH of mock programs. Nothing is downloaded or installed."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/provision.sh"
REAL_PROGRAMS = ["awk", "bash", "chmod", "env", "mkdir", "mv", "sed", "rm", "sort", "uname"]

# Each mock installer logs its arguments and creates a ninja executable.
CREATE_NINJA = 'mkdir -p "$bin"; echo "#!/bin/sh" >"$bin/ninja"; chmod +x "$bin/ninja"'
APT_GET = f"""
case "$*" in
  update*) ;;
  *--simulate*) [ -z "$APT_UNSATISFIABLE" ] ;;
  *) echo "RAN apt-get $*" >&2; bin=${{0%/*}}; {CREATE_NINJA} ;;
esac"""
MICROMAMBA = f"""
[ "$1" != --version ] || exit 0
echo "RAN micromamba $*"
while [ "$1" != --prefix ]; do shift; done
bin=$2/bin; {CREATE_NINJA}"""
# Accepts only GCC 13 as its host compiler.
NVCC = "case $NVCC_CCBIN in */g++-13) ;; *) exit 1 ;; esac"
SUDO = '[ "$1" = -n ] || exec "$@"'


def write_program(path: Path, body: str) -> None:
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


class Provision(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.bin_directory = self.directory / "bin"
        self.bin_directory.mkdir()
        for name in REAL_PROGRAMS:
            (self.bin_directory / name).symlink_to(str(shutil.which(name)))
        for name, body in {"apt-get": APT_GET, "micromamba": MICROMAMBA, "sudo": SUDO}.items():
            write_program(self.bin_directory / name, body)

    def run_provision(
        self, dependencies: str = "ninja", expected_status: int = 0, **environment: str
    ) -> str:
        script = 'set -euo pipefail; source "$0"; provision "$1" $2; echo -n "${NVCC_CCBIN:-}"'
        result = subprocess.run(
            [
                self.bin_directory / "bash",
                "-c",
                script,
                SCRIPT,
                self.directory / "build/toolchain",
                dependencies,
            ],
            env={"PATH": str(self.bin_directory), "CUDA_HOME": str(self.directory), **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.assertEqual(result.returncode, expected_status, result.stdout)
        return result.stdout

    def test_system_package_is_logged_and_installed_once(self) -> None:
        log = self.run_provision()
        self.assertRegex(log, r"Installing with apt-get:\s+ninja-build\nRAN apt-get satisfy")
        self.assertNotIn("micromamba", log)
        self.assertEqual(self.run_provision(), "")

    def test_conda_forge_is_the_fallback(self) -> None:
        log = self.run_provision(APT_UNSATISFIABLE="1")
        self.assertRegex(
            log, r"toolchain/build:\s+ninja\nRAN micromamba create .* conda-forge ninja"
        )
        self.assertNotIn("RAN apt-get", log)
        self.assertEqual(self.run_provision(), "")

    def test_user_mode_does_not_use_apt(self) -> None:
        self.assertNotIn("apt-get", self.run_provision(SMEMFOLD_PACKAGES="user"))
        self.assertTrue((self.directory / "build/toolchain/build/bin/ninja").exists())

    def test_old_version_counts_as_missing(self) -> None:
        write_program(self.bin_directory / "cmake", "echo cmake version 4.3.2")
        self.assertIn(
            "error: missing: cmake", self.run_provision("cmake", 2, SMEMFOLD_PACKAGES="none")
        )
        write_program(self.bin_directory / "cmake", "echo cmake version 4.4.0")
        self.assertEqual(self.run_provision("cmake", SMEMFOLD_PACKAGES="none"), "")

    def write_gcc(self, name: str, version: str) -> None:
        """Creates a mock GCC. It names itself as its static libstdc++."""
        write_program(
            self.bin_directory / name, f'[ "$1" = -dumpfullversion ] && echo {version} || echo "$0"'
        )

    def test_gcc_must_be_version_16(self) -> None:
        self.write_gcc("g++", "15.3.0")
        self.assertIn("error: missing: gxx", self.run_provision("gxx", 2, SMEMFOLD_PACKAGES="none"))
        self.write_gcc("g++-16", "16.1.0")
        self.assertEqual(self.run_provision("gxx", SMEMFOLD_PACKAGES="none"), "")

    def test_host_compiler_is_one_that_nvcc_accepts(self) -> None:
        write_program(self.bin_directory / "nvcc", NVCC)
        self.write_gcc("g++", "16.1.0")
        self.write_gcc("g++-15", "15.3.0")
        log = self.run_provision("host_compiler", 2, SMEMFOLD_PACKAGES="none")
        self.assertIn("error: missing: host_compiler", log)
        self.write_gcc("g++-13", "13.3.0")
        self.assertEqual(self.run_provision("host_compiler"), str(self.bin_directory / "g++-13"))
        configured_path = "/opt/gcc/bin/g++-13"
        self.assertEqual(
            self.run_provision("host_compiler", NVCC_CCBIN=configured_path), configured_path
        )

    def test_gcc_and_cuda_get_separate_environments(self) -> None:
        log = self.run_provision("gxx host_compiler nvcc", 2, SMEMFOLD_PACKAGES="conda")
        self.assertRegex(log, r"RAN micromamba .*toolchain/build .* gxx=16\n")
        self.assertRegex(log, r"RAN micromamba .*toolchain/cuda .* gxx_impl_\S+=14 .*cuda-nvcc")

    @unittest.skipUnless(shutil.which("curl"), "needs curl")
    def test_micromamba_is_fetched_if_absent(self) -> None:
        (self.bin_directory / "curl").symlink_to(str(shutil.which("curl")))
        release = (self.bin_directory / "micromamba").rename(self.directory / "release")
        missing_url = release.with_name("absent").as_uri()
        log = self.run_provision("ninja", 2, SMEMFOLD_PACKAGES="user", MICROMAMBA_URL=missing_url)
        self.assertIn("could not download", log)
        self.assertEqual(list((self.directory / "build/micromamba").iterdir()), [])

        log = self.run_provision(SMEMFOLD_PACKAGES="user", MICROMAMBA_URL=release.as_uri())
        self.assertRegex(log, r"Downloading file:.*\nRAN micromamba create")


if __name__ == "__main__":
    unittest.main()
