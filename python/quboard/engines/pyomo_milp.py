"""A Model solved through Pyomo, by HiGHS, Cbc, GLPK or Gurobi."""

from __future__ import annotations

import math
import re
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.errors import ApplicationError
from pyomo.common.log import LoggingIntercept
from pyomo.opt import SolutionStatus, TerminationCondition

from quboard.core.clock import Clock
from quboard.core.kinds import Constraints, Indicators, OrderedSets, SemiContinuous
from quboard.core.model import Array, Model
from quboard.core.solver import Outcome, Settings
from quboard.engines.highs_threads import use_threads
from quboard.engines.milp import (
    Options,
    Reporter,
    cbc_options,
    conclude,
    finite,
    highs_options,
    native_options,
    presolves,
    require_linear,
)
from quboard.errors import SolverError, one_line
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
    TerminationCondition.maxIterations: "option",
    TerminationCondition.maxEvaluations: "option",
    # What Pyomo makes of a solver's numerical trouble.
    TerminationCondition.error: "precision",
    TerminationCondition.other: "precision",
    TerminationCondition.unknown: "precision",
}
_CBC_BOUND = re.compile(r"^Lower bound: +(-?[\d.]+)$", re.MULTILINE)
_GLPK_BOUND = re.compile(r"^\+.* [<>]= +(-?\d\.\d+e[+-]\d+)", re.MULTILINE)


@dataclass(frozen=True)
class _Reply:
    ending: str
    values: Array | None = None
    bound: float | None = None


def solve(model: Model, settings: Settings) -> Outcome:
    """Solve a model as it is, with the solver that ``settings.backend`` names."""
    if settings.backend != "gurobi":
        require_linear(model)
    clock = Clock(settings.time_limit)
    concrete = to_pyomo(replace(model, others=tuple(filter(_is_for_pyomo, model.others))))
    build_seconds = clock.spent
    reply = _Reply("time_limit")
    if clock.left:
        reply = _optimise(concrete, model, settings.within(clock))
    solve_seconds = clock.spent - build_seconds
    built = model_of_pyomo(concrete) if settings.read_back else None
    return conclude(
        reply.ending, reply.values, build_seconds, solve_seconds, built, bound=reply.bound
    )


def _is_for_pyomo(group: Constraints) -> bool:
    """Whether Pyomo states it. It has no indicators, and takes no quadratic range to Gurobi."""
    return isinstance(group, OrderedSets)


def _optimise(concrete: Any, model: Model, settings: Settings) -> _Reply:
    backend = {"highs": _highs, "cbc": _cbc, "glpk": _glpk, "gurobi": _gurobi}[settings.backend]
    try:
        # Pyomo would print a solver's whole log beside the error that it raises.
        with LoggingIntercept(module="pyomo"):
            return backend(concrete, model, settings)
    except subprocess.TimeoutExpired:
        return _Reply("time_limit")
    except ApplicationError as error:
        raise SolverError(f"failed: {one_line(error).rstrip('.')}. Try another solver.") from None


def _set_values(concrete: Any, start: Array) -> None:
    for variable, value in zip(concrete.x.values(), start.tolist(), strict=False):
        variable.set_value(value, skip_validation=True)


def _highs(concrete: Any, model: Model, settings: Settings) -> _Reply:
    use_threads(settings.threads)
    options = {"time_limit": settings.time_limit, **highs_options(model, settings)}
    solver = pyo.SolverFactory("highs")
    # Pyomo 6.10 has no such setting.
    if settings.start is not None and "warmstart_discrete_vars" in solver.config:
        _set_values(concrete, settings.start)
        solver.config.warmstart_discrete_vars = True
    results = solver.solve(concrete, load_solutions=False, options=options, tee=settings.log)
    return _reply(concrete, model, results)


def _cbc(concrete: Any, model: Model, settings: Settings) -> _Reply:
    # It gets no start: from one, Cbc 2.10 can call a poor point the maximum.
    # Cbc's preprocessing loses the optimum of some models with three variables.
    if presolves(settings, default=False):
        return _run_cbc(concrete, model, settings, preprocess="on")
    clock = Clock(settings.time_limit)
    try:
        return _run_cbc(concrete, model, settings, preprocess="off")
    except ApplicationError:
        # Without preprocessing, Cbc 2.10 crashes once its bounds have shown a model infeasible.
        reply = _run_cbc(concrete, model, settings.within(clock), preprocess="on")
    return reply if reply.values is None else _Reply("precision", reply.values)


def _run_cbc(concrete: Any, model: Model, settings: Settings, preprocess: str) -> _Reply:
    options = {
        "sec": settings.time_limit,
        "timeMode": "elapsed",
        # Cbc takes a seed of 0 to mean the time of day.
        "randomCbcSeed": settings.seed % (2**31 - 1) + 1,
        "preprocess": preprocess,
    }
    if settings.threads is not None and settings.threads > 1:
        options["threads"] = settings.threads
    results, said = _run_program("cbc", concrete, {**options, **cbc_options(settings)}, settings)
    reply = _reply(concrete, model, results)
    if reply.ending == "optimal" and ("within gap" in said or "Exiting as integer gap" in said):
        bounds = _CBC_BOUND.findall(said)
        reply = _Reply("gap", reply.values, float(bounds[-1]) if bounds else None)
    elif reply.ending == "optimal":
        return replace(reply, bound=None)
    if reply.bound is None or model.objective.maximise:
        # The sign of a maximum's bound differs between Cbc's versions.
        return replace(reply, bound=None)
    # The bound comes from Cbc's log, which rounds it.
    return replace(reply, bound=reply.bound - 1e-3 - 1e-7 * abs(reply.bound))


def _glpk(concrete: Any, model: Model, settings: Settings) -> _Reply:
    # GLPK takes whole seconds only.
    options: dict[str, Any] = {
        "tmlim": math.ceil(settings.time_limit - 0.5) or 1,
        "seed": settings.seed,
    }
    for name, value in {"mipgap": settings.gap, **native_options(settings)}.items():
        if value is not False:
            # Pyomo takes None for a switch.
            options[name] = None if value is True else value
    results, said = _run_program("glpk", concrete, options, settings)
    if "LP HAS NO PRIMAL FEASIBLE SOLUTION" in said:
        # Pyomo does not know this wording, which GLPK uses for a model without integers.
        return _Reply("infeasible")
    reply, bounds = _reply(concrete, model, results), _GLPK_BOUND.findall(said)
    ending = "gap" if "MIP GAP TOLERANCE REACHED" in said else reply.ending
    bound = float(bounds[-1]) if bounds and ending != "optimal" else None
    return _Reply(ending, reply.values, bound)


def _run_program(
    name: str, concrete: Any, options: dict[str, Any], settings: Settings
) -> tuple[Any, str]:
    """The results of a solver that is a program of its own, and its log."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        results = pyo.SolverFactory(name).solve(
            concrete, load_solutions=False, options=options, logfile=str(log), tee=settings.log
        )
        return results, log.read_text(errors="replace")


def _gurobi(concrete: Any, model: Model, settings: Settings) -> _Reply:
    from quboard.engines.gurobi_licence import licensed, require_licence

    options = {
        "TimeLimit": settings.time_limit,
        "MIPGap": settings.gap,
        "Seed": settings.seed % 2_000_000_000,
        "Threads": settings.threads or 0,
        "Presolve": -1 if presolves(settings, default=True) else 0,
    }
    if settings.target is not None:
        options["BestObjStop"] = settings.target
    if settings.start is not None:
        _set_values(concrete, settings.start)
    require_licence()
    with licensed(), pyo.SolverFactory("gurobi_persistent") as solver:
        solver.set_instance(concrete)
        _add_to_gurobi(solver, concrete, model)
        reporter = Reporter(model, settings)
        if reporter.wanted:
            solver.set_callback(_gurobi_callback(reporter))
        warmstart = settings.start is not None
        options.update(native_options(settings))
        results = solver.solve(
            load_solutions=False, options=options, warmstart=warmstart, tee=settings.log
        )
        if not solver.get_model_attr("SolCount"):
            return _reply(concrete, model, results)
        # Pyomo's results lack the variables that only the added constraints have.
        values = np.array([solver.get_var_attr(each, "X") for each in concrete.x.values()])
    return _reply(concrete, model, results, values)


def _add_to_gurobi(solver: Any, concrete: Any, model: Model) -> None:
    """Add the constraints that Pyomo has not stated, to the model that it has built in Gurobi."""
    from gurobipy import GRB, quicksum

    built = solver._solver_model
    x = [solver._pyomo_var_to_solver_var_map[each] for each in concrete.x.values()]
    groups: Any = [group for group in model.others if not _is_for_pyomo(group)]
    for group, k in ((each, k) for each in groups for k in range(len(each))):
        lower, upper = float(group.lower[k]), float(group.upper[k])
        total = quicksum(a * math.prod(x[j] for j in factors) for a, factors in group.terms.row(k))
        if isinstance(group, SemiContinuous):
            is_whole = model.variables.integer[group.terms.factors[k]]
            semi = built.addVar(lower, upper, vtype=GRB.SEMIINT if is_whole else GRB.SEMICONT)
            built.addConstr(total == semi)
            continue
        sides = [(GRB.EQUAL, lower)] if lower == upper else [(">", lower), ("<", upper)]
        for sense, limit in (side for side in sides if math.isfinite(side[1])):
            if isinstance(group, Indicators):
                switch, when = x[group.switch[k]], bool(group.when[k])
                built.addGenConstrIndicator(switch, when, total, sense, limit)
            else:
                built.addQConstr(total, sense, limit)


def _gurobi_callback(reporter: Reporter) -> Any:
    from gurobipy import GRB

    def on_event(concrete: Any, solver: Any, where: int) -> None:
        if where == GRB.Callback.MIPSOL:
            x = list(concrete.x.values())
            solver.cbGetSolution(x)
            values = np.array([variable.value for variable in x], float)
            reporter.point(values, solver.cbGet(GRB.Callback.MIPSOL_OBJ), None)
        elif where == GRB.Callback.MIP:
            reporter.bound(solver.cbGet(GRB.Callback.MIP_OBJBND))

    return on_event


def _reply(concrete: Any, model: Model, results: Any, values: Array | None = None) -> _Reply:
    condition = results.solver.termination_condition
    ending = _ENDINGS.get(condition, str(condition))
    if ending not in ("optimal", "time_limit", "target", "option"):
        return _Reply(ending)
    problem = results.problem
    bound = finite(problem.upper_bound if model.objective.maximise else problem.lower_bound)
    if not len(results.solution):
        return _Reply("precision" if ending == "optimal" else ending, bound=bound)
    values = _loaded_values(concrete, model, results) if values is None else values
    # At a time limit Cbc hands back the relaxation, which is not a claim of any kind.
    usable = ending == "optimal" or model.admits(model.variables.rounded(values))
    return _Reply(ending, values if usable else None, bound)


def _loaded_values(concrete: Any, model: Model, results: Any) -> Array:
    # Pyomo will not load from a run marked as aborted, which is how a time limit is marked.
    results.solver.status = pyo.SolverStatus.ok
    results.solution(0).status = SolutionStatus.feasible
    concrete.solutions.load_from(results)
    values = np.array([x.value for x in concrete.x.values()], float)
    # A variable that is in no row and not in the objective never reaches the solver.
    unused = np.clip(0, model.variables.lower, model.variables.upper)
    return np.where(np.isnan(values), unused, values)
