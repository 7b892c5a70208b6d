"""Small magic squares: write each value less one in base n, and solve for one digit at a time.

If the high digits make every line sum alike, and then the low digits do, so do the values. Each
step has n³ binaries with coefficients below n, where the whole model has n⁴ with up to n².
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from quboard.core.model import Array, Family, Model, Rows, Variables
from quboard.core.solver import ModelSolver, Settings
from quboard.problems.magic.board import MagicBoard


def _digit_model(puzzle: MagicBoard, classes: Array, given: Array) -> Model:
    """One binary for each cell and digit; each class of cells takes every digit equally often."""
    n, width = puzzle.n, puzzle.n**3
    each = np.arange(width)
    cell, digit = np.divmod(each, n)
    count, lines = classes.max() + 1, puzzle.lines()
    members = each.reshape(-1, n)[lines].ravel()
    line, total = np.repeat(np.arange(len(lines)), n * n), n * (n - 1) // 2
    rows = [
        Rows.of(Family("cell", (n, n)), cell, each, width, (1, 1)),
        Rows.of(
            Family("digit", (count, n)), classes[cell] * n + digit, each, width, (n // count,) * 2
        ),
        Rows.of(
            Family("line", (len(lines),)), line, members, width, (total, total), digit[members]
        ),
    ]
    clued = puzzle.places(puzzle.pins) * n + given
    return Model.of(Variables.binaries(Family("x", (n, n, n)), ones=clued), rows)


def by_digits(
    puzzle: MagicBoard, solve: ModelSolver, settings: Settings, rng: np.random.Generator
) -> Array | None:
    """One attempt, of two MILPs with the time limit each: the square, or None."""
    n = puzzle.n
    values = np.zeros(n * n, np.int64)
    for given in np.divmod(puzzle.pins[:, 2] - 1, n):
        model = _digit_model(puzzle, values, given)
        # Not every solver heeds a seed, but each takes another path through shuffled variables.
        order = rng.permutation(n**3)
        variables = replace(model.variables, lower=model.variables.lower[order])
        shuffled = replace(model, matrix=model.matrix[:, order], variables=variables)
        point = solve(shuffled, settings).point
        if point is None:
            return None
        values = values * n + np.sort(order[point == 1]) % n
    return values.reshape(n, n) + 1
