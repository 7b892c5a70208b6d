"""Views of the exact commands' results: solve, compare, verify, solvers and count."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from quboard.errors import printable
from quboard.formats.boards import solution_lines
from quboard.problems.base import Puzzle, counted
from quboard.problems.queens import Queens
from quboard.report import words
from quboard.report.words import duration, line, number, table
from quboard.result import Result

if TYPE_CHECKING:
    from quboard.studies.compare import Comparison
    from quboard.studies.count import Count
    from quboard.studies.solvers import SolverList
    from quboard.studies.verify import Verification

View = Iterator[RenderableType]
_SHOWN_QUEENS, _SHOWN_MAGIC, _SHOWN_NAMES = 40, 30, 200
_STYLES = {"solved": "green", "feasible": "green", "infeasible": "red", "unknown": "yellow"}
_STOPS = {
    "time_limit": "the time limit came first",
    "gave_up": "nothing was found, which proves nothing",
    "dry_run": "dry run, nothing was sent",
}


def heading(found: Result) -> list[str]:
    """What was found and how, in lines."""
    how = f"{found.method}, seed {found.seed}"
    text = f"{found.problem}: {found.status} by {found.solver} ({how}) in {duration(found.seconds)}"
    text += f" after {duration(found.startup_seconds)} of start-up" * (found.startup_seconds >= 1)
    lines = [
        text + ", checked" * found.checked,
        f"{found.solver} is {words.SIMULATION}" * bool(found.info.get("simulated")),
        "" if found.objective is None else f"objective {number(found.objective)}",
        found.detail or _STOPS.get(found.stop, ""),
        "; ".join(f"{key}: {value}" for key, value in words.facts(found.info).items()),
    ]
    return [printable(each) for each in lines if each]


def file_lines(found: Result) -> Iterator[str]:
    """A result for a file or a pipe: whole, and for a puzzle in a form that verify reads."""
    yield from (f"# {text}" for text in heading(found))
    if found.solution is not None and isinstance(found.problem, Puzzle):
        yield from solution_lines(found.problem, found.solution)
    elif found.solution is not None:
        yield from (f"{printable(name)} {value}" for name, value in found.solution.items())


def solution(found: Result) -> View:
    """A solution, or the start of one that would flood a screen."""
    problem, values = found.problem, found.solution
    if values is None:
        return
    if not isinstance(problem, Puzzle):
        yield line(f"at 1: {listed([name for name, value in values.items() if value])}")
    elif problem.n <= (_SHOWN_QUEENS if isinstance(problem, Queens) else _SHOWN_MAGIC):
        for text in solution_lines(problem, values):
            row = Text(text, no_wrap=True)
            row.highlight_words(["Q"], "bold cyan")
            row.highlight_words([".", "x"], "dim")
            yield row
    else:
        what = "columns" if isinstance(problem, Queens) else "first row"
        yield line(f"{what}: {' '.join(map(str, values.ravel()[:12]))} ...")
        yield line(
            "The board is too large to show. For all of it, use solve with --output FILE or "
            "--json.",
            "dim",
        )


def listed(names: list[str], most: int = _SHOWN_NAMES) -> str:
    more = f" and {len(names) - most:,} more" * (len(names) > most)
    return (" ".join(names[:most]) or "none") + more


def result(found: Result) -> View:
    first, *rest = heading(found)
    yield line(first, _STYLES[found.status])
    yield from map(line, rest)
    yield from solution(found)


def _gap(found: Result) -> str:
    if "gap" not in found.info:
        return "-"
    relative = found.info["relative_gap"]
    return number(found.info["gap"]) + ("" if relative is None else f" ({relative:.1%})")


def comparison(compared: Comparison) -> View:
    results = compared.results
    yield line(compared.problem, "bold")
    for best in sorted((r for r in results if r.checked), key=lambda r: r.status != "solved")[:1]:
        yield from solution(best)
    columns: dict[str, list[object]] = {
        "solver": [words.solver_name(r.solver, r.info) for r in results],
        "status": [
            line("failed", "red") if r.stop == "failed" else line(r.status, _STYLES[r.status])
            for r in results
        ],
        "method": [r.method for r in results],
        "objective": [number(r.objective) for r in results],
        "gap": [_gap(r) for r in results],
        "time": [duration(r.seconds) for r in results],
        "build": [duration(r.build_seconds) for r in results],
        "solve": [duration(r.solve_seconds) for r in results],
        "checked": ["yes" if r.checked else "no" for r in results],
    }
    filled = {name: cells for name, cells in columns.items() if any(cell != "-" for cell in cells)}
    yield line("")
    yield table(list(filled), zip(*filled.values(), strict=True))
    yield line("")
    notes = (
        r.detail or (f"{r.solver}: {_STOPS[r.stop]}" if r.stop in _STOPS else "") for r in results
    )
    yield from (line(note) for note in dict.fromkeys(notes) if note)
    yield from (
        line(f"{r.solver}: {duration(r.startup_seconds)} of start-up, not counted", "dim")
        for r in results
        if r.startup_seconds >= 2
    )
    for check in compared.checks:
        yield line(
            f"{'ok    ' if check.ok else 'FAILED'} {check.name}: {check.detail}",
            "" if check.ok else "red",
        )
    reasons: dict[str, list[str]] = {}
    for skipped in compared.skipped:
        reasons.setdefault(skipped.why, []).append(skipped.solver)
    yield from (
        line(f"not run: {', '.join(names)}: {why}", "dim") for why, names in reasons.items()
    )
    if compared.agree is None:
        yield line(
            "Fewer than two solvers gave a verdict, so nothing was cross-checked.", "bold yellow"
        )
    elif not compared.agree:
        yield line("The solvers DISAGREE.", "bold red")
    elif compared.failures:
        yield line(
            f"The verdicts agree, but {', '.join(r.solver for r in compared.failures)} failed.",
            "bold yellow",
        )
    else:
        yield line("All verdicts agree.", "bold green")


def verification(checked: Verification) -> View:
    verdict = "valid" if checked.valid else "invalid"
    yield line(
        f"{checked.problem.kind} {checked.problem.n}: {verdict}",
        "green" if checked.valid else "red",
    )
    yield from (line(f"  {violation}") for violation in checked.violations)


def solver_list(found: SolverList) -> View:
    rows = (
        (
            s.name,
            s.engine,
            "yes" if s.proves else "no",
            line("yes", "green") if s.ready else f"no: {s.remedy}",
        )
        for s in found.solvers
    )
    auto = "auto", "picks a ready, local solver", "", line("yes", "green")
    yield table(["solver", "engine", "proves", "ready"], [auto, *rows])


def count(found: Count) -> View:
    if found.total is None:
        done = f"{found.tasks_done:,} of {found.tasks:,} tasks"
        yield line(
            f"{found.problem}: no total; the time limit came after {done}. --checkpoint FILE "
            "lets a count go on.",
            "yellow",
        )
        return
    classes = (
        ""
        if found.fundamental is None
        else f", {found.fundamental:,} up to rotation and reflection"
    )
    yield line(
        f"{found.problem}: {counted(found.total, 'solution')}{classes} ({duration(found.seconds)})"
    )
