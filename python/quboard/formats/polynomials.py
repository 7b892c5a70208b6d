"""Multiply out the polynomials in another library's expressions, without rounding."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from itertools import groupby

from quboard import limits
from quboard.core.exact import rational
from quboard.errors import InputError

Number = int | Fraction
Polynomial = dict[tuple[int, ...], Number]
"""Each monomial, as the sorted positions of its variables, and its coefficient."""

HIGHEST_POWER = 100
_REMEDY = "Give the part that is multiplied a variable of its own."


def exact_number(where: str, number: float | Fraction) -> Number:
    """A coefficient or a constant, refused unless it is an ordinary number."""
    if not -limits.LARGEST < number < limits.LARGEST:
        raise out_of_range(where)
    if isinstance(number, Fraction):
        return number
    whole = int(number)
    return whole if whole == number else rational(number)


def out_of_range(where: str) -> InputError:
    return InputError(f"{where} has a number that is not below 1e15. Rescale it.")


def total(parts: Iterable[Polynomial]) -> Polynomial:
    summed: Polynomial = {}
    for part in parts:
        for monomial, number in part.items():
            summed[monomial] = summed[monomial] + number if monomial in summed else number
    return summed


class Algebra:
    """Products, in which the square of one of the ``binaries`` is itself, and of ``spins`` is 1."""

    def __init__(self) -> None:
        self.binaries: set[int] = set()
        self.spins: set[int] = set()

    def monomial(self, factors: Iterable[int]) -> tuple[int, ...]:
        ordered = sorted(factors)
        if len(set(ordered)) == len(ordered):
            return tuple(ordered)
        kept: list[int] = []
        for k, repeats in groupby(ordered):
            power = len(list(repeats))
            kept += [k] * (1 if k in self.binaries else power % 2 if k in self.spins else power)
        return tuple(kept)

    def product(self, first: Polynomial, second: Polynomial) -> Polynomial:
        limits.within("Terms to multiply out", len(first) * len(second), limits.NONZEROS, _REMEDY)
        return total(
            {self.monomial(left + right): a * b}
            for left, a in first.items()
            for right, b in second.items()
        )

    def power(self, base: Polynomial, exponent: int) -> Polynomial:
        limits.within("A power", exponent, HIGHEST_POWER, "Give a smaller exponent.")
        if exponent < 2:
            return base if exponent else {(): 1}
        # By squaring, a power with too many terms is refused before most of them are made.
        half = self.power(base, exponent // 2)
        square = self.product(half, half)
        return self.product(square, base) if exponent % 2 else square
