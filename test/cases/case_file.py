"""Reads the annotations of a case. case.h describes them."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

CASES_DIRECTORY = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Case:
    path: Path
    text: str

    @property
    def kind(self) -> str:
        """Returns "fold", "keep" or "miscompile"."""
        return self.path.parent.name

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.path.stem}"

    @property
    def level(self) -> str:
        return "".join(self.get_values("LEVEL")) or self.kind

    @property
    def options(self) -> list[str]:
        return self.get_arguments("OPTIONS")

    @property
    def rewrite_flags(self) -> list[str]:
        architecture = self.get_arguments("ARCH") or ["-arch=sm_90"]
        return ["-std=c++17", *architecture, *self.get_arguments("FLAGS")]

    @property
    def flags(self) -> list[str]:
        return [*self.rewrite_flags, *self.get_arguments("COMPILE-FLAGS")]

    @property
    def is_too_large(self) -> bool:
        return "does-not-compile" in self.get_values("ORIGINAL")

    @property
    def is_compile_only(self) -> bool:
        return "does-not-run" in self.get_values("ORIGINAL")

    def get_values(self, tag: str) -> list[str]:
        return re.findall(rf"^// {tag} (.*)$", self.text, re.M)

    def get_arguments(self, tag: str) -> list[str]:
        return shlex.split(" ".join(self.get_values(tag)))

    def get_kernel_values(self, tag: str) -> list[tuple[str, str]]:
        """Returns the kernel and the value of each line `// TAG kernel = value`."""
        return re.findall(rf"^// {tag} (.*?) = (.*)$", self.text, re.M)

    def get_sizes(self, tag: str) -> dict[str, int]:
        return {kernel: int(size) for kernel, size in self.get_kernel_values(tag)}


def find_cases(paths: Iterable[Path]) -> list[Case]:
    files = [
        file for path in paths for file in (sorted(path.rglob("*.cu")) if path.is_dir() else [path])
    ]
    return [Case(file.resolve(), file.read_text()) for file in files]
