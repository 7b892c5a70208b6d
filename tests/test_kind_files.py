"""Model files with products, indicators, ordered sets and semi-continuous variables."""

import contextlib
import json
import re
from pathlib import Path

import numpy as np
import pyomo.environ as pyo
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_files import INF, kind_view, notes_of, parse, view
from model_samples import MEANT, QPLIB, affine, changed, domain, lp, mof, mps, terms
from quboard import limits
from quboard.errors import InputError, TooLarge
from quboard.formats.models import read_model, words
from quboard.formats.models.sums import product_terms

WRITERS = Path(__file__).parent / "data" / "writers" / "kinds"
QUADRATIC = ["-2 z + x^2 + 3 x * y <= 7", "-y * z >= -7"]
INDICATORS = ["b = 1 -> x + 2 y <= 3", "b = 0 -> -x + z <= -1"]
SETS = ["SOS1(y, x)", "SOS2(y, x, z)"]
SEMI = ["s = 0 or 2 <= s <= 6", "n = 0 or 2 <= n <= 7", "u = 0 or u >= 2.5"]
WRITTEN = {
    "gurobi": QUADRATIC + INDICATORS + SETS + SEMI,
    "scip": QUADRATIC + INDICATORS + SETS,
    "pyomo": QUADRATIC + SETS,
    "dimod": QUADRATIC,
    "pulp": SETS,
    "highs": SEMI,
}


@pytest.mark.parametrize("path", sorted(WRITERS.glob("*.*ps")) + sorted(WRITERS.glob("*.lp")))
def test_what_real_programs_write(path):
    model = read_model(path)
    assert sorted(kind_view(model).values()) == sorted(WRITTEN[path.stem])
    assert len(model.lower) == 1
    if path.stem in ("gurobi", "highs"):
        domains = [view(model)["domains"][name] for name in "snu"]
        assert domains == [(0, 6, False), (0, 7, True), (0, INF, False)]


def row(text):
    return lp("Bounds", f"{text}\nBounds")


def section(text):
    return lp("End", f"{text}\nEnd")


def mps_row(sections, entries="y new 2"):
    text = mps("COLUMNS", " L new\nCOLUMNS").replace("y link 1", f"y link 1\n {entries}")
    return text.replace("RANGES", " RHS new 4\nRANGES").replace("ENDATA", f"{sections}\nENDATA")


def mps_section(text):
    return mps("ENDATA", f"{text}\nENDATA")


def call(operator, *arguments):
    return {"type": operator, "args": list(arguments)}


def nonlinear(root, *nodes):
    return {"type": "ScalarNonlinearFunction", "root": root, "node_list": list(nodes)}


def at_most_4(function):
    return mof({"name": "new", "function": function, "set": {"type": "LessThan", "upper": 4}})


def vector(*outputs, constants=(0, 0)):
    numbered = enumerate(outputs, 1)
    entries = [{"output_index": k, "scalar_term": t} for k, each in numbered for t in each]
    return {"type": "VectorAffineFunction", "terms": entries, "constants": constants}


def indicator(function, on="zero"):
    allowed = {"type": "Indicator", "activate_on": on, "set": {"type": "LessThan", "upper": 4}}
    return mof({"name": "new", "function": function, "set": allowed})


def ordered(function, *weights):
    return mof({"name": "new", "function": function, "set": {"type": "SOS2", "weights": weights}})


def variables(names):
    return {"type": "VectorOfVariables", "variables": list(names)}


PAIRS = [
    {"coefficient": 0.3, "variable_1": "z", "variable_2": "x"},
    {"coefficient": -2, "variable_1": "y", "variable_2": "y"},
]
FUNCTION = {"type": "ScalarQuadraticFunction", "affine_terms": terms(y=2), "quadratic_terms": PAIRS}
SAME = {
    "2 y + 0.3 x * z - y^2 <= 4": [
        row("new: 2 y + [ 0.3 x * z - y ^ 2 ] <= 4"),
        row("new:2y+[0.3x*z-y^2]<=4"),
        row("new: [ 0.1 z * x - y * y ] + 2 y\n + [ 0.2 x * z\n ]\n <= 4"),
        row("new: 1 + 2 y - [ 2 y ^2 - 0.6 x * z ] / 2 <= 5"),
        row("new: 2 y + 0.3 x * z - y ^ 2 + x * y - y * x <= 4"),
        mps_row("QCMATRIX new\n x z 0.15\n z x 0.15\n y y -1"),
        mps_row("QCMATRIX   new\n x z 0.1\n y y -0.5\n y y -0.5\n z x 0.2"),
        mps_row("QSECTION new\n z x 0.3\n y y -2"),
        mps_row("QSECTION new\n z x 0.3\n y y -2\nQCMATRIX link").replace("QUADOBJ", "QSECTION"),
        at_most_4({**FUNCTION, "constant": 0}),
        at_most_4(
            nonlinear(call("+", call("*", 0.1, "x", 3, "z"), call("*", "y", call("-", 2, "y"))))
        ),
    ],
    "1 <= x * y <= 4": [
        row("new: 1 <= [ x * y ] <= 4"),
        mps_row("QCMATRIX new\n x y 0.5\n y x 0.5\nRANGES\n RNG new 3", "y new 0"),
    ],
    "x * y * z + 0.25 y^3 <= 3": [
        at_most_4(
            nonlinear(call("+", call("*", "z", "y", "x"), call("/", call("^", "y", 3), 4), 1))
        ),
    ],
    "3 y + 3 y^2 + y^3 <= 3": [
        at_most_4(nonlinear(call("^", {"type": "node", "index": 1}, 3.0), call("+", "y", 1))),
    ],
    "x = 0 -> 2 y <= 4": [
        row("new: x = 0 -> 2 y <= 4"),
        row("new: x=0->y+y+1<=5"),
        row("new:\n x = 0\n -> 2 y <= 4"),
        mps_row("INDICATORS\n IF new x 0"),
        indicator(vector(terms(x=1), terms(y=2))),
    ],
    "x = 1 -> y <= 4": [indicator(variables("xy"), "one")],
    "x = 1 -> -1 <= y <= 4": [row("new: x = 1 -> -1 <= y <= 4")],
    "x = 1 -> 0 >= 1": [row("new: x = 1 -> >= 1")],
    "SOS2(z, x, y)": [
        section("SOS\n new: S2:: x:0 y:2.5 z:-1"),
        section("sos\nnew : s2 :: z : 1\n x : 2\n y: 3"),
        lp("General", "SOS\n new: S2::z:1 x:2 y:3\nGeneral"),
        mps_section("SOS\n S2 new\n x 0\n y 2.5\n z -1"),
        mps_section("SOS\n S2 SOS new 1\n new z 1\n new x 2\n new y 3"),
        mps_section("SETS\n S2 new 7\n z\n x\n y"),
        ordered(variables("xyz"), 0, 2.5, -1),
        ordered(vector(terms(z=1), terms(x=1), terms(y=1), constants=[0, 0, 0]), 1, 2, 3),
    ],
}


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        pytest.param(text, meant, id=f"{meant} ({k})")
        for meant, texts in SAME.items()
        for k, text in enumerate(texts)
    ],
)
def test_ways_to_write_a_constraint(monkeypatch, text, meant):
    for size in (words._BLOCK_BYTES, 16):
        monkeypatch.setattr(words, "_BLOCK_BYTES", size)
        model = parse(text)
        assert kind_view(model) == {"new": meant}
        assert view(model) == MEANT


def test_qplib_halves_every_product_of_a_constraint():
    products = "3\n2 3 1 0.6\n2 2 2 -2\n1 1 1 0\n4 # entries"
    model = parse(changed(QPLIB, "QGL", "QGQ").replace("4 # entries", products))
    assert kind_view(model) == {"link": "y - 0.5 z + 0.3 x * z - y^2 >= -2"}
    assert model.row_names() == ["room"]


def test_constraints_without_names_are_numbered_across_kinds():
    text = row("[ x * y ] <= 1\n x = 1 -> y <= 2\n - [ y ^ 2 ] >= -9\n y <= 4")
    model = parse(changed(text, "End", "SOS\nS1::\n x: 1\n y: 2\nS1:: y:1 z:1\nEnd"))
    assert model.row_names() == ["room", "link", "R6"]
    assert kind_view(model) == {
        "R3": "x * y <= 1",
        "R4": "x = 1 -> y <= 2",
        "R5": "-y^2 >= -9",
        "set1": "SOS1(x, y)",
        "set2": "SOS1(y, z)",
    }


def test_products_that_cancel_leave_a_linear_constraint():
    assert view(parse(lp("- 0.5 z", "- 0.5 z + [ 0.3 x * y - 0.1 y * x - 0.2 x * y ]"))) == MEANT


def test_long_products_are_added_up_within_their_rows():
    factors = [np.full(3, k) for k in range(248, 256)]
    found = product_terms(2, [(np.array([0, 1, 0]), np.array([0.1, 5, 0.2]), *factors)])
    monomial = tuple(range(248, 256))
    assert list(found.listed()) == [[(0.3, monomial)], [(5, monomial)]]


def test_one_triangle_of_qcmatrix_is_noted():
    text = mps_row("QCMATRIX new\n x z 3")
    assert kind_view(parse(text)) == {"new": "2 y + 3 x * z <= 4"}
    assert "new is given one triangle" in notes_of(parse, text)[0]
    assert not notes_of(parse, mps_row("QCMATRIX new\n x z 3\n z x 3"))


def test_pyomo_leaves_a_variable_without_linear_terms_out_of_columns(tmp_path):
    model = pyo.ConcreteModel()
    model.x, model.b = pyo.Var(), pyo.Var(domain=pyo.Binary)
    model.k, model.s = pyo.Var(domain=pyo.Integers), pyo.Var(bounds=(0, None))
    model.cost = pyo.Objective(expr=model.x + model.b * model.x)
    model.q = pyo.Constraint(expr=model.k**2 <= 5)
    model.one = pyo.SOSConstraint(rule=lambda m: ([m.x, m.s], [1, 2]), sos=1)
    model.write(str(tmp_path / "m.mps"), io_options={"symbolic_solver_labels": True})
    back = read_model(tmp_path / "m.mps")
    assert kind_view(back) == {"c_u_q_": "k^2 <= 5", "one": "SOS1(x, s)"}
    assert view(back)["domains"] == {
        "x": (-INF, INF, False),
        "b": (0, 1, True),
        "k": (-INF, INF, True),
        "s": (0, INF, False),
    }


def test_a_column_may_be_called_s1():
    text = mps_section("SOS\n S1 S2\n y 1\n z 2\n S2\n z 1\n x 2")
    model = parse(re.sub(r"\bz\b", "S1", text))
    assert kind_view(model) == {"S2": "SOS1(y, S1)", "set2": "SOS2(S1, x)"}


@pytest.mark.parametrize(
    ("lower", "upper", "bounds", "meant"),
    [
        (2, 6.5, (0, 6.5), "2 <= z <= 6.5"),
        (2, 1e30, (0, INF), "z >= 2"),
        (3, 3, (0, 3), "z = 3"),
        (-5, -1, (-5, 0), "-5 <= z <= -1"),
        (-1, 4, (-1, 4), None),
        (3, 2, (0, 0), "3 <= z <= 2"),
    ],
)
def test_a_semi_continuous_variable_may_also_be_zero(lower, upper, bounds, meant):
    for text in (
        section("Semi-Continuous\n z").replace("z free", f"{lower} <= z <= {upper}"),
        mps("FR BND z", f"LO BND z {lower}\n SC BND z {upper}"),
        mps("FR BND z", f"UP BND z {upper}\n SC BND z\n LO BND z {lower}"),
        mof(domain("z", "Semicontinuous", lower=lower, upper=upper)),
    ):
        model = parse(text)
        assert view(model)["domains"]["z"] == (*bounds, False)
        assert kind_view(model) == ({"semi[z]": f"z = 0 or {meant}"} if meant else {})


def test_a_bound_beside_a_semi_integer_holds_too():
    model = parse(mof(domain("y", "Semiinteger", lower=2, upper=9)))
    assert view(model)["domains"]["y"] == (0, 5, True)


def test_an_objective_of_higher_degree():
    record = json.loads(mof())
    cube = call("*", 0.5, "x", call("^", call("-", "y", 1), 2))
    record["objective"]["function"] = nonlinear(call("+", cube, 7))
    model = parse(json.dumps(record))
    parts = view(model)
    assert (parts["costs"], parts["products"], parts["constant"]) == (
        {"x": 0.5},
        {("x", "y"): -1},
        7,
    )
    assert kind_view(model) == {"objective": "0.5 x * y^2"}


@pytest.mark.parametrize(
    "more",
    ["st\n [ Rgroom * x ] <= 1", "SOS\n S1:: x:1 Rgroom:2", "Bounds\n Rgroom <= 1\nSemi\n Rgroom"],
)
def test_a_column_in_another_kind_is_no_helper(more):
    more = more.replace("Rgroom <= 1\nSemi", "1 <= Rgroom <= 2\nSemi")
    model = parse(f"min\n x\nst\n room: x + Rgroom = 3\nbounds\n Rgroom <= 2\n{more}\nend")
    assert len(model.variables) == 2


def test_an_indicator_does_not_fix_a_helper():
    fixing = "c_e_ONE_VAR_CONSTANT: b = 1 -> ONE_VAR_CONSTANT = 1"
    model = parse(f"min\n ONE_VAR_CONSTANT\nst\n {fixing}\nbin\n b\nend")
    assert view(model)["costs"] == {"ONE_VAR_CONSTANT": 1} and len(kind_view(model)) == 1


def test_only_the_halves_of_one_indicator_are_joined():
    rows = " a: b = 1 -> x >= 1\n a2: b = 0 -> x <= 2\n"
    names = '\\ quboard-names {"variables":{},"constraints":{"a2":"a"}}\n'
    model = parse(f"min\n x\nst\n{rows}bin\n b\n{names}end")
    assert list(kind_view(model).values()) == ["b = 1 -> x >= 1", "b = 0 -> x <= 2"]


def test_other_kinds_keep_their_variables_when_a_helper_goes():
    model = parse(
        "min\n 5 ONE_VAR_CONSTANT + x\nst\n q: ONE_VAR_CONSTANT + [ x * y ] <= 3\n"
        " i: b = 1 -> y <= 2\nbounds\n ONE_VAR_CONSTANT = 1\nbinary\n b\nsos\n s: S1:: y:1 b:2\nend"
    )
    assert kind_view(model) == {"q": "x * y <= 2", "i": "b = 1 -> y <= 2", "s": "SOS1(y, b)"}


SCIP = "\\ SCIP STATISTICS\n"
CONE = {"type": "SecondOrderCone", "dimension": 3}
REFUSED = [
    (row("[ x * y * z ] <= 1"), "line 7: LP has products of two"),
    (row("[ y ^ 3 ] <= 1"), "line 7: LP has products of two"),
    (row("[ x * y <= 1\n y ^ 2 ] <= 1"), r"line 7: the bracket \[ has no partner"),
    (row("2 [ x * y ] <= 1"), "line 7: a sign is missing before the bracket"),
    (row("[ x * y ] z <= 1"), "line 7: only / 2"),
    (row("y <= [ x * z ]"), "line 7: this constraint does not end"),
    (row("[ 9e14 x * y + 9e14 y * x ] <= 1"), "add up to"),
    (row("x = 2 -> y <= 1"), "line 7: this is no indicator"),
    (row("x >= 1 -> y <= 1"), "line 7: this is no indicator"),
    (row("y + x = 1 -> y <= 1"), "line 7: this is no indicator"),
    (row("y\n x = 1 -> + z <= 1"), "line 8: this is no indicator"),
    (row("x = 1 ->\n x = 0 -> z <= 1"), "line 8: this is no indicator"),
    (row("x = 1 ->"), "line 7: this is no indicator"),
    (row("x = 1 <-> y <= 1"), "line 7: .* the arrow <->"),
    (row("y = 1 -> z <= 1"), "R3 is switched by y, which is not binary"),
    (row("new: x = 1 -> [ y * z ] <= 1"), "products in an indicator constraint, and new"),
    (section("SOS\n s: S3:: x:1 y:2"), "line 15: S3 is no type"),
    (section("SOS\n s: S1:: x y"), "line 15: x is not part of an ordered set"),
    (section("SOS\n x:1\n s: S1:: y:2"), "line 15: x is not part of an ordered set"),
    (section("SOS\n s: S1:: x:1 x:2"), "the set s has x twice"),
    (section("SOS\n s: S2:: x:1 y:1 z:2"), "set s has equal weights"),
    (section("Semi Integer\n y"), "line 14: .* semi-integers"),
    (SCIP + row("\\   [bounddisjunction] <on>: b(<z> <= 0);"), "line 8: SCIP wrote its bound"),
    (mps_section("QCMATRIX gain\n x y 1"), "line 27: QCMATRIX needs the name of a constraint"),
    (mps_section("QCMATRIX lonk\n x y 1"), "line 27: the row lonk"),
    (mps_section("QCMATRIX link\n x y"), "line 28: a quadratic entry"),
    (mps_section("INDICATORS\n IF link x 2"), "line 28: a line of INDICATORS"),
    (mps_section("INDICATORS\n IF gain x 1"), "line 28: a line of INDICATORS"),
    (mps_section("INDICATORS\n IF link x 1\n IF link x 0"), "link has two indicators"),
    (mps_section("SOS\n x 1"), "line 28: x does not open a set"),
    (mps_section("SOS\n S1 a\n b x 1"), "line 29: b is not the set"),
    (mps_section("SOS\n S1 a\n w 1"), "line 29: the column w"),
    (mps(" z gain", " S2 s 'MARKER' 'SOSORG'\n z gain"), "line 14: .* SOS constraints as markers"),
    (mps_section("CSECTION k 0 QUAD\n x\n y"), "line 27: .* conic"),
    (mof({"function": variables("xyz"), "set": CONE}), "7: .* SecondOrderCone"),
    (at_most_4(nonlinear(call("^", "y", 0.5))), r"only if it is a polynomial.* operator \^"),
    (at_most_4(nonlinear(call("^", "y", -1))), r"polynomial.* operator \^"),
    (at_most_4(nonlinear(call("^", "y", 1e9))), "more than 1000 factors"),
    (indicator(vector(terms(x=2), terms(y=1))), "only a variable as an indicator's condition"),
    (indicator(variables("xy"), "two"), "activates on two"),
    (ordered(vector(terms(x=1), terms(y=1, z=1)), 1, 2), "only a variable as a member"),
    (ordered(variables("xy"), 1), "differ in number"),
    (mof({"function": affine(z=2), "set": {"type": "Semicontinuous"}}), "set Semicontinuous"),
    (changed(mof(), '"lower": -2', '"lower": -2, "lower": 0'), "the key 'lower' twice"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_what_has_no_clear_meaning_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


@pytest.mark.parametrize(
    "text",
    [
        "min\nst\n" + " b = 1 -> x <= 1\n" * 50 + " [ x * b ] <= 1\n" * 50 + "binary\n b\nend",
        "min\nst\nbinary\n b\nsos\n" + " S1:: x:1 b:2\n" * 50 + "end",
    ],
    ids=["products", "sets"],
)
def test_a_term_of_any_kind_counts_once_towards_the_limit(monkeypatch, text):
    monkeypatch.setattr(limits, "NONZEROS", 100)
    assert parse(text).nonzeros == 100
    monkeypatch.setattr(limits, "NONZEROS", 99)
    with pytest.raises(TooLarge):
        parse(text)


@given(st.sampled_from([text for texts in SAME.values() for text in texts]), st.data())
def test_a_damaged_file_is_read_or_refused(text, data):
    parts = re.split(r"(\s+)", text)
    for _ in range(data.draw(st.integers(1, 3))):
        parts[data.draw(st.integers(0, len(parts) - 1))] = data.draw(st.sampled_from(["", *parts]))
    with contextlib.suppress(InputError):
        model = parse("".join(parts))
        assert len(kind_view(model)) == sum(map(len, model.others))
