"""Constraints that a choice switches on: indicators, ordered sets and semi-continuous variables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from quboard.core.arrays import per_row
from quboard.core.kinds.base import Constraints
from quboard.core.kinds.terms import Terms
from quboard.core.model import Array, Variables
from quboard.core.notation import bounded_text
from quboard.errors import printable

INDICATOR = "indicator constraints"
PRODUCT_INDICATOR = "indicator constraints with products"
SOS = "SOS constraints"
SEMI_CONTINUOUS = "semi-continuous variables"


@dataclass(frozen=True, eq=False)
class Indicators(Constraints):
    """If the binary ``switch`` has the value ``when``, then ``lower <= terms <= upper``.

    With products among the terms they are a kind of their own, since no solver takes those.
    """

    lower: Array
    upper: Array
    switch: Array
    when: Array

    variable_fields = ("switch",)

    @property
    def kind(self) -> str:
        return INDICATOR if self.terms.degree == 1 else PRODUCT_INDICATOR

    def broken(self, variables: Variables, point: Array, strictness: float = 1.0) -> Array:
        outside = self.terms.outside(self.lower, self.upper, variables, point, strictness)
        return outside & (point[self.switch] == self.when)

    def binding(self, variables: Variables, point: Array) -> tuple[Terms, Array, Array]:
        on = np.flatnonzero(point[self.switch] == self.when)
        return self.terms.only(on), self.lower[on], self.upper[on]

    def text(self, index: int, names: Sequence[str]) -> str:
        then = bounded_text(self.terms.text(index, names), self.lower[index], self.upper[index])
        return f"{printable(names[self.switch[index]])} = {int(self.when[index])} -> {then}"


def each_alone(variables: Array) -> Terms:
    """A row for each of some variables, with just that variable in it."""
    each = np.arange(len(variables) + 1)
    return Terms(each, np.ones(len(variables)), each, variables.astype(np.int64))


def _are_nonzero(members: Array, variables: Variables, point: Array, strictness: float) -> Array:
    zeros = np.zeros(len(members))
    return each_alone(members).outside(zeros, zeros, variables, point, strictness)


@dataclass(frozen=True, eq=False)
class OrderedSets(Constraints):
    """Special ordered sets. Of ``order`` 1, one member may be nonzero; of 2, two neighbours.

    A row's terms are its members in their order, with their weights as the coefficients.
    """

    order: Array

    @property
    def kind(self) -> str:
        return SOS

    def broken(self, variables: Variables, point: Array, strictness: float = 1.0) -> Array:
        nonzero = _are_nonzero(self.terms.factors, variables, point, strictness)
        place, start = np.arange(len(nonzero)), self.terms.start
        first = per_row(np.minimum, np.where(nonzero, place, len(place)), start, empty=0)
        last = per_row(np.maximum, np.where(nonzero, place, 0), start, empty=0)
        return last - first >= self.order

    def binding(self, variables: Variables, point: Array) -> tuple[Terms, Array, Array]:
        """All are zero but the largest member, or the largest two neighbours."""
        members, row = self.terms.factors, self.terms.rows
        size = np.abs(point[members])
        is_paired = (self.order[row] == 2) & (np.diff(row, append=-1) == 0)
        weight = size + np.where(is_paired, np.roll(size, -1), 0)
        largest = np.lexsort((-weight, row))[self.terms.start[:-1][np.diff(self.terms.start) > 0]]
        zero = np.delete(members, np.append(largest, largest[is_paired[largest]] + 1))
        return each_alone(zero), np.zeros(len(zero)), np.zeros(len(zero))

    def text(self, index: int, names: Sequence[str]) -> str:
        members = ", ".join(printable(names[k]) for _, (k,) in self.terms.row(index))
        return f"SOS{self.order[index]}({members})"

    def in_order(self) -> OrderedSets:
        """The sets with their members sorted by weight, as a reader must leave them."""
        terms = self.terms
        order = np.lexsort((terms.coefficients, terms.rows))
        weights, members = terms.coefficients[order], terms.factors[order]
        return replace(self, terms=replace(terms, coefficients=weights, factors=members))


@dataclass(frozen=True, eq=False)
class SemiContinuous(Constraints):
    """Each of some variables is zero, or between ``lower`` and ``upper``. It may be an integer.

    The terms are ``each_alone``. The variable's own bounds take in both zero and that range.
    """

    lower: Array
    upper: Array

    @property
    def kind(self) -> str:
        return SEMI_CONTINUOUS

    def broken(self, variables: Variables, point: Array, strictness: float = 1.0) -> Array:
        outside = self.terms.outside(self.lower, self.upper, variables, point, strictness)
        return outside & _are_nonzero(self.terms.factors, variables, point, strictness)

    def binding(self, variables: Variables, point: Array) -> tuple[Terms, Array, Array]:
        values = point[self.terms.factors]
        on = np.abs(values - np.clip(values, self.lower, self.upper)) <= np.abs(values)
        return self.terms, np.where(on, self.lower, 0), np.where(on, self.upper, 0)

    def text(self, index: int, names: Sequence[str]) -> str:
        name = self.terms.text(index, names)
        return f"{name} = 0 or {bounded_text(name, self.lower[index], self.upper[index])}"
