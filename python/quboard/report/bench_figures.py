"""A benchmark's charts as figures for a paper: a column wide, with a panel for each family."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from quboard.errors import printable
from quboard.formats.files import PathLike, made_folder, require_outputs, writing
from quboard.report import bench_charts
from quboard.report.bench_charts import Rows
from quboard.report.bench_scaling_charts import draw_efforts, draw_scaling
from quboard.report.pictures import WITHOUT_TEX
from quboard.studies.bench.record import versions_of
from quboard.studies.bench.series import by_family
from quboard.studies.bench.tables import csv_text

if TYPE_CHECKING:
    from quboard.studies.bench.benchmark import Benchmark

_CHARTS = ("scaling", "effort", "successes", "profile", "quality")
_EXPONENTS = "exponents.csv"
_WIDTH, _PANEL_HEIGHT, _TEXT_LINE = 3.375, 2.3, 0.16
"""Inches. The width is that of a column in the Physical Review."""
_LEGEND_CHARACTERS = 60
_TITLE_CHARACTERS = 38
"""What fits beside the law of a fit."""
_STYLE: Any = {
    **WITHOUT_TEX,
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "legend.fontsize": 7,
    "lines.linewidth": 1.1,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    # Publishers refuse the default, Type 3.
    "pdf.fonttype": 42,
    "svg.hashsalt": "quboard",
}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


class _Panel(NamedTuple):
    family: str
    title: str
    draw: Callable[[Any], Rows]


def figures(benchmark: Benchmark, folder: PathLike | None = None) -> dict[str, Figure]:
    """A benchmark's charts as Matplotlib figures, by name.

    They are scaling, successes, profile and, where they apply, effort and quality.

    Args:
        benchmark: What ``bench`` or ``load_bench`` gave.
        folder: Also write each there, as PDF and SVG and with its numbers as CSV.
    """
    if folder is not None:
        require_outputs(figure_files(folder), *benchmark.inputs)
    panels: dict[str, list[_Panel]] = {name: [] for name in _CHARTS}
    for name, panel in _panels(benchmark):
        panels[name].append(panel)
    with matplotlib.rc_context(_STYLE):
        drawn = {name: _figure(own) for name, own in panels.items() if own}
        if folder is not None:
            _write(Path(folder), drawn, benchmark)
    return {name: figure for name, (figure, _) in drawn.items()}


def figure_files(folder: PathLike) -> list[Path]:
    """All that may be written in a folder, which is made if it is missing."""
    names = [f"{chart}.{suffix}" for chart in _CHARTS for suffix in (*_UNDATED, "csv")]
    return [made_folder(folder) / name for name in (*names, _EXPONENTS)]


def _panels(study: Benchmark) -> Iterator[tuple[str, _Panel]]:
    pens = bench_charts.pens_of(study)
    for series, scaling in zip(by_family(study.series), study.scaling_of_all, strict=True):
        family = scaling.family
        charts = {
            "scaling": partial(draw_scaling, scaling=scaling, pens=pens),
            "successes": partial(bench_charts.draw_successes, series=series, pens=pens),
            "profile": partial(bench_charts.draw_profile, series=series, pens=pens),
        }
        if with_gaps := bench_charts.with_gaps(series):
            charts["quality"] = partial(bench_charts.draw_quality, series=with_gaps, pens=pens)
        yield from ((name, _Panel(family, family, draw)) for name, draw in charts.items())
        for ladder in scaling.ladders:
            title = f"{family}: {pens[ladder.label].name.replace('@best', '')}"
            draw = partial(draw_efforts, scaling=scaling, ladder=ladder)
            yield "effort", _Panel(family, title, draw)


def _figure(panels: list[_Panel]) -> tuple[Figure, Rows]:
    figure, rows = Figure(layout="constrained"), Rows()
    height = _PANEL_HEIGHT * len(panels)
    for k, panel in enumerate(panels):
        axes = figure.add_subplot(len(panels), 1, k + 1)
        bench_charts.tidy(axes)
        rows += [{"family": panel.family, **row} for row in panel.draw(axes)]
        letter = f"({chr(ord('a') + k)}) " if 1 < len(panels) <= 26 else ""
        title = textwrap.fill(letter + printable(panel.title), _TITLE_CHARACTERS)
        axes.set_title(title, loc="left", parse_math=False)
        height += _TEXT_LINE * (title.count("\n") + _legend(axes))
    figure.set_size_inches(_WIDTH, height)
    return figure, rows


def _legend(axes: Any) -> int:
    """Put a legend under the panel, where it hides no data, and tell its number of lines."""
    handles: dict[str, tuple[Any, ...]] = {}
    for line in axes.lines:
        # Matplotlib names a line without a label so. A user's own may begin with an underscore.
        if not re.fullmatch(r"_child\d+", label := line.get_label()):
            handles[label] = (*handles.get(label, ()), line)
    labels = sorted(handles, key=lambda label: not len(handles[label][0].get_xdata()))
    columns = max(1, _LEGEND_CHARACTERS // (max(map(len, labels)) + 7))
    below = axes.transAxes + ScaledTranslation(0, -0.4, axes.figure.dpi_scale_trans)
    legend = axes.legend(
        [handles[label] for label in labels],
        [" "] * len(labels),
        loc="upper center",
        bbox_to_anchor=(0.45, 0),
        bbox_transform=below,
        ncols=columns,
        frameon=False,
        columnspacing=1,
        borderaxespad=0,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=textwrap.fill(label, _LEGEND_CHARACTERS - 15), parse_math=False)
    wrapped = sum(text.get_text().count("\n") for text in legend.get_texts())
    return -(-(len(labels) + wrapped) // columns)


def _write(folder: Path, drawn: dict[str, tuple[Figure, Rows]], study: Benchmark) -> None:
    tables = {f"{name}.csv": rows for name, (_, rows) in drawn.items()}
    tables[_EXPONENTS] = [dict(vars(fit)) for each in study.scaling for fit in each.fits]
    version = {"quboard": versions_of(study.records)}
    for name, rows in tables.items():
        if rows:
            with writing(folder / name) as stream:
                stream.write(csv_text([row | version for row in rows]).encode())
    for name, (figure, _) in drawn.items():
        for suffix, metadata in _UNDATED.items():
            with writing(folder / f"{name}.{suffix}") as stream:
                figure.savefig(stream, format=suffix, metadata=metadata)
