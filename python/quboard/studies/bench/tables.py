"""A study as CSV, as LaTeX and as a DataFrame. In each, a name stays text."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from quboard.errors import InputError, counted, printable
from quboard.formats.files import json_bytes
from quboard.studies.bench.record import RunRecord, hardware, versions_of
from quboard.studies.bench.series import Series, Summary, as_number, seconds_to_target

_FORMULA_MARKS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_LATEX_ESCAPES = str.maketrans(
    {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a line, these would be read as arguments of the \\ before it.
        "[": "{[}",
        "*": "{*}",
        **{character: "\\" + character for character in "#$%&_{}"},
    }
)


def settings_text(settings: Mapping[str, Any]) -> str:
    """Settings as ``KEY=VALUE`` words."""
    return " ".join(f"{key}={value_text(value)}" for key, value in settings.items())


def value_text(value: Any) -> str:
    return printable(value) if isinstance(value, str) else json_bytes(value).decode().strip()


def run_row(series: Series, record: RunRecord) -> dict[str, Any]:
    problem, reference = series.instance.problem, series.reference
    return {
        "instance": series.instance.name,
        "solver": series.entrant.label,
        "seed": record.seed,
        "status": record.status,
        "objective": as_number(record.objective),
        "bound": record.bound,
        "seconds": record.seconds,
        "seconds_to_best": record.seconds_to_best,
        "seconds_to_target": seconds_to_target(problem, record, series.target),
        "gap": reference.gap(problem, record.objective) if reference else None,
        "stop": record.stop,
        "startup_seconds": record.startup_seconds,
        "time_limit": record.time_limit,
        "threads": record.threads,
        "variables": series.summary.variables,
        "solver_name": record.solver,
        "options": settings_text(record.options),
        "fingerprint": record.fingerprint,
        "versions": settings_text(record.versions),
        "machine": hardware(record.machine) if record.machine else "",
        "ended": record.ended,
        "detail": record.detail,
    }


def csv_text(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows(map(_cell, row.values()) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if not isinstance(value, str):
        return value
    text = value if value.isprintable() else printable(value)
    # Where the semicolon separates cells, what follows one begins a cell of its own.
    parts = text.split(";")
    return ";".join(f"'{p}" if p.lstrip(' "').startswith(_FORMULA_MARKS) else p for p in parts)


def dataframe(rows: list[dict[str, Any]]) -> Any:
    try:
        import pandas
    except ImportError:
        raise InputError("A DataFrame needs pandas. Run: pip install pandas") from None
    frame = pandas.DataFrame(rows)
    # A column of numbers that are all missing would otherwise hold objects.
    return frame.astype({name: float for name in frame if frame[name].isna().all()})


def short_seconds(seconds: float) -> str:
    """Three digits or so, and no exponent."""
    if seconds >= 100:
        return f"{seconds:.0f}"
    return f"{seconds:.3g}" if seconds >= 0.1 else f"{seconds:.3f}"


def short_percent(share: float) -> str:
    """A percentage in which a small share is not rounded to none."""
    percent = 100 * share
    if abs(percent) >= 100:
        return f"{percent:.0f}"
    return f"{percent:.2g}" if abs(percent) < 1 else f"{percent:.3g}"


def span_text(values: Iterable[float]) -> str:
    """The one value that all have, or their range."""
    ends = sorted(set(values))
    return f"{ends[0]:g}" if len(ends) == 1 else f"{ends[0]:g} to {ends[-1]:g}"


def allowance_text(records: list[RunRecord]) -> str:
    """The time and the cores that a run had."""
    threads = {record.threads for record in records}
    cores = f"{span_text(threads)} {'core' if threads == {1} else 'cores'}"
    return f"{span_text(record.time_limit for record in records)} s and {cores}"


def latex_text(by_instance: list[list[Series]]) -> str:
    records = [record for group in by_instance for series in group for record in series.records]
    lines = [
        "% Needs booktabs. For more than a page, load longtable and change tabular to it.",
        f"% {counted(len({record.seed for record in records}), 'seed')}, {allowance_text(records)} "
        f"a run, by Quboard {versions_of(records)}. Times are in seconds.",
        r"\begin{tabular}{llrrrrrrr}",
        r"\toprule",
        r"Instance & Solver & Valid & Best & Median & Gap (\%) & To best & To target & 95\% CI \\",
    ]
    for group in by_instance:
        lines.append(r"\midrule")
        lines += [" & ".join(_latex_cells(series.summary)) + r" \\" for series in group]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _latex_cells(summary: Summary) -> Iterator[str]:
    yield summary.instance.translate(_LATEX_ESCAPES)
    yield summary.solver.translate(_LATEX_ESCAPES)
    yield f"{summary.valid}/{summary.runs}"
    for value in (summary.best, summary.median):
        yield "--" if value is None else _math(f"{value:.15g}")
    yield "--" if summary.gap is None else _math(short_percent(summary.gap))
    for seconds in (summary.seconds_to_best, summary.seconds_to_target):
        yield "--" if seconds is None else _math(short_seconds(seconds))
    low, high = short_seconds(summary.seconds_to_target_low), summary.seconds_to_target_high
    yield rf"$[{low}, \infty)$" if high is None else f"$[{low}, {short_seconds(high)}]$"


def _math(number: str) -> str:
    digits, _, exponent = number.partition("e")
    return rf"${digits} \times 10^{{{int(exponent)}}}$" if exponent else f"${digits}$"
