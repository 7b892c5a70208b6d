"""The view of ``bench``, and the words that its page shares with it."""

from __future__ import annotations

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rich.table import Table

from quboard.errors import counted
from quboard.report import bench_scaling, words
from quboard.report.words import View, line, paragraph
from quboard.studies.bench.record import versions_of
from quboard.studies.bench.recorded import RecordedProblem
from quboard.studies.bench.tables import allowance_text, short_percent, short_seconds

if TYPE_CHECKING:
    from quboard.studies.bench.benchmark import Benchmark
    from quboard.studies.bench.series import Series, Summary
    from quboard.studies.generate import InstanceFolder

_SHOWN_SERIES, _SHOWN_NOTES = 200, 20
FINDINGS = {
    "disagreement": ("DISAGREEMENT", "bold red"),
    "beats_best": ("Better than the best known", "bold green"),
    "denies_best": ("Check the best known value", "bold yellow"),
}


def benchmark(study: Benchmark) -> View:
    yield paragraph(title(study), "bold")
    yield paragraph(conditions(study))
    is_ensemble = any(
        point.instances > 1 for each in study.scaling if each.fits for point in each.points
    )
    is_itemised = len(study.series) <= _SHOWN_SERIES and not is_ensemble
    if is_itemised:
        for group in study.by_instance():
            yield line("")
            yield paragraph(instance_heading(group), "bold")
            yield _instance_table(group)
            yield from map(paragraph, methods(group))
    else:
        yield paragraph("For each instance's figures, give --summary, --report or --json.", "dim")
    if len(study.instances) > 1:
        yield line("")
        yield line("All instances", "bold")
        yield _table(overall(study))
        yield from map(paragraph, methods(study.series))
    for heading, (quantiles, *fits) in scaling_tables(study):
        yield line("")
        yield paragraph(heading, "bold")
        yield _table(quantiles)
        for columns in fits:
            yield line("")
            yield _table(columns)
    yield line("")
    proofs = " * marks a value that the solver proved best." if is_itemised else ""
    yield paragraph(f"Times are in seconds.{proofs}", "dim")
    for note in capped(list(notes(study))):
        yield paragraph(note, "yellow")
    for kind, (heading, style) in FINDINGS.items():
        found = [f"{heading}: {f.instance}: {f.detail}" for f in study.findings if f.kind == kind]
        yield from (paragraph(text, style) for text in capped(found))
    yield line(verdict(study), "bold green" if study.agree else "bold red")


def instance_folder(written: InstanceFolder) -> View:
    instances = counted(len(written.files), "instance")
    yield line(
        f"Wrote {instances} of {written.family} to {written.folder}, read as {written.kind}."
    )


def solver_names(study: Benchmark) -> dict[str, str]:
    """By label, marked where they only imitate hardware. A solver's single efforts come last."""
    simulated = {
        own[0].entrant.label: any(each.simulated for each in own) for own in study.by_entrant()
    }
    rungs: set[str] = set()
    for ladder in (each for scaling in study.scaling for each in scaling.ladders):
        simulated[ladder.label] = simulated[min(ladder.efforts)]
        rungs.update(ladder.efforts)
    labels = sorted(simulated, key=lambda each: each in rungs)
    return {each: words.solver_name(each, {"simulated": simulated[each]}) for each in labels}


def scaling_tables(study: Benchmark) -> Iterator[tuple[str, list[bench_scaling.TableColumns]]]:
    """Each family's heading, with its quantiles and any fits."""
    names = solver_names(study)
    for each in study.scaling:
        tables = bench_scaling.quantile_columns(each, names), bench_scaling.fit_columns(each, names)
        yield bench_scaling.heading(each), list(filter(None, tables))


def capped(texts: list[str]) -> list[str]:
    if len(texts) <= _SHOWN_NOTES:
        return texts
    return [*texts[:_SHOWN_NOTES], f"... and {len(texts) - _SHOWN_NOTES:,} more."]


def title(study: Benchmark) -> str:
    sizes = (study.instances, "instance"), (study.entrants, "solver"), (study.seeds, "seed")
    factors = " × ".join(counted(len(items), noun) for items, noun in sizes)
    is_complete = len(study.records) == math.prod(len(items) for items, _ in sizes)
    runs = counted(len(study.records), "run")
    return f"{factors}: {runs}" if is_complete else f"{runs} of {factors}"


def conditions(study: Benchmark) -> str:
    given = study.conditions
    text = f"Each run has {allowance_text(study.records)}"
    if given.memory:
        text += f" with {given.memory:g} GB"
    if given.stop_at_best:
        text += ", and stops at the best known value"
    if given.target is not None:
        text += f", and stops at {given.target:.15g}"
    if study.loaded:
        return f"{text}. They were made by Quboard {versions_of(study.records)}."
    stored = len({record.key for record in study.records}) - study.new_runs
    return f"{text}." + (f" The store had {counted(stored, 'run')} already." if stored else "")


def verdict(study: Benchmark) -> str:
    if not study.agree:
        return "The runs DISAGREE."
    failed = sum(summary.failed for summary in study.summaries)
    return f"No runs disagree, but {failed:,} failed." if failed else "No runs disagree."


def instance_heading(group: Sequence[Series]) -> str:
    instance, reference = group[0].instance, group[0].reference
    problem = instance.problem
    facts = [counted(problem.variable_count, "variable")] if problem.variable_count else []
    if problem.optimises and not (isinstance(problem, RecordedProblem) and problem.sense is None):
        facts.append("maximise" if problem.maximise else "minimise")
    if reference is not None:
        origin = {"proved": "optimum", "found": "best found"}.get(reference.origin, "best known")
        facts.append(f"{origin} {float(reference.value):.15g}")
    return f"{instance.name} ({', '.join(facts)})" if facts else instance.name


def label(series: Series) -> str:
    """A solver's label, marked if it only imitates hardware."""
    return words.solver_name(series.entrant.label, {"simulated": series.simulated})


def methods(group: Sequence[Series]) -> list[str]:
    """For each solver that is two things, which of them ran and by what methods."""
    infos: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for series in group:
        infos[label(series)] += [record.info for record in series.records]
    return [f"{name}: {how}" for name, each in infos.items() if (how := words.how(each))]


def best(series: Series, digits: int = 15) -> str:
    """The best value, or what there is to say in its place."""
    summary, statuses = series.summary, {record.status for record in series.records}
    if summary.best is not None:
        return value(summary.best, digits) + ("*" if "solved" in statuses else "")
    order = ("solved", "feasible", "infeasible", "unbounded", "unknown", "failed")
    return next(status for status in order if status in statuses)


def value(number: float | None, digits: int = 15) -> str:
    if number is None:
        return "-"
    return str(number) if isinstance(number, int) else f"{number:.{digits}g}"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{short_percent(share)}%"


def seconds(amount: float | None) -> str:
    return "-" if amount is None else short_seconds(amount)


def interval(summary: Summary) -> str:
    low, high = summary.seconds_to_target_low, summary.seconds_to_target_high
    return f">{seconds(low)}" if high is None else f"{seconds(low)}-{seconds(high)}"


def _instance_table(group: Sequence[Series]) -> Table:
    summaries = [series.summary for series in group]
    columns = {
        "solver": [label(series) for series in group],
        "valid": [f"{each.valid}/{each.runs}" for each in summaries],
    }
    if any(each.best is not None for each in summaries):
        columns["best"] = [best(series, digits=12) for series in group]
        columns["median"] = [value(each.median, digits=12) for each in summaries]
        columns["gap"] = [percent(each.gap) for each in summaries]
        columns["to best"] = [seconds(each.seconds_to_best) for each in summaries]
    else:
        columns["status"] = [best(series) for series in group]
    columns["to target"] = [seconds(each.seconds_to_target) for each in summaries]
    columns["95% CI"] = [interval(each) for each in summaries]
    return _table(columns)


def _table(columns: dict[str, list[str]]) -> Table:
    """A table in which labels and headings give way before numbers do."""
    grid = words.table(list(columns), zip(*columns.values(), strict=True))
    for column, (heading, cells) in list(zip(grid.columns, columns.items(), strict=True))[1:]:
        column.justify = "right"
        column.min_width = max(map(len, [*cells, *heading.split()]))
    return grid


def overall(study: Benchmark) -> dict[str, list[str]]:
    """Each solver's figures over all instances, as columns."""
    columns: defaultdict[str, list[str]] = defaultdict(list)
    has_gaps = any(summary.reference for summary in study.summaries)
    for own in study.by_entrant():
        summaries = [series.summary for series in own]
        runs = sum(each.runs for each in summaries)
        measured = [each for each in summaries if each.reference]
        gaps = [each.median_gap for each in measured if each.median_gap is not None]
        columns["solver"].append(label(own[0]))
        columns["valid"].append(f"{sum(each.valid for each in summaries)}/{runs}")
        columns["at target"].append(f"{sum(each.reached for each in summaries)}/{runs}")
        columns["proved"].append(str(sum(each.proved for each in summaries)))
        columns["failed"].append(str(sum(each.failed for each in summaries)))
        if has_gaps:
            # A mean over only the instances that went well would flatter the solver.
            mean = statistics.fmean(gaps) if 0 < len(gaps) == len(measured) else None
            columns["mean gap"].append(percent(mean))
    return dict(columns)


def notes(study: Benchmark) -> Iterator[str]:
    """Failures by their cause, and what limits the figures."""
    failures: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for series in study.series:
        for record in series.records:
            if record.status == "failed":
                failures[series.entrant.label, record.detail][series.instance.name] += 1
    for (solver, cause), places in failures.items():
        where = words.listed(list(places), 3)
        yield f"{solver} failed in {counted(places.total(), 'run')} ({where}): {cause}"
    if any(each.best_known for each in study.instances):
        lacking = [
            i.name
            for i in study.instances
            if not (i.best_known or i.family) and i.problem.optimises
        ]
        if lacking:
            yield f"No best known value for {words.listed(lacking, 5)}: the best found stands in."
    if len(study.hardware) > 1:
        yield f"The runs come from different machines: {'; '.join(study.hardware)}."
    if len(study.series) < len(study.instances) * len(study.entrants):
        yield "Not every solver ran on every instance, so the totals are over different ones."
    yield from bench_scaling.warnings(study)
