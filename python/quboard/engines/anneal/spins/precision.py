"""The narrowest type of number in which a model's local fields cannot overflow."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from quboard.core.model import Array
from quboard.engines.anneal.spins.ising import Ising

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
        counts = coefficients / self.unit
        return (np.rint(counts, out=counts) if self.is_exact else counts).astype(self.dtype)


def narrowest(ising: Ising, coldest: float) -> Precision:
    """Integers if all coefficients are small multiples of one number, and otherwise floats.

    Args:
        ising: The model.
        coldest: The lowest temperature, which floats must resolve.
    """
    strongest, unit = float(ising.strengths.max(initial=0)), ising.unit
    for integer in (np.int8, np.int16):
        if unit and round(strongest / unit) < np.iinfo(integer).max:
            return Precision(np.dtype(integer), unit)
    single = strongest < _SINGLE_RANGE * coldest
    # Huge and tiny coefficients are brought into range, and whole ones are not rounded.
    return Precision(np.dtype(np.float32 if single else np.float64), unit or strongest)
