"""A chip's path in software: embed on an ideal graph, anneal classically, unembed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dwave.samplers import SimulatedAnnealingSampler

from quboard.core.clock import Clock
from quboard.core.solver import Batch, Settings
from quboard.engines.batches import DEFAULT_SWEEPS, batch_sizes, largest_batch
from quboard.engines.dwave.chains import Embedded, nothing_drawn
from quboard.engines.dwave.embedding import fresh_embedding, ideal_chip
from quboard.engines.dwave.options import SimulatedOptions as Options

__all__ = ["Options", "sample_bqm"]


def sample_bqm(bqm: Any, settings: Settings) -> Iterator[Batch]:
    clock = Clock(settings.time_limit)
    # Never from the cache, whose contents would change what a seed gives.
    embedded = Embedded(bqm, ideal_chip(settings.options.topology), settings, fresh_embedding)
    if settings.options.dry_run:
        yield nothing_drawn(bqm, **embedded.info, simulated=True)
        return
    sampler, sweeps = SimulatedAnnealingSampler(), settings.options.sweeps or DEFAULT_SWEEPS
    for reads, seed in batch_sizes(settings.within(clock), largest_batch(embedded.bqm, sweeps)):
        timer = Clock()
        sampleset = sampler.sample(embedded.bqm, num_reads=reads, num_sweeps=sweeps, seed=seed)
        yield embedded.unembed(sampleset, timer.spent, seed, simulated=True)
