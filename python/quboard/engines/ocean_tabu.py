"""Tabu search from dwave-samplers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dwave.samplers import TabuSampler

from quboard import limits
from quboard.core.model import Array
from quboard.core.solver import Batch, Settings
from quboard.engines.batches import in_batches, largest_batch, states_of

_MOST_VARIABLES = 10_000
_SWEEPS_OF_WORK = 10_000
"""About how many sweeps of annealing take as long as one tabu search."""


def sample_bqm(bqm: Any, settings: Settings) -> Iterator[Batch]:
    remedy = "It stores a dense matrix; use the solver anneal."
    limits.within("Variables for ocean-tabu", bqm.num_variables, _MOST_VARIABLES, remedy)
    sampler = TabuSampler()

    def draw(reads: int, seed: int) -> Array:
        # One search a read, with no clock in it, so that a seed gives the same reads again.
        sampleset = sampler.sample(bqm, num_reads=reads, seed=seed, num_restarts=0, timeout=None)
        return states_of(sampleset, bqm)

    return in_batches(draw, settings, largest_batch(bqm, _SWEEPS_OF_WORK))
