"""What the local samplers share: dimod's objects as arrays, and reads drawn in batches."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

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


def in_batches(draw: Callable[[int, int], Array], settings: Settings) -> Iterator[Draw]:
    """Call ``draw(reads, seed)`` for each batch, and time it."""
    for reads, seed in batch_sizes(settings):
        clock = Clock()
        states = draw(reads, seed)
        yield Draw(states, clock.spent)


def biases_and_couplers(bqm: Any) -> tuple[Array, sparse.csr_array]:
    """A dimod model's biases and its symmetric matrix of couplers, in its variable order."""
    biases, (first, second, values), _ = bqm.to_numpy_vectors(list(bqm.variables))
    upper = sparse.csr_array((values.astype(float), (first, second)), (len(biases),) * 2)
    return biases.astype(float), (upper + upper.T).tocsr()


def states_of(sampleset: Any, bqm: Any) -> Array:
    """A dimod SampleSet as one line of 0s and 1s for each read, in the model's variable order."""
    columns = [sampleset.variables.index(variable) for variable in bqm.variables]
    states = (sampleset.record.sample[:, columns] > 0).astype(np.int8)
    return np.repeat(states, sampleset.record.num_occurrences, axis=0)
