"""A benchmark as one self-contained page."""

from __future__ import annotations

import base64
import hashlib
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from quboard.core.json_data import for_the_record
from quboard.formats.files import PathLike, require_writable
from quboard.report import bench, bench_charts, pages
from quboard.report.bench_scaling_charts import draw_scaling
from quboard.studies.bench.benchmark import Benchmark
from quboard.studies.bench.series import Series
from quboard.studies.bench.tables import settings_text, value_text

_QUALITY_CHARTS = 12
_HEADINGS = (
    *("instance", "solver", "variables", "valid", "failed", "best", "median", "bound", "gap"),
    *("to best", "at target", "to target", "95% CI"),
)

Cell = tuple[str, float | None]
"""What a cell shows, and the number that it is sorted by."""


def write_page(study: Benchmark, path: PathLike, command: str | None = None) -> None:
    require_writable(path, *study.inputs)
    script = pages.beside("bench_sorting.js")
    improving = [group for group in study.by_instance() if bench_charts.with_gaps(group)]
    pens = bench_charts.pens_of(study)
    pages.write(
        path,
        "bench.html.jinja",
        study=study,
        title=bench.title(study),
        conditions=bench.conditions(study),
        verdict=bench.verdict(study),
        finding_headings={kind: heading for kind, (heading, _) in bench.FINDINGS.items()},
        notes=[*bench.notes(study), *bench.methods(study.series)],
        legend=pens.values(),
        overall=bench.overall(study),
        successes=_chart(bench_charts.draw_successes, study.series, pens),
        profile=_chart(bench_charts.draw_profile, study.series, pens),
        scalings=[(each.family, _chart(draw_scaling, each, pens)) for each in study.scaling_of_all],
        scaling_tables=list(bench.scaling_tables(study)),
        qualities=[
            (bench.instance_heading(group), _chart(bench_charts.draw_quality, group, pens))
            for group in improving[:_QUALITY_CHARTS]
        ],
        undrawn=max(0, len(improving) - _QUALITY_CHARTS),
        headings=_HEADINGS,
        rows=[(each.instance.name, bench.label(each), _cells(each)) for each in study.series],
        command=command or _command(study),
        settings=_settings(study),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _chart(draw: Callable[..., object], *data: object) -> str:
    def on_grid(axes: Any) -> None:
        bench_charts.tidy(axes)
        draw(axes, *data)

    return pages.picture(on_grid, 4.2, 3, format="svg", metadata={"Date": None})


def _cells(series: Series) -> list[Cell]:
    summary = series.summary
    return [
        (f"{summary.variables:,}" if summary.variables else "-", summary.variables),
        (f"{summary.valid}/{summary.runs}", summary.valid_share),
        (str(summary.failed), summary.failed),
        (bench.best(series), summary.best),
        (bench.value(summary.median), summary.median),
        (bench.value(summary.bound, digits=10), summary.bound),
        (bench.percent(summary.gap), summary.gap),
        (bench.seconds(summary.seconds_to_best), summary.seconds_to_best),
        (f"{summary.reached}/{summary.runs}", summary.reached),
        (bench.seconds(summary.seconds_to_target), summary.seconds_to_target),
        (bench.interval(summary), summary.seconds_to_target_high),
    ]


def _settings(study: Benchmark) -> list[tuple[str, str, str]]:
    """Each solver's label, what it stands for, and the versions behind it."""
    rows = []
    for entrant, own in zip(study.entrants, study.by_entrant(), strict=True):
        versions = {pair for s in own for record in s.records for pair in record.versions.items()}
        listed = ", ".join(f"{package} {version}" for package, version in sorted(versions))
        settings = settings_text(for_the_record(entrant.settings))
        rows.append((entrant.label, f"{entrant.name} {settings}", listed))
    return rows


def _command(study: Benchmark) -> str | None:
    """The command for a study that was made in Python, if one can name all that it had."""
    if study.loaded:
        best = [f"--best={study.best_file}"] if study.best_file else []
        return shlex.join(["quboard", "bench", f"--load={study.store}", *best])
    tables = {each.table for each in study.instances}
    lines = [each.problem.command_line() for each in study.instances]
    kind, _, *problem_flags = lines[0]
    first, count = study.seeds[0], len(study.seeds)
    named = [kind, *(line[1] for line in lines), *problem_flags]
    if in_folders := None not in tables:
        named = sorted(str(Path(table).parent) for table in tables if table)
    is_nameable = (
        (in_folders or all([line[0], *line[2:]] == [kind, *problem_flags] for line in lines))
        and all(_has_source(each.problem) for each in study.instances)
        and all(isinstance(each.option_taker.backend, str) for each in study.entrants)
        and study.seeds == list(range(first, first + count))
        and (in_folders or study.best_file or not any(each.best_known for each in study.instances))
    )
    if not is_nameable:
        return None
    flags = [f"--seeds={count}", f"--seed={first}"]
    for entrant in study.entrants:
        label = "" if entrant.label == entrant.name else f"{entrant.label}="
        flags.append(f"--solver={label}{entrant.name}")
        flags += [
            f"--option={entrant.label}.{k}={value_text(v)}"
            for k, v in for_the_record(entrant.settings).items()
        ]
    for name, value in {**vars(study.conditions), "best": study.best_file}.items():
        if value is not None and value is not False:
            flags.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return shlex.join(["quboard", "bench", *named, *flags])


def _has_source(problem: Any) -> bool:
    """Whether it came from a file, or is a puzzle that its size and givens define."""
    return bool(problem.source or problem.formulations)
