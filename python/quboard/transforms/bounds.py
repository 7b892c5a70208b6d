"""Derive bounds on a model's variables from its rows, without cutting off a valid point."""

from __future__ import annotations

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from quboard.core.arrays import finite_or_zero
from quboard.core.exact import EXACT
from quboard.core.model import Array, Model, Variables
from quboard.core.tolerance import LARGEST_MISS, TOLERANCE, tolerance

ROUNDS = 200
_PASSES = 20
"""All rounds together read the rows at most this often, where the model is large."""
_WIDEST = 1e15
"""A bound beyond this is of no use, and bounds that chase each other stop here."""
_TIGHTENED: WeakKeyDictionary[Model, Variables] = WeakKeyDictionary()
"""Many steps of one solve ask for the same model's bounds."""


def tightened(model: Model, *, start: Array | None = None, rounds: int = ROUNDS) -> Model:
    """The same model with narrower bounds. Crossed bounds show that it is infeasible.

    Args:
        model: Any model.
        start: Flags the rows to look at first, by default all. Another row is looked at once a
            bound of one of its variables has moved.
        rounds: How often at most a new bound is used to find more.
    """
    if start is not None or rounds != ROUNDS:
        return replace(model, variables=_propagated(model, start, rounds))
    if model not in _TIGHTENED:
        _TIGHTENED[model] = _propagated(model, None, ROUNDS)
    return replace(model, variables=_TIGHTENED[model])


def _propagated(model: Model, start: Array | None, rounds: int) -> Variables:
    variables, matrix = model.variables, model.matrix
    active = np.arange(matrix.shape[0]) if start is None else np.flatnonzero(start)
    entries_left = _PASSES * max(matrix.nnz, 100_000)
    columns = None
    for _ in range(rounds):
        if not len(active) or entries_left <= 0 or (variables.lower > variables.upper).any():
            break
        rows = matrix if len(active) == matrix.shape[0] else matrix[active]
        entries_left -= rows.nnz + len(variables) // 10
        narrower = _narrowed(variables, rows, model.lower[active], model.upper[active])
        moved = (narrower.lower != variables.lower) | (narrower.upper != variables.upper)
        if not moved.any():
            break
        variables = narrower
        columns = matrix.tocsc() if columns is None else columns
        active = np.unique(columns[:, np.flatnonzero(moved)].indices)
    return variables


def loosely_tightened(model: Model) -> Variables:
    """The variables within round bounds that the rows imply, and that no valid point comes near.

    A continuous bound that all but coincides with a row would be a near tie for a solver.
    """
    given, implied = model.variables, tightened(model).variables
    if (implied.lower > implied.upper).any():
        return implied
    ends = finite_or_zero(np.array([implied.lower, implied.upper]))
    room = np.maximum(np.abs(ends[1] - ends[0]) / 64, np.abs(ends).max(axis=0) / 1024)
    step = np.ldexp(1.0, np.frexp(np.where(room > 0, room, LARGEST_MISS))[1])
    lower = np.where(given.integer, implied.lower, step * np.floor(implied.lower / step - 0.5))
    upper = np.where(given.integer, implied.upper, step * np.ceil(implied.upper / step + 0.5))
    return replace(
        given, lower=np.maximum(given.lower, lower), upper=np.minimum(given.upper, upper)
    )


def _narrowed(variables: Variables, rows: sparse.csr_array, low: Array, high: Array) -> Variables:
    """The bounds after one look at each of these rows."""
    lower, upper = variables.lower.copy(), variables.upper.copy()
    for sign, limit in ((1, high), (-1, -low)):
        limited = np.isfinite(limit)
        side = rows if limited.all() else rows[np.flatnonzero(limited)]
        columns, rising, bounds = _implied(variables, sign * side, limit[limited])
        np.minimum.at(upper, columns[rising], bounds[rising])
        np.maximum.at(lower, columns[~rising], -bounds[~rising])
    # A continuous variable is allowed a tolerance, so bounds that barely cross prove nothing.
    touching = ~variables.integer & (lower > upper)
    gap, size = lower[touching] - upper[touching], 1 + np.abs(lower[touching])
    touching[touching] = gap <= tolerance(size) + np.spacing(size)
    lower[touching], upper[touching] = variables.lower[touching], variables.upper[touching]
    # A continuous bound can creep on for ever, by ever smaller amounts.
    with np.errstate(invalid="ignore"):
        least_move = np.where(variables.integer | (lower >= upper), 0, 1e-3 * (upper - lower))
        least_move[np.isinf(least_move)] = TOLERANCE
        lower = np.where(lower - variables.lower > least_move, lower, variables.lower)
        upper = np.where(variables.upper - upper > least_move, upper, variables.upper)
    return replace(variables, lower=lower + 0.0, upper=upper + 0.0)


def _implied(
    variables: Variables, rows: sparse.csr_array, limit: Array
) -> tuple[Array, Array, Array]:
    """What ``rows @ x <= limit`` implies: variables, whether x or -x is bounded, and by what."""
    rows.eliminate_zeros()
    columns, coefficients, lengths = rows.indices, rows.data, np.diff(rows.indptr)
    row = np.repeat(np.arange(len(limit)), lengths)

    def total(entries: Array) -> Array:
        return np.bincount(row, entries, len(limit))

    rising, integer = coefficients > 0, variables.integer[columns]
    easiest = np.where(rising, variables.lower[columns], variables.upper[columns])
    unbounded = np.isinf(easiest)
    easiest[unbounded] = 0
    least = coefficients * easiest
    size = total(np.abs(coefficients) * np.maximum(1, np.abs(easiest))) + np.abs(limit)
    fractional = (coefficients != np.rint(coefficients)) | (easiest != np.rint(easiest))
    exact = (total(fractional) == 0) & (limit == np.rint(limit)) & (size < EXACT)
    # A float may stand for a fraction that differs from it in the fifteenth digit.
    error = np.where(exact, 0, (2e-14 + 3e-16 * lengths) * size)
    room = (limit - total(least) + error)[row] + least
    bounds = room / np.abs(coefficients)
    rounded = ~exact[row] | (np.fmod(room, coefficients) != 0)
    bounds[rounded] = np.nextafter(bounds[rounded], np.inf)
    if not integer.all():
        # Where a row has continuous variables, an integer may use their tolerance.
        allowed = np.where(total(~integer) > 0, tolerance(1 + size), 0)
        bounds[integer] += (allowed[row] / np.abs(coefficients))[integer]
    bounds[integer] = np.floor(bounds[integer])
    known = (total(unbounded)[row] == unbounded) & (np.abs(bounds) < _WIDEST)
    return columns[known], rising[known], bounds[known]
