"""Kinds of constraint over continuous variables, and convex quadratics with no other solver."""

import itertools
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import quboard
from enumeration import Case
from exact_support import ENGINES, solved_by
from kind_cases import KindCase, model_of
from mixed_models import NOW, verdict
from quboard.core.solver import OUT_OF_TIME, Outcome, Settings
from quboard.engines import highs
from quboard.engines.milp import TAKES
from quboard.problems.model import ModelProblem
from quboard.runs.exact import solve_exactly
from quboard.runs.exact.cancelling import solve_without_cancelling
from quboard.transforms.convex import factors, is_convex
from quboard.transforms.shifting import centred_on
from scipy.optimize import minimize
from support import need

SOLVERS = [solver for solver in ENGINES if solver != "cp-sat"]
FREE, NATURAL, BINARY = (None, None), (0, None), (0, 1)


def switched_case(seed):
    """Amounts under an indicator, a set and a minimum lot, and the verdict by every choice."""
    rng = random.Random(seed)
    unit = rng.choice([1, 1, Fraction(1234567, 100)])
    top, lot, order = 10 * unit, rng.randint(2, 6) * unit, rng.randint(1, 2)
    need = Fraction(rng.randint(10, 150), 10) * unit
    rows = [([0, 1, 2, 1], need, rng.choice([None, need]))]
    costs = [rng.randint(1, 9) * unit, *(rng.randint(-2, 9) for _ in range(3))]
    linear = Case([BINARY, *[(0, top)] * 3], rows, costs, continuous=3)
    case = KindCase(linear, indicators=[([(1, (1,)), (1, (2,))], None, unit, 0, 0)])
    case.sets, case.semis = [([2, 1, 3], order)], [(3, lot, top)]
    values = []
    for on, first, used in itertools.product((0, 1), range(4 - order), (0, 1)):
        bounds = [(on, on), (0, top), (0, top), (lot * used, top * used)]
        zeros = [k for place, k in enumerate([2, 1, 3]) if not first <= place < first + order]
        more = [([int(j == k) for j in range(4)], 0, 0) for k in zeros]
        more += [] if on else [([0, 1, 1, 0], None, unit)]
        values.append(verdict(replace(linear, bounds=bounds, rows=rows + more)))
    return case, min((value for value in values if value != "infeasible"), default=None)


@pytest.mark.parametrize("solver", SOLVERS)
def test_switched_amounts(solver):
    for seed in range(20 if solver in ("highs", "scip", "pyomo-gurobi") else 4):
        case, optimum = switched_case(seed)
        outcome = solved_by(solver, model_of(case))
        assert outcome.status == ("infeasible" if optimum is None else "solved"), seed
        assert optimum is None or outcome.value == pytest.approx(float(optimum), rel=1e-9), seed


@pytest.mark.parametrize("solver", ["scip", "pyomo-gurobi", "cp-sat"])
def test_a_solver_that_has_indicators_needs_no_bound(solver):
    linear = Case([BINARY, NATURAL], [([0, 1], 7, None)], [3, 1], continuous=solver != "cp-sat")
    case = KindCase(linear, indicators=[([(1, (1,))], None, 5, 0, 0)])
    outcome = solved_by(solver, model_of(case))
    assert (outcome.status, outcome.value) == ("solved", 10)
    assert "big-M for indicators" not in outcome.info.get("transforms", [])
    if solver != "cp-sat":
        endless = replace(case, linear=replace(linear, costs=[3, -1]))
        assert solved_by(solver, model_of(endless)).status == "unbounded"


def portfolio(seed, *, as_limit):
    """Up to two of four funds, with the risk in the objective or under a limit; and its optimum."""
    rng = np.random.default_rng(seed)
    root = rng.integers(-9, 10, (4, 4))
    risk, gain = root.T @ root + np.eye(4), rng.integers(10, 99, 4) / 10
    pairs = itertools.combinations_with_replacement(range(4), 2)
    products = {(4 + i, 4 + j): risk[i, j] * (1 + (i != j)) for i, j in pairs}
    rows = [([1] * 4 + [0] * 4, None, 2), ([0] * 4 + [1] * 4, None if as_limit else 1, 1)]
    rows += [
        ([-(j == k) for j in range(4)] + [int(j == k) for j in range(4)], None, 0) for k in range(4)
    ]
    linear = Case([BINARY] * 4 + [NATURAL] * 4, rows, [0] * 4 + list(-gain), continuous=4)
    if as_limit:
        case = KindCase(linear, [([(a, pair) for pair, a in products.items() if a], None, 20)])
    else:
        case = KindCase(replace(linear, products=products))
    values = []
    for held in map(list, itertools.combinations(range(4), 2)):
        part, gains = risk[np.ix_(held, held)], gain[held]
        rules = [{"type": "ineq" if as_limit else "eq", "fun": lambda x: 1 - x.sum()}]
        rules += [{"type": "ineq", "fun": lambda x, q=part: 20 - x @ q @ x}] * as_limit
        found = minimize(
            lambda x, q=part, g=gains: (not as_limit) * x @ q @ x - g @ x,
            [0.1, 0.1],
            bounds=[(0, 1)] * 2,
            constraints=rules,
            tol=1e-12,
        )
        values.append(found.fun)
    return case, min(values)


@pytest.mark.parametrize("as_limit", [False, True])
@pytest.mark.parametrize("solver", SOLVERS)
def test_a_portfolio_is_proved_by_every_solver(solver, as_limit):
    for seed in range(8 if solver == "highs" else 2):
        case, optimum = portfolio(seed, as_limit=as_limit)
        model, reported = model_of(case), []
        outcome = solved_by(solver, model, report=reported.append)
        assert (outcome.status, outcome.value) == ("solved", pytest.approx(optimum, rel=2e-6)), seed
        assert model.admits(outcome.point, 1e3)
        assert all(each.bound is None or each.bound < optimum + 1e-5 for each in reported)


def square(*, continuous, rows=(), costs=(0, 0), bounds=FREE, products=None):
    products = products or {(0, 0): 1, (1, 1): 1}
    return Case([bounds] * 2, list(rows), list(costs), products, continuous=continuous)


DISC = [(1, (0, 0)), (1, (1, 1))]


@pytest.mark.parametrize(
    ("case", "status", "value"),
    [
        (KindCase(square(continuous=2, rows=[([1, 1], 2, None)])), "solved", 2),
        (KindCase(square(continuous=0, costs=(-2000001, 7))), "solved", -1000001000012),
        (KindCase(square(continuous=0, rows=[([2, 3], 7, 7)])), "solved", 5),
        (KindCase(square(continuous=2, rows=[([1, 1], 2e9, None)])), "solved", 2e18),
        (KindCase(square(continuous=2, rows=[([1, 1], 2e-6, None)])), "solved", 2e-12),
        (
            KindCase(
                square(
                    continuous=2,
                    bounds=(NOW, NOW + 99),
                    rows=[([1, -1], 5, None)],
                    products={(0, 0): 1, (0, 1): -2, (1, 1): 1},
                )
            ),
            "solved",
            25,
        ),
        (KindCase(square(continuous=2, costs=(0, -1), products={(0, 0): 1})), "unbounded", None),
        (KindCase(Case([FREE] * 2, [], [3, 4], continuous=2), [(DISC, None, 4)]), "solved", -10),
        (KindCase(Case([FREE] * 2, [], [3, 4]), [(DISC, None, 30)]), "solved", -26),
        (
            KindCase(Case([(2, 9)] * 2, [], [3, 4], continuous=2), [(DISC, None, 7)]),
            "infeasible",
            None,
        ),
    ],
)
def test_convex_models_with_highs_alone(case, status, value):
    outcome = solved_by("highs", model_of(case), time_limit=20)
    assert (outcome.status, outcome.value) == (
        status,
        value and pytest.approx(value, rel=1e-6, abs=0),
    )


def fit(far, **kinds):
    """(x - a)² + (y - b)² + (2x - 3y + c)², multiplied out, with a whole x; and its optimum.

    The variables are x, y and a copy of x. ``kinds`` are constraints that the optimum keeps.
    """
    a, b, c = far + 49, far + 97, far + 209
    linear = Case(
        [(0, 10 * far) if kinds else NATURAL] * 3,
        [([1, 0, -1], 0, 0)],
        [4 * c - 2 * a, -2 * b - 6 * c, 0],
        {(0, 0): 5, (0, 1): -12, (1, 1): 10},
        constant=a * a + b * b + c * c,
        continuous=2,
    )
    best = min(linear.value((x, Fraction(b + 6 * x + 3 * c, 10), x)) for x in range(a - 9, a + 9))
    return model_of(KindCase(linear, **kinds)), float(best)


@pytest.mark.parametrize("far", [10**4, 10**5])
@pytest.mark.parametrize("solver", ["highs", "scip"])
def test_a_fit_far_from_zero(solver, far):
    model, best = fit(far)
    outcome = solved_by(solver, model, time_limit=20)
    assert (outcome.status, outcome.value) == ("solved", pytest.approx(best, rel=1e-4))


@pytest.mark.parametrize("kinds", [{"semis": [(1, 5, 10**6)]}, {"sets": [([0, 1], 2)]}], ids=str)
@pytest.mark.parametrize("solver", ["highs", "scip", "pyomo-gurobi"])
def test_a_fit_far_from_zero_whose_variables_are_in_other_kinds(solver, kinds):
    model, best = fit(10**5, **kinds)
    outcome = solved_by(solver, model, time_limit=20)
    assert (outcome.status, outcome.value) == ("solved", pytest.approx(best, rel=1e-6))


def test_an_objective_is_measured_from_a_point_also_where_variables_cannot_move():
    model, _ = fit(10**5, semis=[(1, 5, 10**6)])
    point = np.array([100_050, 100_102.25, 100_050])
    centred = centred_on(model, point)
    moved = centred.forward(point)
    assert np.abs(moved[factors(centred.model.objective)]).tolist() == [0, 0.25]
    assert centred.model.admits(moved) and not centred.model.admits(moved + np.eye(4)[3])
    assert centred.model.value(moved) == model.value(point)
    assert centred.back(moved).tolist() == point.tolist()


@pytest.mark.parametrize("stop", ["time_limit", "gap"])
def test_no_bound_of_a_fit_far_from_zero_passes_its_optimum(stop):
    """The first run is one that rounding has misled: its bound is its point's value."""
    model, best = fit(10**5)
    point, reported = np.array([100_048, 100_101.3, 100_048]), []
    value = float(model.value(point))
    assert value > best + 1

    def solve(given, settings):
        if given is not model:
            return solved_by("highs", given)
        misled = Outcome("feasible", stop, point, value=value, bound=value)
        settings.report(misled)
        return misled

    outcome = solve_without_cancelling(solve, model, Settings(20, report=reported.append))
    assert max(found.bound for found in [*reported, outcome]) <= best + 1e-6
    assert outcome.value == pytest.approx(best if stop == "gap" else value)


def test_a_fit_far_from_zero_is_not_proved_if_its_second_run_has_no_time():
    def solve(model, settings):
        is_second = model.variables.lower[0] < 0
        return OUT_OF_TIME if is_second else highs.solve(model, settings)

    model, best = fit(10**5)
    outcome = solve_exactly(solve, TAKES["highs"], model, Settings(20))
    assert (outcome.status, outcome.stop) == ("feasible", "time_limit")
    assert outcome.bound is None or outcome.bound <= best


@pytest.mark.parametrize("unit", [10**7, 10**9])
def test_curvature_in_bytes_counts_beside_that_in_gigabytes(unit):
    def bowl_or_saddle(cross):
        products = {(0, 0): 1, (0, 1): Fraction(cross, unit), (1, 1): Fraction(1, unit**2)}
        bounds, costs = [(-1, 1), (-unit, unit)], [0, Fraction(1, unit)]
        return model_of(KindCase(Case(bounds, [], costs, products, continuous=2)))

    outcome = solved_by("highs", bowl_or_saddle(1))
    assert (outcome.status, outcome.value) == ("solved", pytest.approx(-1 / 3))
    assert is_convex(bowl_or_saddle(2).objective) and not is_convex(bowl_or_saddle(3).objective)
    with pytest.raises(quboard.InputError, match="no exact linear form"):
        solved_by("highs", bowl_or_saddle(3))


def test_auto_hands_a_nonconvex_model_to_a_solver_that_takes_it():
    saddle = square(continuous=2, bounds=(-1, 2), products={(0, 1): 1})
    problem = ModelProblem("saddle", model_of(KindCase(saddle)))
    with pytest.raises(quboard.InputError, match=r"x0 \* x1 .* scip"):
        quboard.solve(problem, "highs")
    need("scip")
    result = quboard.solve(problem)
    assert (result.status, result.objective, result.solver) == ("solved", -2, "scip")
    assert "scip" in result.detail and "x0 * x1" in result.detail
