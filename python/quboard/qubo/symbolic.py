"""Spins and binaries as SymPy symbols, and the queens Ising model derived with them."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import dimod
import sympy

from quboard import limits
from quboard.errors import InputError


class Spin(sympy.Symbol):
    """A symbol that is -1 or +1, so that its square is 1.

    >>> Spin("s") ** 3
    s
    """

    def _eval_power(self, exponent: Any) -> Any:
        if exponent.is_Integer:
            return self if exponent.is_odd else sympy.S.One
        return None


class Binary(sympy.Symbol):
    """A symbol that is 0 or 1, so that its square is itself.

    >>> Binary("x") ** 2
    x
    """

    def _eval_power(self, exponent: Any) -> Any:
        return self if exponent.is_Integer and exponent.is_positive else None


def to_bqm(expression: Any) -> dimod.BinaryQuadraticModel:
    """A quadratic expression in Spin symbols, or in Binary symbols, as a dimod model."""
    expression = sympy.sympify(expression, strict=True)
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


def queens_ising(n: int) -> Any:
    """The ``spin`` Hamiltonian, written in spins that are +1 for a queen, and not expanded.

    A line of L spins with sum S holds (S + L)/2 queens. So (S + L - 2)² is zero for exactly
    one queen, and (S + L)(S + L - 2) for at most one.
    """
    n = limits.whole_number("The board size for SymPy", n, 1, 64)
    straight, slanted = defaultdict(list), defaultdict(list)
    for row in range(1, n + 1):
        for column in range(1, n + 1):
            spin = Spin(f"x[{row},{column}]")
            straight["row", row].append(spin)
            straight["column", column].append(spin)
            slanted["falling", row - column].append(spin)
            slanted["rising", row + column].append(spin)
    exactly_one = [(sympy.Add(*line) + len(line) - 2) ** 2 for line in straight.values()]
    doubled = [sympy.Add(*line) + len(line) for line in slanted.values() if len(line) > 1]
    return sympy.Add(*exactly_one, *(queens * (queens - 2) for queens in doubled))
