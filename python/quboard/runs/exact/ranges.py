"""Where variables range too widely for a solver's floats, and the narrower ranges that will do."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from quboard.core.incumbent import Number
from quboard.core.model import Array, Model, Variables
from quboard.core.solver import Takes
from quboard.core.transform import Rewriting, Transform
from quboard.transforms.bounds import loosely_tightened, tightened
from quboard.transforms.convex import Bowl, bowl, factors

_LARGEST_VALUE = 1e4
"""Beside a solver's widest coefficient, rounding stays far below its tolerance up to this value."""
_NEAR = 1e4
"""Within this range, a switch that is off by a solver's tolerance lets next to nothing through."""
_NEAR_IN_PRODUCTS = 100
"""Within this range, a product has a short linear form."""
_FAR_CARRY = 100
"""A row over a few binaries has smaller carries than this."""


def has_far_carries(model: Model, own: int) -> bool:
    """Whether a row in digits has variables that range widely too, as a big-M row does."""
    variables, carries = np.split(model.variables.reach, [own])
    return bool(len(carries) and variables.max() > _NEAR and carries.max() > _FAR_CARRY)


def wide_factors(model: Model) -> Array:
    """The variables in products that neither bounds nor rows keep within a small range."""
    wide = factors(model.objective) & (model.variables.upper - model.variables.lower > 2 * _NEAR)
    if not wide.any():
        return wide
    implied = tightened(model).variables
    return wide & (implied.upper - implied.lower > 2 * _NEAR)


def bowl_of(model: Model) -> Bowl | None:
    """How the objective rises with its wide factors, if it does."""
    wide = wide_factors(model)
    return bowl(tightened(model), wide) if wide.any() else None


def small_boxes(model: Model) -> Iterator[Transform[Model]]:
    """The model within small ranges: around the bottom of its objective, then around zero."""
    variables, implied = model.variables, tightened(model).variables
    limits = np.abs(np.concatenate([model.lower, model.upper]))
    least_amount = max(1.0, limits[limits > 0].min(initial=np.inf))
    radius = np.where(variables.integer | np.isinf(least_amount), 1, least_amount) * _NEAR
    radius[wide_factors(model) & variables.integer] = _NEAR_IN_PRODUCTS
    centres = [np.zeros(len(variables))]
    if found := bowl_of(model):
        centres.insert(0, np.zeros(len(variables)))
        centres[0][found.variables] = found.centre
    for wanted in centres:
        centre = np.rint(np.clip(wanted, implied.lower, implied.upper))
        lower = np.maximum(variables.lower, centre - radius)
        box = replace(variables, lower=lower, upper=np.minimum(variables.upper, centre + radius))
        yield Rewriting("small values", replace(model, variables=box), keeps="some")


def within_value(model: Model, value: Number) -> Transform[Model] | None:
    """The model with its wide ranges cut to those of the points that are as good as a value."""
    objective, limited = model.objective, model
    if math.isfinite(value) and not objective.is_quadratic:
        most = float(value - objective.sign * objective.constant)
        limited = model.as_good_as(most + 1e-9 * abs(most))
    elif math.isfinite(value) and (found := bowl_of(model)):
        limited = replace(model, variables=_within_bowl(model.variables, found, float(value)))
    implied = loosely_tightened(limited)
    if (implied.lower > implied.upper).any():
        return None
    return Rewriting("ranges of better points", replace(model, variables=implied), keeps="optimum")


def _within_bowl(variables: Variables, found: Bowl, value: float) -> Variables:
    lower, upper, radius = variables.lower.copy(), variables.upper.copy(), found.radius(value)
    np.maximum.at(lower, found.variables, np.floor(found.centre - radius - 1))
    np.minimum.at(upper, found.variables, np.ceil(found.centre + radius + 1))
    return replace(variables, lower=lower, upper=upper)


def large_sizes(
    model: Model, own: int, takes: Takes, point: Array | None, *, suspect_bounds: bool
) -> Array | None:
    """How large each integer can get, if the model shows that some do get large.

    Args:
        model: A model with narrow rows.
        own: How many of its variables are no carries.
        takes: The solver's widths.
        point: The best point's values, if there is one.
        suspect_bounds: Whether a wide bound counts. It often stands for no bound.
    """
    largest_term = _LARGEST_VALUE * takes.widest_coefficient
    variables, largest = model.variables, np.abs(model.matrix.data).max(initial=1)
    if variables.reach.max() * largest <= largest_term:
        return None
    weight = np.ones(len(variables))
    np.maximum.at(weight, model.matrix.indices, np.abs(model.matrix.data))
    weight[~variables.integer] = 0
    if not variables.integer.all():
        # A carry beside a continuous variable is as large as that, whatever its digits are.
        weight[own:] = 0

    seen = np.maximum(0, np.maximum(variables.lower, -variables.upper))
    if point is not None:
        seen[: len(point)] = np.maximum(seen[: len(point)], np.abs(point))
    if suspect_bounds:
        seen = np.where(np.isinf(variables.reach), seen, variables.reach)
    bounds = np.abs(np.concatenate([model.lower, model.upper]))
    amount = max(bounds[np.isfinite(bounds)].max(initial=0), (seen * weight).max())
    if amount <= largest_term:
        return None
    possible = tightened(model).variables.reach
    sizes = np.where(np.isinf(possible), amount, possible)
    sizes[sizes * weight <= largest_term] = 0
    return sizes if sizes.any() else None
