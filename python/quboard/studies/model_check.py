"""Hold the models that two modelling tools built of one puzzle against each other."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress

import numpy as np

from quboard.core.model import Model
from quboard.core.solver import Solver
from quboard.runs.result import Result
from quboard.studies.checks import Check, Skipped
from quboard.studies.diff.differences import differences
from quboard.studies.diff.sides import Side, aligned
from quboard.studies.diff.structure import compared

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
    sides = (Side.of(solver, built) for solver, built in pair.items())
    structure = compared(*aligned(*sides))
    constraints = len(model.lower) + sum(map(len, model.hard))
    size = f"the same {len(model.variables):,} variables and {constraints:,} constraints"
    detail = size if structure.same else differences(structure)[0]
    return Check(f"models of {first} and {second}", structure.same, detail)


def _admitted(solved: Result, builder: str, model: Model) -> Check:
    names = solved.problem.model().variables.names()
    values = dict(zip(names, solved.problem.encode(solved.solution), strict=True))
    point = np.array([values.get(name, 0) for name in model.variables.names()])
    name = f"{solved.solver}'s solution in {builder}'s model"
    if model.admits(point):
        return Check(name, True, "satisfies it")
    broken = list(compress(model.row_names(), model.broken(point)))
    for group in model.hard:
        broken += compress(group.family.names(), group.broken(model.variables, point))
    return Check(name, False, f"breaks {broken[0] if broken else 'a fixed variable'}")
