"""The solver exact-qubo as the commands use it."""

import itertools
from fractions import Fraction

import dimod
import networkx as nx
import numpy as np
import pytest
import quboard
from enumeration import Case, random_case
from exact_support import model_of
from quboard.core.solver import Settings
from quboard.engines.exact_qubo import energy, solver
from quboard.problems.model import ModelProblem
from quboard.runs import auto
from support import knapsack


def planted(size, seed=0):
    """A dense graph, and its largest cut: one that has all the positive edges and no other."""
    chance = np.random.default_rng(seed)
    sides = chance.integers(2, size=size)
    edges = [
        (one, other, int(chance.integers(1, 99)) * (1 if sides[one] != sides[other] else -1))
        for one, other in itertools.combinations(range(size), 2)
    ]
    return quboard.MaxCut(edges), sum(max(weight, 0) for *_, weight in edges)


def test_auto_proves_a_dense_cut():
    result = quboard.solve(nx.complete_graph(40), time_limit=600)
    assert (result.status, result.objective, result.bound) == ("solved", 400, 400)
    assert result.info.get("bound_by", result.solver) == "exact-qubo"


def test_auto_keeps_highs_for_inequalities():
    assert auto.exact_choice(knapsack(), False) == "highs"


def test_auto_proves_a_choice_of_three_through_its_safe_qubo():
    weights = np.triu(np.random.default_rng(0).integers(-9, 10, (34, 34)), 1)
    model = dimod.ConstrainedQuadraticModel()
    model.set_objective(dimod.BinaryQuadraticModel(weights, "BINARY"))
    model.add_constraint_from_iterable([(k, 1) for k in range(34)], "==", 3)
    least = min(weights[np.ix_(each, each)].sum() for each in itertools.combinations(range(34), 3))
    result = quboard.solve(model, time_limit=600)
    assert (result.status, result.objective) == ("solved", least)
    assert result.info.get("bound_by", result.solver) == "exact-qubo"


def test_a_maximum_has_its_bound_above_it_at_a_time_limit():
    result = quboard.solve(nx.gnm_random_graph(120, 3000, seed=1), "exact-qubo", time_limit=1)
    assert (result.status, result.stop) == ("feasible", "time_limit")
    assert result.objective < result.bound <= 3000


def test_the_target_ends_the_search():
    graph = nx.gnm_random_graph(120, 3000, seed=1)
    result = quboard.solve(graph, "exact-qubo", target=1600, time_limit=600)
    assert result.stop == "target" and result.objective >= 1600


def test_sample_and_audit_know_the_optimum():
    problem, largest = planted(40)
    assert quboard.sample(problem, reads=4, time_limit=600).optimal == 4
    assert quboard.audit(problem, time_limit=600).optimum_energy == -largest


@pytest.mark.parametrize("seed", range(3))
def test_real_couplers_and_fields(seed):
    chance = np.random.default_rng(seed)
    matrix = np.triu(chance.normal(size=(9, 9)) * 10.0 ** chance.integers(-9, 9, (9, 9)))
    problem = quboard.QuboProblem(matrix)
    states = (dict(enumerate(bits)) for bits in itertools.product([0, 1], repeat=9))
    result = quboard.solve(problem, "exact-qubo")
    assert result.status == "solved"
    assert result.exact_objective == min(map(problem.objective, states))


def qubo_of(case, **recipe):
    return quboard.formulate(ModelProblem("case", model_of(case)), **recipe)


def verdict(qubo):
    return solver.minimise(qubo, Settings(600, threads=1, options=solver.Options()))


def test_the_graph_has_the_energies_of_the_penalties():
    rows = [([2, 3, 1], 2, 5), ([1, 1, 0], None, 1), ([1, -1, 1], 1, 1)]
    qubo = qubo_of(Case([(0, 1)] * 3, rows, [0.25, -1.5, 3], {(0, 2): -2}, constant=7))
    graph, bqm = energy.graph_of(qubo), qubo.to_bqm(named=False)
    for bits in itertools.product([0, 1], repeat=qubo.size):
        exact = graph.energy(energy.sides_of(np.array(bits)))
        assert float(exact) == pytest.approx(bqm.energy(dict(enumerate(bits))))


@pytest.mark.parametrize("weights", [None, {"all": 0.001}])
def test_each_verdict_on_a_model_holds_whatever_the_weights(weights):
    statuses = set()
    for shape, seed in itertools.product(["binary", "integer", "quadratic"], range(8)):
        case = random_case(shape, seed)
        try:
            qubo = qubo_of(case, weights=weights)
        except quboard.InputError:
            continue
        if qubo.size > 16:
            continue
        found, optimum = verdict(qubo), case.optimum()
        statuses.add(found.status)
        if found.status == "solved":
            point = found.point.astype(int).tolist()
            assert case.admits(point) and case.value(point) == optimum
        if optimum is not None:
            assert found.status != "infeasible"
            assert found.bound is None or found.bound <= (-optimum if case.maximise else optimum)
    assert statuses >= {"solved", "unknown" if weights else "infeasible"}


def test_a_grid_gives_no_verdict_on_the_model():
    # The least x + y is 2/3, and on a grid of halves it is 1.
    rows = [([2, 1], 1, None), ([1, 2], 1, None)]
    found = verdict(qubo_of(Case([(0, 2)] * 2, rows, [1, 1], continuous=2), step=Fraction(1, 2)))
    assert (found.status, found.stop, found.bound) == ("feasible", "precision", None)
    assert found.point.sum() == 1
