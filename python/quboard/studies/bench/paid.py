"""Count the jobs that paid solvers would send, and refuse them until the number is confirmed."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Sequence

from quboard.errors import InputError, QuboardError, counted
from quboard.runtime.events import Note, emit
from quboard.studies.bench.trial import Trial


def require_confirmed(trials: Sequence[Trial], allowed: int) -> None:
    """Refuse paid trials that would send more than ``allowed`` jobs."""
    jobs_a_run: dict[tuple[str, str], int] = {}
    jobs: Counter[str] = Counter()
    for trial in trials:
        pair = trial.instance.name, trial.entrant.label
        if pair not in jobs_a_run:
            jobs_a_run[pair] = _jobs(trial)
        jobs[trial.entrant.label] += jobs_a_run[pair]
    if not jobs:
        return
    shares = ", ".join(f"{number:,} for {label}" for label, number in jobs.items())
    sending = f"{counted(jobs.total(), 'paid job')} ({shares})"
    if jobs.total() > allowed:
        raise InputError(
            f"This would send {sending}, and nothing has run. "
            f"To confirm, add --paid-jobs {jobs.total()}."
        )
    emit(Note(f"Sending {sending}."))


def _jobs(trial: Trial) -> int:
    """A run's jobs: one for each part, or what a dry run plans, as when reads are split."""
    entrant = trial.entrant
    if parts := entrant.options.get("parts"):
        return int(parts)
    # Any dimod sampler would be handed the keyword, and might send a job all the same.
    if ":" not in entrant.name:
        with contextlib.suppress(QuboardError):
            return int(trial.solve(dry_run=True).info.get("jobs", 1))
    return 1
