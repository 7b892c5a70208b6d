"""The Objective: a constant, a cost for each variable, and products of two variables."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from quboard.core.exact import (
    EXACT,
    Array,
    are_whole,
    common_step,
    exact_dot,
    nearest_floats,
    rational,
    whole_multiples,
)

if TYPE_CHECKING:
    from scipy import sparse


@dataclass(frozen=True, eq=False)
class WholeCosts:
    """An objective's coefficients without rounding: Python integers, each times ``step``."""

    linear: Array
    products: Array
    step: Fraction
    is_deferred: ClassVar[bool] = False
    """Whether they are worked out from a problem's terms when first read, at great expense."""

    def negated(self) -> WholeCosts:
        return WholeCosts(-self.linear, -self.products, self.step)


@dataclass(frozen=True, eq=False)
class Objective:
    """``constant + linear @ x + sum(products * x[first] * x[second])``.

    Each pair of variables appears once, with ``first <= second``. A float means what
    ``exact.rational`` says that it does.

    Args:
        linear: Each variable's cost.
        first: The position of each product's first variable.
        second: That of its second.
        products: Each product's coefficient.
        constant: What is added at every point.
        maximise: Whether larger is better.
        derived: The true coefficients, where they were computed and the floats are right only up
            to rounding.
    """

    linear: Array
    first: Array
    second: Array
    products: Array
    constant: Fraction = Fraction()
    maximise: bool = False
    derived: WholeCosts | None = None

    @classmethod
    def of(
        cls,
        linear: Array,
        quadratic: tuple[Array, Array, Array] | None = None,
        *,
        constant: float | Fraction = 0,
        maximise: bool = False,
    ) -> Objective:
        """An objective from its costs and, in ``quadratic``, (first, second, coefficient) arrays.

        The pairs may come in any order. Those that repeat are added up exactly.
        """
        linear = np.asarray(linear, float)
        first, second, products = quadratic or (np.empty(0), np.empty(0), np.empty(0))
        products = np.asarray(products, float)
        constant = constant if isinstance(constant, Fraction) else rational(constant)
        keys = pair_keys(first, second, len(linear))
        order = np.argsort(keys, kind="stable")
        if (np.diff(keys[order]) == 0).any():
            costs = _whole_costs(linear, products)
            return cls.from_whole(costs, first, second, constant=constant, maximise=maximise)
        order = order[products[order] != 0]
        return cls(linear, *_pairs(keys[order], len(linear)), products[order], constant, maximise)

    @classmethod
    def from_whole(
        cls,
        costs: WholeCosts,
        first: Array,
        second: Array,
        *,
        constant: Fraction = Fraction(),
        maximise: bool = False,
    ) -> Objective:
        """An objective that keeps exact coefficients, also those that no float can hold."""
        size = len(costs.linear)
        keys, position = np.unique(pair_keys(first, second, size), return_inverse=True)
        summed = np.zeros(len(keys), object)
        np.add.at(summed, position, costs.products.astype(object))
        kept = summed != 0
        merged = WholeCosts(costs.linear.astype(object), summed[kept], costs.step)
        linear = nearest_floats(merged.linear, costs.step)
        products = nearest_floats(merged.products, costs.step)
        return cls(linear, *_pairs(keys[kept], size), products, constant, maximise, merged)

    def plus(
        self, costs: WholeCosts, first: Array, second: Array, constant: Fraction = Fraction()
    ) -> Objective:
        """This objective with more terms, added exactly. They may have more variables."""
        own = self.whole
        step = costs.step if self.is_constant else common_step([own.step, costs.step])
        own_stretch, stretch = int(own.step / step), int(costs.step / step)
        linear = costs.linear * stretch
        linear[: len(own.linear)] += own.linear * own_stretch
        products = np.append(own.products * own_stretch, costs.products * stretch)
        return Objective.from_whole(
            WholeCosts(linear, products, step),
            np.append(self.first, first),
            np.append(self.second, second),
            constant=self.constant + constant,
            maximise=self.maximise,
        )

    @property
    def sign(self) -> int:
        """The factor that turns the objective into something to minimise."""
        return -1 if self.maximise else 1

    @property
    def is_quadratic(self) -> bool:
        return len(self.products) > 0

    @property
    def is_constant(self) -> bool:
        return not self.is_quadratic and not self.linear.any()

    @cached_property
    def whole(self) -> WholeCosts:
        return self.derived or _whole_costs(self.linear, self.products)

    @cached_property
    def quadratic(self) -> sparse.csr_array:
        """The products as an upper triangular matrix, with the squares on its diagonal."""
        from scipy import sparse

        size = len(self.linear)
        return sparse.csr_array((self.products, (self.first, self.second)), (size, size))

    @property
    def symmetric(self) -> sparse.csr_array:
        """The symmetric matrix Q for which the products add up to ``x @ Q @ x / 2``."""
        return (self.quadratic + self.quadratic.T).tocsr()

    def product_terms(self) -> Iterator[tuple[int, int, float]]:
        """Each product's two variables and its coefficient."""
        return zip(self.first.tolist(), self.second.tolist(), self.products.tolist(), strict=True)

    def values(self, points: Array) -> Array:
        """The objective at each of a stack of points, in floats."""
        points = points.astype(float)
        # Not with @: BLAS's threads would spin on, and slow the sampler that is timed next.
        total = float(self.constant) + np.einsum("...j,j->...", points, self.linear)
        if self.is_quadratic:
            total += ((self.quadratic @ points.T).T * points).sum(axis=1)
        return total

    def value(self, point: Array) -> Fraction:
        """The objective at a point, without rounding."""
        used = np.flatnonzero(point)
        paired = np.flatnonzero((point[self.first] != 0) & (point[self.second] != 0))
        if self.derived is None and not len(paired):
            return self.constant + exact_dot(self.linear, point)
        if self.derived is None and are_whole(point) and np.abs(point).max() < EXACT**0.5:
            both = point[self.first[paired]].astype(float) * point[self.second[paired]]
            products = exact_dot(self.products[paired], both)
            return self.constant + exact_dot(self.linear, point) + products
        if self.derived is None:
            costs = _whole_costs(self.linear[used], self.products[paired])
        else:
            costs = WholeCosts(
                self.derived.linear[used], self.derived.products[paired], self.derived.step
            )
        counts, unit = whole_multiples(point.astype(float))
        pairs = counts[self.first[paired]] * counts[self.second[paired]]
        total = unit * int(costs.linear @ counts[used]) + unit**2 * int(costs.products @ pairs)
        return self.constant + costs.step * total


def _whole_costs(linear: Array, products: Array) -> WholeCosts:
    whole, step = whole_multiples(np.concatenate([linear, products]))
    return WholeCosts(whole[: len(linear)], whole[len(linear) :], step)


def pair_keys(first: Array, second: Array, size: int) -> Array:
    """One number for each unordered pair of variables."""
    keys = np.minimum(first, second).astype(np.int64) * size
    keys += np.maximum(first, second).astype(np.int64, copy=False)
    return keys


def _pairs(keys: Array, size: int) -> tuple[Array, Array]:
    first, second = np.divmod(keys, max(size, 1))
    return first.astype(np.int32), second.astype(np.int32)
