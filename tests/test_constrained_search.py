"""The annealer for constrained programs, against enumeration and answers that check themselves."""

import itertools
import math
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from anneal_support import searched
from quboard.core.incumbent import Incumbent
from quboard.engines.anneal import constrained
from quboard.engines.anneal.constrained import diving, packing, search
from quboard.engines.anneal.constrained.diver import diver_for
from quboard.engines.anneal.constrained.reduction import presolve, reductions
from quboard.engines.anneal.constrained.task import Task
from scipy import optimize, sparse

# Arto Inkala's puzzle of 2012, in which propagation alone fills no cell.
HARD_SUDOKU = "8..........36......7..9.2...5...7.......457.....1...3...1....68..85...1..9....4.."


def program(matrix, low, high, *, linear=None, quadratic=None, lower=0, upper=1):
    matrix = sparse.csr_array(matrix, dtype=float)
    rows, size = matrix.shape
    return constrained.Program(
        lower=np.full(size, lower, float),
        upper=np.full(size, upper, float),
        linear=np.zeros(size) if linear is None else np.array(linear, float),
        quadratic=sparse.csr_array((size, size) if quadratic is None else quadratic, dtype=float),
        matrix=matrix,
        row_lower=np.full(rows, low, float),
        row_upper=np.full(rows, high, float),
    )


def minimise(model, **options):
    return searched(constrained.minimise, model, seed=1, **options)


def sample(model, prices, **options):
    defaults = {"reads": 20, "sweeps": None, "seed": 1, "threads": 1, "structured": True}
    prices = np.full(model.matrix.shape[0], prices, float)
    return constrained.sample(model, prices, **(defaults | options))


def values(model, points):
    points = np.array(points, float)
    return points @ model.linear + ((points @ model.quadratic) * points).sum(axis=1)


def misses(model, points):
    activity = np.array(points, float) @ model.matrix.T
    return np.maximum(model.row_lower - activity, activity - model.row_upper).clip(min=0)


def energies(model, prices, points):
    missed = misses(model, points)
    units = np.where(model.row_lower == model.row_upper, missed**2, missed * (missed + 1) / 2)
    return values(model, points) + (units * prices).sum(axis=1)


def every_point(model):
    ranges = [np.arange(low, high + 1) for low, high in zip(model.lower, model.upper, strict=True)]
    return np.array(list(itertools.product(*ranges)))


def optimum(model):
    points = every_point(model)
    return values(model, points[~misses(model, points).any(axis=1)]).min(initial=math.inf)


def assert_valid(model, best):
    assert not misses(model, [best.point]).any()
    assert np.array_equal(best.point, np.rint(best.point).clip(model.lower, model.upper))
    assert best.value == pytest.approx(values(model, [best.point])[0], rel=1e-12, abs=1e-12)


def dived(model, seed=0):
    """The value of the diver's last point, once it has found that none is better."""
    diver, least = diver_for(model, np.random.default_rng(seed)), math.inf
    while (outcome := diving.dive(diver, 10**10)) != diving.EXHAUSTED:
        assert outcome != diving.PAUSED
        if outcome == diving.FULL:
            diver.forget()
            continue
        assert not misses(model, [diver.point()]).any()
        assert model.linear @ diver.point() < least
        least = model.linear @ diver.point()
        diver.beat(diver.point())
    return least


def random_program(seed, *, binary):
    random = np.random.default_rng(seed)
    size, rows = seed % (13 if binary else 7), random.integers(5)
    lower = np.zeros(size) if binary else random.integers(-3, 3, size)
    upper = lower + (1 if binary else random.integers(1, 5, size))
    largest = random.choice([2, 2, 10, 10**7])
    matrix = random.integers(-largest // 2, largest, (rows, size))
    matrix *= random.random((rows, size)) < 0.7
    activity = matrix @ random.integers(lower, upper + 1) + (random.random(rows) < 0.1)
    below, above = random.choice([0, 0, largest, math.inf], (2, rows))
    products = np.triu(random.normal(size=(size, size))) * random.integers(2)
    return program(
        matrix,
        activity - below,
        activity + above,
        linear=random.integers(-999, 999, size) / 100,
        quadratic=products,
        lower=lower,
        upper=upper,
    )


def counting_rows(labels):
    """A row for each distinct label, which counts the variables that bear it."""
    _, row = np.unique(labels, return_inverse=True)
    return sparse.csr_array((np.ones(row.size), (row.ravel(), np.arange(row.size))))


def queens(size, blocked=0.0):
    row, column = np.nonzero(np.random.default_rng(0).random((size, size)) >= blocked)
    families = [counting_rows(labels) for labels in (row, column, row + column, row - column)]
    matrix = sparse.vstack(families)
    return program(matrix, np.arange(matrix.shape[0]) < 2 * size, 1)


def magic(size):
    row, column, number = np.indices((size, size, size * size))
    cells, numbers = counting_rows(row * size + column), counting_rows(number)
    diagonals = sparse.csr_array([(row == column).ravel(), (row + column == size - 1).ravel()])
    lines = sparse.vstack([counting_rows(row), counting_rows(column), diagonals])
    matrix = sparse.vstack([cells, numbers, lines.multiply(number.ravel() + 1)])
    sides = [1] * 2 * size**2 + [size * (size**2 + 1) // 2] * (2 * size + 2)
    return program(matrix, sides, sides)


def set_cover(sets, elements):
    random = np.random.default_rng(0)
    places = np.repeat(np.arange(elements), 10), random.integers(sets, size=10 * elements)
    matrix = sparse.csr_array((np.ones(10 * elements), places), (elements, sets)) > 0
    return program(matrix, 1, math.inf, linear=random.integers(1, 100, sets))


def assignment_model(products, facilities, locations, linear=None):
    facility, location = np.indices((facilities, locations))
    matrix = sparse.vstack([counting_rows(facility), counting_rows(location)])
    low = [1] * facilities + [int(facilities == locations)] * locations
    quadratic = np.triu(products) + np.tril(products, -1).T
    return program(matrix, low, 1, linear=linear, quadratic=quadratic)


def best_assignment(model, facilities, locations):
    places = np.array(list(itertools.permutations(range(locations), facilities)))
    points = np.eye(locations)[places].reshape(len(places), -1)
    return values(model, points[~misses(model, points).any(axis=1)]).min()


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("enumerates", [True, False])
def test_it_finds_the_optimum_that_enumeration_finds(binary, enumerates, monkeypatch):
    if not enumerates:
        monkeypatch.setattr(search, "_ENUMERATED_BITS", 0)
    for seed in range(120):
        model = random_program(seed, binary=binary)
        best = minimise(model)
        assert best.value == pytest.approx(optimum(model), abs=1e-9), seed
        if best.point is not None:
            assert_valid(model, best)


@pytest.mark.parametrize("binary", [True, False])
def test_presolve_keeps_exactly_the_feasible_points_and_their_values(binary):
    for seed in range(250):
        model = random_program(seed, binary=binary)
        points = every_point(model)
        feasible = set(map(tuple, points[~misses(model, points).any(axis=1)]))
        reduction = presolve(model)
        if reduction is None:
            assert not feasible, seed
            continue
        points = every_point(reduction.model)
        points = points[~misses(reduction.model, points).any(axis=1)]
        restored = [reduction.back(point) for point in points]
        assert set(map(tuple, restored)) == feasible, seed
        if feasible:
            assert np.ptp(values(model, restored) - values(reduction.model, points)) < 1e-9


@pytest.mark.parametrize("binary", [True, False])
def test_diving_ends_just_when_it_has_the_optimum(binary):
    for seed in range(300):
        model = random_program(seed, binary=binary)
        model = replace(model, linear=np.rint(100 * model.linear), quadratic=0 * model.quadratic)
        model.quadratic.eliminate_zeros()
        assert dived(model, seed) == optimum(model), seed


def test_learnt_clauses_shorten_the_proof_that_seven_pigeons_need_seven_holes():
    matrix = sparse.vstack([counting_rows(labels) for labels in np.indices((7, 6))])
    diver = diver_for(program(matrix, [1] * 7 + [0] * 6, 1), np.random.default_rng(0))
    assert diving.dive(diver, 10**9) == diving.EXHAUSTED
    # Where the clauses force nothing, it takes about 9,000.
    assert diver.status["conflicts"][0] < 3000


def test_diving_learns_enough_to_solve_a_job_shop(monkeypatch):
    # Two machines in a row, on which Johnson's rule gives the best order.
    times = np.random.default_rng(1).integers(1, 30, (7, 2))
    jobs, horizon = len(times), times.sum()
    pairs = list(itertools.product(itertools.combinations(range(jobs), 2), range(2)))
    unit = np.eye(2 * jobs + 1 + len(pairs))
    starts, end, orders = unit[: 2 * jobs].reshape(jobs, 2, -1), unit[2 * jobs], unit[-len(pairs) :]
    rows = [(starts[j, 1] - starts[j, 0], times[j, 0]) for j in range(jobs)]
    rows += [(end - starts[j, 1], times[j, 1]) for j in range(jobs)]
    for ((i, j), m), order in zip(pairs, orders, strict=True):
        rows.append((starts[j, m] - starts[i, m] + horizon * order, times[i, m]))
        rows.append((starts[i, m] - starts[j, m] - horizon * order, times[j, m] - horizon))
    matrix, least = zip(*rows, strict=True)
    upper = np.where(orders.any(axis=0), 1, horizon)
    first = second = 0
    for a, b in sorted(times.tolist(), key=lambda t: (0, t[0]) if t[0] < t[1] else (1, -t[1])):
        first += a
        second = max(first, second) + b
    # So few clauses fit that most have to be forgotten.
    monkeypatch.setattr("quboard.engines.anneal.constrained.diver._CLAUSES", 200)
    assert dived(program(np.array(matrix), least, math.inf, linear=end, upper=upper)) == second


@pytest.mark.parametrize("cover", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_packing_reaches_the_heaviest_independent_set(cover, weighted):
    random = np.random.default_rng(7)
    graph = nx.gnp_random_graph(70, 0.4, seed=1)
    weights = random.integers(1, 1000, 70) if weighted else np.ones(70, int)
    strangers = nx.complement(graph)
    nx.set_node_attributes(strangers, dict(enumerate(weights.tolist())), "weight")
    _, heaviest = nx.max_weight_clique(strangers)
    edges = nx.incidence_matrix(graph).T
    if cover:
        model, least = program(edges, 1, math.inf, linear=weights), weights.sum() - heaviest
    else:
        model, least = program(edges, -math.inf, 1, linear=-weights), -heaviest
    best = minimise(model, target=least)
    assert_valid(model, best)
    assert (best.value, best.method) == (least, "annealing of a packing")


def test_a_capacity_of_two_is_no_packing():
    assert packing.conflicts_of(program([[1, 1, 1]], -math.inf, 1, linear=[-1] * 3))
    assert not packing.conflicts_of(program([[1, 1, 1]], -math.inf, 2, linear=[-1] * 3))
    assert not packing.conflicts_of(program([[1, 1, 1]], 1, 1, linear=[-1] * 3))
    assert not packing.conflicts_of(program([[1, 1, 1]], -math.inf, 1, linear=[-1, -1, 1]))


def test_short_equalities_leave_only_the_variables_that_are_free():
    # Each of three sums is copied along a chain, and the last copies have a capacity and profits.
    unit = np.eye(18)
    parts, chains = unit[:6].reshape(3, 2, -1), unit[6:].reshape(3, 4, -1)
    rows = [*(chains[:, 0] - parts.sum(axis=1)), *np.diff(chains, axis=1).reshape(9, -1)]
    weights, profits = np.array([7, 11, 13]), np.array([8, 13, 15])
    low, high = [0] * 12 + [-math.inf], [0] * 12 + [100]
    matrix, costs = np.array([*rows, weights @ chains[:, 3]]), -profits @ chains[:, 3]
    model = program(matrix, low, high, linear=costs, upper=[3] * 6 + [5] * 12)
    assert reductions(model)[-1].model.size == 6
    counts = np.array(list(itertools.product(range(6), repeat=3)))
    best = minimise(model)
    assert_valid(model, best)
    assert -best.value == (counts[counts @ weights <= 100] @ profits).max()


def test_a_knapsack_in_cents_matches_dynamic_programming():
    random = np.random.default_rng(5)
    cents, profits = random.integers(10_000, 10_000_000, 150), random.integers(1, 500, 150)
    lightest = np.append(0, np.full(profits.sum(), math.inf))
    for weight, profit in zip(cents, profits, strict=True):
        lightest[profit:] = np.minimum(lightest[profit:], lightest[:-profit] + weight)
    most = np.flatnonzero(lightest <= cents.sum() // 3).max()
    model = program([cents], -math.inf, cents.sum() // 3, linear=-profits)
    assert minimise(model, target=-most).value == -most


def test_a_large_linear_assignment_is_solved_on_the_relaxations_core():
    costs = np.random.default_rng(6).random((80, 80))
    matrix = sparse.vstack([counting_rows(labels) for labels in np.indices((80, 80))])
    least = costs[optimize.linear_sum_assignment(costs)].sum()
    best = minimise(program(matrix, 1, 1, linear=costs.ravel()), target=least + 1e-9)
    assert best.value == pytest.approx(least)
    assert "relaxation" in best.method


def test_an_infeasible_program_gives_no_point_and_no_report():
    odd_cycle = program(np.eye(15) + np.roll(np.eye(15), 1, axis=1), 1, 1)
    best = minimise(odd_cycle, on_improvement=lambda point, value: pytest.fail("reported"))
    assert best.point is None
    assert best.value == math.inf


def test_integers_cross_wide_bounds():
    # (x - 123456)² + (y + 7000)² with x + y >= 116466 is least 5 further along each axis.
    model = program(
        [[1, 1]],
        116466,
        math.inf,
        linear=[-246912, 14000],
        quadratic=np.eye(2),
        lower=-1e9,
        upper=1e9,
    )
    assert minimise(model).point.tolist() == [123461, -6995]


def test_loads_that_equalities_define_are_balanced():
    hours = np.array([8, 7, 6, 5, 4, 9, 3, 6, 12])
    job, _ = np.indices((9, 3))
    loads = sparse.kron(hours[None], sparse.eye_array(3))
    matrix = sparse.block_array([[counting_rows(job), None], [loads, -sparse.eye_array(3)]])
    sides = [1] * 9 + [0] * 3
    squares = np.diag([0] * 27 + [1] * 3)
    model = program(matrix, sides, sides, quadratic=squares, upper=[1] * 27 + [1e9] * 3)
    best = minimise(model)
    assert_valid(model, best)
    assert best.point[27:].tolist() == [20, 20, 20]


def test_big_m_constraints_open_what_is_used():
    # Two depots, of which the second costs more to open but cheaper for 5,000 units.
    matrix = [[1, 1, 0, 0], [1, 0, -1e6, 0], [0, 1, 0, -1e6]]
    low, high = [5000, -math.inf, -math.inf], [5000, 0, 0]
    model = program(matrix, low, high, linear=[3, 2, 100, 4000], upper=[1e9, 1e9, 1, 1])
    assert minimise(model).point.tolist() == [0, 5000, 0, 1]


@pytest.mark.parametrize("clues", ["", HARD_SUDOKU])
def test_a_sudoku_is_solved(clues):
    row, column, digit = np.indices((9, 9, 9))
    box = row // 3 * 3 + column // 3
    pairs = (row, column), (row, digit), (column, digit), (box, digit)
    given = np.zeros(729)
    given[[9 * cell + int(clue) - 1 for cell, clue in enumerate(clues) if clue != "."]] = 1
    matrix = sparse.vstack([counting_rows(9 * one + other) for one, other in pairs])
    model = program(matrix, 1, 1, lower=given)
    assert_valid(model, minimise(model))


@pytest.mark.parametrize("blocked", [0, 0.3])
def test_with_no_objective_the_first_feasible_point_ends_a_patient_search(blocked):
    model = queens(60, blocked)
    assert_valid(model, minimise(model, patient=True, threads=2))


@pytest.mark.parametrize(("facilities", "locations"), [(7, 7), (5, 7)])
@pytest.mark.parametrize("unit", [1, math.pi])
def test_flow_times_distance_goes_to_the_assignment_search(facilities, locations, unit):
    random = np.random.default_rng(2)
    flow = random.integers(0, 9, (facilities, facilities)) * unit
    distance = random.integers(0, 9, (locations, locations))
    linear = random.integers(0, 30, facilities * locations)
    model = assignment_model(np.kron(flow, distance), facilities, locations, linear)
    best = minimise(model)
    assert "memetic" in best.method
    assert_valid(model, best)
    assert best.value == pytest.approx(best_assignment(model, facilities, locations))


@pytest.mark.parametrize("symmetric", [True, False])
def test_a_tour_with_its_first_city_fixed_is_searched_as_a_tour(symmetric):
    lengths = np.random.default_rng(3).random((9, 9))
    if symmetric:
        lengths = lengths + lengths.T
    model = assignment_model(np.kron(np.roll(np.eye(9), 1, axis=1), lengths), 9, 9)
    matrix = sparse.vstack([model.matrix, sparse.eye_array(1, 81)])
    model = program(matrix, 1, 1, quadratic=model.quadratic)
    reduction = presolve(model)
    best = minimise(reduction.model)
    trips = ((0, *rest, 0) for rest in itertools.permutations(range(1, 9)))
    shortest = min(sum(lengths[leg] for leg in itertools.pairwise(trip)) for trip in trips)
    assert "or-opt" in best.method
    assert model.value(reduction.back(best.point)) == pytest.approx(shortest)


def test_other_products_on_an_assignment_are_annealed():
    model = assignment_model(np.random.default_rng(4).normal(size=(49, 49)), 7, 7)
    best = minimise(model)
    assert "memetic" not in best.method
    assert best.value == pytest.approx(best_assignment(model, 7, 7))


def test_a_task_refuses_a_point_that_breaks_its_program():
    # The search of routes relies on this for the constraints that it does not know.
    task = Task.of(program([[1, 1]], 0, 1, linear=[-1, -2]), Incumbent())
    for point in ([1, 0], [1, 1], [-1, 2]):
        task.offer(np.array(point, float), "a guess")
    assert task.best_point().tolist() == [1, 0]


def test_only_feasible_improvements_are_reported():
    model, reports = set_cover(300, 600), []

    def note(point, value):
        assert not misses(model, [point]).any()
        assert value == point @ model.linear
        reports.append(value)

    best = minimise(model, threads=2, on_improvement=note)
    assert reports == sorted(set(reports), reverse=True)
    assert reports[-1] == best.value < model.linear.sum()
    assert minimise(model, patient=True, target=1.2 * best.value).value <= 1.2 * best.value


@pytest.mark.parametrize("structured", [True, False])
def test_reads_reach_the_lowest_energy(structured):
    for seed in range(40):
        model = random_program(seed, binary=True)
        safe = 1 + np.abs(model.linear).sum() + np.abs(model.quadratic).sum()
        price = safe if structured else 0.5
        if structured or abs(model.matrix.data).max(initial=0) <= 10:
            states = sample(model, price, structured=structured)
            assert states.dtype == np.int8
            assert states.shape == (20, len(model.lower))
            lowest = energies(model, price, every_point(model)).min()
            assert energies(model, price, states).min() == pytest.approx(lowest), seed


def test_a_weight_that_is_too_small_shows_in_plain_reads():
    model = program([[1, 1, 1]], 1, 1, linear=[-5, -5, -5])
    assert sample(model, 1.0, structured=False).sum(axis=1).tolist() == [3] * 20
    assert sample(model, 6.0, structured=False).sum(axis=1).tolist() == [1] * 20


@pytest.mark.parametrize("model", [queens(100), queens(30, 0.3), magic(7), set_cover(500, 1000)])
def test_structured_reads_are_valid_and_differ(model):
    states = sample(model, 100.0, reads=6, threads=2)
    assert not misses(model, states).any()
    assert len(np.unique(states, axis=0)) > 1


def test_reads_are_valid_at_the_least_prices_that_are_safe():
    model = set_cover(1000, 2000)
    cheapest = np.where(model.matrix.toarray(), model.linear, math.inf).min(axis=1)
    assert not misses(model, sample(model, cheapest + 0.01, sweeps=30)).any()


@pytest.mark.parametrize("structured", [True, False])
@pytest.mark.parametrize("model", [queens(12), set_cover(100, 200)])
def test_a_read_depends_only_on_the_seed_and_its_number(model, structured):
    options = {"structured": structured, "sweeps": 20}
    whole = sample(model, 100.0, reads=9, **options)
    assert np.array_equal(whole, sample(model, 100.0, reads=9, threads=3, **options))
    assert np.array_equal(whole[4:], sample(model, 100.0, reads=5, first_read=4, **options))
    assert not np.array_equal(whole, sample(model, 100.0, reads=9, seed=2, **options))


def test_a_past_deadline_gives_the_best_state_so_far():
    assert sample(set_cover(100, 200), 100.0, sweeps=10**9, deadline=0.0, threads=2).shape == (
        1,
        100,
    )
