"""The unit of which floats are whole multiples, as far as their rounding can tell.

Heuristics count in it, so that ties stay ties and the scale of a model changes nothing. Unlike
``exact.whole_multiples`` it may be irrational, as for couplers of ±1/√N, and it proves nothing.
It also gives up at once on Gaussian weights, whose exact multiples take gigabytes.
"""

from __future__ import annotations

from collections.abc import Iterable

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
    if not largest:
        return 1.0
    parts = [slice(start, start + _SLICE) for start in range(0, len(numbers), _SLICE)]
    if largest < 2**51 and (unit := _divisor((numbers[part] for part in parts), largest)):
        return unit if largest <= _MOST_UNITS * unit else None
    count = 1
    for part in parts:
        shares = numbers[part] / largest
        allowed = _ROUNDING * np.abs(shares) + noise[part] / largest
        while (off := np.abs(shares - np.rint(shares * count) / count) > allowed).any():
            first = off.argmax()
            count *= _denominator(abs(shares[first]) * count, allowed[first] * count)
            if count > _MOST_UNITS:
                return None
    return largest / count


def _divisor(parts: Iterable[Array], largest: float) -> float | None:
    """The greatest common divisor of whole numbers, or of the quarters of their Ising form.

    These are meant to their last digit. Any other numbers give None.
    """
    divisor = largest
    for part in parts:
        if not (4 * divisor).is_integer() or (np.rint(part / divisor) * divisor != part).any():
            quarters = 4 * np.append(part, divisor)
            if not are_whole(quarters):
                return None
            divisor = int(np.gcd.reduce(quarters.astype(np.int64))) / 4
    return divisor


def _denominator(number: float, error: float) -> int:
    """That of the first convergent within the error, after the whole part."""
    before, denominator, rest = 0, 1, number % 1
    while rest and denominator <= _MOST_UNITS:
        whole, rest = divmod(1 / max(rest, 0.5 / _MOST_UNITS), 1)
        before, denominator = denominator, int(whole) * denominator + before
        if denominator > 1 and abs(round(number * denominator) / denominator - number) <= error:
            break
    return max(2, denominator)


def in_units(*arrays: Array) -> tuple[float, list[Array]]:
    """The arrays' common unit, and the arrays as whole numbers of it. Without one, 1 and them."""
    unit = common_unit(np.concatenate([array.ravel() for array in arrays]))
    return (1.0, list(arrays)) if unit is None else (unit, [np.rint(a / unit) for a in arrays])
