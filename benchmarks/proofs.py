"""Proofs and bounds by exact-qubo on one core, the dense ones beside serial BiqBin."""

import itertools
import os
import shutil
import statistics
import subprocess
import tempfile
from functools import partial

import numpy as np
import quboard
import rows
from instances import known
from measure import percent, ratios, side_by_side, stopwatch
from quboard.report.words import duration

DENSE = (
    *("g05_60.0", "g05_60.1", "g05_100.1", "g05_100.4", "w01_100.0", "w01_100.1"),
    *("pw09_100.0", "pm1d_100.0", "be100.1.mc", "be250.1.mc", "bqp250-2.mc"),
)
SPARSE = (
    *("t2g10_5555", "t2g15_5555", "t2g20_5555", "t3g7_5555", "t3g7_7777", "G11", "G32"),
    *("ising2.5-300_5555", "QPLIB_3705", "QPLIB_3738", "QPLIB_3877"),
)
LARGE = "G1", "G14", "G22", "G35", "G55", "G70", "G81", "K2000"
PROOF_SECONDS, BOUND_SECONDS = 120, 10


def _instances(data, names):
    return known(data, "proofs", names) + known(data, "maxcut", names)


def _complete(size, weight):
    pairs = itertools.combinations(range(size), 2)
    return quboard.MaxCut([(*pair, weight(*pair)) for pair in pairs])


def _small_problems():
    chance = np.random.default_rng(0)
    numbers = chance.integers(1, 10**7, 31).tolist()
    return {
        "30 variables, Gaussian": quboard.QuboProblem(np.triu(chance.normal(size=(30, 30)))),
        "31 numbers to partition": _complete(31, lambda i, j: numbers[i] * numbers[j]),
        "SK, 60 spins, signs": _complete(60, lambda i, j: int(chance.choice([-1, 1]))),
        "SK, 60 spins, Gaussian": _complete(60, lambda i, j: chance.normal()),
    }


def _exact_qubo(name, problem, limit):
    result = quboard.solve(problem, "exact-qubo", threads=1, time_limit=limit)
    series = {"solver": result.solver, "cores": 1, "limit": limit}
    proof = result.seconds if result.status == "solved" else None
    outcome = {"found": result.objective, "bound": result.bound, "seconds_to_proof": proof}
    return series | {"instance": name} | outcome


def _checked(instance, limit=PROOF_SECONDS):
    """A run on a public instance. A bound that cuts off the best known value is an error."""
    run = _exact_qubo(instance.name, instance.problem, limit)
    if instance.problem.sign * (run["bound"] - instance.best) > 0:
        raise SystemExit(f"{instance.name} has the value {instance.best}, past {run['bound']}")
    return run | {"best_known": instance.best}


def _biqbin(setting, instance):
    """It takes the ``params`` beside its program, and writes beside its input."""
    program = setting.biqbin.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        graph = shutil.copy(next(setting.data.glob(f"*/{instance.name}.txt")), scratch)
        prove = partial(
            subprocess.run,
            [program, graph, program.with_name("params")],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            stdout=subprocess.DEVNULL,
            check=True,
            timeout=PROOF_SECONDS,
        )
        try:
            _, seconds = stopwatch(prove)
        except subprocess.TimeoutExpired:
            seconds = None
    series = {"solver": "BiqBin", "cores": 1, "limit": PROOF_SECONDS}
    return series | {"instance": instance.name, "seconds_to_proof": seconds}


def _row(family, runs, ratio=""):
    rows.keep([{"family": family} | run for run in runs])
    times = [run["seconds_to_proof"] for run in runs if run["seconds_to_proof"] is not None]
    spread = (duration(pick(times)) for pick in (statistics.median, max))
    return family, runs[0]["solver"], f"{len(times)} of {len(runs)}", *spread, ratio


def proofs(setting):
    yield "Family", "Solver", "Proved", "Median time of those", "Longest", "Ratio"
    dense = _instances(setting.data, DENSE)
    mine, theirs = (side_by_side(prove, dense) for prove in (_checked, partial(_biqbin, setting)))
    times = ([run["seconds_to_proof"] for run in runs] for runs in (theirs, mine))
    both = [pair for pair in zip(*times, strict=True) if None not in pair]
    family = "Biq Mac graphs of 60 to 251 nodes"
    yield _row(family, mine, f"{ratios(both)} on {len(both)}")
    yield _row(family, theirs)
    sparse = _instances(setting.data, SPARSE)
    yield _row("lattices, chains and sparse QPLIB", side_by_side(_checked, sparse))
    small = _small_problems().items()
    yield _row(
        "random, of 30 to 60 variables",
        side_by_side(lambda named: _exact_qubo(*named, PROOF_SECONDS), small),
    )


def bounds(setting):
    yield "Family", "Instances", "Median excess of the bound", "Largest"
    family, instances = "Gset and K2000", _instances(setting.data, LARGE)
    runs = side_by_side(partial(_checked, limit=BOUND_SECONDS), instances)
    rows.keep([{"family": family} | run for run in runs])
    excess = [run["bound"] / run["best_known"] - 1 for run in runs]
    yield family, len(runs), percent(statistics.median(excess)), percent(max(excess))
