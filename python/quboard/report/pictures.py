"""Pictures of solutions, energies and QUBO matrices."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from quboard.core.model import Array
from quboard.core.problem import Problem, Solution
from quboard.errors import InputError, printable
from quboard.formats.files import PathLike, require_writable, writing
from quboard.report.words import solver_name

if TYPE_CHECKING:
    from quboard.core.qubo import Qubo
    from quboard.runs.result import Result
    from quboard.studies.explain import Explanation

_GROUND, _BAR = "#d62728", "#4c78a8"
_PIXELS = 400


def require_plottable(problem: Problem, path: PathLike) -> None:
    """Refuse a picture that cannot be made, before the problem is solved."""
    if Path(path).suffix.lower() not in (".png", ".svg"):
        raise InputError(
            f"Cannot tell the kind of picture from {path}. End the name in .png or .svg."
        )
    if not problem.has_picture:
        raise InputError(f"{problem} has no board or other picture to draw. Leave out --plot.")
    require_writable(path, problem.source)


def write_picture(
    problem: Problem, path: PathLike, title: str, draw: Callable[[Any], None]
) -> None:
    """Write what ``draw`` puts on Matplotlib axes."""
    require_plottable(problem, path)
    figure = Figure(figsize=(6, 6.2), layout="constrained")
    axes = figure.subplots()
    draw(axes)
    figure.suptitle(printable(title), parse_math=False, wrap=False)
    with writing(path) as stream:
        figure.savefig(stream, format=Path(path).suffix.lower()[1:], dpi=120)


def plot(result: Result, path: PathLike) -> None:
    """Write a picture of a result's solution.

    Args:
        result: Of a problem that has a picture, which all but a plain model have.
        path: A file whose name ends in .png or .svg.
    """
    title = f"{result.problem}, by {solver_name(result.solver, result.info)}"
    write_picture(
        result.problem, path, title, lambda axes: draw_board(axes, result.problem, result.solution)
    )


def require_conflict_plottable(problem: Problem, path: PathLike) -> None:
    """Refuse a picture of a conflict that cannot be made, before one is looked for."""
    if problem.given_count is None:
        raise InputError(f"{problem} has no board to draw a conflict on. Leave out --plot.")
    require_plottable(problem, path)


def plot_conflict(explanation: Explanation, path: PathLike) -> None:
    """Write a picture of a puzzle's givens, with those that cannot hold together in red.

    Args:
        explanation: Of a puzzle that has no solution.
        path: A file whose name ends in .png or .svg.
    """
    problem, marked = explanation.problem, explanation.puzzle
    require_conflict_plottable(problem, path)
    if marked is None:
        raise InputError(f"{problem} is {explanation.status}, so there is no conflict to draw.")
    cause = "no solution keeps what is red" if marked.given_count else "the rules cannot be met"
    title = f"{problem.title}: {cause}"
    write_picture(problem, path, title, lambda axes: problem.draw_givens(axes, marked))


def draw_board(axes: Any, puzzle: Problem, solution: Solution) -> None:
    """Draw a solution. On a board, givens are blue and blocked cells grey.

    Args:
        axes: Matplotlib axes.
        puzzle: A problem that has a picture.
        solution: Its solution or, for a puzzle, that of its extended Pyomo model.
    """
    if solution is None:
        raise InputError("There is no solution to draw.")
    if not puzzle.has_picture:
        raise InputError(f"{puzzle} has no board or other picture to draw.")
    puzzle.draw(axes, solution)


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
            ground, color=_GROUND, linestyle="--", linewidth=1, label=f"ground energy {ground:g}"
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
