"""The default solver: HiGHS and the annealer together, and who is credited with what."""

import itertools
import re
import threading
from dataclasses import replace

import networkx as nx
import pytest
import quboard
from quboard import Outcome
from quboard.engines import registry
from quboard.formats.assembly import Assembly
from quboard.problems.model import ModelProblem
from quboard.runs import auto, half
from quboard.runs.combine import combined, solved_if_no_objective
from quboard.runs.execute import Trail, execute
from quboard.runs.run import Run
from quboard.runs.work import Update
from support import NEED_KERNELS, knapsack, planted_cut


def replace_solver(monkeypatch, name, behaviour):
    real = registry.find(name)
    fake = quboard.Solver(name, "a fake", real.kind, "fakes", behaviour, takes=real.takes)
    monkeypatch.setitem(registry._SOLVERS, name, fake)


def test_an_easy_model_is_proved_with_its_bound():
    result = quboard.solve(knapsack(), time_limit=600)
    assert (result.status, result.objective, result.bound, result.gap) == ("solved", 23, 23, 0)


@pytest.mark.parametrize("threads", [1, 2])
def test_the_annealers_point_goes_to_the_exact_solver(monkeypatch, threads):
    replace_solver(monkeypatch, "highs", "needs-a-start")
    result = quboard.solve(knapsack(), threads=threads, time_limit=None)
    assert (result.solver, result.status, result.objective) == ("auto", "solved", 23)
    assert result.info["found_by"] == "anneal (enumeration)" and result.info["bound_by"] == "highs"


@pytest.mark.parametrize("build", NEED_KERNELS)
def test_the_annealers_kernels_reach_the_optimum_without_the_exact_solver(monkeypatch, build):
    for exact in ("highs", "exact-qubo"):
        replace_solver(monkeypatch, exact, "raises")
    problem, optimum = build()
    result = quboard.solve(problem, threads=2, target=optimum)
    assert (result.objective, result.info["ran"]) == (optimum, "search of the model")
    assert re.search(NEED_KERNELS[build], result.info["found_by"])


@pytest.mark.parametrize("threads", [1, 2])
def test_without_an_objective_the_annealers_solution_settles_a_model(
    monkeypatch, tmp_path, threads
):
    replace_solver(monkeypatch, "highs", "needs-a-start")
    (tmp_path / "rules.cnf").write_text("p cnf 2 2\n1 2 0\n-1 0\n")
    result = quboard.solve(quboard.read("model", tmp_path / "rules.cnf"), threads=threads)
    assert (result.status, result.stop, result.bound) == ("solved", "finished", None)
    assert result.solution == {"x1": 0, "x2": 1} and result.info["found_by"].startswith("anneal")


def test_a_proof_that_the_annealer_refutes_is_not_believed(monkeypatch):
    annealed = quboard.solve(knapsack(), "anneal")
    denial = replace(annealed, solver="highs", status="infeasible", solution=None)
    with pytest.raises(quboard.SolverError, match=r"highs gave a wrong answer.*anneal found 23"):
        combined("auto", [(0.0, denial), (0.5, annealed)], 60)
    replace_solver(monkeypatch, "highs", "denies-a-start")
    result = quboard.solve(knapsack(), threads=1)
    assert (result.status, result.stop, result.objective) == ("feasible", "precision", 23)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("death", ["crashes", "raises", "crashes-with-a-start"])
def test_the_annealers_answer_outlives_the_exact_solver(monkeypatch, death, threads):
    replace_solver(monkeypatch, "highs", death)
    result = quboard.solve(knapsack(), threads=threads)
    assert (result.status, result.objective, result.bound) == ("feasible", 23, None)
    assert result.detail.startswith(("highs crashed", "highs failed")) and "stands" in result.detail


def test_the_exact_solvers_answer_outlives_the_annealer(monkeypatch):
    replace_solver(monkeypatch, "anneal", "crashes")
    replace_solver(monkeypatch, "highs", "crashes-after-an-answer")
    result = quboard.solve(knapsack())
    assert (result.status, result.stop, result.objective) == ("feasible", "failed", 23)
    assert "anneal crashed" in result.detail and "highs crashed" in result.detail
    replace_solver(monkeypatch, "highs", "crashes")
    with pytest.raises(quboard.SolverError, match="highs crashed"):
        quboard.solve(knapsack())


@pytest.mark.parametrize(("bound", "kept"), [(22, None), (23, 23), (25, 25)])
def test_a_bound_is_held_against_the_other_halfs_point(monkeypatch, bound, kept):
    def with_a_bound(run, **how):
        if run.solver.name == "anneal":
            return execute(run, **how)
        facts = {"problem": run.problem, "solver": "highs", "seed": 0, "bound": bound}
        return quboard.Result(status="unknown", stop="time_limit", **facts)

    monkeypatch.setattr(half, "execute", with_a_bound)
    result = quboard.solve(knapsack())
    assert (result.status, result.objective, result.bound) == ("feasible", 23, kept)
    assert ("no solution is better than 22" in result.detail) == (kept is None)


def result_of(solver, status, value=None, stop="time_limit", problem=None, **facts):
    """A run's record, with a stand-in for its solution. The knapsack is maximised."""
    facts |= {"solution": None if value is None else {}, "exact_objective": value, "seed": 0}
    return quboard.Result(
        problem=problem or knapsack(), solver=solver, status=status, stop=stop, **facts
    )


def test_the_combined_result_has_the_best_answer_and_the_tightest_bound():
    runs = [
        result_of("highs", "feasible", 20, bound=24),
        result_of("anneal", "feasible", 22),
        result_of("highs", "feasible", 21, bound=30),
    ]
    result = combined("auto", list(enumerate(runs)), 60)
    assert (result.status, result.objective, result.bound) == ("feasible", 22, 24)
    runs[0] = result_of("highs", "solved", 20, "finished")
    with pytest.raises(quboard.SolverError, match="that 20 is best, yet anneal found 22"):
        combined("auto", list(enumerate(runs)), 60)


def test_an_answer_is_a_proof_only_with_no_objective_and_no_voiding_option():
    def status(*record, problem):
        return solved_if_no_objective(result_of("highs", *record, problem=problem)).status

    assert status("feasible", 0, problem=quboard.Queens(4)) == "solved"
    assert status("feasible", 0, "option", problem=quboard.Queens(4)) == "feasible"
    assert status("unknown", problem=quboard.Queens(4)) == "unknown"
    assert status("feasible", 20, problem=knapsack()) == "feasible"


def test_the_exact_solver_goes_on_when_the_annealer_has_finished(monkeypatch):
    def slow_to_prove(run, *, trail, cancel, **_):
        if run.solver.name == "anneal":
            annealed.set()
            return result_of("anneal", "feasible", 22, "finished")
        trail.started = True
        if annealed.wait(60) and cancel.wait(0.2):
            return result_of("highs", "unknown")
        return result_of("highs", "solved", 23, "finished")

    annealed = threading.Event()
    monkeypatch.setattr(half, "execute", slow_to_prove)
    result = auto.solve_with_annealer(Run.of(knapsack(), "highs", options={"threads": 2}))
    assert (result.status, result.objective) == ("solved", 23)


def test_rounding_noise_is_no_improvement():
    assembly = Assembly()
    assembly.add_variable("x", 0, 20, integer=False)
    trail = Trail(Run.of(ModelProblem("x", assembly.model([(0, 1)])), "highs"))
    for seconds, value in enumerate([12.0, 11.0, 11.0 - 1e-12, 11.5]):
        trail.add(Update(Outcome("feasible", point=[value], value=value), seconds))
    assert (trail.best.seconds_to_best, trail.latest.value) == (1, 11.0 - 1e-12)


def test_the_target_ends_both_and_the_history_only_improves():
    graph, _ = planted_cut()
    result = quboard.solve(graph, "anneal", target=1800, time_limit=600)
    assert (result.status, result.stop, result.objective) == ("feasible", "target", 1800)
    assert all(a[0] <= b[0] and a[1] < b[1] for a, b in itertools.pairwise(result.history))
    assert quboard.solve(graph, target=1800, time_limit=600).objective == 1800


def test_without_a_time_limit_it_gives_up_on_a_hopeless_proof(monkeypatch):
    monkeypatch.setattr(auto, "_QUBO_PATIENCE", replace(auto._QUBO_PATIENCE, seconds=1))
    result = quboard.solve(nx.gnm_random_graph(400, 6000, seed=1))
    assert (result.status, result.stop) == ("feasible", "finished")
    assert "--time-limit" in result.detail and result.objective > 3600
