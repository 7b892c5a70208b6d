"""The best several solutions, held against enumeration."""

import itertools
import json
import threading
from dataclasses import replace

import exact_support
import kind_cases
import pytest
import quboard
from control_cases import ISING, MILP, knapsacks, need_ready, point_of, problem_of, spin_glass
from enumeration import Case, random_case
from quboard.runs.execute import execute
from quboard.runs.pool import Pool
from quboard.runs.run import Run
from quboard.runs.watch import Watch
from support import run


def differences(first, second):
    return sum(a != b for a, b in zip(first, second, strict=True))


def require_best(found, values, size, distance, *, maximise=False):
    """Each answer is a best of the points that are far from the earlier, until none is left."""
    left, width = dict(values), len(next(iter(values), ()))
    for answer in found.solutions:
        point = point_of(answer) if isinstance(answer.solution, dict) else tuple(answer.solution)
        best = (max if maximise else min)(left.values())
        assert left[point[:width]] == best
        assert answer.objective == pytest.approx(float(best), rel=1e-9)
        left = {x: v for x, v in left.items() if differences(x, point[:width]) >= distance}
    assert len(found.solutions) == size or not left
    assert not values or found.objective == found.solutions[0].objective


def values_of(case):
    points = itertools.product(*(range(lower, upper + 1) for lower, upper in case.bounds))
    return {x: case.value(x) for x in points if case.admits(x)}


@pytest.mark.parametrize("distance", [1, 2])
@pytest.mark.parametrize("solver", [*MILP, *ISING, "anneal", "auto"])
def test_each_solver_fills_a_pool(solver, distance):
    need_ready(solver)
    rows = [([2, 1, 1], None, 4)]
    case = Case([(0, 1), (0, 3), (-1, 2)], rows, [5, 3, 2], constant=7, maximise=distance == 1)
    problem = problem_of(exact_support.model_of(case))
    found = quboard.solve(problem, solver, pool=3, distance=distance)
    require_best(found, values_of(case), 3, distance, maximise=case.maximise)
    assert found.solutions_proved == (solver != "anneal")


@pytest.mark.parametrize("distance", [1, 3])
@pytest.mark.parametrize("kind", kind_cases.KINDS)
def test_a_pool_of_each_kind_of_constraint(kind, distance):
    case = kind_cases.kind_case(kind, distance)
    found = quboard.solve(problem_of(kind_cases.model_of(case)), "highs", pool=4, distance=distance)
    values = {x: case.value(x) for x in case.solutions()}
    require_best(found, values, 4, distance, maximise=case.linear.maximise)
    assert found.solutions_proved


@pytest.mark.parametrize("seed", range(4))
def test_solutions_with_continuous_variables_differ_in_their_integers(seed):
    case, values = random_case("mixed", seed), {}
    best = max if case.maximise else min
    integers = case.bounds[: -case.continuous]
    for whole in itertools.product(*(range(lower, upper + 1) for lower, upper in integers)):
        if valid := [case.value(x) for x in case._vertices(list(whole)) if case.admits(x)]:
            values[whole] = best(valid)
    found = quboard.solve(problem_of(exact_support.model_of(case)), "highs", pool=3)
    require_best(found, values, 3, 1, maximise=case.maximise)


def test_an_integer_without_a_bound_is_followed_as_far_as_the_costs_allow():
    case = Case([(0, None), (0, None)], [([1, 500], 500, None)], [1, 499])
    problem = problem_of(exact_support.model_of(case))
    found = quboard.solve(problem, "highs", pool=3)
    assert {point_of(each) for each in found.solutions} == {(0, 1), (1, 1), (500, 0)}
    assert found.solutions_proved


@pytest.mark.parametrize("distance", [1, 3])
@pytest.mark.parametrize("solver", ["auto", "exact-qubo"])
def test_a_pool_of_a_qubo(solver, distance):
    case, problem = spin_glass(8)
    found = quboard.solve(problem, solver, pool=5, distance=distance)
    require_best(found, values_of(case), 5, distance)
    assert found.solutions_proved


def test_assignments_and_boards_differ_in_their_entries():
    flow, length = ([[(3 * i + k * j) % 7 for j in range(4)] for i in range(4)] for k in (2, 5))
    values = {
        p: sum(flow[i][j] * length[p[i] - 1][p[j] - 1] for i in range(4) for j in range(4))
        for p in itertools.permutations(range(1, 5))
    }
    require_best(quboard.solve(quboard.Qap(flow, length), pool=3, distance=3), values, 3, 3)
    boards = quboard.solve(quboard.Queens(6), pool=10)
    assert len({tuple(each.solution) for each in boards.solutions}) == len(boards.solutions) == 4
    assert boards.solutions_proved


def test_a_pool_within_a_gap_is_not_called_proved():
    case, problem = knapsacks(100, 10)
    found = quboard.solve(problem, "highs", pool=3, distance=5, gap=0.05)
    values = [case.value(point_of(each)) for each in found.solutions]
    assert values == sorted(values, reverse=True)
    assert (len(values), found.objective, found.solutions_proved) == (3, values[0], False)


def test_a_pool_is_not_proved_if_a_later_solution_is_not():
    def without_proof(turn, _):
        return replace(execute(turn), status="feasible")

    whole = Run.of(knapsacks(5, 1)[1], "highs")
    first, watch = execute(whole), Watch(whole, "highs", None)
    found = Pool(2, 1).filled(first, whole, without_proof, watch, threading.Event())
    assert (found.status, len(found.solutions), found.solutions_proved) == ("solved", 2, False)


@pytest.mark.parametrize(
    ("solver", "keywords", "message"),
    [
        ("ocean-sa", {"pool": 2}, "ocean-sa takes no pool"),
        ("search", {"pool": 2}, "search takes no pool"),
        ("auto", {"pool": 0}, "1 or more"),
        ("auto", {"distance": 2}, "Give pool too"),
    ],
)
def test_a_pool_that_cannot_be_filled_is_refused(solver, keywords, message):
    with pytest.raises(quboard.InputError, match=message):
        quboard.solve(quboard.Queens(5), solver, **keywords)


def test_a_pools_file_is_still_its_best_solution(tmp_path):
    path = tmp_path / "boards.txt"
    assert run("solve", "queens", 5, "--pool", 2, "--distance", 5, "-o", path).returncode == 0
    assert "# solution 2" in path.read_text()
    assert quboard.verify(quboard.Queens(5), path).valid
    found = quboard.solve(spin_glass(3)[1], "highs", pool=2)
    assert json.loads(found.to_json_bytes())["solutions"][1] == {
        "solution": {str(k): x for k, x in found.solutions[1].solution.items()},
        "objective": found.solutions[1].objective,
    }


def test_a_pool_of_exact_qubo_is_no_worse_than_the_optimums_neighbours():
    case, problem = spin_glass(40)
    found = quboard.solve(problem, "exact-qubo", pool=5, time_limit=3)
    best = point_of(found)
    flips = sorted(case.value((*best[:k], 1 - best[k], *best[k + 1 :])) for k in range(40))
    assert found.solutions[4].objective <= flips[3]


@pytest.mark.parametrize(("lot", "count"), [(1000, 3), (10**7, 1)])
def test_a_pool_of_whole_lots_is_proved_only_if_it_is_full(lot, count):
    case = Case([(0, None), (0, None)], [([1, -lot], 0, 0)], [0, 1])
    found = quboard.solve(problem_of(exact_support.model_of(case)), "highs", pool=3)
    assert [each.objective for each in found.solutions] == list(range(count))
    assert found.solutions_proved == (count == 3)


def test_a_pool_is_not_proved_where_better_solutions_lie_far_out():
    case = Case([(0, None), (0, None), (0, 1)], [([1, -1000, 0], 0, 0)], [0, 0, 1])
    found = quboard.solve(problem_of(exact_support.model_of(case)), "highs", pool=2)
    assert found.solutions_proved == (found.solutions[1].objective == 0)
