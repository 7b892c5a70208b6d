"""Where variables range too widely for a solver's floats, and the narrower ranges that will do."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from quboard.core.model import TOLERANCE, Array, Model, Variables
from quboard.core.solver import Takes
from quboard.runs.exact.record import Number
from quboard.transforms.bounds import tightened
from quboard.transforms.narrow import Narrowed

_LARGEST_VALUE = 1e4
"""Beside a solver's widest coefficient, rounding stays far below its tolerance up to this value."""
_NEAR_ZERO = 1e4
"""Within this range, a switch that is off by a solver's tolerance lets next to nothing through."""
_FAR_CARRY = 100
"""A row over a few binaries has smaller carries than this."""


def has_far_carries(narrow: Narrowed) -> bool:
    """Whether a wide row has variables that range widely too, as a big-M row does."""
    own, carries = np.split(narrow.model.variables.reach, [len(narrow.scale)])
    return bool(len(carries) and own.max() > _NEAR_ZERO and carries.max() > _FAR_CARRY)


def near_zero(variables: Variables, scale: Array) -> Variables:
    """The domains cut down to values near zero, where they have any."""
    limit = _NEAR_ZERO * scale
    lower, upper = np.maximum(variables.lower, -limit), np.minimum(variables.upper, limit)
    kept = lower > upper
    return replace(
        variables,
        lower=np.where(kept, variables.lower, lower),
        upper=np.where(kept, variables.upper, upper),
    )


def within_value(model: Model, value: Number, scale: Array) -> Model:
    """The model with its wide ranges cut to those of the points that are as good as a value."""
    objective, limited = model.objective, model
    if value != np.inf and not objective.is_quadratic:
        most = float(value - objective.sign * objective.constant)
        limited = model.as_good_as(most + TOLERANCE * abs(most))
    variables, implied = model.variables, tightened(limited).variables
    if (implied.lower > implied.upper).any():
        return model
    scale = np.concatenate([scale, np.ones(len(variables) - len(scale))])
    # Loose bounds serve as well, and leave the tolerance of the rows untouched.
    lower = np.maximum(variables.lower, scale * np.floor(implied.lower / scale - 1))
    upper = np.minimum(variables.upper, scale * np.ceil(implied.upper / scale + 1))
    return replace(model, variables=replace(variables, lower=lower, upper=upper))


def large_sizes(
    narrow: Narrowed, takes: Takes, point: Array | None, *, suspect_bounds: bool
) -> Array | None:
    """How large each integer can get, if the model shows that some do get large.

    A wide bound alone shows nothing, since it often stands for no bound, unless ``suspect_bounds``.
    """
    model, own = narrow.model, len(narrow.scale)
    largest_term = _LARGEST_VALUE * takes.widest_coefficient
    variables, largest = model.variables, np.abs(model.matrix.data).max(initial=1)
    if variables.reach.max() * largest <= largest_term:
        return None
    weight = np.ones(len(variables))
    np.maximum.at(weight, model.matrix.indices, np.abs(model.matrix.data))
    weight[~variables.integer] = 0
    if not variables.integer.all():
        # A continuous amount would need carries just as large again.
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
