"""Solvers and stores for the tests of ``bench``. As a module, this is also a solver."""

import contextlib
import os
import sqlite3
import time
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import quboard
from quboard import Outcome
from quboard.studies.bench import dispatch
from quboard.studies.bench.record import packed_solution
from quboard.studies.bench.trial import Done
from support import binary_model


def pick_one(*costs, name="pick", labels="abcdefgh", maximise=False):
    """Choose exactly one variable, at its cost."""
    costs = dict(zip(labels, costs, strict=False))
    row = "one", dict.fromkeys(costs, 1), 1, 1
    return binary_model(name, dict.fromkeys(costs), [row], costs, maximise=maximise)


def write_graph(path, weight=1):
    """A path of three nodes, whose best cut is weight + 1."""
    path.write_text(f"3 2\n1 2 {weight}\n2 3 1\n")
    return path


def count_rows(store, table="runs"):
    if not Path(store).exists():
        return 0
    with contextlib.closing(sqlite3.connect(store)) as database:
        try:
            return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
        except sqlite3.OperationalError:
            return 0


def script(monkeypatch, outcome_of):
    """Replace the runs by what ``outcome_of(trial)`` says of each, to test what is made of them."""

    def perform(trial, cancel):
        outcome = {"stop": "finished", "seconds": 1.0, **outcome_of(trial)}
        if "value" in outcome:
            outcome = {"status": "feasible", **outcome, "value": str(Fraction(outcome["value"]))}
        record, problem = trial.record(**outcome), trial.instance.problem
        solution = problem.decode(np.eye(problem.variable_count)[0])
        return Done(record, packed_solution(problem, solution) if record.valid else None)

    monkeypatch.setattr(dispatch, "perform", perform)


# A solver that logs its runs, and holds some of them back while a file exists.

LOGGING = quboard.Solver(
    "logging", "a fake", "search", "bench_support", takes=quboard.Takes(problems=("maxcut",))
)


@dataclass(frozen=True)
class Options(quboard.Options):
    folder: str = ""
    held_seed: int = -1


def solve_problem(problem, settings):
    folder = Path(settings.options.folder)
    with (folder / "log").open("a") as log:
        log.write(f"{settings.seed} {os.getppid()}\n")
    while settings.seed == settings.options.held_seed and (folder / "hold").exists():
        time.sleep(0.01)
    return Outcome("feasible", point=np.array([0, 1, 0]))


def logged(folder):
    """The seed of each run that began, and the process that asked for it."""
    lines = (folder / "log").read_text().splitlines() if (folder / "log").exists() else []
    return [tuple(map(int, line.split())) for line in lines]


class Constant:
    """A sampler whose every read has all variables at one value, but for the first."""

    def __init__(self, rest=0):
        self.rest = rest

    def sample(self, bqm):
        import dimod

        state = {**dict.fromkeys(bqm.variables, self.rest), 0: 1}
        return dimod.SampleSet.from_samples_bqm(state, bqm)
