"""The max-cut problem: its model, and a cut's weight straight from the edges."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, Self

import numpy as np

from quboard.core.exact import Array
from quboard.core.model import Model
from quboard.core.problem import Solution
from quboard.errors import counted
from quboard.formats.libraries import is_instance
from quboard.formats.pairs import Pairs, pairs_from_record, pairs_record
from quboard.formats.tables import short_name
from quboard.problems.maxcut.graphs import edges_of, read_edges
from quboard.problems.pair_sums import Shares, summed
from quboard.problems.two_valued import TwoValued


class MaxCut(TwoValued):
    """Split a graph's nodes in two, so that the edges between the sides weigh the most.

    A solution is a dict from each node to its side, 0 or 1. Weights may be negative, parallel
    edges add up, and a loop is never cut.

    Args:
        graph: An undirected networkx graph; a list of edges (u, v) or (u, v, weight); a dict from
            (u, v) to the weight; or a symmetric NumPy or SciPy matrix of weights.
        weight: The attribute that holds a networkx edge's weight. An edge without it weighs 1.
        name: What results call the problem.

    >>> int(MaxCut([("a", "b"), ("b", "c", 5)]).objective({"a": 0, "b": 1, "c": 0}))
    6
    """

    kind = "maxcut"
    arguments = ("layout",)
    noun = "node"
    maximise = True

    def __init__(self, graph: Any, *, weight: str = "weight", name: str | None = None) -> None:
        super().__init__(graph if isinstance(graph, Pairs) else edges_of(graph, weight), name)

    @classmethod
    def read(cls, source: str, **arguments: Any) -> Self:
        """The graph in a file.

        Args:
            source: A path, or ``-`` for standard input. It may be compressed.
            **arguments: ``layout`` (gset, edges or matrix) for a file that could be two of them.
        """
        layout = arguments.get("layout")
        problem = cls(read_edges(source, layout), name=short_name(source))
        problem.layout = layout
        return problem

    @classmethod
    def from_object(cls, given: Any) -> Self | None:
        return cls(given) if is_instance(given, "networkx", "Graph") else None

    def build(self) -> Model:
        # An edge of weight w adds w (xu + xv - 2 xu xv).
        objective = summed(self.pairs, Shares(product=-2, each_end=1), maximise=True)
        return Model.of(self.solution_variables(), objective=objective)

    def objective(self, solution: Solution) -> Fraction:
        return self._sum(self._cut(self.values(solution)))

    def _cut(self, sides: Array) -> Array:
        return sides[self.pairs.first] != sides[self.pairs.second]

    @property
    def optimises(self) -> bool:
        return bool(self.pairs.values[self.pairs.first != self.pairs.second].any())

    def __repr__(self) -> str:
        size = f"{counted(self.variable_count, 'node')}, {counted(len(self.pairs.values), 'edge')}"
        return f"maxcut {self.name} ({size})" if self.name else f"maxcut ({size})"

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "name": self.name, "edges": len(self.pairs.values)}

    def record(self) -> dict[str, Any]:
        return {"name": self.name, "edges": pairs_record(self.pairs)}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(pairs_from_record(record["edges"]), name=record["name"])

    def summary_lines(self, solution: Solution) -> Iterator[str]:
        sides = self.values(solution)
        cut = self._cut(sides)
        yield f"cut: {np.count_nonzero(cut):,} of {counted(len(cut), 'edge')}"
        for side in (0, 1):
            members = sides == side
            yield f"side {side} ({counted(int(members.sum()), 'node')}): {self.listed(members)}"

    def draw(self, axes: Any, solution: Solution) -> None:
        from quboard.problems.maxcut.picture import draw_cut

        draw_cut(axes, self.pairs, self.values(solution))
