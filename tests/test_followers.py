"""Variables that follow a move: which they are, and that annealing with them finds the optimum."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from quboard.core.incumbent import Incumbent
from quboard.core.kinds import Terms
from quboard.engines.anneal.constrained import portfolio
from quboard.engines.anneal.constrained.followers import find_followers
from quboard.engines.anneal.constrained.task import Task
from test_constrained_search import every_point, misses, optimum, program, random_program, values


def followers_of(model):
    return find_followers(model, np.ones(model.size, bool))


def annealed_with_followers(model, least):
    best = Incumbent(target=least)
    search = portfolio._anneal_with_followers(Task.of(model, best), np.random.default_rng(0))
    for _ in itertools.islice(search, 300):
        if best.has_reached_target:
            break
    return best.value


def routing(demands, capacity, lengths):
    """Arcs between the depot 0 and customers, and after them each customer's load."""
    customers = range(1, len(lengths))
    arcs = list(itertools.permutations(range(len(lengths)), 2))
    unit = np.eye(len(arcs) + len(customers))
    drive, load = dict(zip(arcs, unit, strict=False)), dict(enumerate(unit[len(arcs) :], 1))
    rows = [
        (sum(drive[arc] for arc in arcs if arc[end] == k), 1, 1)
        for k in customers
        for end in (0, 1)
    ]
    for i, j in itertools.permutations(customers, 2):
        rows.append((load[j] - load[i] - capacity * drive[i, j], demands[j] - capacity, math.inf))
    matrix, low, high = map(np.array, zip(*rows, strict=True))
    costs = [lengths[arc] for arc in arcs] + [0] * len(customers)
    bounds = [0] * len(arcs) + demands[1:], [1] * len(arcs) + [capacity] * len(customers)
    return program(matrix, low, high, linear=costs, lower=bounds[0], upper=bounds[1])


def shortest_routes(demands, capacity, lengths):
    best = math.inf
    for order in itertools.permutations(range(1, len(demands))):
        up_to = [0]
        for end in range(1, len(order) + 1):
            up_to.append(
                min(
                    up_to[k]
                    + sum(lengths[leg] for leg in itertools.pairwise((0, *order[k:end], 0)))
                    for k in range(end)
                    if sum(demands[each] for each in order[k:end]) <= capacity
                )
            )
        best = min(best, up_to[-1])
    return best


@pytest.mark.parametrize("binary", [True, False])
def test_some_optimum_has_each_follower_as_far_as_its_constraints_allow(binary):
    with_followers = 0
    for seed in range(400):
        model = random_program(seed, binary=binary)
        followers = followers_of(model)
        if not len(followers.variables) or optimum(model) == math.inf:
            continue
        with_followers += 1
        points = every_point(model)
        points = points[~misses(model, points).any(axis=1)]
        for variable in followers.variables:
            further = points.copy()
            further[:, variable] -= followers.pull[variable]
            is_own = followers.definitions["follower"] == variable
            is_outside = ~np.isin(further[:, variable], every_point(model)[:, variable])
            points = points[is_outside | misses(model, further)[:, is_own].any(axis=1)]
        assert values(model, points).min() == pytest.approx(optimum(model)), seed
    assert with_followers > 20


def test_loads_follow_the_routes():
    random = np.random.default_rng(0)
    demands, lengths = [0, *random.integers(10, 60, 6).tolist()], random.integers(1, 99, (7, 7))
    model = routing(demands, 100, lengths)
    assert followers_of(model).variables.tolist() == list(range(42, 48))
    least = shortest_routes(demands, 100, lengths)
    assert annealed_with_followers(model, least) == least


def test_overtime_follows_the_jobs_and_a_makespan_does_not():
    hours, machines = np.array([8, 7, 6, 5, 4, 9, 3, 6, 12, 10, 5, 5, 7, 3]), 9
    jobs = np.kron(np.eye(len(hours)), np.ones(machines))
    loads, size = np.kron(hours, np.eye(machines)), len(hours) * machines

    def with_excess(columns):
        matrix = np.block([[jobs, np.zeros((len(hours), columns.shape[1]))], [loads, -columns]])
        low, high = [1] * len(hours) + [-math.inf] * machines, [1] * len(hours) + [10] * machines
        is_excess = np.arange(matrix.shape[1]) >= size
        return program(matrix, low, high, linear=is_excess, upper=np.where(is_excess, 99, 1))

    overtime = with_excess(np.eye(machines))
    assert followers_of(overtime).variables.tolist() == list(range(size, size + machines))
    # The job of 12 hours makes 2. The rest would have to fill each machine, and 9 has no partner.
    assert annealed_with_followers(overtime, 3) == 3
    assert not len(followers_of(with_excess(np.ones((machines, 1)))).variables)


def test_followers_keep_their_rows_when_an_assignment_is_taken_out():
    # Five jobs take five places, and the lateness of each follows its place.
    unit, due = np.eye(5), np.array([0, 0, 1, 1, 4])
    one_each = np.vstack([np.kron(unit, np.ones(5)), np.kron(np.ones(5), unit)])
    matrix = np.block([[one_each, np.zeros((10, 5))], [np.kron(unit, np.arange(5)), -unit]])
    low, high, is_late = [1] * 10 + [-math.inf] * 5, [1] * 10 + [*due], np.arange(30) >= 25
    model = program(matrix, low, high, linear=is_late, upper=np.where(is_late, 9, 1))
    layout = Task.of(model, Incumbent()).with_followers.layout
    assert layout.table.shape == (5, 5)
    assert layout.followers.definitions["follower"].tolist() == list(range(25, 30))
    assert annealed_with_followers(model, 4) == 4


def test_constraints_with_nothing_but_products_have_no_followers():
    products = Terms.of([[(1, (0, 1))], []])
    model = replace(program(np.zeros((1, 2)), 6, 6, linear=[1, 1], upper=9), products=products)
    assert not len(followers_of(model).variables)
