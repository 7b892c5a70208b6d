"""Soft constraints, which a point may break at a price."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from quboard.core.exact import EXACT, are_whole, rational
from quboard.core.kinds.base import Constraints
from quboard.core.model import Array, Variables
from quboard.core.notation import bounded_text, number_text

SOFT = "soft constraints"


@dataclass(frozen=True, eq=False)
class SoftConstraints(Constraints):
    """``lower <= terms <= upper``, or else the objective gets worse.

    The price is ``weight`` times the violation or, where ``squared``, times its square, as in
    dimod. A weight is positive.
    """

    lower: Array
    upper: Array
    weight: Array
    squared: Array

    priced = True

    @property
    def kind(self) -> str:
        return SOFT

    def broken(self, variables: Variables, point: Array, strictness: float = 1.0) -> Array:
        return self.terms.outside(self.lower, self.upper, variables, point, strictness)

    def prices(self, variables: Variables, point: Array) -> dict[int, Fraction]:
        """The position and the exact price of each one that a point breaks."""
        rows, violations = self._violations(variables, point)
        units = violations ** np.where(self.squared[rows], 2, 1).astype(object)
        pairs = zip(rows.tolist(), units.tolist(), strict=True)
        return {row: rational(self.weight[row]) * unit for row, unit in pairs}

    def value(self, variables: Variables, point: Array, sign: int) -> Fraction:
        return sign * sum(self.prices(variables, point).values(), Fraction())

    def _violations(self, variables: Variables, point: Array) -> tuple[Array, Array]:
        """The broken rows, and by how much each is, as Python integers or fractions."""
        rows = np.flatnonzero(self.broken(variables, point))
        terms, lower, upper = self.terms.only(rows), self.lower[rows], self.upper[rows]
        totals = terms.values(point)
        nearest = np.where(totals - lower < upper - totals, lower, upper)
        products = terms.per_term(np.multiply, point.astype(float))
        size = np.abs(terms.coefficients) @ np.abs(products) + np.abs(nearest).max(initial=0)
        if size < EXACT and all(
            map(are_whole, (terms.coefficients, point[terms.factors], nearest))
        ):
            return rows, np.abs(totals - nearest).astype(np.int64).astype(object)
        exact = [abs(terms.exact_value(k, point) - rational(x)) for k, x in enumerate(nearest)]
        return rows, np.array(exact, object)

    def text(self, index: int, names: Sequence[str]) -> str:
        wish = bounded_text(self.terms.text(index, names), self.lower[index], self.upper[index])
        unit = "the squared violation" if self.squared[index] else "the violation"
        return f"{wish}, or {number_text(self.weight[index])} times {unit}"
