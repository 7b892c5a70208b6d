"""Solutions from Quboard, other solvers, JSON and spreadsheets."""

import contextlib
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_files import INF, build, need_program
from quboard.errors import InputError
from quboard.formats.models import read_model, read_values

LP = """Maximize
 gain: 3 a + 2 b - c + 0.5 a_rather_long_name + k
Subject To
 a: a + b + c + a_rather_long_name <= 2.5
 s: k + a <= 5
General
 k
Binary
 a b c
End
"""
BEST = {"a": 1, "b": 1, "c": 0, "a_rather_long_name": 0.5, "k": 4}
INFEASIBLE = LP.replace("General", " t: a + b >= 3\nGeneral")
RELAXED = LP.replace("General\n k\nBinary\n a b c", "Bounds\n a <= 1\n b <= 1")
VARIABLES = build({"x[1,2]": (0, 1, True), "my var": (0, 9, True), "z": (0, INF, False)}).variables
VALUES = {"x[1,2]": 1, "my var": 0, "z": 2.5}


def write_gurobi(path, solution, style):
    import gurobipy

    with gurobipy.Env(params={"OutputFlag": 0}) as env, gurobipy.read(path, env) as model:
        model.optimize()
        model.write(solution)


def write_highs(path, solution, style):
    import highspy

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.readModel(path)
    highs.run()
    highs.writeSolution(solution, style)


def write_scip(path, solution, style):
    import pyscipopt

    model = pyscipopt.Model()
    model.hideOutput()
    model.readProblem(path)
    model.optimize()
    model.writeBestSol(solution, write_zeros=style)


def write_cbc(path, solution, style):
    subprocess.check_output(["cbc", path, "solve", "printingOptions", style, "solution", solution])


def write_glpk(path, solution, style):
    subprocess.check_output(["glpsol", "--lp", path, style, solution])


STYLES = [
    *(("gurobi", write_gurobi, style) for style in ("sol", "json")),
    *(("highs", write_highs, style) for style in range(-1, 5)),
    *(("scip", write_scip, style) for style in (False, True)),
    *(("cbc", write_cbc, style) for style in ("normal", "all", "csv")),
    *(("glpk", write_glpk, style) for style in ("--output", "--write")),
]
WITH_A_STATUS = [s for s in STYLES if s[0] != "scip" and s[2] not in ("sol", "csv")]


def solved(folder, text, program, write, style):
    need_program(program)
    path, solution = folder / "m.lp", folder / ("m.json" if style == "json" else "m.sol")
    path.write_text(text)
    write(str(path), str(solution), style)
    return read_values(solution, read_model(path).variables)


def read(folder, text, variables=VARIABLES):
    (folder / "s").write_bytes(text.encode())
    return read_values(folder / "s", variables)


@pytest.mark.parametrize(("program", "write", "style"), STYLES)
@pytest.mark.parametrize("text", [LP, RELAXED], ids=["integer", "relaxed"])
def test_what_the_real_solvers_write(tmp_path, text, program, write, style):
    assert solved(tmp_path, text, program, write, style) == BEST


@pytest.mark.parametrize(("program", "write", "style"), WITH_A_STATUS)
def test_a_solver_s_file_without_a_solution(tmp_path, program, write, style):
    with pytest.raises(InputError, match="holds no solution"):
        solved(tmp_path, INFEASIBLE, program, write, style)


@pytest.mark.parametrize(
    "text",
    [
        "# solved, checked\n# objective 3\nx[1,2] 1\nmy var 0\nz 2.5\n",
        "x_1_2 1\nmy_var -0\nz 25e-1\nONE_VAR_CONSTANT 1\nRgroom 0.5\n",
        '{"schema": 1, "status": "solved", "solution": {"x[1,2]": 1, "my var": 0, "z": 2.5}}',
        '{"z": 2.5, "x[1,2]": true, "my var": 0.0}',
        '\ufeffname,value\r\n"x[1,2]",1\r\nmy var,0\r\nz,2.5\r\n,\r\n',
        "x[1,2],1\nmy var,0\nz,2.5",
        ',0\n"x[1,2]",1.0\nmy var,0.0\nz,2.5\n',
        "sep=;\nBest plan 2024;;\n\nVariable;Value;\nx[1,2];1;\nmy var;0;\nz;2,5;\n",
        'x[1,2]\tTRUE\rmy var\tFALSE\rz\t"2,5"\r',
        '"x[1,2]", "1"\n"my var", "0"\n"z", "2.5"\n',
        "value;name\n1;x[1,2]\n0;my var\n2,5;z\n",
        ";x[1,2];;1;chosen\n;my var;;0;\n;z;;2.5;kg\n",
        "x[1,2] = 1\nmy var = 0\nz = 2.5\n",
        "solution status: optimal\nobjective value: 3\nx_1_2 1 (obj:1)\nz 2.5 (obj:0)",
        "Stopped on time - objective value 3\n 0 x_1_2 1 0\n** 2 z 2.5 0\n",
    ],
)
def test_the_same_solution_in_every_layout(tmp_path, text):
    assert read(tmp_path, text) == VALUES


def test_a_variable_that_a_plain_file_leaves_out_stays_absent(tmp_path):
    assert read(tmp_path, "z 2.5\n") == {"z": 2.5}
    assert read(tmp_path, '{"z": 2.5}') == {"z": 2.5}


def test_a_start_may_have_some_unknown_names_but_not_only_such(tmp_path):
    (path := tmp_path / "start.csv").write_text("gone,1\nmy var,\nz,2.5\n")
    assert read_values(path, VARIABLES, as_start=True) == {"z": 2.5}
    path.write_text("gone,1\n")
    with pytest.raises(InputError, match="Unknown variable 'gone'"):
        read_values(path, VARIABLES, as_start=True)


def test_only_a_solver_s_integers_are_rounded_and_only_within_its_tolerance(tmp_path):
    lines = "x[1,2] 0.999999\nmy_var 3.001\nz 2.000001\n"
    as_written = {"x[1,2]": 0.999999, "my var": 3.001, "z": 2.000001}
    assert read(tmp_path, lines) == as_written
    assert read(tmp_path, "# Objective value = 1\n" + lines) == as_written | {"x[1,2]": 1}


def test_names_that_look_like_something_else(tmp_path):
    names = ["#1", "solution", "Constant", "a\tb", "7", "a,1", "quadobjvar"]
    variables = build(dict.fromkeys(names, (0, 9, True))).variables
    values = {name: k for k, name in enumerate(names)}
    lines = "".join(f"{name} {k}\n".replace("\t", "\\t") for name, k in values.items())
    assert read(tmp_path, "# solved in 3\n" + lines, variables) == values
    assert read(tmp_path, '{"solution": 4}', variables) == {"solution": 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("# infeasible\n# by highs in 0.1\n", "holds no solution"),
        ('{"status": "infeasible", "solution": null}', "no solution: its status is infeasible"),
        ("solution status: infeasible\nno solution available\n", "its status is infeasible"),
        ("Stopped on time (no integer solution - continuous used) - objective value 1", "no sol"),
        ("z 1\nmy vat 1\n", "line 2: Unknown variable 'my vat'. Did you mean my var"),
        ("y 1\nz 1\n", "line 1: Unknown variable 'y'"),
        ("x[1,2] 1\nx_1_2 1\n", "line 2: x_1_2 is given twice"),
        ('{"z": 1, "z": 1}', "twice"),
        ("z,1\nmy var,\n", "line 2: the value of my var is missing"),
        ("z,#N/A\nmy var,1\n", "line 1: the value of z is #N/A"),
        ("name;value;cost\nz;1;2\n", "line 2: Unknown variable 'z;1'"),
        ("z nan\n", "finite number"),
        ('{"z": null}', "z is missing"),
        ("z;1,250\n", "line 1: .* for thousands"),
        ("z;0,5\nmy var;1.000\n", "line 1: .* for thousands"),
        ("[1, 0, 2.5]", "does not name its values"),
        ("Model status\nOptimal\n# Columns 3\nz 1\n", "cut short"),
        ("c Problem:\nc Status: OPTIMAL\nj 1 1\ne o f\n", "gives no names"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


PIECES = [
    *("z", "my var", "x[1,2]", "1", "2,5", "1e999", " ", "\n", ",", ";", "\t", '"', "#", "{", "}"),
    *("Model status\n", "# Columns 2\n", "Columns\n", "Rows\n", "objective value: 1\n", "j 1"),
    *("Optimal - objective value 1\n", "Problem: p\nStatus: OPTIMAL\n", "\nEnd of output\n"),
    *("Column name\n", "c Problem:\nc Status: OPTIMAL\n", "\ne o f\n", '"SolutionInfo":{}', ":"),
]


@given(pieces=st.lists(st.sampled_from(PIECES), max_size=12))
def test_any_text_is_read_or_refused(tmp_path_factory, pieces):
    with contextlib.suppress(InputError):
        values = read(tmp_path_factory.getbasetemp(), "".join(pieces))
        assert set(values) <= set(VALUES) and all(abs(value) < INF for value in values.values())
