"""Quboard's QUBO beside that of dimod's cqm_to_bqm, under the same annealer and effort."""

import itertools
import statistics
from concurrent.futures import ProcessPoolExecutor

import dimod
import numpy as np
import quboard
import rows
from dwave.samplers import SimulatedAnnealingSampler
from instances import Known, known
from measure import percent
from quboard.core.model import Family, Model, Objective, Rows, Variables
from quboard.core.recipe import Recipe
from quboard.transforms.encode import ENCODINGS
from quboard.transforms.formulate import formulate_model
from scipy import sparse

READS, SWEEPS, SEEDS = 100, 1000, range(5)


def rows_of(name, matrix, lower=-np.inf, upper=np.inf):
    matrix = sparse.csr_array(np.atleast_2d(matrix).astype(float))
    return Rows(Family(name, matrix.shape[:1]), matrix, lower, upper)


def model_of(constraints, linear, quadratic=None, upper=1):
    """Minimise ``linear @ x + x @ quadratic @ x`` over integers from 0 to ``upper``."""
    size = len(linear)
    variables = Variables(
        Family("x", (size,)), np.zeros(size), np.full(size, float(upper)), np.ones(size, bool)
    )
    entries = sparse.coo_array(np.zeros((size, size)) if quadratic is None else quadratic)
    objective = Objective.of(linear, (entries.row, entries.col, entries.data))
    return Model.of(variables, constraints, objective)


def tour(cities=8, seed=0):
    """x[city, position]."""
    places = np.random.default_rng(seed).uniform(0, 100, (cities, 2))
    distances = np.rint(np.linalg.norm(places[:, None] - places, axis=2))
    same, ones = np.eye(cities), np.ones(cities)
    constraints = [
        rows_of("city", np.kron(same, ones), 1, 1),
        rows_of("position", np.kron(ones, same), 1, 1),
    ]
    return model_of(constraints, np.zeros(cities**2), np.kron(distances, np.roll(same, 1, axis=1)))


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
    constraints = [
        rows_of("cover", np.kron(np.ones(nurses), np.eye(2 * days)), 2, 2),
        rows_of("once", np.kron(np.eye(nurses * days), [1, 1]), upper=1),
        rows_of("rest", np.kron(each_nurse, late_then_early), upper=1),
        rows_of("week", load, upper=5),
    ]
    wishes = np.random.default_rng(seed).integers(0, 10, nurses * days * 2)
    return model_of(constraints, wishes, 2 * load.T @ load)


def integer_knapsack(most, items=15, seed=0):
    rng = np.random.default_rng(seed)
    sizes, values = rng.integers(3, 20, (2, items))
    return model_of([rows_of("room", sizes, upper=sizes.sum() * most // 3)], -values, upper=most)


def integer_portfolio(most, assets=12, seed=0):
    risks, returns = risks_and_returns(assets, np.random.default_rng(seed))
    constraints = [rows_of("lots", np.ones(assets), 3 * most, 3 * most)]
    return model_of(constraints, -returns * most, risks, upper=most)


def transport(most, places=4, seed=0):
    rng = np.random.default_rng(seed)
    plan = rng.integers(0, most // 2 + 1, (places, places))
    same, ones = np.eye(places), np.ones(places)
    constraints = [
        rows_of("supply", np.kron(same, ones), upper=plan.sum(axis=1) + 1),
        rows_of("demand", np.kron(ones, same), plan.sum(axis=0), plan.sum(axis=0)),
    ]
    return model_of(constraints, rng.integers(1, 30, places**2), upper=most)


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


def scored(instance, size, runs):
    """The median of the seeds' best valid objectives, the valid share and the QUBO's size."""
    model = instance.problem.model()
    sign, bests, valid = model.objective.sign, [], 0
    for points in runs:
        kept = points[[model.admits(point) for point in points]]
        bests.append((sign * model.objective.values(kept)).min(initial=np.inf))
        valid += len(kept)
    best, reads = statistics.median(bests), READS * len(runs)
    found = float(sign * best) if np.isfinite(best) else None
    about = {"instance": instance.name, "best_known": instance.best, "bits": size}
    effort = {"cores": 1, "sweeps": SWEEPS, "reads": reads}
    outcome = {"found": found, "gap": instance.gap(found), "valid_share": valid / reads}
    return about | effort | outcome


def _run(instance, way):
    model = instance.problem.model()
    if way == "cqm_to_bqm":
        return scored(instance, *dimod_reads(model))
    recipe = Recipe.of(encoding=way) if way in ENCODINGS else Recipe(way)
    return scored(instance, *quboard_reads(model, recipe))


def _table(families, ways):
    """A row for each family, with the mean gap, valid share and size of each way's QUBOs."""
    yield "Family", *(f"`{way}`" for way in ways)
    with ProcessPoolExecutor() as pool:
        pending = {
            (family, way): pool.map(_run, instances, itertools.repeat(way))
            for family, instances in families.items()
            for way in ways
        }
    for family in families:
        cells = []
        for way in ways:
            runs = [{"family": family, "solver": way} | run for run in pending[family, way]]
            rows.keep(runs)
            gap, valid, bits = (
                statistics.mean(run[key] for run in runs) for key in ("gap", "valid_share", "bits")
            )
            cells.append(f"{percent(gap)} ({valid:.0%}, {bits:.0f})")
        yield family, *cells


def _searched(name, model):
    """A model with the best value that Quboard's own search finds."""
    result = quboard.solve(model, time_limit=3)
    return Known(name, result.problem, result.objective)


def weights(setting):
    families = {
        "tour of 8": [_searched("tour", tour())],
        "portfolio of 30": [_searched("portfolio", portfolio())],
        "roster": [_searched("roster", roster())],
        "independent sets": known(setting.data, "models", ("farm", "karate", "C125-9")),
        "Steiner cover": known(setting.data, "models", ["stein27"]),
        "knapsack constraints": known(setting.data, "models", ("p0033", "lseu", "p0201", "mod008")),
    }
    return _table(families, ("penalty", "cqm_to_bqm", "slack-free"))


def encodings(setting):
    builders = {
        "knapsack": integer_knapsack,
        "portfolio": integer_portfolio,
        "transport": transport,
    }
    families = {
        f"{name}, 0 to {most}": [_searched(name, build(most))]
        for name, build in builders.items()
        for most in (4, 20)
    }
    return _table(families, ENCODINGS)
