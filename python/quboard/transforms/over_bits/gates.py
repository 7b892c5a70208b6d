"""Bits that stand for products, and the weights at which each is safe in the objective.

The bit z for x * y has the row 0 <= x + y - 2z <= 1. Its penalty is Rosenberg's,
xy - 2xz - 2yz + 3z, which is 0 if z is right and at least 1 if it is not.

A term with a positive coefficient gains only if one of the bits beneath it is wrongly 0, and one
with a negative coefficient only if one is wrongly 1. So a wrong 0 must cost P, the sum of the
positive coefficients above that bit, and a wrong 1 must cost N, that of the negative ones. The
objective gets (N - P) / 2 * (z - xy), which is nothing while z is right. That evens the two out,
and any weight above (P + N) / 2 is safe, where the penalty alone would need max(P, N).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from quboard.core.model import Array, Family, Rows
from quboard.transforms.over_bits.pairs import factored
from quboard.transforms.over_bits.polynomials import Monomial, Polynomial, add_to

GROUP = "product"
"""What the bits and their rows are called."""


class Gates:
    """The products that bring ``costs`` to degree two, and ``wanted`` monomials to degree one.

    Their bits are numbered from ``first`` on.
    """

    def __init__(self, costs: Polynomial, wanted: Sequence[Monomial], first: int) -> None:
        self._products, self._splits = factored(list(costs), wanted)
        self._costs, self._first = costs, first
        self._bits = {product: first + k for k, product in enumerate(self._products)}
        self._rising = self._beneath({term: a for term, a in costs.items() if a > 0})
        self._falling = self._beneath({term: -a for term, a in costs.items() if a < 0})
        beneath_rows = self._beneath(dict.fromkeys(wanted, 1)).keys() | set(wanted)
        self.in_rows = np.array([product in beneath_rows for product in self._products], bool)
        """Which of them a constraint depends on."""

    def __len__(self) -> int:
        return len(self._products)

    def bit(self, monomial: Monomial) -> int:
        return monomial[0] if len(monomial) == 1 else self._bits[monomial]

    def _factors(self, monomial: Monomial) -> Monomial:
        return tuple(sorted(map(self.bit, self._splits[monomial])))

    def _beneath(self, amounts: Polynomial) -> Counter[Monomial]:
        """For each product, the amounts of the monomials that it is a part of, at any depth."""
        totals: Counter[Monomial] = Counter()
        for monomial, amount in amounts.items():
            for factor in self._splits[monomial] if len(monomial) > 2 else ():
                totals[factor] += amount
        for product in reversed(self._products):
            for factor in self._splits[product] if totals[product] else ():
                totals[factor] += totals[product]
        return totals

    def doubled_costs(self) -> Polynomial:
        """Twice the costs, in degree two, with the terms that even out each bit."""
        doubled: Polynomial = {}
        for monomial, a in self._costs.items():
            add_to(doubled, {monomial if len(monomial) <= 2 else self._factors(monomial): 2 * a})
        for product, z in self._bits.items():
            shift = self._falling[product] - self._rising[product]
            add_to(doubled, {(z,): 1, self._factors(product): -1}, shift)
        return doubled

    def doubled_bounds(self) -> Array:
        """Twice the weights above which the costs gain nothing from a wrong bit."""
        return np.array([self._rising[p] + self._falling[p] for p in self._products], object)

    def doubled_penalties(self) -> Polynomial:
        """Twice the penalties at just those weights."""
        total: Polynomial = {}
        for (product, z), weight in zip(self._bits.items(), self.doubled_bounds(), strict=True):
            x, y = self._factors(product)
            add_to(total, {(x, y): 1, (x, z): -2, (y, z): -2, (z,): 3}, weight)
        return total

    def rows(self, names: Sequence[str]) -> Rows:
        """Each bit's row, given the names of all bits."""
        pairs = [self._factors(product) for product in self._products]
        family = Family.named(GROUP, [f"{GROUP}[{names[x]}*{names[y]}]" for x, y in pairs])
        each = np.arange(len(self))
        bits = np.column_stack([np.array(pairs, int).reshape(-1, 2), self._first + each])
        signs = np.tile([1, 1, -2], len(self))
        return Rows.of(family, np.repeat(each, 3), bits.ravel(), len(names), (0, 1), signs)
