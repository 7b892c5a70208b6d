"""An integer program shifted so that every variable starts at 0, in the form that bounds need."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from quboard.core.arrays import per_row
from quboard.core.model import Array, Model
from quboard.transforms.substitution import counted_from


@dataclass(frozen=True, eq=False)
class Box:
    """Minimise ``linear @ x + x @ products @ x / 2`` over the integers from 0 to ``span``.

    A row's bound that no point can break is infinite.
    """

    span: Array
    linear: Array
    products: sparse.csr_array
    """Symmetric."""
    matrix: sparse.csr_array
    lower: Array
    upper: Array

    @classmethod
    def of(cls, program: Model) -> Box:
        objective, start = program.objective, program.variables.lower
        if start.any():
            objective = counted_from(objective, start)
        given = program.matrix @ start
        return cls(
            span=program.variables.upper - start,
            linear=objective.linear,
            products=objective.symmetric,
            matrix=program.matrix,
            lower=program.lower - given,
            upper=program.upper - given,
        )

    @property
    def has_products(self) -> bool:
        return bool(self.products.nnz)

    def negated(self) -> Box:
        return replace(self, linear=-self.linear, products=-self.products)

    def between(self) -> sparse.csr_array:
        """The products of two different variables."""
        return sparse.csr_array(self.products - sparse.diags_array(self.products.diagonal()))

    def step_costs(self) -> tuple[Array, Array]:
        """The most that a step down, and a step up, of each variable can add to the objective."""
        square, between = self.products.diagonal() / 2, self.between()
        # A step up from x adds square * (2x + 1).
        first, last = square, square * (2 * self.span - 1)
        rising, falling = between.maximum(0) @ self.span, (-between).maximum(0) @ self.span
        rounding = 1e-12 * (np.abs(self.linear) + np.abs(last) + rising + falling)
        down = falling - self.linear - np.minimum(first, last)
        up = rising + self.linear + np.maximum(first, last)
        return down + rounding, up + rounding

    def counting_rows(self) -> Array:
        """Which rows are plain sums of binaries."""
        matrix = self.matrix
        plain = (matrix.data == 1) & (self.span[matrix.indices] == 1)
        return per_row(np.logical_and, plain, matrix.indptr, empty=False)
