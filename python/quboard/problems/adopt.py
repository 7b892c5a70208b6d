"""Take a Pyomo model or a dimod CQM as a problem."""

from __future__ import annotations

import math
from typing import Any

from quboard.errors import InputError
from quboard.problems.base import Problem
from quboard.problems.integers import rational
from quboard.problems.own import Constraint, OwnModel, domain

_LINEAR_ONLY = "Quboard takes linear models only."


def as_problem(given: Any) -> Problem:
    """A Quboard problem, a linear Pyomo model or a dimod CQM, as a Problem."""
    if isinstance(given, Problem):
        return given
    bases = {base.__name__ for base in type(given).__mro__}
    if "BlockData" in bases:
        return _from_pyomo(given)
    if "ConstrainedQuadraticModel" in bases:
        return _from_cqm(given)
    raise InputError(
        f"Cannot take a {type(given).__name__} as a problem. Give Queens(n), Magic(n), "
        "read(kind, path), a Pyomo model or a dimod CQM."
    )


def _from_pyomo(block: Any) -> OwnModel:
    import pyomo.environ as pyo
    from pyomo.repn import generate_standard_repn

    if not block.is_constructed():
        raise InputError("The Pyomo model is abstract. Give the result of its create_instance().")
    harmless = {pyo.Set, pyo.SetOf, pyo.RangeSet, pyo.Param, pyo.Expression, pyo.Suffix, pyo.Block}
    understood = harmless | {
        pyo.Var,
        pyo.Constraint,
        pyo.Objective,
        pyo.BuildAction,
        pyo.BuildCheck,
    }
    for component in block.component_objects(active=True):
        if component.ctype not in understood:
            raise InputError(f"{component.name} is a {component.ctype.__name__}. {_LINEAR_ONLY}")

    domains: dict[str, int] = {}

    def declare(variable: Any) -> str:
        if variable.name not in domains:
            bounds = (variable.value,) * 2 if variable.fixed else variable.bounds
            domains[variable.name] = domain(variable.name, variable.is_integer(), *_open(*bounds))
        return str(variable.name)

    def linear(where: str, expression: Any) -> tuple[dict[str, float], float]:
        form = generate_standard_repn(expression, quadratic=False)
        if not form.is_linear():
            raise InputError(f"{where} has a quadratic or nonlinear term. {_LINEAR_ONLY}")
        terms = zip(map(declare, form.linear_vars), map(float, form.linear_coefs), strict=True)
        return dict(terms), float(form.constant)

    for variable in block.component_data_objects(pyo.Var, active=True):
        declare(variable)
    constraints = []
    for row in block.component_data_objects(pyo.Constraint, active=True):
        terms, constant = linear(f"Constraint {row.name}", row.body)
        constraints.append(Constraint(row.name, terms, *_open(row.lb, row.ub, constant)))
    goals = list(block.component_data_objects(pyo.Objective, active=True))
    if len(goals) > 1:
        raise InputError(f"The model has {len(goals)} active objectives. Deactivate all but one.")
    costs, constant = linear("The objective", goals[0].expr) if goals else ({}, 0.0)
    maximise = bool(goals) and goals[0].sense == pyo.maximize
    return OwnModel(block.name, domains, constraints, costs, constant, maximise)


def _open(lower: float | None, upper: float | None, constant: float = 0) -> tuple[float, float]:
    """Bounds with None as infinity, less a constant. In floats, 1000.3 - 1000.1 is below 0.2."""

    def shifted(bound: float) -> float:
        exact = math.isfinite(bound) and math.isfinite(constant)
        return float(rational(bound) - rational(constant)) if exact else bound - constant

    return shifted(-math.inf if lower is None else lower), shifted(
        math.inf if upper is None else upper
    )


def _from_cqm(cqm: Any) -> OwnModel:
    def linear(where: str, expression: Any) -> dict[str, float]:
        for first, second, bias in expression.iter_quadratic():
            if bias:
                raise InputError(f"{where} has the quadratic term {first}*{second}. {_LINEAR_ONLY}")
        return {str(variable): float(bias) for variable, bias in expression.iter_linear()}

    domains = {
        str(v): domain(
            str(v), cqm.vartype(v).name != "REAL", cqm.lower_bound(v), cqm.upper_bound(v)
        )
        for v in cqm.variables
    }
    if len(domains) < len(cqm.variables):
        raise InputError("Two of the CQM's variables have labels that print alike. Relabel one.")
    constraints = []
    for label, row in cqm.constraints.items():
        if row.lhs.is_soft():
            raise InputError(f"Constraint {label} is soft. Quboard takes hard constraints only.")
        bound, sense = float(row.rhs), row.sense.value
        lower, upper = _open(
            None if sense == "<=" else bound, None if sense == ">=" else bound, row.lhs.offset
        )
        constraints.append(
            Constraint(str(label), linear(f"Constraint {label}", row.lhs), lower, upper)
        )
    costs = linear("The objective", cqm.objective)
    return OwnModel("cqm", domains, constraints, costs, float(cqm.objective.offset))
