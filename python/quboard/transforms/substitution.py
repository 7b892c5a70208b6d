"""Replace the variables of an objective by sums of other variables, without rounding."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from quboard import limits
from quboard.core.arrays import repeated
from quboard.core.exact import whole_multiples
from quboard.core.model import Array, Objective
from quboard.core.objective import WholeCosts


@dataclass(frozen=True, eq=False)
class Substitution:
    """Each old variable is ``(base + sum(factors * new[columns])) / divisor``, in integers.

    The terms of the old variable k lie between ``start[k]`` and ``start[k + 1]``.
    """

    base: Array
    start: Array
    columns: Array
    factors: Array
    width: int
    """The number of new variables."""
    divisor: int = 1

    def terms(self, variables: Array) -> tuple[Array, Array]:
        """For all the terms of these variables: which of them has it, and where it lies."""
        owner, rank = repeated(np.diff(self.start)[variables])
        return owner, self.start[variables][owner] + rank


def integers(numbers: Array) -> Array:
    """Whole floats as Python integers, which cannot overflow."""
    if (np.abs(numbers) < 2**62).all():
        return numbers.astype(np.int64).astype(object)
    return np.array([int(number) for number in numbers.tolist()], object)


def substituted(objective: Objective, by: Substitution) -> Objective:
    """The objective over the new variables, with the same value at every point."""
    costs, first, second = objective.whole, objective.first, objective.second
    counts = np.diff(by.start).astype(np.int64)
    limits.within(
        "Products in the objective over bits",
        int(counts[first] @ counts[second]),
        limits.COUPLERS,
        "Use --encoding binary, narrower bounds or a larger --step.",
    )
    # What each old variable costs while all others are at their base.
    slope = costs.linear * by.divisor
    constant = int(slope @ by.base)
    shifted = np.flatnonzero((by.base != 0)[first] | (by.base != 0)[second])
    products, one, other = costs.products[shifted], first[shifted], second[shifted]
    constant += int(products @ (by.base[one] * by.base[other]))
    np.add.at(slope, one, products * by.base[other])
    np.add.at(slope, other, products * by.base[one])
    linear = np.zeros(by.width, object)
    np.add.at(linear, by.columns, np.repeat(slope, counts) * by.factors)

    product, left = by.terms(first)
    pair, right = by.terms(second[product])
    products = (costs.products[product] * by.factors[left])[pair] * by.factors[right]
    step = costs.step / by.divisor**2
    return Objective.from_whole(
        WholeCosts(linear, products, step),
        by.columns[left[pair]],
        by.columns[right],
        constant=objective.constant + step * constant,
        maximise=objective.maximise,
    )


def counted_from(objective: Objective, origin: Array, columns: Array | None = None) -> Objective:
    """The objective of each variable's distance from a whole origin.

    ``columns`` says which new variable each distance is. By default it has the old one's place.
    """
    size = len(origin)
    columns = np.arange(size) if columns is None else columns
    ones, width = np.ones(size, object), int(columns.max(initial=-1)) + 1
    shift = Substitution(integers(origin), np.arange(size + 1), columns, ones, width)
    return substituted(objective, shift)


def with_values(objective: Objective, chosen: Array, values: Array) -> Objective:
    """The objective with the chosen variables at these values, which are zero for the others."""
    if not chosen.any():
        return objective
    costs, first, second = objective.whole, objective.first, objective.second
    counts, unit = whole_multiples(values)
    linear = costs.linear * unit.denominator
    np.add.at(linear, first, costs.products * counts[second] * unit.numerator)
    np.add.at(linear, second, costs.products * counts[first] * unit.numerator)
    linear[chosen] = 0
    products = np.where(chosen[first] | chosen[second], 0, costs.products * unit.denominator)
    return Objective.from_whole(
        WholeCosts(linear, products, costs.step / unit.denominator),
        first,
        second,
        constant=objective.value(values),
        maximise=objective.maximise,
    )


def minimised(objective: Objective) -> Objective:
    """The objective, negated if it is maximised."""
    if not objective.maximise:
        return objective
    return replace(
        objective,
        linear=0.0 - objective.linear,
        products=-objective.products,
        constant=-objective.constant,
        maximise=False,
        derived=objective.derived and objective.derived.negated(),
    )
