"""Each search of a constrained program alone, so that no other can find the answer for it."""

import itertools
import math

import numpy as np
import pytest
from quboard.core.incumbent import Incumbent
from quboard.engines.anneal.constrained import annealing, moves, portfolio
from quboard.engines.anneal.constrained.landscape import structured_landscape
from quboard.engines.anneal.constrained.program import Program
from quboard.engines.anneal.constrained.rerouting import reroute
from quboard.engines.anneal.constrained.routes import routing_of
from quboard.engines.anneal.constrained.task import Task
from test_constrained_search import misses, program, random_program, values
from test_followers import routing
from test_search_of_products import model_of, random_case, total


def annealed(landscape, **changes):
    walker = landscape.origin.copy()
    landscape.restart(walker, seed=1)
    assert annealing.anneal(landscape.layout, walker, landscape.schedule._replace(**changes), 10**9)
    return walker


@pytest.mark.parametrize("binary", [True, False])
def test_a_walker_knows_its_value_and_its_misses_after_chains(binary):
    for seed in range(60):
        model = random_program(seed, binary=binary)
        if model.size:
            walker = annealed(structured_landscape(model, None), sweeps=30, hot=9.0, cold=9.0)
            status, [missed] = walker.status[0], misses(model, [walker.point])
            assert status["objective"] == pytest.approx(values(model, [walker.point])[0]), seed
            assert walker.rows["miss"].tolist() == missed.tolist(), seed
            assert sorted(walker.broken[: status["broken"]]) == np.flatnonzero(missed).tolist()


def test_a_walker_knows_its_polynomials_wherever_it_goes():
    for seed in range(30):
        ranges, rows, costs = random_case(seed)
        model, unit = Program.of(model_of(ranges, rows, costs))
        landscape, random = structured_landscape(model, None), np.random.default_rng(seed)
        walker = landscape.origin.copy()
        rows = [terms for terms, _, _ in rows]
        for point in random.integers(*np.array(ranges).T, (5, len(ranges)), endpoint=True):
            moves.go_to(landscape.layout, walker, point.astype(float))
            assert walker.status[0]["objective"] * unit == pytest.approx(total(costs, point)), seed
            assert walker.rows["activity"].tolist() == [total(row, point) for row in rows], seed


def test_chains_trade_items_where_no_single_change_is_accepted():
    costs = np.random.default_rng(0).permutation(40) + 1
    landscape = structured_landscape(program([[1] * 40], 10, 10, linear=costs), None)
    landscape.origin.rows["slope"] = 1e6
    walker = annealed(landscape, sweeps=300, adaptation=0.0, hot=0.01, cold=0.01)
    assert walker.best.tolist() == (costs <= 10).tolist()


@pytest.mark.parametrize("sign", [1, -1])
def test_followers_go_to_the_nearest_whole_number_that_keeps_their_constraints(sign):
    # Each of eight orders, if it is taken, needs whole crates of seven. A crate costs 1.
    amounts, is_crate = np.arange(50, 58), np.arange(16) >= 8
    model = program(
        np.hstack([np.diag(amounts), -7 * sign * np.eye(8)]),
        -math.inf,
        0,
        linear=np.where(is_crate, sign, -99),
        lower=np.where(is_crate, -99, 0),
        upper=np.where(is_crate, 99, 1),
    )
    walker = annealed(Task.of(model, Incumbent()).with_followers, sweeps=5, hot=0.01, cold=0.01)
    assert walker.point.tolist() == [1] * 8 + [sign * math.ceil(each / 7) for each in amounts]


def planted_formula(size, count):
    """Clauses of three literals, which a hidden point and its complement both satisfy."""
    random = np.random.default_rng(0)
    hidden, matrix = random.choice([-1, 1], size), np.zeros((count, size))
    for clause in matrix:
        variables = random.choice(size, 3, replace=False)
        clause[variables] = hidden[variables] * [1, -1, random.choice([-1, 1])]
    return program(matrix, 1 - (matrix < 0).sum(axis=1), math.inf)


def test_constraint_weighting_satisfies_a_formula():
    model, best = planted_formula(300, 1290), Incumbent()
    search = portfolio._weight_constraints(Task.of(model, best), np.random.default_rng(0))
    assert any(best.answer for _ in itertools.islice(search, 10))
    assert not misses(model, [best.answer.point]).any()


def test_only_constraints_that_stay_broken_gain_weight():
    # No point keeps all three rows of the odd ring, and every point keeps the last.
    model = program([[1, 1, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1]], [1, 1, 1, 0], [1, 1, 1, 3])
    task = Task.of(model, Incumbent())
    tabu = portfolio.ConstraintWeighting(task.without_swaps, task, np.random.default_rng(0))
    next(tabu.walk(None, 10**5))
    *ring, kept = tabu.walker.rows["slope"]
    assert min(ring) > kept == 1


def test_customers_are_put_where_a_vehicle_has_room():
    # Each vehicle takes two, and eight do only if all are full. A round of two is 5 long.
    lengths = np.ones((17, 17))
    lengths[0] = lengths[:, 0] = 2
    model, best = routing([0, *range(42, 50), *range(51, 59)], 100, lengths), Incumbent()
    search = reroute(routing_of(model), Task.of(model, best), np.random.default_rng(0))
    assert any(best.value == 8 * 5 for _ in itertools.islice(search, 100))
