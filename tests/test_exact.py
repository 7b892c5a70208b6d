"""Every exact solver behind solve_exactly, against enumeration and against solvers that err."""

import csv
import importlib
import random
from dataclasses import replace
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from enumeration import SHAPES, Case, random_case
from exact_support import ENGINES, engine_of, fault, model_of, solved_by
from quboard.core.recipe import Recipe
from quboard.core.solver import Outcome, Settings
from quboard.engines import highs
from quboard.engines.milp import TAKES, Options
from quboard.errors import InputError, SolverError, SolverUnavailable, TooLarge
from quboard.formats.models import read_model
from quboard.runs.exact import solve_exactly
from quboard.transforms.formulate import formulate_model
from support import need

FAULTS = Path(__file__).parent / "data" / "faults"
WITH_CONTINUOUS = [solver for solver in ENGINES if solver != "cp-sat"]
FREE, NATURAL, BINARY = (None, None), (0, None), (0, 1)
KNAPSACK = Case([BINARY] * 4, [([3, 4, 5, 6], None, 10)], [4, 5, 7, 8], constant=100, maximise=True)
"""Its optimum is 113."""


@cache
def case_with_optimum(shape, seed):
    case = random_case(shape, seed)
    return case, case.optimum()


def behind(solve, case, **settings):
    return solve_exactly(solve, TAKES["highs"], model_of(case), Settings(**settings))


@pytest.mark.parametrize("shape", SHAPES)
def test_highs_proves_the_enumerated_optimum(shape, floats_alone):
    for seed in range(40):
        case, optimum = case_with_optimum(shape, seed)
        reported = []
        outcome = solved_by("highs", model_of(case), report=reported.append)
        assert outcome.status == ("infeasible" if optimum is None else "solved"), seed
        assert {fault(case, each, optimum) for each in [*reported, outcome]} == {None}, seed


@pytest.mark.parametrize("solver", [solver for solver in ENGINES if solver != "highs"])
def test_other_solvers_claim_nothing_false_and_mostly_decide(solver):
    decided = []
    # On huge integers some solvers search until their time is up.
    for shape in [shape for shape in SHAPES if shape != "large"]:
        for seed in range(8):
            case, optimum = case_with_optimum(shape, seed)
            if solver in WITH_CONTINUOUS or not case.continuous:
                outcome = solved_by(solver, model_of(case))
                assert fault(case, outcome, optimum) is None, (shape, seed)
                assert outcome.stop == "finished" or outcome.detail
                decided.append(outcome.stop == "finished")
    assert np.mean(decided) > 0.9


@pytest.mark.parametrize(
    ("shape", "seed"),
    [
        ("mixed", 1068),
        ("mixed", 1854),
        ("mixed", 3833),
        ("mixed", 4304),
        ("big-m", 554),
        ("large", 40),
        ("large", 110),
    ],
)
def test_models_on_which_highs_errs_even_with_narrow_rows(shape, seed, floats_alone):
    case, optimum = case_with_optimum(shape, seed)
    outcome = solved_by("highs", model_of(case))
    assert outcome.status == "solved"
    assert fault(case, outcome, optimum) is None


@pytest.mark.parametrize("solver", ENGINES)
def test_files_with_awkward_numbers(solver):
    with (FAULTS / "answers.csv").open() as file:
        answers = [line for line in csv.DictReader(file) if line["command"].startswith("solve")]
    answers = [line for line in answers if line["kind"] in ("numbers", "quadratic", "integer")]
    assert len(answers) >= 10
    for line in answers:
        model = read_model(FAULTS / line["file"])
        outcome = solved_by(solver, model)
        assert outcome.status == "solved", line["file"]
        assert model.objective.value(outcome.point) == Fraction(line["right"]), line["file"]


@pytest.mark.parametrize("solver", WITH_CONTINUOUS)
@pytest.mark.parametrize(
    ("case", "status", "value"),
    [
        (Case([NATURAL] * 2, [([1, -1], None, 3)], [-1, 0]), "unbounded", None),
        (Case([NATURAL] * 2, [([2, -3], 1, 1)], [-1e-12, 0]), "unbounded", None),
        (Case([BINARY, FREE], [([1, 1], None, 3)], [1e9, 1], continuous=1), "unbounded", None),
        (Case([FREE], [], [1]), "unbounded", None),
        (Case([NATURAL, BINARY, BINARY], [([0, 2, 3], 4, 4)], [-1, 0, 0]), "infeasible", None),
        (Case([FREE] * 2, [([2, -2], 1, 1)], [1, 1]), "infeasible", None),
        (
            Case([FREE] * 2, [([1, 1], 2, None), ([1, 1], None, 1)], [1, 0], continuous=2),
            "infeasible",
            None,
        ),
        (Case([FREE] * 2, [([1, -1], None, 3), ([1, 1], None, 8)], [-2, 0]), "solved", -10),
        (
            Case([FREE] * 2, [([1, -1], None, 3), ([1, 1], None, 8)], [-2, 0], continuous=2),
            "solved",
            -11,
        ),
    ],
)
def test_unbounded_is_told_from_infeasible(solver, case, status, value):
    outcome = solved_by(solver, model_of(case))
    assert (outcome.status, outcome.value) == (status, value)


@pytest.mark.parametrize(("gain", "status"), [(1, "unbounded"), (-1, "solved")])
def test_a_near_tie_decides_whether_a_model_is_unbounded(gain, status):
    case = Case([NATURAL] * 2, [([1, -1], 0, 0)], [10**12, -(10**12) - gain])
    assert solved_by("highs", model_of(case)).status == status


@pytest.mark.parametrize("solver", ["pyomo-gurobi", "scip"])
def test_products_of_continuous_variables_go_to_the_solvers_that_take_them(solver):
    bowl = Case([FREE] * 2, [([1, 1], 1, 1)], [0, 0], {(0, 0): 1, (1, 1): 3}, continuous=2)
    outcome = solved_by(solver, model_of(bowl))
    assert (outcome.status, outcome.value) == ("solved", pytest.approx(0.75, abs=1e-5))


def test_cp_sat_proves_nothing_about_values_beyond_its_own_range(floats_alone):
    cover = Case([NATURAL] * 2, [([3, 5], 7, None)], [2, 3])
    assert solved_by("cp-sat", model_of(cover)).status == "solved"
    rising = Case([NATURAL] * 2, [([1, -1], None, 3)], [-1, 0])
    assert solved_by("cp-sat", model_of(rising)).status == "unbounded"
    level = solved_by("cp-sat", model_of(replace(rising, costs=[-1, 1])))
    assert (level.status, level.stop, level.value) == ("feasible", "precision", -3)


def test_cbc_proves_nothing_about_huge_integers(floats_alone):
    case = Case([NATURAL] * 2, [([3, 5], None, 10**12 + 1)], [2, 3], maximise=True)
    outcome = solved_by("pyomo-cbc", model_of(case))
    assert (outcome.stop, outcome.bound) == ("precision", None)
    assert solved_by("highs", model_of(case)).value == 666_666_666_667


@pytest.mark.parametrize("seed", [79, 586])
def test_models_on_which_cp_sat_errs_with_wide_rows(seed):
    case, optimum = case_with_optimum("binary", seed)
    assert solved_by("cp-sat", model_of(case), threads=1).value == float(optimum)


def test_cp_sat_refuses_a_continuous_variable_by_name():
    with pytest.raises(InputError, match=r"x3 is continuous.*highs"):
        solved_by("cp-sat", model_of(replace(KNAPSACK, continuous=1)))


@pytest.mark.parametrize(
    ("case", "status", "value"),
    [
        (Case([], [], [], constant=7), "solved", 7),
        (Case([(-2, 5), (1, 4), FREE], [], [1, -1, 0], maximise=True), "solved", 4),
        (Case([(3, 2)], [], [1]), "infeasible", None),
        (Case([BINARY], [([0], 1, None)], [1]), "infeasible", None),
        (
            Case([BINARY] * 2, [([Fraction("0.2"), Fraction("0.4")], 0.3, 0.3)], [1, 1]),
            "infeasible",
            None,
        ),
    ],
)
def test_trivial_models_need_no_solver(case, status, value):
    outcome = behind(lambda model, settings: pytest.fail("a solver was called"), case)
    assert (outcome.status, outcome.value) == (status, value)


@pytest.mark.parametrize(
    "point", [[1, 1, 1, 1], [1, 1], [2, 0, 0, 0], [np.nan, 0, 0, 0], [0.6, 0.6, 0.6, 0]]
)
def test_a_wrong_point_is_an_error(point):
    with pytest.raises(SolverError, match="gave a wrong answer"):
        behind(lambda model, settings: Outcome("solved", point=np.array(point)), KNAPSACK)


def test_infeasible_at_the_time_limit_is_unknown():
    outcome = behind(lambda model, settings: Outcome("infeasible"), KNAPSACK, time_limit=0)
    assert (outcome.status, outcome.stop) == ("unknown", "time_limit")


def test_infeasible_is_not_believed_beside_a_valid_point():
    start = np.array([1, 0, 0, 0])
    outcome = behind(lambda model, settings: Outcome("infeasible"), KNAPSACK, start=start)
    assert (outcome.status, outcome.stop, outcome.value) == ("feasible", "precision", 104)
    assert "cannot carry a proof" in outcome.detail


def test_a_run_that_is_cut_short_has_its_bound_in_the_models_terms():
    def cut_short(model, settings):
        point = np.array([0.0, 0, 0, 1])
        bound = 14.5 / 8 * float(model.objective.linear @ point)
        return Outcome("feasible", "time_limit", point, bound=bound, info={"nodes": 3})

    outcome = behind(cut_short, KNAPSACK)
    assert (outcome.status, outcome.value, outcome.bound) == ("feasible", 108, 114)
    assert outcome.info == {"nodes": 3}


def test_an_integer_that_leaks_through_a_large_coefficient_is_branched_on():
    case = Case(
        [BINARY, (0, 1)], [([-5000, 1], None, 0), ([0, 1], 0.004, None)], [9, 1], continuous=1
    )

    def leaky(model, settings):
        if model.variables.fixed[0]:
            return highs.solve(model, settings)
        relaxed = replace(model.variables, integer=np.zeros(2, bool))
        return highs.solve(replace(model, variables=relaxed), settings)

    outcome = behind(leaky, case)
    assert (outcome.status, outcome.value) == ("solved", pytest.approx(9.004))


def tight_knapsack():
    """A model that takes a solver many nodes, and many better points."""
    weights = np.random.default_rng(1).integers(1, 100, (3, 40)).tolist()
    rows = [(row, None, sum(row) // 2) for row in weights]
    return model_of(Case([BINARY] * 40, rows, np.sum(weights, axis=0).tolist(), maximise=True))


@pytest.mark.parametrize("solver", ["highs", "pyomo-highs", "pyomo-gurobi", "scip", "cp-sat"])
def test_a_solver_stops_at_the_target_and_reports_valid_points(solver):
    model, reported = tight_knapsack(), []
    outcome = solved_by(solver, model, target=2000, report=reported.append, threads=1)
    assert (outcome.status, outcome.stop) == ("feasible", "target")
    assert outcome.value >= 2000
    assert reported[-1].value == outcome.value
    assert all(model.admits(each.point) for each in reported if each.point is not None)


@pytest.mark.parametrize("solver", ["highs", "pyomo-gurobi", "scip", "cp-sat"])
def test_an_engine_reports_points_itself_and_takes_a_partial_start(solver):
    (engine, backend), reported = engine_of(solver), []
    settings = Settings(backend=backend, start=np.array([1, 1]), report=reported.append)
    outcome = engine.solve(model_of(KNAPSACK), replace(settings, options=Options(presolve=False)))
    assert outcome.point.round().tolist() == [0, 1, 0, 1]
    assert max(each.value for each in reported if each.point is not None) == pytest.approx(113)
    assert all(each.bound is None or each.bound > 112.9 for each in reported)


@pytest.mark.parametrize("solver", ENGINES)
def test_a_time_limit_of_zero_builds_and_does_not_solve(solver):
    outcome = solved_by(solver, model_of(KNAPSACK), time_limit=0)
    assert (outcome.status, outcome.stop) == ("unknown", "time_limit")
    assert outcome.build_seconds is not None


def test_the_model_that_is_read_back_is_the_one_that_was_given():
    model = model_of(replace(KNAPSACK, rows=[([3e9 + 0.01, 4e9, 5e9, 6e9], None, 1e10)]))
    built = solved_by("pyomo-highs", model, read_back=True).built
    assert built.matrix.toarray().tolist() == model.matrix.toarray().tolist()
    assert built.objective.linear.tolist() == [4, 5, 7, 8]


@pytest.mark.parametrize("solver", ["highs", "pyomo-highs"])
def test_highs_changes_its_thread_count_within_a_process(solver):
    values = [
        solved_by(solver, model_of(KNAPSACK), threads=count).value for count in (1, 2, None, 1)
    ]
    assert values == [113] * 4


def test_cbc_survives_a_model_that_its_bounds_show_to_be_infeasible():
    case, optimum = case_with_optimum("integer", 16)
    assert optimum is None
    assert solved_by("pyomo-cbc", model_of(case)).status == "infeasible"


@pytest.fixture
def gurobi_ising():
    need("gurobi-ising")
    return importlib.import_module("quboard.engines.gurobi_ising")


def test_gurobi_ising_claims_nothing_false(gurobi_ising):
    statuses = set()
    for seed in range(60):
        case, optimum = case_with_optimum("integer", seed)
        try:
            qubo = formulate_model(model_of(case), Recipe())
            if qubo.size > 15:
                continue
            outcome = gurobi_ising.minimise(qubo, Settings())
        except TooLarge:
            continue
        if outcome.stop == "finished":
            assert fault(case, outcome, optimum) is None, seed
        statuses.add((outcome.status, outcome.stop))
    assert {
        ("solved", "finished"),
        ("infeasible", "finished"),
        ("feasible", "precision"),
    } <= statuses


def test_gurobi_ising_proves_nothing_from_a_qubo_that_falls_short(gurobi_ising):
    qubo = formulate_model(model_of(KNAPSACK), Recipe())
    assert gurobi_ising.minimise(qubo, Settings()).status == "solved"
    outcome = gurobi_ising.minimise(replace(qubo, notes=("A row was rounded.",)), Settings())
    assert (outcome.status, outcome.stop) == ("feasible", "precision")
    assert "A row was rounded." in outcome.detail


def test_an_expired_gurobi_licence_is_named(gurobi_ising, monkeypatch):
    import gurobipy

    def expired(*arguments, **keywords):
        raise gurobipy.GurobiError(gurobipy.GRB.Error.NO_LICENSE, "License expired 2020-01-01")

    monkeypatch.setattr(gurobipy, "Env", expired)
    with pytest.raises(SolverUnavailable, match="no valid licence: License expired"):
        solved_by("pyomo-gurobi", model_of(KNAPSACK))
    with pytest.raises(SolverUnavailable, match="no valid licence: License expired"):
        gurobi_ising.minimise(formulate_model(model_of(KNAPSACK), Recipe()), Settings())


@pytest.mark.parametrize("miss", [Fraction(1, 10), Fraction(-1, 10**9), Fraction(0)])
@pytest.mark.parametrize("from_below", [False, True])
def test_measured_rows_stay_in_floats_unless_a_point_just_misses_them(miss, from_below):
    rng = random.Random(0)
    rows = [[Fraction(rng.randint(10**8, 10**10), 10**9) for _ in range(7)] for _ in range(4)]
    # The best point of all keeps the rows just, or misses them by less than any tolerance.
    limits = [(row, None, 2 * sum(row) + miss) for row in rows]
    if from_below:
        limits = [([-a for a in row], -upper, None) for row, _, upper in limits]
    case = Case([(0, 2)] * 7, limits, [rng.randint(1, 9) for _ in range(7)], maximise=True)
    outcome = solved_by("highs", model_of(case))
    assert (outcome.status, outcome.value) == ("solved", case.optimum())
    assert outcome.info["transforms"] == ["rows in digits" if miss < 0 else "rows with a margin"]
