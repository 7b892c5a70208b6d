"""Views of single answers: solve, verify, export, solvers and count."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from quboard.errors import counted
from quboard.report import words
from quboard.report.lines import further_solutions, heading, nonzeros_by_family, soft_lines
from quboard.report.words import STATUS_STYLES, View, duration, line, number, paragraph, table

if TYPE_CHECKING:
    from quboard.runs.result import Result
    from quboard.studies.count import Count
    from quboard.studies.solvers import SolverList
    from quboard.studies.verify import Verification


def solution(found: Result) -> View:
    """A solution, cut to a screen."""
    if found.solution is None:
        return
    own = found.problem.summary_lines(found.solution)
    if own is None:
        yield from map(paragraph, nonzeros_by_family(found.solution))
    else:
        yield from map(line, own)


def result(found: Result) -> View:
    first, *rest = heading(found)
    yield paragraph(first, STATUS_STYLES[found.status])
    yield from map(paragraph, rest)
    yield from map(line, soft_lines(found.broken_soft))
    yield from solution(found)
    for title, other in further_solutions(found):
        yield line(title, "bold")
        yield from solution(replace(found, solution=other))


def verification(checked: Verification) -> View:
    verdict, style = ("valid", "green") if checked.valid else ("invalid", "red")
    yield line(f"{checked.problem.title}: {verdict}", style)
    if checked.objective is not None:
        yield line(f"objective {number(checked.objective)}")
    yield from (line(f"  {violation}") for violation in checked.violations)
    yield from map(line, soft_lines(checked.broken_soft))


def exported(facts: Mapping[str, Any], path: str) -> View:
    """What ``export`` wrote. For standard output, only the notes."""
    if path != "-" and "weights" in facts:
        yield line(f"Wrote {path}")
        yield words.qubo_table(facts)
    elif path != "-":
        size = f"{counted(facts['variables'], 'variable')}, {counted(facts['rows'], 'constraint')}"
        yield line(f"Wrote {path}: {size}")
    yield from map(paragraph, facts.get("notes", ()))


def solver_list(found: SolverList) -> View:
    rows = [["auto", "an exact solver, and the annealer", "yes", line("yes", "green")]]
    for solver in found.solvers:
        ready = line("yes", "green") if solver.ready else line("no", "yellow")
        rows.append([solver.name, solver.engine, "yes" if solver.proves else "no", ready])
    yield table(["solver", "engine", "proves", "ready"], rows)
    remedies: dict[str, list[str]] = {}
    for solver in found.solvers:
        if solver.remedy:
            remedies.setdefault(solver.remedy, []).append(solver.name)
    if remedies:
        yield line("")
    for remedy, names in remedies.items():
        yield paragraph(f"{', '.join(names)}:")
        yield line(f"  {remedy}")


def count(found: Count) -> View:
    if found.total is None:
        done = f"{found.tasks_done:,} of {counted(found.tasks, 'task')}"
        yield paragraph(f"{found.problem}: no total; the time limit came after {done}.", "yellow")
        yield line("--checkpoint FILE lets a count go on.")
        return
    text = f"{found.problem}: {counted(found.total, 'solution')}"
    if found.fundamental is not None:
        text += f", {found.fundamental:,} up to rotation and reflection"
    yield paragraph(f"{text} ({duration(found.seconds)})")
