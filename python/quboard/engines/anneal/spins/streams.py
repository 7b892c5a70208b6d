"""Random numbers for kernels, from Knuth's 64-bit linear congruential generator.

Only its highest bits are used, since the low ones have short periods.
"""

from __future__ import annotations

import numpy as np

from quboard.engines.anneal.spins.ising import Array
from quboard.engines.compiled import helper


def new_stream(random: np.random.Generator) -> Array:
    """A generator's state, in an array so that kernels can carry it on."""
    return random.integers(2**64, size=1, dtype=np.uint64)


@helper
def advance(state: np.uint64) -> np.uint64:
    """The generator's next state."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@helper
def below(stream: Array, bound: int) -> int:
    """A random whole number from 0 to bound - 1."""
    stream[0] = advance(stream[0])
    return int(np.int64((stream[0] >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32)))
