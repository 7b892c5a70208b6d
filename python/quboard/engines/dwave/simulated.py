"""A chip's path in software: embed on an ideal graph, anneal classically, unembed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dwave.samplers import SimulatedAnnealingSampler

from quboard.engines.base import Clock, Draw, Settings
from quboard.engines.batches import batch_sizes
from quboard.engines.dwave.chains import Embedded, nothing_drawn
from quboard.engines.dwave.embedding import ideal_chip


def sample_bqm(bqm: Any, settings: Settings) -> Iterator[Draw]:
    clock = Clock(settings.time_limit)
    embedded = Embedded(bqm, ideal_chip(settings.topology), settings)
    if settings.dry_run:
        yield nothing_drawn(bqm, **embedded.info, simulated=True)
        return
    sampler, sweeps = SimulatedAnnealingSampler(), settings.sweeps or 1000
    for reads, seed in batch_sizes(clock.rest(settings), most=128):
        timer = Clock()
        sampleset = sampler.sample(embedded.bqm, num_reads=reads, num_sweeps=sweeps, seed=seed)
        yield embedded.unembed(sampleset, timer.spent, seed, simulated=True)
