"""Rewrite a model over spins, which are -1 or +1, as one over binaries: s = 2x - 1."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from quboard import limits
from quboard.core.arrays import finite_or_zero, per_row
from quboard.core.exact import EXACT, exact_dot, nearest_floats, rational, whole_multiples
from quboard.core.kinds import (
    Constraints,
    HigherTerms,
    Indicators,
    Polynomials,
    SoftConstraints,
    Terms,
)
from quboard.core.model import Array, Model, Objective, Variables
from quboard.core.objective import WholeCosts
from quboard.core.tolerance import SUMMING, has_more_decimals, has_more_digits
from quboard.errors import InputError, some_names

_FEW_STEPS = 10**12
"""With no more steps than this, a sum of decimals is read back exactly from its float."""
_LARGE = 1e3
"""Smaller amounts of five decimals have so few steps in a row of thousands."""
_ABSENT = -1
"""Stands in a table of factors where a term has none."""


def spins_as_binaries(model: Model, spins: Array) -> Model:
    """The same model, with a binary for each variable that ``spins`` flags."""
    model = _without_long_coefficients(model, spins)
    variables = replace(
        model.variables,
        lower=np.where(spins, model.variables.lower > -1, model.variables.lower),
        upper=np.where(spins, model.variables.upper >= 1, model.variables.upper),
    )
    lower, upper = model.lower.copy(), model.upper.copy()
    for row in np.flatnonzero(abs(model.matrix) @ spins.astype(float)).tolist():
        members, coefficients = model.row(row)
        shift = exact_dot(coefficients, spins[members])
        for bounds in (lower, upper):
            if np.isfinite(bounds[row]):
                bounds[row] = float(rational(bounds[row]) + shift)
    matrix = sparse.csr_array(model.matrix.multiply(np.where(spins, 2.0, 1.0)))
    objective, others = _objective_in_binaries(model.objective, spins), []
    for group in model.others:
        if not any(spins[used].any() for used in group.variables()):
            others.append(group)
        elif isinstance(group, HigherTerms):
            expansion = _Monomials.of(group.terms, spins)
            objective = expansion.lower_terms_added(objective)
            terms = expansion.terms(least_degree=3)
            others += [replace(group, terms=terms)] if len(terms.coefficients) else []
        else:
            others.append(_constraints_in_binaries(group, spins))
    return Model(variables, model.groups, matrix, lower, upper, objective, tuple(others))


def _without_long_coefficients(model: Model, spins: Array) -> Model:
    """The model with hard constraints on spins that lose no point when they are multiplied out.

    Sums of long floats are rounded, and a point right on a limit would then miss it. A common
    factor such as 1/√N is taken out. Where there is none, the limits make room for the rounding.
    """
    variables, matrix = model.variables, model.matrix.astype(float)
    linear = _safe_to_sum(Terms.linear(matrix), model.lower, model.upper, variables, spins)
    matrix.data, others = linear[0].coefficients, []
    for group in model.others:
        if isinstance(group, Polynomials | Indicators):
            terms, *ends = _safe_to_sum(group.terms, group.lower, group.upper, variables, spins)
            group = replace(group, terms=terms, lower=ends[0], upper=ends[1])
        others.append(group)
    return replace(model, matrix=matrix, lower=linear[1], upper=linear[2], others=tuple(others))


def _safe_to_sum(
    terms: Terms, lower: Array, upper: Array, variables: Variables, spins: Array
) -> tuple[Terms, Array, Array]:
    """The terms and limits, changed in the rows over integers that have spins and long numbers."""
    coefficients, lower, upper = (x.astype(float) for x in (terms.coefficients, lower, upper))
    spin_count = terms.per_term(np.add, spins.astype(float))
    is_long = has_more_digits(coefficients, 12) & (spin_count > 0)
    may_round = is_long | has_more_decimals(coefficients) | (np.abs(coefficients) > _LARGE)
    chosen = per_row(np.logical_or, may_round & (spin_count > 0), terms.start, empty=False)
    is_whole = terms.per_term(np.logical_and, variables.integer)
    chosen &= per_row(np.logical_and, is_whole, terms.start, empty=False)
    # In bits, a product of k spins has coefficients whose sizes add up to 3^k.
    growth = 3.0**spin_count
    reach = np.maximum(1, terms.per_term(np.multiply, finite_or_zero(variables.reach)))
    rounding = SUMMING * np.abs(coefficients) * growth * reach * (spin_count > 0)
    for row in np.flatnonzero(chosen).tolist():
        span = slice(terms.start[row], terms.start[row + 1])
        whole, step = whole_multiples(coefficients[span])
        steps = np.abs(whole) @ np.array([int(each) for each in growth[span]], object)
        if steps > EXACT // 2:
            lower[row] -= rounding[span].sum()
            upper[row] += rounding[span].sum()
        elif steps > _FEW_STEPS or is_long[span].any():
            coefficients[span] = whole
            for bounds, inward in ((lower, math.ceil), (upper, math.floor)):
                if np.isfinite(bounds[row]):
                    bounds[row] = inward(rational(bounds[row]) / step)
            if lower[row] > upper[row]:
                # No point keeps the row, and not every solver takes crossed limits.
                lower[row] = upper[row] = upper[row] + 0.5
    return replace(terms, coefficients=coefficients), lower, upper


def _objective_in_binaries(objective: Objective, spins: Array) -> Objective:
    # Every variable is scale * x + shift.
    scale, shift = np.where(spins, 2, 1), np.where(spins, -1, 0)
    costs, first, second = objective.whole, objective.first, objective.second
    linear = costs.linear * scale
    np.add.at(linear, first, costs.products * (scale[first] * shift[second]))
    np.add.at(linear, second, costs.products * (scale[second] * shift[first]))
    constant = int(costs.linear @ shift) + int(costs.products @ (shift[first] * shift[second]))
    return Objective.from_whole(
        WholeCosts(linear, costs.products * (scale[first] * scale[second]), costs.step),
        first,
        second,
        constant=objective.constant + costs.step * constant,
        maximise=objective.maximise,
    )


def _constraints_in_binaries(group: Constraints, spins: Array) -> Constraints:
    if not isinstance(group, Polynomials | SoftConstraints | Indicators):
        raise InputError(
            f"The {group.kind} ({some_names(group.family.names())}) have a spin, which is never "
            "zero. Use a binary."
        )
    expansion = _Monomials.of(group.terms, spins)
    lower, upper = group.lower.astype(float), group.upper.astype(float)
    for row, constant in expansion.constants().items():
        for bounds in (lower, upper):
            if np.isfinite(bounds[row]):
                bounds[row] = float(rational(bounds[row]) - constant)
    changed: dict[str, Any] = {"terms": expansion.terms(), "lower": lower, "upper": upper}
    if isinstance(group, Indicators):
        changed["when"] = np.where(spins[group.switch], (group.when + 1) // 2, group.when)
    return replace(group, **changed)


@dataclass(frozen=True)
class _Monomials:
    """Rows multiplied out, with each monomial once.

    Args:
        height: The number of rows.
        by_degree: For each degree, a table with a line for each term, which has the term's row and
            then its factors, and the terms' coefficients as Python integers.
        step: What those integers are multiples of.
    """

    height: int
    by_degree: dict[int, tuple[Array, Array]]
    step: Fraction

    @classmethod
    def of(cls, terms: Terms, spins: Array) -> _Monomials:
        doublings = np.minimum(terms.per_term(np.add, spins.astype(np.int64)), 62)
        limits.within(
            "Terms once the products of spins are multiplied out in bits",
            int(np.exp2(doublings).sum()),
            limits.NONZEROS,
            "Give products of fewer spins.",
        )
        whole, step = whole_multiples(terms.coefficients)
        degrees, rows = terms.degrees, terms.rows
        found: dict[int, list[tuple[Array, Array]]] = {}
        for degree in np.unique(degrees).tolist():
            chosen = np.flatnonzero(degrees == degree)
            factors = terms.factors[terms.factor_start[chosen, None] + np.arange(degree)]
            origin, multiplier, factors = _multiplied_out(factors, spins)
            origin, left = chosen[origin], (factors != _ABSENT).sum(axis=1)
            for count in np.unique(left).tolist():
                kept = np.flatnonzero(left == count)
                table = np.column_stack([rows[origin[kept]], factors[kept, degree - count :]])
                found.setdefault(count, []).append((table, whole[origin[kept]] * multiplier[kept]))
        return cls(len(terms), {degree: _summed(each) for degree, each in found.items()}, step)

    def constants(self) -> dict[int, Fraction]:
        table, whole = self._of_degree(0)
        return dict(zip(table[:, 0].tolist(), whole * self.step, strict=True))

    def terms(self, least_degree: int = 1) -> Terms:
        parts = map(self._of_degree, sorted(d for d in {1, *self.by_degree} if d))
        entries = [(t[:, 0], nearest_floats(whole, self.step), *t[:, 1:].T) for t, whole in parts]
        terms = Terms.gathered(self.height, entries)
        return terms.where(terms.degrees >= least_degree)

    def lower_terms_added(self, objective: Objective) -> Objective:
        """An objective with the terms of up to two factors added to it."""
        (alone, costs), (pairs, products) = map(self._of_degree, (1, 2))
        linear = np.zeros(len(objective.linear), object)
        np.add.at(linear, alone[:, 1], costs)
        constant = sum(self.constants().values(), Fraction())
        added = WholeCosts(linear, products, self.step)
        return objective.plus(added, pairs[:, 1], pairs[:, 2], constant)

    def _of_degree(self, degree: int) -> tuple[Array, Array]:
        return self.by_degree.get(degree, (np.empty((0, degree + 1), int), np.empty(0, object)))


def _multiplied_out(factors: Array, spins: Array) -> tuple[Array, Array, Array]:
    """The terms in bits of a table of products: each one's product, multiplier and factors."""
    origin, multiplier = np.arange(len(factors)), np.ones(len(factors), np.int64)
    for place in np.flatnonzero(spins[factors].any(axis=0)).tolist():
        is_spin = spins[factors[:, place]]
        without = factors[is_spin]
        without[:, place] = _ABSENT
        factors, origin = np.concatenate([factors, without]), np.append(origin, origin[is_spin])
        multiplier = np.append(np.where(is_spin, 2 * multiplier, multiplier), -multiplier[is_spin])
    return origin, multiplier, np.sort(factors, axis=1)


def _summed(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """The distinct lines of some tables with the sums of their numbers, where those are not 0."""
    table, numbers = (np.concatenate(each) for each in zip(*parts, strict=True))
    order = np.lexsort(table.T[::-1])
    table = table[order]
    first = np.flatnonzero(np.append(True, (table[1:] != table[:-1]).any(axis=1)))
    sums = np.add.reduceat(numbers[order], first)
    return table[first][sums != 0], sums[sums != 0]
