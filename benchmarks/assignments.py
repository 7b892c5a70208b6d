"""Quadratic assignment beside Taillard's robust tabu search."""

import math
import re
import subprocess
from functools import partial

from instances import known
from measure import ratios
from searches import FIGURES, Entrant, figures, measured, ours

TICK = 0.01
"""The seconds in which the peer's clock counts."""


def _tabu_history(program, instance, seconds, seed):
    """Each better cost that robust tabu search prints, with its own CPU time."""
    limits = ["-m", str(2**31 - 1), "-T", f"{instance.best:.0f}", "-s", str(seed + 1), "-v", "1"]
    command = ["timeout", str(seconds), "stdbuf", "-oL", program, *limits, instance.problem.source]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    found = re.findall(r"iter:\s*\d+\s+cost:\s*(\d+).*time:\s*([\d.]+)", output)
    return [(max(float(at), TICK / 2), float(cost)) for cost, at in found]


def assignments(setting):
    yield "Solver", *FIGURES, "Ratio"
    instances = known(setting.data, "qap")
    tabu = Entrant("robust tabu search", 1, partial(_tabu_history, setting.tabu), setting.seeds)
    anneal = ours("anneal", 1, setting.seeds)
    mine, theirs = (measured("QAPLIB", instances, each) for each in (anneal, tabu))
    timed = [
        (rival.seconds_to_best, own.seconds_to_best)
        for own, rival in zip(mine, theirs, strict=True)
        if 2 * TICK <= rival.seconds_to_best < math.inf and own.seconds_to_best < math.inf
    ]
    yield anneal.name, *figures(mine), f"{ratios(timed)} on {len(timed)}"
    yield tabu.name, *figures(theirs), ""
