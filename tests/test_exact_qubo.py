"""The solver exact-qubo and each of its methods, against enumeration in Python's integers.

QUBOARD_MODELS=2000 makes that many graphs of each kind of weight.
"""

import functools
import itertools
import math
import os
import random
import signal
from fractions import Fraction

import highspy
import numpy as np
import pytest
import quboard
from quboard.core.clock import Clock
from quboard.core.incumbent import Incumbent
from quboard.core.solver import Settings
from quboard.engines.exact_qubo import large, linear, node, search, semidefinite, subtree, tree
from quboard.engines.exact_qubo.certificate import certified
from quboard.engines.exact_qubo.cycles import Separator, limits
from quboard.engines.exact_qubo.elimination import eliminate
from quboard.engines.exact_qubo.enumeration import enumerate_states
from quboard.engines.exact_qubo.graph import Graph
from quboard.engines.exact_qubo.reduction import back, reduced
from quboard.engines.exact_qubo.subtree import CYCLES, SEMIDEFINITE
from quboard.runtime.tasks import workers
from scipy import sparse

GRAPHS = int(os.environ.get("QUBOARD_MODELS", 6))
WEIGHTS = {
    "equal": lambda chance: 1,
    "signs": lambda chance: chance.choice([-1, 1]),
    "cents": lambda chance: chance.randint(-9999, 9999),
    "real": lambda chance: round(chance.gauss(0, 1e17)),
    "near ties": lambda chance: chance.choice([-1, 1]) * 10**12 + chance.randint(-1, 1),
    "ties past int64": lambda chance: chance.choice([-1, 1]) * 10**30 + chance.randint(-1, 1),
    "far apart": lambda chance: chance.randint(-9, 9) * 10 ** chance.choice([0, 9, 20, 400]),
}
every_weight = pytest.mark.parametrize("weights", WEIGHTS)


def random_edges(weights, seed, size=None, density=None):
    chance = random.Random(f"{weights} {seed}")
    size, density = size or chance.randint(2, 13), density or chance.choice([0.3, 0.6, 1, 1])
    pairs = [pair for pair in itertools.combinations(range(size), 2) if chance.random() < density]
    return size, [(*pair, WEIGHTS[weights](chance)) for pair in pairs]


def graph_of(size, edges):
    first, second, weights = np.array(edges, object).reshape(-1, 3).T
    return Graph.of(size, first.astype(int), second.astype(int), weights)


def cut(edges, sides):
    return sum(weight for one, other, weight in edges if sides[one] != sides[other])


def least_cut(size, edges):
    states = np.arange(2 ** (size - 1))
    cuts = np.zeros(len(states), object)
    for one, other, weight in edges:
        cuts[(states >> one ^ states >> other) & 1 == 1] += weight
    return cuts.min()


def cases(weights):
    for seed in range(GRAPHS):
        size, edges = random_edges(weights, seed)
        yield graph_of(size, edges), edges, least_cut(size, edges)


def searched(graph, seconds=600, threads=1, scheduler=None):
    """The search's best, and each bound that it reported. It has no heuristic to lean on."""
    bounds = []
    run = search.GraphSearch(
        graph, Settings(seconds), -math.inf, lambda s: bounds.append(s.best.bound)
    )
    with workers(threads, scheduler) as team:
        run.run(None, team)
    return run, bounds


@pytest.fixture
def only(monkeypatch):
    """Leave all but the last four nodes to one relaxation."""

    def use(relaxation):
        monkeypatch.setattr(subtree, "_SMALL_TABLES", 0)
        monkeypatch.setattr(subtree, "_LARGE_TABLES", 0)
        monkeypatch.setattr(subtree, "_FEW_NODES", 4)
        monkeypatch.setattr(subtree, "_MOST_ENUMERATED", 4)
        monkeypatch.setattr(subtree, "MOST_FOR_BOTH", 0)
        monkeypatch.setattr(tree, "relaxation_for", lambda graph: relaxation)

    return use


@every_weight
def test_reductions_keep_the_least_energy_and_lead_back_to_it(weights):
    for graph, edges, least in cases(weights):
        core, steps = reduced(graph, Clock(600))
        sides = eliminate(core, 2**30) if core.size else np.empty(0, bool)
        assert core.energy(sides) == cut(edges, back(steps, sides)) == least


@every_weight
def test_enumeration_and_elimination_find_the_least_cut(weights):
    for graph, edges, least in cases(weights):
        assert cut(edges, enumerate_states(graph)) == cut(edges, eliminate(graph, 2**30)) == least


@every_weight
def test_enumeration_with_all_four_groups(weights):
    size, edges = random_edges(weights, 0, size=16, density=0.6)
    assert cut(edges, enumerate_states(graph_of(size, edges))) == least_cut(size, edges)


def test_enumeration_keeps_a_best_state_that_rounding_ranks_second():
    # A heavy path parts nodes 1 and 2 from the later ones, and makes weights round down to 2**14.
    path = [(k, k + 1, -(2**71) if k == 2 else 2**71) for k in range(1, 15)]
    edges = [*path, (0, 1, 2**14 - 1), (0, 2, 2**14 - 1), (0, 3, 2**14)]
    assert cut(edges, enumerate_states(graph_of(16, edges))) == 2**14 - 2**71


def test_the_inequality_of_a_ring_is_found_just_when_it_is_violated():
    chance, verdicts = np.random.default_rng(0), set()
    for size in list(range(3, 9)) * 20:
        graph = graph_of(size, [(node, (node + 1) % size, 1) for node in range(size)])
        values = np.abs(chance.integers(2, size=size) - chance.random(size) * 2 / size)
        signs = np.array(list(itertools.product([-1, 1], repeat=size)))
        odd = signs[(signs > 0).sum(axis=1) % 2 == 1]
        violated = odd[odd @ values > (odd > 0).sum(axis=1) - 1]
        rows = Separator(graph, chance).violated(values)
        assert rows.toarray().tolist() == violated.tolist()
        assert limits(rows).tolist() == ((violated > 0).sum(axis=1) - 1).tolist()
        verdicts.add(len(violated))
    assert verdicts == {0, 1}


@every_weight
@pytest.mark.parametrize("relaxation", [CYCLES, SEMIDEFINITE])
def test_each_relaxation_proves_the_least_cut(only, relaxation, weights):
    only(relaxation)
    for graph, edges, least in cases(weights):
        run, bounds = searched(graph)
        assert cut(edges, run.best.answer) == run.best.value == max(bounds) == least


@pytest.fixture
def no_rounding(monkeypatch):
    """Let the best state come only from a leaf, so that a false bound cannot hide behind it."""
    offer = node.NodeContext.offer
    monkeypatch.setattr(
        node.NodeContext, "offer", lambda self, at, sides: len(sides) > 4 or offer(self, at, sides)
    )


def assert_dives_beat_a_near_rival(weights, relaxation, graphs=GRAPHS):
    for seed in range(graphs):
        size, edges = random_edges(weights, seed, size=12, density=1)
        graph, least, bounds = graph_of(size, edges), least_cut(size, edges), []
        root, rival = node.Node(graph, graph.trivial_bound), np.zeros(size, bool)
        dive = subtree.Dive(root, relaxation, rival, least + 1, 600, 600, seed)
        left = subtree.explore(dive, bounds.append)
        assert max(bounds) <= least == cut(edges, left.sides) == left.energy


@every_weight
@pytest.mark.parametrize("relaxation", [CYCLES, SEMIDEFINITE])
def test_no_pruning_or_fixing_loses_a_state_that_is_just_better(
    only, no_rounding, relaxation, weights
):
    only(relaxation)
    assert_dives_beat_a_near_rival(weights, relaxation)


def test_pruning_with_both_relaxations_at_the_root(only, no_rounding, monkeypatch):
    only(CYCLES)
    monkeypatch.setattr(subtree, "MOST_FOR_BOTH", 12)
    # Cycles leave such a graph open and, with no forced pairs, so does the other relaxation.
    monkeypatch.setitem(WEIGHTS, "negative", lambda chance: -chance.randint(50, 99))
    monkeypatch.setattr(semidefinite, "_NARROW", -math.inf)
    assert_dives_beat_a_near_rival("negative", CYCLES, graphs=2)


def test_a_dives_bound_covers_the_half_that_is_waiting(only, no_rounding, monkeypatch):
    only(CYCLES)
    split = subtree._split
    monkeypatch.setattr(subtree, "_split", lambda *given: split(*given)[::-1])
    assert_dives_beat_a_near_rival("near ties", CYCLES, graphs=2)


def test_linear_multipliers_of_the_wrong_sign_give_no_wrong_bound(monkeypatch):
    class TwoSided(highspy.Highs):
        def addRows(self, count, lower, upper, *entries):
            return super().addRows(count, upper - 0.5, upper, *entries)

    monkeypatch.setattr(highspy, "Highs", TwoSided)
    # At most two edges of a triangle are cut. The least cut has none, where HiGHS asks for 1.5.
    triangle = graph_of(3, [(0, 1, 1), (0, 2, 1), (1, 2, 1)])
    start = linear.LinearStart(
        np.zeros(3, bool), np.ones(3, bool), sparse.csr_array(np.ones((1, 3)))
    )
    context = node.NodeContext(Incumbent(), Clock(600), np.random.default_rng(0))
    assert linear._LinearProgram(node.Node(triangle, 0, start=start), context).solve() <= 0


@every_weight
def test_a_bound_in_rounded_shares_proves_no_more_than_the_cut(weights):
    for graph, _, least in cases(weights):
        sides = enumerate_states(graph)
        shares = graph.shares[sides[graph.first] != sides[graph.second]]
        assert graph.proved(math.fsum(shares)) <= least


class LastInFirstOut:
    """Workers that leave the oldest task running for as long as there is another."""

    count, is_alone = 3, False

    def submit(self, task, dive):
        return functools.partial(task, dive)

    def first_finished(self, running, seconds):
        last = list(running)[-1]
        return last, last()


def test_the_bound_waits_for_the_nodes_that_are_running(only, no_rounding):
    only(CYCLES)
    for seed in range(3):
        size, edges = random_edges("near ties", seed, size=12, density=1)
        run = tree.Tree(graph_of(size, edges), np.random.default_rng(seed), lambda: None)
        run.search(Clock(600), LastInFirstOut(), lambda: False)
        assert run.best.bound == run.best.value == least_cut(size, edges)


@every_weight
def test_the_plain_semidefinite_bound_holds_in_blocks_too(monkeypatch, weights):
    for seed, most_nodes in zip(range(GRAPHS), itertools.cycle([13, 7]), strict=False):
        monkeypatch.setattr(large, "_MOST_NODES", most_nodes)
        size, edges = random_edges(weights, seed, size=13, density=0.8)
        graph, chance = graph_of(size, edges), np.random.default_rng(seed)
        bounds = list(large.bounds(graph, graph.trivial_bound - 1, Clock(600), chance))
        assert max(bounds, default=-math.inf) <= least_cut(size, edges)


def test_the_plain_semidefinite_bound_of_a_complete_graph():
    # The relaxation of the largest cut of n nodes is n² / 4.
    graph = graph_of(60, [(*pair, -1) for pair in itertools.combinations(range(60), 2)])
    [bound] = large.bounds(graph, graph.trivial_bound, Clock(600), np.random.default_rng(0))
    assert bound == -900


def test_a_wrong_dual_point_gives_no_wrong_bound():
    chance = np.random.default_rng(0)
    matrix = chance.normal(size=(8, 8))
    matrix += matrix.T
    spins = np.array(list(itertools.product([-1, 1], repeat=8)))
    forms = ((spins @ matrix) * spins).sum(axis=1)
    assert certified(matrix.copy, np.full(8, 5.0), 0.0) is None
    assert certified(matrix.copy, np.full(8, np.nan), 0.1) is None
    proof = certified(matrix.copy, np.full(8, 5.0), 0.1)
    assert proof.bound <= forms.min()
    equal, apart = proof.rises(matrix)
    for one, other in itertools.combinations(range(8), 2):
        same = spins[:, one] == spins[:, other]
        assert 0 < equal[one, other] <= forms[same].min() - proof.bound
        assert 0 < apart[one, other] <= forms[~same].min() - proof.bound


@pytest.mark.parametrize("relaxation", [CYCLES, SEMIDEFINITE])
def test_threads_and_time_limits_leave_true_bounds(only, relaxation):
    size, edges = random_edges("signs", 1, size=24, density=0.7)
    graph = graph_of(size, edges)
    least = cut(edges, enumerate_states(graph))
    only(relaxation)
    for seconds in (0, 0.003, 0.03, 600):
        run, bounds = searched(graph, seconds, threads=3)
        assert max(bounds) <= least <= cut(edges, run.best.answer) == run.best.value
    assert run.best.is_proved


def test_a_full_memory_ends_the_search_with_a_true_bound(only, monkeypatch):
    size, edges = random_edges("equal", 1, size=11, density=1)
    edges = [(one, other, -1) for one, other, _ in edges]
    graph = graph_of(size, edges)
    only(CYCLES)
    monkeypatch.setattr(tree, "_MOST_BYTES", node.Node(graph, Fraction()).bytes + 1)
    run, bounds = searched(graph)
    assert not run.best.is_proved and graph.trivial_bound < max(bounds) <= least_cut(size, edges)


def test_components_add_up(only):
    parts = [random_edges(weights, 2, size=9, density=1) for weights in ("signs", "cents", "real")]
    edges = [(a + 9 * k, b + 9 * k, w) for k, (_, part) in enumerate(parts) for a, b, w in part]
    only(SEMIDEFINITE)
    run, bounds = searched(graph_of(27, edges))
    assert cut(edges, run.best.answer) == max(bounds) == sum(least_cut(*part) for part in parts)


@pytest.mark.parametrize("unit", [1, 0.01, 1e-12, 2**0.5])
def test_a_largest_cut_through_the_whole_product(unit):
    size, edges = random_edges("cents", 3, size=12, density=0.7)
    problem = quboard.MaxCut([(one, other, -unit * weight) for one, other, weight in edges])
    result = quboard.solve(problem, "exact-qubo")
    assert (result.status, result.bound) == ("solved", result.objective)
    assert cut(edges, result.solution) == least_cut(size, edges)


def test_a_dask_worker_that_dies_loses_no_subtree(only, tmp_path):
    distributed = pytest.importorskip("distributed")
    only(CYCLES)
    # Cycles alone leave a complete graph far from proved, so that it has a tree.
    graph = graph_of(11, [(*pair, -1) for pair in itertools.combinations(range(11), 2)])
    mark = tmp_path / "killed"

    class DiesOnce(distributed.WorkerPlugin):
        def transition(self, key, start, finish, **details):
            if finish == "executing" and not mark.exists():
                mark.touch()
                os.kill(os.getpid(), signal.SIGKILL)

    local = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with (
        distributed.LocalCluster(**local, dashboard_address=None) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.register_plugin(DiesOnce())
        run, _ = searched(graph, scheduler=cluster.scheduler_address)
    assert mark.exists() and run.best.bound == run.best.value == -30
