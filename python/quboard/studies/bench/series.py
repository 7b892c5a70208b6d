"""The runs of one solver on one instance, and their statistics over its seeds."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy.special import gammaincinv

from quboard.core.problem import Problem
from quboard.core.solver import PROOFS
from quboard.studies.bench.entrants import Entrant
from quboard.studies.bench.instances import Instance, ReferenceValue
from quboard.studies.bench.quantiles import CONFIDENCE, Attempts, finite, seconds_to_solution
from quboard.studies.bench.record import RunRecord, best_of, tightest_of, versions_of

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Summary:
    """One solver on one instance. A figure that cannot be given is None.

    Attributes:
        solver: Its label.
        valid: The runs that found a solution. ``valid_share`` is their share of all runs.
        proved: The runs that proved an optimum, or that there is none.
        median: Of all runs, with those that found no solution ranked last.
        reference: The best known value or, with none, the best that the study found.
        gap: How much worse ``best`` is than the reference, as a share of it.
        seconds_to_best: The median over the valid runs.
        reached: The runs that reached the target.
        seconds_to_target: The time of all runs up to the target, divided by ``reached``. Its 95%
            confidence interval is from ``seconds_to_target_low`` to ``seconds_to_target_high``.
        tts99: The time in which restarted runs reach the target with 99% confidence.
        quboard: The version that did the runs.
    """

    instance: str
    solver: str
    variables: int | None
    runs: int
    valid: int
    valid_share: float
    proved: int
    failed: int
    best: float | None
    median: float | None
    bound: float | None
    reference: float | None
    reference_origin: str | None
    gap: float | None
    median_gap: float | None
    seconds_to_best: float | None
    target: float | None
    reached: int
    seconds_to_target: float | None
    seconds_to_target_low: float
    seconds_to_target_high: float | None
    tts99: float | None
    family: str | None
    size: float | None
    quboard: str


@dataclass(frozen=True, eq=False)
class Series:
    """The runs of one solver on one instance, a run for each seed."""

    instance: Instance
    entrant: Entrant
    records: list[RunRecord]
    reference: ReferenceValue | None
    """What its gaps are measured against."""
    target: ReferenceValue | None
    """What its time to target is measured to."""
    packed_best: bytes | None = field(repr=False)

    @property
    def simulated(self) -> bool:
        """Whether its solver, or one that this calls, only imitates hardware."""
        reported = any(record.info.get("simulated") for record in self.records)
        return self.entrant.option_taker.simulated or reported

    @cached_property
    def summary(self) -> Summary:
        return _summarise(self)

    @cached_property
    def attempts(self) -> Attempts:
        times = [seconds_to_target(self.instance.problem, run, self.target) for run in self.records]
        pairs = zip(self.records, times, strict=True)
        seconds = [_seconds_in_vain(run) if time is None else time for run, time in pairs]
        return Attempts(np.array(seconds, float), np.array([time is not None for time in times]))


def by_entrant(series: Iterable[Series]) -> list[list[Series]]:
    return list(grouped(series, lambda each: each.entrant).values())


def by_instance(series: Iterable[Series]) -> list[list[Series]]:
    return list(grouped(series, lambda each: each.instance).values())


def by_family(series: Iterable[Series]) -> list[list[Series]]:
    return list(grouped(series, lambda each: each.instance.group).values())


def _summarise(series: Series) -> Summary:
    problem, records = series.instance.problem, series.records
    reference, target = series.reference, series.target
    valid = [record for record in records if record.valid]
    leader, bounding = best_of(problem, records), tightest_of(problem, records)
    best, median = leader.objective if leader else None, median_objective(problem, records)
    spent, reached = float(series.attempts.seconds.sum()), int(series.attempts.reached.sum())
    expected, low, high = expected_time(spent, reached)
    return Summary(
        instance=series.instance.name,
        solver=series.entrant.label,
        variables=problem.variable_count or None,
        runs=len(records),
        valid=len(valid),
        valid_share=len(valid) / len(records),
        proved=sum(r.status in PROOFS for r in records),
        failed=sum(record.status == "failed" for record in records),
        best=as_number(best),
        median=as_number(median),
        bound=bounding.bound if bounding else None,
        reference=as_number(reference.value) if reference else None,
        reference_origin=reference.origin if reference else None,
        gap=reference.gap(problem, best) if reference else None,
        median_gap=reference.gap(problem, median) if reference else None,
        seconds_to_best=statistics.median(map(seconds_to_best, valid)) if valid else None,
        target=as_number(target.value) if target else None,
        reached=reached,
        seconds_to_target=expected,
        seconds_to_target_low=low,
        seconds_to_target_high=high,
        tts99=finite(seconds_to_solution(series.attempts)[1]),
        family=series.instance.family,
        size=series.instance.size,
        quboard=versions_of(records),
    )


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Any, list[T]]:
    """In the order in which the keys first come."""
    groups: dict[Any, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def as_number(value: Fraction | None) -> float | None:
    """A whole value as an int, so that it is written as one."""
    if value is None:
        return None
    return int(value) if value.denominator == 1 and abs(value) < 2**63 else float(value)


def median_objective(problem: Problem, records: Sequence[RunRecord]) -> Fraction | None:
    """None if the middle of the ranking falls on a run without a solution."""
    values = [record.objective for record in records if record.objective is not None]
    values.sort(reverse=problem.maximise)
    lower, upper = (len(records) - 1) // 2, len(records) // 2
    return (values[lower] + values[upper]) / 2 if upper < len(values) else None


def seconds_to_best(record: RunRecord) -> float:
    return record.seconds if record.seconds_to_best is None else record.seconds_to_best


def seconds_to_target(
    problem: Problem, record: RunRecord, target: ReferenceValue | None
) -> float | None:
    """When a run reached the target, if it did. With no target, any solution or proof does."""
    if target is None:
        if record.status in ("infeasible", "unbounded"):
            return record.seconds
        return seconds_to_best(record) if record.valid else None
    if record.objective is None or not target.is_reached_by(problem, record.objective):
        return None
    earliest = seconds_to_best(record)
    for seconds, value in reversed(record.history[:-1]):
        if not target.is_reached_by(problem, value):
            break
        earliest = seconds
    return earliest


def _seconds_in_vain(record: RunRecord) -> float:
    """A run that missed the target costs its time. Failing early must not make a solver fast."""
    return record.time_limit if record.status == "failed" else record.seconds


def expected_time(spent: float, reached: int) -> tuple[float | None, float, float | None]:
    """The expected time to the target with restarts, and its confidence interval.

    The runs that missed are censored: they add their time and no success. The interval is the
    chi-squared one for an exponential law, which with no success still has a lower end.
    """
    tail = (1 - CONFIDENCE) / 2
    low = spent / float(gammaincinv(reached + 1, 1 - tail))
    if not reached:
        return None, low, None
    return spent / reached, low, spent / float(gammaincinv(reached, tail))
