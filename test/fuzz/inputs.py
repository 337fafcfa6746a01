"""The launch parameters and inputs of every generated kernel, for the executor and the GPU."""

import random

WARP = 32
THREADS = 64
SHORT_BLOCK = 48  # the second launch of a kernel that must not rely on its launch bounds
BLOCKS = 2

# The regions of an input. Below FLAGS, in[i] == i: small numbers known only at run time.
FLAGS = 16  # FLAGS_PER_BLOCK for each block; any two take all four combinations
FLAGS_PER_BLOCK = 3
DATA = 64  # random words
WORDS = 512


def _create_input(launch: int) -> tuple[int, ...]:
    generator = random.Random(launch)
    words = [i if i < FLAGS else generator.randrange(1024) for i in range(WORDS)]
    for block in range(BLOCKS):
        start = FLAGS + block * FLAGS_PER_BLOCK
        words[start : start + FLAGS_PER_BLOCK] = [1 - block, 1 - launch, block ^ launch]
    return tuple(words)


INPUTS = (_create_input(0), _create_input(1))
PARAMETERS = (2, 3)  # the kernel's argument `n` in each launch
