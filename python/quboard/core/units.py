"""The unit of which floats are whole multiples, as far as their rounding can tell.

Heuristics count in it, so that ties stay ties and the scale of a model changes nothing. Unlike
``exact.whole_multiples`` it may be irrational, as for couplers of ±1/√N, and it proves nothing.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from quboard.core.exact import Array, are_whole

_MOST_UNITS = 2**30
_ROUNDING = 4 * float(np.finfo(float).eps)
_SLICE = 2**15


def common_unit(numbers: Array, noise: Array | float = 0.0) -> float | None:
    """The greatest unit, or None if the largest number would be over a billion of them.

    Args:
        numbers: Finite floats. If all are zero, the unit is 1.
        noise: By how much each may be off, beyond its own rounding.
    """
    numbers, noise = numbers.ravel(), np.broadcast_to(noise, numbers.size)
    largest = float(max(numbers.max(initial=0), -numbers.min(initial=0)))
    parts = [slice(start, start + _SLICE) for start in range(0, len(numbers), _SLICE)]
    # Whole numbers are meant to their last digit, and so are the quarters of their Ising form.
    is_exact = largest < 2**51 and all(are_whole(4 * numbers[part]) for part in parts)
    count = 1
    for part in parts if largest else ():
        shares = numbers[part] / largest
        allowed = _ROUNDING * np.abs(shares) + noise[part] / largest
        while (off := np.abs(shares - np.rint(shares * count) / count) > allowed).any():
            first = off.argmax()
            count *= _denominator(shares[first] * count, allowed[first] * count)
            if count > _MOST_UNITS:
                return None
    unit = largest / count or 1.0
    if is_exact and any((np.rint(numbers[p] / unit) * unit != numbers[p]).any() for p in parts):
        return None
    return unit


def _denominator(number: float, error: float) -> int:
    """That of a simple fraction within the error, by continued fractions. It is at least 2."""
    exact = Fraction(number)
    nearby = (exact.limit_denominator(2**bits) for bits in range(1, 64))
    return max(2, next((each for each in nearby if abs(each - exact) <= error), exact).denominator)


def in_units(*arrays: Array) -> tuple[float, list[Array]]:
    """The arrays' common unit, and the arrays as whole numbers of it. Without one, 1 and them."""
    unit = common_unit(np.concatenate([array.ravel() for array in arrays]))
    return (1.0, list(arrays)) if unit is None else (unit, [np.rint(a / unit) for a in arrays])
