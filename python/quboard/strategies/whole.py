"""Hand a MILP solver one Model: the whole problem, or a part that a strategy has cut out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from types import ModuleType

import numpy as np

from quboard.engines.base import Clock, Outcome, Settings
from quboard.errors import SolverError
from quboard.model import Model
from quboard.problems.base import Problem, Puzzle


def _in_time(solve: Callable[..., Outcome], what: Puzzle | Model, settings: Settings) -> Outcome:
    """An "infeasible" that comes at the time limit may only mean that a step was cut short."""
    clock = Clock(settings.time_limit)
    outcome = solve(what, settings)
    if outcome.status == "infeasible" and not clock.left:
        return replace(outcome, status="unknown", stop="time_limit")
    return outcome


def solve_whole(problem: Problem, engine: ModuleType, settings: Settings) -> Outcome:
    """Solve the whole model, from the solver's own formulation if it has one."""
    if isinstance(problem, Puzzle) and hasattr(engine, "solve_puzzle"):
        return _in_time(engine.solve_puzzle, problem, settings)
    return solve_model(problem.solver_model(), engine, settings)


def solve_model(model: Model, engine: ModuleType, settings: Settings) -> Outcome:
    """Solve a Model. One with no entries, or with an empty row that fails, needs no engine."""
    empty = np.diff(model.matrix.indptr) == 0
    if ((model.lower > 0) | (model.upper < 0))[empty].any():
        return Outcome("infeasible")
    if empty.all() and not model.has_objective:
        return Outcome("solved", point=(model.fixed == 1).astype(np.int8))
    return _in_time(engine.solve, model, settings)


def solve_part(model: Model, engine: ModuleType, settings: Settings) -> Outcome:
    """Solve a Model on which later steps build, so a wrong point is caught here."""
    outcome = solve_model(model, engine, replace(settings, read_back=False))
    point = outcome.point
    if point is not None and not (
        point.shape == model.fixed.shape and np.isin(point, (0, 1)).all() and model.admits(point)
    ):
        raise SolverError("gave a wrong answer: its point breaks the model. Try another solver.")
    return outcome
