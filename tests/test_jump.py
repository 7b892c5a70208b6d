"""What is particular to the JuMP solvers, against real Julia."""

import os

import pytest
import quboard
from quboard import Magic, Queens
from quboard.runtime import pool, process
from quboard.runtime.julia import session
from support import DATA, ROOT, need, run, run_json


@pytest.fixture(autouse=True)
def _julia():
    need("jump-highs", "jump-cbc")


@pytest.mark.parametrize(
    "puzzle",
    [
        Queens(1),
        Queens(8, [(1, 2)], [(3, 3)]),
        Queens(4, [(1, 2)], [(1, 2)]),
        Queens(40),
        Magic(3, [(1, 2, 7)]),
    ],
    ids=str,
)
def test_jump_and_pyomo_build_the_same_model(puzzle):
    compared = quboard.compare(puzzle, ["jump-highs", "jump-cbc", "pyomo-highs"])
    same = [check for check in compared.checks if check.name.startswith("models of")]
    assert compared.agree and len(same) == 2, str(compared)


def worker_pid():
    return process.run(os.getpid, 60, "julia").value


def test_julia_starts_once():
    quboard.solve(Queens(5), "jump-highs")
    first = worker_pid()
    quboard.solve(Queens(5), "highs")
    assert quboard.solve(Queens(5), "jump-cbc").checked and worker_pid() == first


def in_julia(code):
    def job():
        session.main().seval(code)

    process.run(job, 60, "julia")


def test_a_dropped_diagonal_is_caught():
    # A more specific method, in the running Julia only, stands in for a faulty formulation.
    in_julia("""@eval Quboard function queens_model(n::Int; options...)
        model = invoke(queens_model, Tuple{Integer}, n; options...)
        n == 7 && delete(model, model[:diagonal][1])
        return model
    end; nothing""")
    try:
        compared = quboard.compare(
            Queens(7, [(7, 1)]), ["jump-highs", "pyomo-highs"], time_limit=600
        )
    finally:
        pool.acquire("julia").end()
    assert compared.agree is False and "only pyomo-highs has diagonal[1]: " in str(compared)


def test_the_command_line_from_any_folder(tmp_path):
    # Valid JSON also shows that nothing from Julia reached standard output.
    found = run_json("solve", "queens", 1_000_000, "--solver", "jump-highs", cwd=tmp_path)
    assert (found["status"], found["method"]) == ("solved", "reduced")
    assert found["startup_seconds"] > 0


def test_magic_20():
    assert quboard.solve(Magic(20), "jump-highs").checked


@pytest.mark.parametrize("name", ["roster", "mixed", "quadratic", "vector"])
def test_a_julia_script_gives_the_model_that_jump_writes(name):
    folder = DATA / "jump"
    script, written = (
        quboard.read("model", folder / f"{name}{end}") for end in (".jl", ".mof.json")
    )
    assert quboard.diff(script, written, time_limit=600).verdict == "same"


def test_the_example_roster_is_the_same_in_jump_and_pyomo():
    rosters = (quboard.read("model", ROOT / "examples" / f"roster.{end}") for end in ("jl", "py"))
    assert quboard.diff(*rosters, time_limit=600).verdict == "same"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1", "leaves no JuMP model"),
        ("using JuMP; a = Model(); b = Model(); nothing", "several models: a, b. Name one"),
        ('x = 1\nerror("no data")', "line 2: no data"),
    ],
)
def test_a_julia_script_without_one_model_is_refused(tmp_path, code, message):
    (tmp_path / "model.jl").write_text(code)
    with pytest.raises(quboard.InputError, match=message):
        quboard.read("model", tmp_path / "model.jl")


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_model_goes_from_jump_to_the_command_and_its_answer_comes_back(tmp_path, flags):
    model, answer = tmp_path / "m.mof.json", tmp_path / "answer"
    build = f'include("{DATA}/jump/mixed.jl")'
    in_julia(f'{build}; Quboard.write_model(model, "{model}")')
    assert run("solve", "model", model, "-o", answer, *flags).returncode == 0
    in_julia(f"""{build}
        answer = Quboard.load_answer!(model, "{answer}")
        @assert answer.status == :solved
        @assert answer[objective_function(model)] ≈ answer.objective ≈ 44.75""")


def test_jump_reads_the_export(tmp_path):
    quboard.export(
        quboard.read("model", DATA / "jump" / "mixed.lp"), tmp_path / "m.mof.json", "mof"
    )
    in_julia(f"""let JuMP = Quboard.JuMP
        exported = JuMP.read_from_file("{tmp_path}/m.mof.json")
        JuMP.set_optimizer(exported, Quboard.HiGHS.Optimizer)
        JuMP.optimize!(exported)
        @assert JuMP.objective_value(exported) ≈ 44.75
    end""")
