"""Each kind of constraint: checked as written, rewritten exactly, and solved exactly."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from enumeration import Case
from exact_support import ENGINES, solved_by
from kind_cases import KINDS, KindCase, kind_case, model_of
from quboard.core import kinds
from quboard.core.model import Family, Model, Variables
from quboard.core.solver import Takes
from quboard.errors import InputError
from quboard.transforms.kinds.degree import with_quadratic_objective
from quboard.transforms.plan import planned
from test_transforms import check_transform

EVERY = [*KINDS, "all"]


@pytest.mark.parametrize("kind", EVERY)
def test_a_point_is_checked_and_valued_as_written(kind):
    for seed in range(4):
        case = kind_case(kind, seed)
        model = model_of(case)
        for point in list(case.points())[::3]:
            assert model.admits(np.array(point)) == case.admits(point)
            assert model.value(np.array(point)) == case.value(point)


@pytest.mark.parametrize("kind", EVERY)
def test_the_rewriting_keeps_every_solution(kind):
    for seed in range(12):
        case = kind_case(kind, seed)
        model = model_of(case)
        chain = planned(model, Takes())
        assert not chain.model.kinds
        check_transform(chain, model, case.solutions(), case.value)


@pytest.mark.parametrize("solver", ENGINES)
def test_every_exact_solver_proves_the_optimum(solver):
    for kind in EVERY:
        for seed in range(20, 30 if solver == "highs" else 23):
            case = kind_case(kind, seed)
            model, optimum = model_of(case), case.optimum()
            outcome = solved_by(solver, model)
            assert outcome.status == ("infeasible" if optimum is None else "solved"), (kind, seed)
            if optimum is not None:
                point = outcome.point.tolist()
                assert case.admits(point) and case.value(point) == optimum, (kind, seed)


def test_a_product_of_large_integers_is_checked_exactly():
    big = 10**9
    case = KindCase(Case([(0, 2 * big)] * 2, [], [0, 0]), [([(1, (0, 1))], big**2, None)])
    assert model_of(case).admits(np.array([big, big]))
    assert not model_of(case).admits(np.array([big + 1, big - 1]))


def test_a_big_m_comes_from_proved_bounds_or_is_refused():
    linear = Case([(0, 1), (0, None)], [], [1, -1], continuous=1)
    case = KindCase(linear, indicators=[([(1, (1,))], None, 5, 0, 0)])
    with pytest.raises(InputError, match=r"when0 .* x1 has no upper bound.* scip or pyomo-gurobi"):
        planned(model_of(case), Takes())
    limited = replace(case, linear=replace(linear, rows=[([0, 2], None, 80)]))
    assert planned(model_of(limited), Takes()).model.matrix.toarray()[-1].tolist() == [-35, 1]


@pytest.mark.parametrize("power", [4, 6])
def test_an_even_power_of_a_real_number_is_known_not_to_be_negative(power):
    cost = kinds.HigherTerms(Family("objective", (1,)), kinds.Terms.of([[(1.0, (0,) * power)]]))
    variables = Variables.of(["x"], np.array([-1.0]), np.array([np.inf]), np.array([False]))
    model = replace(Model.of(variables, []), others=(cost,))
    assert (with_quadratic_objective(model).model.variables.lower[1:] == 0).all()


def test_a_start_passes_added_variables_and_a_continuous_constant():
    linear = Case([(0, 3), (0, 3), (0.5, 0.5)], [([1, 1, 2], None, 5)], [-2, -1, 0], continuous=1)
    case = KindCase(linear, sets=[([0, 1], 1)])
    outcome = solved_by("highs", model_of(case), start=np.array([0, 1, 0.5]))
    assert (outcome.status, outcome.point.tolist()) == ("solved", [3, 0, 0.5])


@pytest.mark.parametrize("squared", [False, True])
def test_a_soft_mean_with_a_target_of_five_decimals(squared):
    mean, target = [(Fraction(1, 3), (k,)) for k in range(3)], Fraction("2.33333")
    case = KindCase(Case([(0, 3)] * 3, [], [1, 1, 1]), soft=[(mean, target, target, 90, squared)])
    model = model_of(case)
    outcome = solved_by("highs", model)
    assert (outcome.status, model.value(outcome.point)) == ("solved", case.optimum())


def test_a_big_m_does_not_round_the_limit():
    for seed in range(8):
        risks = [Fraction(repr(x)) for x in np.random.default_rng(seed).uniform(1, 9, 2).tolist()]
        terms = [(risks[0], (1,)), (risks[1], (2,))]
        linear = Case([(0, 1), (0, 9), (0, 9)], [], [-1000, -10, 1])
        case = KindCase(linear, indicators=[(terms, None, risks[0], 0, 1)])
        assert solved_by("highs", model_of(case)).value == -1010, seed


@pytest.mark.parametrize("sign", [1, -1])
def test_the_bits_of_a_product_do_not_round_its_coefficient(sign):
    for seed in range(6):
        a, b = (Fraction(repr(x)) for x in np.random.default_rng(seed).uniform(1, 9, 2).tolist())
        terms = [(sign * a, (0, 1)), (-sign * b, (2,))]
        # The best point lies right on the limit.
        limits = (None, a) if sign > 0 else (-a, None)
        linear = Case([(-3, 3), (1, 9), (0, 1)], [], [-9, 1, 99])
        case = KindCase(linear, [(terms, *limits)])
        assert solved_by("highs", model_of(case)).value == case.optimum() == -8, seed


@pytest.mark.parametrize("sign", [1, -1])
def test_the_lower_bound_of_a_factor_does_not_round_a_linear_term(sign):
    for a in map(Fraction, ("0.8444218515250481", "0.13436424411240122", "0.9560342718892494")):
        limits = (None, a) if sign > 0 else (a, None)
        linear = Case([(-3, 3), (1, 9)], [], [-9 * sign, 1])
        case = KindCase(linear, [([(7, (0, 1)), (a, (1,))], *limits)])
        assert solved_by("highs", model_of(case)).value == case.optimum() == 1


@pytest.mark.parametrize("price", ["100.1", "1234.56", "99999.99", "5000.07"])
def test_terms_that_a_rewriting_makes_alike_are_added_exactly(price):
    whole, cents = divmod(Fraction(price), 1)
    linear = Case([(0, 1), (0, whole + 1)], [], [10**6, 1], maximise=True)
    terms = [(-Fraction(price), (0,)), (1, (1,))]
    own_switch = KindCase(linear, indicators=[(terms, None, -cents, 0, 1)])
    assert solved_by("highs", model_of(own_switch)).value == 10**6 + whole
    terms = [(-Fraction(price), (0, 0, 0)), (whole, (0,)), (1, (1,))]
    power = KindCase(linear, [(terms, None, -cents)])
    assert solved_by("highs", model_of(power)).value == 10**6


def test_a_big_m_does_not_round_the_coefficient_of_its_own_switch():
    for seed in range(4):
        rate = Fraction(repr(np.random.default_rng(seed).uniform()))
        linear = Case([(0, 1), (-5, 1000)], [], [2000, 1], maximise=True)
        case = KindCase(linear, indicators=[([(rate, (0,)), (1, (1,))], None, rate, 0, 1)])
        assert solved_by("highs", model_of(case)).value == 2000


def test_the_range_of_a_large_product_takes_in_its_corner(floats_alone):
    top = 10**8 + 1
    linear = Case([(top - 3, top)] * 2, [], [1, 1], maximise=True)
    case = KindCase(linear, [([(1, (0, 1))], 1, None)])
    assert solved_by("cp-sat", model_of(case)).value == 2 * top
