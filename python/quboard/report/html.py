"""A sampling study as one self-contained page."""

from __future__ import annotations

import base64
import io
import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from quboard.formats.files import PathLike, writing
from quboard.problems.base import Puzzle
from quboard.qubo.own import row_labels
from quboard.report import experiments, pictures, words
from quboard.studies.analysis import SampleResult, Study
from quboard.studies.embed import clique_qubits

_CLASSES, _TERMS = 24, 7


def write_report(study: Study | SampleResult, path: PathLike, command: str | None = None) -> None:
    """Write the page. ``command`` is what reproduces it; by default it is worked out."""
    results = study.runs if isinstance(study, Study) else [study]
    first = results[0].run
    source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(
        source
    )
    page = template.render(
        title=experiments.title(results[0]),
        names=[result.run.qubo.formulation for result in results],
        figures=experiments.side_by_side(results),
        sections=[_section(result) for result in results],
        commands=[command] if command else [_command(result) for result in results],
        seed=first.seed,
        versions=first.versions,
        failure=results[0].failure,
    )
    with writing(path) as stream:
        stream.write(page.encode())


def _picture(draw: Callable[[Any], None], width: float, height: float) -> str:
    figure, image = Figure(figsize=(width, height), layout="constrained"), io.BytesIO()
    draw(figure.subplots())
    figure.savefig(image, format="png", dpi=110)
    return base64.b64encode(image.getvalue()).decode()


def _section(result: SampleResult) -> dict[str, Any]:
    problem, qubo = result.problem, result.run.qubo
    matrices: list[tuple[str, Any]] = []
    if qubo.size and "couplers" in qubo.describe():
        labels = row_labels(qubo.penalties)
        terms = list(dict.fromkeys(labels))[:_TERMS]
        matrices = [("whole", None), *((f"term: {term}", labels == term) for term in terms)]
    chip = "the simulated chip" if result.run.info.get("simulated") else "the chip"
    histograms = {"logical model": result.energies, f"on {chip}": result.chip_energies}
    failed = result.failed_point
    return {
        "name": qubo.formulation,
        "matrices": [
            (
                title,
                _picture(
                    partial(pictures.draw_matrix, qubo=qubo, title=title, only=only), 3.1, 2.7
                ),
            )
            for title, only in matrices
        ],
        "cliques": {
            name: words.number(n or "does not fit") for name, n in clique_qubits(qubo.size).items()
        },
        "histograms": [
            (
                title,
                _picture(
                    partial(
                        pictures.draw_energies,
                        energies=energies,
                        ground=result.ground_energy,
                        title=title,
                    ),
                    4.8,
                    2.9,
                ),
            )
            for title, energies in histograms.items()
            if energies
        ],
        "classes": [
            (
                each,
                _picture(
                    partial(pictures.draw_board, puzzle=problem, solution=each.solution), 1.5, 1.5
                ),
            )
            for each in result.class_shares[: _CLASSES if problem.n <= 100 else 1]
        ],
        "all_classes": result.classes,
        "best": None if isinstance(problem, Puzzle) else result.best.solution,
        "failed": None if failed is None else _failure(result),
    }


def _failure(result: SampleResult) -> dict[str, Any]:
    problem, model, point = result.problem, result.run.qubo.penalties.model, result.failed_point
    assert point is not None
    rows = [
        name for name, broken in zip(model.row_names(), model.broken(point), strict=True) if broken
    ]
    draw = (
        partial(pictures.draw_failure, puzzle=problem, point=point)
        if isinstance(problem, Puzzle)
        else None
    )
    return {"rows": rows[:40], "picture": draw and _picture(draw, 3.2, 3.2)}


def _command(result: SampleResult) -> str:
    """The command that draws these reads again."""
    problem, run, given = result.problem, result.run, result.problem.describe()
    flags: list[Sequence[object]] = [("solver", run.solver), ("formulation", run.qubo.formulation)]
    flags += [
        ("pin", f"{r},{c}" + "".join(f"={v}" for v in value))
        for r, c, *value in given.get("pins", ())
    ]
    flags += [("block", f"{r},{c}") for r, c in given.get("blocked", ())]
    flags += [("weight", f"{group}={weight!r}") for group, weight in run.qubo.weights.items()]
    flags += [] if run.qubo.soft_pin is None else [("soft-pin-field", run.qubo.soft_pin)]
    flags += [*run.options.items(), ("seed", run.seed), ("time-limit", run.time_limit)]
    flags += [("repair", True)] * bool(result.repair)
    parts = [
        f"--{str(name).replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in flags
    ]
    return shlex.join(
        ["quboard", "sample", problem.kind, str(given.get("name", problem.n)), *parts]
    )
