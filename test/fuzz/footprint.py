"""The threads and bytes of one access. Sets of threads, warps and bytes are bit masks."""

from dataclasses import dataclass
from functools import lru_cache

from expr import Value, broadcast_value
from inputs import THREADS, WARP

WARP_THREADS = tuple(((1 << WARP) - 1) << first for first in range(0, THREADS, WARP))


@dataclass(frozen=True, eq=False)
class Footprint:
    bytes: int
    threads_by_element: dict[int, int]  # element index to thread mask
    is_contended: bool  # two threads access one element


@lru_cache(maxsize=1 << 14)
def compute_footprint(
    index: Value, threads: int, element_size: int, element_count: int
) -> Footprint:
    threads_by_element: dict[int, int] = {}
    for thread, first in enumerate(broadcast_value(index)):
        if threads >> thread & 1:
            for element in range(first, first + element_count):
                threads_by_element[element] = threads_by_element.get(element, 0) | 1 << thread
    element_mask = (1 << element_size) - 1
    return Footprint(
        sum(element_mask << element * element_size for element in threads_by_element),
        threads_by_element,
        len(threads_by_element) < threads.bit_count() * element_count,
    )


@lru_cache(maxsize=1 << 14)
def find_conflicting_warps(first: Footprint, second: Footprint) -> tuple[int, ...] | None:
    """Returns the warps with an intra-warp conflict, or None if there is an inter-warp conflict."""
    warps = set()
    for element in first.threads_by_element.keys() & second.threads_by_element.keys():
        threads = first.threads_by_element[element] | second.threads_by_element[element]
        if threads.bit_count() > 1:
            warp = (threads.bit_length() - 1) // WARP
            if threads & ~WARP_THREADS[warp]:
                return None
            warps.add(warp)
    return tuple(warps)
