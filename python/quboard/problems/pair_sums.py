"""Add up millions of pairs to an Objective, exactly, but no sooner than exactness is needed."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from quboard.core.exact import Array, short_decimals, whole_multiples
from quboard.core.objective import Objective, WholeCosts, pair_keys
from quboard.formats.pairs import Pairs

_FOURTEEN_DIGITS = 1e14
"""``exact.rational`` takes a float of up to 14 digits for just that decimal."""
_MANY_PAIRS = 20_000
"""Fewer are added up exactly in no time."""
_MOST_CANCELLED = 1000
"""A term this many times larger than every sum leaves the sums too few digits."""


class Shares(NamedTuple):
    """(i, j, v) adds v (product xi xj + each_end (xi + xj)), and (i, i, v) adds v alone xi."""

    product: int
    each_end: int = 0
    alone: int = 0


def summed(
    pairs: Pairs, shares: Shares, constant: Fraction = Fraction(), *, maximise: bool
) -> Objective:
    """The objective that the pairs add up to. They may repeat."""
    short = short_decimals(pairs.values)
    if short and np.abs(short[0]).sum(dtype=float) * max(map(abs, shares)) < _FOURTEEN_DIGITS:
        # Floats stand for short decimals exactly, in a fraction of the memory of Python's integers.
        whole, scale = short
        linear, first, second, products = _sums(pairs, shares, whole)
        kept = slice(None) if products.all() else products != 0
        return Objective(
            linear / scale, first[kept], second[kept], products[kept] / scale, constant, maximise
        )
    if len(pairs.values) >= _MANY_PAIRS:
        linear, first, second, products = _sums(pairs, shares, pairs.values)
        largest = max(np.abs(linear).max(), np.abs(products).max(initial=0))
        if products.all() and np.abs(pairs.values).max() <= _MOST_CANCELLED * largest:
            exact = _DeferredCosts(pairs, shares)
            return Objective(linear, first, second, products, constant, maximise, exact)
    whole, step = whole_multiples(pairs.values)
    linear, first, second, products = _terms(pairs, shares, whole)
    costs = WholeCosts(linear, products, step)
    return Objective.from_whole(costs, first, second, constant=constant, maximise=maximise)


def _terms(pairs: Pairs, shares: Shares, values: Array) -> tuple[Array, Array, Array, Array]:
    """Each variable's cost, and the products' variables and coefficients, in the values' type."""
    alone = pairs.first == pairs.second
    linear = np.zeros(len(pairs.labels), values.dtype)
    np.add.at(linear, pairs.first[alone], shares.alone * values[alone])
    paired = ~alone & (pairs.values != 0)
    first, second, products = pairs.first[paired], pairs.second[paired], values[paired]
    for ends in (first, second) if shares.each_end else ():
        np.add.at(linear, ends, shares.each_end * products)
    products *= shares.product
    return linear, np.minimum(first, second), np.maximum(first, second, out=second), products


def _sums(pairs: Pairs, shares: Shares, values: Array) -> tuple[Array, Array, Array, Array]:
    """The same with each pair once, in order. The values are floats or int64."""
    from scipy import sparse

    linear, first, second, products = _terms(pairs, shares, values)
    merged = sparse.csr_array((products, (first, second)), (len(linear),) * 2).tocoo(copy=False)
    first, second = (ends.astype(np.int32, copy=False) for ends in (merged.row, merged.col))
    return linear, first, second, merged.data


class _DeferredCosts(WholeCosts):
    """The exact coefficients, worked out when they are first read.

    Those of 3,000 variables with Gaussian weights take gigabytes, and a sampler needs none of them.
    """

    is_deferred = True

    def __init__(self, pairs: Pairs, shares: Shares) -> None:
        self._pairs, self._shares = pairs, shares

    @cached_property
    def _costs(self) -> WholeCosts:
        whole, step = whole_multiples(self._pairs.values)
        linear, first, second, products = _terms(self._pairs, self._shares, whole)
        keys, position = np.unique(pair_keys(first, second, len(linear)), return_inverse=True)
        sums = np.zeros(len(keys), object)
        np.add.at(sums, position, products)
        return WholeCosts(linear, sums, step)

    linear = property(lambda self: self._costs.linear)
    products = property(lambda self: self._costs.products)
    step = property(lambda self: self._costs.step)

    def negated(self) -> WholeCosts:
        return _DeferredCosts(self._pairs, Shares(*(-share for share in self._shares)))
