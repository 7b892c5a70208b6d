"""Proofs and bounds by exact-qubo on one core, the dense ones beside serial BiqBin.

python benchmarks/proofs.py --data FOLDER --biqbin PROGRAM [TOPIC ...]

BiqBin takes the file ``params`` that lies beside its program.
"""

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import quboard
from instances import known
from measure import ratio, stopwatch
from quboard.report.words import duration
from run import markdown

DENSE = (
    *("g05_60.0", "g05_60.1", "g05_100.1", "g05_100.4", "w01_100.0", "w01_100.1"),
    *("pw09_100.0", "pm1d_100.0", "be100.1.mc", "be250.1.mc", "bqp250-2.mc"),
)
SPARSE = (
    *("t2g10_5555", "t2g15_5555", "t2g20_5555", "t3g7_5555", "t3g7_7777", "G11"),
    *("ising2.5-300_5555", "QPLIB_3705", "QPLIB_3738", "QPLIB_3877"),
)
LARGE = "G1", "G14", "G22", "G32", "G35", "G48", "G55", "K2000"
CAP_SECONDS, BOUND_SECONDS = 300, 10


def instances(data, names):
    for folder in ("proofs", "maxcut"):
        yield from known(data, folder, names)


def solved(problem, seconds=CAP_SECONDS):
    return quboard.solve(problem, "exact-qubo", threads=1, time_limit=seconds)


def proof_seconds(instance):
    """The time to the proof, or None. A proof of another value than the known one is an error."""
    result = solved(instance.problem)
    if result.status != "solved":
        return None
    if result.objective != instance.best:
        raise SystemExit(f"{instance.name} was proved at {result.objective}, not {instance.best}")
    return result.seconds


def biqbin_seconds(program, graph):
    """BiqBin's time to its proof, or None. It writes beside its input, so it gets a copy."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [program, shutil.copy(graph, scratch), program.with_name("params")]
        how = {"env": {**os.environ, "OPENBLAS_NUM_THREADS": "1"}, "stdout": subprocess.DEVNULL}
        try:
            return stopwatch(
                lambda: subprocess.run(command, check=True, timeout=CAP_SECONDS, **how)
            )[1]
        except subprocess.TimeoutExpired:
            return None


def shown(seconds):
    return duration(seconds) if seconds else f"over {duration(CAP_SECONDS)}"


def small(arguments):
    yield "QUBO", "Time to the proof"
    chance = np.random.default_rng(0)
    numbers = chance.integers(1, 10**7, 31).tolist()
    problems = {
        "30 variables, Gaussian": quboard.QuboProblem(np.triu(chance.normal(size=(30, 30)))),
        "31 numbers to partition": _complete(31, lambda i, j: numbers[i] * numbers[j]),
        "SK, 60 spins, signs": _complete(60, lambda i, j: int(chance.choice([-1, 1]))),
        "SK, 60 spins, Gaussian": _complete(60, lambda i, j: chance.normal()),
    }
    for name, problem in problems.items():
        result = solved(problem)
        yield name, shown(result.seconds if result.status == "solved" else None)


def _complete(size, weight):
    pairs = itertools.combinations(range(size), 2)
    return quboard.MaxCut([(*pair, weight(*pair)) for pair in pairs])


def dense(arguments):
    yield "Graph", "`exact-qubo`", "BiqBin", "Ratio"
    ratios = []
    for each in instances(arguments.data, DENSE):
        graph = next(arguments.data.glob(f"*/{each.name}.txt"))
        ours, theirs = proof_seconds(each), biqbin_seconds(arguments.biqbin.resolve(), graph)
        times = theirs or CAP_SECONDS, ours or CAP_SECONDS
        ratios.append(times[0] / times[1])
        yield each.name, shown(ours), shown(theirs), ratio(*times, at_least=not theirs)
    yield "geometric mean", "", "", ratio(statistics.geometric_mean(ratios), 1)


def sparse(arguments):
    yield "Graph", "Time to the proof"
    for each in instances(arguments.data, SPARSE):
        yield each.name, shown(proof_seconds(each))


def bounds(arguments):
    yield "Graph", "Best known", f"Bound after {BOUND_SECONDS} s"
    for each in instances(arguments.data, LARGE):
        yield each.name, f"{each.best:,.0f}", f"{solved(each.problem, BOUND_SECONDS).bound:,.0f}"


TOPICS = {topic.__name__: topic for topic in (small, dense, sparse, bounds)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; by default all")
    parser.add_argument("--data", type=Path, required=True, help="see docs/benchmarks.md")
    parser.add_argument("--biqbin", type=Path, help="serial BiqBin's program, for the topic dense")
    arguments = parser.parse_args()
    topics = arguments.topics or list(TOPICS)
    if unknown := set(topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(unknown)}")
    if "dense" in topics and arguments.biqbin is None:
        parser.error("the topic dense needs --biqbin")
    for name in topics:
        print(f"{name}\n\n{markdown(TOPICS[name](arguments))}", flush=True)


if __name__ == "__main__":
    main()
