"""What does not count as a proof, and the guards that keep a valid point from being lost."""

import itertools
from dataclasses import replace
from fractions import Fraction
from operator import mul

import dimod
import kind_cases
import numpy as np
import pytest
from enumeration import Case
from exact_support import model_of, solved_by
from kind_cases import KindCase
from quboard.core.clock import Clock
from quboard.core.solver import Outcome, Settings
from quboard.engines import highs
from quboard.engines.milp import TAKES
from quboard.problems.model import ModelProblem
from quboard.runs.exact import solve_exactly, steps
from quboard.runs.exact.branching import _without
from quboard.runs.exact.goals import plain_goal
from quboard.runs.exact.outer.squares import switches
from quboard.runs.exact.polish import Polished
from quboard.runs.exact.ranges import within_value
from quboard.runs.exact.rays import has_ray_from
from quboard.runs.exact.search import Calls
from quboard.runs.exact.simplex import StepBudget
from quboard.runs.exact.tree import search_in_fractions
from quboard.runs.exact.trust import Doubt
from quboard.transforms.scaling import scaled
from quboard.transforms.shifting import shifted, without_constants
from test_continuous import transport
from test_exact import KNAPSACK, behind

FREE, NATURAL, BINARY = (None, None), (0, None), (0, 1)
NOISY = transport([1.2345678901234567, 7.654321098765432, 3.3219280948873626])
"""Its totals agree in floats, and not in fractions."""


def out_of_time(model, settings):
    return Outcome("unknown", "time_limit")


@pytest.mark.parametrize("point_first", [False, True])
@pytest.mark.parametrize("stop", ["time_limit", "precision"])
def test_a_bound_that_a_valid_point_beats_is_dropped(point_first, stop):
    def errs(model, settings):
        point = np.array([0.0, 0, 0, 1])
        bound = Outcome("unknown", "time_limit", bound=0.5 * model.objective.linear @ point)
        found = Outcome("feasible", stop, point)
        for progress in [found, bound] if point_first else [bound, found]:
            settings.report(progress)
        return found

    outcome = behind(errs, KNAPSACK, report=lambda progress: None)
    assert (outcome.status, outcome.value, outcome.bound) == ("feasible", 108, None)


def test_rounded_shares_are_not_infeasible_at_the_time_limit():
    rows = [([int(j == k) for j in range(3)], 0.33333333, 0.33333333) for k in range(3)]
    case = Case([NATURAL] * 3, [*rows, ([1, 1, 1], 1, 1)], [1, 1, 1], continuous=3)
    outcome = behind(out_of_time, case)
    assert (outcome.status, outcome.stop) == ("unknown", "time_limit")


def test_computed_totals_are_not_infeasible_at_the_time_limit():
    assert behind(highs.solve, NOISY).status == "solved"
    assert behind(out_of_time, NOISY).status == "unknown"


@pytest.mark.parametrize("stop", ["time_limit", "precision"])
def test_fractions_that_have_no_point_do_not_confirm_one(stop):
    with_switch = Case(
        [BINARY, *NOISY.bounds],
        [([0, *row], lower, upper) for row, lower, upper in NOISY.rows],
        [100, *NOISY.costs],
        continuous=6,
    )

    def stops_early(model, settings):
        on = replace(model.variables, lower=np.append(1, model.variables.lower[1:]))
        return Outcome("feasible", stop, highs.solve(replace(model, variables=on), settings).point)

    outcome = behind(stops_early, with_switch)
    assert (outcome.status, outcome.stop, outcome.point[0]) == ("feasible", stop, 1)


def test_a_better_point_that_floats_cannot_hold_leaves_the_optimum_unproved():
    case = Case([NATURAL, BINARY], [([1, -1], None, 10**17)], [1, 0], maximise=True)
    assert solved_by("highs", model_of(case)).status != "solved"


@pytest.mark.parametrize("size", [6, 12, 14])
@pytest.mark.parametrize("in_pairs", [False, True])
def test_spins_balance_under_an_irrational_factor(size, in_pairs):
    spins = list(dimod.Spins(range(size + 1)))
    terms = [spin * spins[-1] if in_pairs else spin for spin in spins[:-1]]
    model = dimod.ConstrainedQuadraticModel()
    model.set_objective(sum(spins[:-1]) * spins[-1] + spins[0] + 2 * spins[1])
    model.add_constraint(sum(terms) / np.sqrt(size) == 0)
    outcome = solved_by("highs", ModelProblem.of(model, "balance").model())
    assert (outcome.status, outcome.value) == ("solved", -3)
    model.add_constraint(sum(terms) / np.sqrt(size) == 0.1)
    assert solved_by("highs", ModelProblem.of(model, "never").model()).status == "infeasible"


def test_infeasible_is_not_believed_where_it_may_stand_for_unbounded(floats_alone):
    def says_infeasible_to_costs(model, settings):
        return Outcome("infeasible") if model.optimises else highs.solve(model, settings)

    case = Case([FREE] * 2, [([1, -1], None, 3), ([1, 1], None, 8)], [-2, 0], continuous=2)
    assert behind(says_infeasible_to_costs, case).status == "feasible"


@pytest.mark.parametrize(("coefficient", "counts"), [(1, True), (1e-6, False)])
def test_a_bound_does_not_count_beside_a_faint_product(coefficient, counts):
    def only_bounds(model, settings):
        settings.report(progress := Outcome("unknown", "time_limit", bound=-5))
        return progress

    linear = Case([(0, 9)] * 2, [], [-1, -1], continuous=2)
    model = kind_cases.model_of(KindCase(linear, [([(coefficient, (0, 1))], None, 1)]))
    reported = []
    outcome = solve_exactly(only_bounds, TAKES["scip"], model, Settings(report=reported.append))
    assert {each.bound is not None for each in [*reported, outcome]} == {counts}


def test_a_gap_does_not_end_a_run_whose_values_are_huge(floats_alone):
    gaps = []

    def stops_at_once(model, settings):
        gaps.append(settings.gap)
        point = highs.solve(model, settings).point
        bound = 1.01 * model.objective.linear @ point
        return Outcome("feasible", "gap" if settings.gap else "time_limit", point, bound=bound)

    rows = [([1, -1000, 0], None, 0), ([0, 1, -1000], None, 0)]
    case = Case([NATURAL, NATURAL, (0, 1000)], rows, [-1, 0, 0], continuous=3)
    outcome = behind(stops_at_once, case, gap=0.1)
    assert (outcome.stop, outcome.value, outcome.bound) == ("time_limit", -1e9, None)
    assert gaps == [0.1, 0]


@pytest.mark.parametrize(("second", "status"), [(Doubt.RANGE, "solved"), (Doubt.TOTAL, "feasible")])
def test_a_second_run_confirms_only_a_model_that_the_solver_sees(monkeypatch, second, status):
    attempt, doubts = steps.attempt, iter([Doubt.RANGE, second])
    monkeypatch.setattr(steps, "attempt", lambda *given: (attempt(*given)[0], next(doubts)))
    assert behind(highs.solve, KNAPSACK).status == status


def test_a_bound_allows_for_costs_that_the_solver_takes_for_zero():
    model = model_of(Case([(0, 1), (0, 10**9)], [], [1e6, -1e-9], continuous=2))
    assert plain_goal(model, TAKES["highs"]).least(0.0) <= -1


def test_fractions_do_not_round_a_continuous_objective_up():
    model = model_of(Case([NATURAL], [([2], 1, None)], [1], continuous=1))
    found = search_in_fractions(model, Fraction(3, 4), StepBudget(1e5, Clock(9)), lambda point: 0)
    assert found == (Fraction(1, 2), True)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_excluding_impossible_integers_keeps_all_others(count):
    model = model_of(Case([BINARY, (0, 2), FREE], [([1, 1, 1], 0, None)], [0] * 3, continuous=1))
    parts = _without(model, np.array([0, count + 1e-7, 0]), Polished(impossible=True))
    for others in set(itertools.product(range(2), range(3))) - {(0, count)}:
        assert any(part.admits(np.array([*others, 0.0])) for part in parts), others


def test_a_tangent_to_a_constraint_is_no_ray():
    linear = Case([FREE], [], [-1], continuous=1)
    model = kind_cases.model_of(KindCase(linear, [([(1, (0, 0))], None, 4)]))
    assert not has_ray_from(model, np.zeros(1), Calls(highs.solve, TAKES["highs"], Settings()))


def test_the_ranges_of_better_points_hold_every_such_point():
    model = model_of(Case([FREE], [], [0], {(0, 0): 1}))
    ranges = within_value(model, 10**6).model.variables
    assert -1010 < ranges.lower[0] <= -1000 and 1000 <= ranges.upper[0] < 1010


@pytest.mark.parametrize(("lower", "switch"), [(0, 0), (-1, -1)])
def test_an_amount_that_can_be_negative_has_no_switch(lower, switch):
    case = Case([BINARY, (lower, 5)], [([-5, 1], None, 0)], [0, 0], continuous=1)
    assert switches(model_of(case))[1] == switch


def test_tangents_go_on_beside_a_large_cost():
    centres = [7.3, -4.6, 12.2]
    rows = [([(j == k) - (j == 3 + k) for j in range(7)], 0, 0) for k in range(3)]
    costs = [0, 0, 0, *(-2 * centre for centre in centres), 10**5]
    squares = {(k, k): 1 for k in range(3, 6)}
    case = Case([(-20, 20)] * 6 + [(1, 2)], rows, costs, squares, continuous=4)
    outcome = solved_by("highs", model_of(case))
    assert (outcome.status, outcome.point[:3].tolist()) == ("solved", [7, -5, 12])


@pytest.mark.parametrize(
    ("make", "low", "high"),
    [(shifted, 10**9, 10**9 + 9), (scaled, 0, 10**9), (without_constants, 0.5, 0.5)],
)
def test_a_variable_in_an_indicator_keeps_its_meaning(make, low, high):
    linear = Case([BINARY, *[(low, high)] * 2], [([0, 1, 1], 0, 2 * high)], [0] * 3, continuous=2)
    model = kind_cases.model_of(KindCase(linear, indicators=[([(1, (1,))], high, None, 0, 1)]))
    transform, point = make(model), np.array([1, high, high], float)
    assert model.admits(point) and transform.model.admits(transform.forward(point))


@pytest.mark.parametrize("in_pairs", [False, True])
@pytest.mark.parametrize(
    "weights",
    [*np.random.default_rng(0).normal(size=(4, 2)), (1e9, 1e-9), (12345678901234.56, 0.07)],
)
def test_spins_with_unrelated_long_weights_cancel(weights, in_pairs):
    *spins, last = dimod.Spins("pqrst")
    terms = [spin * last if in_pairs else spin for spin in spins]
    model = dimod.ConstrainedQuadraticModel()
    model.set_objective(spins[0] + spins[2] + last)
    model.add_constraint(dimod.quicksum(map(mul, np.repeat(weights, 2), terms)) == 0)
    outcome = solved_by("highs", ModelProblem.of(model, "balance").model())
    assert (outcome.status, outcome.value) == ("solved", -3)
