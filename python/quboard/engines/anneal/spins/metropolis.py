"""Metropolis sweeps: vectorised across the reads of a sparse model, and along a dense one's rows.

A flip that raises the energy by 2c is taken with the chance exp(-2c / T). That is the chance that
c is below a threshold of T / 2 times an exponential variate, so the kernels compare c with
thresholds from a table and never call exp.
"""

from __future__ import annotations

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal.spins.ising import Adjacency
from quboard.engines.anneal.spins.vectors import (
    VECTOR_BYTES,
    Vector,
    broadcast,
    keep,
    lane_count,
    less,
    load,
    negate_outside,
    store,
    subtract,
    toggle,
)
from quboard.engines.compiled import helper, kernel
from quboard.engines.streams import advance

_TABLE_BITS = 13


def _exponential_variates() -> Array:
    """Evenly spaced quantiles, shuffled. The start repeats so that a vector fits at any place."""
    count = 2**_TABLE_BITS
    variates = np.random.default_rng(0).permutation(-np.log((np.arange(count) + 0.5) / count))
    return np.concatenate([variates, variates[:VECTOR_BYTES]]).astype(np.float32)


VARIATES = _exponential_variates()


@helper
def _place_in_table(random: np.uint64) -> np.uint64:
    return random >> np.uint64(64 - _TABLE_BITS)


@helper
def _tabulate(thresholds: Array, variates: Array, temperature: float, largest: float) -> None:
    """Fill the table of thresholds. Those of an integer type are rounded up."""
    if lane_count(thresholds) <= VECTOR_BYTES // 4:
        for place in range(len(thresholds)):
            thresholds[place] = variates[place] * (temperature / 2)
    else:
        scale, cap = np.float32(temperature / 2), np.float32(largest)
        for place in range(len(thresholds)):
            thresholds[place] = np.int32(np.ceil(min(variates[place] * scale, cap)))


@helper
def _local_fields(graph: Adjacency, down: Array, spin: int) -> Vector:
    """The field on one spin in every lane, summed afresh from its neighbours.

    The graph holds the field with all spins up, and what each neighbour takes off when down.
    """
    lanes = lane_count(down)
    fields = broadcast(graph.fields[spin])
    for coupler in range(graph.starts[spin], graph.starts[spin + 1]):
        neighbour_down = load(down, graph.neighbours[coupler] * lanes)
        fields = subtract(fields, keep(broadcast(graph.weights[coupler]), neighbour_down))
    return fields


@kernel
def sweep_lanes(
    graph: Adjacency,
    down: Array,
    first: int,
    last: int,
    temperatures: Array,
    variates: Array,
    thresholds: Array,
    largest: float,
    stream: Array,
) -> None:
    """Sweep the spins first:last once at each temperature, in every lane.

    `down` has a mask for each spin, of the lanes in which it is -1.
    """
    lanes = lane_count(down)
    random = stream[0]
    tabulated = -1.0
    for temperature in temperatures:
        if temperature != tabulated:
            _tabulate(thresholds, variates, temperature, largest)
            tabulated = temperature
        for spin in range(first, last):
            random = advance(random)
            is_down = load(down, spin * lanes)
            costs = negate_outside(_local_fields(graph, down, spin), is_down)
            flips = less(costs, load(thresholds, _place_in_table(random)))
            store(down, spin * lanes, toggle(is_down, flips))
    stream[0] = random


@kernel
def add_lane_energies(
    graph: Adjacency, own_fields: Array, down: Array, scratch: Array, energies: Array
) -> None:
    """Add each lane's energy, without the offset. `own_fields` is the model's h."""
    lanes = lane_count(down)
    for spin in range(len(own_fields)):
        is_down = load(down, spin * lanes)
        store(scratch, 0, negate_outside(_local_fields(graph, down, spin), is_down))
        store(scratch, lanes, negate_outside(broadcast(own_fields[spin]), is_down))
        # The local fields count each coupler twice but h once, so h is added again.
        for lane in range(lanes):
            energies[lane] -= (np.float64(scratch[lane]) + scratch[lanes + lane]) / 2


@kernel
def copy_lanes(down: Array, parents: Array, scratch: Array) -> None:
    """Give each lane the spins of its parent lane."""
    lanes = lane_count(down)
    for start in range(0, len(down), lanes):
        store(scratch, 0, load(down, start))
        for lane in range(lanes):
            down[np.uint64(start + lane)] = scratch[np.uint64(parents[lane])]


@helper
def _update_pulls(pulls: Array, row: Array, now_down: bool) -> None:
    # Two loops, since a product with the sign would be widened to 64 bits.
    if now_down:
        for other in range(len(pulls)):
            pulls[other] += row[other]
    else:
        for other in range(len(pulls)):
            pulls[other] -= row[other]


@kernel
def add_pulls(matrix: Array, down: Array, pulls: Array) -> None:
    """Add up, for each read and spin, the couplers to the spins that are down."""
    for spin in range(len(matrix)):
        for read in range(len(down)):
            if down[read, spin]:
                _update_pulls(pulls[read], matrix[spin], True)


@kernel
def sweep_dense(
    matrix: Array,
    all_up: Array,
    down: Array,
    pulls: Array,
    temperatures: Array,
    variates: Array,
    stream: Array,
) -> None:
    """Sweep each read once at each temperature. Only a flip costs a pass over a row.

    A spin's local field is the one with all spins up, less twice its pull.
    """
    random = stream[0]
    for temperature in temperatures:
        for spin in range(len(matrix)):
            # The reads take turns at each spin, so that its row is fetched from memory once.
            for read in range(len(down)):
                random = advance(random)
                field = all_up[spin] - 2 * pulls[read, spin]
                cost = field if down[read, spin] else -field
                if cost < variates[_place_in_table(random)] * (temperature / 2):
                    down[read, spin] = ~down[read, spin]
                    _update_pulls(pulls[read], matrix[spin], down[read, spin] != 0)
    stream[0] = random


@kernel
def sweep_single(
    graph: Adjacency,
    down: Array,
    local_fields: Array,
    temperatures: Array,
    variates: Array,
    stream: Array,
) -> None:
    """Sweep one read of a sparse model once at each temperature."""
    random = stream[0]
    for temperature in temperatures:
        for spin in range(len(down)):
            random = advance(random)
            sign = down[spin] | 1
            if -sign * local_fields[spin] < variates[_place_in_table(random)] * (temperature / 2):
                down[spin] = ~down[spin]
                for coupler in range(graph.starts[spin], graph.starts[spin + 1]):
                    local_fields[graph.neighbours[coupler]] -= 2 * sign * graph.weights[coupler]
    stream[0] = random
