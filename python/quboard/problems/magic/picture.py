"""Draw a magic square on Matplotlib axes."""

from __future__ import annotations

from typing import Any

import numpy as np

from quboard.core.model import Array
from quboard.problems.drawing import INK
from quboard.problems.magic.board import MagicBoard
from quboard.problems.puzzle.picture import GIVEN, LETTERED, WRONG, frame, mark


def draw_square(puzzle: MagicBoard, axes: Any, solution: Any) -> None:
    """The clues are blue."""
    n, square = puzzle.n, puzzle.as_board(solution)
    axes.imshow(square, cmap="YlOrBr", vmin=0, vmax=(2.2 if n <= LETTERED else 1) * n * n)
    size = frame(axes, n) / (1 + 0.6 * len(str(n * n)))
    if n > LETTERED:
        return
    clues = puzzle.clues().reshape(n, n)
    for (row, column), value in np.ndenumerate(square):
        style = {"color": GIVEN, "weight": "bold"} if clues[row, column] else {"color": INK}
        axes.text(column, row, value or "?", size=size, ha="center", va="center", **style)


def draw_conflicts(puzzle: MagicBoard, axes: Any, point: Array) -> None:
    """Lines with a wrong sum are red, and values that are missing or used twice are ringed."""
    n, lines, square = puzzle.n, puzzle.lines(), puzzle.decode(point)
    draw_square(puzzle, axes, square)
    for cells in lines[square.ravel()[lines].sum(axis=1) != puzzle.total]:
        ends = cells[[0, -1]]
        axes.plot(ends % n, ends // n, color=WRONG, alpha=0.35, linewidth=5)
    twice = np.bincount(square.ravel())[square] > 1
    rows, columns = np.nonzero(twice | (square == 0))
    axes.scatter(columns, rows, s=500, facecolors="none", edgecolors=WRONG)


def draw_clues(puzzle: MagicBoard, axes: Any, marked: MagicBoard) -> None:
    """The clues, of which those of ``marked`` are red."""
    draw_square(puzzle, axes, puzzle.pins_as_solution())
    mark(axes, puzzle.n, marked.pins)
