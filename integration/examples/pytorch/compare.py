#!/usr/bin/env python3
"""Builds a PyTorch extension as written and as folded, and compares the two on the GPU.

  compare.py                    folds while building, with PYTORCH_NVCC="smemfold nvcc"
  compare.py --rewritten FILE   builds FILE, which `smemfold rewrite` made from ../kernel/denoise.cu
                                for this GPU's architecture, perhaps on another machine

Exit status: 0 the results are equal and the kernel is smaller, 1 they are not, 77 PyTorch or a GPU
is missing.
"""

import argparse
import os
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any

try:
    import torch
    from torch.utils import cpp_extension
except ImportError:
    print("skipped: PyTorch is not installed")
    sys.exit(77)

EXAMPLE_DIRECTORY = Path(__file__).resolve().parent
KERNEL_PATH = EXAMPLE_DIRECTORY.parent / "kernel" / "denoise.cu"
ROW_COUNT, ROW_LENGTH = 4096, 256


def build_extension(name: str, kernel: Path, launcher: list[str]) -> Any:
    """Compiles and loads the extension, and returns its operators."""
    nvcc = Path(cpp_extension.CUDA_HOME, "bin", "nvcc")
    os.environ["PYTORCH_NVCC"] = shlex.join([*launcher, str(nvcc)])
    with tempfile.TemporaryDirectory() as build_directory:
        cpp_extension.load(
            name,
            [str(EXAMPLE_DIRECTORY / "binding.cpp"), str(kernel.resolve())],
            extra_include_paths=[str(KERNEL_PATH.parent)],
            build_directory=build_directory,
            is_python_module=False,
        )
    return getattr(torch.ops, name)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--smemfold", default="smemfold", help="the launcher")
    parser.add_argument("--rewritten", type=Path, metavar="FILE")
    args = parser.parse_args()
    if args.rewritten and not args.rewritten.is_file():
        parser.error(f"'{args.rewritten}' is not a file")
    if not torch.cuda.is_available():
        print("skipped: there is no GPU")
        return 77
    if not cpp_extension.CUDA_HOME:
        parser.error("PyTorch finds no CUDA toolkit; set CUDA_HOME")

    original = build_extension("denoise_original", KERNEL_PATH, [])
    if args.rewritten:
        folded = build_extension("denoise_folded", args.rewritten, [])
    else:
        folded = build_extension("denoise_folded", KERNEL_PATH, [args.smemfold])

    torch.manual_seed(0)
    samples = torch.randn(ROW_COUNT, ROW_LENGTH, device="cuda")
    is_equal = torch.equal(original.denoise(samples), folded.denoise(samples))
    bytes_before, bytes_after = original.shared_bytes(), folded.shared_bytes()
    print(
        f"shared bytes {bytes_before} -> {bytes_after}; "
        f"the results {'are equal' if is_equal else 'DIFFER'}"
    )
    return 0 if is_equal and 0 < bytes_after < bytes_before else 1


if __name__ == "__main__":
    sys.exit(main())
