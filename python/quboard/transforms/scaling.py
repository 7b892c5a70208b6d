"""Choose units for continuous variables and their rows, in which all numbers are of ordinary size.

A solver's tolerances are absolute, and it takes a coefficient of 1e-9 for zero. The units are
powers of two, so scaling rounds nothing. They bring the logarithms of the numbers near their
targets in the sense of least squares, as in Curtis and Reid's method. Limits, bounds and the
coefficients of integers take part too, as amounts that no unit of a variable can change.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from quboard.core.arrays import finite_or_zero, per_row
from quboard.core.model import Array, Model, Objective
from quboard.core.transform import Rewriting, Transform
from quboard.transforms.bounds import tightened
from quboard.transforms.whole_rows import has_continuous

USUAL_AMOUNT = 2.0**6
"""Beside this, a solver's tolerance is small, and so is the rounding of floats beside that."""

_SWEEPS = 30
_WEIGHT_OF_BOUNDS = 0.25
"""A bound often stands for no bound, so it counts for less than a coefficient."""
_LARGEST_COEFFICIENT = 2.0**10
"""A row's largest continuous coefficient ends between 1 and this."""
_SMALL, _LARGE, _LARGE_AMOUNT = 1e-3, 1e4, 1e6


def is_in_range(model: Model, widest: float) -> bool:
    """Whether the rows with continuous variables can go to a solver as they are."""
    variables, mixed = model.variables, has_continuous(model)
    matrix = model.matrix[np.flatnonzero(mixed)]
    sizes, integer = np.abs(matrix.data), variables.integer[matrix.indices]
    continuous = ~variables.integer
    limits = np.abs(np.concatenate([model.lower[mixed], model.upper[mixed]]))
    nearest = np.abs(np.clip(0, variables.lower, variables.upper))[continuous]
    amounts = np.concatenate([limits[np.isfinite(limits)], nearest])
    reach = variables.reach
    return not (
        (sizes > np.where(integer, widest, _LARGE)).any()
        or ((sizes < _SMALL) & (reach[matrix.indices] > _LARGE)).any()
        or (per_row(np.maximum, sizes * ~integer, matrix.indptr, empty=1) < 10 * _SMALL).any()
        or (amounts > _LARGE_AMOUNT).any()
        or ((amounts > 0) & (amounts < _SMALL)).any()
        or ((reach > 0) & (reach < 10 * _SMALL))[continuous].any()
    )


def scaled(model: Model, amount: float = USUAL_AMOUNT) -> Transform[Model]:
    """The model in units that make its continuous amounts about this large."""
    factor, unit = scale_factors(model, amount)
    variables, objective = model.variables, model.objective
    first, second = objective.first, objective.second
    if (unit[first] != 1).any() or (unit[second] != 1).any() or objective.linear[unit != 1].any():
        products = objective.products * unit[first] * unit[second]
        objective = Objective(
            objective.linear * unit, first, second, products, objective.constant, objective.maximise
        )
    in_units = replace(
        model,
        variables=replace(variables, lower=variables.lower / unit, upper=variables.upper / unit),
        matrix=sparse.csr_array(model.matrix.multiply(factor[:, None]).multiply(unit)),
        lower=model.lower * factor,
        upper=model.upper * factor,
        objective=objective,
    )
    return Rewriting(
        "scale", in_units, lambda point: point * unit, lambda point: point / unit[: len(point)]
    )


def scale_factors(model: Model, amount: float = USUAL_AMOUNT) -> tuple[Array, Array]:
    """Each row's factor and each variable's unit. Only linear rows' continuous variables change."""
    height, width = model.matrix.shape
    mixed, integer, entries = has_continuous(model), model.variables.integer, model.matrix.tocoo()
    kept = mixed[entries.row]
    row, column, logs = entries.row[kept], entries.col[kept], np.log2(np.abs(entries.data[kept]))
    is_amount = integer[column]
    logs[is_amount] -= np.log2(amount)

    implied = tightened(model, rounds=5).variables
    limit_logs, limit_count = _logs_of_ends(model.lower, model.upper, amount)
    bound_logs, bound_count = _logs_of_ends(implied.lower, implied.upper, amount)
    row_count = np.maximum(1, np.bincount(row, minlength=height) + limit_count)
    column_count = np.maximum(
        _WEIGHT_OF_BOUNDS, np.bincount(column, minlength=width) + _WEIGHT_OF_BOUNDS * bound_count
    )
    column_log, pinned = np.zeros(width), model.in_others()
    for _ in range(_SWEEPS):
        row_log = -(np.bincount(row, logs + column_log[column], height) + limit_logs) / row_count
        pull = _WEIGHT_OF_BOUNDS * bound_logs - np.bincount(column, logs + row_log[row], width)
        column_log = np.where(integer | pinned, 0, pull / column_count)

    unit = np.exp2(np.rint(column_log))
    largest = np.zeros(height)
    np.maximum.at(largest, row, np.abs(entries.data[kept]) * unit[column] * ~is_amount)
    size = power_of_two(np.where(mixed, largest, 1))
    factor = np.clip(np.exp2(np.rint(row_log)), 1 / size, _LARGEST_COEFFICIENT / size)
    return np.where(mixed, factor, 1), unit


def _logs_of_ends(lower: Array, upper: Array, amount: float) -> tuple[Array, Array]:
    """The logarithm of each range's larger finite end over ``amount``, and 1 if it has one."""
    ends = finite_or_zero(np.abs([lower, upper])).max(axis=0)
    return np.log2(np.where(ends > 0, ends / amount, 1)), (ends > 0).astype(float)


def power_of_two(numbers: Array) -> Array:
    """The largest power of two that is not above each number."""
    return np.ldexp(0.5, np.frexp(numbers)[1])
