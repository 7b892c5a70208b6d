"""The QUBO of a magic square."""

from __future__ import annotations

from dataclasses import replace

from quboard.core.qubo import Qubo
from quboard.core.recipe import Recipe
from quboard.problems.magic.board import MagicBoard
from quboard.problems.puzzle.penalties import Hamiltonian, chosen_weights, puzzle_qubo


def magic_qubo(puzzle: MagicBoard, recipe: Recipe) -> Qubo:
    defaults = {"onehot": puzzle.n**2 / 2, "sum": 1.0}
    model, first_sum = puzzle.model(), 2 * puzzle.n**2
    # Twice a value's distance from the mean is a whole number, and a line's distances add to 0.
    matrix, totals = model.matrix.copy(), model.lower.copy()
    values = matrix.data[matrix.indptr[first_sum] :]
    values[:] = 2 * values - (puzzle.n**2 + 1)
    totals[first_sum:] = 0
    matrix.eliminate_zeros()
    hamiltonian = Hamiltonian(
        chosen_weights(defaults, recipe.weights, list(defaults)),
        groups={
            **dict.fromkeys(("cell", "value"), ("onehot", 1.0)),
            **dict.fromkeys(("row", "column", "diagonal"), ("sum", 0.25)),
        },
    )
    centred = replace(model, matrix=matrix, lower=totals, upper=totals)
    return puzzle_qubo(centred, hamiltonian, recipe)
