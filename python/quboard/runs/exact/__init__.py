"""Verdicts that hold for a model's own numbers, from solvers that work in floats."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from quboard.core.clock import Clock
from quboard.core.model import Model
from quboard.core.solver import ModelSolver, Outcome, Settings, Takes
from quboard.errors import SolverError


def solve_exactly(solve: ModelSolver, takes: Takes, model: Model, settings: Settings) -> Outcome:
    """Solve a model with a MILP solver, and check its point against the model."""
    variables, clock = model.variables, Clock(settings.time_limit)
    empty = np.diff(model.matrix.indptr) == 0
    if ((model.lower > 0) | (model.upper < 0))[empty].any():
        return Outcome("infeasible")
    if empty.all() and not model.optimises:
        point = variables.rounded(np.clip(0, variables.lower, variables.upper))
        return Outcome("solved", point=point, value=float(model.objective.constant))
    outcome = solve(model, replace(settings, report=Settings.report))
    if outcome.status == "unbounded" and variables.binary.all():
        outcome = replace(outcome, status="infeasible")
    if outcome.status == "infeasible" and not clock.left:
        return replace(outcome, status="unknown", stop="time_limit")
    if outcome.point is None:
        return outcome
    if outcome.point.shape != variables.lower.shape:
        raise SolverError("gave a wrong answer: its point has the wrong size. Try another solver.")
    point = variables.rounded(outcome.point)
    if not model.admits(point):
        raise SolverError("gave a wrong answer: its point breaks the model. Try another solver.")
    return replace(outcome, point=point, value=float(model.objective.value(point)))
