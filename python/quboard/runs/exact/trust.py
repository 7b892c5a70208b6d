"""How far a model's numbers let one run of a solver be believed."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from quboard.core.kinds import SOS
from quboard.core.model import Array, Model
from quboard.core.solver import Takes
from quboard.core.tolerance import has_more_decimals, has_more_digits
from quboard.transforms.bounds import tightened
from quboard.transforms.convex import factors, is_convex
from quboard.transforms.whole_rows import has_continuous

QUICK, THOROUGH, EXHAUSTIVE = 1e5, 5e6, 1e8
"""Efforts for arithmetic in fractions: some milliseconds, about a second, and some twenty."""

_DROPPED = 2e-9
"""HiGHS and SCIP take a smaller coefficient for zero."""
_FAINT, _STRONG = 1e-5, 1e6
_LARGE_VALUE = 1e8
_WIDE_RANGE = 1e4
_MANY = 20


class Doubt(IntEnum):
    """What a run's claim needs before it counts."""

    NONE = 0
    NEAR_TIES = 1
    """Its verdict needs a second run that agrees."""
    RANGE = 2
    """So does its bound."""
    TOTAL = 3
    """No run counts, since the solver does not see the model as it is."""


def is_plain(model: Model) -> bool:
    """Whether all variables are integers of a small range, where digits make a solver exact."""
    return bool(
        model.variables.integer.all() and model.variables.reach.max(initial=0) <= _WIDE_RANGE
    )


def _numbers(model: Model) -> tuple[Array, Array]:
    """The coefficients of the rows with continuous variables, and the limits and bounds."""
    rows, variables = np.flatnonzero(has_continuous(model)), model.variables
    bounds = np.array([variables.lower, variables.upper])[:, ~variables.integer].ravel()
    limits = np.concatenate([model.lower[rows], model.upper[rows], bounds])
    return model.matrix[rows].data, limits[np.isfinite(limits)]


def _look_rounded(numbers: Array, digits: int) -> Array:
    all_digits = has_more_digits(numbers, 14) & (numbers != numbers.round(2))
    return all_digits | (has_more_digits(numbers, digits) & has_more_decimals(numbers))


def has_float_noise(model: Model) -> bool:
    """Whether its numbers were computed in floats, so that shares need not add up to exactly 1."""
    numbers = np.concatenate(_numbers(model))
    # MPS files cut such numbers to twelve characters. A few of that length may be meant.
    cut_short = numbers[has_more_digits(numbers, 7) & has_more_decimals(numbers, 8)]
    return bool(_look_rounded(numbers, 11).any()) or len(np.unique(cut_short)) >= _MANY


def has_rounded_limits(model: Model) -> bool:
    """Whether a limit looks like a value from an earlier solve, such as 0.33333333."""
    return bool(_look_rounded(_numbers(model)[1], 7).any())


def has_near_ties(model: Model) -> bool:
    """Whether amounts can differ by less than a solver sees, as millions in cents do."""
    return _are_fine(np.concatenate(_numbers(model)))


def _are_fine(numbers: Array) -> bool:
    return bool((has_more_digits(numbers, 6) & ~_look_rounded(numbers, 11)).any())


def doubt_in_range(model: Model, takes: Takes) -> Doubt:
    """The doubt that remains in a model as the solver gets it."""
    variables, rows = model.variables, np.flatnonzero(has_continuous(model))
    if variables.reach.max() > _LARGE_VALUE and _has_parallel_rows(model):
        return Doubt.TOTAL
    if not takes.unbounded_factors and _has_unbounded_factor(model):
        return Doubt.TOTAL
    matrix = model.matrix[rows]
    sizes = np.abs(matrix.data)
    if (sizes < _FAINT).any():
        reach = tightened(model).variables.reach[matrix.indices]
        if ((sizes < _DROPPED) & (sizes * reach > 100 * _DROPPED)).any():
            return Doubt.TOTAL
        if ((sizes < _FAINT) & (reach > _WIDE_RANGE)).any():
            return Doubt.RANGE
    limits = np.abs(np.concatenate([model.lower[rows], model.upper[rows]]))
    wide = (sizes > _STRONG).any() or (limits[np.isfinite(limits)] > _LARGE_VALUE).any()
    return Doubt.RANGE if wide else Doubt.NONE


def _has_unbounded_factor(model: Model) -> bool:
    """SCIP cuts an unbounded integer in a square off at 1e5, and calls the result optimal."""
    variables, in_objective = model.variables, factors(model.objective)
    suspect = in_objective.copy()
    for terms in (group.terms for group in model.others):
        suspect[terms.where(terms.degrees > 1).factors] = True
    if not np.isinf(variables.reach[suspect]).any():
        return False
    unbounded = suspect & np.isinf(tightened(model).variables.reach)
    if unbounded[variables.integer].any():
        return True
    return bool(unbounded[in_objective].any()) and not is_convex(model.objective)


def doubt_in_others(model: Model) -> Doubt:
    """The doubt in the constraints of other kinds, which no digits or units bring into range."""
    doubts = [Doubt.NONE]
    for group in (group for group in model.others if group.kind != SOS):
        sizes, own = np.abs(group.terms.coefficients), group.arrays()
        numbers = np.abs(np.concatenate([sizes, own["lower"], own["upper"]]))
        numbers = numbers[np.isfinite(numbers)]
        if (sizes < _DROPPED).any():
            doubts.append(Doubt.TOTAL)
        elif (sizes < _FAINT).any() or (numbers > _LARGE_VALUE).any():
            doubts.append(Doubt.RANGE)
        elif _are_fine(numbers) or (numbers > _STRONG).any():
            doubts.append(Doubt.NEAR_TIES)
    return max(doubts)


def _has_parallel_rows(model: Model) -> bool:
    """Whether the continuous parts of two rows are all but parallel, and so meet far away."""
    part = model.matrix[:, np.flatnonzero(~model.variables.integer)]
    part = part[np.flatnonzero(np.diff(part.indptr) > 1)].sorted_indices()
    probe = np.random.default_rng(0).uniform(1, 2, part.shape[1])
    support, first = (part != 0) @ probe, part.data[part.indptr[:-1]]
    direction, size = part @ probe / first, abs(part) @ probe / np.abs(first)
    order = np.lexsort((direction, support))
    tilt = np.abs(np.diff(direction[order])) / size[order][1:]
    return bool(((np.diff(support[order]) == 0) & (tilt > 1e-14) & (tilt < 1e-7)).any())


def doubt_in_values(model: Model, values: Array) -> Doubt:
    """The doubt that a solver's point raises: beside huge values, its tolerances mean little."""
    continuous = ~model.variables.integer[: len(values)]
    return Doubt.RANGE if (np.abs(values[continuous]) > _LARGE_VALUE).any() else Doubt.NONE
