"""Counting and tuning on a real local cluster."""

import os
import signal
import socket

import pytest
import quboard
from quboard.runtime.events import Progress, listening
from support import refusal, run, run_json

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def test_a_killed_worker_changes_nothing(client):
    victims, killed = list(client.run(os.getpid).values()), []

    def kill_one(event):
        if isinstance(event, Progress) and event.done == 20:
            os.kill(victims[0], signal.SIGKILL)
            killed.append(event.total)

    with listening(kill_one):
        found = quboard.count(quboard.Queens(16), scheduler=client)
    assert killed == [216] and (found.total, found.fundamental) == (14_772_512, 1_846_955)


def test_the_commands_take_an_address(client):
    address = client.scheduler.address
    assert run_json("count", "queens", 12, "--scheduler", address)["total"] == 14200
    assert (
        run_json("tune", "queens", 5, "--trials", 5, "--reads", 50, "--scheduler", address)[
            "trials"
        ]
        == 5
    )


def test_solve_takes_a_client(client):
    result = quboard.solve(quboard.MaxCut([(1, 2), (2, 3), (1, 3)]), scheduler=client)
    assert (result.objective, result.options) == (2, {"scheduler": client.scheduler.address})


def test_no_scheduler():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = run(
            "count", "queens", 8, "--scheduler", f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        )
    assert "No Dask scheduler answers" in refusal(done, 4)
