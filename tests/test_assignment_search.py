"""The search for quadratic assignments, against enumeration and planted optima."""

import itertools
import math

import numpy as np
import pytest
from anneal_support import searched
from quboard.engines.anneal import assignment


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
