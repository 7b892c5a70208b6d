"""The puzzles: solving, searching, counting and annealing them."""

import csv
import itertools
import json
import math
import subprocess

import numpy as np
import quboard
from dwave.samplers import SimulatedAnnealingSampler
from measure import (
    ALONE,
    BIN,
    HERE,
    VERSUS,
    alone,
    figure_and_axes,
    inner,
    median,
    ours,
    peer,
    save_figure,
    side_by_side,
    stopwatch,
    timed,
    versus,
)
from quboard.report.words import duration
from quboard.studies.tally import time_to_solution


def against(work, mine, name, theirs):
    gave_up = 2 * sum(run.result["status"] == "unknown" for run in theirs) >= len(theirs)
    return versus(work, median(mine), name, median(theirs), at_least=gave_up)


def puzzles(setting):
    yield VERSUS
    seeds = setting.seeds
    mine, theirs = ([timed(BIN / name, "--help") for _ in seeds] for name in ("quboard", "pyomo"))
    yield versus("`--help`", median(mine), "`pyomo --help`", median(theirs))
    for kind, n, flags, rivals in (
        ("queens", 8, [], {"pyomo": "Pyomo + HiGHS"}),
        ("queens", 128, [], {"cp-sat-queens": "CP-SAT"}),
        (
            "queens",
            512,
            ["--full"],
            {"pyomo": "Pyomo + HiGHS", "pyomo-no-presolve": "the same, presolve off"},
        ),
        ("magic", 8, [], {"cp-sat-magic": "CP-SAT"}),
    ):
        mine = [ours("solve", kind, n, *flags, "--seed", seed) for seed in seeds]
        for key, name in rivals.items():
            theirs = [peer(key, n, seed) for seed in (seeds[:1] if flags else seeds)]
            yield against(f"`{' '.join(['solve', kind, str(n), *flags])}`", mine, name, theirs)
    blocked = {
        path: status for path, status in _boards(setting).items() if path.name.startswith("48-")
    }
    yield from _in_all("ten blocked boards, N = 48", "queens", blocked, "cadical", "CaDiCaL")
    squares = dict.fromkeys(sorted((setting.data / "magic-clues").glob("filled10-*")), "solved")
    yield from _in_all("ten order-9 squares with clues", "magic", squares, "cp-sat-magic", "CP-SAT")
    yield from _counting(setting)


def _boards(setting):
    answers = {}
    for folder in (setting.data / "queens-blocked", setting.data / "queens-diagonals"):
        rows = csv.DictReader((folder / "answers.csv").read_text().splitlines())
        answers |= {folder / row["file"]: row["status"] for row in rows}
    return answers


def _in_all(work, kind, answers, key, name):
    """Two rows for a set of files: as whole commands, and for the search alone."""
    mine = [ours("solve", kind, path, expect=status) for path, status in answers.items()]
    theirs = [peer(key, path, 0) for path in answers]
    gave_up = any(run.result["status"] == "unknown" for run in theirs)
    for how, what in ((work, lambda run: run.wall), ("the same, start-up left out", inner)):
        yield versus(how, sum(map(what, mine)), name, sum(map(what, theirs)), at_least=gave_up)


def _counting(setting):
    program = setting.scratch / "count"
    subprocess.run(["cc", "-O3", "-march=native", HERE / "count.c", "-o", program], check=True)
    theirs = [timed(program, 16) for _ in setting.seeds]
    mine = [ours("count", "queens", 16, "--threads", 1, expect=None) for _ in setting.seeds]
    assert mine[0].result["total"] == theirs[0].result
    yield versus("`count queens 16`, one core", median(mine), "C", median(theirs))
    yield versus("the same, start-up left out", median(mine, inner), "C", median(theirs))


def large_puzzles(setting):
    yield ALONE
    seeds, scratch = setting.seeds, setting.scratch

    def solved(work, *arguments):
        return alone(work, [ours("solve", *arguments, "--seed", seed) for seed in seeds])

    for kind, n in (("queens", 10**6), ("queens", 10**7), ("magic", 30), ("magic", 300)):
        yield solved(f"`solve {kind} {n}`", kind, n)
    columns = quboard.solve(quboard.Queens(10**6), seed=99).solution
    pins = [[row + 1, int(columns[row])] for row in range(0, 10**6, 1000)]
    (scratch / "pins.json").write_text(json.dumps({"n": 10**6, "pins": pins}))
    yield solved("a million queens with 1,000 pins", "queens", scratch / "pins.json")
    rng = np.random.default_rng(0)
    places, values = rng.permutation(100 * 100)[:100], rng.permutation(100 * 100)[:100] + 1
    clues = np.column_stack([places // 100 + 1, places % 100 + 1, values]).tolist()
    (scratch / "clues.json").write_text(json.dumps({"n": 100, "pins": clues}))
    yield solved("magic 100 with 100 random clues", "magic", scratch / "clues.json")
    yield solved(
        "`solve queens 1000 --solver anneal`, one core",
        "queens",
        1000,
        "--solver",
        "anneal",
        "--threads",
        1,
    )
    yield solved("`solve queens 32 --solver decompose`", "queens", 32, "--solver", "decompose")
    squares = [ours("solve", "magic", n) for n in range(3, 31)]
    yield alone("the slowest of magic 3 to 30", [max(squares, key=lambda run: run.wall)])
    boards = _boards(setting)
    runs = side_by_side(
        lambda path: ours("solve", "queens", path, "--solver", "search", expect=boards[path]),
        boards,
    )
    yield alone(
        f"the slowest of {len(boards)} blocked boards, each with its published verdict",
        [max(runs, key=lambda run: run.wall)],
    )
    eighteen = ours("count", "queens", 18, expect=None)
    assert (eighteen.result["total"], eighteen.result["fundamental"]) == (666_090_624, 83_263_591)
    yield alone("`count queens 18`", [eighteen])
    _plot()


def _plot():
    small = [8, 32, 128, 256]
    curves = {
        "quboard solve": (
            [*small, 10**4, 10**5, 10**6, 10**7],
            lambda n: ours("solve", "queens", n),
        ),
        "quboard solve --full": (
            [*small, 512, 1000],
            lambda n: ours("solve", "queens", n, "--full"),
        ),
        "Pyomo + HiGHS script": (small, lambda n: peer("pyomo", n, 0)),
        "CP-SAT script": (small[:3], lambda n: peer("cp-sat-queens", n, 0)),
    }
    figure, axes = figure_and_axes()
    for name, (sizes, run) in curves.items():
        style = "o-" if name.startswith("quboard") else "s--"
        axes.loglog(sizes, [run(n).wall for n in sizes], style, label=name)
    axes.set(xlabel="N, the number of queens", ylabel="seconds for the whole command")
    axes.grid(alpha=0.3)
    axes.legend()
    save_figure(figure, "time-against-n.png")


def _ocean(bqm, reads, seed, **options):
    sampleset = SimulatedAnnealingSampler().sample(bqm, num_reads=reads, seed=seed, **options)
    return sampleset.record.energy, sampleset.info["timing"]["sampling_ns"] / 1e9


def _openjij(bqm, reads, seed, beta_range, num_sweeps):
    import openjij

    betas = dict(zip(("beta_min", "beta_max"), beta_range, strict=True))
    sampleset = openjij.SASampler().sample(
        bqm, num_reads=reads, num_sweeps=num_sweeps, seed=seed, sparse=True, **betas
    )
    return sampleset.record.energy, sampleset.info["list_exec_times"].sum() / 1e6


def _peer_time(sampler, bqm, ground, reads, seed, options):
    """Time to solution, counting only the time inside the peer's own annealing loop."""
    energies, seconds = sampler(bqm, reads, seed, **options)
    return time_to_solution(np.isclose(energies, ground).sum(), reads, seconds) or math.inf


def _our_time(problem, seeds, reads, **options):
    return median(
        seeds,
        lambda seed: quboard.sample(problem, reads=reads, seed=seed, threads=1, **options).tts99,
    )


def annealed_puzzles(setting):
    yield VERSUS
    puzzle, weights, seeds = quboard.Queens(128), {"all": 1}, setting.seeds
    qubo, mine = (
        quboard.formulate(puzzle, weights=weights),
        _our_time(puzzle, seeds, 200, weights=weights),
    )
    bqm, ground = qubo.to_bqm(named=False), qubo.valid_energy
    choices = itertools.product([(6, 12), (10, 16)], [30, 100, 300])
    grid = [{"beta_range": betas, "num_sweeps": sweeps} for betas, sweeps in choices]
    for name, sampler in (("dwave-samplers", _ocean), ("OpenJij", _openjij)):
        best = min(grid, key=lambda options: _peer_time(sampler, bqm, ground, 16, 99, options))
        yield versus(
            "queens 128, time to solution",
            mine,
            name,
            _peer_time(sampler, bqm, ground, 60, 0, best),
        )
    for problem, reads in (
        (quboard.Queens(1000), 10),
        (quboard.Magic(4), 200),
        (quboard.Magic(6), 100),
    ):
        yield f"{problem}, time to solution", duration(_our_time(problem, seeds, reads)), "", ""
    spins = quboard.Queens(32)
    build = median(
        seeds, lambda _: stopwatch(lambda: quboard.formulate(spins, "spin").to_bqm(spin=True))[1]
    )
    yield versus(
        "build the Ising model, N = 32", build, "SymPy's `expand`", inner(peer("sympy", 32, 0))
    )
