"""The semidefinite bound of a large graph, without further inequalities."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from quboard.core.clock import Clock
from quboard.core.model import Array
from quboard.engines.exact_qubo.certificate import certified
from quboard.engines.exact_qubo.graph import EPSILON, Graph

_MOST_NODES = 6000
"""The certificate is a dense matrix, of 290 MB at this size. A larger graph is cut into blocks."""
_TOLERANCE = 4e-4
"""The share of the bound that the eigenvalue may cost. The shift adds half as much again."""
_STEPS = 40
_DENSE_SHARE = 0.1


def bounds(
    graph: Graph, known: Fraction, clock: Clock, random: np.random.Generator
) -> Iterator[Fraction]:
    """Proved bounds on the energy, each higher than the last, unless none would beat ``known``."""
    count, labels = math.ceil(graph.size / _MOST_NODES), np.zeros(graph.size, int)
    if count > 1:
        order = csgraph.reverse_cuthill_mckee(graph.matrix(graph.shares), symmetric_mode=True)
        labels[order] = np.arange(graph.size) * count // graph.size
    total = graph.trivial_bound
    for done, (_, block) in enumerate(graph.parts(labels)):
        if not clock.left:
            return
        # What the block must gain if all blocks gain alike.
        needed = block.trivial_bound + (known - total) / (count - done)
        bound = _bound(block, block.cutoff(needed), Clock(clock.left / 2), random)
        if bound == -math.inf:
            return
        total += max(block.proved(bound) - block.trivial_bound, Fraction())
        yield total


def _bound(graph: Graph, needed: float, clock: Clock, random: np.random.Generator) -> float:
    """A bound on the shares of a cut, which are half of all shares plus s'Cs / 4."""
    costs, half = -graph.matrix(graph.shares), math.fsum(graph.shares) / 2
    quick = costs.astype(np.float32)
    if costs.nnz > _DENSE_SHARE * graph.size**2:
        quick = quick.toarray()
    rank = int(np.clip(2 * math.sqrt(costs.nnz / graph.size) + 20, 24, 48))
    for rounds, duals in enumerate(_descent(quick, rank, random), 1):
        estimate = half + duals.sum() / 4
        if estimate <= needed:
            return -math.inf
        if rounds < 3 and clock.left:
            continue
        shift = _shortfall(quick, duals, random)
        allowed = _TOLERANCE * max(abs(estimate), abs(duals.sum()) / 4)
        if graph.size * shift / 4 <= allowed or rounds >= 25 or not clock.left:
            break
    proof = certified(costs.toarray, duals, 1.1 * shift + 2 * allowed / graph.size)
    if proof is None:
        return -math.inf
    return half + proof.bound / 4 - 2 * EPSILON * (abs(half) + abs(proof.bound))


def _descent(
    costs: Array | sparse.csr_array, rank: int, random: np.random.Generator
) -> Iterator[Array]:
    """Accelerated descent on <C, VV'> over rows of length 1. Every few steps it gives the duals."""
    vectors = _unit(random.standard_normal((costs.shape[0], rank), np.float32))
    pulls = costs @ vectors
    earlier, earlier_pulls, age, value = vectors, pulls, 0, math.inf
    # A row's own weight in a step. It grows if a step without momentum overshoots.
    inertia = 2 * np.linalg.norm(pulls, axis=1, keepdims=True) + np.float32(1e-12)
    while True:
        for _ in range(_STEPS):
            momentum = np.float32(age / (age + 3))
            ahead = inertia * vectors - pulls
            ahead += momentum * (ahead - inertia * earlier + earlier_pulls)
            earlier, earlier_pulls, vectors = vectors, pulls, _unit(ahead)
            pulls = costs @ vectors
            duals = np.einsum("ik,ik->i", pulls, vectors).astype(float)
            if duals.sum() > value + 1e-6 * abs(value):
                inertia, age = inertia * np.float32(1.3), -1
            age, value = age + 1, duals.sum()
        yield duals


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt(np.einsum("ik,ik->i", vectors, vectors))[:, None]


def _shortfall(costs: Array | sparse.csr_array, duals: Array, random: np.random.Generator) -> float:
    """About how far the least eigenvalue of C - Diag(duals) lies below zero."""
    # Lanczos's tolerance is relative to the eigenvalue, so that is moved away from zero.
    offset = float(np.abs(duals).mean())
    diagonal = offset - duals

    def times(vector: Array) -> Array:
        return costs @ vector.astype(np.float32) + diagonal * vector

    slack = linalg.LinearOperator(costs.shape, times, dtype=float)
    try:
        start = random.normal(size=len(duals))
        least = linalg.eigsh(slack, 1, which="SA", v0=start, ncv=40, maxiter=15, tol=3e-4)[0]
    except linalg.ArpackError:
        return 1e-3 * offset
    return max(0.0, offset - float(least[0]))
