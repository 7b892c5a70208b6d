"""A Model's numbers as exact fractions, and its rows as coprime integers."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from quboard.errors import TooLarge
from quboard.model import Model

EXACT = 2**53
"""Float64 holds every integer up to here."""


@lru_cache(maxsize=65536)
def rational(number: float) -> Fraction:
    """The fraction that a float stands for: 0.1 is 1/10, and 1/3 as computed is 1/3."""
    number = float(number)
    if number.is_integer():
        return Fraction(int(number))
    # A short decimal is what was meant, give or take the last bits. Failing that, model files keep
    # 15 digits, so a simple fraction that agrees that far is.
    decimal, simple = Fraction(f"{number:.14g}"), Fraction(number).limit_denominator(100_000)
    for candidate, tolerance in ((decimal, 5e-16), (simple, 5e-15)):
        if abs(candidate - Fraction(number)) <= tolerance * abs(number):
            return candidate
    return Fraction(repr(number))


def common_step(numbers: Iterable[float | Fraction]) -> Fraction:
    """The largest fraction of which every number is a whole multiple; 1 if all are zero."""
    exact = [x if isinstance(x, Fraction) else rational(x) for x in set(numbers)]
    numerator = math.gcd(*(x.numerator for x in exact))
    return Fraction(numerator or 1, math.lcm(*(x.denominator for x in exact)))


def in_integers(model: Model, most: int = EXACT) -> Model:
    """The same 0/1 points, with each row scaled to coprime integers and its bounds tightened.

    A row whose coefficients then add up past ``most`` is refused.
    """
    matrix, lower, upper = model.matrix.copy(), model.lower.copy(), model.upper.copy()
    for row in range(len(lower)):
        coefficients = model.row(row)[1].tolist()
        step = common_step(coefficients)
        whole = {c: int(rational(c) / step) for c in set(coefficients)}
        scaled = [whole[c] for c in coefficients]
        reach = sum(map(abs, scaled))
        if reach > most:
            raise TooLarge(
                f"Row {model.row_names()[row]} needs integers too large for float64 to hold "
                "exactly. Round its coefficients to fewer digits."
            )
        matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]] = scaled
        for bounds, inward in ((lower, math.ceil), (upper, math.floor)):
            if math.isfinite(bounds[row]):
                bounds[row] = max(-reach - 1, min(reach + 1, inward(rational(bounds[row]) / step)))
    # No 0/1 point keeps such a row. Saying so as 0 = 1 spares solvers crossed bounds.
    hopeless = lower > upper
    matrix.data[np.repeat(hopeless, np.diff(matrix.indptr))] = 0
    matrix.eliminate_zeros()
    lower[hopeless] = upper[hopeless] = 1
    return replace(model, matrix=matrix, lower=lower, upper=upper)
