"""Simulated annealing from OpenJij."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import openjij

from quboard import limits
from quboard.core.model import Array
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
    beta_min: float | None = None
    beta_max: float | None = None


def sample_bqm(bqm: Any, settings: Settings) -> Iterator[Batch]:
    sampler, options = openjij.SASampler(), settings.options
    sweeps = options.sweeps or DEFAULT_SWEEPS
    model = openjij.BinaryQuadraticModel(
        dict(bqm.linear), dict(bqm.quadratic), "BINARY", sparse=True
    )

    def draw(reads: int, seed: int) -> Array:
        # OpenJij gives every read of a call the same seed, so each read gets a call of its own.
        seeds = np.random.default_rng(seed).integers(limits.SEED, size=reads).tolist()
        schedule = {
            "num_sweeps": sweeps,
            "beta_min": options.beta_min,
            "beta_max": options.beta_max,
        }
        samplesets = (sampler.sample(model, seed=own, **schedule) for own in seeds)
        return np.concatenate([states_of(sampleset, bqm) for sampleset in samplesets])

    return in_batches(draw, settings, largest_batch(bqm, 4 * sweeps))
