"""Bound a sparse node by the linear relaxation with cycle inequalities, and branch on an edge.

HiGHS only proposes multipliers. For any y >= 0 on rows Ax <= b, the shares c'x of a cut are at
least (c + A'y)'x - b'y, and each edge's term in that is least at one of its bounds.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import highspy
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from quboard.core.model import Array
from quboard.engines.exact_qubo.cycles import Separator, limits
from quboard.engines.exact_qubo.graph import EPSILON, Merging
from quboard.engines.exact_qubo.node import Node, NodeContext

NAME = "odd cycles"

_COST_SCALE = 4096.0
"""HiGHS's tolerances are absolute, and must not hide the light edges."""
_IDLE_ROUNDS = 2
"""A row is dropped after it has been slack for so many rounds."""
_ROOT_RESTART_SHARE, _RESTART_SHARE = 0.7, 0.3
"""Once fixed edges leave only this share of the nodes, the smaller graph is worth a fresh start."""
_WINDOW, _HOPE = 3, 3
"""A node is split when its gap is over _HOPE times what the last _WINDOW rounds gained."""
_STATUSES = {int(status): status for status in highspy.HighsBasisStatus.__members__.values()}


@dataclass(frozen=True, eq=False)
class LinearStart:
    """Each edge's bounds, the rows, and the statuses of columns and rows in a basis, if any."""

    lower: Array
    upper: Array
    rows: sparse.csr_array
    basis: tuple[Array, Array] | None = None


def split(node: Node, context: NodeContext) -> list[Node]:
    """The nodes that are left of this one: none, a smaller one, two halves, or else itself."""
    context.relaxations.add(NAME)
    program = _LinearProgram(node, context)
    bounds: list[float] = []
    has_new_rows = True
    while has_new_rows:
        bounds.append(program.solve())
        node = node.with_bound(bounds[-1])
        context.on_bound(node)
        context.offer(node, program.rounded())
        if context.prunes(node):
            return []
        merging = program.fix_edges(node, bounds[-1])
        if merging is None:
            return []
        if (
            merging.size
            <= (_RESTART_SHARE if node.depth else _ROOT_RESTART_SHARE) * node.graph.size
        ):
            return [node.merged(merging, context.clock)]
        if context.is_over:
            return [replace(node, start=program.state())]
        gain = bounds[-1] - bounds[-1 - _WINDOW] if len(bounds) > _WINDOW else math.inf
        # The larger the graph, the less one branching gains.
        hope = _HOPE if node.depth else _HOPE * max(1, node.graph.size / 600) ** 4
        if context.cutoff(node) - bounds[-1] > hope * gain or gain <= 0:
            break
        has_new_rows = program.renew_rows()
    edge, start, halves = program.edge_to_branch_on(), program.state(), []
    likely = program.values[edge] > 0.5
    for is_cut in (not likely, likely):
        lower, upper = start.lower.copy(), start.upper.copy()
        lower[edge] = upper[edge] = is_cut
        half = replace(start, lower=lower, upper=upper)
        halves.append(replace(node, depth=node.depth + 1, start=half))
    return halves


class _LinearProgram:
    """A node's linear program in HiGHS, with its rows kept here as well."""

    def __init__(self, node: Node, context: NodeContext) -> None:
        self._graph, self._context = node.graph, context
        count, start = len(node.graph.weights), node.start
        if start is None:
            start = LinearStart(
                np.zeros(count, bool), np.ones(count, bool), sparse.csr_array((0, count))
            )
        self._lower, self._upper = start.lower.copy(), start.upper.copy()
        self._rows, self._idle = sparse.csr_array((0, count)), np.empty(0, int)
        self._separator = Separator(node.graph, context.random)
        self._highs = highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("presolve", "off")
        highs.addVars(count, self._lower.astype(float), self._upper.astype(float))
        highs.changeColsCost(count, np.arange(count), _COST_SCALE * node.graph.shares)
        self._add(start.rows)
        if start.basis is not None:
            basis = highspy.HighsBasis()
            basis.col_status, basis.row_status = (
                [_STATUSES[status] for status in each.tolist()] for each in start.basis
            )
            highs.setBasis(basis)

    def state(self) -> LinearStart:
        basis = self._highs.getBasis()
        columns, rows = (
            np.array(list(map(int, each)), np.int8) for each in (basis.col_status, basis.row_status)
        )
        return LinearStart(
            self._lower, self._upper, self._rows, (columns, rows) if basis.valid else None
        )

    def solve(self) -> float:
        """A proved lower bound on the shares of a cut, however the simplex method ends."""
        highs, rows, shares = self._highs, self._rows, self._graph.shares
        highs.setOptionValue("time_limit", highs.getRunTime() + self._context.clock.left)
        highs.run()
        solution = highs.getSolution()
        self.values = _usable(solution.col_value, len(shares)).clip(0, 1)
        prices = (-_usable(solution.row_dual, rows.shape[0]) / _COST_SCALE).clip(0)
        self._reduced_costs = shares + rows.T @ prices
        self._loads = np.abs(shares) + abs(rows).T @ prices
        paid = math.fsum(limits(rows) * prices)
        least = math.fsum(self._reduced_costs[self._cheaper_ends()])
        # A reduced cost is a sum of at most so many terms, whose sizes add up to its load.
        terms = np.bincount(rows.indices, minlength=1).max() + 8
        return float(least - paid - terms * EPSILON * (self._loads.sum() + paid))

    def _cheaper_ends(self) -> Array:
        return np.where(self._reduced_costs < 0, self._upper, self._lower)

    def fix_edges(self, node: Node, bound: float) -> Merging | None:
        """Fix the edges that no better state can move from their cheaper end, and what follows.

        Gives the merging that all fixed edges amount to, or None if no better state is left.
        """
        graph, cutoff = self._graph, self._context.cutoff(node)
        rounding = 8 * EPSILON * (self._loads.sum() + abs(bound) + abs(cutoff))
        is_expensive = bound + np.abs(self._reduced_costs) - rounding > cutoff
        fixed = is_expensive | (self._lower == self._upper)
        apart = self._cheaper_ends()[fixed]
        merging = Merging.of(graph.size, graph.first[fixed], graph.second[fixed], apart)
        if merging is not None:
            inner = merging.labels[graph.first] == merging.labels[graph.second]
            edges = np.flatnonzero(inner & (self._lower != self._upper))
            cut = merging.flips[graph.first[edges]] != merging.flips[graph.second[edges]]
            self._lower[edges] = self._upper[edges] = cut
            self._highs.changeColsBounds(len(edges), edges, cut.astype(float), cut.astype(float))
        return merging

    def renew_rows(self) -> bool:
        """Drop the idle rows and add violated ones. Tells whether there were any to add."""
        new = self._separator.violated(self.values)
        if not new.shape[0]:
            return False
        is_slack = self._rows @ self.values < limits(self._rows) - 1e-6
        self._idle = (self._idle + 1) * is_slack
        kept = self._idle < _IDLE_ROUNDS
        self._highs.deleteRows(int((~kept).sum()), np.flatnonzero(~kept))
        self._rows, self._idle = self._rows[kept], self._idle[kept]
        self._add(new)
        return True

    def _add(self, rows: sparse.csr_array) -> None:
        count, parts = rows.shape[0], (rows.indptr[:-1], rows.indices, rows.data)
        self._highs.addRows(count, np.full(count, -np.inf), limits(rows), rows.nnz, *parts)
        self._rows = sparse.vstack([self._rows, rows], format="csr")
        self._idle = np.append(self._idle, np.zeros(count, int))

    def rounded(self) -> Array:
        """The state that follows the values along a spanning tree of the most decided edges."""
        graph = self._graph
        doubts = 2 - np.abs(self.values - 0.5) - 1e-3 * np.abs(graph.shares)
        tree = csgraph.minimum_spanning_tree(graph.matrix(doubts)).tocoo()
        apart = graph.matrix(self.values)[tree.row, tree.col] > 0.5
        merging = Merging.of(graph.size, tree.row, tree.col, apart)
        assert merging is not None
        return merging.flips

    def edge_to_branch_on(self) -> int:
        """A free edge that is far from whole, and in rows with high prices."""
        scores = (np.minimum(self.values, 1 - self.values) + 1e-6) * self._loads
        return int(np.where(self._lower == self._upper, -1, scores).argmax())


def _usable(numbers: list[float], count: int) -> Array:
    """What HiGHS gave, or zeros where a run that was cut short has left nothing."""
    if len(numbers) != count:
        return np.zeros(count)
    return np.nan_to_num(np.array(numbers), posinf=0, neginf=0)
