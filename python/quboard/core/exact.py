"""The exact value that a float stands for, alone and in arrays."""

from __future__ import annotations

import math
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

EXACT = 2**53
"""Float64 holds every integer up to here."""

_LAST_BITS = 5e-16
"""The relative error that a few float operations leave."""
_FIFTEEN_DIGITS = 5e-15
"""The relative error of a number that a model file has cut to 15 digits."""
_COINCIDENCE = 1e-4
"""The accepted chance that a number lies so close to a simple fraction by accident."""


@lru_cache(maxsize=65536)
def rational(number: float) -> Fraction:
    """The fraction that a float stands for: 0.1 is 1/10, and 1/3 as computed is 1/3."""
    return Fraction(*_ratio(float(number)))


def _ratio(number: float) -> tuple[int, int]:
    if number.is_integer():
        return int(number), 1
    if short := _decimal(number, digits=10):
        return short
    fraction = _simple_fraction(number)
    # One fraction in a few dozen, such as 1873/117, also agrees with a decimal of 14 digits.
    if fraction and _agrees(fraction[0] / fraction[1], number):
        return fraction
    return _decimal(number, digits=14) or fraction or Decimal(repr(number)).as_integer_ratio()


def _agrees(other: float, number: float) -> bool:
    return abs(other - number) <= _LAST_BITS * abs(number)


def _decimal(number: float, digits: int) -> tuple[int, int] | None:
    """The decimal of that many digits, if it differs only in the float's last bits."""
    text = f"{number:.{digits}g}"
    return Decimal(text).as_integer_ratio() if _agrees(float(text), number) else None


def _simple_fraction(number: float) -> tuple[int, int] | None:
    """A fraction with a small denominator that agrees to 15 digits, by continued fractions."""
    error = _FIFTEEN_DIGITS * abs(number)
    if not error:
        return None
    largest_denominator = min(100_000, math.sqrt(_COINCIDENCE / error))
    before, denominator, rest = 0, 1, abs(number) % 1
    while rest * largest_denominator >= 1:
        whole, rest = divmod(1 / rest, 1)
        before, denominator = denominator, int(whole) * denominator + before
        if denominator > largest_denominator:
            break
        numerator = round(number * denominator)
        if abs(numerator / denominator - number) <= error:
            return numerator, denominator
    return None


def ratios(numbers: Array) -> tuple[Array, Array]:
    """Each finite float's numerator and denominator, as arrays of Python integers."""
    distinct, position = np.unique(numbers, return_inverse=True)
    pairs = np.array([_ratio(number) for number in distinct.astype(float).tolist()], object)
    pairs = pairs.reshape(len(distinct), 2)
    return pairs[position, 0], pairs[position, 1]


def are_whole(numbers: Array) -> bool:
    """Whether these floats are all integers that float64 holds exactly."""
    return bool(((numbers == np.rint(numbers)) & (np.abs(numbers) < EXACT)).all())


def whole_multiples(numbers: Array) -> tuple[Array, Fraction]:
    """Coprime Python integers, and the step by which they multiply to give the numbers."""
    if are_whole(numbers):
        whole = numbers.astype(np.int64)
        divisor = int(np.gcd.reduce(whole)) or 1
        return (whole // divisor).astype(object), Fraction(divisor)
    numerators, denominators = ratios(numbers)
    denominator = math.lcm(*set(denominators))
    whole = numerators * (denominator // denominators)
    divisor = math.gcd(*set(whole)) or 1
    return whole // divisor, Fraction(divisor, denominator)


def common_step(numbers: Iterable[float | Fraction]) -> Fraction:
    """The largest fraction of which every number is a whole multiple; 1 if all are zero."""
    exact = [x if isinstance(x, Fraction) else rational(x) for x in set(numbers)]
    numerator = math.gcd(*(x.numerator for x in exact))
    return Fraction(numerator or 1, math.lcm(*(x.denominator for x in exact)))


def exact_dot(numbers: Array, values: Array) -> Fraction:
    """The sum of ``numbers * values``, without rounding."""
    used = np.flatnonzero(values)
    multiples, step = whole_multiples(np.asarray(numbers, float)[used])
    counts, unit = whole_multiples(np.asarray(values, float)[used])
    return step * unit * int(multiples @ counts)
