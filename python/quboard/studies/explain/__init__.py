"""Why a problem has no solution: parts that cannot hold together, of which none can be dropped.

``parts`` says what can be dropped, ``shrink`` drops it, ``cases`` decides on what is left, and
``search`` is the worker's job.
"""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from quboard.core.abilities import HasGivens
from quboard.core.model import Array
from quboard.core.notation import bounded_text
from quboard.core.printable import Printable
from quboard.core.problem import Problem
from quboard.engines import registry
from quboard.errors import InputError, printable
from quboard.formats.models.readable import constraint_text
from quboard.problems.registry import as_problem
from quboard.runs import auto
from quboard.runs.execute import launch
from quboard.runs.run import Run
from quboard.runtime.events import listening
from quboard.studies.explain.search import UNKNOWN, Conflict, find_conflict


@dataclass(frozen=True, eq=False, kw_only=True)
class Explanation(Printable):
    """Whether a problem has a solution and, if it has none, why.

    Attributes:
        problem: What was explained.
        solver: The solver that confirmed each step.
        status: ``infeasible``, ``feasible`` or ``unknown``.
        rows: The names of the constraints in the conflict.
        bounds: The names of the variables whose bounds or fixed values are in it. For a puzzle,
            the givens, such as ``pin 1,2``, ``block 3,4`` and ``clue 1,1=5``.
        lines: Those constraints and bounds in readable form.
        minimal: Whether solving has shown that none of them can be dropped.
        puzzle: For a puzzle, the board with only those givens.
        detail: What else a reader should know, in sentences.
        seconds: The time that it took.
    """

    problem: Problem
    solver: str
    status: Literal["infeasible", "feasible", "unknown"]
    rows: list[str] = field(default_factory=list)
    bounds: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list, repr=False)
    minimal: bool = False
    puzzle: Problem | None = None
    detail: str = ""
    seconds: float = 0.0


def explain(
    problem: Any, solver: Any = "auto", *, time_limit: float = 60, seed: int = 0
) -> Explanation:
    """Find constraints and bounds, or a puzzle's givens, that cannot hold together.

    Args:
        problem: Anything that ``solve`` takes.
        solver: A MILP solver or, for a puzzle, ``search``. ``auto`` chooses as ``solve`` does.
        time_limit: Seconds. When they are up, the smallest conflict so far is returned.
        seed: The solver's seed.

    >>> import quboard
    >>> explain(quboard.Queens(8, pins=[(1, 1), (2, 5), (4, 4)])).bounds
    ['pin 1,1', 'pin 4,4']
    """
    problem = as_problem(problem)
    chosen = registry.find(auto.exact_solver(problem, False) if auto.is_auto(solver) else solver)
    if chosen.kind not in ("milp", "search"):
        raise InputError(f"{chosen.name} cannot explain. Use auto, a MILP solver or search.")
    run = Run.of(problem, chosen, time_limit=time_limit, seed=seed)
    if not isinstance(problem, HasGivens):
        problem.require_whole()
    latest = deque([UNKNOWN], maxlen=1)
    with listening(latest.append, Conflict):
        finished = launch(run, find_conflict)
    conflict = finished.value or latest[0]
    found = Explanation(
        problem=problem,
        solver=chosen.name,
        status=conflict.status,
        minimal=conflict.minimal,
        detail=_detail(conflict),
        seconds=finished.seconds,
    )
    if conflict.status != "infeasible":
        return found
    if isinstance(problem, HasGivens):
        return _with_givens(found, problem.keeping(conflict.parts))
    return _with_constraints(found, conflict.parts)


def _detail(conflict: Conflict) -> str:
    cause, remedy = "Time ran out", "Raise --time-limit."
    if conflict.imprecise:
        cause, remedy = "The solver's arithmetic gave out", "Try another solver."
    if conflict.imprecise and conflict.no_form:
        cause, remedy = f"{conflict.no_form} The search ended", "Try the solver scip."
    if conflict.status == "unknown":
        return f"{cause} before a solution or a conflict was found. {remedy}"
    if conflict.status == "infeasible" and not conflict.minimal:
        return f"{cause} before the conflict was minimal, so some may not be needed. {remedy}"
    return ""


def _with_constraints(found: Explanation, parts: Array) -> Explanation:
    model, _ = found.problem.as_written()
    variables, names, row_names = model.variables, model.variables.names(), model.row_names()
    texts = [partial(constraint_text, model, row) for row in range(len(row_names))]
    for group in model.hard:
        row_names += group.family.names()
        texts += [partial(group.text, k) for k in range(len(group))]
    rows = parts[parts < len(row_names)].tolist()
    bounded = (parts[parts >= len(row_names)] - len(row_names)).tolist()
    lines = [f"{row_names[row]}: {texts[row](names)}" for row in rows]
    lines += [bounded_text(names[k], variables.lower[k], variables.upper[k]) for k in bounded]
    return replace(
        found,
        rows=[row_names[row] for row in rows],
        bounds=[names[k] for k in bounded],
        lines=[printable(line) for line in lines],
    )


def _with_givens(found: Explanation, puzzle: Any) -> Explanation:
    names = puzzle.given_names()
    detail = " ".join(filter(None, [puzzle.contradiction(), found.detail]))
    return replace(found, bounds=names, lines=names, puzzle=puzzle, detail=detail)
