"""A soft constraint's price as a polynomial, whose least value over its own bits is that price.

With a the constraint's terms in whole steps, and t = a - low - slack + under - over:

- over three bits or fewer, the price is itself a polynomial;
- so it is where the terms never pass the bound that they should reach;
- a squared price is t², with slack for every allowed value;
- a linear price is under + over + the penalty that a hard constraint has for t. That penalty is 1
  for a miss by 1 and more beyond, so ``under`` and ``over`` stop one short, and a clause has none.

No constraint is added, so there is no weight to choose.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import combinations

from quboard.core.exact import rational
from quboard.core.kinds import SoftConstraints
from quboard.core.penalties import slack_worths
from quboard.errors import TooLarge, printable
from quboard.transforms.encode import binary_worths
from quboard.transforms.over_bits.polynomials import (
    Polynomial,
    add_to,
    in_whole_steps,
    times,
    value_range,
)

NewBits = Callable[[str, list[int]], Polynomial]
"""Adds a bit for each worth, for the constraint with this name, and gives their sum."""

_FEW_BITS = 3
_WIDEST = 2**25
"""The square of a wider range hides a linear price's step in the rounding of float64."""


def price_of(
    group: SoftConstraints, row: int, name: str, terms: Polynomial, step: Fraction, new: NewBits
) -> tuple[Polynomial, Fraction]:
    """The price of the constraint whose terms are ``step * terms``, in whole units of its own."""
    limits = group.lower[row], group.upper[row]
    constant = terms.pop((), 0)
    exact = [rational(x) / step - constant if math.isfinite(x) else None for x in limits]
    terms, unit = in_whole_steps(terms, *(x for x in exact if x is not None))
    least, most = value_range(terms)
    lower, upper = (None if x is None else int(x / unit) for x in exact)
    low = min(least, least if upper is None else upper) if lower is None else lower
    high = max(most, low) if upper is None else upper
    power = 2 if group.squared[row] else 1
    price = rational(group.weight[row]) * (step * unit) ** power

    if low <= least and most <= high:
        return {}, price
    bits = sorted({bit for monomial in terms for bit in monomial})
    if len(bits) <= _FEW_BITS:
        return _interpolated(bits, terms, lambda a: max(0, low - a, a - high) ** power), price
    if most <= low or least >= high:
        miss: Polynomial = {(): low if most <= low else -high}
        add_to(miss, terms, -1 if most <= low else 1)
        return times(miss, miss) if power == 2 else miss, price

    under, over = max(0, low - least - 1), max(0, most - high - 1)
    low, high = max(low, least), min(high, most)
    t = {**terms, (): -low}
    if power == 2 and (under or over):
        add_to(t, new(name, binary_worths(high - low)), -1)
        return times(t, t), price
    if most - least > _WIDEST:
        raise TooLarge(
            f"The soft constraint {printable(name)} spans {most - least:.3g} of its own steps, "
            "more than a QUBO in float64 can price exactly. Write it with fewer digits, or give "
            "it a quadratic penalty."
        )
    total: Polynomial = {}
    add_to(t, new(name, slack_worths(high - low)), -1)
    for sign, most_miss in ((1, under), (-1, over)):
        amount = new(name, binary_worths(most_miss))
        add_to(t, amount, sign)
        add_to(total, amount, 2)
    # In halves of the price: 2 t² for an equality, and t (t - 1) for a range.
    add_to(total, times(t, t), 2 if low == high else 1)
    add_to(total, t, 0 if low == high else -1)
    return total, price / 2


def _interpolated(bits: list[int], terms: Polynomial, price: Callable[[int], int]) -> Polynomial:
    """The one polynomial that has the price of the terms at every state of these bits."""
    found: Polynomial = {}
    for size in range(len(bits) + 1):
        for ones in combinations(bits, size):
            found[ones] = price(_at(terms, set(ones))) - _at(found, set(ones))
    return found


def _at(polynomial: Polynomial, ones: set[int]) -> int:
    return int(sum(a for monomial, a in polynomial.items() if ones.issuperset(monomial)))
