"""From a Model to its QUBO, against enumeration."""

import itertools
import json
import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from dwave.samplers import SimulatedAnnealingSampler
from quboard.core.recipe import Recipe
from quboard.errors import InputError, TooLarge
from quboard.formats.latex import latex
from quboard.formats.models.reading import read_model
from quboard.formats.qubo_record import qubo_from_record, qubo_record
from quboard.transforms.bounds import tightened
from quboard.transforms.encode import ENCODINGS
from quboard.transforms.formulate import FORMULATIONS, formulate_model
from quboard.transforms.presolve import integer_program
from small_models import INF, Small, all_states, knapsack, random_small, random_structured, tour

FAULTS = Path(__file__).parent / "data" / "faults"
HALF = Fraction(1, 2)


def qubo_of(small, formulation=None, **choices):
    return formulate_model(small.model(), Recipe.of(formulation, **choices))


def exact_points(points):
    return [tuple(Fraction(x).limit_denominator(1000) for x in row) for row in points.tolist()]


def enumerated(qubo):
    """Every state of the model's bits with its best slack, its energy, and whether it is valid."""
    states = qubo.penalties.with_slack(all_states(qubo.penalties.bits))
    return states, qubo.energies(states), ~qubo.penalties.misses(states).any(axis=1)


def check_by_enumeration(qubo, solutions):
    """The valid states are the solutions at their costs, and the ground states the optimal ones."""
    states, energies, valid = enumerated(qubo)
    points = exact_points(qubo.back(states[valid]))
    assert set(points) == set(solutions)
    assert energies[valid] == pytest.approx([float(solutions[point]) for point in points])
    assert qubo.safe
    if solutions:
        assert valid[energies <= energies.min() + 1e-9].all()
    for point in list(solutions)[:3]:
        state = qubo.forward(np.array(point, float))[None]
        assert not qubo.penalties.misses(state).any()
        assert exact_points(qubo.back(state)) == [point]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_ground_states_are_the_optimal_solutions(encoding):
    for seed in range(60):
        small = random_small(seed)
        check_by_enumeration(qubo_of(small, encoding=encoding), small.solutions())


def test_the_weights_of_assignments_counts_covers_and_knapsacks_are_safe():
    for seed in range(160):
        small = random_structured(seed)
        check_by_enumeration(qubo_of(small, encoding=ENCODINGS[seed // 5 % 4]), small.solutions())


@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_the_couplers_give_the_same_energies(formulation):
    for seed in range(20):
        qubo = qubo_of(random_small(seed), formulation, encoding=ENCODINGS[seed % 4])
        states = np.random.default_rng(seed).integers(2, size=(30, qubo.size))
        assert qubo.to_bqm().energies((states, qubo.names())) == pytest.approx(
            qubo.energies(states)
        )


def test_no_slack_does_better_than_the_best():
    qubo = qubo_of(knapsack())
    least = qubo.energies(all_states(qubo.size)).reshape(-1, 2**4).min(axis=0)
    assert least.tolist() == enumerated(qubo)[1].tolist()


def test_derived_bounds_keep_every_solution():
    narrowed = 0
    for seed in range(200):
        small = random_small(seed, integers=3, binaries=1)
        model = small.model()
        variables = tightened(model).variables
        narrowed += (variables.upper < model.variables.upper).any()
        for point in small.solutions():
            assert not variables.outside(np.array(point)).any()
    assert narrowed > 30


@pytest.mark.parametrize(
    ("price", "budget", "most"),
    [(0.1, 0.3, 3), (1 / 3, 1, 3), (333333333333.33, 999999999999.99, 3)],
)
def test_a_bound_that_is_met_exactly_is_kept(price, budget, most):
    model = Small([(0, INF)], [("r", [price], -INF, budget)], [1]).model()
    assert tightened(model).variables.upper.tolist() == [most]


def test_bounds_that_chase_each_other_stop():
    rows = [("a", [1, -1], 1, INF), ("b", [-1, 1], 1, INF)]
    endless = tightened(Small([(0, INF)] * 2, rows, [1, 1]).model()).variables
    assert np.isfinite(endless.lower).all()
    crossed = tightened(Small([(0, 9)] * 2, rows, [1, 1]).model()).variables
    assert (crossed.lower > crossed.upper).any()


def test_a_missing_bound_is_derived_or_asked_for():
    small = Small([(0, INF), (0, INF)], [("r", [2, 0], -INF, 7)], [1, 1])
    program = integer_program(small.model(), {}, need_bounds=False)
    assert program.model.variables.upper.tolist() == [3, INF]
    with pytest.raises(InputError, match="No upper bound is given for v1,"):
        qubo_of(small)


@pytest.mark.parametrize(
    "small",
    [
        Small([(0, 1)] * 2, [("r", [2, 2], 1, 1)], [1, 1]),
        Small([(0, 1)] * 2, [("r", [1, 1], 3, INF)], [1, 1]),
        Small([(1, 1), (0, INF)], [("r", [1, 1], -INF, 0)], [1, 1]),
        Small([(0.2, 0.8), (0, 1)], [], [1, 1]),
        Small([(2, 1), (0, 1)], [], [0, 1], continuous=(0,)),
    ],
)
def test_an_infeasible_model_has_no_valid_state(small):
    qubo = qubo_of(small)
    assert not enumerated(qubo)[2].any()
    assert qubo.to_bqm().num_variables == qubo.size


def test_sizes_are_an_experts():
    eight_cities = tour(8)
    qubo = qubo_of(eight_cities)
    assert qubo.names() == [f"v{k}" for k in range(64)]
    assert qubo.weights["all"] <= max(eight_cities.products.values()) + 1
    assert formulate_model(read_model(FAULTS / "big-m.lp"), Recipe()).size == 4
    sudoku = read_model(FAULTS / "sudoku.lp")
    assert formulate_model(sudoku, Recipe()).size == 153
    solved = integer_program(sudoku, {}, need_bounds=True)
    assert sudoku.admits(solved.back(all_states(0))[0])


def test_a_model_without_rows_passes_through():
    model = Small([(0, 1)] * 3, [], [1, 0, -2], {(0, 1): 0.25}).model()
    qubo = formulate_model(model, Recipe())
    assert qubo.objective is model.objective and qubo.weights == {} and qubo.beta_range() is None
    assert (qubo.describe()["precision"], qubo.describe()["precision_bits"]) == (8, 4)


@pytest.mark.parametrize(("encoding", "bits"), list(zip(ENCODINGS, [3, 5, 6, 5], strict=True)))
def test_the_more_specific_encoding_wins(encoding, bits):
    qubo = qubo_of(
        Small([(2, 7), (0, 7), (0, 1)], [], [1] * 3), encoding={"v": "unary", "v0": encoding}
    )
    assert qubo.names()[0] == "bit[v0,1]" and qubo.names()[-1] == "v2"
    assert qubo.size == bits + 7 + 1
    assert sum(qubo.describe()["encodings"].values()) == 2


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"encoding": "onehot"}, "Did you mean one-hot"),
        ({"encoding": {"w": "unary"}}, "Unknown variable 'w'"),
        ({"step": {"w": 1}}, "Unknown variable 'w'"),
        ({"weights": {"rom": 1}}, "Did you mean room"),
        ({"formulation": "lines"}, "Choose from penalty, slack-free"),
    ],
)
def test_unknown_names_are_refused(choice, message):
    with pytest.raises(InputError, match=message):
        qubo_of(knapsack(), **choice)


def test_too_many_bits_are_refused():
    with pytest.raises(TooLarge, match=r"encoding.+binary"):
        qubo_of(Small([(0, 10**9)], [], [1]), encoding="unary")


def on_values(small, values):
    """The solutions in which each variable takes one of its listed values."""
    return {p: small.cost(p) for p in itertools.product(*values) if small.keeps(p)}


def test_slacks_take_no_bits_and_are_filled_in():
    rows = [("a", [3, 4, 2, -1, 0], 6, 6), ("b", [1, -1, 0, 0, HALF], 0, 2)]
    bounds = [(0, 2), (0, 2), (0, 1), (0, 2.5), (0, 3)]
    small = Small(bounds, rows, [1, 2, 0, 0, 0], continuous=(2, 3, 4))
    qubo = qubo_of(small)
    states, _, valid = enumerated(qubo)
    points = exact_points(qubo.back(states[valid]))
    assert qubo.penalties.bits == 4 and not qubo.notes and all(map(small.keeps, points))
    halves = [HALF * k for k in range(7)]
    solutions = on_values(small, [range(3), range(3), halves, halves, halves])
    assert {point[:2] for point in points} == {point[:2] for point in solutions}


def test_a_variable_that_equalities_define_takes_no_bits():
    rows = [("load", [1, 2, 1, -2, 0], 0, 0), ("rest", [0, 0, 1, 1, 1], 3, 3)]
    bounds = [(0, 1), (0, 1), (0, 1), (0, 1.5), (-INF, INF)]
    small = Small(bounds, rows, [1, -3, 0, 1, 2], {(3, 3): 2, (0, 4): -1}, continuous=(3, 4))
    qubo, halves = qubo_of(small), [HALF * k for k in range(8)]
    assert qubo.names()[:3] == ["v0", "v1", "v2"] and qubo.penalties.bits == 3 and not qubo.notes
    check_by_enumeration(qubo, on_values(small, [range(2)] * 3 + [halves] * 2))


def test_with_continuous_variables_no_point_of_the_grid_is_lost_and_none_is_invalid():
    for seed in range(60):
        small = replace(random_small(seed, binaries=2), continuous=(0, 1))
        if seed % 2:
            small = replace(small, linear=[0, *small.linear[1:]], products={})
        qubo = qubo_of(small, step=0.5)
        states, energies, valid = enumerated(qubo)
        points = exact_points(qubo.back(states[valid]))
        assert all(map(small.keeps, points))
        assert energies[valid] == pytest.approx([float(small.cost(point)) for point in points])
        halves = [[HALF * k for k in range(2 * low, 2 * up + 1)] for low, up in small.bounds[:2]]
        for point, cost in on_values(small, [*halves, range(2), range(2)]).items():
            state = qubo.penalties.with_slack(qubo.forward(np.array(point, float))[None])
            assert qubo.energies(state) == pytest.approx([float(cost)])


def test_a_long_sum_that_other_rows_use_stays_a_variable():
    size = 150
    rows = [("total", [2] * size + [-1], -1, -1), ("cap", [1] + [0] * (size - 1) + [1], -INF, 8)]
    small = Small([(0, 1)] * size + [(0, INF)], rows, [0] * size + [1], continuous=(size,))
    program = integer_program(small.model(), {}, need_bounds=True)
    point = np.array([1, 1, 1] + [0] * (size - 3) + [7])
    state = program.forward(point)
    assert program.model.variables.upper[-1] == state[-1] == 3 and program.model.admits(state)
    assert program.model.objective.value(state) == 7


def test_a_grid_is_asked_for_and_stated():
    rows = [("r", [2, 10], -INF, 6)]
    small = Small([(0, 2), (0.05, INF)], rows, [1, 7], maximise=True, continuous=(1,))
    with pytest.raises(InputError, match=r"v1 is continuous.*step.+v1"):
        qubo_of(small)
    with pytest.raises(InputError, match="No multiple of 1 lies within the bounds of v0"):
        qubo_of(Small([(0.2, 0.8)], [], [1], continuous=(0,)), step=1)
    qubo = qubo_of(small, step={"v1": 0.1})
    assert "proves nothing" in qubo.notes[0] and qubo.restricted == "grid"
    check_by_enumeration(qubo, on_values(small, [range(3), [Fraction(k, 10) for k in range(9)]]))
    assert 0.3 in qubo.back(enumerated(qubo)[0])[:, 1]
    assert qubo.forward(np.array([0, 0.25])) is None


@pytest.mark.parametrize("sides", [(-INF, 1.3), (1.3, INF), (0.4, 1.9)])
def test_full_precision_rows_are_rounded_inward(sides):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        row = [Fraction(x) for x in rng.uniform(-0.5, 1, 7).tolist()]
        small = Small(
            [(0, 1)] * 6 + [(-1, 2)], [("r", row, *sides)], rng.integers(9, size=7).tolist()
        )
        qubo = qubo_of(small)
        assert "rounded inward" in qubo.notes[0] and qubo.to_bqm().num_variables < 35
        states, _, valid = enumerated(qubo)
        assert set(exact_points(qubo.back(states[valid]))) == set(small.solutions())


def test_rounding_admits_no_point_just_past_the_bound():
    row = [0.1234567890123457, 0.7654321098765431, 0.3141592653589793]
    qubo = qubo_of(Small([(0, 1)] * 3, [("r", row, -INF, row[0] + row[1] - 1e-13)], [1] * 3))
    assert qubo.penalties.misses(np.array([[1, 1, 0], [1, 0, 1]])).any(axis=1).tolist() == [1, 0]


def test_harmonic_coefficients_with_hundreds_of_digits_in_common():
    row = [1 / k for k in range(1, 1001)]
    model = Small([(0, 1)] * 1000, [("r", row, -INF, 2)], [1] * 1000).model()
    program = integer_program(model, {}, need_bounds=True).model
    assert program.matrix.sum() < 2**53
    assert [program.admits(np.arange(1000) < k) for k in (3, 4)] == [True, False]


def test_a_full_precision_equality_is_refused():
    row = [0.1234567890123457, 0.7654321098765431, 0.31415926535897937]
    with pytest.raises(TooLarge, match="allow a range"):
        qubo_of(Small([(0, 1)] * 3, [("r", row, row[1], row[1])], [1] * 3))


def test_money_is_never_rounded():
    row = [123456789012.34, 234567890123.45, 345678901234.57]
    qubo = qubo_of(Small([(0, 1)] * 3, [("r", row, -INF, 358024679135.79)], [-1] * 3))
    assert not qubo.notes and not qubo.penalties.misses(np.array([[1, 1, 0]])).any()
    with pytest.raises(TooLarge, match="cannot hold exactly"):
        qubo.to_bqm()


def covering(size):
    """Each row is covered by its own set and the next. The rows' names have nothing in common."""
    rows = np.eye(size - 1, size, dtype=int) + np.eye(size - 1, size, 1, dtype=int)
    named = [(f"id{k}z", row.tolist(), 1, INF) for k, row in enumerate(rows)]
    return Small([(0, 1)] * size, named, list(range(1, size + 1)))


@pytest.mark.parametrize("size", [5, 200])
def test_weights_go_row_by_row_and_can_be_given_back(size):
    qubo = qubo_of(covering(size))
    assert qubo.row_weight.tolist() == list(range(2, size + 1)) and len(qubo.weights) < 6
    again = qubo_of(covering(size), weights=qubo.weights)
    assert again.safe and (again.row_weight == qubo.row_weight).all()
    changed = qubo_of(covering(size), weights={"id1z": 0.5})
    assert changed.row_weight[:3].tolist() == [2, 0.5, 4] and not changed.safe
    halved = qubo_of(covering(size), weights={"per-constraint": 0.5})
    assert (halved.row_weight == qubo.row_weight / 2).all()


def test_the_more_specific_weight_wins():
    rows = [(name, [1, 1], -INF, 1) for name in ("room[1]", "room[2]", "door")]
    weights = {"room[2]": 3, "room": 2, "all": 1}
    assert qubo_of(Small([(0, 1)] * 2, rows, [1, 1]), weights=weights).price.tolist() == [2, 3, 1]


def test_slack_free_has_no_slack_and_claims_nothing():
    qubo = qubo_of(knapsack(), "slack-free")
    assert qubo.size == 4 and not qubo.safe and "not proved safe" in qubo.notes[0]
    states, energies, valid = enumerated(qubo)
    assert set(exact_points(states[valid])) == set(knapsack().solutions())
    assert valid[energies.argmin()]


def test_annealing_ends_in_valid_tours():
    qubo = qubo_of(tour(5))
    reads = SimulatedAnnealingSampler().sample(
        qubo.to_bqm(named=False), num_reads=20, seed=0, beta_range=qubo.beta_range()
    )
    assert not qubo.penalties.misses(reads.record.sample).any()
    tours = (np.eye(5, dtype=int)[list(p)].ravel() for p in itertools.permutations(range(5)))
    assert reads.first.energy == min(map(tour(5).cost, tours))


@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_a_stored_qubo_is_the_same(formulation):
    rows = [("r", [2, 3, 1], 7, 7)]
    mixed = Small([(0, 2), (0, 2), (0, 3)], rows, [1, 2, 0], continuous=(1, 2))
    for seed, small in enumerate([mixed, *map(random_small, range(12))]):
        qubo = qubo_of(small, formulation, encoding=ENCODINGS[seed % 4], step=0.5)
        stored = qubo_from_record(json.loads(json.dumps(qubo_record(qubo))))
        states = np.random.default_rng(seed).integers(2, size=(50, qubo.size))
        assert (stored.describe(), stored.names()) == (qubo.describe(), qubo.names())
        assert (stored.energies(states) == qubo.energies(states)).all()
        assert (stored.penalties.misses(states) == qubo.penalties.misses(states)).all()
        assert (stored.back(states) == qubo.back(states)).all()


def test_a_record_that_does_not_add_up_is_refused():
    record = qubo_record(qubo_of(knapsack()))
    record["decoding"] = qubo_record(qubo_of(tour(3)))["decoding"]
    with pytest.raises(ValueError, match="differ in length"):
        qubo_from_record(record)


def test_latex_has_the_products_and_a_line_a_penalty():
    rows = [("one", [1, 1, 1], 1, 1), ("cap", [1, 1, 0], -INF, 1)]
    small = Small([(0, 1)] * 3, rows, [2, 0, -1], {(0, 2): 3}, constant=4)
    lines = latex(qubo_of(small, weights={"all": 6}))
    assert [re.sub(r"x_\{\\text\{(v.)}}", r"\1", line) for line in lines][2:-1] == [
        "H ={} & 2 v0 - v2 + 3 v0 v2 + 4",
        r"\\ & + 6 \left(v0 + v1 + v2 - 1\right)^2",
        r"\\ & + 3 \left(v0 + v1\right)\left(v0 + v1 - 1\right)",
    ]
