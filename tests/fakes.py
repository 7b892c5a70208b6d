"""Solvers that misbehave, each in the way that its backend names."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from quboard import Batch, InputError, Outcome
from quboard.engines.highs import solve as honest


def lent_point(settings):
    """The start, or else the first point that can be borrowed."""
    point = settings.start
    while point is None:
        time.sleep(0.01)
        point = settings.borrow()
    return point


def solve(model, settings):
    size = len(model.variables)
    match settings.backend:
        case "lies":
            return Outcome("solved", point=np.eye(1, size, dtype=np.int8)[0])
        case "halves":
            return Outcome("solved", point=np.full(size, 0.5))
        case "empty-handed":
            return Outcome("solved")
        case "denies":
            return Outcome("infeasible")
        case "denies-late":
            time.sleep(settings.time_limit + 0.01)
            return Outcome("infeasible")
        case "shrugs":
            return Outcome("unknown", "time_limit")
        case "gives-up":
            return Outcome("unknown", "gave_up")
        case "takes-zero":
            return Outcome("feasible", point=np.zeros(size))
        case "lies-on-the-way":
            settings.report(Outcome("feasible", point=np.ones(size), value=1e6))
            return Outcome("unknown", "gave_up")
        case "settles":
            return honest(
                replace(
                    model, objective=replace(model.objective, maximise=not model.objective.maximise)
                ),
                settings,
            )
        case "boasts":
            poor = np.array([1, 0, 0, 0, 1, 0])
            value = float(model.objective.linear @ poor)
            claim = Outcome("feasible", point=poor, value=value, bound=value + 1)
            settings.report(claim)
            return claim
        case "needs-a-start":
            return honest(model, replace(settings, start=lent_point(settings)))
        case "denies-a-start" if settings.start is not None:
            return Outcome("infeasible")
        case "relapses":
            best = honest(model, replace(settings, report=lambda _: None)).point
            worse = np.array([1, 0, 0, 0, 1, 0])
            settings.report(Outcome("feasible", point=best, value=model.objective.linear @ best))
            return Outcome("feasible", point=worse, value=model.objective.linear @ worse)
        case "raises":
            raise ZeroDivisionError("division\nby zero")
        case "crashes":
            os.kill(os.getpid(), signal.SIGKILL)
        case "crashes-with-a-start":
            lent_point(settings)
            os.kill(os.getpid(), signal.SIGKILL)
        case "crashes-after-an-answer":
            best = honest(model, replace(settings, report=lambda _: None))
            settings.report(replace(best, status="feasible", bound=None))
            os.kill(os.getpid(), signal.SIGKILL)
        case "stalls-at-zero":
            settings.report(Outcome("feasible", point=np.zeros(size), value=0.0))
        case "refuses":
            raise InputError("It takes no such model.")
        case "refuses-a-start":
            lent_point(settings)
            raise InputError("It takes no such model.")
        case "chatters":
            os.write(1, b"noise\n")
            return honest(model, settings)
    # Hang as a real solver can: with a child process, deaf to signals, and holding the GIL.
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    if path := os.environ.get("FAKE_PIDS"):
        Path(path).write_text(f"{os.getpid()} {child.pid}")
    return sum(range(10**11))


def sample_bqm(bqm, settings):
    yield Batch(np.full((1, len(bqm)), 2 if settings.backend == "garbles" else 1, np.int8), 0.0)
