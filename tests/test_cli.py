"""The command line's contract: exit codes, JSON keys, files and limits."""

import os
import pty
import re
import resource
import subprocess
import sys
from pathlib import Path

import pytest
import quboard
import typer
from commands import capped
from quboard import InputError
from quboard.cli.app import app
from quboard.formats.files import writing
from support import FAULTS, QUBOARD, need, refusal, run, run_json
from typer.testing import CliRunner


@pytest.fixture(scope="module")
def run_capped():
    with capped(gigabytes=2) as run:
        yield run


def test_json_keys_and_exit_codes():
    solved = run_json("solve", "magic", 3, "--pin", "1,1=2", "--pin", "1,2=7", "--seed", 4)
    assert (solved["schema"], solved["seed"], solved["objective"]) == (1, 4, None)
    assert solved["solution"] == [[2, 7, 6], [9, 5, 1], [4, 3, 8]] and solved["problem"]["n"] == 3
    assert (solved["solver"], solved["method"], solved["status"], solved["stop"]) == (
        "highs",
        "full",
        "solved",
        "finished",
    )
    assert run_json("solve", "queens", 3, code=1)["solution"] is None
    assert run_json("solve", "queens", 3, "--solver", "anneal", code=3)["status"] == "unknown"
    assert run_json("verify", "magic", "-", input="9 4 2\n1 8 6\n5 3 7\n", code=1)["valid"] is False


@pytest.mark.parametrize("flags", [[], ["--json"]])
@pytest.mark.parametrize(
    "problem", [["queens", 1], ["queens", 9, "--block", "1,1"], ["queens", 2000], ["magic", 7]]
)
def test_verify_reads_what_solve_writes(problem, flags):
    written = run("solve", *problem, *flags).stdout
    assert run_json("verify", problem[0], "-", input=written) == {
        "schema": 1,
        "valid": True,
        "violations": [],
        "broken_soft": [],
        "objective": None,
    }


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("solve queens 0", "Give 1 or more"),
        ("solve queens -3", "Give 1 or more"),
        ("solve queens 8 --pin 9,1", "off the board"),
        ("solve queens 8 --pin a", "Write it as ROW,COL"),
        ("solve queens missing.txt", "No such file"),
        ("solve queens 8 --solver higs", "Did you mean highs"),
        ("solve quens 8", "Did you mean queens"),
        ("solve queens 8 --time-limit nan", "finite number"),
        ("sample queens 4 --solver ocean-sa --time-limit inf", "finite number"),
        ("tune queens 4 --time-limit inf", "finite number"),
        ("bench queens 4 --solver highs --option paid-jobs=5", "Use --paid-jobs"),
        ("solve queens 8 --plot board.gif", ".png or .svg"),
        ("solve queens 8 -o no/such/folder", "folder is missing"),
        ("solve queens 8 --frobnicate", "--help"),
        ("export queens 8 --format pdf", "Choose from lp"),
        ("solve queens 1000000000000", "limit of 20,000,000"),
        ("solve magic 100000", "limit of 500"),
        ("solve queens 100000 --full", "limit of 10,000,000"),
        ("compare queens 100000 --full", "limit of 10,000,000"),
        ("sample queens 8 --reads 1000000000000", "limit of 1,000,000"),
        ("sample queens 100000", "limit of 10,000,000"),
        ("sample queens 4 --solver anneal --solver ocean-sa", "--solver is given twice"),
        ("solve queens 4 --seed 1 --seed=2", "--seed is given twice"),
        ("sample queens 4 --sweeps 1 --option sweeps=2", "sweeps is given twice"),
        ("solve queens 4 --option seed=2", "Use the flag"),
        ("solve queens 4 --target 1", "has no objective"),
        ("sample queens 4 --save a --report a", "Two outputs"),
        ("count queens 1000", "limit of 63"),
    ],
)
def test_refusals_are_one_line_and_need_little_memory(run_capped, command, message):
    assert message in refusal(run_capped(*command.split()))


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_terminal_gets_no_huge_board(flags):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*QUBOARD, "solve", "queens", "100000", *flags], stdout=terminal
    ) as solving:
        assert solving.wait(120) == 0
    shown = os.read(screen, 100_000).decode()
    assert "too large to show" in shown and len(shown) < 1000


@pytest.mark.parametrize(("name", "start"), [("b.PNG", b"\x89PNG"), ("b.svg", b"<?xml")])
def test_plot(tmp_path, name, start):
    assert run("solve", "queens", 8, "--plot", tmp_path / name).returncode == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_file_is_written_whole_or_not_at_all(tmp_path):
    path = tmp_path / "model.lp"
    path.write_text("before")

    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    for format in ("lp", "mps"):
        refusal(run("export", "queens", 30, "--format", format, "-o", path, preexec_fn=full_disk))
        assert path.read_text() == "before" and list(tmp_path.iterdir()) == [path]


def test_writing_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    with writing(link) as stream:
        stream.write(b"new")
    assert (
        link.is_symlink() and target.read_text() == "new" and target.stat().st_mode & 0o777 == 0o600
    )
    with pytest.raises(InputError, match="Cannot write"), writing(tmp_path):
        pass


@pytest.mark.parametrize("command", ["solve queens 200000", "count queens 14 --list"])
def test_a_closed_pipe_ends_quietly(command):
    with subprocess.Popen(
        [*QUBOARD, *command.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as writer:
        writer.stdout.readline()
        writer.stdout.close()
        assert (writer.stderr.read(), writer.wait()) == (b"", 141)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_behind_standard_output():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*QUBOARD, "solvers"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "No space left" in done.stderr


def imported_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "quboard", *arguments],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


def test_libraries_are_imported_only_when_used():
    heavy = {"juliacall", "pyomo", "sympy", "numba", "matplotlib", "optuna", "highspy"}
    assert not imported_by("--help") & {*heavy, "numpy"}
    assert not imported_by("solvers") & heavy
    assert not imported_by("solve", "queens", "8") & {*heavy, "dimod"}


@pytest.mark.parametrize("command", ["", *typer.main.get_command(app).commands])
def test_every_help_has_an_example(command):
    assert "Example: quboard" in CliRunner().invoke(app, [*command.split(), "--help"]).output


@pytest.mark.parametrize(
    ("typed", "offered"), [("comp", "compare"), ("solve queens 8 --solver pyomo-g", "pyomo-glpk")]
)
def test_shell_completion(typed, offered):
    asking = {
        "_QUBOARD_COMPLETE": "complete_bash",
        "COMP_WORDS": f"quboard {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert offered in run(env={**os.environ, **asking}).stdout.split()


@pytest.mark.parametrize(
    "command",
    [
        "solve model k.lp -o k.lp",
        "solve model k.lp -o link.lp",
        "solve model - -o k.lp",
        "sample model k.lp --save ./k.lp",
        "sample model k.lp --report k.lp",
        "export model k.lp --format lp -o k.lp",
    ],
)
def test_no_output_replaces_an_input(tmp_path, command):
    before = (FAULTS / "small-knapsack.lp").read_text()
    (tmp_path / "k.lp").write_text(before)
    (tmp_path / "link.lp").symlink_to("k.lp")
    with (tmp_path / "k.lp").open() as source:
        piped = {"stdin": source} if " - " in command else {}
        assert "replace an input" in refusal(run(*command.split(), cwd=tmp_path, **piped))
    assert (tmp_path / "k.lp").read_text() == before


def test_an_unexpected_exception_does_not_say_infeasible():
    script = (
        "import quboard; from quboard.cli.main import main; quboard.solvers = lambda: 1 / 0; main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "solvers"], capture_output=True, text=True)
    assert "Internal error (ZeroDivisionError" in refusal(done, 70)


def test_an_expired_gurobi_licence_is_not_ready(tmp_path):
    need("pyomo-gurobi")
    (tmp_path / "gurobi.lic").write_text("TYPE=NODE\nVERSION=9\nEXPIRATION=2001-01-01\nKEY=NONE\n")
    environment = {**os.environ, "GRB_LICENSE_FILE": str(tmp_path / "gurobi.lic")}
    listed = {each["name"]: each for each in run_json("solvers", env=environment)["solvers"]}
    assert not listed["pyomo-gurobi"]["ready"] and "licence" in listed["gurobi-ising"]["remedy"]


@pytest.mark.parametrize(
    "command",
    [
        "sample queens 6 --formulation lines --formulation reward --formulation count --reads 20",
        f"compare model {FAULTS / 'wide-numbers.lp'} --solver highs --solver anneal",
        "solvers",
    ],
)
def test_tables_fit_80_columns(command):
    lines = run(*command.split()).stdout.splitlines()
    rules = [line for line in lines if line.startswith("───")]
    assert rules and max(map(len, rules)) <= 80


def test_a_models_solution_is_shown_by_family_and_cut_to_a_screen():
    shown = str(quboard.solve(quboard.read("model", FAULTS / "sudoku.lp"))).splitlines()
    assert "(81 of 729)" in "".join(shown) and len(shown) < 24


def test_help_groups_the_commands_and_shows_no_types():
    assert "Study a QUBO" in CliRunner().invoke(app, ["--help"]).output
    for command in typer.main.get_command(app).commands:
        assert not re.search(
            r"<(bool|str|int|float)>", CliRunner().invoke(app, [command, "-h"]).output
        )
