"""quboard.PulpSolver, with whichever of PuLP 3 and 4 is installed."""

import math

import pytest
import quboard
from support import large_knapsack

pulp = pytest.importorskip("pulp")
IS_PULP_4 = hasattr(pulp, "LpSolveStatus")


def workshop(wood=32):
    problem = pulp.LpProblem("workshop", pulp.LpMaximize)
    chairs = problem.add_variable("chairs", 0, 20, "Integer")
    tables = problem.add_variable("tables", 0, None, "Integer")
    problem += 17 * chairs + 45 * tables + 0.5
    problem += chairs <= 15, "space"
    if wood is not None:
        problem += 2 * chairs + 5 * tables <= wood, "wood"
    return problem


def solve(problem, solver="highs", **keywords):
    """PuLP 4's status by name, or PuLP 3's two numbers."""
    status = problem.solve(quboard.PulpSolver(solver, **{"msg": False, **keywords}))
    return status.status.name if IS_PULP_4 else (status, problem.sol_status)


def values(problem):
    return [variable.varValue for variable in problem.variables()]


@pytest.mark.parametrize(
    ("solver", "wood", "in_3", "in_4", "solution"),
    [
        ("auto", 32, (1, 1), "Optimal", [1, 6]),
        ("anneal", 32, (1, 2), "Stopped", [1, 6]),
        ("highs", -1, (-1, -1), "Infeasible", [None, None]),
        ("highs", None, (-2, -2), "Unbounded", [None, None]),
    ],
)
def test_statuses_and_values(solver, wood, in_3, in_4, solution):
    problem = workshop(wood)
    assert solve(problem, solver) == (in_4 if IS_PULP_4 else in_3)
    assert values(problem) == solution


def test_without_mip_the_relaxation_is_solved():
    solve(problem := workshop(), mip=False)
    assert values(problem) == pytest.approx([0, 6.4])
    assert problem.get_constraint_by_name("space").slack == 15


def test_another_solvers_duals_do_not_remain():
    problem = workshop()
    wood, chairs = problem.get_constraint_by_name("wood"), problem.variables()[0]
    wood.pi, chairs.dj = 9.0, -1.0
    solve(problem)
    for dual in (wood.pi, chairs.dj):
        assert math.isnan(dual) if IS_PULP_4 else dual is None


def test_the_keywords_reach_the_solver(capsys, tmp_path):
    keywords = {"timeLimit": 20, "threads": 1, "gapAbs": 1, "logPath": tmp_path / "log"}
    solver = quboard.PulpSolver("highs", options=["presolve off", "seed=3"], **keywords).copy()
    workshop().solve(solver)
    assert (solver.result.time_limit, solver.result.seed) == (20, 3)
    assert solver.result.options == {"threads": 1, "presolve": "off", "log": True}
    assert "287.5" in (said := capsys.readouterr().out) and (tmp_path / "log").read_text() == said


def test_a_warm_start_is_the_answer_of_a_solver_that_finds_none(fake):
    problem = workshop()
    assert solve(problem, fake("shrugs"), warmStart=True) == ("TimeLimit" if IS_PULP_4 else (0, 0))
    for variable in problem.variables():
        variable.setInitialValue(2)
    assert solve(problem, "shrugs", warmStart=True) == ("TimeLimit" if IS_PULP_4 else (1, 2))
    assert values(problem) == [2, 2]


def test_a_gap():
    knapsack, problem = large_knapsack()[0].model(), pulp.LpProblem("large", pulp.LpMaximize)
    taken = [problem.add_variable(name, cat="Binary") for name in knapsack.variables.names()]
    problem += pulp.lpDot(knapsack.objective.linear.tolist(), taken)
    problem += pulp.lpDot(knapsack.row(0)[1].tolist(), taken) <= float(knapsack.upper[0])
    assert solve(problem, gapRel=0.5) == ("GapLimit" if IS_PULP_4 else (1, 1))
    assert problem.solver.result.stop == "gap"


def test_a_problem_without_variables():
    assert solve(pulp.LpProblem("empty")) == ("Optimal" if IS_PULP_4 else (1, 1))


def test_a_solver_is_made_again_from_its_dict(fake):
    saved = quboard.PulpSolver(fake("shrugs"), timeLimit=9, msg=False).toDict()
    assert saved.pop("solver") == "QUBOARD"
    workshop().solve(solver := quboard.PulpSolver(**saved))
    assert (solver.result.solver, solver.result.time_limit) == ("shrugs", 9)


def test_a_refusal_is_an_error_of_both_libraries():
    with pytest.raises(pulp.PulpSolverError, match="Did you mean highs") as caught:
        solve(workshop(), "higs")
    assert isinstance(caught.value, quboard.InputError)
