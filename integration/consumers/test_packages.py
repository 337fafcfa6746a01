"""Checks `cmake --install` and the packages from CPack."""

import unittest
from pathlib import Path

from harness import BUILD_DIRECTORY, CACHE, ConsumerTestCase, run_command


class Packages(ConsumerTestCase):
    def create_package(self, generator: str, pattern: str) -> Path:
        config = BUILD_DIRECTORY / "CPackConfig.cmake"
        run_command(
            CACHE["CMAKE_CPACK_COMMAND"], "--config", config, "-G", generator, "-B", self.directory
        )
        (package,) = self.directory.glob(pattern)
        return package

    def test_install(self) -> None:
        self.assert_folds(self.install_package())

    def test_tool_needs_no_shared_cxx_runtime(self) -> None:
        """The tool must run on a system whose libstdc++ and libgcc are older than GCC 16's."""
        headers = run_command(
            CACHE["CMAKE_READELF"], "-d", "-V", self.install_package() / "bin/smemfold"
        )
        self.assertIn("libc.so.6", headers)
        self.assertNotRegex(headers, r"libstdc\+\+|libgcc_s|GLIBCXX_|CXXABI_")

    def test_archive(self) -> None:
        archive = self.create_package("TGZ", "smemfold-*.tar.gz")
        run_command("tar", "-xzf", archive, cwd=self.directory)
        self.assert_folds(self.directory / archive.name.removesuffix(".tar.gz"))

    @unittest.skipIf(CACHE["SMEMFOLD_DPKG_SHLIBDEPS"].endswith("NOTFOUND"), "needs dpkg-dev")
    def test_deb(self) -> None:
        package = self.create_package("DEB", "smemfold_*.deb")
        depends = run_command("dpkg-deb", "--field", package, "Depends")
        self.assertIn("libc6", depends)
        self.assertNotRegex(depends, "llvm|clang")
        run_command("dpkg-deb", "--extract", package, self.directory / "root")
        self.assert_folds(self.directory / "root/usr")


if __name__ == "__main__":
    unittest.main()
