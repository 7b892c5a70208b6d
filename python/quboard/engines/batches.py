"""What the local samplers share: reads drawn in batches, so that a time limit keeps the first."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from quboard import limits
from quboard.engines.base import Clock, Draw, Settings
from quboard.model import Array


def batch_sizes(settings: Settings, first: int = 1, most: int = 1024) -> Iterator[tuple[int, int]]:
    """Sizes that double until the reads are drawn or the time is up, each with a seed.

    They depend on nothing but the settings, so a seed gives the same reads again.
    """
    clock, rng = Clock(settings.time_limit), np.random.default_rng(settings.seed)
    wanted, drawn = settings.reads or 1, 0
    while drawn < wanted and (clock.left or not drawn):
        size = min(wanted - drawn, max(first, drawn), most)
        yield size, int(rng.integers(limits.SEED))
        drawn += size


def in_batches(
    draw: Callable[[int, int], Array], settings: Settings, most: int = 1024
) -> Iterator[Draw]:
    """Call ``draw(reads, seed)`` for each batch, and time it."""
    for reads, seed in batch_sizes(settings, most=most):
        clock = Clock()
        states = draw(reads, seed)
        yield Draw(states, clock.spent)


def states_of(sampleset: Any, bqm: Any) -> Array:
    """A dimod SampleSet as one line of 0s and 1s for each read, in the model's variable order."""
    columns = [sampleset.variables.index(variable) for variable in bqm.variables]
    states = (sampleset.record.sample[:, columns] > 0).astype(np.int8)
    return np.repeat(states, sampleset.record.num_occurrences, axis=0)
