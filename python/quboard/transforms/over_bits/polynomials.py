"""Polynomials over bits, in exact numbers, and a model's terms written as such."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from quboard import limits
from quboard.core.exact import rational, whole_multiples
from quboard.core.kinds import Terms
from quboard.core.model import Objective
from quboard.core.objective import WholeCosts
from quboard.transforms.encode import Encoded

Monomial = tuple[int, ...]
"""The positions of some bits, in order. Without any, it is the constant 1."""
Polynomial = dict[Monomial, Any]
"""Each monomial's coefficient, as a Python integer or a Fraction."""

SMALLER = "Use --encoding binary, narrower bounds, a larger --step, or a solver that needs no QUBO."


def require_terms(count: int) -> None:
    limits.within("Terms in the polynomials over bits", count, limits.NONZEROS, SMALLER)


def times(one: Polynomial, other: Polynomial) -> Polynomial:
    """The product, in which a bit's square is the bit."""
    require_terms(len(one) * len(other))
    product: Polynomial = defaultdict(int)
    for left, a in one.items():
        for right, b in other.items():
            product[tuple(sorted({*left, *right}))] += a * b
    return product


def add_to(total: Polynomial, part: Polynomial, factor: int | Fraction = 1) -> None:
    for monomial, coefficient in part.items():
        total[monomial] = total.get(monomial, 0) + factor * coefficient


def in_whole_steps(polynomial: Polynomial, *more: Fraction) -> tuple[Polynomial, Fraction]:
    """Integers other than zero, and the largest step for them that also divides ``more``."""
    numbers = [*polynomial.values(), *more]
    above = math.gcd(*(each.numerator for each in numbers)) or 1
    below = math.lcm(*(each.denominator for each in numbers))
    whole = {monomial: a * below // above for monomial, a in polynomial.items() if a}
    return whole, Fraction(above, below)


def value_range(polynomial: Polynomial) -> tuple[int, int]:
    """Values that it lies between, which it reaches if it is linear."""
    constant, rest = polynomial.get((), 0), [a for bits, a in polynomial.items() if bits]
    return constant + sum(a for a in rest if a < 0), constant + sum(a for a in rest if a > 0)


def plus(objective: Objective, quadratic: Polynomial, step: Fraction, size: int) -> Objective:
    """An objective with ``step`` times whole terms added to it, over ``size`` variables."""
    linear = np.zeros(size, object)
    for monomial, a in quadratic.items():
        if len(monomial) == 1:
            linear[monomial[0]] = a
    pairs = [monomial for monomial in quadratic if len(monomial) == 2]
    costs = WholeCosts(linear, np.array([quadratic[pair] for pair in pairs], object), step)
    first, second = np.array(pairs, int).reshape(-1, 2).T
    return objective.plus(costs, first, second, step * quadratic.get((), 0))


class BitExpansion:
    """Writes terms over a model's variables as polynomials over the bits that encode those."""

    def __init__(self, bits: Encoded) -> None:
        self._decoding, self._count = bits.decoding, 0
        self._sums: dict[int, Polynomial] = {}
        self._one_hot = bits.one_hot_sets()

    def rows(self, terms: Terms) -> Iterator[tuple[Polynomial, Fraction]]:
        """Each row as a polynomial, and the step that it is to be multiplied by."""
        whole, step = whole_multiples(terms.coefficients)
        start, first, factors = (
            each.tolist() for each in (terms.start, terms.factor_start, terms.factors)
        )
        for row in range(len(terms)):
            total: Polynomial = {}
            for term in range(start[row], start[row + 1]):
                add_to(total, self._product(factors[first[term] : first[term + 1]]), whole[term])
            yield total, step

    def _product(self, variables: list[int]) -> Polynomial:
        product = self._sum(variables[0])
        for variable in variables[1:]:
            product = times(product, self._sum(variable))
            if self._one_hot:
                product = {bits: a for bits, a in product.items() if self._can_be_one(bits)}
        self._count += len(product)
        require_terms(self._count)
        return product

    def _can_be_one(self, monomial: Monomial) -> bool:
        """Whether it is, in a valid state: there, no two bits of a one-hot integer are 1."""
        sets = [self._one_hot[bit] for bit in monomial if bit in self._one_hot]
        return len(set(sets)) == len(sets)

    def _sum(self, variable: int) -> Polynomial:
        if variable not in self._sums:
            decoding, matrix = self._decoding, self._decoding.matrix
            span = slice(matrix.indptr[variable], matrix.indptr[variable + 1])
            monomials = [(), *((bit,) for bit in matrix.indices[span].tolist())]
            divisor = 1 if decoding.divisor is None else rational(decoding.divisor[variable])
            worths = (rational(a) / divisor for a in [decoding.base[variable], *matrix.data[span]])
            self._sums[variable] = {
                monomial: int(worth) if worth.denominator == 1 else worth
                for monomial, worth in zip(monomials, worths, strict=True)
                if worth
            }
        return self._sums[variable]
