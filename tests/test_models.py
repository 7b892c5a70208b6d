"""Users' own models: LP, MPS, Pyomo and dimod in, and LP and MPS out."""

import gzip
import subprocess
from fractions import Fraction

import dimod
import pyomo.environ as pyo
import pytest
import quboard
from quboard import InputError, Queens
from quboard.model import FREE
from quboard.problems.integers import rational
from quboard.problems.own import Constraint, OwnModel
from support import brute_force, knapsack, need, random_model, run_json

LP = """\\ a comment
Maximize
 value: 2 x#1 + 3 y + 4 z + 10
Subject To
 room: x#1 + y + z <= 1
Bounds
 x#1 <= 1
 z = 0
General
 x#1 z
Binary
 y
End
"""
MPS = """NAME ranged
{sense}ROWS
 N cost
 L span
COLUMNS
 M 'MARKER' 'INTORG'
 x cost 1 span 1
 y cost 2 span 1
 M 'MARKER' 'INTEND'
RHS
 r span 2 cost -4
RANGES
 r span 1
BOUNDS
 UP b x 1
 UP b y 1
ENDATA
"""


def load(tmp_path, data, name="m.lp"):
    (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return quboard.read("model", tmp_path / name)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("m.lp", LP),
        ("模型 1.LP", "\ufeff" + LP.replace("\n", "\r\n")),
        ("m.lp.gz", gzip.compress(LP.encode(), mtime=0)),
        ("m.txt", LP),
    ],
    ids=["clean", "windows", "gzip", "txt"],
)
def test_everything_in_an_lp_file_survives(tmp_path, name, data):
    model = load(tmp_path, data, name)
    result = quboard.solve(model)
    assert (result.solution, result.objective) == ({"x#1": 0, "y": 1, "z": 0}, 13)
    assert model.model().row_names() == ["room"]


@pytest.mark.parametrize(
    ("sense", "best"),
    [("", 5), ("OBJSENSE\n MAX\n", 7), ("OBJSENSE MAXIMIZE\n", 7), ("*SENSE:Maximize\n", 7)],
)
def test_mps_sense_ranges_and_constant(sense, best):
    text = MPS.format(sense=sense).replace("\n", "\r\n")
    assert run_json("solve", "model", "-", input=text)["objective"] == best


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("hello\n", "neither MPS"),
        (b"\x1f\x8b\x08 broken", "damaged gzip"),
        (LP.replace("Binary\n y\n", ""), "y is continuous"),
        (LP.replace("x#1 <= 1\n z", "x#1 <= 2\n z"), "x#1 is an integer from 0 to 2"),
        (LP.replace("+ 10", "+ [ 2 y * z ] / 2"), r"quadratic term y\*z"),
        (LP.replace("+ z <=", "+ [ y * z ] <="), "quadratic"),
        (LP.replace("+ z <=", "+ 1 <="), "constant"),
        (LP.replace("+ z <=", "+ 1e-13 z <="), "ignored"),
        (LP.replace("End", "SOS\n s: S1:: y:1 z:2\nEnd"), "SOS"),
        (LP.replace("Bounds", " room: y <= 1\nBounds"), "2 rows named room"),
        (LP[:-4], "end"),
        (MPS.format(sense="")[:-7], "Cannot read"),
    ],
)
def test_nothing_is_dropped_silently(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


@pytest.mark.parametrize("format", ["lp", "mps"])
def test_exports_read_back(tmp_path, format):
    awkward = ["end", "2x", "a b", "a_b", "x[1]", "x_1", "品"]
    row = Constraint("st", dict.fromkeys(awkward, 1), 2, 3)
    named = OwnModel(
        "m", dict.fromkeys(awkward, FREE), [row], {x: k + 1 for k, x in enumerate(awkward)}
    )
    for model in (knapsack(), named, *map(random_model, range(12))):
        quboard.export(model, tmp_path / "out", format)
        back = quboard.read("model", tmp_path / "out")
        assert (back.n, brute_force(back)) == (model.n, brute_force(model))


@pytest.mark.parametrize(("format", "flag"), [("lp", "--lp"), ("mps", "--freemps")])
def test_glpk_reads_the_exports(tmp_path, format, flag):
    need("pyomo-glpk")
    for pin, verdict in (((1, 2), "INTEGER OPTIMAL"), ((1, 1), "FEASIBLE SOLUTION")):
        quboard.export(Queens(4, [pin]), tmp_path / "q", format)
        assert verdict in subprocess.check_output(["glpsol", flag, tmp_path / "q"], text=True)


def test_the_text_export(tmp_path):
    quboard.export(knapsack(), tmp_path / "k", "text")
    lines = (tmp_path / "k").read_text().splitlines()
    assert lines[0] == "maximise 4 a + 5 b + 7 c + 9 d - e + 10"
    assert "  weight: 3 a + 4 b + 5 c + 6 d <= 10" in lines and "  fixed: e = 1" in lines


def test_a_pyomo_model_can_be_extended_and_solved():
    model = quboard.to_pyomo(Queens(4))
    model.extra = pyo.Constraint(expr=model.x[1, 2] + 1 <= 1)
    solution = quboard.solve(model).solution
    assert [name for name, bit in solution.items() if bit] == [
        "x[1,3]",
        "x[2,1]",
        "x[3,4]",
        "x[4,2]",
    ]
    model.x[1, 3].fix(0)
    assert quboard.solve(model).status == "infeasible"
    assert quboard.solve(quboard.to_pyomo(knapsack())).objective == 23


@pytest.mark.parametrize(
    ("component", "message"),
    [
        (lambda m: pyo.Var(), "extra is continuous"),
        (lambda m: pyo.Constraint(expr=m.x[1, 1] * m.x[1, 2] <= 0), "extra has a quadratic"),
        (lambda m: pyo.Objective(expr=m.x[1, 1]), "2 active objectives"),
        (lambda m: pyo.SOSConstraint(var=m.x, sos=1), "SOSConstraint"),
    ],
)
def test_pyomo_refusals(component, message):
    model = quboard.to_pyomo(Queens(2))
    model.extra = component(model)
    with pytest.raises(InputError, match=message):
        quboard.solve(model)


def test_a_cqm():
    x, y, z = dimod.Binaries("xyz")
    cqm = dimod.CQM()
    cqm.set_objective(1 - 2 * x - 3 * y - z)
    cqm.add_constraint(x + y + 1 <= 2, label="one")
    assert quboard.solve(cqm).objective == -3
    assert quboard.formulate(cqm).size == 3 < len(dimod.cqm_to_bqm(cqm)[0])
    cqm.add_constraint(x + z <= 1, label="wish", weight=2)
    with pytest.raises(InputError, match="wish is soft"):
        quboard.solve(cqm)


def test_solver_tolerances_do_not_decide():
    row = Constraint("r", dict.fromkeys("abc", 0.33333334), float("-inf"), 1)
    model = OwnModel(
        "m", dict.fromkeys("abc", FREE), [row], {"a": 1e-8, "b": 2e-8, "c": 3e-8}, 0, True
    )
    assert quboard.solve(model).solution == {"a": 0, "b": 1, "c": 1}


def test_weights_by_group_and_by_row():
    rows = [Constraint(name, {"a": 1, "b": 1}, 1, 1) for name in ("cap[1]", "cap[2]", "other_7")]
    model = OwnModel("m", dict.fromkeys("ab", FREE), rows, {"a": 1})
    assert quboard.formulate(
        model, weights={"cap[2]": 5, "cap": 4, "all": 3}
    ).row_weight.tolist() == [4, 5, 3]


@pytest.mark.parametrize(
    ("number", "meant"),
    [
        (0.1 + 0.2, "3/10"),
        (1 / 3, "1/3"),
        (0.333333333333333, "1/3"),
        (0.3333, "0.3333"),
        (12345678.123456, "12345678.123456"),
    ],
)
def test_a_float_is_read_as_the_number_that_was_meant(number, meant):
    assert rational(number) == Fraction(meant)


def test_a_constant_on_the_left_does_not_tighten_a_row():
    model = pyo.ConcreteModel()
    model.x = pyo.Var(domain=pyo.Binary)
    model.row = pyo.Constraint(expr=0.2 * model.x + 1000.1 <= 1000.3)
    model.goal = pyo.Objective(expr=-model.x)
    assert quboard.solve(model).objective == -1
