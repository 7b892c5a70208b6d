"""The primal-dual method of Condat and Vu, which solves a continuous relaxation roughly."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from quboard.core.model import Array

Bounds = tuple[Array | float, Array | float]


class PrimalDual:
    """Minimises ``linear @ x + x @ curvature @ x / 2``, with a price for each row's activity.

    Args:
        linear: Each variable's cost.
        curvature: Symmetric.
        bounds: The variables' lower and upper bounds.
        matrix: The rows.
        sides: Their lower and upper bounds.
        units: The size of a coefficient in each row, by which the steps are preconditioned.
    """

    def __init__(
        self,
        linear: Array,
        curvature: sparse.csr_array,
        bounds: Bounds,
        matrix: sparse.csr_array,
        sides: Bounds,
        units: Array,
    ) -> None:
        self._linear, self._curvature, self._bounds = linear, curvature, bounds
        self._matrix, self._transposed, self._sides = matrix, matrix.T.tocsr(), sides
        self.bends = abs(curvature).sum(axis=1)
        self.variable_weights = abs(self._transposed) @ (1 / units) + 1e-3
        self.row_weights = units * np.maximum(1, abs(matrix).sum(axis=1))

    def slope(self, point: Array, prices: Array) -> Array:
        """The reduced costs: the slope of the objective plus the priced activities."""
        return self._linear + self._curvature @ point + self._transposed @ prices

    def steps(self, point: Array, prices: Array, balance: float) -> Iterator[tuple[Array, Array]]:
        """The points and prices that follow. A larger balance moves prices more and points less."""
        primal_step = 1 / (balance * self.variable_weights + self.bends)
        dual_step = balance / self.row_weights
        while True:
            moved = (point - primal_step * self.slope(point, prices)).clip(*self._bounds)
            pushed = prices / dual_step + self._matrix @ (2 * moved - point)
            point, prices = moved, dual_step * (pushed - pushed.clip(*self._sides))
            yield point, prices
