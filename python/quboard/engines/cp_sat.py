"""OR-Tools' CP-SAT, which takes only integers and works in 64 bits."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from ortools.sat.python import cp_model
from ortools.sat.sat_parameters_pb2 import SatParameters

from quboard.core.clock import Clock
from quboard.core.exact import are_whole
from quboard.core.model import Array, Model, Variables
from quboard.core.solver import Outcome, Settings
from quboard.engines.cp_sat_model import LARGEST_SUM, Built
from quboard.engines.milp import (
    Options,
    Reporter,
    conclude,
    native_options,
    presolves,
    start,
    wants_presolve,
)
from quboard.errors import SolverError
from quboard.transforms.bounds import tightened

__all__ = ["Options", "solve", "start"]

_ENDINGS = {
    cp_model.OPTIMAL: "optimal",
    cp_model.INFEASIBLE: "infeasible",
    cp_model.FEASIBLE: "time_limit",
    cp_model.UNKNOWN: "time_limit",
    # The model is well formed, so this means that a sum could pass 64 bits.
    cp_model.MODEL_INVALID: "precision",
}
_LARGEST_VALUE = 2.0**45
_FEWEST_WORKERS = 8
"""Each worker runs another strategy, and CP-SAT needs about this many, even on fewer cores."""


def solve(model: Model, settings: Settings) -> Outcome:
    """Solve a model over integers whose rows are whole numbers."""
    if not model.variables.integer.all() or not are_whole(model.matrix.data):
        raise SolverError("takes only whole numbers as they are. Call it through solve_exactly.")
    clock = Clock(settings.time_limit)
    if np.isinf(model.variables.upper - model.variables.lower).any():
        model = tightened(model)
    if (model.variables.lower > model.variables.upper).any():
        return conclude("infeasible", None, clock.spent, 0.0)
    box = _boxed(model)
    built = Built(replace(model, variables=box), settings.start)
    x = built.x
    build_seconds = clock.spent
    if not clock.left:
        return conclude("time_limit", None, build_seconds, 0.0)

    whole_domain = box.contains(model.variables)
    if not whole_domain:
        # A bound within the box says nothing of the gap.
        settings = replace(settings, gap=0.0)
    solver, watcher = _solver(model, settings.within(clock)), _Watcher(model, settings, x)
    if watcher.reporter.wanted and whole_domain:
        solver.best_bound_callback = watcher.reporter.bound
    status = solver.solve(built.model, watcher)
    ending = _ENDINGS[status]
    values = None
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        values = np.array(list(solver.response_proto.solution)[: len(x)], float)
    if ending == "time_limit" and watcher.reached_target:
        ending = "target"
    elif ending == "time_limit" and clock.left > 0.1 and settings.options.voiding:
        ending = "option"
    if not whole_domain and ending in ("optimal", "infeasible"):
        settled = values is not None and _holds_every_better_point(box, model, values)
        ending = ending if settled else "precision"
    bound = solver.best_objective_bound if whole_domain and values is not None else None
    return conclude(ending, values, build_seconds, clock.spent - build_seconds, bound=bound)


def _boxed(model: Model) -> Variables:
    """Finite domains, which CP-SAT needs: as wide as no sum can overflow."""
    variables, objective = model.variables, model.objective
    weight = max(
        abs(model.matrix).sum(axis=1).max(initial=1), np.abs(objective.linear).sum(), len(variables)
    )
    reach = min(_LARGEST_VALUE, LARGEST_SUM / 4 / weight)
    if objective.is_quadratic:
        reach = min(reach, np.sqrt(LARGEST_SUM / 4 / (1 + np.abs(objective.products).sum())))
    for terms in (group.terms for group in model.others):
        # A row is made whole first, which can multiply it by a million.
        room = LARGEST_SUM / 4e6 / (1 + np.abs(terms.coefficients).sum())
        reach = min(reach, room ** (1 / terms.degree))
    reach = np.floor(reach)
    lower = np.where(
        np.isinf(variables.lower), np.minimum(variables.upper, -reach), variables.lower
    )
    upper = np.where(np.isinf(variables.upper), np.maximum(variables.lower, reach), variables.upper)
    return replace(variables, lower=lower, upper=upper)


def _holds_every_better_point(box: Variables, model: Model, values: Array) -> bool:
    """Whether the best point in the box is the best of all."""
    objective = model.objective
    if objective.is_constant or objective.is_quadratic:
        return objective.is_constant
    as_good = model.as_good_as(objective.sign * objective.linear @ values)
    return box.contains(tightened(as_good).variables)


def _solver(model: Model, settings: Settings) -> Any:
    solver = cp_model.CpSolver()
    parameters = solver.parameters
    parameters.max_time_in_seconds = settings.time_limit
    parameters.random_seed = settings.seed
    parameters.num_workers = settings.threads or max(settings.cores, _FEWEST_WORKERS)
    parameters.cp_model_presolve = presolves(settings, default=wants_presolve(model))
    parameters.absolute_gap_limit = 0
    parameters.relative_gap_limit = settings.gap
    parameters.log_search_progress = settings.log
    # Ctrl-C is for the command to handle.
    parameters.catch_sigint_signal = False
    parameters.merge_text_format(str(SatParameters(**native_options(settings))))
    return solver


class _Watcher(cp_model.CpSolverSolutionCallback):
    """Reports each better point, and stops the search at the target."""

    def __init__(self, model: Model, settings: Settings, x: list[Any]) -> None:
        super().__init__()
        self.reporter, self.reached_target = Reporter(model, settings), False
        self._sign, self._target, self._size = model.objective.sign, settings.target, len(x)

    def on_solution_callback(self) -> None:
        if self.reporter.wanted:
            values = np.array(list(self.response_proto.solution)[: self._size], float)
            self.reporter.point(values, self.objective_value, None)
        if self._target is not None and self._sign * (self.objective_value - self._target) <= 0:
            self.reached_target = True
            self.stop_search()
