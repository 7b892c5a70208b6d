"""Bound a dense node by the semidefinite relaxation with clique inequalities, and branch.

With spins s, the shares of a cut are half of all shares plus s'Cs / 4, where C is minus their
matrix. The relaxation puts any positive semidefinite X with a diagonal of 1 in the place of ss'.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from quboard.core.model import Array
from quboard.engines.exact_qubo.certificate import certified
from quboard.engines.exact_qubo.cliques import WIDEST, Cliques, violated
from quboard.engines.exact_qubo.graph import EPSILON, Merging
from quboard.engines.exact_qubo.lagrangian import REAL, Lagrangian, minimised
from quboard.engines.exact_qubo.node import Node, NodeContext
from quboard.engines.exact_qubo.reduction import Step

NAME = "semidefinite"

_PENALTY, _STEPS = 0.8, 20
"""A round minimises the Lagrangian roughly, then updates its multipliers and inequalities."""
_FINAL_PENALTY, _FINAL_STEPS, _FINAL_TRIES = 0.1, 60, 3
"""A bound needs the minimum itself, which is much easier to reach under a small penalty."""
_NEW_FOR_EACH_NODE = 2
_WINDOW, _HOPE, _ROOT_HOPE, _MOST_ROUNDS = 4, 4, 12, 200
"""A node is split when its gap is over _HOPE times what the last _WINDOW rounds gained."""
_FIRST_RANK, _LEAST_RANK, _LEAST_COLUMN = 32, 20, 0.1
_RESTART_SHARE = 0.9
"""Once forced pairs leave only this share of the nodes, the smaller graph takes over."""
_NARROW = 1.0
_SLOW_SIZE = 150
"""A larger root takes seconds, and proves a bound now and then on its way."""
_QUICK_SIZE = 400
"""Up to so many nodes, a bound takes no time to speak of, and is worth having after the limit."""


@dataclass(frozen=True, eq=False)
class SemidefiniteStart:
    """The rows of V, where X = VV', and the inequalities with their multipliers."""

    vectors: Array
    cliques: Cliques
    multipliers: Array

    def after(self, step: Step) -> SemidefiniteStart:
        """The start for the graph that a step makes. A merged inequality still has an odd sum."""
        labels, turns = step.labels, np.where(step.flips, -1, 1).astype(np.int8)
        present, first = np.unique(labels, return_index=True)
        vectors = (self.vectors * turns[:, None])[first[present >= 0]]
        members = np.where(self.cliques.signs, labels[self.cliques.members], 0).astype(np.int32)
        cliques = Cliques(members, self.cliques.signs * turns[self.cliques.members])
        whole = np.flatnonzero((members >= 0).all(axis=1))
        return SemidefiniteStart(vectors, cliques[whole], self.multipliers[whole])


@dataclass(frozen=True, eq=False)
class _Iterate:
    """X, the next multipliers, and what follows from them.

    Args:
        gram: X.
        multipliers: One for each inequality, and none negative.
        matrix: M, which is C less the inequalities' rows times their multipliers.
        duals: A guess at the multipliers of X's diagonal.
        estimate: The bound on the shares if the guess were right. It proves nothing.
    """

    gram: Array
    multipliers: Array
    matrix: Array
    duals: Array
    estimate: float


def split(node: Node, context: NodeContext) -> list[Node]:
    """The nodes that are left of this one: none, a smaller one, two halves, or else itself."""
    context.relaxations.add(NAME)
    relaxation = _SemidefiniteProgram(node, context)
    relaxation.tighten()
    node, start, forced = relaxation.node, relaxation.state, relaxation.forced
    if context.prunes(node) or forced is None:
        return []
    if relaxation.has_shrunk:
        return [_merged(node, forced, start, context)]
    if context.is_over:
        return [replace(node, start=start)]
    one, other = relaxation.pair_to_branch_on(forced.labels)
    likely_apart = relaxation.gram[one, other] < 0
    halves = []
    for apart in (not likely_apart, likely_apart):
        merging = forced.joining(one, other, apart)
        halves.append(replace(_merged(node, merging, start, context), depth=node.depth + 1))
    return halves


def _merged(node: Node, merging: Merging, start: SemidefiniteStart, context: NodeContext) -> Node:
    smaller = node.merged(merging, context.clock)
    for step in smaller.steps[len(node.steps) :]:
        start = start.after(step)
    return replace(smaller, start=start)


class _SemidefiniteProgram:
    """A node's relaxation. C is scaled so that its rows have a length of about 1."""

    def __init__(self, node: Node, context: NodeContext) -> None:
        self.node, self._context = node, context
        graph, self._size = node.graph, node.graph.size
        costs = -graph.matrix(graph.shares).toarray()
        length = math.sqrt((costs**2).sum() / self._size)
        # A power of two, which does not round.
        self._scale = 2.0 ** round(math.log2(length))
        self._costs, self._length = costs / self._scale, length / self._scale
        self._half = math.fsum(graph.shares) / 2
        self.forced: Merging | None = Merging(np.arange(self._size), np.zeros(self._size, bool))
        """What holds in every better state, or None if there is no such state."""
        self.state: SemidefiniteStart = node.start
        if node.start is None:
            vectors = context.random.normal(size=(self._size, _FIRST_RANK)) / math.sqrt(_FIRST_RANK)
            self.state = SemidefiniteStart(vectors, Cliques.none(), np.empty(0))

    @property
    def has_shrunk(self) -> bool:
        return self.forced is None or self.forced.size <= _RESTART_SHARE * self._size

    def tighten(self) -> None:
        """Add inequalities, round after round, for as long as that may prune the node."""
        context, estimates = self._context, [-math.inf] * _WINDOW
        hope = (_HOPE if self.node.depth else _ROOT_HOPE) * max(1, self._size / 100)
        # By how much the last proof fell short of its estimate, and when to try the next.
        doubt, next_try, pause = 0.0, 0, 1
        for rounds in range(1, _MOST_ROUNDS):
            if rounds % 4 == 0:
                self._round(self.gram)
                self._adapt_rank()
            latest = self._minimise(_PENALTY, 2 * _STEPS if doubt else _STEPS)
            estimates.append(latest.estimate)
            gap = context.cutoff(self.node) - latest.estimate
            is_close = -gap > max(estimates[-1] - estimates[-2], 0) or abs(gap) < doubt / 4
            has_stalled = gap > hope * (estimates[-1] - estimates[-1 - _WINDOW])
            if rounds >= next_try and (is_close or (has_stalled and self._is_narrow(gap))):
                doubt, next_try, pause = self._try_to_prune(), rounds + pause, min(2 * pause, 8)
            elif self._size > _SLOW_SIZE and not self.node.depth and rounds in (24, 96):
                self._prove(self._minimise(_FINAL_PENALTY, 2 * _FINAL_STEPS))
            if context.prunes(self.node) or self.has_shrunk:
                return
            if context.is_over or (has_stalled and gap > doubt / 4):
                break
            self._renew_inequalities(latest)
        if not context.is_over or self._size <= _QUICK_SIZE:
            self._round(latest.gram)
            self._prove(self._minimise(_FINAL_PENALTY, _FINAL_STEPS))

    def _is_narrow(self, gap: float) -> bool:
        """Whether a gap is so small that the certificate may force pairs of spins."""
        return 4 * gap < _NARROW * self._scale

    def _adapt_rank(self) -> None:
        """Keep a few columns to spare. With too few, the minimum over V is not that over X."""
        vectors = self.state.vectors
        squares, axes = np.linalg.eigh(vectors.T @ vectors)
        used = vectors @ axes[:, squares > _LEAST_COLUMN**2]
        shape = self._size, max(4 + -used.shape[1] % 4, _LEAST_RANK - used.shape[1])
        spare = self._context.random.normal(0, _LEAST_COLUMN / math.sqrt(4 * self._size), shape)
        self.state = replace(self.state, vectors=np.hstack([used, spare]))

    def _minimise(self, penalty: float, steps: int) -> _Iterate:
        """Move V. The multipliers of the state stay as they are."""
        size, state = self._size, self.state
        starts, entries, coefficients = state.cliques.rows(size)
        function = Lagrangian(
            self._costs.astype(REAL),
            starts,
            entries,
            coefficients.astype(REAL),
            state.multipliers,
            penalty * self._length,
        )
        vectors, self.gram, multipliers = minimised(function, state.vectors, steps)
        self.state = replace(state, vectors=vectors)
        amounts = coefficients * np.repeat(multipliers, np.diff(starts))
        pushes = np.bincount(entries, amounts, size * size).reshape(size, size)
        matrix = self._costs - (pushes + pushes.T) / 2
        duals = (matrix * self.gram).sum(axis=1)
        estimate = self._half + self._scale * (duals.sum() - multipliers.sum()) / 4
        return _Iterate(self.gram, multipliers, matrix, duals, float(estimate))

    def _try_to_prune(self) -> float:
        """Go towards the minimum and prove. Returns by how much that fell short of the estimate."""
        cutoff = self._context.cutoff(self.node)
        for _ in range(_FINAL_TRIES):
            final = self._minimise(_FINAL_PENALTY, _FINAL_STEPS)
            doubt = final.estimate - self._prove(final)
            is_far = doubt > 4 * (final.estimate - cutoff)
            if is_far or self._context.prunes(self.node) or self.has_shrunk:
                break
        return doubt

    def _prove(self, iterate: _Iterate) -> float:
        """Raise the node's bound. All states keep the rows, so s'Cs >= s'Ms - sum(multipliers)."""
        if not np.isfinite(iterate.duals).all():
            return -math.inf
        slack = iterate.matrix - np.diag(iterate.duals)
        least = linalg.eigh(slack, eigvals_only=True, subset_by_index=(0, 0))[0]
        proof = certified(iterate.matrix.copy, iterate.duals, -least * (1 + 1e-3) + 1e-7)
        if proof is None:
            return -math.inf
        form, paid = proof.bound, math.fsum(iterate.multipliers)
        # An entry of M is a sum of at most so many terms, and a row's sizes add up to its members.
        terms = WIDEST**2 * len(iterate.multipliers) + 8
        rounding = terms * EPSILON * (np.abs(self._costs).sum() + WIDEST * paid + abs(form))
        shares = float(self._half + self._scale * (form - paid - rounding) / 4)
        self.node = self.node.with_bound(shares)
        self._context.on_bound(self.node)
        cutoff = self._context.cutoff(self.node)
        gap = 4 * (cutoff - shares) / self._scale + rounding
        if gap > 0 and self._is_narrow(cutoff - shares):
            self._force_pairs(*(rise > gap for rise in proof.rises(iterate.matrix)))
        return shares

    def _force_pairs(self, never_equal: Array, never_apart: Array) -> None:
        apart, together = (np.argwhere(np.triu(never, 1)) for never in (never_equal, never_apart))
        first, second = np.vstack([apart, together]).T
        forced = Merging.of(self._size, first, second, np.arange(len(first)) < len(apart))
        if forced is None or (self.forced and forced.size < self.forced.size):
            self.forced = forced

    def _renew_inequalities(self, iterate: _Iterate) -> None:
        is_tight, most = iterate.multipliers > 0, _NEW_FOR_EACH_NODE * self._size
        cliques = self.state.cliques[is_tight]
        new = violated(iterate.gram, cliques, most, self._context.random)
        multipliers = np.append(iterate.multipliers[is_tight], np.zeros(len(new)))
        self.state = SemidefiniteStart(self.state.vectors, cliques + new, multipliers)

    def _round(self, gram: Array) -> None:
        """Offer the best of the cuts that some rows of V make as hyperplanes."""
        spins = np.where(gram[:64] < 0, -1.0, 1.0)
        forms = ((spins @ self._costs) * spins).sum(axis=1)
        self._context.offer(self.node, spins[forms.argmin()] < 0)

    def pair_to_branch_on(self, labels: Array) -> tuple[int, int]:
        """Two nodes of different labels that weigh much, lead many others, and are undecided."""
        weight = np.abs((self._costs * self.gram).sum(axis=1)) * (self.gram**2).sum(axis=1)
        scores = np.outer(weight, weight) * (1 - np.abs(self.gram))
        scores[np.equal.outer(labels, labels)] = -np.inf
        one, other = np.unravel_index(scores.argmax(), scores.shape)
        return int(one), int(other)
