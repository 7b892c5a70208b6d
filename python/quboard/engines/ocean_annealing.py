"""Simulated annealing from dwave-samplers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from dwave.samplers import SimulatedAnnealingSampler

from quboard import limits
from quboard.core.clock import Clock
from quboard.core.model import Array
from quboard.core.qubo import Qubo
from quboard.core.solver import Batch, Settings
from quboard.engines.batches import (
    DEFAULT_SWEEPS,
    SweepOptions,
    in_batches,
    largest_batch,
    states_of,
)


@dataclass(frozen=True)
class Options(SweepOptions):
    beta_range: tuple[float, float] | None = None
    """The first and the last inverse temperature."""
    beta_schedule_type: Literal["geometric", "linear"] = "geometric"

    def __post_init__(self) -> None:
        super().__post_init__()
        for beta in self.beta_range or ():
            limits.positive("An end of beta_range", beta, 1e30)


def sample(qubo: Qubo, settings: Settings) -> Iterator[Batch]:
    """Reads of a QUBO. Where penalties dwarf an objective, Ocean's own temperatures miss it."""
    clock, options = Clock(settings.time_limit), settings.options
    if options.beta_range is None and qubo.valid_energy is None:
        options = replace(options, beta_range=qubo.beta_range())
    return sample_bqm(qubo.to_bqm(named=False), replace(settings.within(clock), options=options))


def sample_bqm(bqm: Any, settings: Settings) -> Iterator[Batch]:
    sampler, options = SimulatedAnnealingSampler(), settings.options
    sweeps = options.sweeps or DEFAULT_SWEEPS

    def draw(reads: int, seed: int) -> Array:
        sampleset = sampler.sample(
            bqm,
            num_reads=reads,
            num_sweeps=sweeps,
            beta_range=options.beta_range,
            beta_schedule_type=options.beta_schedule_type,
            seed=seed,
        )
        return states_of(sampleset, bqm)

    return in_batches(draw, settings, largest_batch(bqm, sweeps))
