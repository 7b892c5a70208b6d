"""The QUBO side: annealing, building models, users' models, and embedding."""

import csv
import itertools
import math
import time

import dimod
import numpy as np
import quboard
from dwave.samplers import SimulatedAnnealingSampler
from measure import alone, inner, median, ours, peer, versus
from quboard.report.words import duration, number
from quboard.studies.tally import time_to_solution

SECONDS = 10


def stopwatch(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def ocean(bqm, reads, seed, **options):
    sampleset = SimulatedAnnealingSampler().sample(bqm, num_reads=reads, seed=seed, **options)
    return sampleset.record.energy, sampleset.info["timing"]["sampling_ns"] / 1e9


def openjij(bqm, reads, seed, beta_range, num_sweeps):
    import openjij

    # With a seed, OpenJij repeats one read, so it is left to draw its own.
    betas = dict(zip(("beta_min", "beta_max"), beta_range, strict=True))
    sampleset = openjij.SASampler().sample(
        bqm, num_reads=reads, num_sweeps=num_sweeps, sparse=True, **betas
    )
    return sampleset.record.energy, sampleset.info["list_exec_times"].sum() / 1e6


def peer_tts(sampler, bqm, ground, reads, seeds, **options):
    """Counting only the time inside the peer's own annealing loop."""
    energies, seconds = zip(*(sampler(bqm, reads, seed, **options) for seed in seeds), strict=True)
    hits = np.isclose(np.concatenate(energies), ground)
    return time_to_solution(hits.sum(), len(hits), sum(seconds)) or math.inf


def best_tts(sampler, bqm, ground, seeds, betas, sweeps):
    """The best of a grid of settings, measured again on fresh seeds."""
    grid = [{"beta_range": b, "num_sweeps": s} for b, s in itertools.product(betas, sweeps)]
    best = min(grid, key=lambda options: peer_tts(sampler, bqm, ground, 16, [99], **options))
    return (
        f"beta {best['beta_range'][0]} to {best['beta_range'][1]}, {best['num_sweeps']} sweeps",
        peer_tts(sampler, bqm, ground, 20, seeds, **best),
    )


def our_tts(problem, seeds, reads, **options):
    return median(
        seeds,
        lambda seed: quboard.sample(problem, reads=reads, seed=seed, threads=1, **options).tts99,
    )


def anneal(seeds, data, scratch):
    puzzle, weights = quboard.Queens(128), {"all": 1}
    qubo, mine = (
        quboard.formulate(puzzle, weights=weights),
        our_tts(puzzle, seeds, 200, weights=weights),
    )
    bqm, ground, work = qubo.to_bqm(named=False), qubo.valid_energy, "queens 128, time to solution"
    yield versus(work, mine, "dwave-samplers, defaults", peer_tts(ocean, bqm, ground, 4, seeds))
    for name, sampler in (("dwave-samplers", ocean), ("OpenJij", openjij)):
        settings, theirs = best_tts(
            sampler, bqm, ground, seeds, [(3, 12), (6, 12), (10, 16)], [10, 30, 100, 300, 1000]
        )
        yield versus(work, mine, f"{name}, {settings}", theirs)
    yield alone(
        "`solve queens 1000 --solver anneal`, one core",
        [
            ours("solve", "queens", 1000, "--solver", "anneal", "--threads", 1, "--seed", s)
            for s in seeds
        ],
    )
    for problem, reads in (
        (quboard.Queens(1000), 10),
        (quboard.Magic(4), 200),
        (quboard.Magic(6), 100),
    ):
        yield f"{problem}, time to solution", duration(our_tts(problem, seeds, reads)), "", ""
    build = median(
        seeds,
        lambda _: stopwatch(
            lambda: quboard.formulate(quboard.Queens(32), "spin").to_bqm(spin=True)
        )[1],
    )
    yield versus(
        "build the Ising model, N = 32", build, "SymPy's `expand`", inner(peer("sympy", 32, 0))
    )


def as_cqm(model):
    cqm, sign = dimod.CQM(), -1 if model.maximise else 1
    cqm.add_variables("BINARY", model.domains)
    cqm.set_objective((name, sign * cost) for name, cost in model.costs.items())
    for row in model.constraints:
        sides = {"==": row.lower} if row.lower == row.upper else {">=": row.lower, "<=": row.upper}
        for sense, bound in sides.items():
            # cqm_to_bqm wants whole numbers.
            scale = next(
                10**k
                for k in range(9)
                if all(math.isclose(c * 10**k, round(c * 10**k)) for c in row.terms.values())
            )
            if math.isfinite(bound):
                cqm.add_constraint(
                    [(v, round(c * scale)) for v, c in row.terms.items()],
                    sense,
                    round(bound * scale),
                )
    return cqm


def by_dimod(model, bqm, seed):
    deadline = time.monotonic() + SECONDS
    sampleset = SimulatedAnnealingSampler().sample(
        bqm, num_reads=50_000, seed=seed, interrupt_function=lambda: time.monotonic() > deadline
    )
    columns = [sampleset.variables.index(name) for name in model.domains]
    points = map(model.decode, np.unique(sampleset.record.sample[:, columns], axis=0))
    values = [model.objective(point) for point in points if not model.violations(point)]
    return (max if model.maximise else min)(values, default=None)


def models(seeds, data, scratch):
    if data is None:
        return
    for row in csv.DictReader((data / "models" / "answers.csv").read_text().splitlines()):
        if not row["optimum"].isdigit():
            continue
        model = quboard.read("model", data / "models" / row["file"])
        bqm, _ = dimod.cqm_to_bqm(as_cqm(model))
        mine = [
            quboard.solve(model, "anneal", seed=s, threads=1, time_limit=SECONDS).objective
            for s in seeds
        ]
        worst = (min if model.maximise else max)(mine)
        theirs = number(by_dimod(model, bqm, seeds[0]) or "nothing feasible")
        work = f"{row['file']} ({row['sense']} {row['optimum']}), best in {SECONDS} s"
        yield (
            work,
            f"{number(worst)}; {quboard.formulate(model).size} variables",
            f"dimod: {theirs}; {len(bqm)} variables",
            "",
        )
    for name in ("p0033.mps", "lseu.mps", "farm.lp", "stein27.mps"):
        run = ours("audit", "model", data / "models" / name, expect=None)
        yield (
            f"`audit` {name}",
            f"{duration(run.wall)}; above {number(run.result['smallest_safe_weight'])}",
            "",
            "",
        )


def chips(seeds, data, scratch):
    for n, published in ((5, "204, 251"), (6, "453, 531"), (7, "917, 988"), (8, "1,557, 1,710")):
        found = [
            quboard.embed(
                quboard.Queens(n), "chimera", formulation=name, tries=len(seeds), time_limit=20
            ).qubits
            for name in ("lines", "count")
        ]
        yield (
            f"qubits on Chimera, queens {n}: `lines`, `count`",
            ", ".join(f"{q:,.0f}" for q in found),
            f"published, 2000Q: {published}",
            "",
        )
    for topology, n in (("chimera", 8), ("pegasus", 13), ("zephyr", 13)):
        qubits = quboard.embed(quboard.Queens(n), topology, time_limit=3).qubits
        try:
            while True:
                qubits, n = quboard.embed(quboard.Queens(n + 1), topology).qubits, n + 1
        except (quboard.NoVerdict, quboard.TooLarge):
            yield (
                f"largest queens embedded on {topology.title()} in 60 s",
                f"N = {n}, {qubits:,.0f} qubits",
                "",
                "",
            )
    for n in (5, 6, 8):
        run = quboard.sample(quboard.Queens(n), "dwave-sim", repair=True)
        raw, repaired, control = (
            f"{valid / run.reads:.1%}" for valid in (run.valid, *run.repair.values())
        )
        yield (
            f"valid share on `dwave-sim`, queens {n}",
            f"{raw}; repaired {repaired}",
            f"descent alone: {control}",
            "",
        )
    yield alone(
        "`solve queens 32 --solver decompose`",
        [ours("solve", "queens", 32, "--solver", "decompose", "--seed", s) for s in seeds],
    )
