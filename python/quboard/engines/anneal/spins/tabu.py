"""Tabu search: always take the best flip, but leave a spin alone for a while after its flip.

It crosses a penalty's barrier at the cheapest place, where annealing that is hot enough to cross
at all no longer feels the objective.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from quboard.engines.anneal.spins.batches import WORK_PER_CALL, Halted
from quboard.engines.anneal.spins.ising import Array, Graph, Ising
from quboard.engines.anneal.spins.vectors import VECTOR_BYTES, inlined, load, minimum, store
from quboard.engines.compiled import kernel

_LANES = VECTOR_BYTES // 8


class _Walk(NamedTuple):
    """Where the search stands."""

    state: Array
    local_fields: Array
    costs: Array
    """Half the rise in energy from each flip; infinite while tabu, and in the padding."""
    releases: Array
    """A ring with the spin that is freed at each of the coming moves, or -1."""
    best_state: Array
    height: Array
    """Half the energy above that of the best state."""
    scratch: Array


def move_work(ising: Ising) -> int:
    """The work of one move."""
    return 50 + ising.size // 5 + 2 * ising.couplers.nnz // ising.size


def tabu_walk(
    ising: Ising, start: Array, moves: int, random: np.random.Generator, halted: Halted
) -> Array:
    """The best state on a walk of this many moves."""
    size = ising.size
    local_fields = ising.local_fields(start)
    costs = np.full(_LANES * (size // _LANES + 1), np.inf)
    costs[:size] = -start * local_fields
    # The best tenure depends on the model, so each walk draws its own.
    shortest = random.integers(1, 2 + min(size // 8, 5 + size // 50))
    longest = shortest + min(10, 1 + size // 4)
    walk = _Walk(
        state=start.copy(),
        local_fields=local_fields,
        costs=costs,
        releases=np.full(1 << int(2 * longest).bit_length(), -1),
        best_state=start.copy(),
        height=np.zeros(1),
        scratch=np.empty(_LANES),
    )
    moves_per_call = 1 + WORK_PER_CALL // move_work(ising)
    for done in range(0, moves, moves_per_call):
        if halted():
            break
        count = min(moves_per_call, moves - done)
        tenures = random.integers(shortest, longest, count)
        _move(ising.graph, walk, done, tenures, random.integers(0, len(costs), count))
    return walk.best_state


@inlined
def _cheapest(costs: Array, scratch: Array, origin: int) -> int:
    """The spin of least cost. Of several, one that comes soon after the origin."""
    least = load(costs, 0)
    for start in range(_LANES, len(costs), _LANES):
        least = minimum(least, load(costs, start))
    store(scratch, 0, least)
    lane = origin % _LANES
    for step in range(_LANES):
        if scratch[(origin + step) % _LANES] < scratch[lane]:
            lane = (origin + step) % _LANES
    spin = origin - origin % _LANES + lane
    while costs[spin] != scratch[lane]:
        spin = spin + _LANES if spin + _LANES < len(costs) else lane
    return spin


@inlined
def _flip(graph: Graph, walk: _Walk, spin: int) -> None:
    state, local_fields, costs = walk.state, walk.local_fields, walk.costs
    state[spin] = -state[spin]
    step = 2.0 * state[spin]
    for coupler in range(graph.starts[spin], graph.starts[spin + 1]):
        neighbour = graph.neighbours[coupler]
        change = step * graph.weights[coupler]
        local_fields[neighbour] += change
        costs[neighbour] -= state[neighbour] * change


@inlined
def _forbid(walk: _Walk, spin: int, until: int) -> None:
    """Make a spin tabu until the first move from `until` on that frees no other."""
    ring = len(walk.releases) - 1
    while walk.releases[until & ring] >= 0:
        until += 1
    walk.releases[until & ring] = spin
    walk.costs[spin] = np.inf


@inlined
def _release(walk: _Walk, move: int) -> None:
    place = move & (len(walk.releases) - 1)
    spin = walk.releases[place]
    if spin >= 0:
        walk.releases[place] = -1
        walk.costs[spin] = -walk.state[spin] * walk.local_fields[spin]


@kernel
def _move(graph: Graph, walk: _Walk, first_move: int, tenures: Array, origins: Array) -> None:
    """Make one move for each tenure."""
    for step in range(len(tenures)):
        move = first_move + step
        _release(walk, move)
        spin = _cheapest(walk.costs, walk.scratch, origins[step])
        if walk.costs[spin] == np.inf:
            continue
        walk.height[0] += walk.costs[spin]
        _flip(graph, walk, spin)
        _forbid(walk, spin, move + 1 + tenures[step])
        if walk.height[0] < 0:
            walk.height[0] = 0
            for other in range(len(walk.state)):
                walk.best_state[other] = walk.state[other]
