"""Hold the models that two modelling tools built of one puzzle against each other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from quboard.core.model import Model
from quboard.core.solver import Solver
from quboard.runs.result import Result
from quboard.studies.checks import Check, Skipped

READ_BACK_NONZEROS = 1_100_000


def model_checks(
    results: Sequence[Result], built: Mapping[str, Model], solvers: Mapping[str, Solver]
) -> Iterator[Check | Skipped]:
    """Each tool's models must be the same as the other's, and admit the other's solution."""
    by_tool: dict[str | None, list[Result]] = {}
    for result in results:
        if result.solver in built:
            by_tool.setdefault(solvers[result.solver].modelling, []).append(result)
    if len(by_tool) < 2:
        why = f"it needs both models built in time, with at most {READ_BACK_NONZEROS:,} nonzeros"
        yield Skipped("model check", why)
        return
    (first, *others), seconds = (by_tool[tool] for tool in sorted(by_tool, key=str)[:2])
    for pair in [*((first, second) for second in seconds), *((o, seconds[0]) for o in others)]:
        yield _same_model({result.solver: built[result.solver] for result in pair})
        for solved, other in (pair, pair[::-1]):
            if solved.checked:
                yield _admitted(solved, other.solver, built[other.solver])


def _same_model(pair: dict[str, Model]) -> Check:
    (first, model), (second, _) = pair.items()
    difference = model_difference(pair)
    size = f"the same {len(model.variables):,} variables and {len(model.lower):,} constraints"
    return Check(f"models of {first} and {second}", not difference, difference or size)


def _admitted(solved: Result, builder: str, model: Model) -> Check:
    names = solved.problem.model().variables.names()
    values = dict(zip(names, solved.problem.encode(solved.solution), strict=True))
    point = np.array([values.get(name, 0) for name in model.variables.names()])
    name = f"{solved.solver}'s solution in {builder}'s model"
    if model.admits(point):
        return Check(name, True, "satisfies it")
    broken = np.flatnonzero(model.broken(point))
    what = model.row_names()[broken[0]] if len(broken) else "a fixed variable"
    return Check(name, False, f"breaks {what}")


def _rows(model: Model) -> list[tuple[Any, ...]]:
    """Each row as a value that does not depend on the order of variables or terms."""
    names = model.variables.names()
    terms = (
        zip(*(part.tolist() for part in model.row(r)), strict=True) for r in range(len(model.lower))
    )
    bounds = zip(model.lower.tolist(), model.upper.tolist(), strict=True)
    return [
        (frozenset((names[k], c) for k, c in row), *pair)
        for row, pair in zip(terms, bounds, strict=True)
    ]


def model_difference(built: dict[str, Model]) -> str | None:
    """The first variable or row that one of two models has and the other lacks."""
    first, second = built
    domains = {
        s: dict(
            zip(
                m.variables.names(),
                zip(m.variables.lower, m.variables.upper, strict=True),
                strict=True,
            )
        )
        for s, m in built.items()
    }
    rows = {solver: _rows(model) for solver, model in built.items()}
    for has, lacks in ((first, second), (second, first)):
        for name, domain in domains[has].items():
            if domains[lacks].get(name) != domain:
                how = f"from {domain[0]:g} to {domain[1]:g}"
                return f"{has} has the variable {name}, {how}, and {lacks} does not"
    for has, lacks in ((first, second), (second, first)):
        extra = Counter(rows[has]) - Counter(rows[lacks])
        for name, row in zip(built[has].row_names(), rows[has], strict=True):
            if row in extra:
                over = " ".join(sorted(variable for variable, _ in row[0])[:4])
                return f"{has} has the row {name} (over {over} ...), and {lacks} does not"
    return None
