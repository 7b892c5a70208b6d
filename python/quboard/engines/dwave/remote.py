"""Submit to D-Wave's service. Chip time costs money, so no job is ever sent twice."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from dwave.cloud import exceptions
from dwave.cloud.api.exceptions import ResourceAuthenticationError

from quboard.core.clock import Clock
from quboard.errors import NoVerdict, QuboardError, SolverError, one_line
from quboard.runtime import leap_account
from quboard.runtime.events import Note, emit

LABEL = "quboard"
_CHECK = "It was not sent again; look in the Leap dashboard before you repeat it."


@contextlib.contextmanager
def connected(kind: Any, chip: str | None) -> Iterator[Any]:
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


def wait_for(sampleset: Any, clock: Clock, token: str) -> str:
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


def require_time(clock: Clock, seconds: float) -> None:
    if clock.left <= seconds:
        raise NoVerdict(
            "Too little time was left for the next job, so it was not sent. Raise --time-limit."
        )
