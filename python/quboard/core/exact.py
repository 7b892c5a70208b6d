"""The exact value that a float stands for, alone and in arrays."""

from __future__ import annotations

import math
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
import orjson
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
_MANY = 500
"""From this many distinct numbers on, a sieve on arrays is quicker than a step for each."""


@lru_cache(maxsize=65536)
def rational(number: float) -> Fraction:
    """The fraction that a float stands for: 0.1 is 1/10, and 1/3 as computed is 1/3."""
    return Fraction(*_ratio(float(number)))


def _ratio(number: float) -> tuple[int, int]:
    if number.is_integer():
        return int(number), 1
    if _is_large_amount(number):
        return Decimal(repr(number)).as_integer_ratio()
    if short := _decimal(number, digits=10):
        return short
    fraction = _simple_fraction(number)
    # One fraction in a few dozen, such as 1873/117, also agrees with a decimal of 14 digits.
    if fraction and _agrees(fraction[0] / fraction[1], number):
        return fraction
    return _decimal(number, digits=14) or fraction or Decimal(repr(number)).as_integer_ratio()


def _is_large_amount(number: float) -> bool:
    """Whether all 16 digits are meant, as in 30000000000000.01 or a date with microseconds."""
    if abs(number) < 1e9:
        return False
    whole, _, decimals = repr(abs(number)).partition(".")
    if len(whole) + len(decimals) != 16:
        return False
    return len(decimals) <= 2 or abs(float(f"{number:.14g}") - number) > math.ulp(number)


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
    """Each finite float's numerator and denominator, as Python integers, maybe not coprime."""
    distinct, position = np.unique(numbers, return_inverse=True)
    distinct = distinct.astype(float)
    pairs = np.empty((len(distinct), 2), object)
    as_printed = np.zeros(len(distinct), bool)
    if len(distinct) >= _MANY:
        as_printed = _mean_their_digits(distinct)
        pairs[as_printed] = _printed_ratios(distinct[as_printed])
    rest = [_ratio(number) for number in distinct[~as_printed].tolist()]
    pairs[~as_printed] = np.array(rest, object).reshape(-1, 2)
    return pairs[position, 0], pairs[position, 1]


def _mean_their_digits(numbers: Array) -> Array:
    """The floats that certainly stand for the decimal that they print as. This is only a sieve."""
    sizes = np.abs(numbers)
    ordinary = (sizes >= 1e-4) & (sizes < 1e13)
    sizes = np.where(ordinary, sizes, 1.0)
    places = 13 - np.floor(np.log10(sizes))
    scaled = sizes * 10**places
    is_short = np.rint(scaled) / 10**places == sizes
    nearly_short = np.abs(scaled - np.rint(scaled)) <= 2 * _LAST_BITS * scaled
    has_ten_digits = is_short & (np.rint(scaled) % 10_000 == 0)
    unambiguous = (is_short | ~nearly_short) & ~_near_simple_fractions(sizes)
    return ordinary & (has_ten_digits | unambiguous)


def _near_simple_fractions(sizes: Array) -> Array:
    """``_simple_fraction`` on an array, with some room: which numbers it might accept."""
    error = _FIFTEEN_DIGITS * sizes
    largest = np.minimum(100_000, np.sqrt(_COINCIDENCE / error))
    near, active = np.zeros(len(sizes), bool), np.arange(len(sizes))
    before, denominator, rest = np.zeros(len(sizes)), np.ones(len(sizes)), sizes % 1
    while len(active):
        going = (rest * largest[active] >= 1) & (denominator <= largest[active])
        active, before, denominator = active[going], before[going], denominator[going]
        whole, rest = np.divmod(1 / rest[going], 1)
        before, denominator = denominator, whole * denominator + before
        nearest = np.rint(sizes[active] * denominator) / denominator
        agrees = np.abs(nearest - sizes[active]) <= 2 * error[active]
        near[active] |= agrees & (denominator <= largest[active])
    return near


def _printed_ratios(numbers: Array) -> Array:
    """Each float's shortest decimal, as a numerator and a denominator."""
    if not len(numbers):
        return np.empty((0, 2), object)
    # orjson prints floats far faster than repr does, and from 1e-4 on without an exponent.
    text = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] + b","
    characters = np.frombuffer(text, np.uint8)
    places = np.flatnonzero(characters == ord(",")) - np.flatnonzero(characters == ord(".")) - 1
    digits = np.fromstring(text.replace(b".", b"")[:-1], np.int64, sep=",")
    powers = np.array([10**k for k in range(places.max() + 1)], object)
    return np.column_stack([digits.astype(object), powers[places]])


def fits_float(whole: int) -> bool:
    """Whether float64 holds an integer without rounding."""
    return whole.bit_length() < 1024 and float(whole) == whole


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
    divisor = math.gcd(*whole) or 1
    return whole // divisor, Fraction(divisor, denominator)


def nearest_floats(whole: Array, step: Fraction) -> Array:
    """The floats nearest to these Python integers times the step."""
    return (whole * step.numerator / step.denominator).astype(float)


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


def exact_activity(coefficients: Array, values: Array, continuous: Array) -> Fraction:
    """``exact_dot``, with each continuous value as the float that it is, to its last bit."""
    pairs = zip(coefficients[continuous].tolist(), values[continuous].tolist(), strict=True)
    others = exact_dot(coefficients[~continuous], values[~continuous])
    return sum((rational(coefficient) * Fraction(value) for coefficient, value in pairs), others)
