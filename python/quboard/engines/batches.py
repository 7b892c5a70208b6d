"""What the local samplers share: their effort, dimod's objects as arrays, and batches of reads."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from quboard import limits
from quboard.core.clock import Clock
from quboard.core.model import Array
from quboard.core.options import Options
from quboard.core.solver import Batch, Settings
from quboard.errors import SolverError

DEFAULT_SWEEPS = 1000
_BATCH_WORK = 2e8
"""Variables and couplers visited in a batch: a second or two, which is all that a kill loses."""
_LARGEST_BATCH = 1024


@dataclass(frozen=True)
class SweepOptions(Options):
    """The options of a sampler that anneals in software."""

    sweeps: int | None = None
    """How often a read tries to change each variable."""

    def __post_init__(self) -> None:
        if self.sweeps is not None:
            limits.whole_number("--sweeps", self.sweeps, 1, limits.SWEEPS)


def largest_batch(bqm: Any, sweeps: int) -> int:
    """How many reads of a model a batch may hold."""
    work = sweeps * (bqm.num_variables + bqm.num_interactions / 4 + 1)
    return int(np.clip(_BATCH_WORK / work, 1, _LARGEST_BATCH))


def batch_sizes(settings: Settings, most: int) -> Iterator[tuple[int, int]]:
    """Sizes that double until the reads are drawn or the time is up, each with a seed.

    Timing only cuts a batch that would pass the time limit, so a seed gives the same reads again.
    """
    clock, rng = Clock(settings.time_limit), np.random.default_rng(settings.seed)
    wanted, drawn = settings.reads or 1, 0
    while drawn < wanted and (clock.left or not drawn):
        size = min(wanted - drawn, max(1, drawn), most)
        if drawn and clock.spent:
            size = min(size, max(1, int(clock.left * drawn / clock.spent)))
        yield size, int(rng.integers(limits.SEED))
        drawn += size


def in_batches(draw: Callable[[int, int], Array], settings: Settings, most: int) -> Iterator[Batch]:
    """Call ``draw(reads, seed)`` for each batch, and time it."""
    for reads, seed in batch_sizes(settings, most):
        clock = Clock()
        states = draw(reads, seed)
        yield Batch(states, clock.spent)


def biases_and_couplers(bqm: Any) -> tuple[Array, sparse.csr_array]:
    """A dimod model's biases and its symmetric matrix of couplers, in its variable order."""
    biases, (first, second, values), _ = bqm.to_numpy_vectors(list(bqm.variables))
    upper = sparse.csr_array((values.astype(float), (first, second)), (len(biases),) * 2)
    return biases.astype(float), (upper + upper.T).tocsr()


def foreign_reads() -> SolverError:
    return SolverError("gave reads that are not states of the model. Try another solver.")


def states_of(sampleset: Any, bqm: Any) -> Array:
    """A dimod SampleSet as one line of 0s and 1s for each read, in the model's variable order."""
    if not all(variable in sampleset.variables for variable in bqm.variables):
        raise foreign_reads()
    columns = [sampleset.variables.index(variable) for variable in bqm.variables]
    states = (sampleset.record.sample[:, columns] > 0).astype(np.int8)
    return np.repeat(states, sampleset.record.num_occurrences, axis=0)
