"""The linear form of products: the same optimum, a tight bound, and clear refusals."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from enumeration import Case
from exact_support import fault, model_of, solved_by
from quboard import limits
from quboard.core.solver import Settings
from quboard.engines import highs
from quboard.errors import InputError, TooLarge
from quboard.transforms.linearise import linearised

BINARY = (0, 1)


def one_hot_case(seed):
    """Eight binaries in overlapping rows of at most one or exactly one, with products."""
    rng = random.Random(seed)
    groups = rng.choice([[range(4), range(4, 8)], [range(3), range(3, 6)], []])
    groups += [rng.sample(range(8), rng.randint(2, 4)) for _ in range(rng.randint(0, 2))]
    rows = [([int(k in group) for k in range(8)], rng.choice([1, 1, None]), 1) for group in groups]
    density, least = rng.choice([0.3, 0.8, 1]), rng.choice([-9, 1])
    pairs = [pair for pair in itertools.combinations(range(8), 2) if rng.random() < density]
    bounds = [rng.choice([BINARY] * 14 + [(0, 0), (1, 1)]) for _ in range(8)]
    costs = [rng.randint(-15, 5) for _ in range(8)]
    products = {pair: rng.randint(least, 9) for pair in pairs}
    return Case(bounds, rows, costs, products, maximise=rng.random() < 0.3)


def relaxed_optimum(model):
    relaxed = replace(model.variables, integer=np.zeros(len(model.variables), bool))
    point = highs.solve(replace(model, variables=relaxed), Settings()).point
    return model.objective.values(point[None])[0]


def test_one_hot_rows_keep_the_optimum():
    for seed in range(100):
        case = one_hot_case(seed)
        linear, optimum = linearised(model_of(case)).model, case.optimum()
        outcome = solved_by("highs", linear)
        assert not linear.objective.is_quadratic
        assert outcome.value == optimum, seed


@pytest.mark.parametrize("cost", [1, -1])
@pytest.mark.parametrize("first", [BINARY, (2, 2), (-3, 2), (1, 6), (-300, 0)])
@pytest.mark.parametrize("second", [BINARY, (-4, -1), (-2, 5)])
def test_products_and_squares_of_integers_are_exact(cost, first, second):
    products = {(0, 0): cost, (0, 1): 3 * cost, (1, 1): -2 * cost}
    case = Case([first, second], [([1, 1], None, 4)], [5, -7], products, useful=0)
    outcome = solved_by("highs", model_of(case))
    assert outcome.status == "solved"
    assert fault(case, outcome, case.optimum()) is None


@pytest.mark.parametrize("domain", [BINARY, (0, 2), (-1, 1)])
def test_one_cost_on_every_pair_is_the_square_of_a_count_only_over_binaries(domain):
    pairs = dict.fromkeys(itertools.combinations(range(4), 2), 3)
    case = Case([domain] * 4, [], [-9, -8, -7, 2], pairs)
    outcome = solved_by("highs", model_of(case))
    assert (outcome.status, outcome.value) == ("solved", case.optimum())
    assert ("squares of counts" in outcome.info["transforms"]) == (domain == BINARY)


def test_one_hot_rows_make_the_bound_tight():
    # Rows for each product alone would let every binary be a third, at no cost.
    rows = [([1, 1, 1, 0, 0, 0], 1, 1), ([0, 0, 0, 1, 1, 1], 1, 1)]
    products = {(i, j): 2 + i + j for i in range(3) for j in range(3, 6)}
    case = Case([BINARY] * 6, rows, [0] * 6, products)
    linear = linearised(model_of(case)).model
    assert relaxed_optimum(linear) == pytest.approx(float(case.optimum()))
    assert len(linear.lower) == 2 + 6


def test_a_convex_square_is_tight_without_bits():
    fair = Case([(0, 9)] * 2, [([1, 1], 7, 7)], [0, 0], {(0, 0): 1, (1, 1): 1})
    assert relaxed_optimum(linearised(model_of(fair)).model) == pytest.approx(25)


def test_a_product_needs_rows_on_one_side_only():
    repelling, attracting = (Case([BINARY] * 2, [], [0, 0], {(0, 1): cost}) for cost in (1, -1))
    assert len(linearised(model_of(repelling)).model.lower) == 1
    assert len(linearised(model_of(attracting)).model.lower) == 2


def test_missing_bounds_are_taken_from_the_rows():
    area = Case([(0, None)] * 2, [([2, 3], None, 24)], [0, 0], {(0, 1): 1}, maximise=True)
    assert solved_by("highs", model_of(area)).point.tolist() == [6, 4]


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (Case([BINARY, (0, None)], [], [0, 0], {(0, 1): 1}), "x1 is unbounded"),
        (Case([(0, 2), (0, 3)], [], [0, 0], {(0, 1): 1}, continuous=2), "both are continuous"),
    ],
)
def test_a_product_without_a_linear_form_is_refused(case, cause):
    with pytest.raises(InputError, match=rf"x0 \* x1 .*{cause}.*pyomo-gurobi and scip"):
        solved_by("highs", model_of(case))


def test_a_linear_form_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "NONZEROS", 50)
    wide = Case([(0, 10**6)] * 2, [], [0, 0], {(0, 1): 1})
    with pytest.raises(TooLarge, match="pyomo-gurobi and scip"):
        linearised(model_of(wide))
