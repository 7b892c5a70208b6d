"""Time whole commands, and put two measurements side by side."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil
from matplotlib.figure import Figure
from quboard.report.words import duration

HERE = Path(__file__).parent
DOCS = HERE.parent / "docs"
BIN = Path(sys.executable).parent
VERSUS = "Work", "Quboard", "Peer", "Ratio"
ALONE = "Work", "Time", "Memory"


@dataclass(frozen=True)
class Setting:
    """What every topic is given."""

    data: Path
    scratch: Path
    mqlib: Path
    tabu: Path
    local_mip: Path
    biqbin: Path
    seeds: tuple[int, ...] = (0, 1, 2)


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


def ratio(their_seconds, our_seconds, at_least=False):
    """The peer's time over ours. Below 1 is a loss."""
    value = their_seconds / our_seconds
    shown = f"{value:,.0f}×" if value >= 10 else f"{value:.2g}×"
    return f"over {shown}" if at_least else shown


def ratios(pairs):
    """The geometric mean and the range of the ratios, from pairs of the peer's time and ours."""
    values = [theirs / mine for theirs, mine in pairs]
    mean, least, most = statistics.geometric_mean(values), min(values), max(values)
    return f"{ratio(mean, 1)} ({ratio(least, 1)} to {ratio(most, 1)})"


def versus(work, our_seconds, name, their_seconds, at_least=False):
    """A row under the headings VERSUS."""
    theirs = f"over {duration(their_seconds)}" if at_least else duration(their_seconds)
    return (
        work,
        duration(our_seconds),
        f"{name}: {theirs}",
        ratio(their_seconds, our_seconds, at_least),
    )


def alone(work, runs):
    """A row under the headings ALONE."""
    return work, duration(median(runs)), f"{max(run.megabytes for run in runs):,.0f} MB"


def percent(share):
    """To a tenth of a percent, or below one percent to two digits."""
    return f"{share:.1%}" if share >= 0.01 else f"{round(100 * share, 4):.2g}%"


def side_by_side(work, items):
    """Do one-core work on every core at once."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, items))


def stopwatch(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def save_figure(figure, name):
    figure.savefig(DOCS / "images" / name, dpi=100)


def figure_and_axes(columns=1):
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    return figure, figure.subplots(1, columns)
