"""Soft constraints, which a point may break at a price."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from quboard.core.exact import whole_multiples
from quboard.core.kinds.base import Constraints
from quboard.core.model import Array, Variables
from quboard.core.notation import bounded_text, number_text

SOFT = "soft constraints"


@dataclass(frozen=True, eq=False)
class Prices:
    """Some ``rows``, with their violations and prices as Python integers, each times its step."""

    rows: Array
    violations: Array
    violation_step: Fraction
    prices: Array
    price_step: Fraction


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

    def prices(self, variables: Variables, point: Array) -> Prices:
        """Those that a point breaks, by how much, and at what price, without rounding."""
        rows = np.flatnonzero(self.broken(variables, point))
        terms, lower, upper = self.terms.only(rows), self.lower[rows], self.upper[rows]
        rough = terms.values(point)
        nearest, limit_step = whole_multiples(np.where(rough - lower < upper - rough, lower, upper))
        totals, total_step = terms.exact_values(point)
        # With a step of 1/n, a violation and its square are both whole multiples of 1/n².
        n = math.lcm(limit_step.denominator, total_step.denominator)
        violations = np.abs(totals * int(total_step * n) - nearest * int(limit_step * n))
        units = np.where(self.squared[rows], violations * violations, violations * n)
        weights, weight_step = whole_multiples(self.weight[rows])
        return Prices(rows, violations, Fraction(1, n), weights * units, weight_step / n**2)

    def value(self, variables: Variables, point: Array, sign: int) -> Fraction:
        found = self.prices(variables, point)
        return sign * found.price_step * int(found.prices.sum())

    def text(self, index: int, names: Sequence[str]) -> str:
        wish = bounded_text(self.terms.text(index, names), self.lower[index], self.upper[index])
        unit = "the squared violation" if self.squared[index] else "the violation"
        return f"{wish}, or {number_text(self.weight[index])} times {unit}"
