"""What every registered solver must do. The paid ones talk to a loopback server."""

import re

import pytest
import quboard
from enumeration import Case, random_case
from exact_support import model_of
from leap_server import leap  # noqa: F401
from quboard import Magic, Queens
from quboard.engines import registry
from support import (
    FAULTS,
    NEED_KERNELS,
    brute_force,
    knapsack,
    need,
    planted_cut,
    random_model,
)

ALL = registry.registered()


def names(condition):
    return [solver.name for solver in ALL if condition(solver)]


@pytest.fixture
def solver(request):
    if registry.find(request.param).paid:
        request.getfixturevalue("leap")
    need(request.param)
    return request.param


def every(condition=lambda solver: True):
    return pytest.mark.parametrize("solver", names(condition), indirect=True)


@every()
def test_solves_queens_and_says_how(solver):
    result = quboard.solve(Queens(4, blocked=[(1, 2)]), solver, seed=3)
    assert (result.status, result.solver, result.method, result.seed) == (
        "solved",
        solver,
        "full",
        3,
    )
    assert result.solution.tolist() == [3, 1, 4, 2] and result.checked


@every()
def test_keeps_pins_and_clues(solver):
    assert quboard.solve(Queens(4, pins=[(1, 2)]), solver).solution.tolist() == [2, 4, 1, 3]
    clues = [(1, 1, 2), (1, 2, 7), (1, 3, 6), (2, 1, 9), (2, 2, 5), (2, 3, 1), (3, 1, 4)]
    assert quboard.solve(Magic(3, clues), solver).solution.tolist() == [
        [2, 7, 6],
        [9, 5, 1],
        [4, 3, 8],
    ]


@every()
def test_smallest_and_finished_boards(solver):
    assert quboard.solve(Queens(1), solver).solution.tolist() == [1]
    assert quboard.solve(Magic(1), solver).solution.tolist() == [[1]]
    assert quboard.solve(Queens(4, enumerate([2, 4, 1, 3], 1)), solver).status == "solved"


@every()
def test_only_a_proof_says_infeasible(solver):
    expected = "infeasible" if registry.find(solver).proves else "unknown"
    row_blocked = Queens(4, blocked=[(2, c) for c in range(1, 5)])
    for puzzle in (Queens(2), Queens(3), Magic(2), Queens(4, pins=[(1, 1)]), row_blocked):
        result = quboard.solve(puzzle, solver, reads=1 if solver == "decompose" else None)
        assert (result.status, result.solution) == (expected, None), puzzle


@every(lambda solver: solver.kind != "search")
def test_solves_a_model(solver):
    result = quboard.solve(knapsack(), solver)
    assert result.solution["e"] == 1
    status = "solved" if registry.find(solver).proves else "feasible"
    assert (result.status, result.objective) == (status, 23)


@every(lambda solver: solver.takes.constraints and not solver.paid)
@pytest.mark.parametrize("build", NEED_KERNELS)
def test_reaches_an_optimum_that_takes_a_search(solver, build):
    problem, optimum = build()
    result = quboard.solve(problem, solver, threads=1, target=optimum)
    assert result.objective == optimum
    assert re.search(NEED_KERNELS[build], result.info["found_by"])


@every(lambda solver: solver.name in ("anneal", "ocean-sa"))
def test_reads_reach_an_optimum_that_descent_misses(solver):
    problem, optimum = planted_cut()
    assert quboard.solve(problem, solver, reads=20).objective == optimum


@every(lambda solver: solver.kind in ("milp", "ising"))
def test_matches_brute_force(solver):
    for model in map(random_model, range(12)):
        result, best = quboard.solve(model, solver), brute_force(model)
        assert (result.status, result.objective) == (
            "infeasible" if best is None else "solved",
            best,
        ), model


@every(lambda solver: solver.kind in ("milp", "ising"))
@pytest.mark.parametrize("shape", ["binary", "integer", "quadratic"])
def test_a_proof_holds_on_scaled_numbers_and_near_ties(solver, shape):
    for seed in range(100, 112):
        case = random_case(shape, seed)
        try:
            # Some of these QUBOs have too many slack bits for a quick proof.
            limit = 1 if solver == "exact-qubo" else None
            result = quboard.solve(model_of(case), solver, time_limit=limit)
        except quboard.InputError:
            assert registry.find(solver).takes_qubo, "only a QUBO can be too wide for float64"
            continue
        if result.status in ("solved", "infeasible"):
            assert result.exact_objective == case.optimum(), (seed, result)
        else:
            assert registry.find(solver).kind == "ising", (seed, result)
            assert result.detail, "a solver that proves nothing gives the reason"


@every(lambda solver: not solver.proves)
def test_a_sampler_gives_valid_points_and_no_proof(solver):
    model = quboard.read("model", FAULTS / "quadratic-halved.lp")
    result = quboard.solve(model, solver)
    assert (result.status, result.objective, result.bound) == ("feasible", -3.5, None)


@every(lambda solver: solver.kind == "milp" and solver.takes.continuous)
def test_continuous_and_unbounded_models(solver):
    for seed in range(4):
        case = random_case("mixed", seed)
        result, best = quboard.solve(model_of(case), solver), case.optimum()
        assert result.objective == (
            best if best is None else pytest.approx(float(best), 1e-6, 1e-6)
        )
    endless = Case(bounds=[(0, None), (0, None)], rows=[([1, -2], None, 3)], costs=[-1, 0])
    assert quboard.solve(model_of(endless), solver).status == "unbounded"


@every(lambda solver: solver.kind != "search")
def test_the_record_of_a_run(solver):
    result = quboard.solve(knapsack(), solver, threads=1)
    assert result.history[-1] == (result.seconds_to_best, result.objective)
    assert result.bound == (23 if registry.find(solver).proves else None)
    assert result.fingerprint == knapsack().fingerprint != Queens(4).fingerprint
    assert result.options == {"threads": 1} and result.versions["quboard"]


@every(lambda solver: not solver.paid)
def test_a_seed_repeats(solver):
    options = {"threads": 1} if solver == "cp-sat" else {}
    first, second = (quboard.solve(Queens(5), solver, seed=7, **options) for _ in range(2))
    assert first.solution.tolist() == second.solution.tolist()


@every(lambda solver: solver.kind == "milp")
def test_large_puzzles(solver):
    queens = quboard.solve(Queens(3000, [(1, 1), (2, 1500)], [(3, 3), (7, 9)]), solver)
    assert (queens.status, queens.method, queens.solution[1]) == ("solved", "reduced", 1500)
    for order in (4, 11):
        magic = quboard.solve(Magic(order, [(2, 1, 7)]), solver)
        assert (magic.status, magic.method, magic.solution[1, 0]) == ("solved", "staged", 7)


@every(lambda solver: solver.kind == "milp" and "gurobi" not in solver.name)
def test_a_time_limit_is_unknown(solver):
    result = quboard.solve(Magic(9), solver, full=True, time_limit=1)
    assert (result.status, result.stop, result.solution) == ("unknown", "time_limit", None)
