"""Pictures of solutions, energies and QUBO matrices."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from quboard.core.abilities import Drawn, DrawsGivens
from quboard.core.model import Array
from quboard.core.problem import Problem, Solution
from quboard.errors import InputError, printable
from quboard.formats.files import PathLike, require_writable, writing
from quboard.problems.registry import as_problem
from quboard.report.words import solver_name
from quboard.runs.result import Result, best_result

if TYPE_CHECKING:
    from quboard.core.qubo import Qubo
    from quboard.studies.analysis import SampleResult, Study
    from quboard.studies.bench.benchmark import Benchmark
    from quboard.studies.compare import Comparison
    from quboard.studies.embed import Embeddings
    from quboard.studies.explain import Explanation

_GROUND, _BAR = "#d62728", "#4c78a8"
_PIXELS = 400
WITHOUT_TEX: Any = {"text.usetex": False}
"""Settings for Matplotlib. If a user's own asked for TeX, it would run their names as code."""


def require_plottable(problem: Problem, path: PathLike) -> None:
    """Refuse a picture that cannot be made, before the problem is solved."""
    require_picture_file(path, problem.source)
    if not problem.has_picture:
        raise InputError(f"{problem} has no board or other picture to draw. Leave out --plot.")


def require_picture_file(path: PathLike, *inputs: PathLike | None) -> None:
    if Path(path).suffix.lower() not in (".png", ".svg"):
        raise InputError(
            f"Cannot tell the kind of picture from {path}. End the name in .png or .svg."
        )
    require_writable(path, *inputs)


@matplotlib.rc_context(WITHOUT_TEX)
def plot(
    result: Result | Comparison | SampleResult | Study | Explanation | Benchmark | Embeddings,
    path: PathLike | None = None,
) -> Figure | None:
    """Draw a result: its solution, its reads' energies, a conflict, successes or chains.

    Args:
        result: What ``solve``, ``compare``, ``sample``, ``explain``, ``bench`` or ``embed`` gave.
            A solution needs a problem that has a picture, which all but a plain model have.
        path: A file whose name ends in .png or .svg. Without one, the Matplotlib figure is
            returned.
    """
    figure = Figure(figsize=(6, 6.2), layout="constrained")
    title, inputs = _DRAW[type(result).__name__](figure, result)
    figure.suptitle(printable(title), parse_math=False, wrap=False)
    if path is None:
        return figure
    require_picture_file(path, *inputs)
    with writing(path) as stream:
        figure.savefig(stream, format=Path(path).suffix.lower()[1:], dpi=120)
    return None


_Drawn = tuple[str, Iterable[PathLike | None]]
"""A picture's title, and the files that it may not replace."""


def _solution(figure: Figure, result: Result) -> _Drawn:
    draw_board(figure.subplots(), result.problem, result.solution)
    title = f"{result.problem}, by {solver_name(result.solver, result.info)}"
    return title, [result.problem.source]


def _best_solution(figure: Figure, compared: Comparison) -> _Drawn:
    if (best := best_result(compared.results)) is None:
        raise InputError("There is no solution to draw.")
    return _solution(figure, best)


def _energies(figure: Figure, runs: list[SampleResult]) -> _Drawn:
    from quboard.report import samples

    if not all(each.reads for each in runs):
        raise InputError("There are no reads to draw.")
    for axes, each in zip(figure.subplots(len(runs), squeeze=False).flat, runs, strict=True):
        draw_energies(axes, each.energies, each.ground_energy, each.run.qubo.formulation)
    return samples.title(runs[0]), [runs[0].problem.source, runs[0].run.source]


def _successes(figure: Figure, study: Benchmark) -> _Drawn:
    from quboard.report import bench, bench_charts

    axes = figure.subplots()
    bench_charts.draw_successes(axes, study.series, bench_charts.pens_of(study))
    labels = [str(line.get_label()) for line in axes.lines]
    for text in axes.legend(axes.lines, labels, frameon=False).get_texts():
        text.set_parse_math(False)
    return bench.title(study), study.inputs


def _conflict(figure: Figure, explanation: Explanation) -> _Drawn:
    problem, marked = explanation.problem, explanation.puzzle
    board = _board(problem)
    if marked is None:
        raise InputError(f"{problem} is {explanation.status}, so there is no conflict to draw.")
    board.draw_givens(figure.subplots(), marked)
    cause = "no solution keeps what is red" if explanation.bounds else "the rules cannot be met"
    return f"{problem.title}: {cause}", [problem.source]


def _chains(figure: Figure, found: Embeddings) -> _Drawn:
    from quboard.report.chip_picture import draw_chains

    assert found.embedding is not None
    draw_chains(figure.subplots(), found.embedding)
    return f"{found.problem} on {found.chip}", [found.problem.source]


_DRAW: dict[str, Callable[[Figure, Any], _Drawn]] = {
    "Result": _solution,
    "Comparison": _best_solution,
    "SampleResult": lambda figure, result: _energies(figure, [result]),
    "Study": lambda figure, study: _energies(figure, study.runs),
    "Explanation": _conflict,
    "Benchmark": _successes,
    "Embeddings": _chains,
}
"""By the name of the result's class, so that a picture of one imports no other's study."""


def require_conflict_plottable(problem: Problem, path: PathLike) -> None:
    """Refuse a picture of a conflict that cannot be made, before one is looked for."""
    _board(problem)
    require_plottable(problem, path)


def _board(problem: Problem) -> DrawsGivens:
    if not isinstance(problem, DrawsGivens):
        raise InputError(f"{problem} has no board to draw a conflict on. Leave out --plot.")
    return problem


def plot_conflict(explanation: Explanation, path: PathLike) -> None:
    """Write a picture of a puzzle's givens, with those that cannot hold together in red.

    Args:
        explanation: Of a puzzle that has no solution.
        path: A file whose name ends in .png or .svg.
    """
    plot(explanation, path)


def draw_board(axes: Any, puzzle: Problem, solution: Solution) -> None:
    """Draw a solution. On a board, givens are blue and blocked cells grey.

    Args:
        axes: Matplotlib axes.
        puzzle: A problem that has a picture.
        solution: Its solution or, for a puzzle, that of its extended Pyomo model.
    """
    puzzle = as_problem(puzzle)
    if solution is None:
        raise InputError("There is no solution to draw.")
    if not (puzzle.has_picture and isinstance(puzzle, Drawn)):
        raise InputError(f"{puzzle} has no board or other picture to draw.")
    try:
        puzzle.draw(axes, solution)
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError) as error:
        raise InputError(
            f"That is not in the form of a solution of {puzzle}. Give one as solve does."
        ) from error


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
