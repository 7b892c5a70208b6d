"""The Model that a PuLP problem holds."""

from __future__ import annotations

import warnings
from typing import Any

from quboard.core.model import Model
from quboard.errors import InputError
from quboard.formats.assembly import Assembly, exact_constant

_PLACEHOLDER = "__dummy"
"""The variable that PuLP puts in an empty objective when it solves or writes a problem."""


def model_of_pulp(problem: Any) -> Model:
    import pulp

    if _has_sos(problem):
        raise InputError(f"{problem.name} has an SOS constraint. Write it with binaries.")
    assembly = Assembly()
    position = {
        variable.name: assembly.add_variable(
            variable.name,
            variable.lowBound,
            variable.upBound,
            integer=variable.cat == pulp.LpInteger,
        )
        for variable in pulp_variables(problem)
    }

    def terms(expression: Any) -> list[tuple[int, float]]:
        return [(position[v.name], c) for v, c in expression.items() if v.name != _PLACEHOLDER]

    for name, row in _named_constraints(problem):
        lower = None if row.sense == pulp.LpConstraintLE else 0
        upper = None if row.sense == pulp.LpConstraintGE else 0
        constant = exact_constant(f"Constraint {name}", row.constant)
        assembly.add_constraint(name, terms(row), lower, upper, constant)
    if problem.objective is None:
        return assembly.model()
    return assembly.model(
        terms(problem.objective),
        constant=exact_constant("The objective", problem.objective.constant),
        maximise=problem.sense == pulp.LpMaximize,
    )


def _has_sos(problem: Any) -> bool:
    """PuLP 4 has a method for this, and earlier versions two dicts."""
    return bool(problem.has_sos() if hasattr(problem, "has_sos") else problem.sos1 or problem.sos2)


def _named_constraints(problem: Any) -> list[tuple[str, Any]]:
    """The constraints under PuLP's names. It numbers only those that were given none."""
    if not hasattr(problem.constraints, "items"):
        return [(row.name, row) for row in problem.constraints()]
    # Before PuLP 4 only this dict has those numbers, and PuLP 3.3 warns of its use.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return list(problem.constraints.items())


def pulp_variables(problem: Any) -> list[Any]:
    """The user's own variables."""
    return [variable for variable in problem.variables() if variable.name != _PLACEHOLDER]
