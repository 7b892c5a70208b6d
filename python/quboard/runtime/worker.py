"""The process that solvers run in: it takes jobs over a socket and sends back what happens."""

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
from multiprocessing.connection import Connection

from quboard.errors import QuboardError, SolverError, one_line
from quboard.runtime.events import listening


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
        os.killpg(worker, signal.SIGKILL)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)


def serve(channel: int, lifeline: int, scratch: str, preload: list[str]) -> None:
    """Run jobs until the caller goes."""
    _guard(lifeline, scratch)
    os.set_inheritable(channel, False)
    connection, sending = Connection(channel), threading.Lock()
    tempfile.tempdir = scratch
    inherited = dict(os.environ)
    # Loading a solver makes a great many objects and little garbage, so collect less often.
    gc.set_threshold(100_000)
    for module in preload:
        importlib.import_module(module)

    def send(kind: str, payload: object) -> None:
        with sending:
            connection.send((kind, payload))

    while True:
        sys.path[:], folder, environment, job = connection.recv()
        # Follow the caller's changes, and keep what libraries here have set for themselves.
        for name in inherited.keys() - environment.keys():
            os.environ.pop(name, None)
        os.environ.update({k: v for k, v in environment.items() if inherited.get(k) != v})
        inherited = environment
        try:
            os.chdir(folder)
            with listening(lambda event: send("event", event)):
                send("value", pickle.loads(job)())
        except QuboardError as error:
            send("error", error)
        except MemoryError:
            send("error", SolverError("ran out of memory. Use a smaller problem."))
        except Exception as error:
            send("error", SolverError(f"failed with {type(error).__name__}: {one_line(error)}"))


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], sys.argv[4:])
