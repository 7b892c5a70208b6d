"""Expressions that a question maximises: by how much a point breaks a rule, or is valued higher."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from quboard.core.exact import common_step, rational
from quboard.core.kinds import (
    SOFT,
    Constraints,
    HigherTerms,
    Indicators,
    OrderedSets,
    Polynomials,
    SemiContinuous,
    SoftConstraints,
    Terms,
)
from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.tolerance import tolerance
from quboard.studies.diff.structure import Structure, objective_gap
from quboard.transforms.bounds import tightened
from quboard.transforms.extension import Extension
from quboard.transforms.kinds.rewriter import Rewriter, sides, signed
from quboard.transforms.kinds.soft import violation_steps

KNOWN = (Polynomials, Indicators, SemiContinuous, OrderedSets, HigherTerms, SoftConstraints)
"""The kinds that can be asked about. Of another kind, points can only be tried."""


@dataclass(frozen=True, eq=False)
class Excess:
    """An objective to maximise, with what adds to it. A soft constraint's weight has any sign."""

    objective: Objective
    priced: tuple[Constraints, ...] = ()

    @classmethod
    def over(cls, terms: Terms, limit: float, size: int) -> Excess:
        """One row of terms less a limit."""
        linear, pairs = terms.where(terms.degrees == 1), terms.where(terms.degrees == 2)
        costs = np.bincount(linear.factors, linear.coefficients, size)
        quadratic = pairs.factors[::2], pairs.factors[1::2], pairs.coefficients
        objective = Objective.of(costs, quadratic, constant=-rational(limit), maximise=True)
        if terms.degree <= 2:
            return cls(objective)
        return cls(
            objective, (HigherTerms(Family("excess", (1,)), terms.where(terms.degrees > 2)),)
        )

    @classmethod
    def of_objectives(cls, structure: Structure, direction: int) -> Excess:
        """The first objective less the second or, in the direction -1, the other way round."""
        gap, priced = structure.gap, []
        if direction < 0:
            gap = objective_gap(Objective.of(np.zeros(len(gap.linear))), gap, factor=1)
        factors = direction, -direction * structure.factor
        for side, groups, factor in zip(structure.sides, structure.prices, factors, strict=True):
            priced += [_times(group, factor, side.model.objective.sign) for group in groups]
        return cls(gap, tuple(priced))

    @property
    def nonlinear(self) -> Array:
        """The variables in anything but its linear costs, with repeats."""
        others = (each for group in self.priced for each in group.variables())
        return np.concatenate([self.objective.first, self.objective.second, *others])

    @property
    def variables(self) -> Array:
        return np.append(np.flatnonzero(self.objective.linear), self.nonlinear)

    @property
    def step(self) -> Fraction:
        """Over integers, about the least by which it can be above zero."""
        objective = self.objective
        others = (a for group in self.priced for a in group.terms.coefficients.tolist())
        return common_step([objective.whole.step, objective.constant, *others])

    def value(self, variables: Variables, point: Array) -> Fraction:
        added = (group.value(variables, point, self.objective.sign) for group in self.priced)
        return sum(added, self.objective.value(point))

    def allowance(self, continuous: Array, point: Array, unit: float) -> float:
        """The tolerance on it at a point. It is zero without continuous variables."""
        objective, first, second = self.objective, self.objective.first, self.objective.second
        products = objective.products * point[first] * point[second]
        parts = [
            (objective.linear * point)[continuous & (objective.linear != 0)],
            products[continuous[first] | continuous[second]],
        ]
        for own in (group.terms for group in self.priced):
            values = own.coefficients * own.per_term(np.multiply, point)
            parts.append(values[own.per_term(np.logical_or, continuous)])
        sizes = np.abs(np.concatenate(parts))
        if not len(sizes):
            return 0.0
        return float(tolerance(max(unit, sizes.max())) + np.spacing(sizes).sum())

    def maximised(self, points: Model) -> Model:
        """The model that maximises it over the points of another."""
        model = Extension(points).model(self.objective)
        model = replace(model, others=(*model.others, *self.priced))
        return _with_exact_violations(model) if SOFT in model.kinds else model


def _times(group: Constraints, factor: int, sign: int) -> Constraints:
    """What adds ``factor`` times as much to a maximised objective as a group does to its own."""
    if isinstance(group, SoftConstraints):
        return replace(group, weight=-factor * sign * group.weight)
    if isinstance(group, HigherTerms):
        coefficients = factor * group.terms.coefficients
        return replace(group, terms=replace(group.terms, coefficients=coefficients))
    return group


def _with_exact_violations(model: Model) -> Model:
    """Each side of a soft constraint as ``terms - over + under = limit``, with ``over`` priced.

    A negative weight rewards ``over``, so there only one of the two may be above zero.
    """
    rewriter, variables = Rewriter(model, SOFT), tightened(model).variables
    for group in rewriter.removed:
        row, sign, limit, family = sides(group)
        terms, each = signed(group.terms, row, sign), np.arange(len(row))
        steps = violation_steps(group, variables)[row]
        unit = np.array([step or Fraction(1) for step in steps])
        size, (least, most) = unit.astype(float), terms.activity_range(variables)
        over, under = (
            rewriter.add_variables(0 * size, np.ceil(np.maximum(room, 0) / size), steps != 0)
            for room in (most - limit, limit - least)
        )
        parts = Terms.gathered(len(row), [(each, -size, over), (each, size, under)])
        rewriter.add_constraints(family, terms.joined(parts), limit, limit)

        weight, squared = group.weight[row], group.squared[row]
        if (weight < 0).any():
            pairs = OrderedSets(family, parts, np.ones(len(row), int))
            rewriter.others.append(pairs.only(np.flatnonzero(weight < 0)))
        for chosen, degree in ((~squared, 1), (squared, 2)):
            if chosen.any():
                entries = (0 * each[chosen], -weight[chosen], *[over[chosen]] * degree)
                rewriter.add_costs(Terms.gathered(1, [entries]), unit[chosen] ** degree)
    return rewriter.transform("exact violations", "violation").model


class Breach(NamedTuple):
    """One way to break a constraint: a row of ``terms`` is above ``limit``, on a condition."""

    terms: Terms
    limit: float
    switch: tuple[int, int] | None = None
    """An integer variable, and the value that it must have."""
    nonzero: tuple[int, int] | None = None
    """A variable, and the sign that it must have."""


def breaches(group: Constraints, variables: Variables) -> Iterator[Breach]:
    """Every way in which a point within these domains can break one of a known kind."""
    if isinstance(group, OrderedSets):
        for k, order in enumerate(group.order.tolist()):
            yield from _set_breaches([j for _, (j,) in group.terms.row(k)], order, variables)
        return
    row, sign, limits, _ = sides(group)
    every = signed(group.terms, row, sign)
    for k in np.flatnonzero(every.activity_range(variables)[1] > limits).tolist():
        breach = Breach(every.only(np.array([k])), limits[k])
        if isinstance(group, Indicators):
            yield breach._replace(switch=(group.switch[row[k]], group.when[row[k]]))
        elif isinstance(group, SemiContinuous):
            for nonzero in _signs(breach.terms.factors[0], variables):
                yield breach._replace(nonzero=nonzero)
        else:
            yield breach


def _signs(variable: int, variables: Variables) -> list[tuple[int, int]]:
    ends = (1, variables.upper[variable]), (-1, variables.lower[variable])
    return [(variable, sign) for sign, end in ends if sign * end > 0]


def _set_breaches(members: list[int], order: int, variables: Variables) -> Iterator[Breach]:
    """A member is not zero, and neither is one too far on. Those with one sign are added up."""
    signs = [_signs(member, variables) for member in members]
    for place, own in enumerate(signs):
        later = signs[place + order :]
        sums = [[each[0] for each in later if len(each) == 1]]
        sums += [[one] for each in later if len(each) == 2 for one in each]
        for nonzero in own:
            for some in filter(None, sums):
                terms = Terms.of([[(sign, (member,)) for member, sign in some]])
                yield Breach(terms, 0.0, nonzero=nonzero)
