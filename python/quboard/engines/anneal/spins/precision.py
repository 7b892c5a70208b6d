"""The narrowest type of number in which a model's local fields cannot overflow."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from quboard.engines.anneal.spins.ising import Array, Ising

# In single precision a local field is right to about 1e-7 of the strongest. That leaves two
# digits for a temperature this far below it.
_SINGLE_RANGE = 1e5


class Precision(NamedTuple):
    """Kernels hold each coefficient as a number of `dtype`, which counts steps of `unit`."""

    dtype: np.dtype
    unit: float

    @property
    def is_exact(self) -> bool:
        """Whether sums are free of rounding."""
        return self.dtype.kind == "i"

    @property
    def largest(self) -> float:
        """A number of this type that is above every local field."""
        return float(np.iinfo(self.dtype).max if self.is_exact else np.finfo(np.float32).max)

    def convert(self, coefficients: Array) -> Array:
        """The coefficients in this type and unit."""
        return (coefficients / self.unit).astype(self.dtype)


def narrowest(ising: Ising, coldest: float) -> Precision:
    """Integers if all coefficients are small multiples of one number, and otherwise floats.

    Args:
        ising: The model.
        coldest: The lowest temperature, which floats must resolve.
    """
    strongest = float(ising.strengths.max(initial=0))
    if strongest == 0:
        return Precision(np.dtype(np.int8), unit=1.0)
    coefficients = np.union1d(np.unique(ising.couplers.data), ising.fields)
    unit = _common_divisor(coefficients, least=strongest / np.iinfo(np.int16).max)
    for integer in (np.int8, np.int16):
        if unit and strongest / unit < np.iinfo(integer).max:
            return Precision(np.dtype(integer), unit)
    # A power of two rounds nothing, and brings huge and tiny coefficients into range.
    unit = math.ldexp(1.0, math.frexp(strongest)[1])
    single = strongest < _SINGLE_RANGE * coldest
    return Precision(np.dtype(np.float32 if single else np.float64), unit)


def _common_divisor(numbers: Array, least: float) -> float | None:
    """The greatest number that divides all exactly, by Euclid's rule; None if below `least`."""
    divisor = abs(float(numbers[np.argmax(numbers != 0)]))
    while divisor > least:
        numbers = numbers[np.rint(numbers / divisor) * divisor != numbers]
        if len(numbers) == 0:
            return divisor
        remainder = abs(float(numbers[0]))
        while remainder:
            divisor, remainder = remainder, math.fmod(divisor, remainder)
    return None
