"""The terms of Pyomo's expressions, over variables that are declared when they are first met."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from pyomo.core import expr as nodes
from pyomo.repn import generate_standard_repn

from quboard.core.kinds.terms import Term
from quboard.errors import InputError, one_line
from quboard.formats.assembly import Assembly
from quboard.formats.polynomials import Algebra, Number, Polynomial, exact_number, total


@dataclass(frozen=True)
class Expansion:
    """An expression, multiplied out."""

    constant: Number
    linear: list[tuple[int, float]]
    products: list[Term]


class TermReader:
    """Turns expressions into terms, and gives their variables to an Assembly."""

    def __init__(self, assembly: Assembly, *, has_fixed: bool) -> None:
        self._assembly, self._has_fixed, self._algebra = assembly, has_fixed, Algebra()
        self._positions: dict[int, int] = {}
        self._fixed: dict[int, Any] = {}

    def position(self, variable: Any) -> int:
        """The position of a variable, or of the binary that stands for a Boolean variable."""
        if id(variable) not in self._positions:
            declare = self._declare_boolean if variable.is_logical_type() else self._declare
            self._positions[id(variable)] = declare(variable)
        return self._positions[id(variable)]

    def _declare(self, variable: Any) -> int:
        name, add = variable.name, self._assembly.add_variable
        if variable.fixed:
            value = _fixed_value(variable)
            position = add(name, value, value, integer=_is_whole(variable))
            self._fixed[position] = variable
            return position
        if not (variable.is_integer() or variable.is_continuous()):
            raise InputError(
                f"Variable {name} has the domain {variable.domain}, which is not a range of "
                "integers or of reals. Write it with binaries."
            )
        position = add(name, *variable.bounds, integer=variable.is_integer())
        if variable.is_binary():
            self._algebra.binaries.add(position)
        return position

    def _declare_boolean(self, boolean: Any) -> int:
        lower, upper = [_fixed_value(boolean)] * 2 if boolean.fixed else (0, 1)
        binary = associated_binary(boolean)
        if binary is None:
            return self._assembly.add_variable(boolean.name, lower, upper, integer=True)
        position = self.position(binary)
        if boolean.fixed and not (binary.fixed and binary.value == lower):
            self._assembly.add_constraint(boolean.name, [(position, 1)], lower, upper)
        return position

    def read(self, where: str, expression: Any, *, is_objective: bool = False) -> Expansion:
        """A polynomial's terms, with its fixed variables among them wherever they can stay.

        Pyomo would add those to the constant in floats, which loses cents. ``explain`` could not
        name them, and a constraint would not be allowed the rounding of their values.
        """
        variables = nodes.identify_variables(expression) if self._has_fixed else ()
        fixed = [each for each in variables if each.fixed]
        with _freed(fixed):
            form = generate_standard_repn(expression, quadratic=True)
        linear, products = self._terms(form)
        if form.nonlinear_expr is None and not (fixed and products):
            return Expansion(exact_number(where, form.constant), linear, products)

        polynomial = self._polynomial(where, form)
        if form.nonlinear_expr is not None:
            polynomial = total([polynomial, self._expanded(where, form.nonlinear_expr)])
        if fixed:
            terms = polynomial.items()
            polynomial = total(self._scaled(where, *term, is_objective) for term in terms)
        return Expansion(
            polynomial.get((), 0),
            [(factors[0], float(a)) for factors, a in polynomial.items() if len(factors) == 1],
            [(float(a), factors) for factors, a in polynomial.items() if len(factors) > 1],
        )

    def _terms(self, form: Any) -> tuple[list[tuple[int, float]], list[Term]]:
        position = self.position
        linear = zip(map(position, form.linear_vars), map(float, form.linear_coefs), strict=True)
        pairs = zip(form.quadratic_vars, form.quadratic_coefs, strict=True)
        return list(linear), [(float(a), (position(x), position(y))) for (x, y), a in pairs]

    def _polynomial(self, where: str, form: Any) -> Polynomial:
        """The part of degree two or less of one of Pyomo's standard forms."""
        linear, products = self._terms(form)
        terms = [(form.constant, ()), *((a, (k,)) for k, a in linear), *products]
        return {tuple(sorted(factors)): exact_number(where, a) for a, factors in terms}

    def _scaled(
        self, where: str, factors: tuple[int, ...], coefficient: Number, is_objective: bool
    ) -> Polynomial:
        """A term with its fixed factors as numbers. The objective keeps a pair of integers."""
        kept = list(factors)
        for k in factors:
            if k in self._fixed and len(kept) > 1:
                if is_objective and len(factors) == 2 and _is_whole(self._fixed[k]):
                    continue
                coefficient *= exact_number(where, _fixed_value(self._fixed[k]))
                kept.remove(k)
        return {tuple(kept): coefficient}

    def _expanded(self, where: str, node: Any) -> Polynomial:
        if isinstance(node, nodes.SumExpression):
            return total(self._expanded(where, part) for part in node.args)
        # Most terms are only numbers times variables, which takes no multiplying of sums.
        coefficient: Number = 1
        factors, rest, waiting = [], [], [node]
        while waiting:
            part = waiting.pop()
            if type(part) in nodes.native_numeric_types:
                coefficient = exact_number(where, part) * coefficient
            elif isinstance(part, nodes.ProductExpression):
                waiting += part.args
            elif part.is_variable_type():
                factors.append(self.position(part))
            else:
                rest.append(self._expanded_factor(where, part))
        product = {self._algebra.monomial(factors): coefficient}
        for factor in rest:
            product = self._algebra.product(product, factor)
        return product

    def _expanded_factor(self, where: str, node: Any) -> Polynomial:
        if isinstance(node, nodes.SumExpression):
            return self._expanded(where, node)
        if node.is_named_expression_type():
            return self._expanded(where, node.expr)
        if isinstance(node, nodes.NegationExpression):
            return self._algebra.product({(): -1}, self._expanded(where, node.args[0]))
        if isinstance(node, nodes.DivisionExpression) and nodes.is_fixed(node.args[1]):
            divisor = exact_number(where, nodes.value(node.args[1]))
            if not divisor:
                raise InputError(f"{where} divides by zero in {one_line(node, 60)}. Correct it.")
            dividend = self._expanded(where, node.args[0])
            return self._algebra.product({(): Fraction(1, divisor)}, dividend)
        if isinstance(node, nodes.PowExpression) and nodes.is_fixed(node.args[1]):
            exponent = nodes.value(node.args[1])
            if exponent >= 0 and exponent % 1 == 0:
                return self._algebra.power(self._expanded(where, node.args[0]), int(exponent))
        # With its variables fixed again, a function of them is a number.
        form = generate_standard_repn(node, quadratic=True)
        if form.nonlinear_expr is not None:
            raise InputError(
                f"{where} has the nonlinear term {one_line(node, 60)}, which is no polynomial. "
                "Approximate it with a Piecewise."
            )
        return self._polynomial(where, form)


def associated_binary(boolean: Any) -> Any | None:
    """The binary that a Boolean variable already has."""
    # For one that core.logical_to_linear passed over, the public method would add it to the model.
    is_linked = isinstance(boolean._associated_binary, weakref.ref)
    return boolean.get_associated_binary() if is_linked else None


def _fixed_value(variable: Any) -> float:
    if variable.value is None:
        raise InputError(f"Variable {variable.name} is fixed and has no value. Give it one.")
    return float(variable.value)


def _is_whole(fixed: Any) -> bool:
    return bool(fixed.is_integer()) and _fixed_value(fixed).is_integer()


@contextmanager
def _freed(variables: list[Any]) -> Iterator[None]:
    for variable in variables:
        variable.fixed = False
    try:
        yield
    finally:
        for variable in variables:
            variable.fixed = True
