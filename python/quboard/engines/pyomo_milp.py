"""A Model solved through Pyomo, by HiGHS, Cbc, GLPK or Gurobi."""

from __future__ import annotations

import math
import subprocess
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.opt import SolutionStatus, TerminationCondition

from quboard.core.clock import Clock
from quboard.core.model import Array, Model
from quboard.core.solver import Outcome, Settings
from quboard.engines.highs_threads import use_threads
from quboard.engines.milp import Options, conclude, highs_options, presolves, require_linear
from quboard.formats.from_pyomo import model_of_pyomo
from quboard.formats.pyomo_model import to_pyomo

__all__ = ["Options", "solve"]

_ENDINGS = {
    TerminationCondition.optimal: "optimal",
    TerminationCondition.infeasible: "infeasible",
    TerminationCondition.unbounded: "unbounded",
    TerminationCondition.infeasibleOrUnbounded: "unbounded",
    TerminationCondition.maxTimeLimit: "time_limit",
    TerminationCondition.intermediateNonInteger: "time_limit",
    # GLPK's word for a point found before its limit.
    TerminationCondition.feasible: "time_limit",
    TerminationCondition.minFunctionValue: "target",
}


def solve(model: Model, settings: Settings) -> Outcome:
    """Solve a model as it is, with the solver that ``settings.backend`` names."""
    if settings.backend != "gurobi":
        require_linear(model)
    clock = Clock(settings.time_limit)
    concrete = to_pyomo(model)
    build_seconds = clock.spent
    ending, values, bound = "time_limit", None, None
    if clock.left:
        ending, values, bound = _optimise(concrete, model, settings.within(clock))
    solve_seconds = clock.spent - build_seconds
    built = None
    if settings.read_back:
        built = model_of_pyomo(concrete)
    return conclude(ending, values, build_seconds, solve_seconds, built, bound=bound)


def _options(model: Model, settings: Settings) -> dict[str, Any]:
    seconds = settings.time_limit
    if settings.backend == "highs":
        use_threads(settings.threads)
        return {**highs_options(model, settings), "time_limit": seconds}
    if settings.backend == "cbc":
        return {
            "sec": seconds,
            "timeMode": "elapsed",
            "ratio": 0,
            # Cbc takes a seed of 0 to mean the time of day.
            "randomCbcSeed": settings.seed % (2**31 - 1) + 1,
            # Cbc's preprocessing loses the optimum of some models with three variables.
            "preprocess": "on" if presolves(settings, default=False) else "off",
        }
    if settings.backend == "glpk":
        # GLPK takes whole seconds only.
        return {"tmlim": math.ceil(seconds - 0.5) or 1, "seed": settings.seed}
    return {"TimeLimit": seconds, "MIPGap": 0, "Seed": settings.seed % 2_000_000_000}


def _run(concrete: Any, backend: str, options: dict[str, Any]) -> Any:
    if backend != "gurobi":
        return pyo.SolverFactory(backend).solve(concrete, load_solutions=False, options=options)
    from quboard.engines.gurobi_licence import licensed, require_licence

    require_licence()
    with licensed():
        solver = pyo.SolverFactory("gurobi_direct")
        return solver.solve(concrete, load_solutions=False, options=options)


def _optimise(
    concrete: Any, model: Model, settings: Settings
) -> tuple[str, Array | None, float | None]:
    try:
        results = _run(concrete, settings.backend, _options(model, settings))
    except subprocess.TimeoutExpired:
        return "time_limit", None, None
    condition = results.solver.termination_condition
    ending = _ENDINGS.get(condition, str(condition))
    if ending not in ("optimal", "time_limit", "target") or not len(results.solution):
        return ending, None, None
    # Pyomo will not load from a run marked as aborted, which is how a time limit is marked.
    results.solver.status = pyo.SolverStatus.ok
    results.solution(0).status = SolutionStatus.feasible
    concrete.solutions.load_from(results)
    # A variable that is in no row and not in the objective never reaches the solver.
    values = np.array([x.value for x in concrete.x.values()], float)
    unused = np.clip(0, model.variables.lower, model.variables.upper)
    values = np.where(np.isnan(values), unused, values)
    # At a time limit Cbc hands back the relaxation, which is not a claim of any kind.
    usable = ending == "optimal" or model.admits(model.variables.rounded(values))
    return ending, values if usable else None, None
