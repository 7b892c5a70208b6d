"""A study in the columns of QOBLIB's submission sheet."""

from __future__ import annotations

import re
import statistics
from pathlib import Path
from typing import Any

import numpy as np

from quboard import limits
from quboard.core.kinds import OrderedSets, SemiContinuous
from quboard.core.problem import Problem
from quboard.errors import counted
from quboard.formats.files import without_compression
from quboard.studies.bench.instances import Instance, ReferenceValue, file_of
from quboard.studies.bench.record import RunRecord, best_of, hardware
from quboard.studies.bench.recorded import RecordedProblem
from quboard.studies.bench.series import Series, seconds_to_best
from quboard.studies.bench.tables import settings_text

_NONE = "N/A"
_MODEL_COLUMNS = (
    "# Binary Variables",
    "# Integer Variables",
    "# Continuous Variables",
    "# Non-Zero Coefficients",
    "Coefficients Type",
    "Coefficients Range",
)


def rows(by_instance: list[list[Series]]) -> list[dict[str, Any]]:
    """A row for each instance and solver. Who submits it, and the reference, are left blank."""
    sheet = []
    for group in by_instance:
        model_facts = _model_facts(group[0].instance.problem)
        sheet += [_row(series, model_facts) for series in group]
    return sheet


def _row(series: Series, model_facts: dict[str, Any]) -> dict[str, Any]:
    summary, records, entrant = series.summary, series.records, series.entrant
    problem, first = series.instance.problem, records[0]
    # A run whose worker died has no versions.
    versions = next((record.versions for record in records if record.versions), {})
    seconds = statistics.fmean(record.seconds for record in records)
    access = [r.info["access_seconds"] for r in records if "access_seconds" in r.info]
    sent = any({"paid_jobs", "problem_ids"} & record.info.keys() for record in records)
    paid = sent or entrant.option_taker.paid
    remote = sum(access) / len(records) if access and paid else _NONE
    on_chip = any("chain_break_fraction" in record.info for record in records)
    formulation = next((r.info["formulation"] for r in records if "formulation" in r.info), None)
    workflow = f"quboard bench with {entrant.name} {settings_text(first.options)}".strip()
    machines = sorted({hardware(record.machine) for record in records if record.machine})
    successes = _successes(series)
    unpaid = "Quantum Simulator" if series.simulated else "Classical"
    approach = problem.kind + (f", as a QUBO ({formulation})" if formulation else "")
    return {
        "Problem": _bare_name(series.instance),
        "Submitter": "",
        "Affiliation": "",
        "Date": max(record.ended for record in records)[:10],
        "Reference": "",
        "Best Objective Value": _NONE if summary.best is None else summary.best,
        "Optimality Bound": _NONE if summary.bound is None else summary.bound,
        "Modeling Approach": "" if isinstance(problem, RecordedProblem) else approach,
        "# Decision Variables": summary.variables or _NONE,
        **model_facts,
        "Workflow": workflow,
        "Algorithm Type": "Deterministic"
        if entrant.solver and entrant.solver.proves
        else "Stochastic",
        "Paradigm": "Quantum Hardware" if paid else unpaid,
        "# Runs": summary.runs,
        "# Feasible Runs": summary.valid,
        "# Successful Runs": len(successes),
        "Success Threshold": 0,
        "Hardware Specifications": " / ".join(machines),
        "Total Runtime": seconds,
        "Time to Solution": statistics.fmean(map(seconds_to_best, successes))
        if successes
        else _NONE,
        "CPU Runtime": _NONE if paid else seconds,
        "GPU Runtime": _NONE,
        "QPU Runtime": remote if on_chip else _NONE,
        "Other HW Runtime": _NONE if on_chip else remote,
        "Remarks": f"Label {entrant.label}. Mean wall-clock seconds on "
        f"{counted(first.threads, 'core')}, without start-up, with a limit of "
        f"{first.time_limit:g} s. Sizes are those of the model as read, with spins as binaries. "
        + settings_text(versions),
    }


def _bare_name(instance: Instance) -> str:
    """QOBLIB knows an instance by its file's name, without a folder or an extension."""
    file, name = file_of(instance.problem), without_compression(Path(instance.name).name)
    if file is None or name != without_compression(file.name):
        return instance.name
    return re.sub(r"(\.mof)?\.[A-Za-z]+$", "", name)


def _successes(series: Series) -> list[RunRecord]:
    """QOBLIB counts the runs that reach the solver's own best value."""
    problem, valid = series.instance.problem, [run for run in series.records if run.valid]
    best = best_of(problem, valid)
    if best is None or best.objective is None:
        return valid
    own = ReferenceValue(best.objective, "found")
    return [run for run in valid if own.is_reached_by(problem, run.objective or 0)]


def _model_facts(problem: Problem) -> dict[str, Any]:
    if isinstance(problem, RecordedProblem) or problem.nonzeros > limits.NONZEROS:
        return dict.fromkeys(_MODEL_COLUMNS, _NONE)
    model = problem.model()
    variables, objective = model.variables, model.objective
    # An ordered set's weights give only its order, and a semi-continuous variable has none.
    with_terms = (g for g in model.others if not isinstance(g, OrderedSets | SemiContinuous))
    others = (group.terms.coefficients for group in with_terms)
    numbers = np.concatenate([model.matrix.data, objective.linear, objective.products, *others])
    numbers = numbers[numbers != 0]
    binaries, integers = int(variables.binary.sum()), int(variables.integer.sum())
    facts = (
        binaries,
        integers - binaries,
        len(variables) - integers,
        len(numbers),
        "Integer" if (numbers == np.rint(numbers)).all() else "Continuous",
        f"[{numbers.min():.15g}, {numbers.max():.15g}]" if len(numbers) else _NONE,
    )
    return dict(zip(_MODEL_COLUMNS, facts, strict=True))
