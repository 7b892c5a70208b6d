"""Replicas: reads that anneal together, in the layout that suits the model."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse

from quboard.core.model import Array
from quboard.engines.anneal.spins import metropolis
from quboard.engines.anneal.spins.ising import (
    MOST_DESCENT_SWEEPS,
    Adjacency,
    Ising,
    random_states,
)
from quboard.engines.anneal.spins.precision import narrowest
from quboard.engines.anneal.spins.temperatures import Temperatures, freezing_range
from quboard.engines.anneal.spins.vectors import VECTOR_BYTES
from quboard.engines.streams import new_stream

LANES = VECTOR_BYTES
"""The most replicas that anneal together. Every other width divides it."""

# Work is counted, not timed, so that a seed decides the result. A unit is about a nanosecond.
WORK_PER_CALL = 3_000_000
_DENSE_SHARE = 0.2
_DENSE_DEGREE = 100

Halted = Callable[[], bool]


class Annealer:
    """A model made ready for annealing. Its replicas share its arrays, also between threads.

    Args:
        ising: The model.
        temperatures: The range of temperatures, if it is not to be fitted to the model.
    """

    def __init__(self, ising: Ising, temperatures: Temperatures | None = None) -> None:
        self.ising = ising
        self.temperatures = temperatures or freezing_range(ising)
        self.precision = narrowest(ising, self.temperatures.cold)
        self.fields = self.precision.convert(ising.fields)
        self.all_up = self.precision.convert(ising.local_fields(np.ones(ising.size)))
        size, couplers, itemsize = ising.size, ising.couplers.nnz, self.precision.dtype.itemsize
        self.is_dense = couplers > size * max(_DENSE_DEGREE, _DENSE_SHARE * size)
        # The fewest replicas at a time, and the work of sweeping that many once.
        if self.is_dense:
            self.width = 1
            self.sweep_work = size * (4 + size * itemsize // 400)
        else:
            self.width = VECTOR_BYTES // itemsize
            self.sweep_work = 1 + 6 * size + couplers

    def replicas(self, random: np.random.Generator, states: Array) -> Replicas:
        """Replicas that start from the states: `width` of them, or any number if dense."""
        layout = DenseReplicas if self.is_dense else LaneReplicas
        return layout(self, random, states)

    def random_replicas(self, random: np.random.Generator, dense_reads: int = 1) -> Replicas:
        """Replicas that start at random: `width` of them, or `dense_reads` if dense."""
        reads = dense_reads if self.is_dense else self.width
        return self.replicas(random, random_states(random, self.ising.size, reads).T)

    @cached_property
    def lane_graph(self) -> Adjacency:
        """The field on each spin with all spins up, and twice each coupler."""
        graph = self.ising.graph
        # Twice an integer may wrap around, but the sums that it enters wrap back.
        weights = 2 * self.precision.convert(graph.weights)
        return graph._replace(weights=weights, fields=self.all_up)

    @cached_property
    def matrix(self) -> Array:
        """All couplers, in bytes if they fit, since memory sets the pace of a dense sweep."""
        couplers = self.ising.couplers
        weights = self.precision.convert(couplers.data)
        if self.precision.is_exact and np.abs(weights).max() <= np.iinfo(np.int8).max:
            weights = weights.astype(np.int8)
        narrow = sparse.csr_array((weights, couplers.indices, couplers.indptr), couplers.shape)
        return narrow.toarray()


class Replicas(ABC):
    """Reads of one model, with a stream of random numbers of their own."""

    down: Array
    """-1 where a spin is down, and 0 where it is up."""

    def __init__(self, annealer: Annealer, random: np.random.Generator, sweep_work: int) -> None:
        self.annealer = annealer
        self.sweep_work = sweep_work
        self.stream = new_stream(random)

    def anneal(self, temperatures: Array, sweeps: int, halted: Halted) -> bool:
        """Spread the sweeps evenly over the temperatures. Tells whether all were made."""
        precision = self.annealer.precision
        with np.errstate(over="ignore"):
            scaled = np.minimum(temperatures / precision.unit, 1e30)
        sweeps_per_call = math.ceil(WORK_PER_CALL / self.sweep_work)
        for done in range(0, sweeps, sweeps_per_call):
            numbers = np.arange(done, min(done + sweeps_per_call, sweeps))
            if halted() or not self._sweep(scaled[numbers * len(scaled) // sweeps], halted):
                return False
        return True

    def descend(self, halted: Halted) -> bool:
        """Take every read down to a local minimum. Tells whether there was time."""
        for _ in range(MOST_DESCENT_SWEEPS):
            before = self.down.copy()
            if halted() or not self._sweep(np.zeros(1), halted):
                return False
            if np.array_equal(before, self.down):
                break
        return True

    @abstractmethod
    def states(self, reads: Array | slice) -> Array:
        """The chosen reads as rows of ±1."""

    @abstractmethod
    def energies(self) -> Array:
        """The energy of each read, as exact as the annealer's precision."""

    @abstractmethod
    def resample(self, parents: Array) -> None:
        """Replace each read by a copy of its parent."""

    @abstractmethod
    def _sweep(self, temperatures: Array, halted: Halted) -> bool:
        """Sweep once at each temperature. Tells whether all sweeps were made."""


class LaneReplicas(Replicas):
    """As many reads as fill a vector. One pass over the couplers serves them all."""

    def __init__(self, annealer: Annealer, random: np.random.Generator, states: Array) -> None:
        super().__init__(annealer, random, annealer.sweep_work)
        size, dtype = annealer.ising.size, annealer.precision.dtype
        self.thresholds = np.empty(len(metropolis.VARIATES), dtype)
        self.down = _aligned(size * VECTOR_BYTES).view(f"i{dtype.itemsize}")
        self.by_spin = self.down.reshape(size, annealer.width)
        # The sign bit, spread over the whole lane.
        np.right_shift(states.T, 7, out=self.by_spin)

    def states(self, reads: Array | slice) -> Array:
        return np.ascontiguousarray(self.by_spin[:, reads].T, dtype=np.int8) | 1

    def energies(self) -> Array:
        annealer = self.annealer
        energies = np.zeros(annealer.width)
        scratch = np.empty(2 * annealer.width, annealer.precision.dtype)
        metropolis.add_lane_energies(
            annealer.lane_graph, annealer.fields, self.down, scratch, energies
        )
        return annealer.ising.offset + annealer.precision.unit * energies

    def resample(self, parents: Array) -> None:
        metropolis.copy_lanes(self.down, parents, np.empty(len(parents), self.down.dtype))

    def _sweep(self, temperatures: Array, halted: Halted) -> bool:
        annealer = self.annealer
        size = annealer.ising.size
        # A model that takes several calls for a sweep is given one temperature at a time.
        parts = math.ceil(self.sweep_work / WORK_PER_CALL)
        for part in range(parts):
            if part > 0 and halted():
                return False
            metropolis.sweep_lanes(
                annealer.lane_graph,
                self.down,
                size * part // parts,
                size * (part + 1) // parts,
                temperatures,
                metropolis.VARIATES,
                self.thresholds,
                annealer.precision.largest,
                self.stream,
            )
        return True


class DenseReplicas(Replicas):
    """Reads that keep their local fields, and use the vector units along the matrix's rows."""

    pulls: Array
    """For each read and spin, the sum of its couplers to the spins that are down."""

    def __init__(self, annealer: Annealer, random: np.random.Generator, states: Array) -> None:
        super().__init__(annealer, random, annealer.sweep_work * len(states))
        self.down = np.ascontiguousarray(states >> 7)
        self._sum_pulls()

    def states(self, reads: Array | slice) -> Array:
        return self.down[reads] | 1

    def energies(self) -> Array:
        annealer = self.annealer
        local_fields = annealer.all_up - 2 * self.pulls.astype(np.float64)
        twice = ((self.down | 1) * (local_fields + annealer.fields)).sum(axis=1)
        return annealer.ising.offset + annealer.precision.unit * twice / 2

    def resample(self, parents: Array) -> None:
        self.down, self.pulls = self.down[parents], self.pulls[parents]

    def _sum_pulls(self) -> None:
        self.pulls = np.zeros(self.down.shape, self.annealer.precision.dtype)
        metropolis.add_pulls(self.annealer.matrix, self.down, self.pulls)
        self.sweeps_since_sum = 0

    def _sweep(self, temperatures: Array, halted: Halted) -> bool:
        annealer = self.annealer
        # Each flip leaves a rounding error in pulls that are floats.
        if self.sweeps_since_sum > 500 and not annealer.precision.is_exact:
            self._sum_pulls()
        self.sweeps_since_sum += len(temperatures)
        metropolis.sweep_dense(
            annealer.matrix,
            annealer.all_up,
            self.down,
            self.pulls,
            temperatures,
            metropolis.VARIATES,
            self.stream,
        )
        return True


class SingleReplica(Replicas):
    """One read of a sparse model, which keeps its local fields.

    On a large model it stays in the cache, and gets many times the sweeps that a full vector gets.
    """

    def __init__(self, annealer: Annealer, random: np.random.Generator) -> None:
        ising = annealer.ising
        super().__init__(annealer, random, 5 * ising.size + ising.couplers.nnz // 4)
        state = random_states(random, ising.size)
        self.down = state >> 7
        self.local_fields = ising.local_fields(state)

    def states(self, reads: Array | slice) -> Array:
        return self.down[np.newaxis][reads] | 1

    def energies(self) -> Array:
        ising = self.annealer.ising
        twice = ((self.down | 1) * (self.local_fields + ising.fields)).sum()
        return np.array([ising.offset + twice / 2])

    def resample(self, parents: Array) -> None:
        """A single read is its own parent."""

    def _sweep(self, temperatures: Array, halted: Halted) -> bool:
        metropolis.sweep_single(
            self.annealer.ising.graph,
            self.down,
            self.local_fields,
            temperatures * self.annealer.precision.unit,
            metropolis.VARIATES,
            self.stream,
        )
        return True


def _aligned(size: int) -> Array:
    """Bytes in which no vector straddles two cache lines."""
    memory = np.empty(size + VECTOR_BYTES, np.int8)
    start = -memory.ctypes.data % VECTOR_BYTES
    return memory[start : start + size]
