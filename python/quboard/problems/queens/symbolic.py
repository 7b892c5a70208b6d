"""The queens Ising model, derived with SymPy."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import sympy

from quboard import limits
from quboard.formats.symbolic import Spin


def queens_ising(n: int) -> Any:
    """The ``spin`` Hamiltonian, written in spins that are +1 for a queen, and not expanded.

    A line of L spins with sum S holds (S + L)/2 queens. So (S + L - 2)² is zero for exactly
    one queen, and (S + L)(S + L - 2) for at most one.

    Args:
        n: The board's size, up to 64.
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
