"""The charts of a benchmark: quality against time, a performance profile, time against size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, PercentFormatter

from quboard.core.model import Array
from quboard.studies.bench.figures import seconds_to_target

if TYPE_CHECKING:
    from quboard.studies.bench.benchmark import Benchmark
    from quboard.studies.bench.figures import Series

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
_DASHES = ((), (5, 2), (1, 1.5), (5, 1.5, 1, 1.5))
_SHORTEST = 1e-4
"""Seconds. A logarithmic axis has no place for zero."""
_MOMENTS = 300


def pen(index: int) -> tuple[str, tuple[float, ...]]:
    """A solver's colour and dashes. The page holds the legend, so no name enters a chart."""
    return _COLOURS[index % len(_COLOURS)], _DASHES[index % len(_DASHES)]


def _style(index: int) -> dict[str, Any]:
    colour, dashes = pen(index)
    return {"color": colour, "linestyle": (0, dashes), "linewidth": 1.8}


def _logarithmic(axis: Any, label: str) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 100 else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(LogLocator(subs=()))
    axis.set_label_text(label)


def _shares(axes: Any, label: str) -> None:
    axes.set(ylim=(-0.03, 1.03), ylabel=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _climb(
    axes: Any, values: Sequence[float], total: int, span: tuple[float, float], index: int
) -> None:
    """Draw the share of ``total`` whose value is at most x."""
    steps = [span[0], *sorted(values), span[1]]
    shares = np.minimum(np.arange(len(steps)), len(values)) / total
    axes.step(steps, shares, where="post", **_style(index))


def draw_successes(axes: Any, study: Benchmark) -> None:
    """For each solver, the share of all its runs that had reached the target by each time."""
    reached = []
    for own in zip(*study.by_instance(), strict=True):
        times = (
            seconds_to_target(series.instance.problem, record, series.target)
            for series in own
            for record in series.records
        )
        reached.append([max(seconds, _SHORTEST) for seconds in times if seconds is not None])
    every = [study.conditions.seconds, *(seconds for times in reached for seconds in times)]
    span = min(every) / 2, max(every) * 1.2
    for index, hits in enumerate(reached):
        _climb(axes, hits, len(study.instances) * len(study.seeds), span, index)
    axes.set(xscale="log", xlim=span)
    _logarithmic(axes.xaxis, "seconds")
    _shares(axes, "runs at the target")


def median_curve(series: Series, moments: Array) -> Array:
    """The median over the runs of the best value so far. It is NaN while half have none."""
    sign = series.instance.problem.sign
    costs = np.full((len(series.records), len(moments)), np.inf)
    for row, record in zip(costs, series.records, strict=True):
        if record.valid and record.history:
            times, values = np.array(record.history).T
            row[:] = np.append(np.inf, sign * values)[np.searchsorted(times, moments, "right")]
    median = np.median(costs, axis=0)
    return np.where(np.isfinite(median), sign * median, np.nan)


def draw_quality(axes: Any, group: Sequence[Series]) -> None:
    """For each solver on one instance, the median gap to the reference against time."""
    records = [record for series in group for record in series.records if record.history]
    first = max(_SHORTEST, min(record.history[0][0] for record in records))
    last = max(max(record.seconds, record.history[-1][0]) for record in records)
    moments = np.geomspace(first / 1.5, max(last, 2 * first) * 1.2, _MOMENTS)
    assert group[0].reference is not None
    reference, sign = float(group[0].reference.value), group[0].instance.problem.sign
    scale = 100 / abs(reference) if reference else 1
    gaps = np.array([sign * scale * (median_curve(each, moments) - reference) for each in group])
    for index, curve in enumerate(gaps):
        axes.step(moments, curve, where="post", **_style(index))
    # The scale is logarithmic down to the smallest gap, and linear from there to zero.
    largest = np.nanmax(np.abs(gaps), initial=0) or 1
    smallest = np.abs(gaps)[np.abs(gaps) > largest / 1e6].min(initial=largest)
    linear = 10 ** math.floor(math.log10(smallest))
    axes.set_yscale("symlog", linthresh=linear)
    axes.set(xscale="log", xlim=(moments[0], moments[-1]), ylabel="gap (%)" if reference else "gap")
    axes.set_ylim(min(-linear / 5, 2 * np.nanmin(gaps, initial=0)), 2 * largest)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    _logarithmic(axes.xaxis, "seconds")


def performance_ratios(study: Benchmark) -> list[list[float]]:
    """For each solver, its time to target over the fastest one's, wherever it has such a time."""
    ratios: list[list[float]] = [[] for _ in study.entrants]
    for group in study.by_instance():
        times = [series.summary.seconds_to_target for series in group]
        reached = {k: max(each, _SHORTEST) for k, each in enumerate(times) if each is not None}
        for index, seconds in reached.items():
            ratios[index].append(seconds / min(reached.values()))
    return ratios


def draw_profile(axes: Any, study: Benchmark) -> None:
    """Dolan and Moré's profile: the share of instances within each factor of the fastest."""
    ratios = performance_ratios(study)
    span = 1, 2 * max((ratio for own in ratios for ratio in own), default=1)
    for index, own in enumerate(ratios):
        _climb(axes, own, len(study.instances), span, index)
    axes.set(xscale="log", xlim=span)
    _logarithmic(axes.xaxis, "times as slow as the fastest")
    _shares(axes, "instances")


def draw_scaling(axes: Any, study: Benchmark) -> None:
    """Time to target against size. Where no run reached it, a triangle marks the lower bound."""
    for index, own in enumerate(zip(*study.by_instance(), strict=True)):
        summaries = sorted((series.summary for series in own), key=lambda each: each.variables)
        sizes = np.maximum([each.variables for each in summaries], 1)
        times = np.array([each.seconds_to_target for each in summaries], float)
        lows = np.maximum([each.seconds_to_target_low for each in summaries], _SHORTEST)
        style = _style(index)
        if len(set(sizes)) < len(sizes):
            style["linestyle"] = "none"
        axes.plot(sizes, np.maximum(times, _SHORTEST), marker="o", markersize=4, **style)
        missed = np.where(np.isnan(times), lows, math.nan)
        axes.plot(sizes, missed, "^", color=style["color"], markerfacecolor="none")
    axes.set(xscale="log", yscale="log")
    for widen, (low, high) in ((axes.set_xlim, axes.get_xlim()), (axes.set_ylim, axes.get_ylim())):
        # An axis that spans less than a factor of three may have no round number on it.
        widen(low / 1.7, high * 1.7)
    _logarithmic(axes.xaxis, "variables")
    _logarithmic(axes.yaxis, "seconds to target")
