"""The Model that a dimod quadratic model or constrained quadratic model holds."""

from __future__ import annotations

from typing import Any

import dimod
import numpy as np

from quboard.core.model import Array, Model
from quboard.errors import InputError
from quboard.formats.assembly import Assembly, exact_constant


def model_of_dimod(given: Any) -> tuple[Model, Array]:
    """The model, in which a spin is an integer from -1 to 1, and which variables are spins."""
    if isinstance(given, dimod.BinaryQuadraticModel):
        given = dimod.QuadraticModel.from_bqm(given)
    constrained = isinstance(given, dimod.ConstrainedQuadraticModel)
    goal = given.objective if constrained else given
    assembly = Assembly()
    position = {label: _declare(assembly, given, label) for label in given.variables}
    constraints = given.constraints if constrained else {}
    for label, row in constraints.items():
        _require_hard_and_linear(label, row)
        bound, sense = float(row.rhs), row.sense.value
        assembly.add_constraint(
            str(label),
            [(position[variable], bias) for variable, bias in row.lhs.iter_linear()],
            None if sense == "<=" else bound,
            None if sense == ">=" else bound,
            exact_constant(f"Constraint {label}", row.lhs.offset),
        )
    model = assembly.model(
        [(position[variable], bias) for variable, bias in goal.iter_linear()],
        [(position[u], position[v], bias) for u, v, bias in goal.iter_quadratic()],
        constant=exact_constant("The objective", goal.offset),
    )
    return model, np.array([given.vartype(label) is dimod.SPIN for label in position], bool)


def _declare(assembly: Assembly, given: Any, label: Any) -> int:
    lower, upper = float(given.lower_bound(label)), float(given.upper_bound(label))
    integer = given.vartype(label) is not dimod.REAL
    # dimod has no infinite bound, and gives its type's widest in its place.
    widest = dimod.vartype_info(given.vartype(label)).max
    if widest > 1:
        lower = -np.inf if lower <= -widest else lower
        upper = np.inf if upper >= widest else upper
    return assembly.add_variable(label, lower, upper, integer=integer)


def _require_hard_and_linear(label: Any, row: Any) -> None:
    if row.lhs.is_soft():
        raise InputError(f"Constraint {label} is soft. Quboard takes hard constraints only.")
    for first, second, bias in row.lhs.iter_quadratic():
        if bias:
            raise InputError(
                f"Constraint {label} has the quadratic term {first}*{second}. "
                "Quboard takes products in the objective only."
            )
