"""Tests of the checks on compiled code, and of runs that must fail because they test nothing."""

import contextlib
import io
import unittest

import layouts
import model as m
import races
from generator import generate_sample, has_disagreement
from runner import compile_to_ptx
from shared_offsets import measure_offsets
from slots import PlannedVariable, get_variable_offsets, parse_layout
from verdict import Sizes

REWRITTEN_TEXT = """\
__shared__ __align__(16) unsigned char buffer1[256];
__shared__ __align__(16) unsigned char buffer2[64];
__shared__ __align__(16) unsigned char buffer3[320];
SMEMFOLD_SLOT(1, buffer1, 0, 256, 4) // a
SMEMFOLD_SLOT(2, buffer1, 16, 32, 4) // b
SMEMFOLD_SLOT(3, buffer2, 0, 64, 4) // c
"""
PLAN = [PlannedVariable("a", 0, 256), PlannedVariable("b", 16, 32), PlannedVariable("c", 256, 64)]

# ptxas puts a variable that two kernels use after their own variables, except under -g.
TWO_KERNELS = """\
__shared__ int common;
#define KERNEL(name, count) extern "C" __global__ void name(int* p) { \\
  __shared__ int own[count]; own[p[0]] = p[1]; atomicAdd(&common, p[2]); \\
  __syncthreads(); p[3] = own[p[4]] + common; }
KERNEL(first, 5)
KERNEL(second, 7)
"""


def matches_plan(text: str, used_buffers: tuple[int, ...] = (1, 2)) -> bool:
    return parse_layout(text).match_plan(PLAN, 320, used_buffers) is not None


class SlotsTest(unittest.TestCase):
    def test_matches_a_plan_that_spans_two_buffers(self) -> None:
        self.assertTrue(matches_plan(REWRITTEN_TEXT))

    def test_rejects_each_changed_number(self) -> None:
        for old_text, new_text in (
            ("buffer1, 16,", "buffer1, 0,"),
            ("buffer2, 0,", "buffer1, 0,"),
            ("16, 32,", "16, 16,"),
            ("buffer2[64]", "buffer2[32]"),
        ):
            with self.subTest(new_text):
                self.assertFalse(matches_plan(REWRITTEN_TEXT.replace(old_text, new_text)))

    def test_the_kernel_must_use_the_buffers_of_its_plan(self) -> None:
        self.assertFalse(matches_plan(REWRITTEN_TEXT, (1, 3)))
        self.assertFalse(matches_plan(REWRITTEN_TEXT, ()))


class OffsetsTest(unittest.TestCase):
    def test_measures_each_kernel_separately(self) -> None:
        kernels = measure_offsets(compile_to_ptx(TWO_KERNELS))
        self.assertEqual([kernels[name]["common"] for name in ("first", "second")], [20, 28])
        self.assertEqual(get_variable_offsets(kernels["first"], "own"), [0])


class DisagreementTest(unittest.TestCase):
    def test_every_construct_gets_a_condition(self) -> None:
        programs = [generate_sample(seed, m.Feature.DISAGREEMENTS).program for seed in range(30)]
        self.assertTrue(all(has_disagreement(k) for program in programs for k in program.kernels))
        labels = " ".join(label for program in programs for label in program.edge_cases)
        for construct in ("a barrier", "an access", "a guard", "a loop bound", "a trip count"):
            self.assertIn(f" in {construct}", labels)


class SummaryTest(unittest.TestCase):
    def test_races_requires_mutants_and_minimum_detection_rate(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            results = [
                races.print_summary(
                    [
                        races.Outcome(
                            detected_count=detected_count, missed_races=[""] * missed_count
                        )
                    ],
                    0,
                )
                for detected_count, missed_count in ((0, 0), (7, 3), (8, 2))
            ]
        self.assertEqual(results, [False, False, True])

    def test_add_barriers_fails_without_an_added_barrier(self) -> None:
        sizes = {f"k{index}": Sizes(512, 256, 256) for index in range(100)}
        with contextlib.redirect_stdout(io.StringIO()):
            results = [
                layouts.print_summary([layouts.Outcome(sizes, barrier_count=count)], 0, True)
                for count in (0, 1)
            ]
        self.assertEqual(results, [False, True])
