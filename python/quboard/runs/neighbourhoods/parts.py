"""The part of a linear model that is left when some of its variables keep their values."""

from __future__ import annotations

import numpy as np

from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.transform import Rewriting, Transform


def part_around(model: Model, point: Array, free: Array) -> Transform[Model]:
    """The model of the ``free`` variables, to minimise, with the others as they are at a point.

    Its limits are worked out in floats, so a point that comes back must be checked.
    """
    variables, columns = model.variables, np.flatnonzero(free)
    matrix = model.matrix[:, columns]
    rows = np.flatnonzero(np.diff(matrix.indptr))
    used = (model.matrix @ np.where(free, 0.0, point))[rows]
    domains = variables.lower[free], variables.upper[free], variables.integer[free]
    part = Model(
        Variables(Family("x", (len(columns),)), *domains),
        (Family("row", (len(rows),)),),
        matrix[rows],
        model.lower[rows] - used,
        model.upper[rows] - used,
        Objective.of(model.objective.sign * model.objective.linear[free]),
    )

    def back(values: Array) -> Array:
        whole = point.astype(float)
        whole[free] = values
        return whole

    def forward(other: Array) -> Array | None:
        return other[free] if (other == point)[~free].all() else None

    return Rewriting("neighbourhood", part, back, forward, keeps="some")
