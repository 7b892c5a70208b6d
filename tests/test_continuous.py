"""Verdicts on models with continuous variables, against an oracle in fractions.

QUBOARD_MODELS sets how many models of each kind HiGHS gets. The other solvers get a tenth.
"""

import csv
import os
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import quboard
from enumeration import Case
from exact_support import ENGINES, model_of, solved_by
from mixed_models import KINDS, NOW, mixed_case, wrong_claim
from quboard.core.solver import Outcome, Settings
from quboard.engines import highs
from quboard.engines.milp import TAKES, Options
from quboard.formats.models import read_model
from quboard.problems.model import ModelProblem
from quboard.runs.check import beats
from quboard.runs.exact import solve_exactly
from support import need

DATA = Path(__file__).parent / "data" / "continuous"
MODELS = int(os.environ.get("QUBOARD_MODELS", 40))
SOLVERS = [solver for solver in ENGINES if solver != "cp-sat"]
FREE, NATURAL, BINARY = (None, None), (0, None), (0, 1)


def share_proved(solver, kind, seeds, size=None):
    """The share of the models that end in a proof. No claim on the way may be wrong."""
    proved = []
    for seed in seeds:
        (case, right), reported = mixed_case(kind, seed, size), []
        outcome = solved_by(solver, model_of(case), report=reported.append, time_limit=20)
        assert {wrong_claim(case, each, right) for each in [*reported, outcome]} == {None}, seed
        proved.append(outcome.stop == "finished")
    return np.mean(proved)


def problem_of(case):
    return ModelProblem("case", model_of(case))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("solver", SOLVERS)
def test_no_status_optimum_or_bound_is_wrong(solver, kind):
    assert share_proved(solver, kind, range(MODELS if solver == "highs" else MODELS // 10)) >= 0.99


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_too_large_for_fractions_is_confirmed_by_a_second_run(kind, floats_alone):
    # On these, two runs agree that nearly parallel rows never meet, and are wrong.
    seeds, share = ([*range(22), 225, 317, 446], 0.5) if kind == "parallel" else (range(25), 0.8)
    assert share_proved("highs", kind, seeds) >= share


@pytest.mark.parametrize(("kind", "size"), [("budget", 40), ("schedule", 6)])
def test_larger_budgets_and_schedules_end_in_a_proof(kind, size):
    assert share_proved("highs", kind, range(5), size) == 1


@pytest.mark.parametrize("solver", SOLVERS)
def test_files_with_hard_numbers(solver):
    with (DATA / "answers.csv").open() as file:
        for line in csv.DictReader(file):
            outcome = solved_by(solver, read_model(DATA / line["file"]))
            if line["right"] == "infeasible":
                assert outcome.status == "infeasible"
            else:
                right = pytest.approx(float(line["right"]), rel=1e-13, abs=5e-3)
                assert (outcome.status, outcome.value) == ("solved", right), line["file"]


def test_a_claim_that_the_second_run_refutes_is_not_a_proof(floats_alone):
    def loses_the_optimum_in_presolve(model, settings):
        if settings.options.presolve is not False:
            lower = model.variables.lower
            model = replace(model, variables=replace(model.variables, upper=lower))
        return highs.solve(model, settings)

    model = read_model(DATA / "budget-suboptimal-1.lp")
    settings = Settings(options=Options())
    outcome = solve_exactly(loses_the_optimum_in_presolve, TAKES["highs"], model, settings)
    assert (outcome.status, outcome.stop, outcome.value) == ("feasible", "precision", 22)
    assert outcome.bound is None


def test_an_answer_does_not_lean_on_the_tolerance(floats_alone, monkeypatch):
    def leans(model, settings):
        return Outcome("feasible", "time_limit", np.array([10.999999, 4.0]))

    case = Case([NATURAL] * 2, [([1, -1], 7, None), ([0, 1], 4, None)], [1, 0], continuous=2)
    for steps in (0, 1e5):
        monkeypatch.setattr("quboard.runs.exact.polish.QUICK", steps)
        outcome = solve_exactly(leans, TAKES["highs"], model_of(case), Settings())
        assert outcome.point.tolist() == [11, 4]


def transport(amounts):
    """Three supplies that two customers share, with totals that agree only in floats."""
    first, second = sum(amounts) / 7, sum(amounts) * 6 / 7
    rows = [([int(j // 2 == k) for j in range(6)], a, a) for k, a in enumerate(amounts)]
    rows += [([1, 0] * 3, first, first), ([0, 1] * 3, second, second)]
    return Case([NATURAL] * 6, rows, [1, 2, 3, 1, 2, 5], continuous=6)


@pytest.mark.parametrize("size", [1, 1e3, 1e8])
def test_totals_that_agree_up_to_rounding_are_feasible(size):
    for seed in range(10):
        amounts = (size * np.random.default_rng(seed).uniform(1, 9, 3)).tolist()
        assert solved_by("highs", model_of(transport(amounts))).status == "solved"


def test_shares_that_a_file_has_cut_short_still_add_up():
    shares = np.random.default_rng(1).dirichlet(np.ones(30)).round(10)
    assert Fraction(f"{shares.sum():.10f}") != 1
    rows = [([-share] + [int(j == k) for j in range(30)], 0, 0) for k, share in enumerate(shares)]
    rows.append(([-1] + [1] * 30, 0, 0))
    case = Case([(0, 8)] + [NATURAL] * 30, rows, [1] + [0] * 30, maximise=True, continuous=31)
    assert solved_by("highs", model_of(case)).value == pytest.approx(8)


def test_shares_that_are_set_by_constraints_count_as_rounded():
    rows = [([int(j == k) for j in range(3)], 0.33333333, 0.33333333) for k in range(3)]
    case = Case([NATURAL] * 3, [*rows, ([1, 1, 1], 1, 1)], [1, 1, 1], continuous=3)
    outcome = solved_by("highs", model_of(case))
    assert (outcome.status, outcome.value) == ("solved", pytest.approx(1))
    assert "within the tolerance" in outcome.detail


@pytest.mark.parametrize("solver", ["highs", "cp-sat", "anneal", "gurobi-ising"])
@pytest.mark.parametrize(("fixed", "vans"), [(0.30000001, 3), (3e-13, 0), (0.3001, 4)])
def test_a_value_from_an_earlier_solve_means_what_it_does_to_other_solvers(solver, fixed, vans):
    need(solver)
    case = Case([(0, 9), (fixed, fixed)], [([1, -10], 0, None)], [25, 0], continuous=1)
    assert quboard.solve(problem_of(case), solver).solution == {"x0": vans, "x1": fixed}


@pytest.mark.parametrize("solver", ["scip", "pyomo-gurobi"])
@pytest.mark.parametrize(
    ("case", "status"),
    [
        (Case([NATURAL], [], [5], {(0, 0): -1}, continuous=1), "unbounded"),
        (Case([FREE] * 2, [([1, -1], 0, 0)], [0, 0], {(0, 1): -1}), "unbounded"),
        (Case([(1, 2), NATURAL], [], [0, 1], {(0, 1): -1}, continuous=1), "unbounded"),
        (Case([FREE] * 2, [([1, -1], 0, 0)], [-4, 0], {(0, 1): 1}, continuous=2), "feasible"),
    ],
)
def test_a_quadratic_objective_is_unbounded_only_along_a_checked_ray(solver, case, status):
    assert solved_by(solver, model_of(case), time_limit=4).status == status


def test_a_ray_of_a_large_model_is_checked_in_fractions(monkeypatch):
    monkeypatch.setattr("quboard.runs.exact.rays.QUICK", 0)
    for slope, status in ((1, "unbounded"), (Fraction("0.999999999"), "solved")):
        case = Case([NATURAL] * 2, [([1, -1], None, 0), ([-slope, 1], None, 1)], [-1, 0])
        assert solved_by("highs", model_of(replace(case, continuous=2))).status == status


def test_verify_diff_and_explain_see_what_solve_sees():
    jobs, gigabytes = DATA / "tolerance-jobs-600s.lp", DATA / "tiny-coef-infeasible-1.lp"
    assert not quboard.verify("model", str(jobs), DATA / "tolerance-jobs-wrong-order.sol").valid
    assert quboard.diff(jobs, DATA / "tolerance-jobs-minus900s.lp").verdict == "different"
    assert quboard.diff(gigabytes, DATA / "tiny-coef-diff-7.lp").verdict == "different"
    assert quboard.explain(quboard.read("model", gigabytes)).status == "feasible"
    schedule = quboard.read("model", DATA / "tolerance-schedule-scip.lp")
    assert quboard.explain(schedule).status == "infeasible"


@pytest.mark.parametrize(
    ("bounds", "row", "limit", "step"),
    [
        ((NOW, NOW + 86400), [1, -1], 600, 1),
        (NATURAL, [1, 1], 10**11, Fraction(1, 100)),
        (NATURAL, [1e-9, 2e-9], 5e-9, 1e-9),
    ],
)
def test_diff_tells_a_second_a_cent_and_a_byte(bounds, row, limit, step):
    def problem(*limits):
        rows = [(row, None, each) for each in limits]
        return problem_of(Case([bounds] * 2, rows, [0, 0], continuous=2))

    assert quboard.diff(problem(limit), problem(limit + step)).verdict == "different"
    assert quboard.diff(problem(limit), problem(limit, limit + step)).verdict == "equivalent"


def test_a_second_counts_in_an_objective_that_is_a_date():
    dated = problem_of(Case([(NOW, NOW + 86400)], [], [1], continuous=1))
    assert beats(dated, NOW + 600.0, NOW + 601.0)
    assert not beats(dated, NOW + 600.0, NOW + 600.00001)
