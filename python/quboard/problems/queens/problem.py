"""N-Queens: the board, with its QUBOs, its method for large sizes and its pictures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quboard import limits
from quboard.problems.queens.board import QueensBoard
from quboard.problems.queens.picture import draw_conflicts, draw_pins, draw_solution
from quboard.problems.queens.reduced import solve_reduced

if TYPE_CHECKING:
    from quboard.core.qubo import Qubo
    from quboard.core.recipe import Recipe
    from quboard.core.solver import Method

_WHOLE_MODEL = 24
"""Up to this size a MILP solver gets the whole model."""


class Queens(QueensBoard):
    """Place n queens on an n by n board so that no two share a row, column or diagonal.

    A solution is each row's column.

    Args:
        n: The board's size.
        pins: The cells that must hold a queen, each as (row, column), counted from 1.
        blocked: The cells that must not.
    """

    formulations = ("lines", "count", "reward", "spin")
    spin_formulation = "spin"
    solve_in_parts = solve_reduced
    draw, draw_givens, draw_read = draw_solution, draw_pins, draw_conflicts

    @property
    def cheap_to_count(self) -> bool:
        return self.n <= 32 and self.n - len(self.pins) <= 14

    @property
    def suits_search(self) -> bool:
        if self.plain or self.n <= 12 or self.variable_count > limits.SEARCH_CELLS:
            return False
        return self.n <= 64 or bool(self.open_cells().sum() <= 20 * self.n)

    @property
    def method(self) -> Method:
        # Greedy placing gets nowhere on a board that is mostly blocked.
        crowded = 2 * len(self.blocked) > self.variable_count and self.nonzeros <= limits.NONZEROS
        return "full" if self.n <= _WHOLE_MODEL or crowded else "reduced"

    def formulate(self, recipe: Recipe) -> Qubo:
        from quboard.problems.queens.formulations import queens_qubo

        return queens_qubo(self, recipe)

    def weight_groups(self, formulation: str) -> dict[str, bool]:
        from quboard.problems.queens.formulations import weight_groups

        return weight_groups(formulation)
