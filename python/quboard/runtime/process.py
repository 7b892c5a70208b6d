"""Run a job in a worker process, and end the process at the deadline."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, TextIO, TypeVar

import cloudpickle

from quboard.core import clock
from quboard.errors import InputError, SolverError, one_line
from quboard.runtime import pool
from quboard.runtime.budget import Budget, UnexpectedJob
from quboard.runtime.events import (
    Compiled,
    Compiling,
    Log,
    Started,
    Uncompiled,
    ask,
    emit,
)

T = TypeVar("T")

GRACE = 1.0
"""Seconds past the time limit in which a solver may still hand in what it has."""

_STARTUP_LIMITS = {"python": 600.0, "julia": 3600.0}
_WITHDRAW_SECONDS = 10.0
_POLL_SECONDS = 0.05
_MEMORY_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Allowance:
    """The cores that a worker is pinned to, and the memory that it may hold. By default, all."""

    cores: tuple[int, ...] = ()
    gigabytes: float | None = None

    def share_held(self, worker: pool.Worker) -> float:
        """The share of the allowed memory that a worker holds."""
        return worker.resident_bytes() / (self.gigabytes * 1e9) if self.gigabytes else 0.0


_allowance: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


@contextlib.contextmanager
def confined(allowance: Allowance) -> Iterator[None]:
    """Hold the workers of the enclosed code to an allowance."""
    token = _allowance.set(allowance)
    try:
        yield
    finally:
        _allowance.reset(token)


@dataclass
class Compilation:
    """What some jobs have had to compile, and whether their time limits wait for that."""

    is_on_the_clock: bool = False
    is_announced: bool = False
    cut_short: list[str] = field(default_factory=list)
    """Modules whose job ran out of time or was ended, and whose other kernels could be kept."""


_compilation: ContextVar[Compilation | None] = ContextVar("compilation", default=None)


@contextlib.contextmanager
def compiling_on_the_clock() -> Iterator[Compilation]:
    """Count compiling against the time limits of the enclosed code's jobs."""
    token = _compilation.set(compilation := Compilation(is_on_the_clock=True))
    try:
        yield compilation
    finally:
        _compilation.reset(token)


@dataclass(frozen=True)
class Finished(Generic[T]):
    """A job's value, which is None if it was ended early, and where the time went."""

    value: T | None
    startup_seconds: float
    seconds: float


def run(
    job: Callable[[], T],
    time_limit: float,
    runtime: str = "python",
    *,
    cancel: threading.Event | None = None,
    reuse: bool = True,
    echo: bool = False,
    budget: Budget | None = None,
) -> Finished[T]:
    """Run ``job`` in a worker. What it emits there is emitted here.

    Args:
        job: Emits ``Started`` once it is loaded. The time limit runs from there.
        time_limit: Seconds.
        runtime: ``python`` or ``julia``.
        cancel: Ends the job as the deadline would, when another thread sets it.
        reuse: Whether the worker may be kept for the next job.
        echo: Whether what the job prints is emitted here, as a Log.
        budget: The paid jobs that it may send. With one, it is interrupted and waited for before
            its worker is ended, so that it can withdraw them.

    Raises:
        UnexpectedJob: It has no budget, and tried to send a paid job.
    """
    is_paid, what = budget is not None, "The problem or the solver"
    compilation = _compilation.get() or Compilation()
    job = partial(clock.timed, job, count_compiling=compilation.is_on_the_clock)
    request = sys.path, Path.cwd(), pool.worker_environment(), is_paid, pickled(job, what)
    allowance = _allowance.get() or Allowance()
    worker = pool.acquire(runtime, allowance.cores)
    exchange = _Exchange(worker, time_limit, budget, compilation)
    try:
        with worker.output() if echo else contextlib.nullcontext() as output:
            exchange.send(request)
            # It holds a copy of the problem, which may be large.
            del request
            exchange.follow(cancel or threading.Event(), allowance, output)
    finally:
        # Neither memory nor a thread that one job has left behind may count against the next.
        reuse = reuse and not exchange.was_refused
        if exchange.answered and reuse and allowance.share_held(exchange.worker) < 0.5:
            pool.release(exchange.worker)
        else:
            exchange.end()
    finished = exchange.finished()
    if not exchange.answered or finished.seconds >= time_limit:
        compilation.cut_short += [each.module for each in exchange.missed if each.will_be_kept]
    return finished


def pickled(value: object, what: str) -> bytes:
    """The value as a worker gets it. A refusal calls it ``what``."""
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise InputError(
            f"{what} cannot be sent to a worker ({one_line(error, 100)}). "
            "Give one that can be pickled, or name a sampler as package.module:Class."
        ) from error


class _Exchange:
    """One job's messages, and the deadline that they move."""

    def __init__(
        self, worker: pool.Worker, limit: float, budget: Budget | None, compilation: Compilation
    ) -> None:
        self.worker, self.answered, self.was_refused = worker, False, False
        self._budget, self._is_ending = budget, False
        self._time_limit, self._grace = limit, GRACE if budget is None else _WITHDRAW_SECONDS
        self._compilation, self._is_compiling = compilation, False
        self.missed: list[Uncompiled] = []
        self._value: Any = None
        self._begun = self._stopped = time.monotonic()
        self._started: float | None = None
        self._compiling_since: float | None = None

    def send(self, request: object) -> None:
        try:
            self.worker.connection.send(request)
        except ConnectionError:
            raise self.worker.crash() from None

    def follow(self, cancel: threading.Event, allowance: Allowance, output: TextIO | None) -> None:
        """Take messages until the answer comes, the deadline passes or the job is cancelled."""
        measured = time.monotonic()
        while not self.answered and not cancel.is_set() and time.monotonic() < self._deadline:
            if time.monotonic() > measured + _MEMORY_POLL_SECONDS:
                measured = time.monotonic()
                if allowance.share_held(self.worker) > 1:
                    raise SolverError(f"went past its {allowance.gigabytes:g} GB of memory.")
            has_message = self.worker.connection.poll(_POLL_SECONDS)
            if output and (text := output.read()):
                emit(Log(text))
            if has_message:
                self._receive()
        self._stopped, self._is_ending = time.monotonic(), True
        if not cancel.is_set():
            self._catch_up()
        if self._started is None and not self.answered and not cancel.is_set():
            raise SolverError(f"did not start within {_STARTUP_LIMITS[self.worker.runtime]:g} s.")

    def end(self) -> None:
        self._is_ending = True
        try:
            if self._budget is not None and not self.answered:
                self.worker.interrupt()
                self._drain()
        finally:
            self.worker.end()

    def finished(self) -> Finished[Any]:
        started = self._begun if self._started is None else self._started
        return Finished(self._value, started - self._begun, max(0.0, self._stopped - started))

    @property
    def _deadline(self) -> float:
        if self._started is None or self._compiling_since is not None:
            return (self._compiling_since or self._begun) + _STARTUP_LIMITS[self.worker.runtime]
        if self._is_compiling and self._compilation.is_on_the_clock:
            # It has nothing to hand in, and its start-up was slow for the same reason.
            return max(self._begun + self._time_limit, self._started + GRACE)
        return self._started + self._time_limit + self._grace

    def _catch_up(self) -> None:
        """Take the messages that are waiting, as they are when this process was busy or stopped."""
        patience = time.monotonic() + GRACE
        while not self.answered and self.worker.connection.poll() and time.monotonic() < patience:
            self._receive()

    def _drain(self) -> None:
        """Take the last messages of a job that was interrupted."""
        patience = time.monotonic() + _WITHDRAW_SECONDS
        with contextlib.suppress(Exception):
            while not self.answered and time.monotonic() < patience:
                if self.worker.connection.poll(_POLL_SECONDS):
                    self._receive()

    def _receive(self) -> None:
        try:
            kind, payload = self.worker.connection.recv()
        except (EOFError, OSError):
            raise self.worker.crash() from None
        self.answered = kind in ("value", "error")
        if kind == "error":
            raise payload
        if kind == "value":
            self._value = payload
        elif kind == "paid jobs":
            self._decide_on(payload)
        elif kind == "question":
            self.send(ask(payload))
        else:
            self._on_event(payload)

    def _decide_on(self, jobs: int) -> None:
        """Tell the worker whether jobs may leave for the service. It waits for the word."""
        if self._budget is None:
            raise UnexpectedJob(
                "tried to send a paid job to D-Wave, which was held back. "
                "Allow it with --paid-jobs N."
            )
        refusal = "was ended before its next job." if self._is_ending else self._budget.spend(jobs)
        self.was_refused |= refusal is not None
        self.send(refusal)

    def _on_event(self, event: object) -> None:
        match event:
            case Started(at) if self._started is None:
                self._started = at
                emit(event)
            case Compiling():
                if not self._compilation.is_on_the_clock:
                    self._compiling_since = time.monotonic()
            case Uncompiled():
                self._is_compiling = True
                self.missed.append(event)
                if not self._compilation.is_announced:
                    self._compilation.is_announced = True
                    emit(event.note)
            case Compiled(seconds):
                if self._started is not None and self._compiling_since is not None:
                    self._started += seconds
                self._compiling_since, self._is_compiling = None, False
            case _:
                emit(event)
