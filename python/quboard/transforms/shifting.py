"""Move variables so that they are near zero, and take fixed continuous ones out of a model.

Two Unix times differ in their tenth digit, where a solver's tolerance hides whole minutes.
Counted from the start of the day, they are ordinary numbers.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

import numpy as np
from scipy import sparse

from quboard.core.arrays import finite_or_zero, per_row
from quboard.core.exact import EXACT, fractions, rational
from quboard.core.model import Array, Model, Variables
from quboard.core.transform import Chain, Rewriting, Transform
from quboard.transforms.bounds import tightened
from quboard.transforms.extension import Extension
from quboard.transforms.substitution import counted_from, with_values
from quboard.transforms.whole_rows import has_continuous

_FAR = 1e5
"""A variable that is never nearer to zero than this is moved."""


def shifted(model: Model) -> Transform[Model] | None:
    """The model with each variable that stays far from zero counted from the edge of its range."""
    implied = tightened(model).variables
    if (implied.lower > implied.upper).any():
        return None
    edge = np.trunc(np.clip(0, implied.lower, implied.upper))
    return _shifted_to(model, np.where(np.abs(edge) < _FAR, 0, edge))


def centred_on(model: Model, point: Array) -> Transform[Model]:
    """The model with its objective measured from the whole numbers nearest to a point.

    A variable that cannot be moved stays, and a new one holds its distance for the objective.
    """
    chain = Chain(model).then(_shifted_to(model, point))
    rest = chain.forward(point)
    assert rest is not None
    return chain.then(_with_distances(chain.model, np.rint(rest)))


def _with_distances(model: Model, origin: Array) -> Transform[Model] | None:
    far = np.flatnonzero(origin)
    if not len(far):
        return None
    variables, extension, columns = model.variables, Extension(model), np.arange(len(origin))
    least, most = _bounds_less(variables, origin)
    columns[far] = extension.add_variables(least[far], most[far], variables.integer[far])
    rows = np.arange(len(far))
    links = [(rows, far, 1.0), (rows, columns[far], -1.0)]
    extension.add_rows("distance", links, origin[far], origin[far])
    return Rewriting(
        "distances",
        extension.model(counted_from(model.objective, origin, columns)),
        back=lambda point: point[: len(origin)],
        forward=lambda point: np.append(point, point[far] - origin[far]),
    )


def _bounds_less(variables: Variables, origin: Array) -> tuple[Array, Array]:
    each = sparse.eye_array(len(origin), format="csr")
    return limits_less(each, variables.lower, variables.upper, origin)[:2]


def _shifted_to(model: Model, point: Array) -> Transform[Model] | None:
    """The model counted from the whole numbers nearest to a point, where that loses nothing."""
    variables, origin = model.variables, np.rint(point).astype(float)
    origin[(np.abs(origin) >= EXACT) | model.in_others()] = 0
    if not origin.any():
        return None
    lower, upper, exact = limits_less(model.matrix, model.lower, model.upper, origin)
    if not (exact | has_continuous(model)).all():
        return None
    least, most = _bounds_less(variables, origin)
    centred = replace(
        model,
        variables=replace(variables, lower=least, upper=most),
        lower=lower,
        upper=upper,
        objective=counted_from(model.objective, origin),
    )
    return _moved("shift", centred, origin)


def without_constants(model: Model) -> Transform[Model] | None:
    """The model with its fixed continuous variables as constants, and integers in their places.

    A row is widened by the rounding that such a value may have from an earlier solve.
    """
    variables = model.variables
    is_whole = variables.lower == np.rint(variables.lower)
    constant = ~variables.integer & variables.fixed & (is_whole | ~model.in_others())
    if not constant.any():
        return None
    fractional = constant & ~is_whole
    values = np.where(fractional, variables.lower, 0)
    lower, upper, _ = limits_less(model.matrix, model.lower, model.upper, values)
    rounding = model.fixed_rounding()
    matrix = sparse.csr_array(model.matrix.multiply(~fractional))
    matrix.eliminate_zeros()
    folded = replace(
        model,
        variables=replace(
            variables,
            lower=variables.lower - values,
            upper=variables.upper - values,
            integer=variables.integer | constant,
        ),
        matrix=matrix,
        lower=lower - rounding,
        upper=upper + rounding,
        objective=with_values(model.objective, fractional, values),
    )
    return _moved("constants", folded, values)


def _moved(name: str, model: Model, origin: Array) -> Transform[Model]:
    """The Transform to a model whose variables are counted from an origin."""
    return Rewriting(
        name, model, lambda point: point + origin, lambda point: point - origin[: len(point)]
    )


def limits_less(
    matrix: sparse.csr_array, lower: Array, upper: Array, point: Array
) -> tuple[Array, Array, Array]:
    """Each row's limits less its activity at a point, rounded once; and whether that was exact."""
    matrix = sparse.csr_array(matrix.multiply(point != 0))
    matrix.eliminate_zeros()
    values, activity = point[matrix.indices], matrix @ point
    limits = finite_or_zero(np.array([lower, upper]))
    fractional = (matrix.data != np.rint(matrix.data)) | (values != np.rint(values))
    awkward = per_row(np.logical_or, fractional, matrix.indptr, empty=False)
    awkward |= (limits != np.rint(limits)).any(axis=0)
    awkward |= abs(matrix) @ np.abs(point) + np.abs(limits).max(axis=0) >= EXACT
    rows = np.flatnonzero(awkward & (np.diff(matrix.indptr) > 0))
    part = matrix[rows]
    terms = fractions(part.data) * fractions(point[part.indices])
    totals = per_row(np.add, terms, part.indptr, empty=Fraction())
    moved, exact = (lower - activity, upper - activity), np.ones(len(lower), bool)
    for given, result in zip((lower, upper), moved, strict=True):
        finite = np.isfinite(given[rows])
        rests = fractions(given[rows[finite]]) - totals[finite]
        result[rows[finite]] = rests.astype(float)
        exact[rows[finite]] &= np.array([rational(float(rest)) == rest for rest in rests], bool)
    return *moved, exact
