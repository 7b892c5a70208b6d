"""The rewritings that need no variable for a product: clauses, and the squares of counts."""

import itertools
import random
from fractions import Fraction

import pytest
from enumeration import Case
from exact_support import solved_by
from kind_cases import KindCase, model_of
from quboard.core.solver import Takes
from quboard.transforms.plan import planned
from test_transforms import check_transform


def binaries(count, *constraints):
    return KindCase(Case([(0, 1)] * count, [], [1] * count), list(constraints))


def test_the_rule_against_a_single_day_off_is_one_clause():
    rule = [(1, (0, 1)), (1, (0, 2)), (1, (1, 2)), (-3, (1,))], None, 0
    linear = planned(model_of(binaries(3, rule)), Takes()).model
    assert (linear.matrix.toarray().tolist(), linear.upper.tolist()) == ([[1, -1, 1]], [1])
    assert linear.row_names() == ["quad0"]


@pytest.mark.parametrize("seed", range(30))
def test_clauses_keep_every_solution_and_add_no_variable(seed):
    rng = random.Random(seed)

    def constraint():
        members = sorted(rng.sample(range(6), rng.randint(2, 4)))
        pairs = list(itertools.combinations_with_replacement(members, 2))
        monomials = [*rng.sample(pairs, 3), *((k,) for k in members[1:])]
        terms = [(Fraction(rng.choice([-3, -1, 1, 2]), 10), each) for each in monomials]
        edge = Fraction(rng.randint(-1, 3), 10)
        return terms, *rng.choice([(None, edge), (edge, None), (edge, edge), (-edge, edge)])

    case = binaries(6, constraint(), constraint())
    chain = planned(model_of(case), Takes())
    assert len(chain.model.variables) == 6
    check_transform(chain, model_of(case), case.solutions(), case.value)


def test_a_constraint_that_forbids_every_point_is_infeasible():
    assert (
        solved_by("highs", model_of(binaries(2, ([(1, (0, 1))], 2, None)))).status == "infeasible"
    )


@pytest.mark.parametrize("maximise", [False, True])
@pytest.mark.parametrize("flaw", [None, "cost", "pair", "integer", "concave"])
def test_only_the_convex_square_of_a_count_becomes_lines(maximise, flaw):
    sign = -1 if maximise else 1
    groups = {(0, 2, 4, 6): Fraction(3, 10), (1, 3, 5, 7, 8): -2 if flaw == "concave" else 2}
    products = {p: sign * a for g, a in groups.items() for p in itertools.combinations(g, 2)}
    products[2, 2] = sign
    products |= {"cost": {(1, 3): 3 * sign}, "pair": {(1, 3): 0}}.get(flaw, {})
    bounds = [(0, 1)] * 8 + [(0, 2) if flaw == "integer" else (0, 1)]
    costs = [sign * cost for cost in (-1, -5, -1.5, -5, -0.5, -4, -1, -7, -5)]
    case = KindCase(Case(bounds, [], list(map(Fraction, costs)), products, maximise=maximise))
    model = model_of(case)
    chain = planned(model, Takes())
    assert chain.names[0] == "squares of counts"
    assert len(chain.steps[0].model.variables) == 9 + (1 if flaw else 2)
    assert solved_by("highs", model).value == pytest.approx(float(case.optimum()))
    if not flaw:
        check_transform(chain, model, case.solutions(), case.value)
