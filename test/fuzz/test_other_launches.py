"""Tests of the search for a race that a kernel's own launches do not have."""

import unittest

import model as m
from expr import BLOCK_INDEX, PARAMETER, Expr, create_input_load
from inputs import FLAGS, FLAGS_PER_BLOCK
from other_launches import find_race
from test_fuzzer import A, create_phase, create_sample, create_store

# In the generator's launches, this flag is set if and only if the parameter is below 3.
FLAG = create_input_load(BLOCK_INDEX * FLAGS_PER_BLOCK + FLAGS + 1)


def find_race_for(
    has_barrier: Expr, has_second_store: Expr, report_first_store: bool = False
) -> str | None:
    first_phase, second_store = create_phase(A), create_store(A)
    sample = create_sample(
        *first_phase, m.If(has_barrier, [m.Barrier()]), m.If(has_second_store, [second_store])
    )
    reported_store = first_phase[0] if report_first_store else second_store
    return find_race(sample.program, sample.program.kernels[0], [reported_store])


class OtherLaunchesTest(unittest.TestCase):
    def test_finds_a_combination_that_the_generator_omits(self) -> None:
        self.assertRegex(find_race_for(FLAG, PARAMETER < 3) or "", r"n = 2,.* in\[17\] = 0")

    def test_finds_no_race_if_barrier_and_store_share_a_condition(self) -> None:
        self.assertIsNone(find_race_for(FLAG, FLAG))

    def test_ignores_races_at_unreported_stores(self) -> None:
        self.assertIsNone(find_race_for(FLAG, PARAMETER < 3, report_first_store=True))
