"""Large neighbourhoods, and the points that the halves of ``auto`` lend each other."""

import itertools
import threading
from dataclasses import replace

import numpy as np
import pytest
from quboard.core.clock import Clock
from quboard.core.model import Family, Model, Objective, Rows, Variables
from quboard.core.solver import Outcome, Settings
from quboard.engines import highs, registry
from quboard.problems.model import ModelProblem
from quboard.runs.combine import combined
from quboard.runs.exact import solve_exactly
from quboard.runs.execute import execute
from quboard.runs.neighbourhoods import has_neighbourhoods, search, turns
from quboard.runs.neighbourhoods.designs import designed_point
from quboard.runs.neighbourhoods.parts import part_around
from quboard.runs.neighbourhoods.rankings import Rankings
from quboard.runs.portfolio import Portfolio
from quboard.runs.run import Run
from scipy import sparse
from support import large_knapsack

WORTHS, SETUPS = np.array([9.1, 7.3, 6.2, 5.5, 8.4, 3.3]), np.array([20.5, 9.25, 7, 11, 16.75, 2])


def linear_model(upper, integer, matrix, limits, costs, maximise=False):
    names = [f"x{k}" for k in range(len(upper))]
    variables = Variables.of(names, np.zeros(len(upper)), upper, integer)
    rows = Rows(Family("row", (len(matrix),)), sparse.csr_array(matrix, dtype=float), *limits)
    return Model.of(variables, [rows], Objective.of(costs, maximise=maximise))


def production():
    """Six products of up to 4.5 units, each with a setup cost, and 12.5 units in all."""
    matrix = np.block([[np.eye(6), -4.5 * np.eye(6)], [np.ones(6), np.zeros(6)]])
    upper, limits = np.repeat([4.5, 1], 6), (-np.inf, np.append(np.zeros(6), 12.5))
    return linear_model(upper, upper == 1, matrix, limits, np.append(WORTHS, -SETUPS), True)


def best_profit():
    """For each set of products, the most valuable ones are made first."""
    profits = []
    for chosen in itertools.product([False, True], repeat=6):
        worths = np.sort(WORTHS[list(chosen)])[::-1]
        amounts = np.clip(12.5 - 4.5 * np.arange(len(worths)), 0, 4.5)
        profits.append(worths @ amounts - SETUPS[list(chosen)].sum())
    return max(profits)


def test_a_part_has_the_valid_points_that_agree_with_what_is_fixed():
    matrix = np.array([[3, -2, 5, 1], [0, 0, 1, 1], [1, 1, 0, -1]])
    limits = np.array([2, 1, -1]), np.array([11, 3, 2])
    model = linear_model(np.full(4, 2), np.ones(4, bool), matrix, limits, [1, 2, 3, 4], True)
    part = part_around(model, np.array([0, 0, 1, 1]), np.array([True, True, False, False]))
    assert part.keeps == "some" and part.forward(np.array([0, 0, 2, 1])) is None
    for pair in map(np.array, itertools.product(range(3), repeat=2)):
        activity = matrix @ [*pair, 1, 1]
        assert part.model.admits(pair) == ((limits[0] <= activity) & (activity <= limits[1])).all()
        assert part.back(pair).tolist() == [*pair, 1, 1]
        assert part.model.value(pair) == -(pair[0] + 2 * pair[1])


def test_rankings_begin_where_they_have_a_reason_to():
    # A path of ten binaries, of which only the fifth is in use.
    path = (np.eye(10) + np.eye(10, k=1))[:-1]
    model = linear_model(np.ones(10), np.ones(10, bool), path, (0, 1), np.ones(10))
    rankings, point = Rankings(model, np.random.default_rng(0)), np.eye(10)[4]
    assert rankings.by_differences(point) is rankings.by_relaxation(point) is None
    assert rankings.by_window(point) is None
    rankings.others.append(np.zeros(10))
    for ranking in (rankings.by_constraints, rankings.by_costs, rankings.by_differences):
        steps = np.diff(ranking(point))
        assert (steps[:4] < 0).all() and (steps[4:] > 0).all()
    rankings.relaxed = point + np.eye(10)[7] / 2
    assert np.mean([rankings.by_relaxation(point).argmin() == 7 for _ in range(200)]) > 0.5


@pytest.mark.parametrize("mixed", [False, True])
def test_parts_grow_until_they_reach_the_optimum_by_valid_steps(monkeypatch, mixed):
    monkeypatch.setattr(search, "_SECONDS", 600)
    problem, optimum = large_knapsack()
    model, optimum = (production(), best_profit()) if mixed else (problem.model(), optimum)
    searcher = search.NeighbourhoodSearch(model, np.zeros(len(model.variables)), 0, Clock(600))
    values = [0]
    while values[-1] < optimum - 1e-9 and searcher.tries < 300:
        if better := searcher.step():
            assert model.admits(better.point) and model.value(better.point) > values[-1]
            values.append(model.value(better.point))
    assert float(values[-1]) == pytest.approx(optimum) and len(values) > 2


def test_a_parts_point_that_breaks_the_model_is_not_taken(monkeypatch):
    def everything(part, *_):
        return Outcome("solved", point=part.variables.upper)

    monkeypatch.setattr(highs, "solve_part", everything)
    model = linear_model(np.ones(20), np.ones(20, bool), np.ones((1, 20)), (0, 0), -np.ones(20))
    searcher = search.NeighbourhoodSearch(model, np.zeros(20), 0, Clock(600))
    assert not any(searcher.step() for _ in range(5)) and not searcher.point.any()


def test_a_point_that_is_no_better_once_polished_is_no_gain(monkeypatch):
    def unmoved(polisher, point):
        return Outcome("feasible", point=np.zeros(12))

    monkeypatch.setattr(search, "_SECONDS", 600)
    monkeypatch.setattr(search.Polisher, "polished", unmoved)
    searcher = search.NeighbourhoodSearch(production(), np.zeros(12), 0, Clock(600))
    assert not any(searcher.step() for _ in range(8))


def test_highs_takes_a_point_that_is_lent_while_it_runs():
    """The point is the one solution of a market split, which HiGHS does not find by itself."""
    random = np.random.default_rng(0)
    matrix, planted = random.integers(1, 100, (7, 60)), random.integers(0, 2, 60)
    limits = matrix @ planted, matrix @ planted
    model = linear_model(np.ones(60), np.ones(60, bool), matrix, limits, np.arange(60) * 0.1, True)
    loans = iter([None, planted])
    settings = Settings(60, target=0.0, borrow=lambda: next(loans, None))
    found = solve_exactly(highs.solve, registry.find("highs").takes, model, settings)
    assert found.point.tolist() == planted.tolist()


def auto_with_fakes(exact, heuristic, **options):
    """The result for ``production`` where HiGHS and the annealer misbehave in these ways."""
    problem, runs = ModelProblem("plan", production()), []
    for name, behaviour in (("highs", exact), ("anneal", heuristic)):
        fake = replace(registry.find(name), module="fakes", backend=behaviour)
        runs.append(Run.of(problem, fake, time_limit=600, options={"threads": 2, **options}))
    return Portfolio(*runs, threading.Event()).solve("auto")


def test_the_neighbourhoods_improve_the_exact_halfs_point_where_the_annealer_sits_out():
    result = auto_with_fakes("stalls-at-zero", "refuses-a-start", target=best_profit() - 0.01)
    assert (result.solver, result.status, result.stop) == ("auto", "feasible", "target")
    assert result.objective == pytest.approx(best_profit())
    assert result.info["found_by"].startswith("highs (neighbourhood by ")
    assert result.info["heuristic_half"].startswith("anneal sat out (It takes no such model), and")
    assert result.info["exact_half"].startswith("highs stopped with 0")


def test_a_part_that_is_the_whole_model_proves_nothing():
    result = auto_with_fakes("raises", "refuses")
    assert (result.status, result.stop, result.bound) == ("feasible", "finished", None)
    assert result.objective == pytest.approx(best_profit()) and "highs failed" in result.detail


def test_a_borrowed_point_is_credited_to_its_finder():
    found = execute(Run.of(ModelProblem("plan", production()), "highs"))
    found = replace(found, status="feasible", bound=None)
    # A half's clock leaves out its start-up, so it can seem to have had the point first.
    legs = [(9.0, found), (0.0, replace(found, solver="anneal"))]
    assert combined("auto", legs, 60, borrowers=["anneal"]).info["found_by"] == "highs"


def test_the_neighbourhoods_take_turns_with_the_annealer_and_lend_it_their_points(monkeypatch):
    problem, optimum = large_knapsack()
    run = Run.of(problem, "anneal", time_limit=600, options={"target": optimum})

    def never_improves(run, engine, settings):
        settings.report(Outcome("feasible", point=np.zeros(40), value=0.0))
        while settings.pause():
            pass
        lent = settings.borrow()
        assert problem.model().value(lent) == optimum and settings.borrow() is None
        return Outcome("feasible", point=lent, value=optimum)

    monkeypatch.setattr(turns, "_LEAD_SECONDS", 0)
    monkeypatch.setattr(turns, "begin", lambda run: (None, run.settings))
    monkeypatch.setattr(turns, "solve_run", never_improves)
    found = turns.Turns(run).solve()
    assert found.value == optimum and found.info["turns"].startswith("anneal reached 0, and")


def test_the_annealer_stops_when_its_pause_says_so():
    from quboard.engines.anneal import solver

    model, answers = spin_glass(), [False, True, True]
    solver.solve(model, Settings(600, threads=1, use_all_time=True, pause=answers.pop))
    assert not answers


def spin_glass():
    costs = np.random.default_rng(0).normal(size=(60, 60))
    first, second = np.triu_indices(60, 1)
    objective = Objective.of(np.zeros(60), (first, second, costs[first, second]))
    return Model.of(Variables.binaries(Family("x", (60,))), objective=objective)


def test_a_design_comes_from_the_binaries_own_constraints_and_opens_what_it_can():
    # Two of four plants may open, and each makes at most 5 of the 9 that are wanted.
    unit = np.eye(8)
    rows = [unit[:4].sum(axis=0), unit[4:].sum(axis=0), *(unit[4:] - 5 * unit[:4])]
    limits = np.array([[-np.inf, 9, *[-np.inf] * 4], [2, 9, 0, 0, 0, 0]])
    is_plant = np.arange(8) < 4
    model = Model.of(
        Variables(Family("x", (8,)), np.zeros(8), np.where(is_plant, 1.0, np.inf), is_plant),
        [Rows(Family("row", (6,)), sparse.csr_array(rows), *limits)],
        Objective.of(np.ones(8)),
    )
    random = np.random.default_rng(0)
    points = [designed_point(model, random, Clock(60)) for _ in range(8)]
    assert all(model.admits(point) for point in points)
    assert len({tuple(point[:4]) for point in points}) > 1


def test_only_linear_models_with_constraints_have_neighbourhoods():
    assert has_neighbourhoods(ModelProblem("plan", production()))
    assert not has_neighbourhoods(ModelProblem("qubo", spin_glass()))
