"""Simulated annealing and tabu search from dwave-samplers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dwave.samplers import SimulatedAnnealingSampler, TabuSampler

from quboard import limits
from quboard.engines.base import Draw, Settings
from quboard.engines.batches import in_batches, states_of
from quboard.model import Array

_TABU_VARIABLES = 10_000


def sample_bqm(bqm: Any, settings: Settings) -> Iterator[Draw]:
    if settings.backend == "tabu":
        remedy = "It stores a dense matrix; use the solver anneal."
        limits.within("Variables for ocean-tabu", bqm.num_variables, _TABU_VARIABLES, remedy)
        # One search a read, with no clock in it, so that a seed gives the same reads again.
        sampler, options = TabuSampler(), {"num_restarts": 0, "timeout": None}
    else:
        sampler, options = SimulatedAnnealingSampler(), {"num_sweeps": settings.sweeps or 1000}

    def draw(reads: int, seed: int) -> Array:
        return states_of(sampler.sample(bqm, num_reads=reads, seed=seed, **options), bqm)

    return in_batches(draw, settings)
