"""What every registered solver must do. The paid ones talk to a loopback server."""

import pytest
import quboard
from leap_server import leap  # noqa: F401
from quboard import Magic, Queens
from quboard.engines import registry
from support import brute_force, knapsack, need, random_model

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
        result = quboard.solve(puzzle, solver, time_limit=30)
        assert (result.status, result.solution) == (expected, None), puzzle


@every(lambda solver: solver.kind != "search")
def test_solves_a_model(solver):
    result = quboard.solve(knapsack(), solver)
    assert result.solution["e"] == 1
    if registry.find(solver).proves:
        assert (result.status, result.objective) == ("solved", 23)
    else:
        assert result.status == "feasible" and result.objective <= 23


@every(lambda solver: solver.kind in ("milp", "ising"))
def test_matches_brute_force(solver):
    for model in map(random_model, range(25)):
        result, best = quboard.solve(model, solver), brute_force(model)
        assert (result.status, result.objective) == (
            "infeasible" if best is None else "solved",
            best,
        ), model


@every(lambda solver: not solver.paid)
def test_a_seed_repeats(solver):
    first, second = (quboard.solve(Queens(5), solver, seed=7) for _ in range(2))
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
