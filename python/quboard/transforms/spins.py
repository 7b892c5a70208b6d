"""Rewrite a model over spins, which are -1 or +1, as one over binaries: s = 2x - 1."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from quboard.core.exact import exact_dot, rational
from quboard.core.model import Array, Model, Objective
from quboard.core.objective import WholeCosts


def spins_as_binaries(model: Model, spins: Array) -> Model:
    """The same model, with a binary for each variable that ``spins`` flags."""
    variables = replace(
        model.variables,
        lower=np.where(spins, model.variables.lower > -1, model.variables.lower),
        upper=np.where(spins, model.variables.upper >= 1, model.variables.upper),
    )
    lower, upper = model.lower.copy(), model.upper.copy()
    for row in np.flatnonzero(abs(model.matrix) @ spins.astype(float)).tolist():
        members, coefficients = model.row(row)
        shift = exact_dot(coefficients, spins[members])
        for bounds in (lower, upper):
            if np.isfinite(bounds[row]):
                bounds[row] = float(rational(bounds[row]) + shift)
    matrix = sparse.csr_array(model.matrix.multiply(np.where(spins, 2.0, 1.0)))
    objective = _objective_in_binaries(model.objective, spins)
    return Model(variables, model.groups, matrix, lower, upper, objective)


def _objective_in_binaries(objective: Objective, spins: Array) -> Objective:
    # Every variable is scale * x + shift.
    scale, shift = np.where(spins, 2, 1), np.where(spins, -1, 0)
    costs, first, second = objective.whole, objective.first, objective.second
    linear = costs.linear * scale
    np.add.at(linear, first, costs.products * (scale[first] * shift[second]))
    np.add.at(linear, second, costs.products * (scale[second] * shift[first]))
    constant = int(costs.linear @ shift) + int(costs.products @ (shift[first] * shift[second]))
    return Objective.from_whole(
        WholeCosts(linear, costs.products * (scale[first] * scale[second]), costs.step),
        first,
        second,
        constant=objective.constant + costs.step * constant,
        maximise=objective.maximise,
    )
