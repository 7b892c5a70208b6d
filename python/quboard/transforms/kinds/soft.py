"""A soft constraint as a hard one, with priced variables for what it lacks and what is too much."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from quboard.core.arrays import finite_or_zero, per_row
from quboard.core.exact import common_step, rational
from quboard.core.kinds import SOFT, SoftConstraints, Terms
from quboard.core.model import Array, Model, Variables
from quboard.core.transform import Transform
from quboard.transforms.bounds import tightened
from quboard.transforms.kinds.rewriter import Rewriter

_FINEST_STEP = Fraction(1, 10**6)
"""A violation that moves in finer steps is taken for continuous."""


def with_priced_violations(model: Model) -> Transform[Model]:
    """``lower <= terms + under - over <= upper``, where ``under`` and ``over`` have the price."""
    rewriter, variables = Rewriter(model, SOFT), tightened(model).variables
    for group in rewriter.removed:
        steps = violation_steps(group, variables)
        unit = steps + (steps == 0)
        least, most = group.terms.activity_range(variables)
        with np.errstate(invalid="ignore"):
            worst = np.concatenate([group.lower - least, most - group.upper])
        possible = np.flatnonzero(worst > 0)
        row, sign = possible % len(group), np.where(possible < len(group), 1, -1)
        size = unit[row].astype(float)
        violation = rewriter.add_variables(
            np.zeros(len(row)), np.ceil(worst[possible] / size), steps[row] != 0
        )
        terms = group.terms.joined(Terms.gathered(len(group), [(row, sign * size, violation)]))
        rewriter.add_constraints(group.family, terms, group.lower, group.upper)

        weight, squared = model.objective.sign * group.weight[row], group.squared[row]
        for chosen, degree in ((~squared, 1), (squared, 2)):
            if chosen.any():
                entries = (0 * row[chosen], weight[chosen], *[violation[chosen]] * degree)
                rewriter.add_costs(Terms.gathered(1, [entries]), unit[row[chosen]] ** degree)
    return rewriter.transform("priced violations", "violation")


def violation_steps(group: SoftConstraints, variables: Variables) -> Array:
    """The amount of which each row's violation is a whole multiple, or 0 if it is continuous."""
    terms = group.terms
    limits = finite_or_zero(np.array([group.lower, group.upper]))
    over_integers = terms.per_term(np.logical_and, variables.integer)
    over_integers = per_row(np.logical_and, over_integers, terms.start, empty=True)
    fractional = per_row(np.logical_or, terms.coefficients % 1 != 0, terms.start, empty=False)
    steps = over_integers.astype(object) * Fraction(1)
    for row in np.flatnonzero(over_integers & (fractional | (limits % 1 != 0).any(axis=0))):
        coefficients = terms.coefficients[terms.start[row] : terms.start[row + 1]]
        step = common_step([*coefficients.tolist(), *limits[:, row].tolist()])
        # The step becomes a coefficient, and no float stands for 1/300000.
        is_usable = step >= _FINEST_STEP and rational(float(step)) == step
        steps[row] = step if is_usable else Fraction(0)
    return steps
