"""Magic squares: the board, with its QUBOs, its method for large sizes and its pictures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quboard.problems.magic.board import MagicBoard
from quboard.problems.magic.picture import draw_clues, draw_conflicts, draw_square
from quboard.problems.magic.staged import solve_staged

if TYPE_CHECKING:
    from quboard.core.qubo import Qubo
    from quboard.core.recipe import Recipe
    from quboard.core.solver import Method

_WHOLE_MODEL = 3
"""Up to this order a MILP solver gets the whole model."""


class Magic(MagicBoard):
    """Fill an n by n square with 1 to n² so that its rows, columns and two diagonals sum alike.

    A solution is the square, as an array.

    Args:
        n: The order.
        pins: The clues, each as (row, column, value), counted from 1.
    """

    formulations = ("onehot",)
    solve_in_parts = solve_staged
    draw, draw_givens, draw_read = draw_square, draw_clues, draw_conflicts

    @property
    def cheap_to_count(self) -> bool:
        return self.n <= 4

    @property
    def suits_search(self) -> bool:
        return not self.plain and self.n > 3

    @property
    def method(self) -> Method:
        return "full" if self.n <= _WHOLE_MODEL else "staged"

    def formulate(self, recipe: Recipe) -> Qubo:
        from quboard.problems.magic.formulations import magic_qubo

        return magic_qubo(self, recipe)

    def weight_groups(self, formulation: str) -> dict[str, bool]:
        return {"onehot": True, "sum": True}
