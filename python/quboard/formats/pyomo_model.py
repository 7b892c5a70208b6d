"""A Model as a Pyomo ConcreteModel."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression

from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.solver import Takes

TAKES = Takes(products=True)


def to_pyomo(model: Model) -> Any:
    """The model with one indexed Var, ``x``, one indexed Constraint a group, and ``objective``.

    Rows that have names of their own are all in the Constraint ``rows``.
    """
    concrete = pyo.ConcreteModel("quboard")
    concrete.x = pyo.Var(_index(model.variables.family), domain=pyo.Binary)
    x = list(concrete.x.values())
    _set_domains(x, model.variables)
    first_row = 0
    for group in model.groups:
        index = _index(group)
        constraint = pyo.Constraint(index)
        name = group.name if group.members is None else "rows"
        while hasattr(concrete, name) or name == "objective":
            name += "_"
        concrete.add_component(name, constraint)
        for row, key in enumerate(index, first_row):
            lower, upper = float(model.lower[row]), float(model.upper[row])
            body = _linear(x, *model.row(row))
            if lower == upper:
                constraint[key] = body == lower
            elif math.isfinite(lower) or math.isfinite(upper):
                constraint[key] = (lower, body, upper)
        first_row += len(index)
    concrete.objective = pyo.Objective(
        expr=_expression(x, model.objective),
        sense=pyo.maximize if model.objective.maximise else pyo.minimize,
    )
    return concrete


def _index(family: Family) -> list[Any]:
    if family.members is not None:
        return list(family.members)
    return [index if len(index) > 1 else index[0] for index in family.indices()]


def _set_domains(x: list[Any], variables: Variables) -> None:
    binary = variables.binary
    for k in np.flatnonzero(~binary).tolist():
        x[k].domain = pyo.Integers if variables.integer[k] else pyo.Reals
    # Bounds, not fix(): Pyomo's writers reject a row that has only fixed variables.
    for k in np.flatnonzero(~binary | (variables.lower >= variables.upper)).tolist():
        x[k].bounds = float(variables.lower[k]), float(variables.upper[k])


def _linear(x: list[Any], variables: Array, coefficients: Array) -> Any:
    pairs = zip(variables.tolist(), coefficients.tolist(), strict=True)
    terms = [x[k] if c == 1 else MonomialTermExpression((c, x[k])) for k, c in pairs]
    # Pyomo refuses a row without a variable.
    return LinearExpression(terms or [MonomialTermExpression((0, first)) for first in x[:1]])


def _expression(x: list[Any], objective: Objective) -> Any:
    used = np.flatnonzero(objective.linear)
    expression = _linear(x, used, objective.linear[used]) + float(objective.constant)
    if not objective.is_quadratic:
        return expression
    products = objective.product_terms()
    return expression + pyo.quicksum(cost * x[i] * x[j] for i, j, cost in products)
