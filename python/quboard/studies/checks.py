"""The cross-checks of ``compare``: verdicts, objectives, energies and the models themselves."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from quboard.errors import TooLarge
from quboard.model import FREE, Model
from quboard.qubo.qubo import Qubo
from quboard.result import Result


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


def _names(results: Sequence[Result]) -> str:
    return ", ".join(result.solver for result in results)


def answer_checks(results: Sequence[Result]) -> Iterator[Check]:
    """Compare the verdicts, and the objectives where there are any. ``unknown`` has no say."""
    found = [r for r in results if r.checked]
    refuted = [r for r in results if r.status == "infeasible"]
    if found and refuted:
        yield Check(
            "verdicts", False, f"infeasible by {_names(refuted)}, yet solved by {_names(found)}"
        )
    elif len(found + refuted) > 1:
        what = "found a valid solution" if found else "proved that there is no solution"
        yield Check("verdicts", True, f"{len(found + refuted)} solvers {what}")
    values = {r: r.objective for r in found if r.objective is not None and r.problem.optimises}
    proved = [r for r in values if r.status == "solved"]
    if proved and len(values) > 1:
        pick = max if proved[0].problem.describe()["sense"] == "max" else min
        best = pick(values, key=values.__getitem__)
        beaten = [r for r in proved if not math.isclose(values[r], values[best], rel_tol=1e-12)]
        if beaten:
            claim = f"{beaten[0].solver} calls {values[beaten[0]]:.15g} best"
            yield Check(
                "objectives", False, f"{claim}, yet {best.solver} found {values[best]:.15g}"
            )
        else:
            yield Check(
                "objectives", True, f"{values[best]:.15g} is proved best by {_names(proved)}"
            )


def energy_checks(qubo: Qubo, results: Sequence[Result]) -> Iterator[Check]:
    """Each proved solution must have the ground energy in dimod's QUBO and Ising models."""
    penalties, problem = qubo.penalties, results[0].problem
    points = np.array([problem.encode(result.solution) for result in results])
    states = penalties.with_slack(points[:, penalties.free]).astype(np.int64)
    own = [penalties.model.sign * (result.objective or 0) for result in results]
    expected = np.array(own if qubo.valid_energy is None else [qubo.valid_energy] * len(own))
    what = "the ground energy" if qubo.safe else "a solution's energy"
    for name, spin in (("QUBO", False), ("Ising", True)):
        try:
            bqm = qubo.to_bqm(spin=spin, named=False)
        except TooLarge:
            return
        energies = bqm.energies((2 * states - 1 if spin else states, range(qubo.size)))
        biases, (_, _, couplers), offset = bqm.to_numpy_vectors()
        # The most that adding up this many floats can lose.
        sizes = np.abs(np.concatenate([biases, couplers, [offset]]))
        rounding = 1e-9 + np.finfo(float).eps * len(sizes) * sizes.sum()
        if rounding > qubo.price.min(initial=1) / 4:
            # A whole penalty could hide in that, so the check would show nothing.
            return
        wrong = np.flatnonzero(np.abs(energies - expected) > rounding)
        k = wrong[0] if len(wrong) else 0
        good = f"every proved solution has {what}, {expected[k]:.12g} ({qubo.formulation})"
        bad = f"{results[k].solver}'s solution has {energies[k]:.12g}, not {expected[k]:.12g}"
        yield Check(f"{name} energy", not len(wrong), bad if len(wrong) else good)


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
        s: dict(zip(m.variables.names(), m.fixed.tolist(), strict=True)) for s, m in built.items()
    }
    rows = {solver: _rows(model) for solver, model in built.items()}
    for has, lacks in ((first, second), (second, first)):
        for name, domain in domains[has].items():
            if domains[lacks].get(name) != domain:
                how = "free" if domain == FREE else f"fixed at {domain}"
                return f"{has} has the variable {name}, {how}, and {lacks} does not"
    for has, lacks in ((first, second), (second, first)):
        extra = Counter(rows[has]) - Counter(rows[lacks])
        for name, row in zip(built[has].row_names(), rows[has], strict=True):
            if row in extra:
                over = " ".join(sorted(variable for variable, _ in row[0])[:4])
                return f"{has} has the row {name} (over {over} ...), and {lacks} does not"
    return None


def model_checks(pair: dict[Result, Model]) -> Iterator[Check]:
    """Two separately written models must be the same, and each admit the other's solution."""
    first, second = pair
    difference = model_difference({result.solver: model for result, model in pair.items()})
    size = f"the same {len(pair[first].variables):,} variables and {len(pair[first].lower):,} rows"
    yield Check(f"models of {first.solver} and {second.solver}", not difference, difference or size)
    for solved, other in ((first, second), (second, first)):
        if solved.checked:
            problem, model = solved.problem, pair[other]
            values = dict(
                zip(problem.model().variables.names(), problem.encode(solved.solution), strict=True)
            )
            point = np.array([values.get(name, 0) for name in model.variables.names()])
            broken = [model.row_names()[r] for r in np.flatnonzero(model.broken(point))[:1]]
            admitted = model.admits(point)
            detail = (
                "satisfies it"
                if admitted
                else f"breaks {broken[0] if broken else 'a fixed variable'}"
            )
            yield Check(f"{solved.solver}'s solution in {other.solver}'s model", admitted, detail)
