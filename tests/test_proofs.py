"""What does not count as a proof: a refuted bound, a time limit, and fractions of other numbers."""

from dataclasses import replace

import dimod
import numpy as np
import pytest
from enumeration import Case
from exact_support import model_of, solved_by
from quboard.core.solver import Outcome
from quboard.engines import highs
from quboard.problems.model import ModelProblem
from test_continuous import transport
from test_exact import KNAPSACK, behind

NATURAL, BINARY = (0, None), (0, 1)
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
