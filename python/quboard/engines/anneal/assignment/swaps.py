"""Compiled tabu search and annealing over swaps of two facilities.

Both keep a table of what each facility would cost at each location with the others left in
place. It prices any swap at once, and a swap changes it by an outer product, which vectorises.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal.assignment.matrices import BLOCK, Matrices
from quboard.engines.compiled import helper, kernel
from quboard.engines.streams import accepts, below

_NEVER = np.iinfo(np.int32).max


class SwapWalker(NamedTuple):
    """One thread's permutation, and the tables that follow it."""

    places: Array
    best_places: Array
    costs: Array
    """The current cost and the best, both counted from that of the start."""
    placement: Array
    """The cost of each facility at each location."""
    changes: Array
    """For the tabu search, what swapping facilities i > j would add to the cost."""
    tabu_until: Array
    shifts: Array
    """Scratch rows: a swap's differences in flow, and in distance by facility and by location."""
    stream: Array

    @classmethod
    def of(cls, matrices: Matrices, seed: int) -> SwapWalker:
        """A walker that is ready for ``place``."""
        shape, kind = matrices.linear.shape, matrices.linear.dtype
        return cls(
            places=np.arange(shape[0], dtype=np.uint32),
            best_places=np.arange(shape[0], dtype=np.uint32),
            costs=np.zeros(2),
            placement=np.zeros(shape, kind),
            changes=np.zeros(shape, kind),
            tabu_until=np.zeros(shape, np.int32),
            shifts=np.zeros((3, shape[1]), kind),
            stream=np.array([seed], np.uint64),
        )


@helper
def _add_outer_product(table: Array, column: Array, row: Array) -> None:
    for i in range(table.shape[0]):
        factor = column[i]
        if factor != 0:
            for j in range(table.shape[1]):
                table[i, j] += factor * row[j]


@helper
def _swap_change(matrices: Matrices, walker: SwapWalker, i: int, j: int) -> Any:
    here, there, placement = walker.places[i], walker.places[j], walker.placement
    moved = placement[i, there] + placement[j, here] - placement[i, here] - placement[j, there]
    return moved + matrices.flow_both_ways[i, j] * matrices.distance_both_ways[here, there]


@helper
def _shift_layer(matrices: Matrices, walker: SwapWalker, layer: int, i: int, j: int) -> None:
    """Bring one layer's share of the placement costs up to date for a swap."""
    here, there, shifts = walker.places[i], walker.places[j], walker.shifts
    flows, distances = matrices.flows, matrices.distances
    for k in range(shifts.shape[1]):
        shifts[0, k] = flows[layer, i, k] - flows[layer, j, k]
        shifts[2, k] = distances[layer, there, k] - distances[layer, here, k]
    _add_outer_product(walker.placement, shifts[0], shifts[2])


@helper
def _exchange(walker: SwapWalker, i: int, j: int, change: float) -> None:
    places, costs = walker.places, walker.costs
    places[i], places[j] = places[j], places[i]
    costs[0] += change
    if costs[0] < costs[1]:
        costs[1] = costs[0]
        for k in range(len(places)):
            walker.best_places[k] = places[k]


@kernel
def place(matrices: Matrices, walker: SwapWalker) -> None:
    """Start afresh from ``walker.places``."""
    size, width = walker.placement.shape
    for i in range(size):
        walker.best_places[i] = walker.places[i]
        for j in range(width):
            walker.placement[i, j] = matrices.linear[i, j]
            walker.tabu_until[i, j] = 0 if j < i else _NEVER
    for layer in range(len(matrices.flows)):
        for i in range(size):
            _add_outer_product(
                walker.placement,
                matrices.flows[layer, i],
                matrices.distances[layer, walker.places[i]],
            )
    for i in range(size):
        for j in range(i):
            walker.changes[i, j] = _swap_change(matrices, walker, i, j)
    walker.costs[0] = walker.costs[1] = 0.0


@helper
def _padded_length(i: int) -> int:
    return (i + BLOCK - 1) & -BLOCK


@helper
def _shift_changes(walker: SwapWalker) -> None:
    """Correct the price of every swap that shares no facility with the one being made."""
    changes, flow, distance = walker.changes, walker.shifts[0], walker.shifts[1]
    for i in range(len(changes)):
        distance[i] = walker.shifts[2, walker.places[i]]
    for i in range(1, len(changes)):
        own_flow, own_distance = flow[i], distance[i]
        for j in range(_padded_length(i)):
            changes[i, j] -= (own_flow - flow[j]) * (own_distance - distance[j])


@helper
def _reprice_facility(matrices: Matrices, walker: SwapWalker, i: int) -> None:
    for j in range(i):
        walker.changes[i, j] = _swap_change(matrices, walker, i, j)
    for j in range(i + 1, len(walker.places)):
        walker.changes[j, i] = _swap_change(matrices, walker, i, j)


@helper
def _best_swap(walker: SwapWalker, now: int) -> tuple[int, int]:
    """The cheapest swap that is not tabu, or (0, 0) if all are."""
    changes, tabu_until = walker.changes, walker.tabu_until
    narrow, clock = changes.dtype.type, np.int32(now)
    least, first, second = narrow(0), 0, 0
    for i in range(1, len(changes)):
        # Few rows hold a better swap, and this test for one vectorises.
        better = np.int32(first == 0)
        for j in range(_padded_length(i)):
            better = np.int32(better | ((changes[i, j] < least) & (tabu_until[i, j] <= clock)))
        if better:
            for j in range(i):
                if (changes[i, j] < least or first == 0) and tabu_until[i, j] <= clock:
                    least, first, second = changes[i, j], i, j
    return first, second


@kernel
def tabu_search(matrices: Matrices, walker: SwapWalker, first: int, last: int, tenure: int) -> None:
    """Make steps ``first`` to ``last``. A swap is then tabu for up to ``tenure`` steps."""
    for now in range(first, last):
        i, j = _best_swap(walker, now)
        if i == j:
            continue
        change = walker.changes[i, j]
        for layer in range(len(matrices.flows)):
            _shift_layer(matrices, walker, layer, i, j)
            _shift_changes(walker)
        _exchange(walker, i, j, change)
        _reprice_facility(matrices, walker, i)
        _reprice_facility(matrices, walker, j)
        walker.tabu_until[i, j] = now + 2 + below(walker.stream, tenure)


@kernel
def anneal(matrices: Matrices, walker: SwapWalker, temperatures: Array) -> int:
    """Try every swap once at each temperature. Returns how many were made."""
    made = 0
    for temperature in temperatures:
        for i in range(1, len(walker.places)):
            for j in range(i):
                change = _swap_change(matrices, walker, i, j)
                if change != 0 and accepts(walker.stream, change, temperature):
                    for layer in range(len(matrices.flows)):
                        _shift_layer(matrices, walker, layer, i, j)
                    _exchange(walker, i, j, change)
                    made += 1
    return made
