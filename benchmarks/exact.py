"""The exact solvers: solve, search and count."""

import csv
import json
import subprocess

import numpy as np
import quboard
from measure import BIN, HERE, alone, inner, median, ours, peer, timed, versus
from quboard.report.words import duration


def against(work, mine, name, theirs):
    gave_up = 2 * sum(run.result["status"] == "unknown" for run in theirs) >= len(theirs)
    return versus(work, median(mine), name, median(theirs), at_least=gave_up)


def queens(seeds, data, scratch):
    helps = ([timed(BIN / name, "--help") for _ in seeds] for name in ("quboard", "pyomo"))
    yield versus("`--help`", median(next(helps)), "`pyomo --help`", median(next(helps)))
    for n, flags, rivals in (
        (8, [], {"pyomo": "Pyomo + HiGHS"}),
        (128, [], {"cp-sat-queens": "CP-SAT"}),
        (
            512,
            ["--full", "--solver", "highs"],
            {"pyomo": "Pyomo + HiGHS", "pyomo-no-presolve": "the same, presolve off"},
        ),
    ):
        mine = [ours("solve", "queens", n, *flags, "--seed", seed) for seed in seeds]
        for key, name in rivals.items():
            yield against(
                f"`{' '.join(['solve queens', str(n), *flags])}`",
                mine,
                name,
                [peer(key, n, seed) for seed in seeds],
            )
    for n in (10**5, 10**6, 10**7):
        yield alone(
            f"`solve queens {n}`", [ours("solve", "queens", n, "--seed", seed) for seed in seeds]
        )
    known = quboard.solve(quboard.Queens(10**6), seed=99).solution
    pins = [[row + 1, int(known[row])] for row in range(0, 10**6, 1000)]
    (scratch / "pins.json").write_text(json.dumps({"n": 10**6, "pins": pins}))
    yield alone(
        "`solve queens 1000000` with 1,000 pins",
        [ours("solve", "queens", scratch / "pins.json", "--seed", s) for s in seeds],
    )


def magic(seeds, data, scratch):
    mine = [ours("solve", "magic", 8, "--seed", seed) for seed in seeds]
    yield against(
        "`solve magic 8`", mine, "CP-SAT", [peer("cp-sat-magic", 8, seed) for seed in seeds]
    )
    for solver in quboard.solvers().solvers:
        if solver.ready and solver.name.startswith(("highs", "pyomo", "jump")):
            runs = {
                (n, seed): ours("solve", "magic", n, "--solver", solver.name, "--seed", seed).wall
                for n in range(3, 31)
                for seed in seeds
            }
            worst = max(runs, key=runs.get)
            yield (
                f"`solve magic N --solver {solver.name}`, slowest run of N = 3 to 30",
                f"{duration(runs[worst])} (N = {worst[0]})",
                "",
                "",
            )
    for n in (30, 300):
        yield alone(
            f"`solve magic {n}`", [ours("solve", "magic", n, "--seed", seed) for seed in seeds]
        )


def in_all(work, kind, answers, key, name, seeds):
    """Two rows for a set of files: as whole commands, and for the search alone."""
    mine = [
        [
            ours("solve", kind, path, "--seed", seed, expect=status)
            for path, status in answers.items()
        ]
        for seed in seeds
    ]
    theirs = [[peer(key, path, seed) for path in answers] for seed in seeds]
    gave_up = any(run.result["status"] == "unknown" for runs in theirs for run in runs)
    for how, what in (("whole commands", lambda run: run.wall), ("start-up left out", inner)):
        totals = [
            median(side, lambda runs, what=what: sum(map(what, runs))) for side in (mine, theirs)
        ]
        yield versus(f"{work}, {how}", totals[0], name, totals[1], at_least=gave_up)


def search(seeds, data, scratch):
    rng, cells = np.random.default_rng(0), 100 * 100
    places, values = rng.permutation(cells)[:100], rng.permutation(cells)[:100] + 1
    clues = np.column_stack([places // 100 + 1, places % 100 + 1, values]).tolist()
    (scratch / "clues.json").write_text(json.dumps({"n": 100, "pins": clues}))
    yield alone(
        "magic 100 with 100 random clues",
        [ours("solve", "magic", scratch / "clues.json", "--seed", s) for s in seeds],
    )
    if data is None:
        return
    answers = {}
    for folder in (data / "queens-blocked", data / "queens-diagonals"):
        rows = csv.DictReader((folder / "answers.csv").read_text().splitlines())
        answers |= {folder / row["file"]: row["status"] for row in rows}
    slowest = max(
        ours("solve", "queens", path, "--solver", "search", expect=status).wall
        for path, status in answers.items()
    )
    yield (
        f"published verdict on all {len(answers)} blocked boards, slowest",
        duration(slowest),
        "",
        "",
    )
    hard = {path: status for path, status in answers.items() if path.name.startswith("48-")}
    yield from in_all("ten blocked boards, N = 48", "queens", hard, "cadical", "CaDiCaL", seeds)
    squares = {
        n: dict.fromkeys(sorted((data / "magic-clues").glob(f"filled{n}-*")), "solved")
        for n in (10, 50)
    }
    yield from in_all(
        "ten order-9 squares, up to 10 clues",
        "magic",
        squares[10],
        "cp-sat-magic",
        "CP-SAT",
        seeds[:1],
    )
    slowest = max(
        ours("solve", "magic", path, "--seed", seed).wall for path in squares[50] for seed in seeds
    )
    yield "ten order-9 squares, up to 50 clues, slowest run", duration(slowest), "", ""


def count(seeds, data, scratch):
    subprocess.run(
        ["cc", "-O3", "-march=native", HERE / "count.c", "-o", scratch / "count"], check=True
    )
    theirs = [timed(scratch / "count", 16) for _ in seeds]
    mine = [ours("count", "queens", 16, "--threads", 1, expect=None) for _ in seeds]
    assert mine[0].result["total"] == theirs[0].result
    yield versus("`count queens 16`, one core, whole command", median(mine), "C", median(theirs))
    yield versus("the same, start-up left out", median(mine, inner), "C", median(theirs))
    eighteen = ours("count", "queens", 18, expect=None)
    assert (eighteen.result["total"], eighteen.result["fundamental"]) == (666_090_624, 83_263_591)
    yield alone("`count queens 18`, all cores", [eighteen])
