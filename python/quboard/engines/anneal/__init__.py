"""Quboard's annealer. It works on row activities, so it never stores a coupler."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from quboard.engines.anneal import kernel
from quboard.engines.anneal.lanes import in_lanes
from quboard.engines.anneal.layout import lay_out
from quboard.engines.anneal.sampler import AnnealSampler, sample_bqm
from quboard.engines.base import Clock, Draw, Settings
from quboard.model import Array, Family, Model, Rows
from quboard.qubo.penalties import Penalties
from quboard.qubo.qubo import Qubo

__all__ = ["AnnealSampler", "sample", "sample_bqm", "start"]


def start(backend: str) -> None:
    """Load or compile the kernel by annealing the smallest model that there is."""
    one = Family("x", (1,))
    model = Model.of(one, [Rows.of(one, np.zeros(1), np.zeros(1), 1, (1, 1))])
    unit = np.ones(1)
    qubo = Qubo(Penalties.of(model), "", {}, unit, unit, unit, 0.0, safe=True)
    list(sample(qubo, Settings(time_limit=3600)))


def sample(qubo: Qubo, settings: Settings) -> Iterator[Draw]:
    clock = Clock(settings.time_limit)
    layout = lay_out(qubo)
    sweeps = settings.sweeps or layout.sweeps

    def anneal(seeds: Array, states: Array, stop: Array) -> int:
        return kernel.anneal(layout, sweeps, seeds, states, stop)

    for draw in in_lanes(anneal, len(layout.cost), settings, clock):
        yield Draw(qubo.penalties.with_slack(draw.states), draw.seconds)
