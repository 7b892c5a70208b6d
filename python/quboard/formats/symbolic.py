"""Spins and binaries as SymPy symbols, and their expressions as models."""

from __future__ import annotations

import numbers
from fractions import Fraction
from functools import reduce
from typing import Any

import dimod
import numpy as np
import sympy

from quboard.core.model import Array, Model
from quboard.errors import InputError, one_line
from quboard.formats.assembly import Assembly
from quboard.formats.polynomials import Algebra, Polynomial, exact_number, total


class Spin(sympy.Symbol):
    """A symbol that is -1 or +1, so that its square is 1.

    Args:
        name: The variable's name.
        **assumptions: As for a SymPy Symbol.

    >>> Spin("s") ** 3
    s
    """

    def _eval_power(self, exponent: Any) -> Any:
        if exponent.is_Integer:
            return self if exponent.is_odd else sympy.S.One
        return None


class Binary(sympy.Symbol):
    """A symbol that is 0 or 1, so that its square is itself.

    Args:
        name: The variable's name.
        **assumptions: As for a SymPy Symbol.

    >>> Binary("x") ** 2
    x
    """

    def _eval_power(self, exponent: Any) -> Any:
        return self if exponent.is_Integer and exponent.is_positive else None


def to_bqm(expression: Any) -> dimod.BinaryQuadraticModel:
    """A SymPy expression as a dimod model.

    Args:
        expression: At most quadratic, in Spin symbols or in Binary symbols.
    """
    if not isinstance(expression, sympy.Expr | sympy.Poly | numbers.Real) or isinstance(
        expression, bool
    ):
        raise InputError(
            f"to_bqm takes a SymPy expression, not a {type(expression).__name__}. "
            "For a problem, use formulate(problem).to_bqm()."
        )
    symbols, polynomial = _multiplied_out(expression)
    kinds = {type(symbol) for symbol in symbols}
    if len(kinds) > 1:
        raise InputError("The expression mixes spins and binaries. Substitute s = 2x - 1 first.")
    bqm = dimod.BinaryQuadraticModel(dimod.SPIN if Spin in kinds else dimod.BINARY)
    bqm.add_linear_from((symbol.name, 0) for symbol in symbols)
    for factors, number in polynomial.items():
        names = [symbols[k].name for k in factors]
        if len(names) > 2:
            raise InputError(
                f"The term {'*'.join(names)} has degree {len(names)}, and a QUBO or Ising model is "
                "at most quadratic. Use formulate(expression).to_bqm(), which adds bits for it."
            )
        if len(names) == 2:
            bqm.add_quadratic(names[0], names[1], float(number))
        elif names:
            bqm.add_linear(names[0], float(number))
        else:
            bqm.offset += float(number)
    return bqm


def model_of_sympy(expression: Any) -> tuple[Model, Array]:
    """The model that minimises a polynomial, and which of its variables are spins."""
    symbols, polynomial = _multiplied_out(expression)
    assembly, spins = Assembly(), [isinstance(symbol, Spin) for symbol in symbols]
    for symbol, is_spin in zip(symbols, spins, strict=True):
        assembly.add_variable(symbol.name, -1 if is_spin else 0, 1, integer=True)
    return assembly.model_of(polynomial), np.array(spins, bool)


def _multiplied_out(expression: Any) -> tuple[list[Any], Polynomial]:
    """An expression's symbols, and its terms. SymPy's own ``expand`` takes far longer."""
    expression = sympy.sympify(expression).as_expr()
    symbols, algebra = sorted(expression.free_symbols, key=str), Algebra()
    position = {symbol: k for k, symbol in enumerate(symbols)}
    for symbol, k in position.items():
        if not isinstance(symbol, Spin | Binary):
            raise InputError(
                f"{symbol} is neither a Spin nor a Binary. Substitute a number for it."
            )
        (algebra.spins if isinstance(symbol, Spin) else algebra.binaries).add(k)

    def expanded(node: Any) -> Polynomial:
        if node.is_Add:
            return total(map(expanded, node.args))
        if node.is_Mul or node.is_Symbol:
            factors = sympy.Mul.make_args(node)
            monomial = algebra.monomial(position[each] for each in factors if each.is_Symbol)
            rest = (expanded(each) for each in factors if not each.is_Symbol)
            return reduce(algebra.product, rest, {monomial: 1})
        if node.is_Rational:
            return {(): node.p if node.q == 1 else Fraction(node.p, node.q)}
        if node.is_number and node.is_real:
            return {(): exact_number("The expression", float(node))}
        if node.is_Pow and node.exp.is_number and node.exp.is_positive and not float(node.exp) % 1:
            return algebra.power(expanded(node.base), int(node.exp))
        raise InputError(
            f"The term {one_line(node, 60)} is not a real polynomial. Write it as one."
        )

    return symbols, {factors: a for factors, a in expanded(expression).items() if a}
