"""Write integer variables with large values in digits, so that a solver sees only small ones.

Near 1e12 a float cannot tell a whole number from one that is off by a solver's tolerance.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from quboard.core.arrays import repeated
from quboard.core.model import Array, Model, Objective, Variables
from quboard.core.transform import Rewriting, Transform
from quboard.transforms.extension import Extension

_BASE = 1000
_LARGEST_VALUE = 1e16


def in_digits(model: Model, sizes: Array) -> Transform[Model]:
    """A linear model with digits for its integers.

    ``sizes`` has the magnitude that each variable may reach, or zero to leave it whole. A variable
    keeps its position for its lowest digit. The highest has no bound where the variable had none.
    """
    variables, count = model.variables, len(model.variables)
    places = np.ceil(np.log10(np.clip(sizes, 1, _LARGEST_VALUE)) / np.log10(_BASE)).astype(int) - 1
    split = np.flatnonzero(places > 0)
    owner, rank = repeated(np.maximum(places, 0))
    place = rank + 1
    weight, highest = float(_BASE) ** place, place == places[owner]

    lower, upper = variables.lower.copy(), variables.upper.copy()
    lower[split], upper[split] = 0, _BASE - 1
    extension = Extension(Model.of(Variables(variables.family, lower, upper, variables.integer)))
    extension.add_variables(
        np.where(highest, np.floor(variables.lower[owner] / weight), 0),
        np.where(highest, np.floor(variables.upper[owner] / weight), _BASE - 1),
    )
    higher = sparse.csr_array((weight, (owner, np.arange(len(owner)))), (count, len(owner)))
    sums = sparse.hstack([sparse.eye_array(count), higher], format="csr")

    rows, bounded = (model.matrix @ sums).tocoo(), sums[split].tocoo()
    extension.add_rows("rows", [(rows.row, rows.col, rows.data)], model.lower, model.upper)
    extension.add_rows(
        "bounds",
        [(bounded.row, bounded.col, bounded.data)],
        np.where(variables.lower == 0, -np.inf, variables.lower)[split],
        variables.upper[split],
    )

    def added_up(point: Array) -> Array:
        # A digit that is off by a solver's tolerance would be off by whole units in the sum.
        total: Array = sums @ np.where(extension.integer, np.rint(point), point)
        return total

    digits = extension.model(_objective_in_digits(model.objective, owner, place))
    return Rewriting("integers in digits", digits, added_up, forward=lambda point: None)


def _objective_in_digits(objective: Objective, owner: Array, place: Array) -> Objective:
    costs = objective.whole
    higher = costs.linear[owner] * _BASE ** place.astype(object)
    whole = replace(costs, linear=np.concatenate([costs.linear, higher]))
    return Objective.from_whole(
        whole,
        objective.first,
        objective.second,
        constant=objective.constant,
        maximise=objective.maximise,
    )
