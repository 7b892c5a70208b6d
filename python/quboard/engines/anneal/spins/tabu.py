"""Tabu search: always take the best flip, but leave a spin alone for a while after its flip.

It crosses a penalty's barrier at the cheapest place, where annealing that is hot enough to cross
at all no longer feels the objective. The walks are short, and each starts from a mix of two of the
best states so far.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal.spins.ising import Adjacency, Ising, random_states
from quboard.engines.anneal.spins.replicas import WORK_PER_CALL
from quboard.engines.anneal.spins.vectors import VECTOR_BYTES, load, minimum, store
from quboard.engines.compiled import copy_into, helper, kernel
from quboard.engines.streams import below, new_stream

_LANES = VECTOR_BYTES // 8
_LONGEST_TENURE = 40
_RING = 128
_MUTATIONS = 3


class Fourfold(NamedTuple):
    """Couplers of four spins. Spin i has starts[i]:starts[i + 1], each with three others."""

    starts: Array
    others: Array
    weights: Array

    def local_fields(self, state: Array) -> Array:
        own = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        return np.bincount(own, self.weights * state[self.others].prod(axis=1), len(state))


_NO_FOURFOLD = Fourfold(np.zeros(1, np.int64), np.zeros((0, 3), np.uint32), np.zeros(0))


class _TabuWalker(NamedTuple):
    """Where the search stands."""

    state: Array
    energy: Array
    """Half of it, less a constant."""
    local_fields: Array
    costs: Array
    """Half the rise in energy from each flip; infinite while tabu, and in the padding."""
    releases: Array
    """A ring with the spin that is freed at each of the coming moves, or -1."""
    best_state: Array
    stream: Array
    scratch: Array
    fourfold: Fourfold
    signs: Array
    """The state in floats."""
    changes: Array
    """Scratch for what a flip does to each cost through the fourfold couplers."""


def tabu_walks(
    ising: Ising,
    work: int,
    random: np.random.Generator,
    starts: Array | None = None,
    fourfold: Fourfold = _NO_FOURFOLD,
) -> Iterator[Array]:
    """Spend the work on walks, and yield the best state so far every few milliseconds.

    Args:
        ising: The model.
        work: How much to spend.
        random: The source of chance.
        starts: States for the population, the best first. Without them it starts at random.
        fourfold: Couplers of four spins, which add to the model's energy.
    """
    size = ising.size
    moves = max(300, size // 2)
    walk_work = moves * (40 + size // 6 + 2 * (ising.couplers.nnz + len(fourfold.weights)) // size)
    walks = 1 + work // walk_work
    # A small population would settle long before the work is spent.
    members = 2 + int(walks**0.5 / 4)
    population = random_states(random, members, size) if starts is None else starts[:members].copy()
    energies = np.full(len(population), np.inf)
    walk = _TabuWalker(
        state=population[0].copy(),
        energy=np.zeros(1),
        local_fields=np.empty(size),
        costs=np.full(_LANES * (size // _LANES + 1), np.inf),
        releases=np.empty(_RING, np.int64),
        best_state=population[0].copy(),
        stream=new_stream(random),
        scratch=np.empty(_LANES),
        fourfold=fourfold,
        signs=np.empty(size),
        changes=np.zeros(size),
    )
    walks_per_call = 1 + WORK_PER_CALL // walk_work
    for done in range(0, walks, walks_per_call):
        # The best tenure depends on the model, so each walk draws its own scale.
        scales = random.random(min(walks_per_call, walks - done))
        tenures = (3 * np.clip(size / 9, 1, _LONGEST_TENURE / 3) ** scales).astype(np.int64)
        by_pairs, by_fours = ising.local_fields(walk.state), fourfold.local_fields(walk.state)
        walk.local_fields[:], walk.signs[:] = by_pairs + by_fours, walk.state
        walk.energy[0] = (walk.state * ((by_pairs + ising.fields) / 4 + by_fours / 8)).sum()
        _evolve(ising.graph, walk, population, energies, tenures, moves)
        yield population[np.argmin(energies)].copy()


@helper
def _flip_in_fours(walk: _TabuWalker, spin: int) -> None:
    (starts, others, weights), signs, changes = walk.fourfold, walk.signs, walk.changes
    signs[spin] = -signs[spin]
    for coupler in range(np.uint64(starts[spin]), np.uint64(starts[spin + 1])):
        one, two, three = others[coupler, 0], others[coupler, 1], others[coupler, 2]
        term = weights[coupler] * signs[one] * (signs[two] * signs[three])
        changes[one] += term
        changes[two] += term
        changes[three] += term
    step = 2 * signs[spin]
    for other in range(len(signs)):
        walk.costs[other] -= step * changes[other]
        walk.local_fields[other] += step * changes[other] * signs[other]
        changes[other] = 0.0


@helper
def _flip(graph: Adjacency, walk: _TabuWalker, spin: int) -> None:
    state, local_fields, costs = walk.state, walk.local_fields, walk.costs
    walk.energy[0] -= state[spin] * local_fields[spin]
    state[spin] = -state[spin]
    step = 2.0 * state[spin]
    for coupler in range(graph.starts[spin], graph.starts[spin + 1]):
        neighbour = graph.neighbours[coupler]
        change = step * graph.weights[coupler]
        local_fields[neighbour] += change
        costs[neighbour] -= state[neighbour] * change
    if len(walk.fourfold.weights):
        _flip_in_fours(walk, spin)


@helper
def _go_to_child(graph: Adjacency, walk: _TabuWalker, mother: Array, father: Array) -> None:
    """Take each spin from either parent, and flip a few at random."""
    for spin in range(len(mother)):
        if walk.state[spin] != (mother[spin] if below(walk.stream, 2) else father[spin]):
            _flip(graph, walk, spin)
    for _ in range(_MUTATIONS):
        _flip(graph, walk, below(walk.stream, len(mother)))


@helper
def _free_all(walk: _TabuWalker) -> None:
    """Leave no spin tabu."""
    for place in range(_RING):
        walk.releases[place] = -1
    for spin in range(len(walk.state)):
        walk.costs[spin] = -walk.state[spin] * walk.local_fields[spin]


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
def _forbid(walk: _TabuWalker, spin: int, until: int) -> None:
    """Make a spin tabu until the first move from `until` on that frees no other."""
    while walk.releases[until % _RING] >= 0:
        until += 1
    walk.releases[until % _RING] = spin
    walk.costs[spin] = np.inf


@helper
def _release(walk: _TabuWalker, move: int) -> None:
    spin = walk.releases[move % _RING]
    if spin >= 0:
        walk.releases[move % _RING] = -1
        walk.costs[spin] = -walk.state[spin] * walk.local_fields[spin]


@helper
def _take_walk(graph: Adjacency, walk: _TabuWalker, longest_tenure: int, moves: int) -> float:
    """Make the moves, and keep the best state on the way. Returns half its energy."""
    _free_all(walk)
    least = walk.energy[0]
    at_best = True
    for move in range(moves):
        _release(walk, move)
        spin = _cheapest(walk.costs, walk.scratch, below(walk.stream, len(walk.costs)))
        if walk.costs[spin] == np.inf:
            continue
        energy = walk.energy[0] + walk.costs[spin]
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
    graph: Adjacency,
    walk: _TabuWalker,
    population: Array,
    energies: Array,
    tenures: Array,
    moves: int,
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
