"""By how much continuous values may miss a limit, or differ and still count as equal."""

from __future__ import annotations

from typing import Any

import numpy as np

from quboard.core.exact import Array

TOLERANCE = 1e-6
"""The share of an amount by which it may be missed. Everything over integers is exact."""
LARGEST_MISS = 1e-4
"""However large the amount, it is missed by no more: a cent and a second always count."""
_SMALLEST_UNIT = 1e-3
"""A limit nearer to zero than this may itself be rounding noise, and tightens nothing further."""
SUMMING = 1e-14
"""The relative error that adding up floats leaves."""


def tolerance(size: Any) -> Any:
    """The tolerance on an amount of this size, or on each of an array of them."""
    return np.minimum(TOLERANCE * size, LARGEST_MISS)


def unit_beside(lower: Array, upper: Array) -> Array:
    """The size that an amount between these limits has at least: 1, or less beside a tiny one."""
    sizes = np.abs([lower, upper])
    return np.clip(np.where(sizes > 0, sizes, 1).min(axis=0), _SMALLEST_UNIT, 1)


def noise(value: float) -> float:
    """By how much two objective values can differ through their points' rounding alone."""
    return float(tolerance(abs(value)) + SUMMING * abs(value))


def has_more_decimals(numbers: Array, decimals: int = 5) -> Array:
    """Which numbers are finer than people write amounts, and so may have been rounded."""
    with np.errstate(invalid="ignore"):
        return np.abs(numbers - numbers.round(decimals)) > 4 * np.spacing(np.abs(numbers))


def has_more_digits(numbers: Array, digits: int) -> Array:
    """Which numbers have more significant digits than this."""
    usable = np.isfinite(numbers) & (np.abs(numbers) > 1e-280)
    sizes = np.where(usable, np.abs(numbers), 1.0)
    scaled = sizes * 10 ** (digits - 1 - np.floor(np.log10(sizes)))
    return np.abs(scaled - np.rint(scaled)) > 1e-15 * scaled
