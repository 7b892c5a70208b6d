"""diff on every kind of constraint, held against the enumeration in ``kind_cases``."""

import copy
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import quboard
from enumeration import Case
from kind_cases import KINDS, KindCase, kind_case, model_of
from quboard.problems.model import ModelProblem
from quboard.studies.diff.sides import Side, aligned
from support import need

BITS = [(0, 1)] * 3


def diff(first, second, **options):
    return quboard.diff(model_of(first), model_of(second), **options)


def table(case):
    return {point: case.value(point) for point in case.solutions()}


def scaled(row, factor):
    terms, *limits = row[:3]
    limits = [None if limit is None else factor * limit for limit in limits]
    terms = [(factor * a, factors[::-1]) for a, factors in terms[::-1]]
    return terms, *(limits if factor > 0 else limits[::-1]), *row[3:]


def restated(case, rng):
    """The same statement, scaled, repeated and in another order."""

    def factor():
        return rng.choice([-1, 2, -4, Fraction(1, 10)])

    def halved(row, times):
        *row, weight, squared = scaled(row, times)
        return *row, Fraction(weight) / 2 / abs(times) ** (1 + squared), squared

    return replace(
        case,
        polynomials=[scaled(row, factor()) for row in case.polynomials[::-1] * 2],
        higher=[(a, factors[::-1]) for a, factors in case.higher[::-1]],
        indicators=[scaled(row, factor()) for row in case.indicators[::-1] * 2],
        sets=[(members[::-1], order) for members, order in case.sets[::-1]],
        soft=[halved(row, factor()) for row in case.soft[::-1] * 2],
    )


def slipped(case, rng):
    """The case with one of its other constraints dropped or changed."""
    other = copy.deepcopy(case)
    field = rng.choice([name for name, rows in vars(other).items() if name != "linear" and rows])
    rows = getattr(other, field)
    row = list(rows.pop(rng.randrange(len(rows))))
    if rng.random() < 0.25:
        return other
    if field == "higher":
        row[0] += Fraction(1, 100)
    elif field == "sets":
        row = rng.choice([[row[0], 3 - row[1]], [row[0][1:] + row[0][:1], row[1]]])
    elif field == "semis":
        row[1] += rng.choice([-1, 1, Fraction(-1, 2)])
    elif field == "indicators" and rng.random() < 0.4:
        row[4] = 1 - row[4]
    elif field == "soft" and rng.random() < 0.5:
        row[3:] = rng.choice([(2 * row[3], row[4]), (row[3], not row[4])])
    else:
        step = rng.choice([Fraction(1, 100), 1, 3])
        row[1:3] = (
            None if x is None else x + d for x, d in zip(row[1:3], (-step, step), strict=True)
        )
    rows.append(tuple(row))
    return other


def backwards(case):
    """The case's model, with its variables in the opposite order."""
    side = Side.of("", model_of(case))
    family = replace(side.model.variables.family, members=side.names[::-1])
    mirror = replace(side.model, variables=replace(side.model.variables, family=family))
    return aligned(Side.of("", mirror), side)[1].model


@pytest.mark.parametrize("kind", [*KINDS, "all"])
def test_order_and_scaling_make_no_difference(kind):
    for seed in range(8):
        case = kind_case(kind, seed)
        other = restated(case, random.Random(seed))
        assert table(other) == table(case)
        assert quboard.diff(model_of(case), backwards(other)).verdict == "same", seed


@pytest.mark.parametrize("kind", [*KINDS, "all"])
def test_a_slip_is_found_or_proved_harmless(kind, seeds=range(6)):
    for seed in seeds:
        case, rng = kind_case(kind, seed), random.Random(seed)
        pair = rng.sample([case, slipped(case, rng)], 2)
        found, (ours, theirs) = diff(*pair), map(table, pair)
        if ours == theirs:
            assert found.verdict in ("same", "equivalent"), (seed, found.detail)
            continue
        assert found.verdict == "different" and found.differences, (seed, found.detail)
        point = tuple(found.witness.values())
        assert ours.get(point) != theirs.get(point), seed
        assert found.admitted == (point in ours, point in theirs)
        if all(found.admitted):
            assert found.objectives == (float(ours[point]), float(theirs[point]))


def linear(bounds, *rows, costs=None, **more):
    return KindCase(Case(bounds, list(rows), costs or [0] * len(bounds), **more))


def test_linear_twins_are_equivalent():
    at_most_one = linear(BITS, ([1, 1, 1], None, 1))
    pairs = [(1, (0, 1)), (1, (0, 2)), (1, (1, 2))]
    for twin in ({"polynomials": [(pairs, None, 0)]}, {"sets": [([2, 0, 1], 1)]}):
        assert diff(replace(linear(BITS), **twin), at_most_one).verdict == "equivalent"
    always_broken = replace(linear(BITS), soft=[([(1, (0,)), (2, (1,))], None, 0, 3, False)])
    assert diff(always_broken, linear(BITS, costs=[3, 6, 0])).verdict == "equivalent"


@pytest.mark.parametrize("continuous", [0, 1])
def test_an_indicator_against_a_big_m(continuous):
    plain = linear([(0, 1), (0, 250)], continuous=continuous)
    case = replace(plain, indicators=[([(1, (1,))], None, 0, 0, 0)])
    right, small = (
        linear(plain.linear.bounds, ([-m, 1], None, 0), continuous=continuous)
        for m in (250, 249.99)
    )
    assert diff(case, right).verdict == diff(right, case).verdict == "equivalent"
    found = diff(small, case)
    assert found.witness == {"x0": 1, "x1": 250} and found.admitted == (False, True)
    assert found.differences[-1] == "only the second model has when0: x0 = 0 -> x1 <= 0"
    assert diff(plain, case).detail.endswith("it breaks when0: x0 = 0 -> x1 <= 0.")


@pytest.mark.parametrize("unit", [1, Fraction(1, 10**6), Fraction(1, 10**9), 10**9], ids=str)
def test_sets_and_ranges_of_continuous_variables(unit):
    top = 10 * unit
    plain = linear([(0, top), (-5 * unit, 5 * unit), (0, top)], continuous=3)
    one, two = (replace(plain, sets=[([0, 1, 2], order)]) for order in (1, 2))
    found = diff(one, two)
    assert found.admitted == (False, True) and found.detail.endswith("set0: SOS1(x0, x1, x2).")
    assert diff(one, replace(one, sets=one.sets + two.sets)).verdict == "equivalent"
    lows = 2 * unit, Fraction(201, 100) * unit
    from_two, from_a_cent_more = (replace(plain, semis=[(0, low, top)]) for low in lows)
    assert diff(from_a_cent_more, from_two).witness["x0"] == float(2 * unit)
    both = replace(plain, semis=from_two.semis + from_a_cent_more.semis)
    assert diff(from_a_cent_more, both).verdict == "equivalent"


@pytest.mark.parametrize("tiny", [1e-7, 1e-12])
def test_a_tiny_member_of_a_set_counts_beside_a_large_one(tiny):
    plain = linear([(0, tiny), (0, 10**6)], continuous=2)
    found = diff(plain, replace(plain, sets=[([0, 1], 1)]))
    assert (found.verdict, found.admitted) == ("different", (True, False))


@pytest.mark.parametrize(
    ("field", "ours", "theirs"),
    [
        ("sets", ([0, 1, 2], 2), ([1, 0, 2], 2)),
        ("indicators", ([(1, (1,))], None, 0, 0, 0), ([(1, (1,))], None, 0, 0, 1)),
    ],
)
def test_a_sets_order_and_a_switchs_value_matter(field, ours, theirs):
    pair = (replace(linear(BITS), **{field: [row]}) for row in (ours, theirs))
    assert diff(*pair).verdict == "different"


def test_prices_count_with_the_sense():
    case = kind_case("soft", 1)
    case.higher = [(2, (0, 1, 2))]
    costs, maximise = [-cost for cost in case.linear.costs], not case.linear.maximise
    opposed = replace(case, linear=replace(case.linear, costs=costs, maximise=maximise))
    assert diff(case, replace(opposed, higher=[(-2, (0, 1, 2))])).verdict == "equivalent"
    lines = diff(case, replace(case, higher=[(2.5, (2, 1, 0))])).differences
    assert lines == [
        "the cost of x0 * x1 * x2 is 2 in the first model, and 2.5 in the second model"
    ]


def test_a_product_of_spins():
    plain = linear([(-1, 1)] * 2)
    unequal = replace(plain, polynomials=[([(1, (0, 1))], None, 0)])
    models = model_of(unequal), model_of(linear(plain.linear.bounds, ([1, 1], 0, 0)))
    problems = [ModelProblem("spins", model, spins=np.ones(2, bool)) for model in models]
    assert quboard.diff(*problems).verdict == "equivalent"
    assert quboard.diff(*models).verdict == "different"


def test_what_has_no_linear_form_is_settled_where_it_can_be_and_else_named():
    def unbounded(*limits, rows=()):
        plain = linear([(0, 1), (0, 1), (0, None)], *rows, continuous=1)
        return replace(plain, indicators=[([(1, (2,))], None, limit, 0, 1) for limit in limits])

    assert diff(unbounded(5), unbounded(6)).witness["x2"] == 6
    assert diff(unbounded(5), unbounded(5, rows=[([1, 1, 0], None, 2)])).verdict == "equivalent"
    found = diff(unbounded(5), unbounded(5, 6))
    assert found.verdict == "equivalent", found.detail
    plain = linear([(-1, 1)] * 2, continuous=2)
    saddle, wider = (replace(plain, polynomials=[([(1, (0, 1))], None, x)]) for x in (0.5, 0.75))
    both = replace(plain, polynomials=saddle.polynomials + wider.polynomials)
    found = diff(saddle, both)
    assert found.verdict == "unknown"
    assert "form of quad0, since it multiplies continuous variables" in found.detail
    need("scip")
    assert diff(saddle, both, solver="scip").verdict == "equivalent"


@pytest.mark.parametrize(("limit", "verdict"), [(5, "equivalent"), (6, "different")])
def test_indicators_with_products(limit, verdict):
    linear = Case([(0, 1), (0, 3), (0, 3)], [], [1, 1, 1])
    cases = (KindCase(linear, indicators=[([(1, (1, 2))], None, u, 0, 1)]) for u in (4, limit))
    assert diff(*cases).verdict == verdict


@pytest.mark.parametrize(("cost", "verdict"), [(0, "equivalent"), (1, "different")])
def test_a_soft_equality_beside_one_of_its_sides(cost, verdict):
    x = [(1, (0,))]
    both = KindCase(Case([(0, 2)], [], [0]), soft=[(x, 0, 0, 1, False)])
    one = KindCase(Case([(0, 2)], [], [cost]), soft=[(x, None, 0, 1, False)])
    assert diff(both, one).verdict == diff(one, both).verdict == verdict
