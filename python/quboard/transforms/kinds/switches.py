"""Ordered sets and semi-continuous variables as indicators, and indicators as big-M rows."""

from __future__ import annotations

import numpy as np

from quboard.core.exact import fractions
from quboard.core.kinds import (
    INDICATOR,
    PRODUCT_INDICATOR,
    SEMI_CONTINUOUS,
    SOS,
    Indicators,
    OrderedSets,
    Terms,
    each_alone,
)
from quboard.core.model import Array, Family, Model, Variables
from quboard.core.transform import Transform
from quboard.errors import InputError, NoLinearForm, printable
from quboard.transforms.bounds import tightened
from quboard.transforms.kinds.rewriter import Rewriter, sides, signed


def _add_binaries(rewriter: Rewriter, count: int) -> Array:
    return rewriter.add_variables(np.zeros(count), np.ones(count))


def _zero_unless(family: Family, members: Array, switch: Array) -> Indicators:
    zeros = np.zeros(len(members))
    return Indicators(family, each_alone(members), zeros, zeros, switch, zeros.astype(int))


def with_switched_variables(model: Model) -> Transform[Model]:
    """A semi-continuous variable is zero while its switch is off, and in range while it is on."""
    rewriter = Rewriter(model, SEMI_CONTINUOUS)
    for group in rewriter.removed:
        switch, names = _add_binaries(rewriter, len(group)), group.family.names()
        off, on = (
            Family.named(state, [f"{state}[{name}]" for name in names]) for state in ("off", "on")
        )
        rewriter.others += [
            _zero_unless(off, group.terms.factors, switch),
            Indicators(on, group.terms, group.lower, group.upper, switch, np.ones(len(group), int)),
        ]
    return rewriter.transform("switches for semi-continuous variables", "is_on")


def with_switched_sets(model: Model) -> Transform[Model]:
    """Each member of an ordered set is zero unless it is chosen. A binary is its own choice.

    One member may be chosen or, in a set of order 2, the two of one segment.
    """
    rewriter = Rewriter(model, SOS)
    for whole in rewriter.removed:
        group: OrderedSets = whole.only(np.flatnonzero(np.diff(whole.terms.start) > whole.order))
        members, row, names = group.terms.factors, group.terms.rows, group.family.names()
        rank = np.arange(len(members)) - group.terms.start[row] + 1
        own = [f"{names[r]}[{k}]" for r, k in zip(row.tolist(), rank.tolist(), strict=True)]
        chosen, needs = members.copy(), np.flatnonzero(~model.variables.binary[members])
        chosen[needs] = _add_binaries(rewriter, len(needs))
        if len(needs):
            family = Family.named(group.family.name, [own[k] for k in needs.tolist()])
            rewriter.others.append(_zero_unless(family, members[needs], chosen[needs]))

        # The segment of a member runs from it to the next.
        paired = group.order[row] == 2
        starting = np.flatnonzero(paired & (rank < np.diff(group.terms.start)[row]))
        segment, position = _add_binaries(rewriter, len(starting)), np.cumsum(paired) - 1
        count, ones = int(paired.sum()), np.ones(len(group))
        rewriter.add_rows(
            Family.named("segment", [f"segment[{own[k]}]" for k in np.flatnonzero(paired)]),
            [
                (np.arange(count), chosen[paired], 1),
                (position[starting], segment, -1),
                (position[starting + 1], segment, -1),
            ],
            np.full(count, -np.inf),
            np.zeros(count),
        )
        choices = [(row[~paired], chosen[~paired], 1), (row[starting], segment, 1)]
        rewriter.add_rows(group.family, choices, -np.inf * ones, ones)
    return rewriter.transform("switches for SOS", "is_chosen")


def with_big_m_for_products(model: Model) -> Transform[Model]:
    """``with_big_m`` for indicators with products.

    Raises:
        InputError: A term has no limit. No solver takes these as they are.
    """
    variables = tightened(model).variables
    unbounded = np.isinf(variables.reach) & (variables.lower <= variables.upper).all()
    for group in (each for each in model.others if each.kind == PRODUCT_INDICATOR):
        row, sign, _, family = sides(group)
        terms = signed(group.terms, row, sign)
        ends = np.array(terms.ranges(variables)) * terms.coefficients
        for term in np.flatnonzero(np.isposinf(ends).any(axis=0)).tolist():
            factors = terms.factors[terms.factor_start[term] : terms.factor_start[term + 1]]
            for k in factors[unbounded[factors]].tolist():
                name = printable(variables.names()[k])
                raise InputError(
                    f"The constraint {printable(family.names()[terms.rows[term]])} has products "
                    f"and holds only at times, which takes a limit on {name}. None follows from "
                    f"the constraints. Give {name} both bounds."
                )
    return with_big_m(model, PRODUCT_INDICATOR)


def with_big_m(model: Model, kind: str = INDICATOR) -> Transform[Model]:
    """``terms <= limit + M`` while the switch is off, where M is the most that bounds allow.

    Raises:
        NoLinearForm: Neither its bounds nor the constraints limit a variable.
    """
    rewriter, variables = Rewriter(model, kind), tightened(model).variables
    if (variables.lower > variables.upper).any():
        # The linear rows admit no point, whatever the indicators say.
        rewriter.removed = []
    for group in rewriter.removed:
        row, sign, limit, family = sides(group)
        terms = signed(group.terms, row, sign)
        most = terms.activity_range(variables)[1]
        _require_bounded(terms, most, family, variables)
        # With a whole M, the new limit has no more decimals than the old one.
        big = np.maximum(
            0, np.ceil(most - limit + np.where(limit % 1, np.spacing(np.abs(most)), 0))
        )
        on, switch = group.when[row] == 1, group.switch[row]
        exact = fractions(limit) + fractions(big * on)
        upper = exact.astype(float)
        # Where no float holds limit + M, the switch's complement leaves the limit as it is.
        rounded = np.flatnonzero(fractions(upper) != exact)
        switch[rounded] = _complements(rewriter, switch[rounded])
        on[rounded], upper[rounded] = False, limit[rounded]
        switches = np.arange(len(row)), np.where(on, big, -big), switch
        rows = terms.joined(Terms.gathered(len(row), [switches]))
        needed = np.flatnonzero(big > 0)
        names = family.names()
        rewriter.add_constraints(
            Family.named(family.name, [names[k] for k in needed.tolist()]),
            rows.only(needed),
            np.full(len(needed), -np.inf),
            upper[needed],
        )
    return rewriter.transform("big-M for indicators", "is_off")


def _complements(rewriter: Rewriter, switches: Array) -> Array:
    """A binary that is 1 - z for each switch z."""
    distinct, which = np.unique(switches, return_inverse=True)
    added, each = _add_binaries(rewriter, len(distinct)), np.arange(len(distinct))
    ones = np.ones(len(distinct))
    rewriter.add_rows("complement", [(each, distinct, 1), (each, added, 1)], ones, ones)
    return added[which]


def _require_bounded(terms: Terms, most: Array, family: Family, variables: Variables) -> None:
    for row in np.flatnonzero(np.isinf(most))[:1].tolist():
        for coefficient, (k,) in terms.row(row):
            side, bounds = (
                ("upper", variables.upper) if coefficient > 0 else ("lower", variables.lower)
            )
            if np.isinf(bounds[k]):
                name = printable(variables.names()[k])
                raise NoLinearForm(
                    f"The constraint {printable(family.names()[row])} has no exact linear form, "
                    f"since {name} has no {side} bound and none follows from the constraints.",
                    f"Give {name} one, or use scip or pyomo-gurobi, which need none.",
                )
