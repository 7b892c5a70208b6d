"""The annealer on models with continuous variables, against enumeration in Fractions."""

import random
from fractions import Fraction

import numpy as np
import pytest
import quboard
from enumeration import Case, random_case
from exact_support import model_of
from quboard.core.solver import Outcome, Settings
from quboard.engines.anneal import solver
from quboard.errors import InputError
from quboard.runs.mixed import search_model
from quboard.transforms.grids import on_grids

BLEND = """Minimize
 cost: 3 oats + 5 corn + 2 mill
Subject To
 protein: 3 oats + 7 corn >= 20
 weight: oats + corn = 4
 milled: corn - 10 mill <= 0
 fibre: 11 oats - 3 corn <= 9
Binary
 mill
End
"""


def searched(case, steps=None, **settings):
    settings = Settings(threads=1, **settings)
    return search_model(solver.solve, steps or {}, model_of(case), settings)


def continuous(rows, costs, upper=10):
    return Case([(0, upper)] * len(costs), rows, costs, continuous=len(costs))


def steps_of(grid):
    return grid.back(np.ones(len(grid.model.variables))).tolist()


@pytest.mark.parametrize("shape", ["mixed", "big-m"])
def test_random_models_get_a_valid_point_that_is_mostly_the_best(shape):
    best = feasible = 0
    for seed in range(12):
        case = random_case(shape, seed)
        optimum = case.optimum()
        if optimum is None:
            assert searched(case, time_limit=0.05).status == "unknown"
            continue
        target = float(optimum + abs(optimum) / 10**9)
        found = searched(case, target=target)
        assert found.status == "feasible" and found.bound is None
        assert model_of(case).admits(found.point, strictness=1e3)
        assert found.value == pytest.approx(float(case.value(found.point)))
        feasible, best = feasible + 1, best + (found.value <= target)
    assert best >= feasible - 2 > 5


@pytest.mark.parametrize("seed", range(10))
def test_the_grid_of_start_times_keeps_the_optimum(seed):
    rng = random.Random(seed)
    one, other = (Fraction(rng.randint(1, 40), 4) for _ in range(2))
    rows = [([50, 1, -1], None, 50 - one), ([-100, -2, 2], None, -2 * other)]
    costs = [rng.randint(-3, 3), rng.randint(1, 9), rng.randint(1, 9)]
    case = Case([(0, 1), (Fraction(1, 2), 30), (0, 30)], rows, costs, continuous=2)
    (grid,) = on_grids(model_of(case))
    assert grid.keeps == "optimum"
    bounds = zip(grid.model.variables.lower, grid.model.variables.upper, strict=True)
    points = np.stack(np.meshgrid(*(np.arange(low, high + 1) for low, high in bounds)), -1)
    points = points.reshape(-1, 3)
    valid = points[(points @ grid.model.matrix.T <= grid.model.upper).all(axis=1)]
    best = valid[(valid @ grid.model.objective.linear).argmin()]
    assert case.admits(grid.back(best)) and case.value(grid.back(best)) == case.optimum()
    assert (grid.forward(grid.back(best)) == best).all()


def test_each_block_of_flows_counts_in_its_own_unit():
    # Two sources supply two sinks in tens, and apart from them two pipes share 0.35.
    rows = [
        ([1, 1, 0, 0, 0, 0], None, 30),
        ([0, 0, 1, 1, 0, 0], None, 50),
        ([1, 0, 1, 0, 0, 0], 40, 40),
        ([0, 1, 0, 1, 0, 0], 20, 20),
        ([0, 0, 0, 0, 1, 1], 0.35, 0.35),
    ]
    case = continuous(rows, [1, 2, 4, 3, 1, 2], upper=100)
    every, leading = on_grids(model_of(case))
    assert steps_of(every) == [10, 10, 10, 10, 0.05, 0.05]
    assert leading.model.variables.integer.tolist() == [True, True, False, False, True, False]
    assert searched(case).point.tolist() == [30, 0, 10, 20, 0.35, 0]


@pytest.mark.parametrize(
    ("rows", "point"),
    [
        ([([1, 1, 0], 1, 1), ([0, 1, 1], 1, 1), ([1, 0, 1], 1, 1)], [1 / 2] * 3),
        ([([1, 1, 1], 1, 1), ([1, -1, 0], 0, 0), ([0, 1, -1], 0, 0)], [1 / 3] * 3),
        ([([3, 7], 1, 1), ([1, -2], 0, 0)], [2 / 13, 1 / 13]),
        ([([7, 0], 1, None), ([7, 1], None, 1), ([1, 1], None, 5)], [1 / 7, 0]),
    ],
    ids=["an odd cycle", "three in a row", "other coefficients", "two inequalities that meet"],
)
def test_the_only_point_is_found_exactly_though_no_grid_has_it(rows, point):
    case = continuous(rows, [1] * len(point))
    assert [grid.keeps for grid in on_grids(model_of(case))] == ["some", "some"]
    assert searched(case, target=sum(point) + 1e-9).point.tolist() == point


def test_flows_with_a_side_constraint_are_first_counted_in_their_own_unit():
    case = continuous([([1, 1, 1], 35, 35), ([0.3, 1.7, 0], None, 21)], [1, -1, 2], upper=30)
    coarse, fine = on_grids(model_of(case))
    assert steps_of(coarse) == [5, 5, 5] and steps_of(fine) == [0.01] * 3


def test_the_search_is_not_left_a_long_equality():
    size, seen = 150, []
    weights = list(range(1, size + 1))
    rows = [([*weights, -1], 0, 0), ([0] * (size - 1) + [900, 1], None, 5000)]
    case = Case([(0, 1)] * size + [(0, None)], rows, [-1] * size + [0], continuous=1)

    def search(model, settings):
        seen.append(model)
        return Outcome("unknown")

    search_model(search, {}, model_of(case), Settings())
    assert len(seen[0].variables) == size and (seen[0].lower < seen[0].upper).all()


def test_a_polished_point_goes_back_to_the_search():
    case, lent = continuous([([1, -1], None, -3)], [1, 1]), []

    def search(model, settings):
        late = Outcome("feasible", point=model.variables.upper, value=17.0)
        settings.report(late)
        lent.extend([settings.borrow(), settings.borrow()])
        return late

    assert search_model(search, {}, model_of(case), Settings()).value == 3
    assert lent[0].tolist() == [0, 3] and lent[1] is None


def test_a_point_on_a_rough_grid_is_reported_only_once_polished(monkeypatch):
    case, reports = continuous([([3, 7], 1, 1), ([1, -2], 0, 0)], [1, 1]), []

    def search(model, settings):
        settings.report(Outcome("feasible", point=model.variables.lower, value=0.0))
        return Outcome("unknown")

    monkeypatch.setattr("quboard.runs.mixed._POLISHING_SHARE", -1)
    found = search_model(search, {}, model_of(case), Settings(report=reports.append))
    assert not found.has_answer and not reports


@pytest.mark.parametrize("way", ["start", "borrow"])
def test_the_search_takes_a_point_that_it_is_given(way):
    rng = np.random.default_rng(1)
    matrix, planted = rng.integers(1, 10**6, (4, 60)), rng.integers(0, 2, 60)
    rows = [(row, side, side) for row, side in zip(matrix, matrix @ planted, strict=True)]
    given = {"start": planted} if way == "start" else {"borrow": lambda: planted}
    found = searched(Case([(0, 1)] * 60, rows, [1] * 60), target=60, **given)
    assert (found.point == planted).all()


def test_a_square_has_its_minimum_between_the_vertices():
    case = continuous([([1, 1], None, 5)], [-2, 1])
    case.products = {(0, 0): 3}
    assert searched(case).point == pytest.approx([1 / 3, 0], abs=1e-7)


def test_reports_are_valid_and_a_maximum_stops_at_its_target():
    case = continuous([([3, 7], None, 20), ([11, 2], None, 19)], [1, 1])
    case.maximise, reports = True, []
    found = searched(case, target=3.6056, use_all_time=True, report=reports.append)
    assert found.value == pytest.approx(256 / 71) and found.stop == "finished"
    assert reports[-1].value == found.value
    assert all(model_of(case).admits(each.point, strictness=1e3) for each in reports)


def test_only_a_qubo_needs_a_step_and_a_given_step_is_kept(tmp_path):
    (tmp_path / "blend.lp").write_text(BLEND)
    problem = quboard.read("model", tmp_path / "blend.lp")
    free = quboard.solve(problem, solver="anneal")
    assert (free.status, free.solution) == ("feasible", {"oats": 1.5, "corn": 2.5, "mill": 1})
    whole = quboard.solve(problem, solver="anneal", step=1)
    assert whole.solution == {"oats": 1, "corn": 3, "mill": 1}
    with pytest.raises(InputError, match="needs a grid"):
        quboard.formulate(problem)
