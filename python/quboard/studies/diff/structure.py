"""What two models state differently, up to order, scaling, repeats and the form of a range.

Each side of a constraint is one inequality, and one with a single variable is a bound.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

import numpy as np
from scipy import sparse

from quboard.core.arrays import per_row
from quboard.core.exact import Array, are_whole, common_step, rational, ratios, whole_multiples
from quboard.core.model import Model, Objective, Variables
from quboard.core.objective import WholeCosts
from quboard.studies.diff.sides import Side
from quboard.studies.diff.statements import Groups, unshared


@dataclass(frozen=True, eq=False)
class Inequalities:
    """``matrix @ x <= limit``. ``row`` gives the model's constraint that each one comes from."""

    matrix: sparse.csr_array
    limit: Array
    row: Array

    @classmethod
    def between(cls, matrix: sparse.csr_array, lower: Array, upper: Array) -> Inequalities:
        """The finite sides of ``lower <= matrix @ x <= upper``."""
        above, below = np.flatnonzero(np.isfinite(upper)), np.flatnonzero(np.isfinite(lower))
        stacked = sparse.vstack([matrix[above], -matrix[below]], format="csr")
        stacked.sort_indices()
        limit = np.concatenate([upper[above], -lower[below]]) + 0.0
        return cls(stacked, limit, np.concatenate([above, below]))

    def __len__(self) -> int:
        return len(self.limit)

    def only(self, chosen: Array) -> Inequalities:
        return Inequalities(self.matrix[chosen], self.limit[chosen], self.row[chosen])


@dataclass(frozen=True, eq=False)
class Structure:
    """What the two sides do not share. Each pair has the first's part, then the second's.

    Attributes:
        domains: The variables, with the bounds that single-variable constraints set.
        other_domain: The shared variables whose domains differ.
        extra: The inequalities that the other side lacks.
        others: The constraints of other kinds that the other side lacks.
        prices: The soft constraints and higher terms that the other side lacks.
        gap: The first objective less the second, which is negated if the senses are opposed.
        opposed: Whether one side minimises and the other maximises.
    """

    sides: tuple[Side, Side]
    domains: tuple[Variables, Variables]
    other_domain: Array
    extra: tuple[Inequalities, Inequalities]
    others: tuple[Groups, Groups]
    prices: tuple[Groups, Groups]
    gap: Objective
    opposed: bool

    @property
    def factor(self) -> int:
        """What the second objective is multiplied by before the two are compared."""
        return -1 if self.opposed else 1

    @property
    def same_objective(self) -> bool:
        return self.gap.is_constant and not self.gap.constant and not any(self.prices)

    @property
    def same_constraints(self) -> bool:
        return not len(self.other_domain) and not any(map(len, self.extra)) and not any(self.others)

    @property
    def unmatched(self) -> tuple[Array, Array]:
        first, second = self.sides
        return np.flatnonzero(~second.has), np.flatnonzero(~first.has)

    @property
    def same(self) -> bool:
        alike = self.same_constraints and self.same_objective and not self.opposed
        return alike and not any(map(len, self.unmatched))


def compared(first: Side, second: Side) -> Structure:
    """Compare two aligned models exactly, without a solver."""
    (our_domains, ours), (their_domains, theirs) = _folded(first.model), _folded(second.model)
    differs = _other_domains(our_domains, their_domains) | (first.spins != second.spins)
    objectives = first.model.objective, second.model.objective
    has_senses = first.model.optimises and second.model.optimises
    opposed = has_senses and objectives[0].maximise != objectives[1].maximise
    factor = -1 if opposed else 1
    alone = unshared(first.model, second.model, factor=factor)
    hard, priced = (
        [tuple(group for group in own if group.priced == priced) for own in alone]
        for priced in (False, True)
    )
    return Structure(
        sides=(first, second),
        domains=(our_domains, their_domains),
        other_domain=np.flatnonzero(differs & first.has & second.has),
        extra=_unshared(ours, theirs),
        others=(hard[0], hard[1]),
        prices=(priced[0], priced[1]),
        gap=objective_gap(*objectives, factor=factor),
        opposed=opposed,
    )


def _folded(model: Model) -> tuple[Variables, Inequalities]:
    """The domains with the single-variable constraints in them, and the other inequalities."""
    every = Inequalities.between(model.matrix, model.lower, model.upper)
    variables, lengths = model.variables, np.diff(every.matrix.indptr)
    single = np.flatnonzero(lengths == 1)
    entry = every.matrix.indptr[single]
    variable, coefficient = every.matrix.indices[entry], every.matrix.data[entry]
    bound = _quotients(every.limit[single], np.abs(coefficient), variables.integer[variable])
    folds = ~np.isnan(bound)
    lower, upper = variables.lower.copy(), variables.upper.copy()
    rising, falling = folds & (coefficient > 0), folds & (coefficient < 0)
    np.minimum.at(upper, variable[rising], bound[rising])
    np.maximum.at(lower, variable[falling], -bound[falling])
    stays = (lengths > 0) | (every.limit < 0)
    stays[single[folds]] = False
    return replace(variables, lower=lower, upper=upper), every.only(np.flatnonzero(stays))


def _quotients(limits: Array, divisors: Array, integer: Array) -> Array:
    """Each quotient, rounded down for an integer. NaN where no float stands for it."""
    quotients = limits.copy()
    for k in np.flatnonzero((divisors != 1) | (integer & (limits != np.rint(limits)))).tolist():
        exact = rational(limits[k]) / rational(divisors[k])
        wanted = Fraction(math.floor(exact)) if integer[k] else exact
        fits = abs(wanted) < 1e300 and rational(float(wanted)) == wanted
        quotients[k] = float(wanted) if fits else np.nan
    return quotients


def _other_domains(ours: Variables, theirs: Variables) -> Array:
    # Whether a variable that is fixed at a whole number is called an integer changes nothing.
    is_whole = ours.fixed & (ours.lower == np.rint(ours.lower))
    differs = (ours.integer != theirs.integer) & ~is_whole
    for our, their in ((ours.lower, theirs.lower), (ours.upper, theirs.upper)):
        unequal = our != their
        for k in np.flatnonzero(unequal & np.isclose(our, their, rtol=1e-13, atol=0)).tolist():
            unequal[k] = rational(our[k]) != rational(their[k])
        differs |= unequal
    return differs


def _unshared(ours: Inequalities, theirs: Inequalities) -> tuple[Inequalities, Inequalities]:
    """Each side's inequalities of which the other has no positive multiple.

    Exact fractions are slow, so they are kept for the sets of variables over which the floats
    are not identical.
    """
    sides = ours, theirs
    supports = [_row_bytes(side.matrix.indices.astype(np.int64), side) for side in sides]
    written = [
        list(zip(support, _row_bytes(side.matrix.data, side), side.limit.tolist(), strict=True))
        for support, side in zip(supports, sides, strict=True)
    ]
    in_doubt = {support for support, _, _ in set(written[0]) ^ set(written[1])}
    keys = []
    for side, support in zip(sides, supports, strict=True):
        rows = np.flatnonzero([each in in_doubt for each in support])
        scaled = zip(rows.tolist(), _coprime(side.only(rows)), strict=True)
        keys.append({(support[row], numbers): row for row, numbers in scaled})
    first, second = (
        side.only(np.array([row for key, row in own.items() if key not in other], int))
        for side, own, other in zip(sides, keys, keys[::-1], strict=True)
    )
    return first, second


def _row_bytes(entries: Array, rows: Inequalities) -> list[bytes]:
    data, starts = entries.tobytes(), rows.matrix.indptr.astype(np.int64) * entries.itemsize
    return [data[start:end] for start, end in pairwise(starts.tolist())]


def _coprime(rows: Inequalities) -> list[tuple[int, ...]]:
    """Each inequality's coefficients and its limit, scaled to coprime integers."""
    numbers = np.insert(rows.matrix.data, rows.matrix.indptr[1:], rows.limit)
    starts = rows.matrix.indptr + np.arange(len(rows) + 1)
    lengths = np.diff(starts)
    if are_whole(numbers):
        whole = numbers.astype(np.int64)
    else:
        numerators, denominators = ratios(numbers)
        multiple = per_row(np.lcm, denominators, starts, empty=1)
        whole = numerators * (np.repeat(multiple, lengths) // denominators)
    divisor = per_row(np.gcd, np.abs(whole), starts, empty=1)
    scaled = (whole // np.repeat(divisor, lengths)).tolist()
    return [tuple(scaled[start:end]) for start, end in pairwise(starts.tolist())]


def objective_gap(ours: Objective, theirs: Objective, *, factor: int) -> Objective:
    """``ours - factor * theirs`` without rounding, as an objective to maximise."""
    size = len(ours.linear)
    keys = [
        np.concatenate([np.arange(size), size + each.first.astype(np.int64) * size + each.second])
        for each in (ours, theirs)
    ]
    floats = [np.concatenate([each.linear, each.products]) for each in (ours, theirs)]
    differs = [np.ones(len(each), bool) for each in keys]
    if ours.derived is None and theirs.derived is None:
        _, our, their = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
        differs[0][our] = differs[1][their] = floats[0][our] != factor * floats[1][their]
    parts = [
        (np.concatenate([each.derived.linear, each.derived.products]), each.derived.step)
        if each.derived
        else whole_multiples(values[chosen])
        for each, values, chosen in zip((ours, theirs), floats, differs, strict=True)
    ]
    step = common_step(own_step for _, own_step in parts)
    (our_whole, our_step), (their_whole, their_step) = parts
    whole = np.concatenate(
        [our_whole * int(our_step / step), their_whole * int(-factor * their_step / step)]
    )
    key = np.concatenate([keys[0][differs[0]], keys[1][differs[1]]])
    linear, is_product = np.zeros(size, object), key >= size
    np.add.at(linear, key[~is_product], whole[~is_product])
    return Objective.from_whole(
        WholeCosts(linear, whole[is_product], step),
        *np.divmod(key[is_product] - size, size),
        constant=ours.constant - factor * theirs.constant,
        maximise=True,
    )
