"""From sums of products of literals to a Model, with ``~x`` multiplied out as ``1 - x``."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from quboard import limits
from quboard.core.arrays import repeated
from quboard.core.kinds import Constraints, HigherTerms, Polynomials, Terms
from quboard.core.kinds.terms import starts
from quboard.core.model import Array, Family, Model, Objective, Rows, Variables
from quboard.errors import InputError
from quboard.formats.models.boolean.literals import distinct_literals, numbered_constraints
from quboard.formats.models.sums import exact_sums, exact_total, sparse_matrix


@dataclass(frozen=True, eq=False)
class Sums:
    """The objective in row 0, and then the constraints. A term without factors is a constant."""

    terms: Terms
    negated: Array
    """For each factor, whether it is negated."""
    lower: Array
    upper: Array
    maximise: bool


def model_of_sums(sums: Sums, variables: Variables, name: str) -> Model:
    terms, size = _multiplied_out(sums, len(variables), name), len(variables)
    is_constant, rows = terms.degrees == 0, terms.rows
    constant = exact_total(terms.coefficients[is_constant & (rows == 0)])
    moved, height = is_constant & (rows > 0), len(sums.lower)
    places = np.append(np.arange(height), rows[moved] - 1)
    lower, upper = (
        exact_sums(places, np.append(limit, -terms.coefficients[moved]), height)
        for limit in (sums.lower, sums.upper)
    )
    terms = _added_up(terms.where(~is_constant), size)
    numbers = np.concatenate([terms.coefficients, lower, upper])
    if (np.abs(numbers[np.isfinite(numbers)]) >= limits.LARGEST).any():
        raise InputError(
            f"{name} has terms that add up to {limits.LARGEST:g} or more. Scale the model down."
        )

    costs, constraints = terms.only(np.arange(1)), terms.only(np.arange(height) + 1)
    single, pairs, higher = (costs.where(np.minimum(costs.degrees, 3) == k) for k in (1, 2, 3))
    objective = Objective.of(
        np.bincount(single.factors, single.coefficients, size),
        (pairs.factors[0::2], pairs.factors[1::2], pairs.coefficients),
        constant=constant,
        maximise=sums.maximise,
    )
    others: list[Constraints] = []
    if len(higher.coefficients):
        others.append(HigherTerms(Family.named("objective", ["objective"]), higher))
    degree = np.ones(height, int)
    np.maximum.at(degree, constraints.rows, constraints.degrees)
    for family, chosen in (("quadratic", degree == 2), ("polynomial", degree > 2)):
        own = constraints.only(np.flatnonzero(chosen))
        names = numbered_constraints(family, chosen)
        others.append(Polynomials(names, own, lower[chosen], upper[chosen]))
    chosen = degree == 1
    linear = constraints.only(np.flatnonzero(chosen))
    matrix = sparse_matrix((linear.rows, linear.factors, linear.coefficients), (len(linear), size))
    group = Rows(numbered_constraints("all", chosen), matrix, lower[chosen], upper[chosen])
    return Model.of(variables, [group], objective, others)


def _multiplied_out(sums: Sums, size: int, name: str) -> Terms:
    """The terms over variables alone, each with its factors in order and none of them twice."""
    terms, count = sums.terms, len(sums.terms.coefficients)
    owner = repeated(terms.degrees)[0]
    term, factors, negated = distinct_literals(owner, terms.factors, sums.negated, size)
    degrees, negations = np.bincount(term, minlength=count), np.bincount(term, negated, count)
    copies = 2 ** np.minimum(negations, 40)
    # A variable times its negation is zero.
    copies[term[1:][(np.diff(term) == 0) & (np.diff(factors) == 0)]] = 0
    remedy = "Give a smaller model, or products with fewer negations."
    what = f"Terms in {name}, with each ~x as 1 - x"
    limits.within(what, int(copies.sum()), limits.NONZEROS, remedy)
    limits.within(f"Factors in {name}", int(copies @ degrees), 5 * limits.NONZEROS, remedy)
    if not negated.any():
        return replace(terms, factor_start=starts(degrees), factors=factors)

    # Bit r of a copy's number tells whether it takes -x or 1 from its r-th negation.
    source, number = repeated(copies.astype(np.int64))
    copy, rank = repeated(degrees[source])
    first, before = starts(degrees)[source][copy], starts(negated)
    place = first + rank
    taken = negated[place] & (number[copy] >> (before[place] - before[first]))
    kept = (taken | (1 - negated[place])).astype(bool)
    return Terms(
        starts(copies.astype(np.int64))[terms.start],
        terms.coefficients[source] * (1 - 2 * (np.bincount(copy, taken, len(source)) % 2)),
        starts(np.bincount(copy[kept], minlength=len(source))),
        factors[place[kept]],
    )


def _added_up(terms: Terms, size: int) -> Terms:
    """Each product once in its row, where it first stood, unless it adds up to zero."""
    degrees, rows = terms.degrees, terms.rows
    first = np.arange(len(degrees))
    for degree in np.flatnonzero(np.bincount(degrees) > 1).tolist():
        chosen = np.flatnonzero(degrees == degree)
        keys = rows[chosen]
        for rank in range(degree):
            if keys.max() > 2**62 // size:
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys * size + terms.factors[terms.factor_start[chosen] + rank]
        _, earliest, which = np.unique(keys, return_index=True, return_inverse=True)
        first[chosen] = chosen[earliest][which]
    totals = exact_sums(first, terms.coefficients, len(first))
    return replace(terms, coefficients=totals).where(totals != 0)
