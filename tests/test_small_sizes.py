"""Every command on problems of 0 to 12 variables, in a process with its memory capped."""

import os
import resource
import subprocess
import sys

import pytest

DRIVER = """
import contextlib, io, sys
from pathlib import Path
from quboard.cli.main import main

def exit_code(*words):
    sys.argv[1:] = map(str, words)
    with open("output", "w") as output, contextlib.redirect_stdout(output):
        try:
            main()
        except SystemExit as stopped:
            return stopped.code

def knapsack(size):
    names = [f"x{k}" for k in range(size)]
    worth = " + ".join(f"{k + 2} {name}" for k, name in enumerate(names))
    room = f" room: {' + '.join(names)} <= 1" if size else ""
    return f"Maximize\\n {worth}\\nSubject To\\n{room}\\nBinary\\n {' '.join(names)}\\nEnd\\n"

command = sys.argv[1].split()
for size in range(13):
    Path("m.lp").write_text(knapsack(size))
    Path("zero.csv").write_text("".join(f"x{k},0\\n" for k in range(size)))
    print(exit_code(*command), end=" ", file=sys.__stdout__)
"""
ANSWERED = [2] + [0] * 12
"""A model without variables is refused."""
ONE_IS_PRESOLVED = [2, 2] + [0] * 11


@pytest.mark.parametrize(
    ("command", "codes"),
    [
        ("solve model m.lp", ANSWERED),
        ("compare model m.lp --solver highs --solver anneal --solver ocean-sa", ANSWERED),
        ("verify model m.lp zero.csv", ANSWERED),
        ("export model m.lp --format ising", ANSWERED),
        ("sample model m.lp --reads 10 --repair --report r.html --save s.json", ANSWERED),
        ("sample model m.lp --reads 4 --solver dwave-sim --topology zephyr", ANSWERED),
        ("embed model m.lp --topology zephyr", ANSWERED),
        ("embed model m.lp --topology chimera", ANSWERED),
        ("audit model m.lp", ANSWERED),
        ("tune model m.lp --trials 1 --reads 10 --time-limit 600", ONE_IS_PRESOLVED),
        ("explain model m.lp", ANSWERED),
        ("diff m.lp m.lp", ANSWERED),
        ("bench model m.lp --solver highs --seeds 1", ANSWERED),
    ],
    ids=lambda value: " ".join(value.split()[:1]) if isinstance(value, str) else "",
)
def test_every_size(tmp_path, command, codes):
    def cap():
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))

    done = subprocess.run(
        [sys.executable, "-c", DRIVER, command],
        cwd=tmp_path,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=cap,
        capture_output=True,
        text=True,
    )
    assert list(map(int, done.stdout.split())) == codes, done.stderr
