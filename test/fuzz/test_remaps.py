"""Tests that the comparison of `remaps` accepts a correct rewrite and rejects faulty ones."""

import contextlib
import io
import re
import tempfile
import unittest
from pathlib import Path

import remaps
from remap_generator import Kernel, Program, generate_programs, print_source
from remap_model import Launch

KERNEL = """\
__global__ void NAME(const unsigned* in, unsigned* out) {
  DECLARATION;
  const int t = threadIdx.x;
  for (int i = t; i < 1024; i += blockDim.x) tile[i] = in[16 + i];
  __syncthreads();
  for (int k = 0; k < 16; ++k) out[t] = out[t] * 31 + tile[k * 32 + t];
}
void launch_NAME(const unsigned* in, unsigned* out) { NAME<<<1, 32, 4096>>>(in, out); }"""
STATIC, DYNAMIC = "__shared__ unsigned tile[1024]", "extern __shared__ unsigned tile[]"
STORE, LOAD = "tile[i]", "tile[k * 32 + t]"
SWIZZLED_STORE = "tile[swizzle(i)]"
SWIZZLED_LOAD = "tile[swizzle(k * 32 + t)]"
REWRITE_PRELUDE = """\
extern __shared__ __align__(16) unsigned char smemfold_dynamic[];
__device__ int swizzle(int i) { return i ^ (i >> 5 & 31); }
"""

# The declaration, the replacements that make the rewrite, and the expected message or None.
REWRITES: list[tuple[str, dict[str, str], str | None]] = [
    (STATIC, {STORE: SWIZZLED_STORE, LOAD: SWIZZLED_LOAD}, None),
    (STATIC, {STORE: SWIZZLED_STORE}, "differs"),
    # Correct only in the visible launch, where t is less than the row length.
    (STATIC, {STORE: SWIZZLED_STORE, LOAD: "tile[k * 32 + (t ^ k) % 32]"}, "differs"),
    (STATIC, {STORE: "tile[i + 1]", LOAD: "tile[k * 32 + t + 1]"}, "global-buffer-overflow"),
    (STATIC, {STORE: "*(unsigned*)((char*)tile + 4 * i + 2)"}, "misaligned"),
    (STATIC, {"__syncthreads();": ""}, "differs"),
    (DYNAMIC, {STORE: "((unsigned*)smemfold_dynamic)[i % (SMEMFOLD_DYNAMIC_BYTES() / 4)]"}, None),
    (DYNAMIC, {STORE: "tile[i + 1]", LOAD: "tile[k * 32 + t + 1]"}, "use-after-poison"),
    (DYNAMIC, {STORE: "tile[i - 1]", LOAD: "tile[k * 32 + t - 1]"}, "use-after-poison"),
]


def create_program(seed: int, declaration: str, replacements: dict[str, str]) -> Program:
    name = f"k{seed}_0"
    text = KERNEL.replace("NAME", name).replace("DECLARATION", declaration)
    for old_text, new_text in replacements.items():
        text = text.replace(old_text, new_text)
    return Program(seed, "", [Kernel(name, text, [Launch(64, 1, 1, 4096)], 1)])


class ComparisonTest(unittest.TestCase):
    def test_rejects_exactly_the_faulty_rewrites(self) -> None:
        originals = [create_program(seed, row[0], {}) for seed, row in enumerate(REWRITES)]
        rewrites = [create_program(seed, row[0], row[1]) for seed, row in enumerate(REWRITES)]
        with tempfile.TemporaryDirectory() as directory:
            reference = remaps.Reference(originals, Path(directory))
            differences = reference.find_differences(REWRITE_PRELUDE + print_source(rewrites))
        for seed, (_, replacements, expected_message) in enumerate(REWRITES):
            with self.subTest(replacements):
                if expected_message:
                    self.assertIn(expected_message, differences.get(f"k{seed}_0", ""))
                else:
                    self.assertNotIn(f"k{seed}_0", differences)

    def test_generated_kernels_have_no_race_and_expose_an_inconsistent_store(self) -> None:
        programs = generate_programs(0, 60)
        # Swaps adjacent elements in the stores of the loops over rows, but in no load.
        store = re.compile(r"(x < (\d*[02468]); x \+= n.\) \{\n *a\[y\])\[x\] =")
        source = print_source(programs)
        expected_names = {
            kernel.name
            for program in programs
            for kernel in program.kernels
            if store.search(kernel.text)
        }
        with tempfile.TemporaryDirectory() as directory:
            reference = remaps.Reference(programs, Path(directory))
            differences = reference.find_differences(store.sub(r"\1[x ^ 1] =", source))
        self.assertGreaterEqual(len(expected_names), 5)
        self.assertEqual(differences.keys(), expected_names)


class SummaryTest(unittest.TestCase):
    def test_fails_below_the_minimum_rate(self) -> None:
        outcome = remaps.Outcome(kernel_count=10, array_count=10)
        outcome.remapped_counts[""] = 5
        with contextlib.redirect_stdout(io.StringIO()):
            results = [remaps.print_summary([outcome], [""], rate) for rate in (0.5, 0.6)]
        self.assertEqual(results, [True, False])
