"""Confirm an optimum whose value is what is left of far larger terms, as in a least-squares fit.

A solver gets ``(x - 10000)**2`` multiplied out, and its tolerance is then a share of 1e8. Measured
from a good point, the same objective has small terms.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from quboard.core.model import Model, Objective
from quboard.core.solver import ModelSolver, Outcome, Settings, ignore
from quboard.core.tolerance import TOLERANCE, noise
from quboard.core.transform import Chain
from quboard.runs.exact.goals import has_whole_objective
from quboard.runs.exact.search import CUT_SHORT
from quboard.transforms.convex import factors
from quboard.transforms.plan import solve_through
from quboard.transforms.shifting import centred_on

_CANCELLING = 1e3
"""Where a product is this many times the objective's value, a tolerance on it hides too much."""


def solve_without_cancelling(solve: ModelSolver, model: Model, settings: Settings) -> Outcome:
    """Solve a model, and again from its best point if the objective's terms cancel there."""
    objective = model.objective
    if not objective.is_quadratic or has_whole_objective(model):
        return solve(model, settings)

    def report(found: Outcome) -> None:
        settings.report(_unconfirmed(objective, found))

    first = solve(model, replace(settings, report=ignore if settings.report is ignore else report))
    if first.info.get("confirmed_by") == "fractions" or not _hidden(objective, first):
        return first
    if first.stop not in ("finished", "gap"):
        return _unconfirmed(objective, first)
    point, value = first.point, first.value
    assert point is not None and value is not None
    centred = Chain(model).then(centred_on(model, point * factors(objective)))
    again = solve_through(centred, solve, model, replace(settings, start=point))
    if again.point is None or again.value is None or not model.admits(again.point):
        stop = again.stop if again.stop in CUT_SHORT else "precision"
        return _unconfirmed(objective, replace(first, status="feasible", stop=stop))
    is_better = objective.sign * (value - again.value) > noise(value)
    return first if first.status == again.status == "solved" and not is_better else again


def _hidden(objective: Objective, found: Outcome) -> float:
    """What the tolerance on the largest product may hide at a point, or 0 if no terms cancel."""
    if found.point is None or found.value is None:
        return 0.0
    sizes = np.abs(objective.products)
    largest = np.abs(sizes * found.point[objective.first] * found.point[objective.second]).max()
    cancels = largest > _CANCELLING * max(abs(found.value), sizes.max())
    return float(TOLERANCE * largest) if cancels else 0.0


def _unconfirmed(objective: Objective, found: Outcome) -> Outcome:
    """An Outcome of the first run, with a bound that allows for what may be hidden."""
    if found.bound is None:
        return found
    return replace(found, bound=found.bound - objective.sign * _hidden(objective, found))
