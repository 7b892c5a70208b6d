"""A Model as a Pyomo ConcreteModel."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression

from quboard.core.kinds import (
    HIGHER_TERMS,
    POLYNOMIAL,
    QUADRATIC,
    SOS,
    OrderedSets,
    Polynomials,
    Terms,
)
from quboard.core.model import Array, Family, Model, Objective, Variables
from quboard.core.solver import Takes

TAKES = Takes(products=True, kinds=(QUADRATIC, POLYNOMIAL, HIGHER_TERMS, SOS))


def to_pyomo(model: Model) -> Any:
    """The model with one indexed Var, ``x``, one indexed Constraint a group, and ``objective``.

    Rows that have names of their own are all in the Constraint ``rows``.
    """
    concrete = pyo.ConcreteModel("quboard")
    concrete.x = pyo.Var(_index(model.variables.family), domain=pyo.Binary)
    x = list(concrete.x.values())
    _set_domains(x, model.variables)
    first_row, costs = 0, _expression(x, model.objective)
    for group in model.groups:
        rows = slice(first_row, first_row + len(group))
        bodies = (_linear(x, *model.row(row)) for row in range(rows.start, rows.stop))
        _add_rows(concrete, group, bodies, model.lower[rows], model.upper[rows])
        first_row = rows.stop
    for other in model.others:
        bodies = (_polynomial(x, other.terms, row) for row in range(len(other)))
        if isinstance(other, Polynomials):
            _add_rows(concrete, other.family, bodies, other.lower, other.upper)
        elif isinstance(other, OrderedSets):
            _add_sets(concrete, other, x)
        else:
            costs += pyo.quicksum(bodies)
    sense = pyo.maximize if model.objective.maximise else pyo.minimize
    concrete.objective = pyo.Objective(expr=costs, sense=sense)
    return concrete


def _add_component(concrete: Any, name: str, component: Any) -> Any:
    while hasattr(concrete, name) or name == "objective":
        name += "_"
    concrete.add_component(name, component)
    return component


def _add_rows(
    concrete: Any, group: Family, bodies: Iterable[Any], lower: Array, upper: Array
) -> None:
    index, name = _index(group), group.name if group.members is None else "rows"
    constraint = _add_component(concrete, name, pyo.Constraint(index))
    for key, body, least, most in zip(index, bodies, lower.tolist(), upper.tolist(), strict=True):
        if least == most:
            constraint[key] = body == least
        elif math.isfinite(least) or math.isfinite(most):
            constraint[key] = (least, body, most)


def _add_sets(concrete: Any, sets: OrderedSets, x: list[Any]) -> None:
    for order in np.unique(sets.order).tolist():
        chosen = sets.only(np.flatnonzero(sets.order == order))
        names = chosen.family.names()
        members = {
            name: [x[k] for _, (k,) in chosen.terms.row(row)] for row, name in enumerate(names)
        }

        def rule(_: Any, name: str, members: dict[str, list[Any]] = members) -> Any:
            return members[name], list(range(1, len(members[name]) + 1))

        _add_component(concrete, f"sos{order}", pyo.SOSConstraint(names, rule=rule, sos=order))


def _polynomial(x: list[Any], terms: Terms, row: int) -> Any:
    products = (a * math.prod(x[k] for k in factors) for a, factors in terms.row(row))
    return pyo.quicksum(products) if terms.start[row + 1] > terms.start[row] else 0 * x[0]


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
