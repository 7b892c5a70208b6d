"""Quboard's QUBO beside that of dimod's cqm_to_bqm, under the same annealer and effort."""

import itertools
import statistics
from concurrent.futures import ProcessPoolExecutor

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from instances import known
from quboard.core.model import Family, Model, Objective, Rows, Variables
from quboard.core.recipe import Recipe
from quboard.transforms.encode import ENCODINGS
from quboard.transforms.formulate import formulate_model
from scipy import sparse

READS, SWEEPS, SEEDS = 100, 1000, range(5)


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
        runs.append(qubo.back(states[:, np.argsort(order)]))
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
    """The best valid objective's median over the seeds, the valid share and the QUBO's size."""
    sign, bests, valid = model.objective.sign, [], 0
    for points in runs:
        kept = points[[model.admits(point) for point in points]]
        bests.append((sign * model.objective.values(kept)).min(initial=np.inf))
        valid += len(kept)
    best = statistics.median(bests)
    shown = f"{sign * best:,.0f}" if np.isfinite(best) else "none"
    return f"{shown} ({valid / (READS * len(runs)):.0%}, {size})"


def _weights_row(name, model):
    has_slack = formulate_model(model, Recipe()).penalties.slack.nnz
    return (
        f"{name} ({'max' if model.objective.maximise else 'min'})",
        summary(model, *quboard_reads(model, Recipe())),
        summary(model, *dimod_reads(model)),
        summary(model, *quboard_reads(model, Recipe("slack-free"))) if has_slack else "",
    )


def weights(setting):
    yield "Model", "Quboard", "`cqm_to_bqm`", "Quboard, `slack-free`"
    models = {"tour of 8": tour(), "portfolio of 30": portfolio(), "roster": roster()}
    models |= {each.name: each.problem.model() for each in known(setting.data, "models")}
    with ProcessPoolExecutor() as pool:
        yield from pool.map(_weights_row, models, models.values())


def _encodings_row(build, most):
    model = build(most)
    cells = [summary(model, *quboard_reads(model, Recipe.of(encoding=name))) for name in ENCODINGS]
    return f"{build.__name__.replace('_', ' ')}, 0 to {most}", *cells


def encodings(setting):
    yield "Model (min)", *(f"`{name}`" for name in ENCODINGS)
    cases = itertools.product((integer_knapsack, integer_portfolio, transport), (4, 20))
    with ProcessPoolExecutor() as pool:
        yield from pool.map(_encodings_row, *zip(*cases, strict=True))
