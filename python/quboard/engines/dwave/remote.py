"""Submit to D-Wave's service. Jobs cost money, so none is sent twice or left in the queue."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from dwave.cloud import Client, exceptions
from dwave.cloud.api.exceptions import ResourceAuthenticationError
from dwave.system import DWaveSampler

from quboard.core.clock import Clock
from quboard.errors import NoVerdict, QuboardError, SolverError, one_line
from quboard.runtime import leap_account
from quboard.runtime.events import Note, emit
from quboard.runtime.leap_gate import CANCEL_SECONDS

LABEL = "quboard"
_CHECK = "It was not sent again; look in the Leap dashboard before you repeat it."
_POLL_SECONDS = 0.02


@contextlib.contextmanager
def connected(kind: Any, problem_type: str, chip: str | None = None) -> Iterator[Any]:
    """A sampler of that class, with every failure turned into one line without the token."""
    token = leap_account.token()
    try:
        with leap_account.silenced():
            sampler = (
                kind(token=token, solver=chip) if chip else _default(kind, problem_type, token)
            )
            try:
                yield sampler
            finally:
                sampler.client.close(wait=False)
    except QuboardError as error:
        raise type(error)(str(error).replace(token, "***")) from None
    except Exception as error:
        raise SolverError(_explain(error, token)) from None


def _default(kind: Any, problem_type: str, token: str) -> Any:
    """The solver in the user's configuration or, if that is of another kind, the best of this."""
    try:
        return kind(token=token)
    except (exceptions.SolverNotFoundError, ValueError):
        if not _configured_for_another(problem_type, token):
            raise
    best = {"order_by": "-num_active_qubits"} if kind is DWaveSampler else kind.default_solver
    return kind(token=token, solver=best)


def _configured_for_another(problem_type: str, token: str) -> bool:
    with Client.from_config(token=token, client="base") as client:
        wanted = dict(client.config.solver or {})
        if not wanted:
            return False
        found = []
        for online in (True, False):
            with contextlib.suppress(exceptions.SolverNotFoundError):
                found += client.get_solvers(**wanted | {"online": online})
    if found:
        return not any(problem_type in solver.supported_problem_types for solver in found)
    # Only its name says what a retired solver was. No other chip may stand in for a retired one.
    return problem_type != "ising" or "hybrid" in str(wanted)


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


def require_time(clock: Clock, seconds: float) -> None:
    if clock.left <= seconds:
        raise NoVerdict(
            "Too little time was left for the next job, so it was not sent. Raise --time-limit."
        )


@contextlib.contextmanager
def finished(future: Any, clock: Clock) -> Iterator[Any]:
    """Wait for a job and give its SampleSet. At the time limit or Ctrl-C it is cancelled.

    If it ends before the cancellation takes hold, its reads are given first.
    """
    job, interrupted = _Job(future), False
    try:
        job.wait(clock)
    except KeyboardInterrupt:
        interrupted = True
    if not future.done():
        future.cancel()
        job.wait(Clock(CANCEL_SECONDS))
    try:
        sampleset = job.sampleset()
    except QuboardError as error:
        if not interrupted:
            raise
        emit(Note(str(error)))
        raise KeyboardInterrupt from None
    yield sampleset
    if interrupted:
        raise KeyboardInterrupt


class _Job:
    """A problem that was sent, and what the user must be told of it."""

    def __init__(self, future: Any) -> None:
        self._future, self._announced = future, False

    def wait(self, clock: Clock) -> None:
        """Until it ends or the time is up. Its id is told as soon as there is one."""
        while True:
            done = self._future.done()
            if self._future.id and not self._announced:
                self._announced = True
                emit(Note(f"D-Wave problem id: {self._future.id}"))
            if done or not clock.left:
                return
            time.sleep(_POLL_SECONDS)

    def sampleset(self) -> Any:
        future = self._future
        name = f"Problem {future.id}" if future.id else "The problem"
        if not future.done():
            raise NoVerdict(
                f"{name} had not finished, and D-Wave did not confirm its cancellation, so it may "
                f"be charged. {_CHECK}"
            )
        try:
            sampleset = future.sampleset
            sampleset.resolve()
        except exceptions.CanceledFutureError:
            raise NoVerdict(
                f"{name} was still queued, so it was cancelled and not charged."
            ) from None
        except Exception as error:
            raise SolverError(self._failure(error, name)) from None
        return sampleset

    def _failure(self, error: Exception, name: str) -> str:
        token, code = self._future.solver.client.config.token, getattr(error, "error_code", None)
        if self._future.id is None and isinstance(error, exceptions.SolverFailureError):
            # The service answered, and took no job. A used-up quota comes this way.
            cause = one_line(str(error).replace(token, "***"), 200).rstrip(".")
            return f"was refused by D-Wave, and nothing was charged: {cause}."
        if self._future.id is None and code is not None and code < 500:
            return _explain(error, token)
        return f"{_explain(error, token)} {name} may have been charged. {_CHECK}"
