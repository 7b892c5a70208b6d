"""The enumeration's cases as Models, and every exact solver behind solve_exactly."""

import importlib
from fractions import Fraction

import numpy as np
from quboard.core.model import Family, Model, Objective, Rows, Variables
from quboard.core.solver import Settings
from quboard.engines.milp import TAKES
from quboard.runs.exact import solve_exactly
from scipy import sparse
from support import need

ENGINES = {
    "highs": ("highs", "highs"),
    "pyomo-highs": ("pyomo_milp", "highs"),
    "pyomo-cbc": ("pyomo_milp", "cbc"),
    "pyomo-glpk": ("pyomo_milp", "glpk"),
    "pyomo-gurobi": ("pyomo_milp", "gurobi"),
    "scip": ("scip", "scip"),
    "cp-sat": ("cp_sat", "cp-sat"),
}


def engine_of(solver):
    """A solver's module and backend. The test is skipped if the solver is not installed."""
    need(solver)
    module, backend = ENGINES[solver]
    return importlib.import_module(f"quboard.engines.{module}"), backend


def solved_by(solver, model, **settings):
    engine, backend = engine_of(solver)
    return solve_exactly(engine.solve, TAKES[backend], model, Settings(backend=backend, **settings))


def _floats(numbers, missing):
    return np.array([missing if number is None else float(number) for number in numbers])


def model_of(case):
    size = len(case.bounds)
    variables = Variables.of(
        [f"x{k}" for k in range(size)],
        _floats([lower for lower, _ in case.bounds], -np.inf),
        _floats([upper for _, upper in case.bounds], np.inf),
        np.arange(size) < size - case.continuous,
    )
    matrix = np.array([row for row, _, _ in case.rows], float).reshape(len(case.rows), size)
    rows = Rows(
        Family("row", (len(matrix),)),
        sparse.csr_array(matrix),
        _floats([lower for _, lower, _ in case.rows], -np.inf),
        _floats([upper for _, _, upper in case.rows], np.inf),
    )
    first, second = np.array(list(case.products), int).reshape(-1, 2).T
    objective = Objective.of(
        np.array(case.costs, float),
        (first, second, np.array(list(case.products.values()), float)),
        constant=Fraction(case.constant),
        maximise=case.maximise,
    )
    return Model.of(variables, [rows], objective)


def fault(case, outcome, optimum):
    """What is wrong with an outcome, or None. An honest lack of a verdict is not wrong."""
    if optimum is None:
        return None if outcome.status in ("infeasible", "unknown") else f"{outcome.status} falsely"
    if outcome.status in ("infeasible", "unbounded"):
        return f"{outcome.status} falsely"
    sign, allowed = -1 if case.maximise else 1, 0
    if outcome.point is not None:
        point = [Fraction(x) for x in outcome.point.tolist()]
        if case.continuous:
            terms = [abs(cost * x) for cost, x in zip(case.costs, point, strict=True)]
            allowed = max(*terms, abs(optimum), min(abs(c) for c in case.costs if c)) / 100_000
        elif not case.admits(point):
            return "an invalid point"
        if outcome.status == "solved" and abs(case.value(point) - optimum) > allowed:
            return f"solved at {float(case.value(point))}, not {float(optimum)}"
    if outcome.bound is not None and sign * (outcome.bound - float(optimum)) > allowed:
        return f"the bound {outcome.bound} passes {float(optimum)}"
    return None
