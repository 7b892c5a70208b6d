"""The search for quadratic assignments, against enumeration and planted optima."""

import itertools
import math

import numpy as np
import pytest
from anneal_support import searched
from quboard.engines.anneal import assignment
from quboard.engines.anneal.assignment import exchanges, swaps
from quboard.engines.anneal.assignment.matrices import lay_out


def cost(flow, distance, linear, places):
    size = len(places)
    pairs = sum(
        flow[i, j] * distance[places[i], places[j]] for i in range(size) for j in range(size)
    )
    return pairs + sum(linear[i, places[i]] for i in range(size))


def optimum(flow, distance, linear):
    size = len(flow)
    places = np.array(list(itertools.permutations(range(size))), int)
    costs = np.zeros(len(places))
    for i in range(size):
        costs += linear[i, places[:, i]]
        for j in range(size):
            costs += flow[i, j] * distance[places[:, i], places[:, j]]
    return costs.min()


def minimise(flow, distance, linear=None, **options):
    problem = assignment.AssignmentCosts.of(flow, distance, linear)
    return searched(assignment.minimise, problem, seed=1, **options)


def cycle(size):
    return np.roll(np.eye(size), 1, axis=1)


@pytest.mark.parametrize("size", range(9))
@pytest.mark.parametrize("unit", [1, 0.01, math.pi, 1e6 + 1])
@pytest.mark.parametrize("symmetric", ["flow", "distance", "neither"])
def test_it_finds_the_optimum_that_enumeration_finds(size, unit, symmetric):
    random = np.random.default_rng(size)
    flow, distance, linear = random.integers(-20, 100, (3, size, size)) * unit
    if symmetric == "flow":
        flow = flow + flow.T
    if symmetric == "distance":
        distance = distance + distance.T
    best = minimise(flow, distance, linear=linear)
    assert sorted(best.point) == list(range(size))
    assert best.value == pytest.approx(cost(flow, distance, linear, best.point), rel=1e-12)
    assert best.value == pytest.approx(optimum(flow, distance, linear), rel=1e-12)


def placed(flow, distance, linear):
    matrices = lay_out(assignment.AssignmentCosts.of(flow, distance, linear))
    walker = swaps.SwapWalker.of(matrices, seed=1)
    swaps.place(matrices, walker)
    return matrices, walker


@pytest.mark.parametrize("unit", [1, math.pi])
@pytest.mark.parametrize("symmetric", ["flow", "distance", "neither"])
def test_tabu_search_makes_the_cheapest_swap_that_does_not_undo_the_last(unit, symmetric):
    flow, distance, linear = np.random.default_rng(0).integers(-99, 999, (3, 10, 10))
    flow = flow + flow.T * (symmetric == "flow")
    distance = distance + distance.T * (symmetric == "distance")
    problem = flow, distance, linear * unit
    matrices, walker = placed(*problem)
    path = [list(range(10))]
    for step in range(20):
        neighbours = [
            [j if place == i else i if place == j else place for place in path[-1]]
            for i, j in itertools.combinations(range(10), 2)
        ]
        allowed = [places for places in neighbours if places not in path[-2:]]
        path.append(min(allowed, key=lambda places: cost(*problem, places)))
        swaps.tabu_search(matrices, walker, step, step + 1, 1)
        assert walker.places.tolist() == path[-1]
    assert walker.best_places.tolist() == min(path, key=lambda places: cost(*problem, places))


def test_swaps_at_a_fixed_temperature_give_boltzmanns_distribution():
    problem, temperature, count = np.random.default_rng(0).integers(0, 10, (3, 4, 4)), 30.0, 5000
    matrices, walker = placed(*problem)
    seen = dict.fromkeys(itertools.permutations(range(4)), 0)
    for _ in range(count):
        swaps.anneal(matrices, walker, np.full(20, temperature))
        seen[tuple(walker.places)] += 1
    expected = np.exp([-cost(*problem, places) / temperature for places in seen])
    expected *= count / expected.sum()
    # Chi-squared with 23 degrees of freedom is below 58 in 9,999 of 10,000 cases.
    assert ((list(seen.values()) - expected) ** 2 / expected).sum() < 58


def test_a_difference_of_one_among_billions_is_seen():
    flow, distance = np.random.default_rng(0).integers(0, 3, (2, 8, 8))
    distance = distance + 4e9
    assert minimise(flow, distance).value == optimum(flow, distance, np.zeros((8, 8)))


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("shape", ["cycle", "both ways", "path", "transposed"])
def test_tours_are_recognised_and_solved(shape, symmetric):
    random = np.random.default_rng(3)
    links, lengths, linear = cycle(8), random.random((8, 8)), np.zeros((8, 8))
    if symmetric:
        lengths = lengths + lengths.T
    if shape == "both ways":
        links = 2 * links + links.T
    if shape == "path":
        links[-1] = 0
        linear[[0, -1]] = random.random((2, 8))
    shuffle = random.permutation(8)
    links, linear = links[shuffle][:, shuffle], linear[shuffle]
    flow, distance = (lengths, links) if shape == "transposed" else (links, lengths)
    best = minimise(flow, distance, linear=linear)
    assert "or-opt" in best.method
    assert best.value == pytest.approx(cost(flow, distance, linear, best.point))
    assert best.value == pytest.approx(optimum(flow, distance, linear))


@pytest.mark.parametrize("symmetric", [True, False])
def test_a_descent_leaves_no_exchange_that_shortens_the_tour(symmetric):
    for seed in range(30):
        lengths = np.random.default_rng(seed).random((11, 11))
        lengths = lengths + lengths.T * symmetric
        cities, tour, start = exchanges.Cities.of(lengths), list(range(11)), None
        while tour != start:
            walker = exchanges.TourWalker.of(np.array(start := tour), seed=1)
            exchanges.iterate(cities, walker, 1, 0.0)
            tour = walker.best.tolist()
        cuts = list(itertools.combinations(range(11), 3))
        others = [tour[:i] + tour[j:k] + tour[i:j] + tour[k:] for i, j, k in cuts]
        if symmetric:
            others += [tour[:i] + tour[i:k][::-1] + tour[k:] for i, _, k in cuts]
        own, *rivals = lengths[np.roll([tour, *others], 1, axis=1), [tour, *others]].sum(axis=1)
        assert own <= min(rivals) + 1e-9, seed


def test_a_tour_with_costs_at_inner_stops_is_left_to_swaps():
    lengths, linear = np.random.default_rng(4).random((2, 8, 8))
    best = minimise(cycle(8), lengths, linear=linear)
    assert "or-opt" not in best.method
    assert best.value == pytest.approx(optimum(cycle(8), lengths, linear))


def test_a_tour_of_a_grid_takes_only_unit_steps():
    cities = np.random.default_rng(5).permutation(list(itertools.product(range(16), repeat=2)))
    lengths = np.linalg.norm(cities[:, None] - cities, axis=2)
    assert minimise(cycle(256), lengths, target=256).value == 256


def test_a_planted_assignment_is_found_and_ends_a_patient_search():
    # By the rearrangement inequality nothing beats the largest flow on the shortest distance.
    random = np.random.default_rng(6)
    points, planted = random.integers(0, 30, (40, 2)), random.permutation(40)
    distance = np.abs(points[:, None] - points).sum(axis=2)
    flow = 60 - distance[planted][:, planted]
    best = minimise(flow, distance, patient=True, threads=2)
    assert best.value == cost(flow, distance, np.zeros((40, 40)), planted)


def test_improvements_come_in_order():
    flow, distance = np.random.default_rng(7).integers(0, 100, (2, 14, 14))
    reports = []

    def note(places, value):
        assert value == cost(flow, distance, np.zeros((14, 14)), places)
        reports.append(value)

    best = minimise(flow, distance, threads=2, on_improvement=note)
    assert reports == sorted(set(reports), reverse=True)
    assert reports[-1] == best.value


def test_a_past_deadline_or_a_target_ends_it_with_a_permutation():
    flow, distance = np.random.default_rng(8).integers(0, 100, (2, 300, 300))
    for ending in ({"deadline": 0.0}, {"target": 1e12}):
        best = minimise(flow, distance, patient=True, threads=2, **ending)
        assert sorted(best.point) == list(range(300))
