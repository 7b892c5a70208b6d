"""Random numbers for kernels, from Knuth's 64-bit linear congruential generator.

Only its highest bits count, since the low ones have short periods. A stream is an array that holds
one state, which must start at random. Each read has its own, so results do not depend on the cores.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from quboard.core.model import Array
from quboard.engines.compiled import helper


def new_stream(random: np.random.Generator) -> Array:
    return random.integers(2**64, size=1, dtype=np.uint64)


@helper
def advance(state: np.uint64) -> np.uint64:
    """The next state, for a loop that keeps it in a register."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@helper
def _next(stream: Array) -> np.uint64:
    stream[0] = advance(stream[0])
    return stream[0]


@helper
def below(stream: Array, bound: int) -> Any:
    """A random whole number from 0 to bound - 1."""
    return np.int64(((_next(stream) >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


@helper
def uniform(stream: Array) -> np.float64:
    """A random number between 0 and 1."""
    return np.float64(_next(stream) >> np.uint64(11)) / 9007199254740992.0


@helper
def accepts(stream: Array, change: float, temperature: float) -> bool:
    """The Metropolis rule."""
    return change <= 0 or (
        change < 20 * temperature and uniform(stream) < np.exp(-change / temperature)
    )
