"""Pictures of boards, energies and QUBO matrices."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.colors import CenteredNorm, ListedColormap
from matplotlib.figure import Figure

from quboard.errors import InputError, printable
from quboard.formats.files import PathLike, require_writable, writing
from quboard.model import Array
from quboard.problems.base import Problem, Puzzle
from quboard.problems.magic import Magic
from quboard.problems.queens import Queens
from quboard.result import Result

if TYPE_CHECKING:
    from quboard.qubo.qubo import Qubo

_INK, _GIVEN, _WRONG, _BAR = "#1d2733", "#0b63c5", "#d62728", "#4c78a8"
_SQUARES = ListedColormap(["#f3ead7", "#cdb891", "#6b6b6b"])
_LETTERED = 40
_PIXELS = 400


def require_plottable(problem: Problem, path: PathLike) -> str:
    """The picture's format, once it is clear that the picture can be made."""
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in ("png", "svg"):
        raise InputError(
            f"Cannot tell the kind of picture from {path}. End the name in .png or .svg."
        )
    if not isinstance(problem, Puzzle):
        raise InputError("A model has no board to draw. Leave out --plot.")
    require_writable(path)
    return suffix


def plot(result: Result, path: PathLike) -> None:
    """Write a result's board as a PNG or SVG file."""
    suffix = require_plottable(result.problem, path)
    figure = Figure(figsize=(6, 6.2), layout="constrained")
    axes = figure.subplots()
    draw_board(axes, result.problem, result.solution)
    axes.set_title(
        f"{result.problem}, by {result.solver}"
        + " (simulation)" * bool(result.info.get("simulated"))
    )
    with writing(path) as stream:
        figure.savefig(stream, format=suffix, dpi=120)


def draw_board(axes: Any, puzzle: Any, solution: Any) -> None:
    """Draw a solution on Matplotlib axes. Givens are blue, and blocked cells grey."""
    if solution is None:
        raise InputError("There is no solution to draw.")
    if isinstance(puzzle, Magic):
        _draw_square(axes, puzzle, np.asarray(solution))
    else:
        _draw_queens(axes, puzzle, np.arange(puzzle.n), np.asarray(solution) - 1)


def _frame(axes: Any, n: int) -> float:
    """Set the axes to the board, and return a cell's width in points."""
    axes.set(xlim=(-0.5, n - 0.5), ylim=(n - 0.5, -0.5), xticks=[], yticks=[], aspect="equal")
    axes.apply_aspect()
    return float(axes.bbox.width / axes.figure.dpi * 72 / n)


def _draw_queens(axes: Any, puzzle: Queens, rows: Array, columns: Array) -> None:
    n = puzzle.n
    if n > 2000:
        # Far more queens than pixels: show how densely they stand.
        density = np.histogram2d(rows, columns, 200, [[0, n], [0, n]])[0]
        axes.imshow(density, cmap="Blues", extent=(-0.5, n - 0.5, n - 0.5, -0.5))
        axes.set_xlabel("density of queens")
        _frame(axes, n)
        return
    squares = np.indices((n, n)).sum(axis=0) % 2 * (n <= 2 * _LETTERED)
    squares.flat[puzzle.places(puzzle.blocked)] = 2
    axes.imshow(squares, cmap=_SQUARES, vmin=0, vmax=2, interpolation="nearest")
    cell = _frame(axes, n)
    colours = np.where(np.isin(rows * n + columns, puzzle.places(puzzle.pins)), _GIVEN, _INK)
    if cell < 9:
        axes.scatter(columns, rows, s=max(cell, 2) ** 2, c=colours, linewidths=0)
        return
    for row, column, colour in zip(rows, columns, colours, strict=True):
        axes.text(
            column, row, "♛", size=0.8 * cell, color=colour, ha="center", va="center_baseline"
        )


def _draw_square(axes: Any, puzzle: Magic, square: Array) -> None:
    n = puzzle.n
    axes.imshow(square, cmap="YlOrBr", vmin=0, vmax=(2.2 if n <= _LETTERED else 1) * n * n)
    size = _frame(axes, n) / (1 + 0.6 * len(str(n * n)))
    clues = puzzle.clues().reshape(n, n)
    for (row, column), value in np.ndenumerate(square) if n <= _LETTERED else ():
        style = {"color": _GIVEN, "weight": "bold"} if clues[row, column] else {"color": _INK}
        axes.text(column, row, value or "?", size=size, ha="center", va="center", **style)


def draw_failure(axes: Any, puzzle: Puzzle, point: Array) -> None:
    """Draw a read that is not valid, with what is wrong in red."""
    n = puzzle.n
    if isinstance(puzzle, Magic):
        square = puzzle.decode(point)
        _draw_square(axes, puzzle, square)
        for cells in puzzle.lines()[square.ravel()[puzzle.lines()].sum(axis=1) != puzzle.total]:
            axes.plot(
                cells[[0, -1]] % n, cells[[0, -1]] // n, color=_WRONG, alpha=0.35, linewidth=5
            )
        twice = np.bincount(square.ravel())[square] > 1
        axes.scatter(
            *np.nonzero(twice | (square == 0))[::-1], s=500, facecolors="none", edgecolors=_WRONG
        )
        return
    assert isinstance(puzzle, Queens)
    board = point.reshape(n, n)
    rows, columns = np.nonzero(board)
    _draw_queens(axes, puzzle, rows, columns)
    for key in (rows, columns, rows - columns, rows + columns):
        lines, queens = np.unique(key, return_counts=True)
        for crowded in lines[queens > 1]:
            axes.plot(columns[key == crowded], rows[key == crowded], "o-", color=_WRONG, alpha=0.7)
    for shade, axis in ((axes.axhspan, 1), (axes.axvspan, 0)):
        for empty in np.flatnonzero(board.sum(axis=axis) == 0):
            shade(empty - 0.5, empty + 0.5, color=_WRONG, alpha=0.2, linewidth=0)


def draw_energies(
    axes: Any, energies: list[tuple[float, int]], ground: float | None, title: str
) -> None:
    values, counts = np.array(energies).T
    low = values[0] if ground is None else min(values[0], ground)
    span = values[-1] - low or 1.0
    if len(values) <= 30:
        axes.bar(values, counts, width=span / 50, color=_BAR)
    else:
        axes.hist(values, 40, weights=counts, color=_BAR)
    if ground is not None:
        axes.axvline(
            ground, color=_WRONG, linestyle="--", linewidth=1, label=f"ground energy {ground:g}"
        )
        axes.legend(frameon=False)
    axes.set(
        xlabel="energy", ylabel="reads", title=title, xlim=(low - span / 12, low + span * 1.08)
    )
    axes.set_ylim(0, axes.get_ylim()[1] * 1.2)


def draw_matrix(axes: Any, qubo: Qubo, title: str, only: Array | None = None) -> None:
    """The QUBO's matrix, or one term's. A large one is averaged over blocks."""
    biases, couplers, _ = qubo.expand(only)
    block, each = -(-qubo.size // _PIXELS), np.arange(qubo.size)
    image = np.zeros((-(-qubo.size // block),) * 2)
    np.add.at(image, (couplers.row // block, couplers.col // block), couplers.data)
    np.add.at(image, (each // block, each // block), biases)
    extent = (0.5, qubo.size + 0.5, qubo.size + 0.5, 0.5)
    shown = axes.imshow(
        image / block**2, cmap="RdBu_r", norm=CenteredNorm(), extent=extent, interpolation="nearest"
    )
    axes.figure.colorbar(shown, ax=axes, shrink=0.7)
    axes.set_title(printable(title), parse_math=False)
