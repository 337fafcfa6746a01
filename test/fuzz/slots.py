"""Reads the buffers and slots in the output of `smemfold rewrite`, and matches them with a plan."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_BUFFER = re.compile(r"^__shared__ __align__\(\d+\) unsigned char buffer(\d+)\[(\d+)\];", re.M)
_SLOT = re.compile(r"^SMEMFOLD_SLOT\(\d+, buffer(\d+), (\d+), (\d+), \d+\) // (\w+)", re.M)
_BUFFER_SYMBOL = re.compile(r"8smemfold.*\dbuffer(\d+)E$")


class Slot(NamedTuple):
    name: str
    buffer_number: int
    offset: int  # relative to the start of the buffer
    size: int


class PlannedVariable(NamedTuple):
    name: str
    offset: int
    size: int


@dataclass(frozen=True)
class RewrittenLayout:
    """smemfold splits the buffer of a plan into consecutively numbered buffer declarations."""

    buffer_sizes: dict[int, int]
    slots: list[Slot]

    def match_plan(
        self, plan: Sequence[PlannedVariable], plan_size: int, used_buffers: Collection[int]
    ) -> list[Slot] | None:
        """Returns the slot of each variable of `plan`, or None if the text has another layout.

        `used_buffers` holds the numbers of the buffers that the compiled kernel references.
        """
        if not plan:
            return None if used_buffers else []
        for first_number in self.buffer_sizes:
            starts = self._concatenate_buffers(first_number, plan_size)
            if not used_buffers or not starts.keys() >= set(used_buffers):
                continue
            slots = [self._find_slot(variable, starts) for variable in plan]
            if all(slots):
                return [slot for slot in slots if slot]
        return None

    def _concatenate_buffers(self, number: int, plan_size: int) -> dict[int, int]:
        """Returns the offsets of the buffers from `number`, or {} unless they total `plan_size`."""
        starts, end = {}, 0
        while end < plan_size and number in self.buffer_sizes:
            starts[number] = end
            end += self.buffer_sizes[number]
            number += 1
        return starts if end == plan_size else {}

    def _find_slot(self, variable: PlannedVariable, starts: dict[int, int]) -> Slot | None:
        for slot in self.slots:
            if (
                slot.name == variable.name
                and starts.get(slot.buffer_number) == variable.offset - slot.offset
                and variable.size <= slot.size
                and slot.offset + slot.size <= self.buffer_sizes[slot.buffer_number]
            ):
                return slot
        return None


def parse_layout(text: str) -> RewrittenLayout:
    """`text` must have been rewritten for one architecture."""
    return RewrittenLayout(
        {int(number): int(size) for number, size in _BUFFER.findall(text)},
        [Slot(name, *map(int, numbers)) for *numbers, name in _SLOT.findall(text)],
    )


def get_buffer_offsets(offsets: dict[str, int]) -> dict[int, int]:
    """Selects smemfold's buffers from a kernel's offsets by symbol, and keys them by number."""
    matches = ((_BUFFER_SYMBOL.search(symbol), offset) for symbol, offset in offsets.items())
    return {int(match[1]): offset for match, offset in matches if match}


def get_variable_offsets(offsets: dict[str, int], name: str) -> list[int]:
    """Selects the instances of the variable `name` from a kernel's offsets by symbol."""
    pattern = re.compile(rf"{len(name)}{name}(E|_\d+)?$")
    return [offset for symbol, offset in offsets.items() if pattern.search(symbol)]
