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
_LARGE_AMOUNT = 1e9
_MANY = 500
"""From this many distinct numbers on, a sieve on arrays is quicker than a step for each."""
_SLICE = 2**15
"""The sieve makes a hundred passes, so it takes only as many numbers as stay in the cache."""
_SMALL_COUNT = 2**17
"""A slice of such counts, each times 30 bits, adds up within int64."""
_POWERS = np.array([10**places for places in range(300)], object)
_FLOAT_POWERS = _POWERS.astype(float)
_UNSURE = -1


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
    if abs(number) < _LARGE_AMOUNT:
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
    unsure = np.ones(len(distinct), bool)
    for start in range(0, len(distinct) if len(distinct) >= _MANY else 0, _SLICE):
        part = slice(start, start + _SLICE)
        digits, places = _decimals(distinct[part])
        pairs[part, 0], pairs[part, 1], unsure[part] = digits, _POWERS[places], places == _UNSURE
    rest = [_ratio(number) for number in distinct[unsure].tolist()]
    pairs[unsure] = np.array(rest, object).reshape(-1, 2)
    return pairs[position, 0], pairs[position, 1]


def fractions(numbers: Array) -> Array:
    """Each finite float as a Fraction."""
    return np.array(list(map(Fraction, *ratios(numbers))), object)


def _decimals(numbers: Array) -> tuple[Array, Array]:
    """The digits and the decimal places that each float stands for.

    This is a sieve: what it leaves to ``_ratio`` has the digits 0 and the places _UNSURE.
    """
    sizes = np.abs(numbers)
    sure = (sizes >= 1e-280) & (sizes < 1e13)
    sizes = np.where(sure, sizes, 1.0)
    places = 13 - np.floor(np.log10(sizes)).astype(np.int64)
    powers = _FLOAT_POWERS[places]
    fourteen = np.rint(sizes * powers)
    miss = np.abs(fourteen / powers - sizes)
    digits = np.copysign(fourteen, numbers).astype(np.int64)
    is_short = miss <= _LAST_BITS * sizes
    # Powers of ten beyond 1e22 are rounded, and a large amount may mean its last digits.
    doubtful = (places > 22) | ((sizes >= _LARGE_AMOUNT) & (miss > 0))
    sure &= ~doubtful | (miss > 2 * _LAST_BITS * sizes)
    long = np.flatnonzero(sure & ~(is_short & (digits % 10_000 == 0)))
    sure[long] = ~_near_simple_fractions(sizes[long])
    printed = np.flatnonzero(sure & ~is_short)
    if len(printed):
        digits[printed], places[printed] = _printed_decimals(numbers[printed])
    return digits * sure, np.where(sure, places, _UNSURE)


def _near_simple_fractions(sizes: Array) -> Array:
    """``_simple_fraction`` on an array, with some room: which numbers it might accept."""
    error = _FIFTEEN_DIGITS * sizes
    largest = np.minimum(100_000, np.sqrt(_COINCIDENCE / error))
    before, denominator, rest = np.zeros(len(sizes)), np.ones(len(sizes)), sizes - np.floor(sizes)
    # The last convergent within the limit is the nearest, so no other needs a test.
    last, active, limit = denominator.copy(), np.arange(len(sizes)), largest
    with np.errstate(divide="ignore", invalid="ignore"):
        while len(active):
            inverse = 1 / rest
            whole = np.floor(inverse)
            before, denominator, rest = denominator, whole * denominator + before, inverse - whole
            within = denominator <= limit
            if not within.all():
                last[active], going = before, np.flatnonzero(within)
                active, limit, rest = active[going], limit[going], rest[going]
                before, denominator = before[going], denominator[going]
    return np.abs(np.rint(sizes * last) / last - sizes) <= 2 * error


def _printed_decimals(numbers: Array) -> tuple[Array, Array]:
    """The digits and places of each float's shortest decimal, which must have a point."""
    # orjson prints floats far faster than repr does.
    text = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] + b","
    characters = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero((characters == ord(",")) | (characters == ord("e")))
    tokens = np.fromstring(text.replace(b".", b"").replace(b"e", b",")[:-1], np.int64, sep=",")
    has_exponent = characters[ends] == ord("e")
    is_digits = ~np.roll(has_exponent, 1)
    places = ends - 1 - np.roll(tokens, -1) * has_exponent
    return tokens[is_digits], places[is_digits] - np.flatnonzero(characters == ord("."))


def fits_float(whole: int) -> bool:
    """Whether float64 holds an integer without rounding."""
    return whole.bit_length() < 1024 and float(whole) == whole


def are_whole(numbers: Array) -> bool:
    """Whether these floats are all integers that float64 holds exactly."""
    return bool(((numbers == np.rint(numbers)) & (np.abs(numbers) < EXACT)).all())


def short_decimals(numbers: Array) -> tuple[Array, int] | None:
    """Whole numbers, or decimals of ten digits, as int64 and the power of ten that divides them."""
    for scale in _POWERS[:10]:
        for some in (numbers[:1000], numbers):
            whole = np.rint(some * scale)
            if max(whole.max(initial=0), -whole.min(initial=0)) >= (1e10 if scale > 1 else EXACT):
                return None
            if not (whole / scale == some).all():
                break
        else:
            return whole.astype(np.int64), scale
    return None


def whole_multiples(numbers: Array) -> tuple[Array, Fraction]:
    """Coprime Python integers, and the step by which they multiply to give the numbers."""
    if short := short_decimals(numbers):
        whole, scale = short
        divisor = int(np.gcd.reduce(whole)) or 1
        return (whole // divisor).astype(object), Fraction(divisor, scale)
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


class ExactSum:
    """Adds up millions of floats without rounding, each as often as a small count says.

    One denominator for them all could have thousands of digits, so decimals are added up by their
    places, in int64. A float's digits are kept from the first sum that it enters.
    """

    def __init__(self, numbers: Array) -> None:
        self._numbers, self._is_read = numbers, np.zeros(len(numbers), bool)
        self._digits, self._places = np.zeros(len(numbers), np.int64), np.zeros(len(numbers), "i2")

    def __reduce__(self) -> tuple[type, tuple[Array]]:
        return ExactSum, (self._numbers,)

    def __call__(self, counts: Array) -> Fraction:
        total, by_places = Fraction(), np.zeros(len(_POWERS), object)
        for start in range(0, len(counts), _SLICE):
            used = start + np.flatnonzero(counts[start : start + _SLICE])
            times, (digits, places) = counts[used].astype(np.int64), self._decimals_at(used)
            for shift, bits in ((30, digits >> 30), (0, digits & (2**30 - 1))):
                sums = np.zeros(len(_POWERS), np.int64)
                np.add.at(sums, places, bits * times)
                by_places += sums.astype(object) << shift
            unsure = places == _UNSURE
            terms = zip(self._numbers[used[unsure]].tolist(), times[unsure].tolist(), strict=True)
            total += sum(rational(number) * count for number, count in terms)
        return total + Fraction(by_places @ _POWERS[::-1], _POWERS[-1])

    def _decimals_at(self, used: Array) -> tuple[Array, Array]:
        numbers = self._numbers[used]
        if short := short_decimals(numbers):
            return short[0], np.full(len(used), round(math.log10(short[1])))
        new = used[~self._is_read[used]]
        self._digits[new], self._places[new] = _decimals(self._numbers[new])
        self._is_read[new] = True
        return self._digits[used], self._places[used]


def exact_dot(numbers: Array, values: Array) -> Fraction:
    """The sum of ``numbers * values``, without rounding."""
    used = np.flatnonzero(values)
    numbers, values = np.asarray(numbers, float)[used], np.asarray(values, float)[used]
    if len(used) >= _MANY and are_whole(values) and np.abs(values).max() < _SMALL_COUNT:
        return ExactSum(numbers)(values)
    (multiples, step), (counts, unit) = whole_multiples(numbers), whole_multiples(values)
    return step * unit * int(multiples @ counts)


def exact_activity(coefficients: Array, values: Array, continuous: Array) -> Fraction:
    """``exact_dot``, with each continuous value as the float that it is, to its last bit."""
    pairs = zip(coefficients[continuous].tolist(), values[continuous].tolist(), strict=True)
    others = exact_dot(coefficients[~continuous], values[~continuous])
    return sum((rational(coefficient) * Fraction(value) for coefficient, value in pairs), others)
