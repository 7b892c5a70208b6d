"""Transforms to smaller models: loosely tied spins eliminated, or spins joined into clusters."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from quboard.core.model import Array
from quboard.core.transform import Keeps, Rewriting, Transform
from quboard.engines.anneal.spins.ising import Ising

# The states of three neighbours, up to a flip of all three.
_CORNERS = np.array([[1, 1, 1], [1, 1, -1], [1, -1, 1], [1, -1, -1]], dtype=np.float64)
_PAIRS = ((0, 1), (0, 2), (1, 2))
# A round costs a pass over the whole model, which fewer spins than this share do not repay.
_LEAST_SHARE = 0.01


@dataclass(frozen=True)
class _Round:
    """Spins that were eliminated together, each with its three neighbours at the time."""

    spins: Array
    neighbours: Array
    weights: Array


@dataclass(frozen=True)
class Elimination:
    """The Transform to a core whose every state has the energy of its best extension."""

    model: Ising
    kept: Array
    rounds: list[_Round]
    size: int
    name = "graph reduction"
    keeps: Keeps = "optimum"

    def forward(self, point: Array) -> Array:
        return point[self.kept]

    def back(self, point: Array) -> Array:
        """The state of the whole model, in which each eliminated spin opposes its field."""
        # The extra spin is the one that carries the fields.
        state = np.ones(self.size + 1, np.int8)
        state[self.kept] = point
        for step in reversed(self.rounds):
            local_fields = (step.weights * state[step.neighbours]).sum(axis=1)
            state[step.spins] = np.where(local_fields > 0, -1, 1)
        return state[:-1]


def eliminate(ising: Ising, halted: Callable[[], bool]) -> Elimination:
    """Remove spins with at most three neighbours, round after round. A field counts as one.

    At its best such a spin adds -|a s1 + b s2 + c s3|, which is a constant plus a coupler on each
    pair of its neighbours: the star-triangle transformation at zero temperature.
    """
    size, random = ising.size, np.random.default_rng(0)
    core, kept = ising, np.arange(size)
    rounds: list[_Round] = []
    while not halted():
        spins = _independent_loose_spins(core, random)
        if len(spins) <= _LEAST_SHARE * core.size:
            break
        step = _stars(core, spins)
        labels = np.append(kept, size)
        rounds.append(_Round(kept[spins], labels[step.neighbours], step.weights))
        core, kept = _without_stars(core, step), np.delete(kept, spins)
    return Elimination(model=core, kept=kept, rounds=rounds, size=size)


def _independent_loose_spins(ising: Ising, random: np.random.Generator) -> Array:
    """Spins with at most three neighbours, no two of them coupled."""
    degrees = np.diff(ising.couplers.indptr) + (ising.fields != 0)
    loose = np.flatnonzero(degrees <= 3)
    # Of two that are coupled, the one with fewer neighbours goes first. Chance settles ties.
    ranks = degrees[loose] * len(loose) + random.permutation(len(loose))
    among = ising.couplers[loose][:, loose].tocoo()
    return np.delete(loose, among.row[ranks[among.row] > ranks[among.col]])


def _stars(ising: Ising, spins: Array) -> _Round:
    """Each spin's three neighbours. A last spin, fixed at 1, carries the field and pads."""
    rows = ising.couplers[spins]
    used = np.arange(3) < np.diff(rows.indptr)[:, np.newaxis]
    neighbours = np.full(used.shape, ising.size, rows.indices.dtype)
    neighbours[used] = rows.indices
    weights = np.zeros(used.shape)
    weights[used] = rows.data
    weights[:, 2] += ising.fields[spins]
    return _Round(spins, neighbours, weights)


def _without_stars(ising: Ising, stars: _Round) -> Ising:
    """The model with a triangle in place of each star."""
    size = ising.size
    lowest = -np.abs(np.einsum("sn,cn->sc", stars.weights, _CORNERS))
    weights, ends, other_ends = [], [], []
    for first, second in _PAIRS:
        aligned = _CORNERS[:, first] == _CORNERS[:, second]
        weight = (lowest[:, aligned].sum(axis=1) - lowest[:, ~aligned].sum(axis=1)) / 4
        real = (stars.weights[:, first] != 0) & (stars.weights[:, second] != 0)
        weights.append(weight[real])
        ends.append(stars.neighbours[real, first])
        other_ends.append(stars.neighbours[real, second])
    places = np.concatenate(ends), np.concatenate(other_ends)
    added = sparse.csr_array((np.concatenate(weights), places), shape=(size + 1, size + 1))
    added = added + added.T
    rest = np.delete(np.arange(size), stars.spins)
    return Ising(
        fields=(ising.fields + added[[size]].toarray()[0, :size])[rest],
        couplers=ising.couplers[rest][:, rest] + added[rest][:, rest],
        offset=ising.offset + lowest.sum() / 4,
    )


def contract(ising: Ising, states: Array) -> Transform[Ising]:
    """Join coupled spins that keep their relative sign in all of up to 64 states.

    Each of the states, and every way of mixing their parts, is a state of the contracted model.
    It has a spin for each cluster: 1 leaves that as in the first state, and -1 flips it.
    """
    reference, couplers = states[0], ising.couplers
    patterns = np.zeros(ising.size, np.uint64)
    for state in states[1:]:
        patterns = 2 * patterns + (state != reference)
    degrees = np.diff(couplers.indptr)
    together = np.repeat(patterns, degrees) == patterns[couplers.indices]
    links = sparse.csr_array(
        (together, couplers.indices, couplers.indptr), couplers.shape, copy=True
    )
    links.eliminate_zeros()
    count, clusters = csgraph.connected_components(links, connection="strong")
    members = sparse.csr_array(
        (reference.astype(np.float64), clusters, np.arange(ising.size + 1)), (ising.size, count)
    )
    joined = sparse.csr_array(members.T @ (couplers @ members))
    # One triangle is mirrored, since sums in another order may round differently.
    upper = sparse.triu(joined, k=1, format="csr")
    core = Ising(
        fields=members.T @ ising.fields,
        couplers=sparse.csr_array(upper + upper.T),
        offset=ising.offset + joined.diagonal().sum() / 2,
    )

    def back(point: Array) -> Array:
        return reference * point[clusters]

    def forward(point: Array) -> Array | None:
        flips = np.empty(count, np.int8)
        flips[clusters] = reference * point
        return flips if np.array_equal(back(flips), point) else None

    return Rewriting("contraction", core, back, forward, keeps="some")
