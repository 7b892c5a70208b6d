"""Solvers that lie, hang or crash, and callers that are interrupted or killed."""

import os
import signal
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest
import quboard
from quboard import Magic, Outcome, Queens, SolverError
from quboard.runs.execute import execute
from quboard.runs.run import Run
from quboard.runs.watch import Watch
from quboard.runs.work import begin
from support import ROOT, eventually, knapsack, need


@pytest.mark.parametrize(
    "problem", [Queens(6), Queens(500), Magic(4), Magic(9), knapsack()], ids=str
)
@pytest.mark.parametrize("behaviour", ["lies", "halves"])
def test_a_wrong_answer_is_a_failure(fake, behaviour, problem):
    with pytest.raises(SolverError, match=f"{behaviour} gave a wrong answer"):
        quboard.solve(problem, fake(behaviour))


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        ("empty-handed", "no solution came with it"),
        ("denies", "queens 6 is not infeasible"),
        ("raises", "failed with ZeroDivisionError: division by zero"),
        ("crashes", r"crashed \(Killed"),
    ],
)
def test_a_failure_is_named_and_the_next_solve_works(fake, behaviour, message):
    with pytest.raises(SolverError, match=message):
        quboard.solve(Queens(6), fake(behaviour))
    assert quboard.solve(Queens(6)).checked


def test_a_sampler_is_not_believed(fake):
    assert quboard.solve(Queens(4), fake("all-ones", "sampler")).status == "unknown"
    with pytest.raises(SolverError, match="not states of the model"):
        quboard.solve(Queens(4), fake("garbles", "sampler"))


def test_a_heuristic_proves_nothing(fake):
    seen = []
    result = quboard.solve(knapsack(), fake("boasts", "heuristic"), on_solution=seen.append)
    assert [(each.status, each.bound) for each in (*seen, result)] == [("feasible", None)] * 2
    assert quboard.solve(knapsack(), fake("settles", "heuristic")).status == "feasible"
    with pytest.raises(SolverError, match="cannot prove that a problem is infeasible"):
        quboard.solve(knapsack(), fake("denies", "heuristic"))


def test_on_solution_never_sees_a_wrong_answer(fake):
    seen = []
    with pytest.raises(SolverError, match="gave a wrong answer"):
        quboard.solve(knapsack(), fake("lies-on-the-way", "heuristic"), on_solution=seen.append)
    assert not seen


def test_a_bound_that_the_last_word_leaves_out_is_withdrawn():
    def job(run):
        _, settings = begin(run)
        settings.report(Outcome("unknown", bound=20.0))
        return Outcome("unknown", "precision")

    assert execute(Run.of(knapsack(), "highs"), job=job).bound is None


def test_a_valid_start_refutes_a_claim_that_there_is_no_solution():
    start = quboard.solve(problem := knapsack(), "highs")
    watch = Watch(Run.of(problem, "highs"), "highs", None)
    watch.offer(start)
    denial = replace(start, status="infeasible", solution=None, exact_objective=None, bound=None)
    result = watch.with_best(denial)
    assert (result.status, result.stop, result.objective) == ("feasible", "failed", 23)
    assert "claims that there is no solution" in result.detail


def test_a_worse_last_answer_does_not_replace_a_better_one(fake):
    result = quboard.solve(knapsack(), fake("relapses", "heuristic"))
    assert (result.status, result.objective, result.stop) == ("feasible", 23, "finished")


def test_a_solver_cannot_write_to_standard_output(fake, capfd):
    assert quboard.solve(Queens(4), fake("chatters")).checked
    assert capfd.readouterr().out == ""


def gone(pids):
    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(running, pids))


def test_the_deadline_ends_a_solver_and_its_children(fake, tmp_path, monkeypatch):
    monkeypatch.setenv("FAKE_PIDS", str(tmp_path / "pids"))
    result = quboard.solve(Queens(6), fake("hangs"), time_limit=1)
    assert (result.status, result.stop) == ("unknown", "time_limit")
    pids = list(map(int, (tmp_path / "pids").read_text().split()))
    assert eventually(lambda: gone(pids), 10)


HANGING = """
import sys, quboard
from quboard.cli.main import main
quboard.register(quboard.Solver("hangs", "a fake", "milp", "fakes", "hangs"))
sys.argv[1:] = "solve queens 6 --solver hangs --time-limit 500".split()
main()
"""


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_nothing_outlives_the_caller(tmp_path, number, code):
    marker, scratch = tmp_path / "pids", tmp_path / "scratch"
    scratch.mkdir()
    environment = {**os.environ, "FAKE_PIDS": str(marker), "TMPDIR": str(scratch)}
    with subprocess.Popen(
        [sys.executable, "-c", HANGING],
        cwd=ROOT / "tests",
        env=environment,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as caller:
        eventually(lambda: marker.exists() and marker.read_text())
        family = [child.pid for child in psutil.Process(caller.pid).children(recursive=True)]
        caller.send_signal(number)
        assert (caller.wait(20), caller.stderr.read()) == (code, b"")
    assert len(family) >= 2 and eventually(lambda: gone(family), 10)
    assert eventually(lambda: not list(scratch.iterdir()), 10)


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import quboard\nprint(quboard.solve(quboard.Queens(8)).status)\n")
    assert subprocess.check_output([sys.executable, script], text=True) == "solved\n"


def test_threads_may_solve_at_once():
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda n: quboard.solve(Queens(n)), range(4, 10)))
    assert [len(result.solution) for result in results] == list(range(4, 10))


@pytest.mark.parametrize(("solver", "size"), [("pyomo-gurobi", 50), ("gurobi-ising", 11)])
def test_the_free_gurobi_licence_is_explained(solver, size):
    need(solver)
    import gurobipy

    with gurobipy.Env(params={"OutputFlag": 0}) as env, gurobipy.Model(env=env) as probe:
        probe.addVars(2001)
        try:
            probe.optimize()
            pytest.skip(f"{solver}: this licence has no size limit")
        except gurobipy.GurobiError:
            pass
    with pytest.raises(quboard.SolverUnavailable, match=r"free licence.*highs"):
        quboard.solve(Queens(size), solver, full=True)


def test_infeasible_at_the_time_limit_is_no_proof(fake):
    result = quboard.solve(Queens(6, [(1, 2)]), fake("denies-late"), time_limit=0.2)
    assert (result.status, result.stop) == ("unknown", "time_limit")
