"""The Model that a Pyomo model holds, read from Pyomo's own expressions."""

from __future__ import annotations

from collections import defaultdict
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
from quboard.formats.libraries import is_pyomo_kernel
from quboard.limits import INTEGRALITY

_TAKEN = "Quboard takes linear constraints, and a linear or quadratic objective."
_UNDERSTOOD = {
    *("Var", "Constraint", "Objective", "Block", "Param", "Expression", "Suffix"),
    *("Set", "SetOf", "RangeSet", "BuildAction", "BuildCheck"),
    # These constrain nothing by themselves, and Pyomo's transformations leave them behind.
    *("BooleanVar", "Port", "Connector", "ContinuousSet", "ExternalFunction"),
    # The names in pyomo.kernel.
    *("IVariable", "IConstraint", "IObjective", "IBlock", "IParameter", "IExpression", "ISuffix"),
}


def model_of_pyomo(block: Any) -> Model:
    """The block's active constraints and objective, over all its variables."""
    _require_understood(block)
    goals = _active(block, pyo.Objective)
    if len(goals) > 1:
        raise InputError(f"The model has {len(goals)} active objectives. Deactivate all but one.")

    fixed = [variable for variable in reachable_variables(block) if variable.fixed]
    reader = _Reader(has_fixed=bool(fixed))
    with _integers_rounded(fixed):
        for variable in own_variables(block):
            reader.position(variable)
        for row in _active(block, pyo.Constraint):
            body = reader.terms(f"Constraint {row.name}", row.body, quadratic=False)
            reader.assembly.add_constraint(row.name, body.linear, row.lb, row.ub, body.constant)
        if not goals:
            return reader.assembly.model()
        goal = reader.terms("The objective", goals[0].expr, quadratic=True)
    maximise = goals[0].sense == pyo.maximize
    return reader.assembly.model(
        goal.linear, goal.products, constant=goal.constant, maximise=maximise
    )


def own_variables(block: Any) -> list[Any]:
    """The variables in a block's active parts."""
    return _active(block, pyo.Var)


def reachable_variables(block: Any) -> list[Any]:
    """All that its constraints can use: also those of deactivated parts and of the whole model."""
    if is_pyomo_kernel(block):
        while block.parent is not None:
            block = block.parent
        return list(block.component_data_objects(pyo.Var, active=None))
    from pyomo.gdp import Disjunct

    return list(block.model().component_data_objects(pyo.Var, descend_into=(pyo.Block, Disjunct)))


def _active(block: Any, kind: Any) -> list[Any]:
    return list(block.component_data_objects(kind, active=True))


def _require_understood(block: Any) -> None:
    if not is_pyomo_kernel(block) and not block.is_constructed():
        raise InputError("The Pyomo model is abstract. Give the result of its create_instance().")
    for kind in sorted(block.collect_ctypes(active=True), key=str):
        if kind.__name__ not in _UNDERSTOOD:
            what = "SOSConstraint" if kind.__name__ == "ISOS" else kind.__name__
            raise InputError(f"{_active(block, kind)[0].name} is a {what}. {_TAKEN}")


@dataclass
class _Terms:
    constant: Fraction
    linear: list[tuple[int, float]] = field(default_factory=list)
    products: list[tuple[int, int, float]] = field(default_factory=list)


class _Reader:
    """Turns expressions into terms, and declares each variable when it is first met."""

    def __init__(self, *, has_fixed: bool) -> None:
        self.assembly = Assembly()
        self._positions: dict[int, int] = {}
        self._has_fixed = has_fixed

    def position(self, variable: Any) -> int:
        if id(variable) not in self._positions:
            self._positions[id(variable)] = self._declare(variable)
        return self._positions[id(variable)]

    def _declare(self, variable: Any) -> int:
        name = variable.name
        if variable.fixed:
            value = _fixed_value(variable)
            return self.assembly.add_variable(name, value, value, integer=_is_whole(variable))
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
        linear = dict(zip(map(self.position, form.linear_vars), form.linear_coefs, strict=True))
        scaled: dict[int, Fraction] = defaultdict(Fraction)
        for (x, y), coefficient in zip(form.quadratic_vars, form.quadratic_coefs, strict=True):
            factor, other = (x, y) if _is_coefficient(x, quadratic) else (y, x)
            if _is_coefficient(factor, quadratic):
                value = exact_constant(where, _fixed_value(factor))
                scaled[self.position(other)] += exact_constant(where, coefficient) * value
            else:
                terms.products.append((self.position(x), self.position(y), float(coefficient)))
        for position, coefficient in scaled.items():
            linear[position] = coefficient + rational(linear.get(position, 0))
        terms.linear = [(position, float(coefficient)) for position, coefficient in linear.items()]
        return terms

    def _form(self, expression: Any, quadratic: bool) -> Any:
        """The expression's terms, with its fixed variables among them wherever they can stay.

        Pyomo would add those to the constant in floats, which loses cents. ``explain`` could not
        name them, and a constraint would not be allowed the rounding of their values.
        """
        if self._has_fixed:
            with _freed([each for each in identify_variables(expression) if each.fixed]):
                form = generate_standard_repn(expression, quadratic=True)
            is_linear = all(x.fixed or y.fixed for x, y in form.quadratic_vars)
            if form.nonlinear_expr is None and (quadratic or is_linear):
                return form
        return generate_standard_repn(expression, quadratic=quadratic)


def _fixed_value(variable: Any) -> float:
    if variable.value is None:
        raise InputError(f"Variable {variable.name} is fixed and has no value. Give it one.")
    return float(variable.value)


def _is_whole(fixed: Any) -> bool:
    return bool(fixed.is_integer()) and _fixed_value(fixed).is_integer()


def _is_coefficient(factor: Any, quadratic: bool) -> bool:
    """Whether a factor of a product is only a number. A quadratic expression keeps an integer."""
    return bool(factor.fixed) and not (quadratic and _is_whole(factor))


@contextmanager
def _integers_rounded(fixed: list[Any]) -> Iterator[None]:
    """For a while, the integers that are fixed at a solver's 0.9999999 have the value 1."""
    noisy = [
        (variable, variable.value)
        for variable in fixed
        if variable.is_integer()
        and variable.value is not None
        and 0 < abs(variable.value - round(variable.value, 0)) <= INTEGRALITY
    ]
    for variable, value in noisy:
        variable.set_value(round(value), skip_validation=True)
    try:
        yield
    finally:
        for variable, value in noisy:
            variable.set_value(value, skip_validation=True)


@contextmanager
def _freed(variables: list[Any]) -> Iterator[None]:
    for variable in variables:
        variable.fixed = False
    try:
        yield
    finally:
        for variable in variables:
            variable.fixed = True
