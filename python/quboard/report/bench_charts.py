"""The charts of a benchmark against time. Each draws some of its series, and gives its numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from quboard.core.model import Array
from quboard.report.bench import solver_names
from quboard.studies.bench.series import by_entrant, by_instance

if TYPE_CHECKING:
    from quboard.studies.bench.benchmark import Benchmark
    from quboard.studies.bench.series import Series

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
_DASHES = ((), (5, 2), (1, 1.5), (5, 1.5, 1, 1.5))
_MARKERS = "osDPXh"
_SHORTEST = 1e-4
"""Seconds. A logarithmic axis has no place for zero."""
_MOMENTS = 300

Rows = list[dict[str, Any]]


class Pen(NamedTuple):
    """How a solver is drawn. Its dashes and its marker tell it apart in grey, too."""

    name: str
    colour: str
    dashes: tuple[float, ...]
    marker: str

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": (0, self.dashes), "label": self.name}


def pens_of(study: Benchmark) -> dict[str, Pen]:
    """By label."""
    return {
        label: Pen(
            name,
            _COLOURS[k % len(_COLOURS)],
            _DASHES[k % len(_DASHES)],
            _MARKERS[k % len(_MARKERS)],
        )
        for k, (label, name) in enumerate(solver_names(study).items())
    }


def tidy(axes: Any) -> None:
    axes.grid(color="#e6e8ee", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def logarithmic(axis: Any, label: str) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 100 else (1,), numticks=8))
    if low > 1e-4 and high < 1e5:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
    axis.set_label_text(label)


def _shares(axes: Any, label: str) -> None:
    axes.set(ylim=(-0.03, 1.03), ylabel=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _climb(
    axes: Any, values: Sequence[float], total: int, span: tuple[float, float], pen: Pen
) -> list[tuple[float, float]]:
    """Draw the share of ``total`` whose value is at most x, and give the corners."""
    steps = [span[0], *sorted(values), span[1]]
    shares = np.minimum(np.arange(len(steps)), len(values)) / total
    axes.step(steps, shares, where="post", **pen.line)
    return list(zip(steps, shares.tolist(), strict=True))


def draw_successes(axes: Any, series: Sequence[Series], pens: dict[str, Pen]) -> Rows:
    """For each solver, the share of all its runs that had reached the target by each time."""
    hits = {
        each: np.maximum(each.attempts.seconds[each.attempts.reached], _SHORTEST) for each in series
    }
    every = np.concatenate([*hits.values(), *(each.attempts.seconds for each in series)])
    first = np.concatenate(list(hits.values())).min(initial=max(every.max(), _SHORTEST))
    span, rows = (float(first / 2), float(max(every.max(), first) * 1.2)), Rows()
    for own in by_entrant(series):
        label, runs = own[0].entrant.label, sum(len(each.records) for each in own)
        times = np.concatenate([hits[each] for each in own]).tolist()
        corners = _climb(axes, times, runs, span, pens[label])
        rows += [{"solver": label, "seconds": x, "share_of_runs": y} for x, y in corners]
    axes.set(xscale="log", xlim=span)
    logarithmic(axes.xaxis, "time (s)")
    _shares(axes, "runs at the target")
    return rows


def median_curve(series: Series, moments: Array) -> Array:
    """The median over the runs of the best value so far. It is NaN while half have none."""
    sign = series.instance.problem.sign
    costs = np.full((len(series.records), len(moments)), np.inf)
    for row, record in zip(costs, series.records, strict=True):
        if record.valid and record.history:
            times, values = np.array(record.history).T
            row[:] = np.append(np.inf, sign * values)[np.searchsorted(times, moments, "right")]
    return sign * _finite_median(costs)


def _finite_median(rows: Array) -> Array:
    median = np.median(np.nan_to_num(rows, nan=np.inf, posinf=np.inf), axis=0)
    return np.where(np.isfinite(median), median, np.nan)


def with_gaps(series: Sequence[Series]) -> list[Series]:
    """Those that ``draw_quality`` takes. A gap to zero is no share, and mixes with none."""
    drawn = [
        each
        for group in by_instance(series)
        if group[0].reference and any(run.history for own in group for run in own.records)
        for each in group
    ]
    return [each for each in drawn if each.summary.reference] or drawn


def draw_quality(axes: Any, series: Sequence[Series], pens: dict[str, Pen]) -> Rows:
    """For each solver, the gap against time, as the median of its instances' medians."""
    records = [record for each in series for record in each.records if record.history]
    first = max(_SHORTEST, min(record.history[0][0] for record in records))
    last = max(max(record.seconds, record.history[-1][0]) for record in records)
    moments = np.geomspace(first / 1.5, max(last, 2 * first) * 1.2, _MOMENTS)
    unit, curves, rows = "%" if series[0].summary.reference else "", [], Rows()
    for own in by_entrant(series):
        label, curve = (
            own[0].entrant.label,
            _finite_median(np.array([_gaps(s, moments) for s in own])),
        )
        axes.step(moments, curve, where="post", **pens[label].line)
        curves.append(curve)
        rows += [
            {"solver": label, "seconds": x, "gap": y, "unit": unit}
            for x, y in zip(moments.tolist(), curve.tolist(), strict=True)
            if math.isfinite(y)
        ]
    # The scale is logarithmic down to the smallest gap, and linear from there to zero.
    gaps = np.array(curves)
    largest = np.nanmax(np.abs(gaps), initial=0) or 1
    smallest = np.abs(gaps)[np.abs(gaps) > largest / 1e6].min(initial=largest)
    linear = 10 ** math.floor(math.log10(smallest))
    axes.set_yscale("symlog", linthresh=linear)
    axes.set(xscale="log", xlim=(moments[0], moments[-1]), ylabel="gap (%)" if unit else "gap")
    axes.set_ylim(min(-linear / 5, 2 * np.nanmin(gaps, initial=0)), 2 * largest)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    logarithmic(axes.xaxis, "time (s)")
    return rows


def _gaps(series: Series, moments: Array) -> Array:
    reference = series.summary.reference or 0
    scale = 100 / abs(reference) if reference else 1
    return series.instance.problem.sign * scale * (median_curve(series, moments) - reference)


def performance_ratios(series: Sequence[Series]) -> dict[str, list[float]]:
    """For each solver, its time to target over the fastest one's, wherever it has such a time."""
    ratios: dict[str, list[float]] = {each.entrant.label: [] for each in series}
    for group in by_instance(series):
        times = {each.entrant.label: each.summary.seconds_to_target for each in group}
        reached = {k: max(each, _SHORTEST) for k, each in times.items() if each is not None}
        for label, seconds in reached.items():
            ratios[label].append(seconds / min(reached.values()))
    return ratios


def draw_profile(axes: Any, series: Sequence[Series], pens: dict[str, Pen]) -> Rows:
    """Dolan and Moré's profile: the share of instances within each factor of the fastest."""
    ratios, rows = performance_ratios(series), Rows()
    span = 1, 2 * max((ratio for own in ratios.values() for ratio in own), default=1)
    for label, own in ratios.items():
        corners = _climb(axes, own, len(by_instance(series)), span, pens[label])
        rows += [{"solver": label, "ratio": x, "share_of_instances": y} for x, y in corners]
    axes.set(xscale="log", xlim=span)
    logarithmic(axes.xaxis, "times as slow as the fastest")
    _shares(axes, "instances")
    return rows
