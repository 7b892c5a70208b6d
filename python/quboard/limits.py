"""The size limits, checked before anything of that size is built."""

import math
import numbers

from quboard.errors import InputError, TooLarge, one_line

QUEENS = 20_000_000
MAGIC = 500
NODES = 5_000_000
EDGES = 10_000_000
MATRIX_SIDE = 10_000
FACILITIES = 1_000
NONZEROS = 10_000_000
COUPLERS = 20_000_000
READS = 1_000_000
SAMPLE_BITS = 500_000_000
SWEEPS = 100_000_000
COUNT_QUEENS = 63
COUNT_MAGIC = 12
SEARCH_CELLS = 4_000_000
FILE_BYTES = 500_000_000
RUNS = 1_000_000
SECONDS = 10_000_000
SEED = 2**31 - 1

LARGEST = 1e15
"""Every finite number of a model is smaller than this."""

INFINITE = 1e20
"""A bound of this size or more is no bound, as in the solvers."""

INTEGRALITY = 1e-5
"""By how much another solver's value for an integer may miss a whole number."""


def within(what: str, size: int, limit: int, remedy: str) -> None:
    """Refuse a size past its limit."""
    if size > limit:
        raise TooLarge(f"{what}: {size:,} is past the limit of {limit:,}. {remedy}")


def whole_number(what: str, value: object, least: int, most: int) -> int:
    """The value as an int, refused unless it is a whole number in the range."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{what} must be a whole number, not {one_line(repr(value), 40)}.")
    number = int(value)
    if number < least:
        raise InputError(f"{what} is {number}. Give {least} or more.")
    within(what, number, most, "Give a smaller number.")
    return number


def finite(what: str, value: object) -> float:
    """The value as a float, refused unless it is finite."""
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"{what} is {value!r}. Give a finite number.")
    return float(value)


def positive(what: str, value: object, most: float = 1e15) -> float:
    """The value as a float, refused unless it is finite and above zero."""
    if not isinstance(value, numbers.Real) or value <= 0 or not value < math.inf:
        raise InputError(f"{what} is {value!r}. Give a finite number above zero.")
    if not value <= most:
        raise TooLarge(
            f"{what}: {one_line(value, 40)} is past the limit of {most:g}. Give a smaller number."
        )
    return float(value)
