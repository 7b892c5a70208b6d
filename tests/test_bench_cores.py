"""What keeps runs apart: leases on cores, pinned workers, a memory cap and cancelling."""

import os
import sys
import threading
import time

import pytest
import quboard
from quboard.core.recipe import Recipe
from quboard.core.solver import usable_cores
from quboard.runtime import cores, process
from quboard.runtime.events import Started, emit
from quboard.studies.solve import solve_as_described
from support import knapsack


def test_a_lease_waits_until_its_cores_are_free():
    never, impatient = threading.Event(), threading.Event()
    with cores.lease(len(usable_cores()), never) as everything:
        assert list(everything) == usable_cores()
        threading.Timer(0.1, impatient.set).start()
        with cores.lease(1, impatient) as none:
            assert none == ()
    with cores.lease(1, never) as one:
        assert len(one) == 1


def test_hardware_threads_of_one_core_are_not_lent_apart(monkeypatch):
    monkeypatch.setattr(cores, "usable_cores", lambda: list(range(8)))
    monkeypatch.setattr(cores, "_physical_core", lambda core: str(core % 4))
    assert [len(cores.groups(size)) for size in (1, 2, 3, 4, 8)] == [4, 2, 1, 1, 1]
    assert sorted(core % 4 for group in cores.groups(2) for core in group) == [0, 1, 2, 3]
    with pytest.raises(quboard.InputError, match="has 8 cores"):
        cores.groups(9)


@pytest.mark.parametrize(("quota", "runs"), [("max 100000", 8), ("250000 100000", 2), ("1 2", 1)])
def test_a_containers_quota_limits_the_runs_side_by_side(monkeypatch, tmp_path, quota, runs):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(cores, "_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(cores, "groups", lambda size: [(core,) for core in range(8)])
    assert cores.side_by_side(1) == runs


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux pins a process")
def test_a_worker_is_pinned_only_while_it_is_confined():
    last = usable_cores()[-1]
    with process.confined(process.Allowance((last,))):
        assert process.run(lambda: os.sched_getaffinity(0), 60).value == {last}
    assert process.run(lambda: os.sched_getaffinity(0), 60).value == set(usable_cores())


def test_a_worker_past_its_memory_is_ended():
    def hoard():
        emit(Started())
        held = b"x" * 300_000_000
        time.sleep(60)
        return len(held)

    capped = process.confined(process.Allowance(gigabytes=0.2))
    with capped, pytest.raises(quboard.SolverError, match=r"past its 0\.2 GB"):
        process.run(hoard, 60)


@pytest.mark.parametrize("solver", ["auto", "anneal"])
def test_a_cancelled_solve_ends_without_an_answer(solver):
    cancel = threading.Event()
    cancel.set()
    described = {"full": False, "time_limit": 600, "seed": 0, "recipe": Recipe(), "options": {}}
    assert solve_as_described(knapsack(), solver, cancel=cancel, **described).status == "unknown"
