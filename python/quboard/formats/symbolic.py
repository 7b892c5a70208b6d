"""Spins and binaries as SymPy symbols, and their expressions as dimod models."""

from __future__ import annotations

import numbers
from typing import Any

import dimod
import sympy

from quboard.errors import InputError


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
    expression = sympy.sympify(expression).as_expr()
    symbols = sorted(expression.free_symbols, key=str)
    for symbol in symbols:
        if not isinstance(symbol, Spin | Binary):
            raise InputError(
                f"{symbol} is neither a Spin nor a Binary. Substitute a number for it."
            )
    kinds = {type(symbol) for symbol in symbols}
    if len(kinds) > 1:
        raise InputError("The expression mixes spins and binaries. Substitute s = 2x - 1 first.")
    bqm = dimod.BinaryQuadraticModel(dimod.SPIN if Spin in kinds else dimod.BINARY)
    bqm.add_linear_from((symbol.name, 0) for symbol in symbols)
    for term in sympy.Add.make_args(sympy.expand(expression)):
        number, product = (
            term.as_independent(*term.free_symbols, as_Add=False)
            if term.free_symbols
            else (term, None)
        )
        factors = () if product is None else sympy.Mul.make_args(product)
        if not (number.is_real and all(factor.is_Symbol for factor in factors)):
            raise InputError(f"The term {term} is not a real polynomial. Write it as one.")
        names = [factor.name for factor in factors]
        if len(names) > 2:
            raise InputError(
                f"The term {term} has degree {len(names)}, and a QUBO or Ising model is at most "
                "quadratic. Replace a product by a new variable, as dimod.make_quadratic does."
            )
        if len(names) == 2:
            bqm.add_quadratic(names[0], names[1], float(number))
        elif names:
            bqm.add_linear(names[0], float(number))
        else:
            bqm.offset += float(number)
    return bqm
