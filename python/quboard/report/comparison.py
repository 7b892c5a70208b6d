"""The view of ``compare``."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.table import Table
from rich.text import Text

from quboard.report import answers, words
from quboard.report.lines import STOPS
from quboard.report.terminal import WIDTH
from quboard.report.words import STATUS_STYLES, View, duration, line, number, paragraph, table
from quboard.runs.result import best_result

if TYPE_CHECKING:
    from quboard.runs.result import Result
    from quboard.studies.compare import Comparison


def comparison(compared: Comparison, reasons: bool = False) -> View:
    """With ``reasons``, each solver or check that was not run is given with its reason."""
    results = compared.results
    yield line(compared.problem, "bold")
    if best := best_result(results):
        yield from answers.solution(best)
    yield line("")
    yield _table(results)
    yield line("")
    yield from _notes(results)
    for check in compared.checks:
        text = f"{check.name}: {check.detail}"
        # A failure may quote a constraint, which must stay whole to be searched for.
        yield words.labelled("ok    ", text) if check.ok else line(f"FAILED {text}", "red")
    yield from _not_run(compared, reasons)
    if compared.advice:
        yield paragraph(compared.advice, "yellow")
    yield _verdict(compared)


def _table(results: list[Result]) -> Table:
    columns: dict[str, list[object]] = {
        "solver": [words.solver_name(r.solver, r.info) for r in results],
        "status": [_status(r) for r in results],
    }
    if any(result.objective is not None for result in results):
        columns["objective"] = [number(r.objective) for r in results]
        columns["bound"] = [
            "-" if r.bound is None or r.status == "solved" else f"{r.bound:.8g}" for r in results
        ]
        columns["gap"] = [
            words.share(r.info.get("relative_gap", r.gap if r.status != "solved" else None))
            for r in results
        ]
        columns["time"] = [duration(r.seconds) for r in results]
    else:
        columns["method"] = [r.method for r in results]
        columns["time"] = [duration(r.seconds) for r in results]
        columns["build"] = [duration(r.build_seconds) for r in results]
        columns["solve"] = [duration(r.solve_seconds) for r in results]
    columns["checked"] = ["yes" if r.checked else "no" for r in results]
    filled = {name: cells for name, cells in columns.items() if any(cell != "-" for cell in cells)}
    return table(list(filled), zip(*filled.values(), strict=True))


def _status(result: Result) -> Text:
    if result.stop == "failed":
        return line("failed", "red")
    return line(result.status, STATUS_STYLES[result.status])


def _notes(results: list[Result]) -> View:
    for result in results:
        if how := words.how([result.info]):
            yield paragraph(f"{result.solver}: {how}")
    solvers_by_note: dict[str, list[str]] = {}
    for result in results:
        if note := result.detail or STOPS.get(result.stop):
            solvers_by_note.setdefault(note, []).append(result.solver)
    for note, names in solvers_by_note.items():
        yield paragraph(note if note.startswith(names[0]) else f"{', '.join(names)}: {note}")
    for result in results:
        if result.startup_seconds >= words.NOTABLE_START_UP:
            yield line(f"{result.solver}: {words.start_up(result.startup_seconds)}", "dim")


def _not_run(compared: Comparison, reasons: bool) -> View:
    ran = {result.solver for result in compared.results}
    skipped = [each for each in compared.skipped if each.solver not in ran]
    if skipped and not reasons:
        yield line(_in_one_line([each.solver for each in skipped]), "dim")
        return
    names_by_reason: dict[str, list[str]] = {}
    for each in skipped:
        names_by_reason.setdefault(each.why, []).append(each.solver)
    for why, group in names_by_reason.items():
        yield paragraph(f"not run: {', '.join(group)}:", "dim")
        yield line(f"  {why}", "dim")


def _in_one_line(names: list[str]) -> str:
    """As many of the names as fit the width."""
    for shown in range(len(names), 0, -1):
        more = f" and {len(names) - shown} more" if shown < len(names) else ""
        text = f"not run (see --why): {', '.join(names[:shown])}{more}"
        if len(text) <= WIDTH:
            break
    return text


def _verdict(compared: Comparison) -> Text:
    if compared.agree is None:
        return line(
            "Fewer than two solvers gave a verdict, so nothing was cross-checked.", "bold yellow"
        )
    if not compared.agree:
        return line("The solvers DISAGREE.", "bold red")
    if compared.failures:
        failed = ", ".join(result.solver for result in compared.failures)
        return line(f"The verdicts agree, but {failed} failed.", "bold yellow")
    return line("All verdicts agree.", "bold green")
