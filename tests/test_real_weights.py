"""Weights that are not whole: the scale of a model changes nothing, and sums stay exact."""

import pickle
from fractions import Fraction

import dimod
import numpy as np
import pytest
import quboard
from dwave.embedding.chain_strength import uniform_torque_compensation
from quboard.core import exact
from quboard.core.recipe import Recipe
from quboard.core.solver import Settings
from quboard.core.units import common_unit
from quboard.engines.anneal import solver as anneal
from quboard.problems import pair_sums
from quboard.transforms.formulate import formulate_model
from quboard.transforms.substitution import minimised
from small_models import INF, Small

SCALES = [0.1, 0.07, 1 / 3, np.pi, 3e-9, 1.1e7]


def reads_of(bqm, scale, **options):
    scaled = bqm.copy()
    scaled.scale(scale)
    options = {"num_reads": 64, "num_sweeps": 20, "seed": 1, "threads": 1} | options
    return quboard.AnnealSampler().sample(scaled, **options).record.sample


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("size", [4, 7, 20, 150])
def test_a_ferromagnet_is_as_often_up_as_down(size, vartype):
    couplers = {(i, j): -0.1 for i in range(size) for j in range(i)}
    bqm = dimod.BQM.from_ising({}, couplers).change_vartype(vartype)
    up = (reads_of(bqm, 1, num_reads=512, num_sweeps=100) > 0).all(axis=1)
    assert 200 < up.sum() < 312


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize(("size", "most"), [(30, 1), (30, 99), (30, 10**5), (130, 3)])
def test_scaling_changes_no_read(size, most, vartype):
    upper = np.triu(np.random.default_rng(0).integers(-most, most + 1, (size, size)), 1)
    bqm = dimod.BQM(upper[0], upper, 0, vartype)
    betas = np.array([0.1, 2]) / most
    for scale in SCALES:
        assert np.array_equal(reads_of(bqm, scale), reads_of(bqm, 1))
        given = reads_of(bqm, scale, beta_range=betas / scale)
        assert np.array_equal(given, reads_of(bqm, 1, beta_range=betas))


def test_scaling_gaussian_weights_changes_no_read():
    bqm = dimod.BQM(np.triu(np.random.default_rng(0).normal(size=(30, 30)), 1), "SPIN")
    for scale in SCALES:
        assert np.array_equal(reads_of(bqm, scale), reads_of(bqm, 1))


def cut(scale):
    random = np.random.default_rng(0)
    upper = np.triu(random.integers(1, 4, (60, 60)) * (random.random((60, 60)) < 0.1), 1)
    return minimised_model(quboard.MaxCut(scale * (upper + upper.T)).model())


def minimised_model(model):
    return type(model).of(model.variables, objective=minimised(model.objective))


def knapsack(scale):
    random = np.random.default_rng(0)
    rows = [(f"r{k}", random.integers(1, 20, 24), -INF, 100) for k in range(2)]
    products = {(k, k + 1): scale * (k % 3 - 1) for k in range(23)}
    return Small([(0, 1)] * 24, rows, -scale * random.integers(1, 4, 24), products).model()


def assignment(scale):
    flow, distance = np.random.default_rng(0).integers(0, 3, (2, 9, 9))
    return quboard.Qap(scale * flow, distance / 10)


def trail(search, subject, scale):
    """Each improvement's point, and its value at the scale of 1."""
    reports = []
    search(subject, Settings(threads=1, report=reports.append))
    points = [each.solution if each.point is None else each.point for each in reports]
    return np.array(points).tolist(), pytest.approx([each.value / scale for each in reports])


@pytest.mark.parametrize("scale", [0.1, np.pi, 3e-9])
@pytest.mark.parametrize("build", [cut, knapsack, assignment, lambda k: assignment(k).model()])
def test_scaling_changes_no_search(build, scale):
    search = anneal.solve_problem if build is assignment else anneal.solve
    points, values = trail(search, build(scale), scale)
    whole_points, whole_values = trail(search, build(1), 1)
    assert points and points == whole_points and values == whole_values.expected


@pytest.mark.parametrize("weight", [2, 50])
def test_scaling_changes_no_read_with_constraints(weight):
    def reads(scale):
        qubo = formulate_model(knapsack(scale), Recipe(weights={"all": weight * scale}))
        settings = Settings(reads=20, threads=1, options=anneal.Options(sweeps=30))
        return np.concatenate([batch.states for batch in anneal.sample(qubo, settings)])

    for scale in SCALES:
        assert np.array_equal(reads(scale), reads(1))


@pytest.mark.parametrize(
    ("numbers", "unit"),
    [
        ([0.1 * 3, -0.7, 0], 0.1),
        (np.array([6, 10, 15]) / np.sqrt(7), 1 / np.sqrt(7)),
        ([12345.67, 0.05, 99999.99], 0.01),
        ([0, 0], 1),
        ([1e15, 1e15 + 1], None),
        ([1, 1 + 1e-12], None),
        (np.sqrt([2, 3, 5, 7]), None),
    ],
)
def test_the_common_unit(numbers, unit):
    assert common_unit(np.array(numbers, float)) == (unit and pytest.approx(unit, rel=1e-14))


@pytest.mark.parametrize("scale", [1, 1e-7, 1e-30, 1e10, 1e-300])
def test_a_long_sum_is_that_of_its_terms(scale, monkeypatch):
    monkeypatch.setattr(exact, "_SLICE", 700)
    random = np.random.default_rng(0)
    kinds = random.normal(size=2000), np.arange(1000) / 7, np.arange(1500) / 100, np.arange(800.0)
    numbers = scale * np.concatenate(kinds)
    total = exact.ExactSum(numbers)
    for counts in random.integers(-2, 3, (2, len(numbers))):
        expected = sum(map(Fraction.__mul__, map(exact.rational, numbers), counts.tolist()))
        assert total(counts) == exact.exact_dot(numbers, counts) == expected


def gaussian(kind):
    matrix = np.random.default_rng(0).normal(size=(20, 20))
    if kind == "cut":
        return quboard.MaxCut(matrix + matrix.T)
    return quboard.QuboProblem(dimod.BQM(np.triu(matrix, 1), "SPIN") if kind == "spins" else matrix)


@pytest.mark.parametrize("kind", ["qubo", "spins", "cut"])
def test_exact_coefficients_wait_until_they_are_read(kind, monkeypatch):
    at_once = minimised(gaussian(kind).model().objective)
    monkeypatch.setattr(pair_sums, "_MANY_PAIRS", 0)
    with monkeypatch.context() as patch:
        patch.delattr(pair_sums, "whole_multiples")
        problem = gaussian(kind)
        qubo = formulate_model(problem.model(), Recipe())
        deferred = pickle.loads(pickle.dumps(qubo)).objective
        point = anneal.solve(qubo.model, Settings(threads=1)).point
        value = problem.sign * problem.objective(problem.decode(point))
    assert deferred.value(point) == at_once.value(point) == value
    assert deferred.products == pytest.approx(at_once.products, abs=1e-14)
    assert deferred.linear == pytest.approx(at_once.linear, abs=1e-13)


def test_saved_reads_of_gaussian_weights_keep_exact_values_without_exact_coefficients(tmp_path):
    matrix, path = np.random.default_rng(0).normal(size=(150, 150)), tmp_path / "reads.json"
    drawn = quboard.sample(matrix, reads=3, sweeps=5, time_limit=4, save=path)
    [loaded] = quboard.load_samples(path).runs
    assert loaded.best.exact_objective == drawn.best.exact_objective
    assert loaded.energies == drawn.energies
    assert '"exact":null' in path.read_text().replace(" ", "")


def test_terms_that_cancel_are_added_up_exactly(monkeypatch):
    monkeypatch.setattr(pair_sums, "_MANY_PAIRS", 0)
    for small in (np.pi, 1e-5 * np.pi):
        graph = quboard.MaxCut([(0, 1, 1e15), (0, 1, small), (0, 1, -1e15)])
        assert graph.model().objective.products.tolist() == [-2 * small]


def test_the_precision_is_that_of_the_ising_model_with_its_chains():
    glass = dimod.generators.ran_r(1, 12, seed=0)
    for scale in (1, 0.1):
        scaled = glass.copy()
        scaled.scale(scale)
        facts = quboard.formulate(scaled).describe()
        # Every coupler is ±1, and the least change in a binary's cost is 2.
        assert facts["precision_without_chains"] == 1
        assert facts["precision"] == pytest.approx(uniform_torque_compensation(glass))


def test_the_precision_on_a_chip_is_that_of_the_chains_that_it_had():
    glass = dimod.generators.ran_r(1, 8, seed=0)
    result = quboard.sample(glass, "dwave-sim", reads=2, chain_strength=40, topology="chimera")
    assert result.to_json()["qubo"]["precision"] == 40
    assert "40 (6 bits), 1 without chains" in str(result)
