"""What the curvature of a quadratic objective shows: that it is convex, and where it is low."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from quboard.core.model import Array, Model, Objective

MOST_FACTORS = 2000
"""With more variables in products, their eigenvalues take too long."""
ROUNDING = 1e-13


def factors(objective: Objective) -> Array:
    """Which variables are in a product."""
    found = np.zeros(len(objective.linear), bool)
    found[objective.first] = found[objective.second] = True
    return found


def is_convex(objective: Objective) -> bool:
    """Whether the objective, in the sense to minimise, is known to be convex."""
    chosen = np.flatnonzero(factors(objective))
    if len(chosen) > MOST_FACTORS:
        return False
    return convex_form(objective.sign * objective.symmetric[chosen][:, chosen]) is not None


@dataclass(frozen=True, eq=False)
class ConvexForm:
    """A positive semidefinite matrix over ``scale * x``, the units that make its diagonal 1.

    Eigenvalues are good only to the rounding of the largest. In the user's units, those of a
    variable in gigabytes would hide those of one in bytes.
    """

    matrix: Array
    scale: Array
    curvatures: Array
    """The matrix's eigenvalues, from the least."""


def convex_form(form: sparse.csr_array) -> ConvexForm | None:
    """A symmetric matrix without an empty row as a ConvexForm, or None if it is not convex."""
    if (form.diagonal() <= 0).any():
        return None
    scale = np.sqrt(form.diagonal())
    matrix = form.toarray() / scale / scale[:, None]
    curvatures = np.linalg.eigvalsh(matrix)
    if (curvatures < -ROUNDING * curvatures.max(initial=0)).any():
        return None
    return ConvexForm(matrix, scale, curvatures)


@dataclass(frozen=True, eq=False)
class Bowl:
    """A function of the distance r from ``centre`` that lies below the objective to minimise.

    It is ``floor - slope r + curvature r² / 2``, and the distance is over ``variables``.
    """

    variables: Array
    centre: Array
    floor: float
    slope: float
    curvature: float

    def radius(self, value: float) -> float:
        """How far from the centre the objective can be as good as a value."""
        room = max(0.0, value + ROUNDING * abs(value) - self.floor)
        return (
            float(self.slope + np.sqrt(self.slope**2 + 2 * self.curvature * room)) / self.curvature
        )


def bowl(model: Model, chosen: Array) -> Bowl | None:
    """The bowl in some variables, if the objective is strictly convex in them and has a floor."""
    objective, variables = model.objective, model.variables
    own = np.flatnonzero(chosen)
    if not 0 < len(own) <= MOST_FACTORS:
        return None
    rows = objective.sign * objective.symmetric[own]
    hessian = rows[:, own].toarray()
    curvatures = np.linalg.eigvalsh(hessian)
    if curvatures[0] <= 1e4 * ROUNDING * curvatures[-1]:
        return None
    lower, upper = np.where(chosen, 0, variables.lower), np.where(chosen, 0, variables.upper)
    rest = _least(objective, lower, upper)
    if not np.isfinite(rest):
        return None
    # The other variables tilt the bowl, each within its range.
    others = np.flatnonzero(factors(objective) & ~chosen)
    middle, half = (lower[others] + upper[others]) / 2, (upper[others] - lower[others]) / 2
    gradient = objective.sign * objective.linear[own] + rows[:, others] @ middle
    tilt = float(np.linalg.norm(abs(rows[:, others]) @ half))
    centre = -np.linalg.solve(hessian, gradient)
    depth, error = float(-gradient @ centre / 2), ROUNDING * curvatures[-1] / curvatures[0]
    floor = rest - depth - tilt * np.linalg.norm(centre) - error * (abs(rest) + depth)
    slope = tilt + error * np.linalg.norm(gradient)
    return Bowl(own, centre, float(floor), float(slope), float(curvatures[0] * (1 - error)))


def _least(objective: Objective, lower: Array, upper: Array) -> float:
    """A value below which the objective, in the sense to minimise, does not go within bounds."""
    costs, ends = objective.sign * objective.linear, np.array([lower, upper])
    corners = ends[:, None, objective.first] * ends[None, :, objective.second]
    products = (objective.sign * objective.products * corners).min(axis=(0, 1))
    linear = (costs[costs != 0] * ends[:, costs != 0]).min(axis=0)
    return float(objective.sign * objective.constant) + float(linear.sum() + products.sum())
