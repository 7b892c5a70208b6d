"""How the time to solution grows with size in a family, for each solver and at its best effort."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from quboard.core.model import Array
from quboard.studies.bench.efforts import Ladder, ladders_of
from quboard.studies.bench.quantiles import (
    finite,
    percentile_interval,
    quantile,
    resampled,
    seconds_to_solution,
    slopes,
)
from quboard.studies.bench.series import Series, by_entrant, grouped

MEDIAN = 0.5
_LEVELS = {0.25: 1, MEDIAN: 1, 0.75: 1, 0.9: 30}
"""The quantiles, each with the instances that it needs."""


@dataclass(frozen=True, kw_only=True)
class ScalingPoint:
    """A quantile, over the instances of one size, of a solver's time to solution at 99%.

    Attributes:
        solver: Its label, or that of the best of its efforts.
        censored: The instances on which no run reached the target. They rank last.
        seconds: None if the quantile falls on such an instance.
        low: The lower end of its 95% confidence interval. It or ``high`` is None if that is open.
        best_effort: The effort with the least median at this size, of those that were tried.
        at_edge: Whether that is the smallest or the largest, so that a better may lie beyond.
    """

    family: str
    solver: str
    size: float
    instances: int
    censored: int
    quantile: float
    seconds: float | None
    low: float | None
    high: float | None
    best_effort: float | None = None
    at_edge: bool | None = None


@dataclass(frozen=True, kw_only=True)
class ScalingFit:
    """A law fitted to the logarithms of a solver's medians, leaving out those that are censored.

    Attributes:
        law: ``exponential`` is factor × 2^(exponent × size); ``power`` is factor × size^exponent.
        low: The lower end of the exponent's 95% interval. It or ``high`` is None if that is open.
        residual: The root mean square of the medians' distances from the law, in powers of two.
    """

    family: str
    solver: str
    law: Literal["exponential", "power"]
    exponent: float
    low: float | None
    high: float | None
    factor: float
    residual: float
    least_size: float
    greatest_size: float

    def seconds(self, sizes: Array) -> Array:
        base = 2.0 ** (self.exponent * sizes) if self.law == "exponential" else sizes**self.exponent
        return self.factor * base


@dataclass(frozen=True)
class Scaling:
    """One family's ``points`` and ``fits``. ``ladders`` are its solvers at several efforts."""

    family: str
    points: list[ScalingPoint]
    fits: list[ScalingFit]
    ladders: list[Ladder]

    def medians(self, solver: str) -> list[ScalingPoint]:
        """By size."""
        return [each for each in self.points if (each.solver, each.quantile) == (solver, MEDIAN)]

    @property
    def solvers(self) -> list[str]:
        """Their labels, with each ladder in the place of its efforts."""
        rungs = {label for ladder in self.ladders for label in ladder.efforts}
        return [each for each in dict.fromkeys(p.solver for p in self.points) if each not in rungs]


class _Measured(NamedTuple):
    """A solver at one size. Each level of quantile has its point, and its replicates."""

    points: dict[float, ScalingPoint]
    replicates: dict[float, Array]


def scaling_of(series: Sequence[Series]) -> Scaling:
    """The scaling of the runs of one family. No law is fitted to instances that are unrelated."""
    family, sizes = series[0].instance.group, sorted({each.instance.extent for each in series})
    curves: dict[str, dict[float, _Measured]] = {}
    for own in by_entrant(series):
        by_size = grouped(own, lambda each: each.instance.extent)
        # All solvers draw the same instances at a size, so that their efforts compare in pairs.
        curves[own[0].entrant.label] = {
            size: _measured(by_size[size], seed)
            for seed, size in enumerate(sizes)
            if size in by_size
        }
    ladders = ladders_of([own[0].entrant for own in by_entrant(series)])
    for ladder in ladders:
        tried = [size for size in sizes if any(size in curves[rung] for rung in ladder.efforts)]
        curves[ladder.label] = {size: _at_best_effort(ladder, curves, size) for size in tried}
    points = [p for curve in curves.values() for at in curve.values() for p in at.points.values()]
    fits = [fit for curve in curves.values() for fit in _fits(curve)] if are_related(series) else []
    return Scaling(family, points, fits, ladders)


def are_related(series: Sequence[Series]) -> bool:
    """Whether a table names their family, or they are puzzles, which differ only in size."""
    return all(each.instance.family or each.instance.problem.formulations for each in series)


def _measured(series: list[Series], seed: int) -> _Measured:
    instances = [each.attempts for each in series]
    times = np.stack([seconds_to_solution(each) for each in instances], axis=-1)
    again = resampled(instances, seed)
    replicates = {q: quantile(again, q) for q, needed in _LEVELS.items() if len(series) >= needed}
    points = {}
    for level, values in replicates.items():
        low, high = percentile_interval(values)
        points[level] = ScalingPoint(
            family=series[0].instance.group,
            solver=series[0].entrant.label,
            size=series[0].instance.extent,
            instances=len(series),
            censored=int(np.isinf(times[1]).sum()),
            quantile=level,
            seconds=finite(quantile(times[1], level)),
            low=low or None,
            high=high,
        )
    return _Measured(points, replicates)


def _at_best_effort(
    ladder: Ladder, curves: dict[str, dict[float, _Measured]], size: float
) -> _Measured:
    """Each replicate chooses its own best effort, so that the interval has that doubt in it."""
    tried = {e: curves[rung][size] for rung, e in ladder.efforts.items() if size in curves[rung]}
    medians = {effort: each.points[MEDIAN] for effort, each in tried.items()}
    best = min(tried, key=lambda e: (medians[e].seconds or np.inf, medians[e].censored))
    is_known = medians[best].seconds is not None
    # Short efforts that seldom succeed have low bounds only because they were soon over.
    measured = [tried[e] for e in tried if e == best or medians[e].seconds is not None]
    points, replicates = {}, {}
    for level, point in tried[best].points.items():
        rivals = [each.replicates for each in measured if level in each.replicates]
        chosen = np.argmin([each[MEDIAN] for each in rivals], axis=0)
        values = np.array([each[level] for each in rivals])
        replicates[level] = np.take_along_axis(values, chosen[None], axis=0)[0]
        low, high = percentile_interval(replicates[level])
        points[level] = replace(
            point,
            solver=ladder.label,
            low=low or None,
            high=high,
            best_effort=best if is_known else None,
            at_edge=best in (min(tried), max(tried)) if is_known else None,
        )
    return _Measured(points, replicates)


def _fits(curve: dict[float, _Measured]) -> Iterator[ScalingFit]:
    # The size is 0 where a store lacks the problem, and has no solution that would show it.
    known = [at for size, at in curve.items() if size and at.points[MEDIAN].seconds is not None]
    if len(known) < 2:
        return
    medians = [each.points[MEDIAN] for each in known]
    sizes = np.array([each.size for each in medians], float)
    y = np.log2(np.array([each.seconds for each in medians]))
    with np.errstate(divide="ignore"):
        replicates = np.log2(np.stack([each.replicates[MEDIAN] for each in known], axis=-1))
    laws: dict[Literal["exponential", "power"], Array] = {
        "exponential": sizes,
        "power": np.log2(sizes),
    }
    for law, x in laws.items():
        slope, intercept = np.polyfit(x, y, 1)
        low, high = percentile_interval(slopes(x, replicates))
        yield ScalingFit(
            family=medians[0].family,
            solver=medians[0].solver,
            law=law,
            exponent=float(slope),
            low=low,
            high=high,
            factor=float(np.exp2(intercept)),
            residual=float(np.std(y - slope * x)),
            least_size=medians[0].size,
            greatest_size=medians[-1].size,
        )
