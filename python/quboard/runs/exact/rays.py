"""The directions in which a model's objective could improve for ever.

A feasible linear model with rational numbers is unbounded exactly if it has such a ray.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from quboard.core.model import Array, Family, Model, Objective, Rows
from quboard.runs.exact.goals import has_whole_objective


def may_be_unbounded(model: Model) -> bool:
    """Whether the variables' bounds alone leave the objective without a limit."""
    variables, costs = model.variables, model.objective.sign * model.objective.linear
    improving = (costs < 0) & np.isinf(variables.upper) | (costs > 0) & np.isinf(variables.lower)
    return bool(improving.any()) or has_unbounded_product(model)


def has_unbounded_product(model: Model) -> bool:
    variables = model.variables
    return bool(np.isinf(variables.upper - variables.lower)[_in_products(model)].any())


def ray_model(model: Model) -> Model:
    """A model whose points are the rays that leave every variable of a product where it is."""
    variables, objective = model.variables, model.objective
    lower, upper = _homogeneous(variables.lower), _homogeneous(variables.upper)
    lower[_in_products(model)] = upper[_in_products(model)] = 0
    moving = np.flatnonzero(lower < upper)
    directions = replace(
        variables,
        family=Family("ray", (len(moving),)),
        lower=lower[moving],
        upper=upper[moving],
        integer=variables.integer[moving],
        own_labels=None,
    )
    kept = Rows(
        Family("kept", (len(model.lower),)),
        model.matrix[:, moving],
        _homogeneous(model.lower),
        _homogeneous(model.upper),
    )
    costs = objective.sign * objective.linear[moving]
    # A ray can be stretched, so any gain above zero will do.
    if has_whole_objective(model):
        gain = float(objective.whole.step / 2)
    else:
        costs, gain = costs / np.abs(costs[costs != 0]).min(initial=np.inf), 1.0
    improving = Rows(Family("improving", (1,)), sparse.csr_array(costs[None]), -np.inf, -gain)
    return Model.of(directions, [kept, improving], Objective.of(np.zeros(len(moving))))


def _homogeneous(bounds: Array) -> Array:
    return np.where(np.isinf(bounds), bounds, 0.0)


def _in_products(model: Model) -> Array:
    return np.concatenate([model.objective.first, model.objective.second])
