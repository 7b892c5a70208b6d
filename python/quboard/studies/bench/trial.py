"""One instance by one solver and seed: its key, and doing it."""

from __future__ import annotations

import math
import threading
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

from quboard import limits
from quboard.core.clock import Clock
from quboard.core.json_data import for_the_record
from quboard.core.solver import Settings
from quboard.errors import FalseProof, QuboardError, one_line, printable
from quboard.runs.result import Result
from quboard.runs.run import DEFAULT_TIME_LIMIT, software_versions
from quboard.runtime import cores, process
from quboard.runtime.budget import Budget, UnexpectedJob
from quboard.studies.bench.entrants import Entrant
from quboard.studies.bench.identity import digest
from quboard.studies.bench.instances import Instance, ReferenceValue
from quboard.studies.bench.record import RunRecord, packed_solution, this_machine
from quboard.studies.solve import solve_as_described


@dataclass(frozen=True)
class Conditions:
    """What is the same for every run of a study. ``bench`` describes each."""

    time_limit: float | None = None
    threads: int = 1
    memory: float | None = None
    target: float | None = None
    stop_at_best: bool = False

    @property
    def seconds(self) -> float:
        return DEFAULT_TIME_LIMIT if self.time_limit is None else self.time_limit

    def checked(self) -> Conditions:
        """These conditions, with each number in the one form that a key is made from."""
        Settings(time_limit=self.seconds).checked()
        return replace(
            self,
            time_limit=None if self.time_limit is None else float(self.time_limit),
            threads=limits.whole_number("--threads", self.threads, 1, 1024),
            memory=None if self.memory is None else limits.positive("--memory", self.memory),
        )

    def target_of(self, instance: Instance) -> ReferenceValue | None:
        """The value at which the runs of an instance stop."""
        if self.target is not None:
            return ReferenceValue.typed(self.target, "target")
        return instance.best_known if self.stop_at_best else None


class Unconfirmed(UnexpectedJob):
    """An entrant that was taken to be free tried to send a job. The argument is its label."""


class Done(NamedTuple):
    record: RunRecord
    solution: bytes | None = None


@dataclass(frozen=True, eq=False)
class Trial:
    """A run that a study calls for."""

    instance: Instance
    entrant: Entrant
    seed: int
    conditions: Conditions
    budget: Budget = field(default_factory=lambda: Budget(0))
    """Its share of the paid jobs that the user has confirmed."""

    @property
    def target(self) -> float | None:
        reference = self.conditions.target_of(self.instance)
        return None if reference is None else float(reference.worst_match(self.instance.problem))

    @cached_property
    def key(self) -> str:
        conditions, instance = self.conditions, self.instance
        names = instance.names_digest if self.entrant.depends_on_names else None
        asked = [conditions.time_limit, conditions.threads, conditions.memory, self.target]
        return digest([instance.problem.fingerprint, names, self.entrant.digest, self.seed, asked])

    def solve(self, cancel: threading.Event | None = None, **more_options: Any) -> Result:
        entrant, conditions = self.entrant, self.conditions
        shared = {"threads": conditions.threads, "target": self.target, "paid_jobs": self.budget}
        return solve_as_described(
            self.instance.problem,
            entrant.solver or entrant.name,
            full=entrant.full,
            time_limit=conditions.time_limit,
            seed=self.seed,
            recipe=entrant.recipe,
            options={**entrant.options, **shared, **more_options},
            cancel=cancel,
        )

    def record(self, **outcome: Any) -> RunRecord:
        """The record of this trial, with what came of it."""
        return RunRecord(
            key=self.key,
            fingerprint=self.instance.problem.fingerprint,
            instance=self.instance.name,
            label=self.entrant.label,
            solver=self.entrant.name,
            seed=self.seed,
            time_limit=self.conditions.seconds,
            threads=self.conditions.threads,
            memory=self.conditions.memory,
            target=self.target,
            options=for_the_record(self.entrant.settings),
            ended=datetime.now(UTC).isoformat(timespec="seconds"),
            **outcome,
        )


def perform(trial: Trial, cancel: threading.Event | None = None) -> Done | None:
    """Do a trial on cores of its own. Gives None if it was cancelled, and so cut short."""
    cancel = cancel or threading.Event()
    with cores.lease(trial.conditions.threads, cancel) as leased:
        if cancel.is_set():
            return None
        clock, solution = Clock(), None
        try:
            with process.confined(process.Allowance(leased, trial.conditions.memory)):
                result = trial.solve(cancel)
        except UnexpectedJob as error:
            if not trial.entrant.parsed_options.is_dry_run:
                raise Unconfirmed(trial.entrant.label) from None
            outcome = _failure(trial, error, clock.spent)
        except (QuboardError, MemoryError) as error:
            outcome = _failure(trial, error, clock.spent)
        else:
            outcome, solution = _outcome(trial, result), result.solution
    if cancel.is_set():
        return None
    if trial.budget.spent:
        outcome["info"] = {**outcome.get("info", {}), "paid_jobs": trial.budget.spent}
    record = trial.record(machine=this_machine(), cores=list(leased), **outcome)
    return Done(record, packed_solution(trial.instance.problem, solution) if record.valid else None)


def _failure(trial: Trial, error: Exception, seconds: float) -> dict[str, Any]:
    return {
        "status": "failed",
        "stop": "false_proof" if isinstance(error, FalseProof) else "failed",
        "detail": printable(one_line(error, 1000)) or "There was not enough memory.",
        "seconds": seconds,
        "versions": software_versions(trial.entrant.option_taker.packages),
    }


def _outcome(trial: Trial, result: Result) -> dict[str, Any]:
    bound = result.bound if result.bound is not None and math.isfinite(result.bound) else None
    outcome = {
        "status": result.status,
        "stop": result.stop,
        "value": None if result.exact_objective is None else str(result.exact_objective),
        "bound": bound,
        "seconds": result.seconds,
        "seconds_to_best": result.seconds_to_best,
        "startup_seconds": result.startup_seconds,
        "history": [(at, float(value)) for at, value in result.history if math.isfinite(value)],
        "detail": printable(result.detail),
        "info": for_the_record(result.info),
        "versions": result.versions,
    }
    was_ended = result.seconds >= trial.conditions.seconds + process.GRACE
    if was_ended and result.status == "unknown" and not trial.entrant.paid:
        detail = f"{result.solver} did not stop at the time limit, and was ended with no answer."
        return {**outcome, "status": "failed", "detail": detail}
    return outcome
