"""Time whole commands, and put two measurements side by side."""

import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from quboard.report.words import duration

HERE = Path(__file__).parent
BIN = Path(sys.executable).parent


@dataclass
class Timed:
    wall: float
    megabytes: float
    output: bytes

    @property
    def result(self):
        return json.loads(self.output)


def timed(*command):
    """Run a command. Its memory is the most that it and its children held together."""
    peak, finished = 0, threading.Event()

    def watch(parent):
        nonlocal peak
        while not finished.wait(0.05):
            with contextlib.suppress(psutil.Error):
                peak = max(
                    peak,
                    sum(p.memory_info().rss for p in (parent, *parent.children(recursive=True))),
                )

    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        with subprocess.Popen(list(map(str, command)), stdout=output) as process:
            threading.Thread(target=watch, args=(psutil.Process(process.pid),)).start()
        wall = time.perf_counter() - start
        finished.set()
        output.seek(0)
        return Timed(wall, peak / 1e6, output.read())


def ours(*arguments, expect="solved"):
    run = timed(BIN / "quboard", *arguments, "--json")
    if expect and run.result["status"] != expect:
        raise SystemExit(f"{arguments} gave {run.result['status']}, not {expect}")
    return run


def peer(name, argument, seed):
    return timed(sys.executable, HERE / "peers.py", name, argument, seed)


def median(runs, what=lambda run: run.wall):
    return statistics.median(map(what, runs))


def inner(run):
    """The time that a command reports for the work itself, without its start-up."""
    return run.result["seconds"]


def versus(work, our_seconds, name, their_seconds, at_least=False):
    """A row of the table. A ratio below 1 is a loss."""
    ratio, over = their_seconds / our_seconds, "over " * at_least
    shown = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2g}"
    return (
        work,
        duration(our_seconds),
        f"{name}: {over}{duration(their_seconds)}",
        f"{over}{shown}×",
    )


def alone(work, runs):
    return work, f"{duration(median(runs))}, {max(run.megabytes for run in runs):,.0f} MB", "", ""
