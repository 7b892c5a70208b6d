"""Terms: a polynomial for each of some constraints, laid out as a sparse matrix is."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from quboard.core.arrays import finite_or_zero, per_row, repeated
from quboard.core.exact import EXACT, exact_dot, rational, whole_multiples
from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.notation import sum_text
from quboard.errors import printable

if TYPE_CHECKING:
    from scipy import sparse

Term = tuple[float, tuple[int, ...]]
"""A coefficient, and the positions of the variables that it multiplies."""
TermEntries = tuple[Any, ...]
"""Terms of one degree as arrays: their rows, their coefficients or one for all, and each factor."""


def starts(lengths: Array | Sequence[int]) -> Array:
    """Where each of some stretches begins, and at the end their total."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def product_text(factors: tuple[int, ...], names: Sequence[str]) -> str:
    """A product of variables as people write it, as in ``x * y^2``."""
    powers = Counter(printable(names[k]) for k in factors)
    return " * ".join(name if n == 1 else f"{name}^{n}" for name, n in powers.items())


@dataclass(frozen=True, eq=False)
class Terms:
    """Sums of products of variables. A term has at least one factor, and a square has one twice.

    Args:
        start: Row r has the terms from ``start[r]`` up to ``start[r + 1]``.
        coefficients: Each term's coefficient.
        factor_start: Term t has the factors from ``factor_start[t]`` up to ``factor_start[t + 1]``.
        factors: The positions of the variables.
    """

    start: Array
    coefficients: Array
    factor_start: Array
    factors: Array

    @classmethod
    def of(cls, rows: Iterable[Iterable[Term]]) -> Terms:
        """The terms of each row, as Python lists."""
        listed = [list(row) for row in rows]
        terms = list(chain.from_iterable(listed))
        return cls(
            starts([len(row) for row in listed]),
            np.array([coefficient for coefficient, _ in terms], float),
            starts([len(factors) for _, factors in terms]),
            np.fromiter(chain.from_iterable(factors for _, factors in terms), np.int64),
        )

    @classmethod
    def linear(cls, matrix: sparse.csr_array) -> Terms:
        """A matrix's rows."""
        indptr, indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
        return cls(indptr, matrix.data.astype(float), np.arange(len(indices) + 1), indices)

    @classmethod
    def gathered(cls, height: int, parts: Sequence[TermEntries]) -> Terms:
        """Rows from entries in any order: their rows, their coefficients, and each factor."""
        rows = np.concatenate([row for row, *_ in parts]).astype(np.int64)
        coefficients = np.concatenate([np.broadcast_to(a, len(row)) for row, a, *_ in parts])
        degrees = np.concatenate([np.full(len(row), len(factors)) for row, _, *factors in parts])
        factors = np.concatenate([np.column_stack(each).ravel() for _, _, *each in parts])
        unordered = cls(
            np.empty(0), coefficients.astype(float), starts(degrees), factors.astype(np.int64)
        )
        return unordered._picked(
            np.argsort(rows, kind="stable"), starts(np.bincount(rows, minlength=height))
        )

    @classmethod
    def stacked(cls, parts: Sequence[Terms]) -> Terms:
        """The rows of each part, one part after another."""
        return cls(
            starts(np.concatenate([np.diff(part.start) for part in parts])),
            np.concatenate([part.coefficients for part in parts]),
            starts(np.concatenate([part.degrees for part in parts])),
            np.concatenate([part.factors for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.start) - 1

    def joined(self, other: Terms) -> Terms:
        """Each row with the terms of the other's row after its own."""
        both = Terms(
            np.empty(0),
            np.concatenate([self.coefficients, other.coefficients]),
            starts(np.concatenate([self.degrees, other.degrees])),
            np.concatenate([self.factors, other.factors]),
        )
        order = np.argsort(np.concatenate([self.rows, other.rows]), kind="stable")
        return both._picked(order, self.start + other.start)

    @property
    def degrees(self) -> Array:
        """Each term's number of factors."""
        return np.diff(self.factor_start)

    @property
    def degree(self) -> int:
        return int(self.degrees.max(initial=1))

    @property
    def rows(self) -> Array:
        """Each term's row."""
        return np.repeat(np.arange(len(self)), np.diff(self.start))

    def row(self, index: int) -> Iterator[Term]:
        for term in range(self.start[index], self.start[index + 1]):
            factors = self.factors[self.factor_start[term] : self.factor_start[term + 1]]
            yield float(self.coefficients[term]), tuple(factors.tolist())

    def listed(self) -> Iterator[list[Term]]:
        """The terms of each row, as ``of`` takes them."""
        factors, coefficients = self.factors.tolist(), self.coefficients.tolist()
        monomials = [tuple(factors[a:b]) for a, b in pairwise(self.factor_start.tolist())]
        for start, end in pairwise(self.start.tolist()):
            yield list(zip(coefficients[start:end], monomials[start:end], strict=True))

    def text(self, index: int, names: Sequence[str]) -> str:
        """One row as people write it, as in ``2 x * y - z^2``."""
        return sum_text((a, product_text(factors, names)) for a, factors in self.row(index))

    def only(self, rows: Array) -> Terms:
        """The rows at these positions."""
        lengths = np.diff(self.start)[rows]
        owner, rank = repeated(lengths)
        return self._picked(self.start[rows][owner] + rank, starts(lengths))

    def where(self, kept: Array) -> Terms:
        """The same rows with only the terms that are flagged."""
        return self._picked(np.flatnonzero(kept), starts(kept)[self.start])

    def _picked(self, terms: Array, start: Array) -> Terms:
        degrees = self.degrees[terms]
        owner, rank = repeated(degrees)
        factors = self.factors[self.factor_start[terms][owner] + rank]
        return Terms(start, self.coefficients[terms], starts(degrees), factors)

    def per_term(self, combine: np.ufunc, values: Array) -> Array:
        """For each term, its factors' values combined, as by ``np.multiply``."""
        return per_row(combine, values[self.factors], self.factor_start, empty=0)

    def matrix(self, width: int) -> sparse.csr_array:
        """The rows as a matrix. Each product has a column of its own, after ``width`` others."""
        from scipy import sparse

        is_product = self.degrees > 1
        own = width + np.cumsum(is_product) - 1
        columns = np.where(is_product, own, self.factors[self.factor_start[:-1]])
        shape = len(self), width + int(is_product.sum())
        return sparse.csr_array((self.coefficients.copy(), columns, self.start.copy()), shape)

    def values(self, point: Array) -> Array:
        """Each row's sum at a point, in floats."""
        terms = self.coefficients * self.per_term(np.multiply, point.astype(float))
        return np.bincount(self.rows, terms, len(self))

    def ranges(self, variables: Variables) -> tuple[Array, Array]:
        """The least and the most that each term's product can be, by interval arithmetic."""
        degrees, least, most = self.degrees, np.ones(len(self.degrees)), np.ones(len(self.degrees))
        for rank in range(self.degree):
            terms = np.flatnonzero(degrees > rank)
            factor = self.factors[self.factor_start[terms] + rank]
            ends = np.array([variables.lower[factor], variables.upper[factor]])
            with np.errstate(invalid="ignore"):
                corners = np.array([least[terms], most[terms]])[:, None] * ends[None]
            corners = np.where(np.isnan(corners), 0, corners)
            least[terms], most[terms] = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
            for end, outward in ((least, -np.inf), (most, np.inf)):
                # Floats round a product of large integers.
                rounded = terms[np.abs(end[terms]) >= EXACT]
                end[rounded] = np.nextafter(end[rounded], outward)
        first, last = self.factors[self.factor_start[:-1]], self.factors[self.factor_start[1:] - 1]
        return np.where((degrees == 2) & (first == last), np.maximum(least, 0), least), most

    def activity_range(self, variables: Variables) -> tuple[Array, Array]:
        """Values that each row's sum lies between. They are exact where all is small and whole."""
        ends = np.array(self.ranges(variables))
        ends = np.where(self.coefficients == 0, 0, ends) * self.coefficients
        rows, height = self.rows, len(self)
        finite = finite_or_zero(ends)
        size = np.bincount(rows, np.abs(finite).max(axis=0, initial=0), height)
        fractional = (finite % 1 != 0).any(axis=0) | (self.coefficients % 1 != 0)
        error = np.where(
            (np.bincount(rows, fractional, height) > 0) | (size >= EXACT), 1e-12 * size, 0
        )
        least, most = (np.bincount(rows, each, height) for each in np.sort(ends, axis=0))
        return least - error, most + error

    def exact_value(self, index: int, point: Array) -> Fraction:
        """One row's sum at a point, without rounding."""
        row = self.only(np.array([index]))
        products = row.per_term(np.multiply, point.astype(float))
        if (point[row.factors] % 1 == 0).all() and (np.abs(products) < EXACT).all():
            return exact_dot(row.coefficients, products)
        values = {k: rational(point[k]) for k in set(row.factors.tolist())}
        terms = (rational(a) * math.prod(values[k] for k in factors) for a, factors in row.row(0))
        return sum(terms, Fraction())

    def exact_values(self, point: Array) -> tuple[Array, Fraction]:
        """Each row's sum at a point, as Python integers that are multiples of a step."""
        used = np.bincount(self.factors, minlength=len(point)) > 0
        counts, unit = whole_multiples(np.where(used, point, 0).astype(float))
        whole, step = whole_multiples(self.coefficients)
        terms, degree = whole * self.per_term(np.multiply, counts * unit.numerator), self.degree
        if unit.denominator > 1:
            terms *= unit.denominator ** (degree - self.degrees).astype(object)
        return per_row(np.add, terms, self.start, empty=0), step / unit.denominator**degree

    def outside(
        self, lower: Array, upper: Array, variables: Variables, point: Array, strictness: float
    ) -> Array:
        """Which rows are not between their limits, by the rule for linear ones."""
        is_product, point = self.degrees > 1, point.astype(float)
        products = self.per_term(np.multiply, point)[is_product]
        whole = self.per_term(np.logical_and, variables.integer)[is_product]
        endless = np.full(len(products), np.inf)
        columns = Variables(
            Family("x", (len(point) + len(products),)),
            np.append(variables.lower, -endless),
            np.append(variables.upper, endless),
            np.append(variables.integer, whole),
        )
        matrix, nothing = self.matrix(len(point)), Objective.of(np.zeros(len(columns)))
        model = Model(columns, (Family("row", (len(self),)),), matrix, lower, upper, nothing)
        outside = model.broken(np.append(point, products), strictness)
        # Floats round a product of large integers.
        for row in np.unique(self.rows[is_product][whole & (np.abs(products) >= EXACT)]).tolist():
            total = self.exact_value(row, point)
            least, most = (rational(x) if math.isfinite(x) else x for x in (lower[row], upper[row]))
            outside[row] = not least <= total <= most
        return outside
