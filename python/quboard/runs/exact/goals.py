"""The objective as a solver gets it, and what the solver's values then say about the true one."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from quboard.core.incumbent import Number
from quboard.core.model import Array, Model, Objective
from quboard.core.solver import Takes
from quboard.core.tolerance import TOLERANCE
from quboard.transforms.digits import ExactRows, base_for, split_off_digit
from quboard.transforms.extension import Extension

_FAINTEST_COST = 1e-5
"""A solver may take a smaller cost for zero."""


@dataclass(frozen=True, eq=False)
class Goal:
    """A model for the solver to minimise, whose objective v stands for ``offset + unit * v``.

    Args:
        model: What the solver gets.
        offset: The true objective, in the sense to minimise, where the solver's is zero.
        unit: What a unit of the solver's objective is worth.
        step: What it stands for is the offset plus a multiple of this. None if that is continuous.
        widest: The size of objective at which the solver may be wrong by a unit.
        unseen: By how much the costs that are too faint for the solver can change its objective.
        spread: By how much the true objective can lie above what the solver's stands for.
    """

    model: Model
    offset: Fraction
    unit: Fraction = Fraction(1)
    step: Fraction | None = Fraction(1)
    widest: float = math.inf
    unseen: float = 0.0
    spread: Fraction = Fraction()

    def margin(self, value: float, values: Array | None = None) -> float:
        """By how much the solver may be wrong about this value of its objective."""
        objective = self.model.objective
        terms = np.array([value])
        if values is not None:
            products = objective.products * values[objective.first] * values[objective.second]
            terms = np.concatenate([terms, objective.linear * values, products])
        size = float(np.abs(terms).max())
        if self.step is None:
            return TOLERANCE * max(1, size)
        return 0.01 + 0.98 * max(size, largest_cost(objective)) / self.widest

    def least(self, bound: float, values: Array | None = None) -> Number:
        """The bound on the true objective that follows from the solver's bound."""
        doubt = self.margin(bound, values) + self.unseen
        if math.isinf(doubt):
            return -math.inf
        above = self.unit * (Fraction(bound) - Fraction(doubt))
        if self.step is None:
            return self.offset + above
        return self.offset + self.step * math.ceil(above / self.step)

    def most(self, value: float, values: Array) -> Fraction:
        """The worst true objective that bears out the solver's claim of this value."""
        above = self.unit * (Fraction(value) + Fraction(self.margin(value, values)))
        if self.step is None:
            return self.offset + above
        return self.offset + self.step * math.floor(above / self.step) + self.spread

    def target(self, target: Number) -> float | None:
        """The solver's objective at which the true one has reached a target."""
        if math.isinf(target) or self.spread:
            return None
        above = target - self.offset
        if self.step is not None:
            above = self.step * (math.floor(above / self.step) + Fraction(1, 2))
        return float(above / self.unit)


def largest_cost(objective: Objective) -> float:
    return float(
        max(np.abs(costs).max(initial=0) for costs in (objective.linear, objective.products))
    )


def has_whole_objective(model: Model) -> bool:
    """Whether the objective is over integers alone, and so moves in steps."""
    objective, integer = model.objective, model.variables.integer
    in_products = integer[objective.first].all() and integer[objective.second].all()
    return bool(in_products and not objective.linear[~integer].any())


def plain_goal(model: Model, takes: Takes) -> Goal:
    """The model's own objective, in whole steps if it has them, scaled to the solver's range."""
    objective = model.objective
    offset = objective.sign * objective.constant
    if objective.is_constant:
        if objective.constant:
            model = replace(model, objective=Objective.of(objective.linear))
        return Goal(model, offset)
    step: Fraction | None = None
    if has_whole_objective(model):
        linear, products, unit = _whole_costs(objective, takes.widest_objective)
        step = objective.whole.step
    else:
        linear, products, unit = _continuous_costs(objective, takes.widest_objective)
    scaled = Objective(
        objective.sign * linear, objective.first, objective.second, objective.sign * products
    )
    model = replace(model, objective=scaled)
    return Goal(model, offset, unit, step, takes.widest_objective, _unseen(model))


def _whole_costs(objective: Objective, widest: float) -> tuple[Array, Array, Fraction]:
    costs = objective.whole
    largest = max(np.abs(costs.linear).max(initial=0), np.abs(costs.products).max(initial=0))
    divisor = 2 ** ((largest - 1) // int(widest)).bit_length()
    linear, products = ((whole / divisor).astype(float) for whole in (costs.linear, costs.products))
    return linear, products, costs.step * divisor


def _continuous_costs(objective: Objective, widest: float) -> tuple[Array, Array, Fraction]:
    """Costs of which the smallest is about 1, unless the largest would then be too wide."""
    linear, products = objective.linear, objective.products
    sizes = np.abs(np.concatenate([linear[linear != 0], products]))
    unit = math.ldexp(0.5, math.frexp(max(sizes.min(), 2 * sizes.max() / widest))[1])
    return linear / unit, products / unit, Fraction(unit)


def _unseen(model: Model) -> float:
    objective, variables = model.objective, model.variables
    faint = (objective.linear != 0) & (np.abs(objective.linear) < _FAINTEST_COST)
    linear = np.abs(objective.linear[faint]) @ (variables.upper - variables.lower)[faint]
    faint = np.abs(objective.products) < _FAINTEST_COST
    reach = np.maximum(1, variables.reach)
    spans = 2 * reach[objective.first[faint]] * reach[objective.second[faint]]
    return float(linear + np.abs(objective.products[faint]) @ spans)


def digit_goal(model: Model, takes: Takes, cutoff: Number, near: Array | None) -> Goal:
    """The highest digit of ``objective - cutoff``: at most zero just where the cutoff is met.

    The lower digits become rows with carries, so this is exact however wide the costs are.
    ``near`` is a point at which the digit's terms must be narrow too.
    """
    objective = model.objective
    step, used = objective.whole.step, np.flatnonzero(objective.whole.linear)
    constant = objective.sign * objective.constant
    steps = math.floor((cutoff - constant) / step)
    rows = ExactRows(
        np.zeros(len(used), int),
        used,
        objective.sign * objective.whole.linear[used],
        np.array([steps], object),
        np.zeros(1, bool),
    )
    extension, unit = Extension(model), step
    base = base_for(takes.widest_coefficient)
    while _is_wide(rows, near, takes):
        rows, unit = split_off_digit(extension, rows, base), unit * base
    costs = np.zeros(extension.size)
    costs[rows.variable] = rows.coefficient
    # The solver's objective equals the row's bound from here up to the cutoff.
    lowest = constant + step * (steps + 1) - unit
    return Goal(
        extension.model(Objective.of(costs)),
        offset=lowest - unit * rows.bound[0],
        unit=unit,
        step=unit,
        widest=takes.widest_objective,
        spread=unit - step,
    )


def _is_wide(row: ExactRows, near: Array | None, takes: Takes) -> bool:
    sizes, total = np.abs(row.coefficient), abs(row.bound[0])
    if near is not None:
        own = row.variable < len(near)
        total += sizes[own] @ np.abs(near[row.variable[own]]).astype(np.int64).astype(object)
    return bool(sizes.max() > takes.widest_coefficient or 2 * total > takes.widest_objective)
