"""Turn a solver's values into a point that does not lean on any tolerance.

The integers are rounded, and the continuous variables are solved for again: in fractions where
that is quick, and otherwise in floats, with what is still missed magnified and corrected.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from quboard.core.clock import Clock
from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.solver import Settings
from quboard.core.transform import Chain
from quboard.engines import highs
from quboard.errors import SolverError
from quboard.runs.exact.simplex import Effort, OutOfEffort, Simplex
from quboard.runs.exact.trust import QUICK, THOROUGH, has_float_noise
from quboard.transforms.scaling import is_in_range, scaled
from quboard.transforms.shifting import limits_less
from quboard.transforms.substitution import with_values
from quboard.transforms.whole_rows import has_continuous

_STRICTNESS = 1e4
"""Our own points keep their rows this many times more closely than ``verify`` asks."""
_SECONDS = 1.0
"""A point that came at the time limit still gets this long."""
_RADII = (4.0, 1e3, 1e6)
"""A correction may move each variable by these multiples of the worst miss, tried in turn."""


@dataclass(frozen=True, eq=False)
class Polished:
    """A valid point, if one was found. ``impossible`` says that these integers have none."""

    point: Array | None = None
    impossible: bool = False


class Polisher:
    """Polishes the points of one model.

    Attributes:
        lenient: Whether a point may miss by the tolerance, since no point of the model is exact.
    """

    def __init__(self, model: Model, clock: Clock) -> None:
        self._model, self._clock, self.lenient = model, clock, False
        objective, integer = model.objective, model.variables.integer
        self._is_curved = bool((~integer[objective.first] & ~integer[objective.second]).any())
        self._is_noisy = not integer.all() and has_float_noise(model)
        self._fractions_first = not self._is_noisy

    def polished(self, values: Array, *, improve: bool = False) -> Polished:
        """The point for these values. With ``improve``, even a clean one is solved for again."""
        model = self._model
        point = model.variables.rounded(values)
        if model.variables.integer.all():
            return Polished(point if model.admits(point) else None)
        clock = Clock(max(self._clock.left, _SECONDS))
        if self._fractions_first and (exact := self._in_fractions(point, QUICK, clock)):
            return exact
        self._fractions_first = False
        if model.variables.outside(point).any():
            return Polished()
        if (improve or not self._is_clean(point)) and not self._is_curved:
            point = self._best_in_floats(point, clock)
        if not self._is_clean(point):
            point = self._corrected(point, clock)
        if self._is_clean(point):
            return Polished(self._tidied(point))
        exact, is_valid = self._in_fractions(point, THOROUGH, clock), model.admits(point)
        if exact is None or (exact.impossible and self._is_noisy and is_valid):
            return Polished(point if is_valid else None)
        return exact

    def _is_clean(self, point: Array) -> bool:
        return self._model.admits(point, _STRICTNESS)

    def _in_fractions(self, point: Array, steps: float, clock: Clock) -> Polished | None:
        """The exact best point beside these integers, or None if that is not to be had."""
        if self.lenient or self._is_curved:
            return None
        model, variables = self._model, self._model.variables
        if variables.outside(point)[variables.integer].any():
            return Polished(impossible=True)
        fixed = replace(
            variables,
            lower=np.where(variables.integer, point, variables.lower),
            upper=np.where(variables.integer, point, variables.upper),
        )
        effort = Effort(steps, clock)
        try:
            effort.spend(model.nonzeros)
            costs = model.objective.sign * self._objective_beside(point).whole.linear
            simplex = Simplex(replace(model, variables=fixed), costs, effort)
            answer = simplex.solve()
        except OutOfEffort:
            return None
        if answer == "optimal":
            return Polished(np.array(simplex.point, float))
        return Polished(impossible=True) if answer == "infeasible" else None

    def _objective_beside(self, point: Array) -> Objective:
        objective, integer = self._model.objective, self._model.variables.integer
        if not objective.is_quadratic:
            return objective
        return with_values(objective, integer, np.where(integer, point, 0))

    def _continuous_part(self, origin: Array, point: Array) -> Chain:
        """The linear program of the continuous variables, counted from an origin, and in range."""
        model, variables, objective = self._model, self._model.variables, self._model.objective
        rows, free = np.flatnonzero(has_continuous(model)), np.flatnonzero(~variables.integer)
        lower, upper, _ = limits_less(
            model.matrix[rows], model.lower[rows], model.upper[rows], origin
        )
        gradient = objective.sign * (objective.linear + objective.symmetric @ point)
        least, most = (variables.lower - origin)[free], (variables.upper - origin)[free]
        part = Model(
            Variables(Family("x", (len(free),)), least, most, np.zeros(len(free), bool)),
            (Family("row", (len(rows),)),),
            sparse.csr_array(model.matrix[rows][:, free]),
            lower,
            upper,
            Objective.of(gradient[free]),
        )
        return Chain(part).then(None if is_in_range(part, np.inf) else scaled(part))

    def _moved(self, origin: Array, change: Array) -> Array:
        point = origin.copy()
        point[~self._model.variables.integer] += change
        return self._model.variables.rounded(point)

    def _best_in_floats(self, point: Array, clock: Clock) -> Array:
        """The best continuous values by HiGHS, or the point as it is if there are none."""
        whole = self._model.variables.integer | (np.abs(point) > 1e6)
        origin = np.where(whole, np.rint(point), 0)
        part = self._continuous_part(origin, point)
        best = linear_optimum(part.model, clock)
        if best is None:
            return point
        better = self._moved(origin, part.back(best))
        objective = self._model.objective
        gain = objective.sign * (objective.value(point) - objective.value(better))
        return (
            point if self._is_clean(point) and (gain <= 0 or not self._is_clean(better)) else better
        )

    def _corrected(self, point: Array, clock: Clock) -> Array:
        """One step of iterative refinement: the nearest point, as seen through a magnifier."""
        part = self._continuous_part(np.where(self._model.variables.integer, point, 0), point)
        model, values = part.model, part.forward(point[~self._model.variables.integer])
        assert values is not None
        activity = model.matrix @ values
        rounding = 4 * np.spacing(abs(model.matrix) @ np.abs(values))
        lower, upper = (
            np.where(np.abs(limit - activity) <= rounding, 0, limit - activity)
            for limit in (model.lower, model.upper)
        )
        worst = max(lower.max(initial=0), (-upper).max(initial=0))
        for radius in _RADII if worst else ():
            least = np.clip((model.variables.lower - values) / worst, -radius, 0)
            most = np.clip((model.variables.upper - values) / worst, 0, radius)
            box = replace(model.variables, lower=least, upper=most)
            magnified = replace(model, variables=box, lower=lower / worst, upper=upper / worst)
            if (change := linear_optimum(magnified, clock)) is not None:
                return self._moved(point, part.back(change * worst))
        return point

    def _tidied(self, point: Array) -> Array:
        """The point with 11 for 10.9999999999998, if that is as clean."""
        rounded, unit = point.round(6), np.minimum(1, np.abs(point).max())
        near = np.abs(point - rounded) <= 1e-11 * np.maximum(unit, np.abs(point))
        tidy = self._model.variables.rounded(np.where(near, rounded, point))
        return tidy if self._is_clean(tidy) else point


def linear_optimum(model: Model, clock: Clock) -> Array | None:
    """A linear program's best point by HiGHS, which every install has. It is not yet checked."""
    costs = model.objective.linear
    sizes = np.abs(costs[costs != 0])
    unit = max(sizes.min(), sizes.max() / 1e8) if len(sizes) else 1.0
    try:
        outcome = highs.solve(
            replace(model, objective=Objective.of(costs / unit)), Settings(clock.left)
        )
    except SolverError:
        return None
    return outcome.point if outcome.status == "solved" else None
