"""What is particular to the JuMP solvers, against real Julia."""

import os
from functools import partial

import numpy as np
import pytest
import quboard
from kind_cases import kind_case, model_of
from model_files import parse
from quboard import Magic, Queens
from quboard.core.solver import Settings
from quboard.engines import jump
from quboard.runtime import pool, process
from quboard.runtime.julia import session
from support import DATA, binary_model, need, run, run_json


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


@pytest.mark.parametrize("maximise", [True, False])
def test_jump_highs_stops_at_the_target(maximise):
    random, sign = np.random.default_rng(3), 1 if maximise else -1
    weights = random.integers(1, 100, (5, 40))
    names = [f"x{k}" for k in range(40)]
    profits = sign * (weights.sum(axis=0) + random.integers(0, 10, 40))
    rows = [
        (f"c{r}", dict(zip(names, row.tolist(), strict=True)), -np.inf, 1000)
        for r, row in enumerate(weights)
    ]
    costs = dict(zip(names, profits.tolist(), strict=True))
    problem = binary_model("knapsack", dict.fromkeys(names), rows, costs, 10**6, maximise)
    result = quboard.solve(problem, "jump-highs", target=10**6 + sign * 4000, time_limit=600)
    assert (result.status, result.stop) == ("feasible", "target")
    assert sign * (result.objective - 10**6) >= 4000


def test_a_point_that_fails_the_last_check_of_highs_is_a_matter_of_precision():
    model = parse(
        "Minimize\n 6 x - 5 y - 7 z\nSubject To\n"
        " a: -4e8 x - 10 y + 8e6 z = -0.0008\n b: 0.3 x + 3e4 y - 2e7 z <= 7e10\n"
        "Bounds\n x <= 100\n y <= 1000\n -1e6 <= z <= 1e6\nGeneral\n x\nEnd\n"
    )
    job = partial(jump.solve, model, Settings(600, backend="highs"))
    outcome = process.run(job, 600, "julia").value
    assert (outcome.status, outcome.stop, outcome.bound) == ("unknown", "precision", None)


@pytest.mark.parametrize(
    ("solver", "kind"), [("jump-cbc", "sos1"), ("jump-cbc", "sos2"), ("jump-highs", "all")]
)
def test_other_kinds_of_constraint_have_their_optimum(solver, kind):
    for seed in range(20):
        case = kind_case(kind, seed)
        result, optimum = quboard.solve(model_of(case), solver, time_limit=600), case.optimum()
        expected = ("infeasible", None) if optimum is None else ("solved", float(optimum))
        assert (result.status, result.objective) == expected, seed


def test_cbc_takes_an_ordered_set_that_has_no_big_m():
    def solved(objective, rows):
        sets = "SOS\n s: S1:: x:1 y:2\nEnd\n"
        model = parse(f"{objective}\nSubject To\n{rows}\n{sets}")
        result = quboard.solve(model, "jump-cbc", time_limit=600)
        return result.status, result.objective

    assert solved("Minimize\n x + y", " a: 2 x + y >= 4\n b: x + 3 y >= 6") == ("solved", 4)
    # Only the set keeps this one bounded, and Cbc stops at its relaxation.
    status, value = solved("Maximize\n x + 2 y", " a: x - y <= 1\n b: y - x <= 1")
    assert status in ("unknown", "feasible") or value == 2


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
