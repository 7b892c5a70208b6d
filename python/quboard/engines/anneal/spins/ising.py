"""The Ising model as arrays, with its exact energy and descent to a local minimum."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from quboard.core.exact import are_whole
from quboard.core.model import Array
from quboard.core.objective import Objective
from quboard.core.units import common_unit
from quboard.engines.compiled import kernel
from quboard.errors import InputError

# Rounding can make a cycle of flips look downhill all the way round.
MOST_DESCENT_SWEEPS = 100


class Adjacency(NamedTuple):
    """Fields and couplers as kernels take them. Spin i has the couplers starts[i]:starts[i + 1]."""

    starts: Array
    neighbours: Array
    weights: Array
    fields: Array


@dataclass(frozen=True, eq=False)
class Ising:
    """The energy offset + h·s + the sum over i < j of J[i, j] s[i] s[j], for spins of ±1.

    Args:
        fields: h, as float64.
        couplers: J, symmetric and with a zero diagonal.
        offset: The constant.
    """

    fields: Array
    couplers: sparse.csr_array
    offset: float = 0.0

    def __post_init__(self) -> None:
        if self.couplers.shape != (self.size, self.size):
            raise InputError(
                f"The couplers have the shape {self.couplers.shape} and the fields "
                f"{self.fields.shape}. Give one row and one column for each field."
            )
        # SciPy would otherwise sort the entries at some later step, under a running kernel.
        self.couplers.sum_duplicates()
        with np.errstate(over="ignore"):
            span = 4 * (np.abs(self.fields).sum() + np.abs(self.couplers.data).sum())
        if not np.isfinite(span) or not np.isfinite(self.offset):
            raise InputError(
                "A coefficient is not finite, or their sum overflows. "
                "Give finite coefficients that add up to less than 1e307."
            )

    @classmethod
    def from_qubo(cls, linear: Array, upper: Any, offset: float = 0.0) -> Ising:
        """The model with the energies of offset + linear·x + x'·upper·x, where x = (s + 1) / 2.

        Args:
            linear: The coefficient of each variable.
            upper: A sparse, strictly upper triangular matrix with the coefficient of each pair.
            offset: The constant.
        """
        halves = np.asarray(linear, dtype=np.float64) / 2
        quarters = sparse.csr_array(upper, dtype=np.float64) / 4
        couplers = sparse.csr_array(quarters + quarters.T)
        return cls(
            fields=halves + couplers.sum(axis=1),
            couplers=couplers,
            offset=float(offset + halves.sum() + quarters.data.sum()),
        )

    @classmethod
    def of(cls, objective: Objective) -> Ising:
        """The model for an objective over binaries, less its constant."""
        size, first, second = len(objective.linear), objective.first, objective.second
        squares = first == second
        linear = objective.linear + np.bincount(first[squares], objective.products[squares], size)
        products = np.where(squares, 0.0, objective.products)
        upper = sparse.csr_array((products, (first, second)), (size, size))
        upper.eliminate_zeros()
        return cls.from_qubo(linear, upper)

    @property
    def size(self) -> int:
        """The number of spins."""
        return len(self.fields)

    @cached_property
    def strengths(self) -> Array:
        """The strongest field that each spin can feel."""
        return np.abs(self.fields) + abs(self.couplers) @ np.ones(self.size)

    @cached_property
    def rounding(self) -> float:
        """About how far rounding can move an energy."""
        return float(1e-15 * (abs(self.offset) + self.strengths.sum()))

    @property
    def _field_noise(self) -> Array:
        """The rounding in a field that was summed from a QUBO's or a cut's coefficients."""
        terms = 1 + np.diff(self.couplers.indptr)
        return 4 * np.finfo(float).eps * np.sqrt(terms) * self.strengths

    @cached_property
    def unit(self) -> float | None:
        """The number of which all coefficients are whole multiples, if there is one."""
        if not self.couplers.data.any():
            return common_unit(self.fields)
        of_couplers = common_unit(self.couplers.data)
        if of_couplers is None:
            return None
        return common_unit(np.append(self.fields, of_couplers), np.append(self._field_noise, 0))

    @cached_property
    def normalised(self) -> tuple[Ising, float]:
        """The model without its offset and its rounding, and what a unit of its energy is worth.

        It is in whole numbers if it can be, and then the same at every scale.
        """
        unit, couplers = self.unit, self.couplers
        if unit is None:
            fields = self.fields
            if not are_whole(4 * fields):
                fields = np.where(np.abs(fields) > self._field_noise, fields, 0.0)
            return Ising(fields, couplers), 1.0
        counts = couplers.data / unit
        whole = (np.rint(counts, out=counts), couplers.indices, couplers.indptr)
        return Ising(np.rint(self.fields / unit), sparse.csr_array(whole, couplers.shape)), unit

    @cached_property
    def graph(self) -> Adjacency:
        """The arrays in one set of types, so that each kernel is compiled once."""
        return Adjacency(
            # Unsigned indices spare Numba its test for counting from the end.
            starts=self.couplers.indptr.astype(np.uint64),
            neighbours=np.require(self.couplers.indices, np.int32, ["C", "W"]).view(np.uint32),
            weights=np.require(self.couplers.data, np.float64, ["C", "W"]),
            fields=np.require(self.fields, np.float64, ["C", "W"]),
        )

    def local_fields(self, state: Array) -> Array:
        """The field on each spin, from h and from its neighbours in a state."""
        return self.fields + self.couplers @ state.astype(np.float64)

    def energy(self, state: Array) -> float:
        """The energy of a state of ±1."""
        return float(self.offset + (state * (self.local_fields(state) + self.fields)).sum() / 2)

    def descend(self, state: Array) -> Array:
        """The local minimum that flips of single spins reach from a state."""
        state = state.astype(np.int8)
        local_fields = self.local_fields(state)
        for _ in range(MOST_DESCENT_SWEEPS):
            if not _flip_downhill(self.graph, state, local_fields):
                break
        return state


def random_states(random: np.random.Generator, *shape: int) -> Array:
    """Spins that are 1 or -1 with equal chance."""
    count = int(np.prod(shape))
    bits = np.unpackbits(np.frombuffer(random.bytes(count // 8 + 1), np.uint8), count=count)
    spins = bits.view(np.int8).reshape(shape)
    spins *= 2
    spins -= 1
    return spins


@kernel
def _flip_downhill(graph: Adjacency, state: Array, local_fields: Array) -> bool:
    """One sweep that flips each spin whose flip lowers the energy. Tells whether any did."""
    flipped = False
    for spin in range(len(state)):
        if state[spin] * local_fields[spin] > 0:
            flipped = True
            state[spin] = -state[spin]
            step = 2.0 * state[spin]
            for coupler in range(graph.starts[spin], graph.starts[spin + 1]):
                local_fields[graph.neighbours[coupler]] += step * graph.weights[coupler]
    return flipped
