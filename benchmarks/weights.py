"""Quboard's QUBO beside that of dimod's cqm_to_bqm, under the same annealer and effort.

python benchmarks/weights.py [--data FOLDER] [--encodings]
"""

import argparse
import itertools
import statistics
from pathlib import Path

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from quboard.core.model import Family, Model, Objective, Rows, Variables
from quboard.core.recipe import Recipe
from quboard.formats.models.reading import read_model
from quboard.transforms.encode import ENCODINGS
from quboard.transforms.formulate import formulate_model
from scipy import sparse

READS, SWEEPS, SEEDS = 100, 1000, range(5)
SMALL_MODELS = (
    *("farm.lp", "karate.lp", "C125-9.lp", "stein27.mps"),
    *("p0033.mps", "lseu.mps", "mod008.mps", "p0201.mps"),
)


def rows_of(name, matrix, lower=-np.inf, upper=np.inf):
    matrix = sparse.csr_array(np.atleast_2d(matrix).astype(float))
    return Rows(Family(name, matrix.shape[:1]), matrix, lower, upper)


def model_of(rows, linear, quadratic=None, upper=1):
    """Minimise ``linear @ x + x @ quadratic @ x`` over integers from 0 to ``upper``."""
    size = len(linear)
    variables = Variables(
        Family("x", (size,)), np.zeros(size), np.full(size, float(upper)), np.ones(size, bool)
    )
    entries = sparse.coo_array(np.zeros((size, size)) if quadratic is None else quadratic)
    return Model.of(variables, rows, Objective.of(linear, (entries.row, entries.col, entries.data)))


def tour(cities=8, seed=0):
    """x[city, position]."""
    places = np.random.default_rng(seed).uniform(0, 100, (cities, 2))
    distances = np.rint(np.linalg.norm(places[:, None] - places, axis=2))
    same, ones = np.eye(cities), np.ones(cities)
    rows = [
        rows_of("city", np.kron(same, ones), 1, 1),
        rows_of("position", np.kron(ones, same), 1, 1),
    ]
    return model_of(rows, np.zeros(cities**2), np.kron(distances, np.roll(same, 1, axis=1)))


def risks_and_returns(assets, rng):
    factors = rng.integers(-3, 8, (assets, 4))
    return factors @ factors.T + np.diag(rng.integers(5, 40, assets)), rng.integers(50, 400, assets)


def portfolio(assets=30, held=8, seed=0):
    """Risk less return, with a given number of assets held."""
    risks, returns = risks_and_returns(assets, np.random.default_rng(seed))
    return model_of([rows_of("held", np.ones(assets), held, held)], -returns, risks)


def roster(nurses=6, days=7, seed=0):
    """x[nurse, day, shift], with wishes as costs and each nurse's load squared for fairness."""
    each_nurse, each_day = np.eye(nurses), np.eye(days)
    late_then_early = np.kron(each_day[:-1], [0, 1]) + np.kron(each_day[1:], [1, 0])
    load = np.kron(each_nurse, np.ones(2 * days))
    rows = [
        rows_of("cover", np.kron(np.ones(nurses), np.eye(2 * days)), 2, 2),
        rows_of("once", np.kron(np.eye(nurses * days), [1, 1]), upper=1),
        rows_of("rest", np.kron(each_nurse, late_then_early), upper=1),
        rows_of("week", load, upper=5),
    ]
    wishes = np.random.default_rng(seed).integers(0, 10, nurses * days * 2)
    return model_of(rows, wishes, 2 * load.T @ load)


def integer_knapsack(most, items=15, seed=0):
    rng = np.random.default_rng(seed)
    sizes, values = rng.integers(3, 20, (2, items))
    return model_of([rows_of("room", sizes, upper=sizes.sum() * most // 3)], -values, upper=most)


def integer_portfolio(most, assets=12, seed=0):
    risks, returns = risks_and_returns(assets, np.random.default_rng(seed))
    rows = [rows_of("lots", np.ones(assets), 3 * most, 3 * most)]
    return model_of(rows, -returns * most, risks, upper=most)


def transport(most, places=4, seed=0):
    rng = np.random.default_rng(seed)
    plan = rng.integers(0, most // 2 + 1, (places, places))
    same, ones = np.eye(places), np.ones(places)
    rows = [
        rows_of("supply", np.kron(same, ones), upper=plan.sum(axis=1) + 1),
        rows_of("demand", np.kron(ones, same), plan.sum(axis=0), plan.sum(axis=0)),
    ]
    return model_of(rows, rng.integers(1, 30, places**2), upper=most)


def annealed(bqm, seed, **options):
    sampler = SimulatedAnnealingSampler()
    reads = sampler.sample(bqm, num_reads=READS, num_sweeps=SWEEPS, seed=seed, **options)
    return reads.record.sample, list(reads.variables)


def quboard_reads(model, recipe):
    """The QUBO's size, and for each seed the reads as points of the model."""
    qubo = formulate_model(model, recipe)
    bqm, runs = qubo.to_bqm(named=False), []
    for seed in SEEDS:
        states, order = annealed(bqm, seed, beta_range=qubo.beta_range())
        runs.append(qubo.decoding.points(states[:, np.argsort(order)]))
    return qubo.size, runs


def dimod_reads(model):
    """The same for cqm_to_bqm with its defaults, on a model over binaries."""
    objective, cqm = model.objective, dimod.ConstrainedQuadraticModel()
    costs = dimod.BinaryQuadraticModel(dict(enumerate(objective.linear)), {}, 0, "BINARY")
    for i, j, product in zip(objective.first, objective.second, objective.products, strict=True):
        if i == j:
            costs.add_linear(int(i), product)
        else:
            costs.add_quadratic(int(i), int(j), product)
    cqm.set_objective(objective.sign * costs)
    for row, (lower, upper) in enumerate(zip(model.lower, model.upper, strict=True)):
        terms = list(zip(*(part.tolist() for part in model.row(row)), strict=True))
        for sense, bound in [("==", lower)] if lower == upper else [(">=", lower), ("<=", upper)]:
            if np.isfinite(bound):
                cqm.add_constraint_from_iterable(terms, sense, bound)
    bqm, runs = dimod.cqm_to_bqm(cqm)[0], []
    for seed in SEEDS:
        states, order = annealed(bqm, seed)
        runs.append(states[:, [order.index(k) for k in range(len(objective.linear))]])
    return bqm.num_variables, runs


def summary(model, size, runs):
    """The share of valid reads, and the median over the seeds of the best valid objective."""
    sign, bests, valid = model.objective.sign, [], 0
    for points in runs:
        kept = points[[model.admits(point) for point in points]]
        bests.append((sign * model.objective.values(kept)).min(initial=np.inf))
        valid += len(kept)
    best = statistics.median(bests)
    return {
        "variables": size,
        "valid": valid / (READS * len(runs)),
        "best": float(sign * best) if np.isfinite(best) else None,
    }


def weights(data=None):
    """A row for each model and converter. ``data`` is a folder that holds models/."""
    models = {"tour of 8": tour(), "portfolio of 30": portfolio(), "roster": roster()}
    if data is not None:
        models |= {name: read_model(Path(data) / "models" / name) for name in SMALL_MODELS}
    rows = []
    for name, model in models.items():
        reads = {"Quboard": quboard_reads(model, Recipe()), "cqm_to_bqm": dimod_reads(model)}
        if formulate_model(model, Recipe()).penalties.slack.nnz:
            reads["Quboard, slack-free"] = quboard_reads(model, Recipe("slack-free"))
        for converter, found in reads.items():
            sense = "max" if model.objective.maximise else "min"
            rows.append({"model": name, "sense": sense, "by": converter, **summary(model, *found)})
    return rows


def encodings():
    """A row for each model over integers and each encoding. All of them minimise."""
    rows = []
    for build, most in itertools.product((integer_knapsack, integer_portfolio, transport), (4, 20)):
        model, name = build(most), f"{build.__name__.replace('_', ' ')}, 0 to {most}"
        for encoding in ENCODINGS:
            found = quboard_reads(model, Recipe.of(encoding=encoding))
            rows.append({"model": name, "encoding": encoding, **summary(model, *found)})
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", help="a folder that holds models/p0033.mps and the others")
    parser.add_argument("--encodings", action="store_true", help="compare the encodings instead")
    arguments = parser.parse_args()
    rows = encodings() if arguments.encodings else weights(arguments.data)
    for cells in (rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)):
        print("| " + " | ".join(map(str, cells)) + " |")


if __name__ == "__main__":
    main()
