"""Run a job in a worker process, and end the process at the deadline."""

from __future__ import annotations

import atexit
import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Generic, TypeVar

import cloudpickle

from quboard.errors import SolverError, SolverUnavailable, one_line
from quboard.runtime.events import Note, Progress, Started, emit

if os.name != "posix":
    raise SolverUnavailable("Quboard ends solvers by process group. On Windows, run it in WSL.")

T = TypeVar("T")

GRACE = 1.0
"""Seconds past the time limit in which a solver may still hand in what it has."""

_STARTUP_LIMITS = {"python": 180.0, "julia": 3600.0}


@dataclass(frozen=True)
class Finished(Generic[T]):
    """A job's value, which is None if the deadline ended it, and where the time went."""

    value: T | None
    startup_seconds: float
    seconds: float


class _Worker:
    def __init__(self, *preload: str) -> None:
        ours, theirs = socket.socketpair()
        lifeline, self._lifeline = os.pipe()
        scratch = tempfile.mkdtemp(prefix="quboard-")
        self._log = Path(scratch, "output")
        source = str(Path(__file__).parents[2])
        boot = (
            f"import runpy, sys; sys.path.append({source!r}); "
            "runpy.run_module('quboard.runtime.worker', run_name='__main__')"
        )
        with theirs, self._log.open("wb") as log:
            # In a session of its own, the worker and its children can be ended as one group,
            # and Ctrl-C reaches only us. With -P, no file in the working folder shadows a module.
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-c",
                    boot,
                    str(theirs.fileno()),
                    str(lifeline),
                    scratch,
                    *preload,
                ],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=(theirs.fileno(), lifeline),
                start_new_session=True,
            )
        os.close(lifeline)
        self.connection = Connection(ours.detach())

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def end(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self.release()
        self._process.wait()
        # The worker's guard does this too, but a worker that is ended at once has none yet.
        shutil.rmtree(self._log.parent, ignore_errors=True)

    def release(self) -> None:
        self.connection.close()
        os.close(self._lifeline)

    def crash(self) -> SolverError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        code = self._process.returncode or 0
        how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        last = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        return SolverError(f"crashed ({how}). {one_line(last)}".strip())


_idle: defaultdict[str, list[_Worker]] = defaultdict(list)


def _dismiss(how: Callable[[_Worker], None]) -> None:
    for workers in _idle.values():
        while workers:
            how(workers.pop())


atexit.register(_dismiss, _Worker.end)
os.register_at_fork(after_in_child=lambda: _dismiss(_Worker.release))


def start_early(*modules: str) -> None:
    """Start a worker that imports these modules while the caller is busy with its own."""
    _idle["python"].append(_Worker(*modules))


def _hire(runtime: str) -> _Worker:
    with contextlib.suppress(IndexError):
        while not (worker := _idle[runtime].pop()).alive:
            worker.end()
        return worker
    return _Worker()


def run(
    job: Callable[[], T],
    time_limit: float,
    runtime: str = "python",
    on_data: Callable[[Any], object] = lambda _: None,
) -> Finished[T]:
    """Run ``job`` in a worker, which is kept for the next job of the same runtime.

    The time limit runs from the job's Started event. Progress and notes are passed on, and
    whatever else the job emits goes to ``on_data``.
    """
    begun = time.monotonic()
    started, deadline = None, begun + _STARTUP_LIMITS[runtime]
    request = sys.path, Path.cwd(), dict(os.environ), cloudpickle.dumps(job)
    worker, reusable, value = _hire(runtime), False, None

    def talk(step: Callable[[], Any]) -> Any:
        try:
            return step()
        except (EOFError, ConnectionError):
            raise worker.crash() from None

    try:
        talk(lambda: worker.connection.send(request))
        while (left := deadline - time.monotonic()) > 0:
            if not worker.connection.poll(min(left, 3600)):
                continue
            kind, payload = talk(worker.connection.recv)
            if kind != "event":
                reusable = True
                if kind == "error":
                    raise payload
                value = payload
                break
            if isinstance(payload, Started):
                started = payload.at
                deadline = started + time_limit + GRACE
            else:
                (emit if isinstance(payload, Progress | Note) else on_data)(payload)
        if started is None and not reusable:
            raise SolverError(f"did not start within {_STARTUP_LIMITS[runtime]:g} s.")
    finally:
        if reusable:
            _idle[runtime].append(worker)
        else:
            worker.end()
    started = started or begun
    return Finished(value, started - begun, time.monotonic() - started)
