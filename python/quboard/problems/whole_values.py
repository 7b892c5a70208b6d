"""Add up the values of millions of pairs exactly, in int64 where they are short decimals."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from quboard.core.exact import Array, whole_multiples
from quboard.core.model import Objective
from quboard.core.objective import WholeCosts

_DECIMAL_PLACES = 9
_SHORT_DECIMAL = 1e14
"""``exact.rational`` takes a float of up to 14 digits for just that decimal."""


def whole_values(values: Array) -> tuple[Array, Fraction]:
    """Integers and the step that they count: int64 for short decimals, and otherwise Python's."""
    for places in range(_DECIMAL_PLACES + 1):
        scale = 10**places
        if _are_decimals(values[:1000], scale) and _are_decimals(values, scale):
            whole = np.rint(values * scale)
            if np.abs(whole).sum() < _SHORT_DECIMAL / 2:
                return whole.astype(np.int64), Fraction(1, scale)
            break
    return whole_multiples(values)


def _are_decimals(values: Array, scale: int) -> bool:
    return bool((np.rint(values * scale) / scale == values).all())


def exact_sum(values: Array, multipliers: Array) -> Fraction:
    """The sum of ``values * multipliers`` without rounding, for multipliers from -2 to 2."""
    used = multipliers != 0
    whole, step = whole_values(values[used])
    return step * int(whole @ multipliers[used].astype(whole.dtype))


def exact_objective(
    costs: WholeCosts,
    first: Array,
    second: Array,
    *,
    constant: Fraction = Fraction(),
    maximise: bool = False,
) -> Objective:
    """The objective for sums of ``whole_values``, each taken twice at most. Pairs may repeat."""
    if costs.linear.dtype == object:
        return Objective.from_whole(costs, first, second, constant=constant, maximise=maximise)
    from scipy import sparse

    # Floats stand for short decimals exactly, in a fraction of the memory of Python's integers.
    places = np.minimum(first, second), np.maximum(first, second)
    merged = sparse.csr_array((costs.products, places), (len(costs.linear),) * 2)
    merged.eliminate_zeros()
    pairs, scale = merged.tocoo(copy=False), costs.step.denominator
    return Objective(
        linear=costs.linear / scale,
        first=pairs.row.astype(np.int32, copy=False),
        second=pairs.col.astype(np.int32, copy=False),
        products=pairs.data / scale,
        constant=constant,
        maximise=maximise,
    )
