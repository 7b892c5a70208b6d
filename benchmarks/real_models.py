"""The search on models as people have them, beside the free solvers."""

import re
import subprocess
import sys
from functools import partial

import quboard
from instances import known
from measure import HERE
from searches import FIGURES, Entrant, figures, measured, ours

IMPROVEMENT = re.compile(r"(?:improved |#\d+ +|c \[ *)([\d.e-]+)(?:s best:|\] obj\*: | )(\S+)")
"""A line of ``milp_peers.py``, of CP-SAT's log or of Local-MIP's: the seconds and the value."""
PEER_CORES = {"CP-SAT": 2, "SCIP": 1, "HiGHS": 1, "Local-MIP": 1}


def _peer_history(setting, name, instance, seconds, seed):
    file = setting.scratch / f"{instance.name}.{name}.{seed}.mps"
    quboard.export(instance.problem, file, "mps")
    command = [sys.executable, HERE / "milp_peers.py", name, file, seconds, seed]
    if name == "Local-MIP":
        command = [setting.local_mip, "-i", file, "-t", seconds, "-S", seed]
    found = []
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as peer:
        for match in filter(None, map(IMPROVEMENT.match, peer.stdout)):
            found.append(tuple(map(float, match.groups())))
            if instance.gap(found[-1][1]) == 0:
                peer.kill()
                return found
    if peer.returncode:
        raise SystemExit(f"{name} failed on {instance.name}")
    return found


def miplib(setting):
    yield "Solver", "Cores", *FIGURES
    instances = known(setting.data, "miplib")
    peers = [
        Entrant(name, cores, partial(_peer_history, setting, name), setting.seeds[:1])
        for name, cores in PEER_CORES.items()
    ]
    for each in (ours("auto", 2, setting.seeds), ours("anneal", 1, setting.seeds), *peers):
        yield each.name, each.cores, *figures(measured("MIPLIB", instances, each))


def families(setting):
    yield "Family", "Solver", "Cores", *FIGURES
    auto, anneal = ours("auto", 2, setting.seeds), ours("anneal", 1, setting.seeds)
    highs = ours("highs", 1, setting.seeds[:1])
    for family, folder, pattern, entrants, limit in (
        ("job shop and routing", "jobs", "job-shop|routing", [auto], 10),
        ("QOBLIB but for market split", "qoblib", "(?!ms_)", [auto], 10),
        ("LABS 50 in 60 s", "qoblib", "labs050", [auto], 60),
        ("autocorrelation polynomials", "higher-order", "autocorr", [auto], 10),
        ("MaxSAT", "higher-order", r"(?!.*\.old\.).*\.wcnf", [auto], 10),
        ("quadratic constraints on integers", "quadratic-constraints", r".*\.lp", [anneal], 10),
        ("quadratic objectives", "quadratic", "", [auto, anneal, highs], 10),
        ("small binary models", "models", "", [auto, anneal, highs], 10),
        ("small integer and mixed models", "integer", "", [auto, anneal, highs], 10),
    ):
        instances = known(setting.data, folder, pattern=pattern)
        for each in entrants:
            yield family, each.name, each.cores, *figures(measured(family, instances, each, limit))
