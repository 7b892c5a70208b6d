"""A Model as a Pyomo ConcreteModel, and back."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression

from quboard.model import FREE, Array, Family, Model
from quboard.problems.adopt import as_problem


def _index(family: Family) -> list[Any]:
    if family.labels is not None:
        return list(family.labels)
    return [index if len(index) > 1 else index[0] for index in family.indices()]


def to_pyomo(model: Model) -> Any:
    """The model with one indexed Var, ``x``, one indexed Constraint a group, and ``objective``."""
    concrete = pyo.ConcreteModel("quboard")
    concrete.x = pyo.Var(_index(model.variables), domain=pyo.Binary)
    x = list(concrete.x.values())
    for k in np.flatnonzero(model.fixed != FREE):
        # Bounds, not fix(): Pyomo's writers reject a row that has only fixed variables.
        x[k].bounds = int(model.fixed[k]), int(model.fixed[k])

    def linear(variables: Array, coefficients: Array) -> Any:
        pairs = zip(variables.tolist(), coefficients.tolist(), strict=True)
        terms = [x[k] if c == 1 else MonomialTermExpression((c, x[k])) for k, c in pairs]
        return LinearExpression(terms or [MonomialTermExpression((0, x[0]))])

    row = 0
    for group in model.groups:
        index = _index(group)
        constraint = pyo.Constraint(index)
        concrete.add_component(group.name if group.labels is None else "rows", constraint)
        for key in index:
            lower, upper = (float(b[row]) for b in (model.lower, model.upper))
            body = linear(*model.row(row))
            if lower == upper:
                constraint[key] = body == lower
            elif math.isfinite(lower) or math.isfinite(upper):
                constraint[key] = (lower, body, upper)
            row += 1
    used = np.flatnonzero(model.objective)
    concrete.objective = pyo.Objective(
        expr=linear(used, model.objective[used]) + model.constant,
        sense=pyo.maximize if model.maximise else pyo.minimize,
    )
    return concrete


def from_pyomo(concrete: Any) -> Model:
    """The Model that a Pyomo model really holds, read from Pyomo's own expressions."""
    return as_problem(concrete).model()
