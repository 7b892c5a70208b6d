"""A job's messages on their way from the worker to its caller."""

import os
import pickle
import signal
import threading
import time

import pytest
from quboard import SolverError
from quboard.runtime import leap_gate, process
from quboard.runtime.budget import Budget
from quboard.runtime.events import Started, emit, listening
from support import eventually


def test_what_was_sent_in_time_reaches_a_caller_that_was_held_up(tmp_path):
    sent, received = tmp_path / "sent", []

    def job():
        emit(Started())
        for number in range(3):
            emit(number)
        sent.touch()
        threading.Event().wait()

    def miss_the_deadline(_):
        eventually(sent.exists)
        time.sleep(process.GRACE)

    with listening(received.append, int), listening(miss_the_deadline, Started):
        finished = process.run(job, 0)
    assert (received, finished.value) == ([0, 1, 2], None)


def test_a_job_that_is_being_ended_may_send_no_more():
    # An earlier job in the same worker changes the handler, as a solve by Gurobi does.
    process.run(lambda: signal.signal(signal.SIGINT, signal.SIG_DFL) is None, 60)
    cancel, budget, refusals = threading.Event(), Budget(5), []

    def job():
        try:
            emit(Started())
            threading.Event().wait()
        except KeyboardInterrupt:
            emit(leap_gate._permit(1) or "allowed")

    with listening(refusals.append, str), listening(lambda _: cancel.set(), Started):
        process.run(job, 60, cancel=cancel, budget=budget, reuse=False)
    assert (refusals, budget.spent) == (["was ended before its next job."], 0)


def test_between_runs_no_job_passes():
    with leap_gate.opened(lambda jobs: None, paid=True):
        leap_gate._require_leave(1)
    with pytest.raises(SolverError, match="after its run had ended"):
        leap_gate._require_leave(1)


def test_a_copy_of_a_budget_can_spend_nothing():
    assert "more than 0 paid jobs" in pickle.loads(pickle.dumps(Budget(5))).spend(1)


def test_a_job_has_one_thread_for_blas_unless_the_user_asks_for_more(monkeypatch):
    def threads():
        return process.run(lambda: os.environ.get("OPENBLAS_NUM_THREADS"), 60).value

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    assert threads() == "2"
    monkeypatch.delenv("OPENBLAS_NUM_THREADS")
    assert threads() == "1"
