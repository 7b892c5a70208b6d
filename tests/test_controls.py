"""The gap, the start, on_solution, the log and native options, over the registry of solvers."""

import itertools
import json
import math
import re
import threading

import exact_support
import kind_cases
import psutil
import pyomo.environ as pyo
import pytest
import quboard
from control_cases import ISING, MILP, knapsacks, need_ready, point_of, problem_of, spin_glass
from enumeration import Case
from quboard.runs.execute import Reported
from quboard.runtime import pool
from quboard.runtime.events import listening
from support import planted_assignment, refusal, run

HARD_CASE, HARD = knapsacks(100, 10)
SMALL_CASE, SMALL = knapsacks(12, 3)
BEST = SMALL_CASE.optimum()
NATIVE = {
    "highs": ({"mip_heuristic_effort": 0.1}, {"objective_bound": -1e9}, {"mip_max_nodes": 1}),
    "cbc": ({"cuts": "off"}, {"cutoff": -1e9}, {"maxNodes": 1}),
    "glpk": ({"dfs": True}, {"nomip": True}, {"mipgap": 0.5}),
    "gurobi": ({"MIPFocus": 1}, {"Cutoff": -1e9}, {"NodeLimit": 1}),
    "scip": ({"separating/maxrounds": 1}, {"numerics/feastol": 1e-3}, {"limits/nodes": 1}),
    "cp-sat": (
        {"linearization_level": 2},
        {"stop_after_presolve": True},
        {"stop_after_first_solution": True},
    ),
}
"""For each backend: a harmless option, one that may hide the optimum, and one that stops early."""


def small_for(solver):
    """Penalties for knapsacks would take an Ising solver minutes."""
    return spin_glass(7) if solver in ISING else (SMALL_CASE, SMALL)


def named(problem, point):
    return dict(zip(problem.solution_variables().labels(), point, strict=True))


@pytest.mark.parametrize("solver", [*MILP, "auto"], scope="module")
def test_a_gap_ends_the_run_with_a_bound_that_close(solver):
    need_ready(solver)
    found = quboard.solve(HARD, solver, gap=0.05, time_limit=30)
    assert (found.status, found.stop) == ("feasible", "gap")
    assert 0 < found.bound - found.objective <= 0.05 * found.objective
    assert found.objective == HARD_CASE.value(point_of(found))


@pytest.mark.parametrize("solver", MILP, scope="module")
def test_the_gap_is_a_share_of_the_objective_with_its_constant(solver):
    need_ready(solver)
    case, problem = knapsacks(12, 3, constant=BEST - 100, maximise=False)
    found = quboard.solve(problem, solver, gap=0.3)
    assert found.bound <= -100 <= found.objective == case.value(point_of(found))
    assert found.gap <= 0.3
    assert found.status == "feasible" or found.objective == -100


@pytest.mark.parametrize("solver", ISING)
def test_a_gap_ends_an_ising_solver(solver):
    need_ready(solver)
    found = quboard.solve(spin_glass(90)[1], solver, gap=0.9, time_limit=30)
    assert (found.status, found.stop) == ("feasible", "gap")
    assert 0 < found.gap <= 0.9


@pytest.mark.parametrize("solver", [*MILP, "auto", "anneal", *ISING], scope="module")
def test_a_run_from_the_optimum_returns_it_however_short(solver):
    need_ready(solver)
    case, problem = small_for(solver)
    start = quboard.solve(problem, "highs")
    found = quboard.solve(problem, solver, start=start, time_limit=1e-4)
    assert (found.objective, found.info["start"]) == (case.optimum(), "valid")


@pytest.mark.parametrize("kind", kind_cases.KINDS)
def test_a_start_is_repaired_to_the_nearest_solution(kind):
    cases = (kind_cases.kind_case(kind, seed) for seed in itertools.count())
    case = next(c for c in cases if 0 < len(c.solutions()) < len(list(c.points())))
    problem, solutions = problem_of(kind_cases.model_of(case)), case.solutions()
    broken = next(x for x in case.points() if not case.admits(x))
    seen = []
    found = quboard.solve(problem, "highs", start=named(problem, broken), on_solution=seen.append)

    def distance(x):
        return sum(abs(a - b) for a, b in zip(x, broken, strict=True))

    assert distance(point_of(seen[0])) == min(map(distance, solutions))
    assert found.info["start"].startswith("repaired")
    assert (found.status, found.exact_objective) == ("solved", case.optimum())


def test_a_partial_start_gets_the_best_values_for_the_rest(caplog):
    case = Case([(0, 3), (0, 3), (0, 5)], [([2, 3, 2], None, 9)], [3, 5, 1], maximise=True)
    case.continuous = 1
    problem = problem_of(exact_support.model_of(case))
    first, second, _ = problem.solution_variables().labels()
    start = {first: 2, second: None, "closed": 1}
    found = quboard.solve(problem, start=start, on_solution=lambda _: True)
    assert (point_of(found), found.stop) == ((2, 1, 1), "on_solution")
    assert "closed" in caplog.text


def test_a_start_for_an_infeasible_model_leaves_the_verdict():
    problem = problem_of(exact_support.model_of(Case([(0, 1)] * 2, [([2, 2], 1, 1)], [1, 1])))
    found = quboard.solve(problem, start=named(problem, (1, 0)))
    assert found.status == "infeasible"
    assert "could not be repaired" in found.info["start"]


def test_the_families_take_starts_in_their_own_terms():
    assert quboard.solve(quboard.Queens(4), start=[3, 1, 4, 2]).solution.tolist() == [3, 1, 4, 2]
    for start, solution in ([3, 0, 0, 0], [3, 1, 4, 2]), ([2, 4, 1, 1], [2, 4, 1, 3]):
        assert quboard.solve(quboard.Queens(4), start=start).solution.tolist() == solution
    square = quboard.solve(quboard.Magic(3), "search", start=[[2, 7, 0], [0] * 3, [0] * 3])
    assert square.solution.tolist() == [[2, 7, 6], [9, 5, 1], [4, 3, 8]]
    matrix, stop = [[0, 1, 2], [1, 0, 3], [2, 3, 0]], {"on_solution": lambda _: True}
    assert quboard.solve(quboard.Qap(matrix, matrix), start=[3, 3, 0], **stop).solution == [3, 1, 2]
    assert point_of(quboard.solve(spin_glass(3)[1], start={1: 1}, **stop)) == (0, 1, 0)


@pytest.mark.parametrize("solver", ["auto", "anneal", "highs", "pyomo-glpk", "exact-qubo"])
def test_on_solution_gets_each_better_answer_in_the_callers_thread(solver):
    need_ready(solver)
    seen, threads = [], set()

    def note(result):
        seen.append(result)
        threads.add(threading.current_thread())

    case, problem = small_for(solver)
    found = quboard.solve(problem, solver, on_solution=note)
    values = [case.value(point_of(each)) for each in seen]
    assert values == sorted(set(values)) == [each.objective for each in seen]
    assert values[-1] == found.objective == case.optimum()
    assert threads == {threading.current_thread()}


def test_on_solution_stops_the_run():
    seen = []
    found = quboard.solve(
        HARD, time_limit=600, on_solution=lambda r: seen.append(r) or len(seen) > 1
    )
    assert (found.status, found.stop, len(seen)) == ("feasible", "on_solution", 2)
    assert [each.stop for each in seen] == ["running"] * 2
    assert found.solution == seen[-1].solution


def test_an_exception_in_on_solution_reaches_the_caller_and_ends_the_workers():
    before = set(psutil.Process().children())
    with pytest.raises(ZeroDivisionError):
        quboard.solve(HARD, time_limit=600, on_solution=lambda _: 1 / 0)
    idle = {worker._process.pid for workers in pool._idle.values() for worker in workers}
    assert {child.pid for child in set(psutil.Process().children()) - before} <= idle


@pytest.mark.parametrize("solver", [*MILP, "auto", "anneal", *ISING], scope="module")
def test_the_log_goes_to_standard_error_only_if_asked_for(solver, capfd):
    need_ready(solver)
    _, problem = small_for(solver)
    quboard.solve(problem, solver, log=True)
    out, log = capfd.readouterr()
    title = solver.replace("auto", "highs").removeprefix("pyomo-").removeprefix("jump-")
    assert not out
    assert title.removesuffix("-ising") in log.lower()
    quboard.solve(problem, solver)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("solver", MILP, scope="module")
def test_only_a_harmless_native_option_leaves_a_proof(solver):
    need_ready(solver)
    harmless, hiding, stopping = NATIVE[solver.removeprefix("pyomo-").removeprefix("jump-")]
    found = quboard.solve(SMALL, solver, **harmless)
    assert (found.status, found.objective) == ("solved", BEST)
    found = quboard.solve(SMALL, solver, **hiding)
    assert found.status in ("feasible", "unknown")
    assert (found.stop, found.bound) == ("option", None)
    options = {f"{solver}.{name}": value for name, value in stopping.items()}
    found = quboard.solve(HARD, solver, time_limit=30, **options)
    assert (found.status, found.stop, found.bound) == ("feasible", "option", None)
    with pytest.raises(quboard.InputError, match="nosuch"):
        quboard.solve(SMALL, solver, nosuch=1)
    with pytest.raises(quboard.InputError, match="does not take 'many'"):
        quboard.solve(SMALL, solver, **dict.fromkeys(stopping, "many"))


def test_a_cutoff_never_makes_auto_say_infeasible():
    found = quboard.solve(SMALL, **{"highs.objective_bound": -1e9})
    assert (found.status, found.objective, found.bound) == ("feasible", BEST, None)


@pytest.mark.parametrize(
    ("solver", "keywords", "message"),
    [
        ("anneal", {"gap": 0.1}, "anneal proves no bound"),
        ("highs", {"gap": 5}, "0.01 for 1%"),
        ("highs", {"gap": math.nan}, "finite"),
        ("highs", {"gap": 0.1, "mip_max_nodes": 5}, "mip_max_nodes set"),
        ("highs", {"mip_rel_gp": 0.1}, "Did you mean mip_rel_gap"),
        ("ocean-sa", {"start": {}}, "ocean-sa takes no start"),
        ("highs", {"start": {"other": 1}}, "no value for any variable"),
        ("highs", {"start": named(SMALL, ["yes"] * 12)}, "finite number"),
        ("highs", {"on_solution": 3}, "a function"),
    ],
)
def test_a_control_that_cannot_apply_is_refused(solver, keywords, message):
    with pytest.raises(quboard.InputError, match=message):
        quboard.solve(SMALL, solver, **keywords)


def test_the_controls_on_the_command_line(tmp_path):
    model, start = tmp_path / "model.lp", tmp_path / "start.txt"
    model.write_text(
        "Maximize\n 3 a + 4 b + 5 c\nSubject To\n a + b + c <= 2\nBinary\n a b c\nEnd\n"
    )
    start.write_text("a 1\nb 1\nc 0\ngone 1\n")
    done = run(
        *("solve", "model", model, "--start", start, "--log", "--json", "--stream"),
        *("--gap", 0.01, "--option", "highs.random_seed=3", "--time-limit", "inf"),
    )
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert (lines[0]["objective"], lines[-1]["objective"], lines[-1]["status"]) == (7, 9, "solved")
    assert "gone" in done.stderr
    assert "Running HiGHS" in done.stderr
    assert str(start.name) in refusal(run("solve", "model", model, "--start", start, "-o", start))


@pytest.mark.parametrize("problem", [spin_glass(60)[1], planted_assignment()[0]])
def test_the_annealer_goes_on_from_a_start(problem):
    start = quboard.solve(problem, "anneal")
    found = quboard.solve(problem, "anneal", start=start, seed=1, target=start.objective)
    assert (found.objective, found.info["found_by"]) == (start.objective, "a given point")


def test_on_solution_may_solve_another_problem_and_return_what_it_likes():
    other, unheard = knapsacks(5, 1, constant=10**6)[1], []
    with listening(unheard.append, Reported):
        found = quboard.solve(SMALL, "highs", on_solution=lambda _: quboard.solve(other, "highs"))
    assert (found.status, found.objective) == ("solved", BEST)
    assert any((each.outcome.value or 0) > 10**6 for each in unheard)


def test_a_start_for_a_model_must_name_its_variables():
    with pytest.raises(quboard.InputError, match="Give a dict of values"):
        quboard.solve(SMALL, "highs", start=[0] * 12)


def test_pyomo_hands_a_start_to_highs(capfd):
    if "warmstart_discrete_vars" not in pyo.SolverFactory("highs").config:
        pytest.skip("this Pyomo cannot")
    quboard.solve(SMALL, "pyomo-highs", start=named(SMALL, [0] * 12), log=True)
    assert re.search("MIP start|Assessing feasibility", capfd.readouterr().err)


@pytest.mark.parametrize("text", ["name,value\n0,1\n1,\n2,NaN\n", '{"0": 1, "1": null}'])
def test_an_empty_value_in_a_starts_file_is_open(tmp_path, text):
    (tmp_path / "start").write_text(text)
    found = quboard.solve(spin_glass(3)[1], "highs", start=tmp_path / "start")
    assert found.info["start"] == "completed"
