"""Tabu search: always take the best flip, but leave a spin alone for a while after its flip.

It crosses a penalty's barrier at the cheapest place, where annealing that is hot enough to cross
at all no longer feels the objective. The walks are short, and each starts from a mix of two of the
best states so far.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from quboard.engines.anneal.spins.ising import Array, Graph, Ising, random_states
from quboard.engines.anneal.spins.replicas import WORK_PER_CALL
from quboard.engines.anneal.spins.vectors import VECTOR_BYTES, load, minimum, store
from quboard.engines.compiled import copy_into, helper, kernel
from quboard.engines.streams import below, new_stream

_LANES = VECTOR_BYTES // 8
_LONGEST_TENURE = 40
_RING = 128
_MUTATIONS = 3


class _Walk(NamedTuple):
    """Where the search stands."""

    state: Array
    local_fields: Array
    costs: Array
    """Half the rise in energy from each flip; infinite while tabu, and in the padding."""
    releases: Array
    """A ring with the spin that is freed at each of the coming moves, or -1."""
    best_state: Array
    stream: Array
    scratch: Array


def tabu_walks(
    ising: Ising, work: int, random: np.random.Generator, starts: Array | None = None
) -> Iterator[Array]:
    """Spend the work on walks, and yield the best state so far every few milliseconds.

    Args:
        ising: The model.
        work: How much to spend.
        random: The source of chance.
        starts: States for the population, the best first. Without them it starts at random.
    """
    size = ising.size
    moves = max(300, size // 2)
    walk_work = moves * (40 + size // 6 + 2 * ising.couplers.nnz // size)
    walks = 1 + work // walk_work
    # A small population would settle long before the work is spent.
    members = 2 + int(walks**0.5 / 4)
    population = random_states(random, members, size) if starts is None else starts[:members].copy()
    energies = np.full(len(population), np.inf)
    walk = _Walk(
        state=population[0].copy(),
        local_fields=np.empty(size),
        costs=np.full(_LANES * (size // _LANES + 1), np.inf),
        releases=np.empty(_RING, np.int64),
        best_state=population[0].copy(),
        stream=new_stream(random),
        scratch=np.empty(_LANES),
    )
    walks_per_call = 1 + WORK_PER_CALL // walk_work
    for done in range(0, walks, walks_per_call):
        # The best tenure depends on the model, so each walk draws its own scale.
        scales = random.random(min(walks_per_call, walks - done))
        tenures = (3 * np.clip(size / 9, 1, _LONGEST_TENURE / 3) ** scales).astype(np.int64)
        walk.local_fields[:] = ising.local_fields(walk.state)
        _evolve(ising.graph, walk, population, energies, tenures, moves)
        yield population[np.argmin(energies)].copy()


@helper
def _flip(graph: Graph, walk: _Walk, spin: int) -> None:
    state, local_fields, costs = walk.state, walk.local_fields, walk.costs
    state[spin] = -state[spin]
    step = 2.0 * state[spin]
    for coupler in range(graph.starts[spin], graph.starts[spin + 1]):
        neighbour = graph.neighbours[coupler]
        change = step * graph.weights[coupler]
        local_fields[neighbour] += change
        costs[neighbour] -= state[neighbour] * change


@helper
def _go_to_child(graph: Graph, walk: _Walk, mother: Array, father: Array) -> None:
    """Take each spin from either parent, and flip a few at random."""
    for spin in range(len(mother)):
        if walk.state[spin] != (mother[spin] if below(walk.stream, 2) else father[spin]):
            _flip(graph, walk, spin)
    for _ in range(_MUTATIONS):
        _flip(graph, walk, below(walk.stream, len(mother)))


@helper
def _free_all(graph: Graph, walk: _Walk) -> float:
    """Leave no spin tabu. Returns half the energy, without the offset."""
    for place in range(_RING):
        walk.releases[place] = -1
    energy = 0.0
    for spin in range(len(walk.state)):
        walk.costs[spin] = -walk.state[spin] * walk.local_fields[spin]
        energy += walk.state[spin] * (walk.local_fields[spin] + graph.fields[spin]) / 4
    return energy


@helper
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


@helper
def _forbid(walk: _Walk, spin: int, until: int) -> None:
    """Make a spin tabu until the first move from `until` on that frees no other."""
    while walk.releases[until % _RING] >= 0:
        until += 1
    walk.releases[until % _RING] = spin
    walk.costs[spin] = np.inf


@helper
def _release(walk: _Walk, move: int) -> None:
    spin = walk.releases[move % _RING]
    if spin >= 0:
        walk.releases[move % _RING] = -1
        walk.costs[spin] = -walk.state[spin] * walk.local_fields[spin]


@helper
def _take_walk(graph: Graph, walk: _Walk, longest_tenure: int, moves: int) -> float:
    """Make the moves, and keep the best state on the way. Returns half its energy."""
    energy = least = _free_all(graph, walk)
    at_best = True
    for move in range(moves):
        _release(walk, move)
        spin = _cheapest(walk.costs, walk.scratch, below(walk.stream, len(walk.costs)))
        if walk.costs[spin] == np.inf:
            continue
        energy += walk.costs[spin]
        # A best state is copied only on leaving it, which spares a copy for each step downhill.
        if at_best and energy >= least:
            copy_into(walk.state, walk.best_state)
        at_best, least = energy < least, min(energy, least)
        _flip(graph, walk, spin)
        _forbid(walk, spin, move + 2 + below(walk.stream, longest_tenure))
    if at_best:
        copy_into(walk.state, walk.best_state)
    return least


@helper
def _is_among(state: Array, population: Array) -> bool:
    for member in range(len(population)):
        spin = 0
        while spin < len(state) and population[member, spin] == state[spin]:
            spin += 1
        if spin == len(state):
            return True
    return False


@helper
def _worst(energies: Array) -> int:
    worst = 0
    for member in range(len(energies)):
        if energies[member] > energies[worst]:
            worst = member
    return worst


@kernel
def _evolve(
    graph: Graph, walk: _Walk, population: Array, energies: Array, tenures: Array, moves: int
) -> None:
    """Take a walk for each tenure. Its best state, if new, may replace the population's worst."""
    for longest_tenure in tenures:
        worst = mother = father = _worst(energies)
        # Each first state gets a walk of its own before any are mixed.
        if energies[worst] < np.inf:
            mother, father = below(walk.stream, len(energies)), below(walk.stream, len(energies))
        _go_to_child(graph, walk, population[mother], population[father])
        energy = _take_walk(graph, walk, longest_tenure, moves)
        is_new = energies[worst] == np.inf or not _is_among(walk.best_state, population)
        if is_new and energy <= energies[worst]:
            copy_into(walk.best_state, population[worst])
            energies[worst] = energy
