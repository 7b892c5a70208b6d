"""An integer program as arrays."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from quboard.core.arrays import per_row
from quboard.core.model import Array, Family, Model, Rows, Variables


@dataclass(frozen=True, eq=False)
class Program:
    """Minimise ``linear @ x + x @ quadratic @ x`` over whole x within bounds and constraints.

    Attributes:
        lower: Each variable's finite, whole lower bound, as float64.
        upper: Likewise its upper bound.
        linear: Each variable's cost.
        quadratic: The upper triangle of the products' costs, with the diagonal.
        matrix: The constraints' whole coefficients. Activities must stay below 2**53.
        row_lower: Each constraint's least activity, whole or infinite.
        row_upper: Likewise its greatest.
    """

    lower: Array
    upper: Array
    linear: Array
    quadratic: sparse.csr_array
    matrix: sparse.csr_array
    row_lower: Array
    row_upper: Array

    @property
    def size(self) -> int:
        return len(self.lower)

    @cached_property
    def is_binary(self) -> Array:
        return (self.lower == 0) & (self.upper == 1)

    @cached_property
    def is_counting(self) -> Array:
        """Which constraints count their variables, all binary and with the coefficient 1."""
        others = self.matrix.data != 1
        if not self.is_binary.all():
            others |= ~self.is_binary[self.matrix.indices]
        return (np.diff(self.matrix.indptr) > 0) & ~by_row(np.logical_or, self.matrix, others)

    def with_only(self, rows: Array) -> Program:
        """The program with these constraints alone."""
        low, high = self.row_lower[rows], self.row_upper[rows]
        return replace(self, matrix=self.matrix[rows], row_lower=low, row_upper=high)

    def without_objective(self) -> Model:
        """The variables and the constraints, as the transforms take them."""
        names, rows = Family("x", (self.size,)), Family("row", (len(self.row_lower),))
        variables = Variables(names, self.lower, self.upper, np.ones(self.size, bool))
        return Model.of(variables, [Rows(rows, self.matrix, self.row_lower, self.row_upper)])

    def value(self, point: Array) -> float:
        """The objective at a point."""
        return float(((self.linear + self.quadratic @ point) * point).sum())

    def gradient(self, point: Array) -> Array:
        """The objective's slope in each variable at a point."""
        if not self.quadratic.nnz:
            return self.linear.copy()
        return self.linear + self.quadratic @ point + self.quadratic.T @ point

    def is_feasible(self, point: Array) -> bool:
        """Whether a point keeps every bound and constraint."""
        activity = self.matrix @ point
        return bool(
            ((self.lower <= point) & (point <= self.upper)).all()
            and ((self.row_lower <= activity) & (activity <= self.row_upper)).all()
        )


def by_row(operation: np.ufunc, matrix: sparse.csr_array, values: Array) -> Array:
    """Reduce a value for each of a matrix's entries to one for each row, 0 for an empty row."""
    return per_row(operation, values, matrix.indptr, empty=0)


def row_of_entries(matrix: sparse.csr_array) -> Array:
    """The row of each of a matrix's entries."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
