"""Executes a kernel with inputs that its own launches omit.

The generator makes a kernel free of races in four blocks. That takes each condition both ways, but
not every combination of them, so a kernel may still race with other flags or trip counts.
"""

import copy
import itertools
from collections.abc import Iterator
from dataclasses import replace

import model as m
from executor import Race, UndefinedBehavior, execute_kernel
from expr import BLOCK_INDEX, PARAMETER, Expr, create_constant, create_variable
from inputs import BLOCKS, FLAGS, FLAGS_PER_BLOCK

# The input's small numbers and flags, packed into _BITS bits each.
_WORDS = create_variable("words")
_BITS = 2
_SMALL_WORDS = FLAGS + BLOCKS * FLAGS_PER_BLOCK


def _read_from_words(expr: Expr) -> Expr:
    if not expr.operands:
        return expr
    operands = tuple(map(_read_from_words, expr.operands))
    names = {*expr.names, *(name for operand in operands for name in operand.names)}
    expr = replace(expr, operands=operands, names=tuple(sorted(names)))
    if expr.op != "load":
        return expr
    (index,) = operands
    return ((_WORDS >> index * _BITS) & (1 << _BITS) - 1) + expr * (index >= _SMALL_WORDS)


def _enumerate_launches() -> Iterator[tuple[int, int, dict[int, int]]]:
    """Yields the parameter, the block index and the input words by index of each launch."""
    flag_values = (0, 1, 2)  # a flag can also count a loop's iterations
    for parities, trip_count, parameter, block, flags in itertools.product(
        ((0, 1), (0, 0), (1, 0), (1, 1)),
        (2, 3, 1),
        (2, 3, 4, 1),
        range(BLOCKS),
        itertools.product(flag_values, repeat=FLAGS_PER_BLOCK),
    ):
        first_flag = FLAGS + block * FLAGS_PER_BLOCK
        words = dict([*enumerate((*parities, trip_count)), *enumerate(flags, first_flag)])
        yield parameter, block, words


def find_race(program: m.Program, kernel: m.Kernel, stores: list[m.Statement]) -> str | None:
    """Describes a launch in which one of `stores` races with an earlier access, if there is one."""
    program, kernel, stores = copy.deepcopy((program, kernel, stores))
    body = kernel.function.body
    for statement in {statement for _, statement in m.walk_statements(body)}:
        for name, value in vars(statement).items():
            if isinstance(value, Expr):
                setattr(statement, name, _read_from_words(value))

    for parameter, block, words in _enumerate_launches():
        packed_words = sum(value << index * _BITS for index, value in words.items())
        values = {PARAMETER: parameter, BLOCK_INDEX: block, _WORDS: packed_words}
        kernel.function.body = [
            *(m.Let(name, create_constant(v)) for name, v in values.items()),
            *body,
        ]
        try:
            execute_kernel(program, kernel)
        except Race as race:
            if race.later_access in stores:
                memory = ", ".join(f"in[{index}] = {value}" for index, value in words.items())
                return f"{race} in block {block}, with n = {parameter}, {memory}"
        except UndefinedBehavior:
            continue
    return None
