"""The process that jobs run in: it takes them over a socket and sends back what happens."""

from __future__ import annotations

import gc
import importlib
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from quboard.errors import QuboardError, SolverError, one_line
from quboard.runtime import leap_gate
from quboard.runtime.events import Question, listen_everywhere

_ORPHAN_SECONDS = 3.0
"""How long a job whose caller is gone may take to withdraw what it has sent."""


def _guard(lifeline: int, scratch: str) -> None:
    """Wait until the caller is gone, then end this worker and all that it started.

    This takes a process of its own, because no thread runs while Julia holds the GIL.
    """
    worker = os.getpid()
    if os.fork():
        os.close(lifeline)
        return
    try:
        os.setpgid(0, 0)
        os.closerange(3, lifeline)
        os.closerange(lifeline + 1, 1024)
        os.read(lifeline, 1)
        if os.getppid() == worker:
            os.kill(worker, signal.SIGINT)
        patience = time.monotonic() + _ORPHAN_SECONDS
        while os.getppid() == worker and time.monotonic() < patience:
            time.sleep(0.02)
        os.killpg(worker, signal.SIGKILL)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)


def _follow_environment(before: dict[str, str], now: dict[str, str]) -> None:
    """Take over the caller's changes, and keep what libraries here have set for themselves."""
    for name in before.keys() - now.keys():
        os.environ.pop(name, None)
    os.environ.update({name: value for name, value in now.items() if before.get(name) != value})


def _as_quboard_error(error: BaseException) -> QuboardError:
    """An error that can be sent to the caller, with this process's traceback as a note."""
    if isinstance(error, QuboardError):
        sent = error
    elif isinstance(error, MemoryError):
        sent = SolverError("ran out of memory. Use a smaller problem.")
    else:
        cause = one_line(leap_gate.without_tokens(str(error)))
        sent = SolverError(f"failed with {type(error).__name__}: {cause}")
    trace = leap_gate.without_tokens("".join(traceback.format_exception(error)))
    sent.add_note(f"In the worker:\n{trace}")
    return sent


def serve(channel: int, lifeline: int, scratch: str, runtime: str, modules: list[str]) -> None:
    """Import the modules, then run jobs until the caller goes."""
    _guard(lifeline, scratch)
    os.set_inheritable(channel, False)
    connection, sending = Connection(channel), threading.Lock()
    tempfile.tempdir = scratch
    inherited = dict(os.environ)
    # Loading a solver makes a great many objects and little garbage, so collect less often.
    gc.set_threshold(100_000)

    def send(kind: str, payload: object) -> None:
        with sending:
            connection.send((kind, payload))

    def reply_to(kind: str, payload: object) -> Any:
        with sending:
            connection.send((kind, payload))
            return connection.recv()

    def pass_on(event: object) -> object:
        if isinstance(event, Question):
            return reply_to("question", event)
        send("event", event)
        return None

    leap_gate.install()
    for module in modules:
        importlib.import_module(module)
    # What is loaded stays, so no collection needs to look at it.
    gc.freeze()
    listen_everywhere(pass_on)
    while True:
        # The caller interrupts a job with Ctrl-C's signal. A shell starts background commands with
        # that ignored, and a solve by Gurobi leaves another handler behind.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.path[:], folder, environment, is_paid, job = connection.recv()
        _follow_environment(inherited, environment)
        inherited = environment
        try:
            os.chdir(folder)
            if runtime == "julia":
                from quboard.runtime.julia import session

                # Before the job brings NumPy, whose libstdc++ can be too old for Julia.
                session.package()
            with leap_gate.opened(partial(reply_to, "paid jobs"), is_paid):
                job = pickle.loads(job)
                value = job()
            send("value", value)
            del value
        except Exception as error:
            send("error", _as_quboard_error(error))


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], sys.argv[4], sys.argv[5:])
