"""Routing as people write it with arcs and loads, against every order of the customers."""

import itertools
import math

import numpy as np
import pyomo.environ as pyo
import pytest
from quboard.core.solver import Settings
from quboard.engines.anneal import model_search
from quboard.problems.registry import as_problem
from quboard.runs.mixed import search_model

STOPS = range(7)
CUSTOMERS, ARCS = STOPS[1:], list(itertools.permutations(STOPS, 2))
_random = np.random.default_rng(4)
LENGTHS = _random.integers(10, 99, (7, 7)).tolist()
DEMANDS = [0, *_random.integers(20, 60, 6).tolist()]
OPENS = [0, *_random.integers(0, 120, 6).tolist()]
# Each of these rules out routes that are shorter than the best.
WINDOW, DAY = 90, 200


def routing(*, capacity, fleet, windows, conserved):
    model = pyo.ConcreteModel()
    drive = model.drive = pyo.Var(ARCS, domain=pyo.Binary)
    load = model.load_at = pyo.Var(CUSTOMERS, bounds=lambda _, k: (DEMANDS[k], capacity))
    model.cost = pyo.Objective(expr=sum(LENGTHS[i][j] * drive[i, j] for i, j in ARCS))
    rules = model.rules = pyo.ConstraintList()
    leaves, enters = ([sum(drive[a] for a in ARCS if a[end] == k) for k in STOPS] for end in (0, 1))
    for k in CUSTOMERS:
        rules.add(leaves[k] == 1)
        rules.add(enters[k] == (leaves[k] if conserved else 1))
    rules.add((fleet[0], leaves[0], fleet[1]))
    for i, j in itertools.permutations(CUSTOMERS, 2):
        rules.add(load[j] >= load[i] + DEMANDS[j] - capacity * (1 - drive[i, j]))
    if windows:
        time = model.time = pyo.Var(CUSTOMERS, bounds=lambda _, k: (OPENS[k], OPENS[k] + WINDOW))
        model.out, model.home = pyo.Var(bounds=(0, DAY)), pyo.Var(bounds=(0, DAY))
        for i, j in ARCS:
            before, after = time[i] if i else model.out, time[j] if j else model.home
            rules.add(after >= before + LENGTHS[i][j] - 1000 * (1 - drive[i, j]))
    return as_problem(model).model()


def shortest(*, capacity, fleet, windows, conserved):
    def length(route):
        time, legs = 0, list(itertools.pairwise((0, *route, 0)))
        for i, j in legs if windows else ():
            time = max(time + LENGTHS[i][j], OPENS[j])
            if time > (OPENS[j] + WINDOW if j else DAY):
                return math.inf
        is_light = sum(DEMANDS[k] for k in route) <= capacity
        return sum(LENGTHS[i][j] for i, j in legs) if is_light else math.inf

    return min(
        sum(length(order[a:b]) for a, b in itertools.pairwise((0, *cuts, len(order))))
        for order in itertools.permutations(CUSTOMERS)
        for routes in range(fleet[0], fleet[1] + 1)
        for cuts in itertools.combinations(range(1, len(order)), routes - 1)
    )


@pytest.mark.parametrize(
    "kind",
    [
        {"capacity": 999, "fleet": (1, 1), "windows": False, "conserved": False},
        {"capacity": 130, "fleet": (1, 3), "windows": False, "conserved": True},
        {"capacity": 130, "fleet": (4, 4), "windows": False, "conserved": False},
        {"capacity": 130, "fleet": (1, 4), "windows": True, "conserved": True},
    ],
)
def test_routes_are_searched_as_routes(kind):
    model, least = routing(**kind), shortest(**kind)
    found = search_model(model_search.solve, {}, model, Settings(threads=1, target=least))
    assert model.admits(found.point)
    assert (found.value, found.info["found_by"]) == (least, "ruin and recreation of routes")
