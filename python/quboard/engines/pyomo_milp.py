"""A Model solved through Pyomo, by HiGHS, Cbc, GLPK or Gurobi."""

from __future__ import annotations

import math
import subprocess
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.opt import SolutionStatus, TerminationCondition

from quboard.engines.base import Clock, Outcome, Settings
from quboard.engines.milp import GUROBI_LICENCE, conclude, highs_options
from quboard.errors import SolverUnavailable
from quboard.formats.pyomo_model import from_pyomo, to_pyomo
from quboard.model import Array, Model

_ENDINGS = {
    TerminationCondition.optimal: "optimal",
    TerminationCondition.infeasible: "infeasible",
    TerminationCondition.infeasibleOrUnbounded: "infeasible",
    TerminationCondition.maxTimeLimit: "time_limit",
    TerminationCondition.intermediateNonInteger: "time_limit",
    # GLPK's word for a point found before its limit.
    TerminationCondition.feasible: "time_limit",
}


def _options(model: Model, settings: Settings, seconds: float) -> dict[str, Any]:
    # Cbc takes a seed of 0 to mean the time of day, and GLPK takes whole seconds only.
    cbc_seed = settings.seed % (2**31 - 1) + 1
    return {
        "highs": {**highs_options(model, settings), "time_limit": seconds},
        "cbc": {"sec": seconds, "timeMode": "elapsed", "ratio": 0, "randomCbcSeed": cbc_seed},
        "glpk": {"tmlim": math.ceil(seconds - 0.5) or 1, "seed": settings.seed},
        "gurobi": {"TimeLimit": seconds, "MIPGap": 0, "Seed": settings.seed % 2_000_000_000},
    }[settings.backend]


def solve(model: Model, settings: Settings) -> Outcome:
    clock = Clock(settings.time_limit)
    concrete = to_pyomo(model)
    build_seconds = clock.spent
    ending, values = (
        _optimise(concrete, model, settings, clock) if clock.left else ("time_limit", None)
    )
    solve_seconds = clock.spent - build_seconds
    built = from_pyomo(concrete) if settings.read_back else None
    return conclude(ending, values, build_seconds, solve_seconds, built)


def _optimise(
    concrete: Any, model: Model, settings: Settings, clock: Clock
) -> tuple[str, Array | None]:
    name = "gurobi_direct" if settings.backend == "gurobi" else settings.backend
    options = _options(model, settings, clock.left)
    try:
        results = pyo.SolverFactory(name).solve(concrete, load_solutions=False, options=options)
    except subprocess.TimeoutExpired:
        return "time_limit", None
    except Exception as error:
        if getattr(error, "errno", None) == 10010:
            raise SolverUnavailable(GUROBI_LICENCE) from None
        raise
    condition = results.solver.termination_condition
    ending = _ENDINGS.get(condition, str(condition))
    if ending not in ("optimal", "time_limit") or not len(results.solution):
        return ending, None
    # Pyomo will not load from a run marked as aborted, which is how a time limit is marked.
    results.solver.status = pyo.SolverStatus.ok
    results.solution(0).status = SolutionStatus.feasible
    concrete.solutions.load_from(results)
    # A variable that is in no row and not in the objective never reaches the solver.
    values = np.array([x.lb if x.value is None else x.value for x in concrete.x.values()], float)
    # At a time limit Cbc hands back the relaxation, which is not a claim of any kind.
    usable = ending == "optimal" or model.admits(np.rint(values))
    return ending, values if usable else None
