"""Submit to D-Wave's service. Chip time costs money, so no job is ever sent twice."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from dwave.cloud import exceptions
from dwave.cloud.api.exceptions import ResourceAuthenticationError
from dwave.system import DWaveSampler, LeapHybridSampler

from quboard.engines import leap_account
from quboard.engines.base import Clock, Draw, Settings
from quboard.engines.batches import states_of
from quboard.engines.dwave.chains import Embedded, nothing_drawn
from quboard.engines.dwave.embedding import Chip
from quboard.errors import InputError, NoVerdict, QuboardError, SolverError, one_line
from quboard.runtime.events import Note, Progress, emit

_LABEL = "quboard"
_CHECK = "It was not sent again; look in the Leap dashboard before you repeat it."


@contextlib.contextmanager
def _connected(kind: Any, chip: str | None) -> Iterator[Any]:
    """A sampler, with every failure turned into one line that does not hold the token."""
    token = leap_account.token()
    choice = {"solver": chip} if chip else {}
    try:
        with leap_account.silenced():
            sampler = kind(token=token, **choice)
            try:
                yield sampler
            finally:
                sampler.client.close(wait=False)
    except QuboardError as error:
        raise type(error)(str(error).replace(token, "***")) from None
    except Exception as error:
        raise SolverError(_explain(error, token)) from None


def _explain(error: Exception, token: str) -> str:
    if isinstance(error, exceptions.SolverAuthenticationError | ResourceAuthenticationError):
        return "was refused: D-Wave does not accept the token. Run: dwave config create"
    if isinstance(error, exceptions.SolverNotFoundError | exceptions.SolverOfflineError):
        return "found no such solver online. See which are with: dwave solvers --list"
    code = getattr(error, "error_code", None)
    cause = one_line(str(error).replace(token, "***"), 150).rstrip(".")
    if code == 429:
        return f"was turned away (429: {cause}). Wait, or check your quota in the Leap dashboard."
    return f"got an error from D-Wave ({code or type(error).__name__}: {cause})."


def _chip(sampler: Any) -> Chip:
    return Chip(sampler.solver.name, str(sampler.solver.graph_id), sampler.to_networkx_graph())


def real_chip(name: str | None) -> Chip:
    """A real chip's working graph. Asking for it costs nothing."""
    with _connected(DWaveSampler, name) as sampler:
        return _chip(sampler)


def _await(sampleset: Any, clock: Clock, token: str) -> str:
    """Wait for a job, tell its id as soon as there is one, and return the id."""
    job = None
    while True:
        done = sampleset.done()
        with contextlib.suppress(TimeoutError, exceptions.Timeout):
            if job is None and (job := sampleset.wait_id(timeout=0)):
                emit(Note(f"D-Wave problem id: {job}"))
        if done:
            break
        if not clock.left:
            which = f"Problem {job}" if job else "A problem that may have reached D-Wave"
            raise NoVerdict(f"{which} had not finished at the time limit. {_CHECK}")
        time.sleep(0.02)
    try:
        sampleset.resolve()
    except Exception as error:
        refused = job is None and (getattr(error, "error_code", None) or 500) < 500
        fate = (
            ""
            if refused
            else f" {f'Problem {job}' if job else 'The problem'} may have been charged. {_CHECK}"
        )
        raise SolverError(_explain(error, token) + fate) from None
    return str(job)


def sample_bqm(bqm: Any, settings: Settings) -> Iterator[Draw]:
    clock = Clock(settings.time_limit)
    kind, draw = (
        (DWaveSampler, _on_chip) if settings.backend == "qpu" else (LeapHybridSampler, _on_hybrid)
    )
    with _connected(kind, settings.chip) as sampler:
        yield from draw(sampler, bqm, settings, clock)


def _require_time(clock: Clock, seconds: float) -> None:
    if clock.left <= seconds:
        raise NoVerdict(
            "Too little time was left for the next job, so it was not sent. Raise --time-limit."
        )


def _on_chip(sampler: Any, bqm: Any, settings: Settings, clock: Clock) -> Iterator[Draw]:
    embedded = Embedded(bqm, _chip(sampler), clock.rest(settings))
    timing = {} if settings.annealing_time is None else {"annealing_time": settings.annealing_time}
    shortest, longest = sampler.properties["annealing_time_range"]
    if not shortest <= timing.get("annealing_time", shortest) <= longest:
        raise InputError(
            f"This chip anneals for {shortest:g} to {longest:g} µs. Change --annealing-time."
        )

    def estimate(reads: int) -> float:
        return (
            float(sampler.solver.estimate_qpu_access_time(len(embedded.bqm), reads, **timing)) / 1e6
        )

    per_read = estimate(2) - estimate(1)
    # The estimate is typical, not exact, so a job keeps a twentieth of the limit in hand.
    allowed = 0.95 * sampler.properties["problem_run_duration_range"][1] / 1e6 - estimate(1)
    most = max(1, min(sampler.properties["num_reads_range"][1], int(allowed / per_read)))
    wanted = settings.reads or 1
    jobs = [min(most, wanted - drawn) for drawn in range(0, wanted, most)]
    plan = {"jobs": len(jobs), "estimated_access_seconds": sum(map(estimate, jobs))}
    if settings.dry_run:
        yield nothing_drawn(bqm, **embedded.info, **plan)
        return
    for number, reads in enumerate(jobs):
        _require_time(clock, estimate(reads))
        emit(Progress(f"waiting for {sampler.solver.name}", number, len(jobs)))
        sampleset = sampler.sample(
            embedded.bqm, num_reads=reads, answer_mode="raw", label=_LABEL, **timing
        )
        job = _await(sampleset, clock, sampler.client.config.token)
        seconds = sampleset.info["timing"]["qpu_access_time"] / 1e6
        facts = {**plan, "problem_ids": [job], "access_seconds": seconds}
        yield embedded.unembed(sampleset, seconds, settings.seed + number, **facts)


def _on_hybrid(sampler: Any, bqm: Any, settings: Settings, clock: Clock) -> Iterator[Draw]:
    seconds = float(sampler.min_time_limit(bqm))
    plan = {"chip": sampler.solver.name, "jobs": 1, "estimated_access_seconds": seconds}
    if settings.dry_run:
        yield nothing_drawn(bqm, **plan)
        return
    _require_time(clock, seconds)
    # Through the solver: for a large model the sampler's own method hides the id until the end.
    with bqm.to_file(version=2) as file:
        upload = sampler.solver.upload_bqm(file).result()
    _require_time(clock, seconds)
    sampleset = sampler.solver.sample_bqm(upload, time_limit=seconds, label=_LABEL).sampleset
    job = _await(sampleset, clock, sampler.client.config.token)
    charged = sampleset.info.get("charge_time", seconds * 1e6) / 1e6
    yield Draw(
        states_of(sampleset, bqm),
        charged,
        info={**plan, "problem_ids": [job], "access_seconds": charged},
    )
