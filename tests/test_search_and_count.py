"""Exact search and counting, against published counts and against each other."""

import json
import signal
import subprocess

import numpy as np
import pytest
import quboard
from quboard import InputError, Magic, Queens
from support import DATA, QUBOARD, eventually, refusal, run, run_json

# OEIS A000170 and A002562.
TOTAL = [1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680, 14200, 73712, 365596]
FUNDAMENTAL = [1, 0, 0, 1, 2, 1, 6, 12, 46, 92, 341, 1787, 9233, 45752]


def test_published_counts():
    counts = [quboard.count(Queens(n)) for n in range(1, 15)]
    assert [c.total for c in counts] == TOTAL and [c.fundamental for c in counts] == FUNDAMENTAL
    counts = [quboard.count(Magic(n)) for n in range(1, 5)]
    assert [(c.total, c.fundamental) for c in counts] == [(1, 1), (0, 0), (8, 1), (7040, 880)]


def test_counts_with_givens_add_up():
    pinned = [quboard.count(Queens(11, [(4, c)])) for c in range(1, 12)]
    assert sum(c.total for c in pinned) == 2680 and pinned[0].fundamental is None
    assert quboard.count(Queens(11, blocked=[(4, 1)])).total == 2680 - pinned[0].total
    assert quboard.count(Queens(8, [(1, 1), (2, 2)])).total == 0
    assert quboard.count(Magic(3, [(2, 2, 5), (1, 1, 2)])).total == 2


def test_listing():
    assert len({tuple(s) for s in quboard.solutions(Queens(9))}) == 352
    assert sum(1 for _ in quboard.solutions(Queens(9), classes=True)) == 46
    assert sum(1 for _ in quboard.solutions(Magic(4), classes=True)) == 880
    assert len(next(quboard.solutions(Queens(30)))) == 30
    assert sorted(run("count", "queens", 4, "--list").stdout.splitlines()) == ["2 4 1 3", "3 1 4 2"]


@pytest.mark.parametrize(("n", "share"), [(10, 0.5), (22, 0.73)])
def test_search_counting_and_highs_agree_on_random_boards(n, share):
    rng, verdicts = np.random.default_rng(n), set()
    for _ in range(10):
        puzzle = Queens(n, blocked=np.argwhere(rng.random((n, n)) < share) + 1)
        total, status = quboard.count(puzzle).total, quboard.solve(puzzle, "search").status
        assert total == sum(1 for _ in quboard.solutions(puzzle))
        assert (
            status
            == quboard.solve(puzzle, "highs", full=True).status
            == ("solved" if total else "infeasible")
        )
        verdicts.add(status)
    assert len(verdicts) == 2


@pytest.mark.parametrize(("order", "clues"), [(9, 8), (9, 38), (40, 40)])
def test_search_completes_magic_squares(order, clues):
    square = quboard.solve(Magic(order), "search", seed=1).solution
    cells = np.random.default_rng(0).permutation(np.argwhere(square))[:clues]
    result = quboard.solve(Magic(order, [(r + 1, c + 1, square[r, c]) for r, c in cells]))
    assert (result.solver, result.status) == ("search", "solved")


def test_a_partial_count_is_no_total():
    found = run_json("count", "queens", 22, "--time-limit", 0.3, code=3)
    assert (found["total"], found["fundamental"]) == (None, None)


def test_a_count_resumes_after_a_kill(tmp_path):
    path = tmp_path / "count.json"
    command = ["count", "queens", "17", "--checkpoint", str(path)]
    with subprocess.Popen([*QUBOARD, *command, "--threads", "1"]) as counting:
        eventually(lambda: path.exists() and json.loads(path.read_text())["done"])
        counting.send_signal(signal.SIGKILL)
    record = json.loads(path.read_text())
    assert 0 < len(record["done"]) < record["tasks"]
    assert run_json(*command)["total"] == 95_815_104


def test_another_or_damaged_checkpoint_is_refused_and_kept(tmp_path):
    path = tmp_path / "count.json"
    quboard.count(Queens(8), checkpoint=path)
    before = path.read_text()
    assert "another problem" in refusal(
        run("count", "queens", 8, "--pin", "1,1", "--checkpoint", path)
    )
    assert path.read_text() == before
    path.write_text(before.replace("[0,92]", "[0,93]"))
    with pytest.raises(InputError, match="checksum"):
        quboard.count(Queens(8), checkpoint=path)


@pytest.mark.parametrize(
    ("name", "puzzle", "total"),
    [
        ("plain", Queens(13), 73712),
        ("pinned", Queens(12, [(1, 2)]), 806),
        ("magic", Magic(4), 7040),
    ],
)
def test_a_half_done_checkpoint_of_version_1_gives_the_total(tmp_path, name, puzzle, total):
    path = tmp_path / "count.json"
    path.write_bytes((DATA / f"count-v1-{name}.json").read_bytes())
    assert quboard.count(puzzle, checkpoint=path).total == total
