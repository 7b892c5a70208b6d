"""The Model that a Pyomo model holds, read from Pyomo's own expressions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import pyomo.environ as pyo
from pyomo.core.expr import identify_variables
from pyomo.repn import generate_standard_repn

from quboard.core.exact import rational
from quboard.core.model import Model
from quboard.errors import InputError
from quboard.formats.assembly import Assembly, exact_constant

_TAKEN = "Quboard takes linear constraints, and a linear or quadratic objective."
_UNDERSTOOD = {
    *(pyo.Set, pyo.SetOf, pyo.RangeSet, pyo.Param, pyo.Expression, pyo.Suffix, pyo.Block),
    *(pyo.Var, pyo.Constraint, pyo.Objective, pyo.BuildAction, pyo.BuildCheck),
}


def model_of_pyomo(block: Any) -> Model:
    """The block's active constraints and objective, over all its variables."""
    if not block.is_constructed():
        raise InputError("The Pyomo model is abstract. Give the result of its create_instance().")
    for component in block.component_objects(active=True):
        if component.ctype not in _UNDERSTOOD:
            raise InputError(f"{component.name} is a {component.ctype.__name__}. {_TAKEN}")
    goals = list(block.component_data_objects(pyo.Objective, active=True))
    if len(goals) > 1:
        raise InputError(f"The model has {len(goals)} active objectives. Deactivate all but one.")

    reader = _Reader()
    for variable in block.component_data_objects(pyo.Var, active=True):
        reader.position(variable)
    for row in block.component_data_objects(pyo.Constraint, active=True):
        body = reader.terms(f"Constraint {row.name}", row.body, quadratic=False)
        reader.assembly.add_constraint(row.name, body.linear, row.lb, row.ub, body.constant)
    if not goals:
        return reader.assembly.model()
    goal = reader.terms("The objective", goals[0].expr, quadratic=True)
    maximise = goals[0].sense == pyo.maximize
    return reader.assembly.model(
        goal.linear, goal.products, constant=goal.constant, maximise=maximise
    )


@dataclass
class _Terms:
    constant: Fraction
    linear: list[tuple[int, float]] = field(default_factory=list)
    products: list[tuple[int, int, float]] = field(default_factory=list)


class _Reader:
    """Turns expressions into terms, and declares each variable when it is first met."""

    def __init__(self) -> None:
        self.assembly = Assembly()
        self._positions: dict[int, int] = {}
        self._has_fixed = False

    def position(self, variable: Any) -> int:
        if id(variable) not in self._positions:
            self._positions[id(variable)] = self._declare(variable)
        return self._positions[id(variable)]

    def _declare(self, variable: Any) -> int:
        name = variable.name
        if variable.fixed:
            if variable.value is None:
                raise InputError(f"Variable {name} is fixed and has no value. Give it one.")
            self._has_fixed, value = True, float(variable.value)
            return self.assembly.add_variable(name, value, value, integer=value.is_integer())
        if not (variable.is_integer() or variable.is_continuous()):
            raise InputError(
                f"Variable {name} has the domain {variable.domain}, which is not a range of "
                "integers or of reals. Write it with binaries."
            )
        return self.assembly.add_variable(name, *variable.bounds, integer=variable.is_integer())

    def terms(self, where: str, expression: Any, *, quadratic: bool) -> _Terms:
        form = self._form(expression, quadratic)
        if form.nonlinear_expr is not None:
            what = "nonlinear" if quadratic else "quadratic or nonlinear"
            raise InputError(f"{where} has a {what} term. {_TAKEN}")
        terms = _Terms(exact_constant(where, form.constant))
        for variable, coefficient in zip(form.linear_vars, form.linear_coefs, strict=True):
            if _is_fixed_fraction(variable):
                # As a term it would be continuous, and cost its constraint its exactness.
                terms.constant += exact_constant(where, coefficient) * rational(variable.value)
            else:
                terms.linear.append((self.position(variable), float(coefficient)))
        for (x, y), coefficient in zip(form.quadratic_vars, form.quadratic_coefs, strict=True):
            terms.products.append((self.position(x), self.position(y), float(coefficient)))
        return terms

    def _form(self, expression: Any, quadratic: bool) -> Any:
        """The expression's terms, with its fixed variables among them wherever they can stay.

        Pyomo would add those to the constant in floats, which loses cents, and ``explain`` could
        not name them.
        """
        if self._has_fixed:
            with _freed([each for each in identify_variables(expression) if each.fixed]):
                form = generate_standard_repn(expression, quadratic=quadratic)
            factors = (factor for pair in form.quadratic_vars for factor in pair)
            if form.nonlinear_expr is None and not any(map(_is_fixed_fraction, factors)):
                return form
        return generate_standard_repn(expression, quadratic=quadratic)


def _is_fixed_fraction(variable: Any) -> bool:
    return bool(variable.fixed) and not float(variable.value).is_integer()


@contextmanager
def _freed(variables: list[Any]) -> Iterator[None]:
    for variable in variables:
        variable.fixed = False
    try:
        yield
    finally:
        for variable in variables:
            variable.fixed = True
