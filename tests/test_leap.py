"""The paid solvers, through the real Ocean client and a loopback server."""

import io
import json
import signal
import subprocess
import sys
from unittest import mock

import dimod
import numpy as np
import pyomo.environ as pyo
import pytest
import quboard
from cqm_cases import mixed_cqm
from kind_cases import kind_case, model_of
from leap_server import TOKEN, leap  # noqa: F401
from quboard import InputError, NoVerdict, Queens, SolverError
from quboard.core.clock import Clock
from quboard.engines.dwave import remote
from quboard.runtime.events import Note, listening
from support import QUBOARD, eventually, knapsack, refusal, run

pytestmark = pytest.mark.usefixtures("leap")
EACH = pytest.mark.parametrize("solver", ["dwave-qpu", "dwave-hybrid", "dwave-cqm"])
PUZZLE = Queens(4)


@pytest.fixture
def server(request):
    return request.getfixturevalue("leap")


def test_a_run_on_the_chip(server):
    result = quboard.sample(
        PUZZLE, "dwave-qpu", reads=200, annealing_time=50, chain_strength=3, chip="test_chip"
    )
    (problem,), info = server.submitted, result.run.info
    assert (problem["params"]["num_reads"], problem["params"]["annealing_time"]) == (200, 50)
    assert (info["problem_ids"], info["access_seconds"], info["chain_strength"]) == (
        ["job-1"],
        0.035,
        3,
    )
    assert (
        result.valid > 0 and info["qubits"] == len(server.active) and "simulat" not in str(result)
    )
    (batch,) = result.run.batches
    whole = batch.chain_breaks == 0
    assert whole.any() and np.allclose(
        batch.chip_energies[whole], result.run.qubo.energies(batch.states[whole])
    )


def test_the_hybrid_solver(server):
    result = quboard.solve(Queens(6), "dwave-hybrid")
    assert result.checked and (result.info["problem_ids"], result.info["access_seconds"]) == (
        ["job-1"],
        3,
    )


def test_requests_are_split_by_reads_and_by_run_time(server):
    server.chip["properties"]["num_reads_range"] = [1, 40]
    assert quboard.sample(PUZZLE, "dwave-qpu", reads=100).run.info["problem_ids"] == [
        "job-1",
        "job-2",
        "job-3",
    ]
    assert [problem["params"]["num_reads"] for problem in server.submitted] == [40, 40, 20]
    server.chip["properties"]["problem_run_duration_range"] = [0, 50_000]
    assert quboard.sample(PUZZLE, "dwave-qpu", reads=30, annealing_time=2000).reads == 30
    assert [problem["params"]["num_reads"] for problem in server.submitted[3:]] == [14, 14, 2]


@EACH
def test_a_dry_run_sends_nothing(server, solver):
    done = run("solve", "queens", 4, "--solver", solver, "--dry-run")
    assert done.returncode == 0 and "estimated access time" in done.stdout
    assert not server.submitted and not server.upload


def test_only_a_named_solver_with_a_budget_submits(server):
    quboard.compare(Queens(1))
    quboard.sample(PUZZLE, reads=5)
    with pytest.raises(InputError, match="trials"):
        quboard.tune(PUZZLE, "dwave-qpu")
    with pytest.raises(InputError, match="parts"):
        quboard.solve(Queens(12), "decompose", part_solver="dwave-qpu")
    assert server.requests == 0
    quboard.tune(PUZZLE, "dwave-qpu", trials=3, reads=20)
    assert len(server.submitted) == 3 + 2
    quboard.solve(Queens(12), "decompose", part_solver="dwave-qpu", parts=2, part_size=8)
    assert len(server.submitted) == 5 + 2


@EACH
@pytest.mark.parametrize(
    ("fate", "error", "message"),
    [
        (429, SolverError, "429"),
        (500, SolverError, "500.*not sent again"),
        ("hang up", SolverError, "may have been charged.*not sent again"),
        ("FAILED", SolverError, "it broke.*job-1"),
        ("no quota", SolverError, "nothing was charged: .*insufficient remaining"),
    ],
)
def test_a_job_is_never_sent_twice(server, solver, fate, error, message):
    server.fates, notes = [fate], []
    with listening(notes.append), pytest.raises(error, match=message) as caught:
        quboard.solve(PUZZLE, solver)
    assert (
        len(server.submitted) == 1
        and "\n" not in str(caught.value)
        and TOKEN not in str(caught.value)
    )
    assert (Note("D-Wave problem id: job-1") in notes) == (fate == "FAILED")


@EACH
def test_account_and_chip_failures(server, solver, monkeypatch):
    server.chip["status"] = server.hybrid["status"] = server.constrained["status"] = "OFFLINE"
    with pytest.raises(SolverError, match="no such solver online"):
        quboard.solve(PUZZLE, solver)
    monkeypatch.setenv("DWAVE_API_TOKEN", "WRONG-token")
    with pytest.raises(SolverError, match="does not accept the token") as caught:
        quboard.solve(PUZZLE, solver)
    assert "WRONG" not in str(caught.value)
    monkeypatch.delenv("DWAVE_API_TOKEN")
    assert "dwave config create" in refusal(run("solve", "queens", 4, "--solver", solver), 4)
    assert not server.submitted


@pytest.mark.parametrize(
    ("fate", "message"),
    [("PENDING", "job-1 was still queued, so it was cancelled"), ("IN_PROGRESS", "may be charged")],
)
def test_a_job_is_cancelled_at_the_time_limit(server, fate, message):
    server.fates = [fate]
    server.hybrid["properties"]["minimum_time_limit"] = [[1, 0.01], [1024, 0.01]]
    with pytest.raises(NoVerdict, match=message):
        quboard.sample(PUZZLE, "dwave-hybrid", time_limit=4)
    assert len(server.submitted) == 1


@pytest.mark.parametrize(
    ("solver", "number"),
    [("dwave-qpu", signal.SIGINT), ("dwave-cqm", signal.SIGTERM), ("dwave-hybrid", signal.SIGKILL)],
)
def test_a_queued_job_is_cancelled_when_the_command_is_stopped(server, solver, number):
    server.fates = ["PENDING"]
    with subprocess.Popen(
        [*QUBOARD, "solve", "queens", "4", "--solver", solver],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        assert "job-1" in command.stderr.readline()
        command.send_signal(number)
        assert ("cancelled and not charged" in command.stderr.read()) == (number != signal.SIGKILL)
    assert eventually(lambda: server.jobs["job-1"]["status"] == "CANCELLED", 30)


@pytest.mark.parametrize("configured", ["test_chip", "hybrid_bqm_solver"])
def test_a_configured_solver_does_not_hide_the_other_kinds(server, monkeypatch, configured):
    monkeypatch.setenv("DWAVE_API_SOLVER", configured)
    ran = [
        quboard.solve(PUZZLE, name).info["chip"]
        for name in ("dwave-qpu", "dwave-hybrid", "dwave-cqm")
    ]
    assert ran == ["test_chip", "hybrid_bqm_solver", "hybrid_cqm_solver"]


def test_no_other_chip_stands_in_for_a_configured_one(server, monkeypatch):
    monkeypatch.setenv("DWAVE_API_SOLVER", "retired_chip")
    with pytest.raises(SolverError, match="no such solver online"):
        quboard.solve(PUZZLE, "dwave-qpu")
    assert quboard.solve(PUZZLE, "dwave-hybrid").checked


def test_the_constrained_solver_gets_the_model_as_it_is(server):
    result = quboard.solve(knapsack(), "dwave-cqm", run_time=7)
    assert (result.status, result.objective, result.info["access_seconds"]) == ("feasible", 23, 5)
    assert server.submitted[0]["params"]["time_limit"] == 7
    server.constrained["properties"]["maximum_number_of_constraints"] = 2
    with pytest.raises(quboard.TooLarge, match="constraints: 3 is past the limit of 2"):
        quboard.solve(knapsack(), "dwave-cqm")
    assert len(server.submitted) == 1


def uploaded(server):
    return dimod.CQM.from_file(io.BytesIO(server.upload))


@pytest.mark.parametrize("seed", range(2))
def test_the_constrained_solver_gets_quadratic_and_soft_constraints_as_they_are(server, seed):
    cqm = mixed_cqm(seed)
    result, sent = quboard.solve(cqm, "dwave-cqm"), uploaded(server)
    best = dimod.ExactCQMSolver().sample_cqm(cqm).filter(lambda row: row.is_feasible).first.energy
    assert result.objective == pytest.approx(best) and len(sent.variables) == len(cqm.variables)

    def kinds(model):
        rows = (row.lhs for row in model.constraints.values())
        return sorted(
            (row.weight(), str(row.penalty()), any(row.quadratic.values())) for row in rows
        )

    assert kinds(sent) == kinds(cqm)


@pytest.mark.parametrize(
    ("kind", "seed"), [("soft", 2), ("soft", 7), ("indicator", 2), ("higher", 1)]
)
def test_what_a_cqm_cannot_hold_is_rewritten(server, kind, seed):
    case = kind_case(kind, seed)
    assert quboard.solve(model_of(case), "dwave-cqm").exact_objective == case.optimum()


def test_a_product_with_a_continuous_variable_is_made_linear_before_it_is_sent(server):
    model = pyo.ConcreteModel()
    model.on, model.x = pyo.Var(domain=pyo.Binary), pyo.Var(bounds=(0, 5))
    model.most = pyo.Constraint(expr=model.on * model.x <= 3)
    model.cost = pyo.Objective(expr=model.x - 2 * model.on * model.x)
    assert quboard.solve(model, "dwave-cqm", dry_run=True).stop == "dry_run"
    model.most.set_value(model.x**2 >= 3)
    with pytest.raises(quboard.InputError, match=r"x \* x has no exact linear form"):
        quboard.solve(model, "dwave-cqm")
    assert not server.submitted


def test_a_sampler_of_the_service_named_by_class_keeps_the_token_out(server, monkeypatch):
    assert quboard.solve(PUZZLE, "dwave.system:LeapHybridSampler").checked
    monkeypatch.setenv("DWAVE_API_TOKEN", TOKEN + "\n")
    done = run(
        "solve",
        "queens",
        4,
        "--solver",
        "dwave.system:LeapHybridSampler",
        "--debug",
        own_process=True,
    )
    assert done.returncode in (0, 4) and TOKEN not in done.stdout + done.stderr


def test_paid_batches_are_kept_and_the_token_is_nowhere(server, tmp_path, monkeypatch):
    monkeypatch.setenv("DWAVE_API_TOKEN", TOKEN + "\n")
    monkeypatch.setenv("DWAVE_LOG_LEVEL", "trace")
    server.chip["properties"]["num_reads_range"] = [1, 40]
    server.fates = ["COMPLETED", 500]
    done = run(
        "sample",
        "queens",
        4,
        "--solver",
        "dwave-qpu",
        "--json",
        "--report",
        tmp_path / "r.html",
        own_process=True,
    )
    assert done.returncode == 4 and json.loads(done.stdout)["reads"] == 40
    kept = done.stderr.partition("The reads are kept in ")[2].splitlines()[0]
    assert quboard.load_samples(kept).runs[0].run.info["problem_ids"] == ["job-1"]
    assert TOKEN not in done.stdout + done.stderr
    assert not any(
        TOKEN.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()
    )


def test_paid_reads_are_not_overwritten(server, tmp_path):
    path = tmp_path / "reads.json"
    quboard.sample(PUZZLE, "dwave-qpu", reads=5, save=path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="paid for"):
        quboard.sample(PUZZLE, "dwave-qpu", save=path)
    assert "would replace an input" in refusal(run("sample", "--load", path, "--report", path))
    assert path.read_bytes() == before and len(server.submitted) == 1


def test_a_paid_answer_outlives_a_later_failure(server):
    server.chip["properties"]["num_reads_range"] = [1, 50]
    server.fates = ["COMPLETED", 500]
    result = quboard.solve(knapsack(), "dwave-qpu")
    assert (result.status, result.stop) == ("feasible", "failed") and "500" in result.detail


def test_a_stray_config_file_cannot_redirect_the_token(server, tmp_path, monkeypatch):
    (tmp_path / "dwave.conf").write_text("[defaults]\nendpoint = http://127.0.0.1:1/\n")
    monkeypatch.delenv("DWAVE_CONFIG_FILE")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SolverError, match="would send your token"):
        quboard.solve(PUZZLE, "dwave-qpu")
    (tmp_path / "dwave.conf").write_text(f"token {TOKEN}\n")
    assert TOKEN not in refusal(
        run("solve", "queens", 4, "--solver", "dwave-qpu", own_process=True), 4
    )


def test_a_cached_embedding_is_not_used_on_missing_qubits(server):
    quboard.sample(PUZZLE, "dwave-qpu", seed=1)
    used = server.active
    quboard.sample(PUZZLE, "dwave-qpu", seed=2)
    assert server.active == used
    server.lose_qubits(used[:5])
    assert quboard.sample(PUZZLE, "dwave-qpu").valid > 0 and not set(server.active) & set(used[:5])
    assert quboard.embed(PUZZLE, chip="test_chip").chip == "test_chip"
    with pytest.raises(quboard.TooLarge, match="decompose"):
        quboard.solve(Queens(12), "dwave-qpu")


def test_the_tests_cannot_leave_loopback():
    # Only the audit event is raised, so nothing is looked up even if the guard were missing.
    probe = "import sys; sys.audit('socket.getaddrinfo', 'elsewhere.invalid', 443, 0, 0, 0)"
    assert (
        "may not reach"
        in subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stderr
    )


def test_a_dry_run_holds_back_the_jobs_of_a_solver_that_has_none(server):
    parts = {"decompose.part_solver": "dwave-qpu", "decompose.parts": 1, "decompose.part_size": 4}
    found = quboard.compare(PUZZLE, ["dwave-hybrid", "decompose"], dry_run=True, **parts)
    assert [result.stop for result in found.results] == ["dry_run", "failed"]
    assert not server.submitted


def test_a_run_that_on_solution_stops_keeps_its_job_and_its_charge(server):
    result = quboard.solve(knapsack(), "dwave-hybrid", on_solution=lambda _: True)
    assert result.stop == "on_solution"
    assert (result.info["problem_ids"], result.info["access_seconds"]) == (["job-1"], 3)


def test_what_cannot_end_in_time_or_is_past_the_chips_range_is_not_sent(server):
    with pytest.raises(NoVerdict, match="Too little time"):
        quboard.solve(PUZZLE, "dwave-cqm", run_time=100)
    with pytest.raises(InputError, match=r"anneals for 0\.5 to 2000"):
        quboard.solve(PUZZLE, "dwave-qpu", annealing_time=2001)
    assert not server.submitted


def test_a_job_that_ends_just_after_ctrl_c_gives_its_reads():
    future, kept = mock.Mock(id="job-1"), []
    future.done.side_effect = [KeyboardInterrupt, False, True, True]
    with pytest.raises(KeyboardInterrupt), remote.finished(future, Clock(60)) as sampleset:
        kept.append(sampleset)
    assert kept == [future.sampleset] and future.cancel.called
