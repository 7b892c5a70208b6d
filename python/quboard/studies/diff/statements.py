"""Which constraints beside the linear ones two models share, up to order, scaling and repeats.

Each becomes one or more statements in a normal form. A statement that adds to the objective has
an amount, and is shared if the amounts add up alike in both models.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from quboard.core.exact import rational
from quboard.core.kinds import (
    Constraints,
    HigherTerms,
    Indicators,
    OrderedSets,
    Polynomials,
    SemiContinuous,
    SoftConstraints,
    Terms,
)
from quboard.core.model import Model

Groups = tuple[Constraints, ...]
_Sum = list[tuple[tuple[int, ...], float]]
"""Terms, each as its sorted factors and its coefficient."""


class _Statement(NamedTuple):
    position: int
    """The constraint that it comes from or, for HigherTerms, the term."""
    form: Hashable
    amount: Fraction | int = 1


def unshared(ours: Model, theirs: Model, *, factor: int) -> tuple[Groups, Groups]:
    """Each model's ``others`` that the other lacks. The second's prices count ``factor`` times."""
    stated = [
        [(group, list(_statements(group, model.objective.sign))) for group in model.others]
        for model in (ours, theirs)
    ]
    totals: list[dict[Hashable, Fraction | int]] = [defaultdict(int), defaultdict(int)]
    for own, total, times in zip(stated, totals, (1, factor), strict=True):
        for group, statements in own:
            for _, form, amount in statements:
                total[form] = total[form] + times * amount if group.priced else 1
    unequal = {form for form in {*totals[0], *totals[1]} if totals[0][form] != totals[1][form]}
    unequal = _with_other_sides(unequal, [*stated[0], *stated[1]])

    def differing(group: Constraints, statements: list[_Statement]) -> Groups:
        positions = [k for k, form, _ in statements if form in unequal]
        if not positions:
            return ()
        if isinstance(group, HigherTerms):
            kept = np.isin(np.arange(len(statements)), positions)
            return (replace(group, terms=group.terms.where(kept)),)
        return (group.only(np.unique(positions)),)

    first, second = (tuple(kept for each in own for kept in differing(*each)) for own in stated)
    return first, second


def _with_other_sides(
    forms: set[Hashable], stated: list[tuple[Constraints, list[_Statement]]]
) -> set[Hashable]:
    """These forms, and all that a soft constraint with two sides ties to them.

    Such a constraint is priced whole, so neither model may leave out one of its sides as shared.
    """
    tied = defaultdict(list)
    for group, statements in stated:
        for one, other in pairwise(statements if isinstance(group, SoftConstraints) else ()):
            if one.position == other.position:
                tied[one.form].append(other.form)
                tied[other.form].append(one.form)
    found, pending = set(forms), list(forms)
    while pending:
        others = tied.pop(pending.pop(), [])
        found.update(others)
        pending += others
    return found


def _statements(group: Constraints, sign: int) -> Iterator[_Statement]:
    """A group's statements, in a model whose objective has this sign."""
    rows = _rows(group.terms)
    match group:
        case HigherTerms():
            for k, (factors, coefficient) in enumerate(term for row in rows for term in row):
                yield _Statement(k, (HigherTerms, factors), rational(coefficient))
        case SoftConstraints():
            for k, side, scale in _sides(rows, group):
                power = 2 if group.squared[k] else 1
                price = sign * rational(group.weight[k]) * scale**power
                yield _Statement(k, (SoftConstraints, side, power), price)
        case Indicators():
            conditions = list(zip(group.switch.tolist(), group.when.tolist(), strict=True))
            for k, side, _ in _sides(rows, group):
                yield _Statement(k, (Indicators, side, conditions[k]))
        case Polynomials() | SemiContinuous():
            yield from (_Statement(k, (type(group), side)) for k, side, _ in _sides(rows, group))
        case OrderedSets():
            for k, (row, order) in enumerate(zip(rows, group.order.tolist(), strict=True)):
                members = [factors for factors, _ in row]
                members = sorted(members) if order == 1 else min(members, members[::-1])
                yield _Statement(k, (OrderedSets, order, tuple(members)))
        case _:
            # Nothing is known of what order and scaling mean to another kind.
            fields = (array.tolist() for array in group.arrays().values())
            for k, (row, *own) in enumerate(zip(rows, *fields, strict=True)):
                yield _Statement(k, (group.kind, tuple(row), *own, group.priced and sign))


def _rows(terms: Terms) -> list[_Sum]:
    factors = terms.factors.tolist()
    products = (tuple(sorted(factors[a:b])) for a, b in pairwise(terms.factor_start.tolist()))
    listed = list(zip(products, terms.coefficients.tolist(), strict=True))
    return [listed[a:b] for a, b in pairwise(terms.start.tolist())]


def _sides(
    rows: list[_Sum], group: Polynomials | Indicators | SemiContinuous | SoftConstraints
) -> Iterator[tuple[int, Hashable, Fraction]]:
    """Each finite side as ``terms <= limit`` in coprime integers, with the unit of those."""
    limits = zip(group.upper.tolist(), group.lower.tolist(), strict=True)
    for k, (row, (upper, lower)) in enumerate(zip(map(sorted, rows), limits, strict=True)):
        products = tuple(factors for factors, _ in row)
        for sign, limit in ((1, upper), (-1, lower)):
            if math.isinf(limit):
                continue
            exact = [*(rational(coefficient) for _, coefficient in row), rational(limit)]
            multiple = math.lcm(*(x.denominator for x in exact))
            whole = [sign * x.numerator * (multiple // x.denominator) for x in exact]
            divisor = math.gcd(*whole) or 1
            yield k, (products, tuple(x // divisor for x in whole)), Fraction(divisor, multiple)
