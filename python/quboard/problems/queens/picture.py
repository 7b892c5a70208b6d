"""Draw a board of queens on Matplotlib axes."""

from __future__ import annotations

from typing import Any

import numpy as np

from quboard.core.model import Array
from quboard.problems.drawing import INK
from quboard.problems.puzzle.picture import GIVEN, LETTERED, WRONG, frame, mark
from quboard.problems.queens.board import QueensBoard

_SQUARES = np.array([(0xF3, 0xEA, 0xD7), (0xCD, 0xB8, 0x91), (0x6B, 0x6B, 0x6B)], np.uint8)
"""The colours of a light, a dark and a blocked cell."""


def draw_solution(puzzle: QueensBoard, axes: Any, solution: Any) -> None:
    draw_queens(axes, puzzle, np.arange(puzzle.n), puzzle.as_board(solution) - 1)


def draw_queens(axes: Any, puzzle: QueensBoard, rows: Array, columns: Array) -> None:
    """Pinned queens are blue, and blocked cells grey."""
    n = puzzle.n
    if n > 2000:
        # Far more queens than pixels: show how densely they stand.
        density = np.histogram2d(rows, columns, 200, [[0, n], [0, n]])[0]
        axes.imshow(density, cmap="Blues", extent=(-0.5, n - 0.5, n - 0.5, -0.5))
        axes.set_xlabel("density of queens")
        frame(axes, n)
        return
    squares = np.zeros((n, n), int)
    if n <= 2 * LETTERED:
        squares = np.indices((n, n)).sum(axis=0) % 2
    squares.flat[puzzle.places(puzzle.blocked)] = 2
    axes.imshow(_SQUARES[squares], interpolation="nearest")
    cell = frame(axes, n)
    colours = np.where(np.isin(rows * n + columns, puzzle.places(puzzle.pins)), GIVEN, INK)
    if cell < 9:
        axes.scatter(columns, rows, s=max(cell, 2) ** 2, c=colours, linewidths=0)
        return
    for row, column, colour in zip(rows, columns, colours, strict=True):
        axes.text(
            column, row, "♛", size=0.8 * cell, color=colour, ha="center", va="center_baseline"
        )


def draw_conflicts(puzzle: QueensBoard, axes: Any, point: Array) -> None:
    """Queens that attack each other are joined in red, and empty lines are shaded."""
    board = point.reshape(puzzle.n, puzzle.n)
    rows, columns = np.nonzero(board)
    draw_queens(axes, puzzle, rows, columns)
    for key in (rows, columns, rows - columns, rows + columns):
        lines, queens = np.unique(key, return_counts=True)
        for crowded in lines[queens > 1]:
            axes.plot(columns[key == crowded], rows[key == crowded], "o-", color=WRONG, alpha=0.7)
    for shade, axis in ((axes.axhspan, 1), (axes.axvspan, 0)):
        for empty in np.flatnonzero(board.sum(axis=axis) == 0):
            shade(empty - 0.5, empty + 0.5, color=WRONG, alpha=0.2, linewidth=0)


def draw_pins(puzzle: QueensBoard, axes: Any, marked: QueensBoard) -> None:
    """The pins and blocked cells, of which those of ``marked`` are red."""
    draw_queens(axes, puzzle, *(puzzle.pins.T - 1))
    mark(axes, puzzle.n, np.vstack([marked.pins, marked.blocked]))
