"""Outputs are checked before the work, and the failure of one costs no other."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import quboard
from bench_support import count_rows, pick_one, script, write_graph
from quboard.runtime.events import Note, listening
from quboard.studies import count
from support import QUBOARD, refusal, run

FULL = "/dev/full"
on_a_full_disk = pytest.mark.skipif(not Path(FULL).exists(), reason="there is no /dev/full")


@pytest.mark.parametrize("folder", ["graph.txt", "graph.txt/best", "x" * 300, "taken"])
def test_a_bad_folder_for_solutions_is_refused_before_any_run(tmp_path, folder):
    write_graph(tmp_path / "graph.txt")
    (tmp_path / "taken" / "graph.txt.sol").mkdir(parents=True)
    words = "bench maxcut graph.txt --store store --solutions".split()  # noqa: SIM905
    assert "Cannot" in refusal(run(*words, folder, cwd=tmp_path))
    assert not count_rows(tmp_path / "store")


def test_any_name_gets_a_file_of_its_own(tmp_path, monkeypatch):
    script(monkeypatch, lambda _: {"value": 1})
    long = "расписание" * 10
    names = ["lost", long, long * 2, long * 2 + "2", "../up"]
    study = quboard.bench({name: pick_one(1, k) for k, name in enumerate(names)})
    (tmp_path / "lost.sol").mkdir()
    with pytest.raises(quboard.InputError, match=r"lost\.sol"):
        study.write_solutions(tmp_path)
    written = {path.name for path in tmp_path.iterdir() if path.is_file()}
    assert len(written) == 4 and written > {f"{long}.sol", "..%2Fup.sol"}


@on_a_full_disk
def test_bench_writes_all_that_it_can(tmp_path):
    words = ["bench", "queens", 4, "--solver", "highs", "--csv", FULL, "--latex", "table.tex"]
    done = run(*words, "--solutions", "best", "--json", cwd=tmp_path)
    assert done.returncode == 2 and f"Cannot write {FULL}" in done.stderr
    assert json.loads(done.stdout)["agree"] and (tmp_path / "table.tex").exists()
    assert (tmp_path / "best" / "queens 4.sol").exists()


@on_a_full_disk
def test_an_answer_whose_file_fails_is_shown_and_drawn(tmp_path):
    done = run("solve", "queens", 4, "-o", FULL, "--plot", "board.svg", "--json", cwd=tmp_path)
    assert done.returncode == 2 and json.loads(done.stdout)["status"] == "solved"
    assert (tmp_path / "board.svg").exists()


@pytest.mark.parametrize(
    "command",
    [
        "compare queens 4 --solver highs --plot",
        "explain queens 4 --pin 1,1 --plot",
        "sample queens 4 --reads 5 --json --report",
    ],
)
def test_a_closed_pipe_does_not_cost_the_file(tmp_path, command):
    reader, writer = os.pipe()
    os.close(reader)
    code = subprocess.call([*QUBOARD, *command.split(), "file.svg"], stdout=writer, cwd=tmp_path)
    os.close(writer)
    assert code == 141 and (tmp_path / "file.svg").exists()


def test_a_count_outlives_its_checkpoint(tmp_path, monkeypatch):
    def save_until_there_is_progress(path, puzzle, tasks, done):
        if done:
            raise quboard.InputError("The disk is full.")

    monkeypatch.setattr(count, "save_checkpoint", save_until_there_is_progress)
    events = []
    with listening(events.append):
        assert quboard.count(quboard.Queens(8), checkpoint=tmp_path / "file").total == 92
    assert sum(isinstance(each, Note) and "disk is full" in each.text for each in events) == 1
