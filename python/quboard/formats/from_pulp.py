"""The Model that a PuLP problem holds."""

from __future__ import annotations

from typing import Any

from quboard.core.model import Model
from quboard.errors import InputError
from quboard.formats.assembly import Assembly, exact_constant

_PLACEHOLDER = "__dummy"
"""The variable that PuLP puts in an empty objective when it solves or writes a problem."""


def model_of_pulp(problem: Any) -> Model:
    import pulp

    if problem.sos1 or problem.sos2:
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

    # PuLP 4 lists its constraints by a call, and earlier versions keep them in a dict.
    listed = (
        problem.constraints() if callable(problem.constraints) else problem.constraints.values()
    )
    for number, row in enumerate(listed, 1):
        name = row.name or f"_C{number}"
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


def pulp_variables(problem: Any) -> list[Any]:
    """The user's own variables."""
    return [variable for variable in problem.variables() if variable.name != _PLACEHOLDER]
