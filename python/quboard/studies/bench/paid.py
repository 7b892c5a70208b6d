"""Refuse a study's paid jobs until their number is confirmed, and share them among its trials."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from quboard.errors import InputError, QuboardError, counted
from quboard.runs.paid import as_paid
from quboard.runtime.budget import Budget
from quboard.studies.bench.trial import Trial


def found_paid(trials: Sequence[Trial], label: str) -> list[Trial]:
    """The trials, with the entrant of this label known to cost money."""
    entrant = next(trial.entrant for trial in trials if trial.entrant.label == label)
    paid = replace(entrant, solver=as_paid(entrant.option_taker))
    return [replace(each, entrant=paid) if each.entrant is entrant else each for each in trials]


def with_budgets(trials: Sequence[Trial], allowed: int) -> list[Trial]:
    """Paid trials, each with its share of the allowed jobs. Refused if those are too few.

    Each gets the jobs that it plans. What is left over goes in equal parts to those of users' own
    samplers, which may need any number.
    """
    alike = {(trial.instance.name, trial.entrant.label): trial for trial in trials}
    plans = {pair: _planned_jobs(trial) for pair, trial in alike.items()}
    planned = {trial: plans[trial.instance.name, trial.entrant.label] for trial in trials}
    jobs: Counter[str] = Counter()
    for trial, number in planned.items():
        jobs[trial.entrant.label] += number
    if jobs.total() > allowed:
        shares = ", ".join(f"{number:,} for {label}" for label, number in jobs.items())
        raise InputError(
            f"This would send {counted(jobs.total(), 'paid job')} ({shares}), and none was sent. "
            f"To confirm, add --paid-jobs {jobs.total()}."
        )
    open_ended = [t for t in trials if t.entrant.parsed_options.paid_jobs() is not None] or trials
    for trial in open_ended:
        planned[trial] += (allowed - jobs.total()) // len(open_ended)
    return [replace(trial, budget=Budget(number)) for trial, number in planned.items()]


def _planned_jobs(trial: Trial) -> int:
    """A run's jobs: one for each part, or what a dry run plans, as when reads are split."""
    entrant = trial.entrant
    if jobs := entrant.parsed_options.paid_jobs() or entrant.options.get("parts"):
        return int(jobs)
    with contextlib.suppress(QuboardError):
        return int(trial.solve(dry_run=True).info.get("jobs", 1))
    return 1
