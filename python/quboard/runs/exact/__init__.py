"""Verdicts that hold for a model's own numbers, from solvers that work in floats.

The solver gets narrow rows (``transforms.narrow``) and a scaled objective (``goals``). Each of its
points is checked against the model as written (``record``), and its claim is held against that
point (``branching``). A wide objective is then confirmed in exact digits (``optimum``).
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from quboard.core.model import Model, Objective
from quboard.core.solver import OUT_OF_TIME, ModelSolver, Outcome, Settings, Takes, ignore
from quboard.errors import InputError, printable
from quboard.runs.exact.optimum import find_optimum, is_plainly_infeasible
from quboard.runs.exact.rays import has_unbounded_product, may_be_unbounded, ray_model
from quboard.runs.exact.record import Engine, Record
from quboard.transforms.bounds import tightened

_SHARE_FOR_RAYS = 0.25
"""The share of the time limit that the search for a ray may take."""

_IMPRECISE = (
    "The solver's arithmetic cannot carry a proof for this model's numbers. "
    "Give the variables narrower bounds, or try another solver."
)
_UNBOUNDED = "The model has a solution, and its objective can be improved without end."


def solve_exactly(solve: ModelSolver, takes: Takes, model: Model, settings: Settings) -> Outcome:
    """Solve any model with a MILP solver, claiming no more than the solver's arithmetic proves.

    A point that is returned or reported is one that the model admits. ``value`` and ``bound``
    have the model's sense and constant.

    Args:
        solve: The solver's function, which takes a model as it is.
        takes: What that function can be given.
        model: The model as written.
        settings: The time limit, which covers every call of the solver, and the other settings.

    Raises:
        InputError: The model has products or continuous variables that the solver cannot take.
        SolverError: The solver failed, or gave a point that no tolerance explains.
    """
    engine = Engine(solve, settings)
    solvable = _with_constants_as_integers(model)
    if not takes.continuous:
        _require_integers(solvable)
    outcome = _decide(engine, takes, solvable, settings)
    as_it_is = takes.products or not model.objective.is_quadratic
    built_as_written = "built" in engine.facts and solvable is model
    if settings.read_back and not built_as_written and as_it_is and model.matrix.nnz:
        engine.solve(model, time_limit=0.0, read_back=True)
    if outcome.point is not None and solvable is not model:
        outcome = replace(outcome, point=model.variables.rounded(outcome.point))
    return replace(outcome, **engine.facts)


def _with_constants_as_integers(model: Model) -> Model:
    """A continuous variable that is fixed at a whole number has no tolerance, like an integer."""
    variables = model.variables
    constants = ~variables.integer & variables.fixed & (variables.lower == np.rint(variables.lower))
    if not constants.any():
        return model
    return replace(model, variables=replace(variables, integer=variables.integer | constants))


def _require_integers(model: Model) -> None:
    if not model.variables.integer.all():
        name = printable(model.variables.names()[int(np.argmin(model.variables.integer))])
        raise InputError(
            f"The variable {name} is continuous, and this solver takes only integers. "
            "Use highs, scip, or one of the pyomo and jump solvers."
        )


def _decide(engine: Engine, takes: Takes, model: Model, settings: Settings) -> Outcome:
    if may_be_unbounded(model):
        model = _with_missing_bounds(model)
    if is_plainly_infeasible(model):
        return Outcome("infeasible")
    record = Record(model, settings)
    if settings.start is not None and len(settings.start) == len(model.variables):
        record.offer(settings.start)

    if may_be_unbounded(model) and _has_ray(engine, takes, model):
        return _if_feasible(engine, takes, model, Outcome("unbounded", detail=_UNBOUNDED))
    if not model.matrix.nnz and not model.objective.is_quadratic and not may_be_unbounded(model):
        return _best_corner(record)

    ending = find_optimum(engine, takes, record)
    if ending == "optimal":
        return record.solved()
    if ending == "infeasible" and not may_be_unbounded(model):
        return Outcome("infeasible")
    if ending in ("infeasible", "unbounded"):
        return _after_no_optimum(engine, takes, record, ending == "unbounded")
    if ending == "precision":
        return record.unproved("precision", _IMPRECISE)
    return record.unproved("target" if ending == "target" else "time_limit")


def _with_missing_bounds(model: Model) -> Model:
    """The model with the bounds that its rows imply for integers, where those had none."""
    variables, implied = model.variables, tightened(model).variables
    lower = np.where(variables.integer & np.isinf(variables.lower), implied.lower, variables.lower)
    upper = np.where(variables.integer & np.isinf(variables.upper), implied.upper, variables.upper)
    return replace(model, variables=replace(variables, lower=lower, upper=upper))


def _best_corner(record: Record) -> Outcome:
    """The optimum of a linear model without rows."""
    variables, objective = record.model.variables, record.model.objective
    costs = objective.sign * objective.linear
    wanted = np.where(costs > 0, -np.inf, np.where(costs < 0, np.inf, 0))
    if record.offer(np.clip(wanted, variables.lower, variables.upper)):
        return record.solved()
    return record.unproved("precision", _IMPRECISE)


def _has_ray(engine: Engine, takes: Takes, model: Model) -> bool:
    settings = _for_any_point(engine, _SHARE_FOR_RAYS)
    outcome = _decide(Engine(engine.solve_with, settings), takes, ray_model(model), settings)
    return outcome.status == "solved"


def _if_feasible(engine: Engine, takes: Takes, model: Model, verdict: Outcome) -> Outcome:
    """The verdict if the model has any point, and otherwise what the search for one ends in."""
    found = _any_point(engine, takes, model)
    return verdict if found.status == "solved" else replace(found, bound=None)


def _any_point(engine: Engine, takes: Takes, model: Model) -> Outcome:
    if not engine.clock.left:
        return OUT_OF_TIME
    indifferent = replace(model, objective=Objective.of(np.zeros(len(model.variables))))
    settings = _for_any_point(engine, 1.0)
    return _decide(Engine(engine.solve_with, settings), takes, indifferent, settings)


def _for_any_point(engine: Engine, share: float) -> Settings:
    settings = replace(engine.settings, start=None, target=None, report=ignore, read_back=False)
    return replace(settings, time_limit=share * engine.clock.left)


def _after_no_optimum(engine: Engine, takes: Takes, record: Record, unbounded: bool) -> Outcome:
    """Solvers say "infeasible" and "unbounded" for each other. Without costs, they cannot."""
    if not record.model.optimises:
        return Outcome("infeasible")
    found = _any_point(engine, takes, record.model)
    if found.point is not None:
        record.offer(found.point)
    if record.point is None:
        return replace(found, bound=None)
    if unbounded and has_unbounded_product(record.model):
        return Outcome("unbounded", detail=_UNBOUNDED)
    record.bound = -np.inf
    return record.unproved("precision", _IMPRECISE)
