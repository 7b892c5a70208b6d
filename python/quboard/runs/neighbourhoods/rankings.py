"""Ways to choose a neighbourhood. Each ranks the variables, and the lowest ranks are set free."""

from __future__ import annotations

from collections import deque
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from quboard.core.arrays import per_row
from quboard.core.model import Array, Model

_OTHER_POINTS = 6
_LEAST_DISAGREEMENT = 0.02
"""What a variable that agrees with the relaxation counts as, so that it has a chance too."""


class Rankings:
    """Random rankings of one model's variables around a point. None says that one has no basis.

    Attributes:
        relaxed: The optimum of the relaxation, once it is known.
        others: The last few good points.
    """

    def __init__(self, model: Model, random: np.random.Generator) -> None:
        self._model, self._random, self._size = model, random, len(model.variables)
        self._rows, self._columns = model.matrix, model.matrix.T.tocsr()
        self.relaxed: Array | None = None
        self.others: deque[Array] = deque(maxlen=_OTHER_POINTS)

    def at_random(self, point: Array) -> Array:
        return self._random.random(self._size)

    def by_constraints(self, point: Array) -> Array:
        """Outward through the constraints, from a variable that is not zero."""
        return self._distances(self._one_of(point != 0))

    def by_costs(self, point: Array) -> Array:
        """Outward from a variable that could cost less, and through short constraints first."""
        objective, variables = self._model.objective, self._model.variables
        costs = objective.sign * objective.linear
        pays = ((costs > 0) & (point > variables.lower)) | ((costs < 0) & (point < variables.upper))
        return self._distances(self._one_of(pays), np.sqrt(np.diff(self._graph.indptr)))

    def by_relaxation(self, point: Array) -> Array | None:
        """First where the point and the relaxation disagree, as in RINS."""
        if self.relaxed is None:
            return None
        disagreement = np.abs(point - self.relaxed).clip(_LEAST_DISAGREEMENT, 1)
        return self.at_random(point) / disagreement

    def by_differences(self, point: Array) -> Array | None:
        """Outward from where the point and another good one differ, as in crossover."""
        if not self.others:
            return None
        other = self.others[self._random.integers(len(self.others))]
        differing = np.flatnonzero((other != point) & self._model.variables.integer)
        return self._distances(differing) if len(differing) else None

    def by_window(self, point: Array) -> Array | None:
        """First those whose constraints hold only amounts near one value, such as a time of day."""
        rows, columns, is_amount = self._rows, self._columns, ~self._model.variables.binary
        if not is_amount.any():
            return None
        away = np.where(is_amount, np.abs(point - point[self._one_of(is_amount)]), -1)
        in_row = per_row(np.maximum, away[rows.indices], rows.indptr, empty=-1)
        furthest = per_row(np.maximum, in_row[columns.indices], columns.indptr, empty=-1)
        return np.where(furthest < 0, np.inf, furthest)

    def _one_of(self, wanted: Array) -> int:
        """One of the wanted variables, or any if there are none."""
        return int(self._random.choice(np.flatnonzero(wanted) if wanted.any() else self._size))

    @cached_property
    def _graph(self) -> sparse.csr_array:
        """The variables and then the constraints, each joined to those that it meets."""
        return sparse.block_array([[None, self._columns], [self._rows, None]], format="csr")

    def _distances(self, sources: Array | int, mean_lengths: Array | float = 1.0) -> Array:
        """How far each variable is from the sources, where each node has a random length."""
        graph = self._graph
        lengths = self._random.exponential(mean_lengths, graph.shape[0])
        graph.data = lengths[graph.indices]
        return dijkstra(graph, indices=sources, min_only=True)[: self._size]
