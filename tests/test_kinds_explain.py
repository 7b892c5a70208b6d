"""explain on every kind of constraint, held against the enumeration in ``kind_cases``."""

import random
from dataclasses import replace

import numpy as np
import pytest
import quboard
from enumeration import Case
from kind_cases import KINDS, KindCase, kind_case, model_of
from quboard.problems.model import ModelProblem
from quboard.studies.explain.cases import _split, _within_ranges

HARD = [kind for kind in KINDS if kind not in ("higher", "soft")]


def contradicted(kind, seed):
    """A case with linear rows that leave only points which its other constraints rule out."""
    case, rng = kind_case(kind, seed, binary=kind != "indicator"), random.Random(seed)
    ruled_out = [x for x in case.points() if case.linear.admits(x) and not case.admits(x)]
    point = rng.choice(ruled_out or list(case.points()))
    rows = [([int(j == k) for j in range(len(point))], x, x) for k, x in enumerate(point)]
    return replace(case, linear=replace(case.linear, rows=case.linear.rows + rows))


def keeping(case, names):
    """The case with only the parts of these names. A dropped bound is far away."""

    def kept(rows, name):
        return [row for k, row in enumerate(rows) if name(k) in names]

    bounds = [
        pair if pair == (0, 1) or f"x{k}" in names else (-9, 9)
        for k, pair in enumerate(case.linear.bounds)
    ]
    linear = replace(
        case.linear, bounds=bounds, rows=kept(case.linear.rows, lambda k: f"row[{k + 1}]")
    )
    low = [row for row in case.polynomials if max(len(f) for _, f in row[0]) <= 2]
    high = [row for row in case.polynomials if row not in low]
    return KindCase(
        linear,
        polynomials=kept(low, "quad{}".format) + kept(high, "poly{}".format),
        indicators=kept(case.indicators, "when{}".format),
        sets=kept(case.sets, "set{}".format),
        semis=kept(case.semis, "semi{}".format),
    )


def has_solution(case):
    return any(map(case.admits, case.points()))


@pytest.mark.parametrize("kind", [*HARD, "all"])
def test_a_conflict_is_infeasible_and_minimal(kind, seeds=range(4)):
    named = set()
    for seed in seeds:
        case = contradicted(kind, seed)
        found = quboard.explain(model_of(case))
        assert found.status == ("feasible" if has_solution(case) else "infeasible"), seed
        if found.status == "infeasible":
            parts = {*found.rows, *found.bounds}
            assert found.minimal and not has_solution(keeping(case, parts)), (seed, found.detail)
            assert all(has_solution(keeping(case, parts - {part})) for part in parts), seed
            named |= parts
    assert any(name.startswith(("quad", "poly", "when", "set", "semi")) for name in named)


def explained(bounds, rows, continuous=0, **others):
    linear = Case(bounds, rows, [1] * len(bounds), continuous=continuous)
    return quboard.explain(model_of(KindCase(linear, **others)))


def test_a_bound_that_only_a_big_m_needs_is_dropped():
    rows = [([1, 1, 0], 1, None), ([0, 0, 1], 8, None)]
    indicators = [([(1, (2,))], None, 5 + k, k, 1) for k in range(2)]
    found = explained([(0, 1), (0, 1), (0, 100)], rows, 1, indicators=indicators)
    assert found.minimal and found.lines == [
        "row[1]: x0 + x1 >= 1",
        "row[2]: x2 >= 8",
        "when0: x0 = 1 -> x2 <= 5",
        "when1: x1 = 1 -> x2 <= 6",
    ]


@pytest.mark.parametrize(
    ("others", "line"),
    [
        ({"sets": [([0, 1], 1)]}, "set0: SOS1(x0, x1)"),
        ({"semis": [(1, 60, 100)]}, "semi0: x1 = 0 or 60 <= x1 <= 100"),
        ({"polynomials": [([(1, (0, 1))], None, 0.5)]}, "quad0: x0 * x1 <= 0.5"),
    ],
)
def test_other_kinds_need_no_bounds_either(others, line):
    found = explained([(0, 1), (0, 100)], [([1, 0], 1, None), ([0, 1], 0.75, 50)], 1, **others)
    assert found.minimal and not found.bounds and found.lines[-1] == line


@pytest.mark.parametrize(
    "others",
    [
        {"sets": [([0, 1, 2], 2)]},
        {"semis": [(1, 2, 3)]},
        {"indicators": [([(1, (2,))], None, 1, 0, 1)]},
        {"polynomials": [([(1, (1, 2))], 2, 4)]},
    ],
)
def test_the_cases_of_a_broken_constraint_lose_no_solution(others):
    case = KindCase(Case([(0, 1), (0, 3), (0, 3)], [], [0] * 3), **others)
    model = model_of(case)
    broken = next(point for point in case.points() if not case.admits(point))
    parts = _split(_within_ranges(model), np.array(broken, float))
    kept = [x for x in case.points() if any(part.admits(np.array(x, float)) for part in parts)]
    assert kept == list(case.solutions())


def test_a_bound_that_cannot_be_dropped_stays_with_the_reason():
    irrational = [([(1, (0, 0)), (-2, (1, 1))], 0, 0)]
    found = explained([(1, 20), (1, 20)], [], polynomials=irrational)
    assert (found.status, found.minimal, found.bounds) == ("infeasible", False, ["x0", "x1"])
    assert found.detail.startswith("There is no exact linear form of quad0, since x")


def test_soft_constraints_are_in_no_conflict():
    wish = [([(1, (0,))], 5, None, 1, False)]
    assert explained([(0, 1)], [], soft=wish).status == "feasible"
    assert explained([(0, 1)], [([1], 2, None)], soft=wish).rows == ["row[1]"]


def test_spins_keep_their_two_values():
    case = KindCase(Case([(-1, 1)] * 2, [], [0, 0]), [([(1, (0, 1))], 0, 0)])
    found = quboard.explain(ModelProblem("spins", model_of(case), spins=np.ones(2, bool)))
    assert found.lines == ["quad0: x0 * x1 = 0"] and found.minimal
