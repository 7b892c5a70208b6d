"""Worker processes: start one, keep it for the next job, and end it with all that it started."""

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
import threading
from collections import defaultdict
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TextIO

from quboard.errors import SolverError, SolverUnavailable, one_line

if os.name != "posix":
    raise SolverUnavailable("Quboard ends solvers by process group. On Windows, run it in WSL.")

OUTPUT = "output"
"""The file in a worker's temporary folder that takes all that it prints."""


def _command(module: str, *arguments: str) -> list[str]:
    boot = (
        f"import runpy, sys; sys.path.append({str(Path(__file__).parents[2])!r}); "
        f"runpy.run_module({module!r}, run_name='__main__')"
    )
    # With -P, no file in the working folder shadows a module.
    return [sys.executable, "-P", "-u", "-c", boot, *arguments]


def worker_environment() -> dict[str, str]:
    """The caller's, with one thread for BLAS: a solver shares out its cores itself."""
    return {"OPENBLAS_NUM_THREADS": "1", **os.environ}


def start_detached(module: str, *arguments: str) -> None:
    """Run a module in a process that may outlive this one, and holds none of its files open."""
    process = subprocess.Popen(
        _command(module, *arguments),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        env=worker_environment(),
    )
    threading.Thread(target=process.wait, daemon=True).start()


class Worker:
    """A process that runs ``runtime.worker``, and the socket to it."""

    def __init__(
        self, runtime: str, cores: tuple[int, ...] = (), modules: tuple[str, ...] = ()
    ) -> None:
        self.runtime, self.cores = runtime, cores
        ours, theirs = socket.socketpair()
        lifeline, self._lifeline = os.pipe()
        scratch = tempfile.mkdtemp(prefix="quboard-")
        self._log = Path(scratch, OUTPUT)
        arguments = [str(theirs.fileno()), str(lifeline), scratch, runtime, *modules]
        with theirs, self._log.open("wb") as log:
            # In a session of its own, the worker and its children can be ended as one group,
            # and Ctrl-C reaches only us.
            self._process = subprocess.Popen(
                _command("quboard.runtime.worker", *arguments),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=(theirs.fileno(), lifeline),
                start_new_session=True,
                env=worker_environment(),
            )
        os.close(lifeline)
        self.connection = Connection(ours.detach())
        if sys.platform == "linux":
            with contextlib.suppress(OSError):
                # If the machine runs out of memory, the kernel ends a worker and not its caller.
                Path(f"/proc/{self._process.pid}/oom_score_adj").write_text("1000")
            if cores:
                os.sched_setaffinity(self._process.pid, cores)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def resident_bytes(self) -> int:
        """The memory that the worker and the programs it has started are holding."""
        import psutil

        total = 0
        with contextlib.suppress(psutil.Error):
            worker = psutil.Process(self._process.pid)
            for member in (worker, *worker.children(recursive=True)):
                total += member.memory_info().rss
        return total

    def output(self) -> TextIO:
        """What the worker prints from now on, as a file that grows."""
        stream = self._log.open(errors="replace")
        stream.seek(0, os.SEEK_END)
        return stream

    def interrupt(self) -> None:
        """Raise KeyboardInterrupt in the job."""
        self._process.send_signal(signal.SIGINT)

    def end(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self.disown()
        # The worker's guard does this too, but a worker that is ended at once has none yet.
        shutil.rmtree(self._log.parent, ignore_errors=True)

    def disown(self) -> None:
        """Close this process's ends of the socket and of the guard's pipe."""
        self.connection.close()
        os.close(self._lifeline)

    def crash(self) -> SolverError:
        """The error for a worker that has gone in the middle of a job."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        code = self._process.returncode or 0
        how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        output = self._log.read_text(errors="replace").strip()
        last_line = output.rpartition("\n")[2]
        error = SolverError(f"crashed ({how}). {one_line(last_line)}".strip())
        error.add_note(f"The worker's output ends:\n{output[-4000:]}")
        return error


_idle: defaultdict[tuple[str, tuple[int, ...]], list[Worker]] = defaultdict(list)


def acquire(runtime: str, cores: tuple[int, ...] = ()) -> Worker:
    """An idle worker of the runtime that is pinned to these cores, or else a new one."""
    while True:
        try:
            worker = _idle[runtime, cores].pop()
        except IndexError:
            return Worker(runtime, cores)
        if worker.alive:
            return worker
        worker.end()


def start_ahead(*modules: str) -> None:
    """Start a Python worker, which imports these modules while the caller prepares its job."""
    release(Worker("python", modules=modules))


def release(worker: Worker) -> None:
    """Keep a worker for the next job."""
    _idle[worker.runtime, worker.cores].append(worker)


def _empty(dispose: Callable[[Worker], None]) -> None:
    for workers in _idle.values():
        while workers:
            dispose(workers.pop())


atexit.register(_empty, Worker.end)
os.register_at_fork(after_in_child=lambda: _empty(Worker.disown))
