"""Hold all the runs of an instance against each other, and against its best known value."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from quboard.core.problem import Problem
from quboard.runs.check import passes_bound
from quboard.runs.result import Result
from quboard.studies.bench.instances import Instance
from quboard.studies.bench.record import RunRecord, best_of, tightest_of
from quboard.studies.bench.store import Store
from quboard.studies.checks import answer_checks


@dataclass(frozen=True)
class Finding:
    """Something about an instance that a reader must not miss.

    Attributes:
        kind: ``disagreement`` between runs, a value that ``beats_best`` known, or a proof that
            ``denies_best``.
    """

    instance: str
    kind: Literal["disagreement", "beats_best", "denies_best"]
    detail: str


def findings(
    instance: Instance, records: list[RunRecord], labels: dict[str, str], store: Store
) -> Iterator[Finding]:
    """``records`` are all that the store has of it, and ``labels`` name this study's by key."""

    def called(record: RunRecord) -> str:
        if record.key in labels:
            return f"{labels[record.key]} (seed {record.seed})"
        return f"{record.label} (seed {record.seed}, stored earlier)"

    problem = instance.problem
    witnesses = [
        _result(problem, called(each), each, store) for each in _extremes(problem, records)
    ]
    for check in answer_checks(witnesses):
        if not check.ok:
            yield Finding(instance.name, "disagreement", check.detail)
    if false := next((record for record in records if record.stop == "false_proof"), None):
        yield Finding(instance.name, "disagreement", f"{called(false)}: {false.detail}")
    own = [record for record in records if record.key in labels]
    yield from _against_best_known(instance, [(called(r), r) for r in _extremes(problem, own)])


def _extremes(problem: Problem, records: list[RunRecord]) -> list[RunRecord]:
    """The best solution and the boldest claim of each kind. If any runs disagree, these do."""
    sign = problem.sign
    solved = [record for record in records if record.status == "solved"]
    unproved = [record for record in records if record.status != "solved"]
    chosen = [
        best_of(problem, records),
        max(solved, key=lambda record: sign * (record.objective or 0), default=None),
        tightest_of(problem, unproved),
        next((record for record in records if record.status == "infeasible"), None),
        next((record for record in records if record.status == "unbounded"), None),
    ]
    return list({record.key: record for record in chosen if record}.values())


def _result(problem: Problem, name: str, record: RunRecord, store: Store) -> Result:
    return Result(
        problem=problem,
        solver=name,
        status="unknown" if record.status == "failed" else record.status,
        stop="finished",
        seed=record.seed,
        solution=store.solution(record.key, problem) if record.valid else None,
        exact_objective=record.objective,
        bound=record.bound,
    )


def _against_best_known(instance: Instance, runs: list[tuple[str, RunRecord]]) -> Iterator[Finding]:
    """Each run comes with what a message calls it, and the best is the first."""
    known, problem = instance.best_known, instance.problem
    if known is None or not runs:
        return
    stated = f"the best known value, {float(known.value):.15g}"
    name, best = runs[0]
    if best.objective is not None and known.is_beaten_by(problem, best.objective):
        detail = f"{name} found {float(best.objective):.15g}, which beats {stated}"
        yield Finding(instance.name, "beats_best", detail)
    for name, record in runs:
        if record.status == "solved":
            denies = not known.is_reached_by(problem, record.objective or 0)
        elif record.bound is not None:
            denies = passes_bound(problem, float(known.value), record.bound)
        else:
            denies = record.status == "infeasible"
        if denies:
            detail = f"by what {name} proved, no solution reaches {stated}"
            yield Finding(instance.name, "denies_best", detail)
            return
