"""The annealer for any dimod BinaryQuadraticModel, which has couplers and no rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import dimod
import numpy as np
from scipy import sparse

from quboard import limits
from quboard.engines.anneal.lanes import in_lanes
from quboard.engines.base import Clock, Draw, Settings
from quboard.engines.batches import biases_and_couplers
from quboard.engines.compiled import accepts, below, kernel
from quboard.model import Array


@kernel
def _anneal(
    start: Array,
    neighbour: Array,
    coupling: Array,
    bias: Array,
    heats: Array,
    seeds: Array,
    states: Array,
    stop: Array,
) -> int:
    stream = np.zeros(1, np.uint64)
    for read in range(len(seeds)):
        stream[0], x, field = seeds[read], states[read], bias.copy()
        # The first pass draws the starting state, and the last takes no step uphill.
        for sweep in range(-1, len(heats) + 1):
            if stop[0]:
                return read
            for v in range(len(x)):
                sign = 1 - 2 * x[v]
                if sweep < 0:
                    flip = below(stream, 2) == 1
                elif sweep < len(heats):
                    flip = accepts(stream, sign * field[v], heats[sweep])
                else:
                    flip = sign * field[v] < 0
                if flip:
                    x[v] += sign
                    for k in range(start[v], start[v + 1]):
                        field[neighbour[k]] += sign * coupling[k]
    return len(seeds)


def sample_bqm(bqm: Any, settings: Settings) -> Iterator[Draw]:
    clock, size = Clock(settings.time_limit), bqm.num_variables
    bias, couplers = biases_and_couplers(bqm.change_vartype(dimod.BINARY, inplace=False))
    # Hot is the typical field on a variable in a random state; cold freezes the finest step.
    mean, variance = bias + couplers.sum(axis=1) / 2, couplers.power(2).sum(axis=1) / 4
    steps = np.abs(np.concatenate([sparse.triu(couplers).data, bias]))
    hot = np.sqrt(mean**2 + variance).max(initial=0) or 1.0
    cold = np.quantile(steps[steps > 0], 0.05) / 10 if steps.any() else hot
    heats = np.geomspace(max(hot, cold), cold, settings.sweeps or 1000)
    graph = couplers.indptr.astype(np.int64), couplers.indices.astype(np.int32), couplers.data

    def anneal(seeds: Array, states: Array, stop: Array) -> int:
        return _anneal(*graph, bias, heats, seeds, states, stop)

    return in_lanes(anneal, size, settings, clock)


class AnnealSampler(dimod.Sampler):
    """Simulated annealing on all cores, with the same reads for the same seed on any number.

    >>> bqm = dimod.BinaryQuadraticModel({"a": -1, "b": -1}, {("a", "b"): 3}, 0, "BINARY")
    >>> float(AnnealSampler().sample(bqm, num_reads=10, seed=1).first.energy)
    -1.0
    """

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {"num_reads": [], "num_sweeps": [], "seed": [], "threads": []}

    @property
    def properties(self) -> dict[str, Any]:
        return {}

    def sample(
        self,
        bqm: Any,
        num_reads: int = 1,
        num_sweeps: int = 1000,
        seed: int | None = None,
        threads: int | None = None,
    ) -> dimod.SampleSet:
        """Draw independent reads. Without a seed, each call draws its own."""
        seed = int(np.random.default_rng().integers(limits.SEED)) if seed is None else seed
        settings = Settings(
            limits.SECONDS, seed, reads=num_reads, sweeps=num_sweeps, threads=threads
        )
        states = np.concatenate([draw.states for draw in sample_bqm(bqm, settings.checked())])
        values = 2 * states - 1 if bqm.vartype is dimod.SPIN else states
        return dimod.SampleSet.from_samples_bqm((values, list(bqm.variables)), bqm)
