"""Users' Julia scripts, run by real Julia."""

import pytest
import quboard
from support import DATA, ROOT, need

FOLDER = DATA / "jump"
SCRIPTS = FOLDER / "scripts"


@pytest.fixture(autouse=True)
def _julia():
    need("jump-highs")


@pytest.mark.parametrize("name", ["roster", "mixed", "quadratic", "vector", "parameters"])
def test_a_julia_script_gives_the_model_that_jump_writes(name):
    script, written = (
        quboard.read("model", FOLDER / f"{name}{end}") for end in (".jl", ".mof.json")
    )
    assert quboard.diff(script, written, time_limit=600).verdict == "same"


def test_the_example_roster_is_the_same_in_jump_and_pyomo():
    rosters = (quboard.read("model", ROOT / "examples" / f"roster.{end}") for end in ("jl", "py"))
    assert quboard.diff(*rosters, time_limit=600).verdict == "same"


@pytest.mark.parametrize(
    ("script", "optimum"),
    [
        ("parameter_in_constraint.jl", 2),
        ("parameter_in_objective.jl", 10),
        ("every_kind.jl", 60),
        ("program_file_guard.jl", 0),
        ("using_main.jl", 0),
        ("calls_exit.jl", 0),
        ("in_module.jl:Knap.model", 0),
    ],
)
def test_a_script_runs_as_julia_runs_it(script, optimum):
    result = quboard.solve(quboard.read("model", SCRIPTS / script), "highs", time_limit=600)
    assert (result.status, result.objective) == ("solved", optimum)


@pytest.mark.parametrize(
    ("script", "message"),
    [("lazy_callback.jl", "a lazy-constraint callback"), ("error_line.jl", "line 5: BoundsError")],
)
def test_a_faulty_script_is_refused(script, message):
    with pytest.raises(quboard.InputError, match=message):
        quboard.read("model", SCRIPTS / script)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1", "leaves no JuMP model"),
        ("using JuMP; a = Model(); b = Model(); nothing", "several models: a, b. Name one"),
        ('x = 1\nerror("no data")', "line 2: no data"),
        ("exit(3)", "exited with 3"),
        ("using Absent", "Absent not found.* set JULIA_PROJECT"),
    ],
)
def test_a_julia_script_without_one_model_is_refused(tmp_path, code, message):
    (tmp_path / "model.jl").write_text(code)
    with pytest.raises(quboard.InputError, match=message):
        quboard.read("model", tmp_path / "model.jl")


def test_a_script_has_its_own_project_folder_and_arguments(tmp_path, monkeypatch):
    project = tmp_path / "my data"
    (project / "src").mkdir(parents=True)
    (project / "Project.toml").write_text(
        'name = "Sizes"\nuuid = "5b1f0c52-7a43-4e0b-9d55-3c0f6f1f7a10"\n'
    )
    (project / "src" / "Sizes.jl").write_text("__precompile__(false)\nmodule Sizes\nn = 3\nend")
    (project / "part.jl").write_text("model = Model(); @variable(model, größe[1:Sizes.n], Bin)")
    (project / "-m $x.jl").write_text("""
        using JuMP, Sizes
        @assert isempty(ARGS) && PROGRAM_FILE == "my data/-m \\$x.jl" && isdir("my data")
        include("part.jl")
        cd(@__DIR__)
    """)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JULIA_PROJECT", str(project))
    result = quboard.solve(quboard.read("model", "my data/-m $x.jl"), "highs", time_limit=600)
    assert list(result.solution) == ["größe[1]", "größe[2]", "größe[3]"]
