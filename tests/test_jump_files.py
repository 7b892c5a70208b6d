"""MathOptFormat as JuMP writes it, read with no Julia."""

import csv

import pytest
import quboard
from model_files import INF, parse, view
from model_samples import domain, mof, terms
from support import DATA

FOLDER = DATA / "jump"
with (FOLDER / "answers.csv").open() as table:
    OPTIMA = {row["file"]: float(row["optimum"]) for row in csv.DictReader(table)}


@pytest.mark.parametrize("name", [name for name in OPTIMA if not name.endswith(".jl")])
def test_the_optimum_is_jumps(name):
    result = quboard.solve(quboard.read("model", FOLDER / name), "highs")
    assert (result.status, result.objective) == ("solved", pytest.approx(OPTIMA[name]))


@pytest.mark.parametrize(
    ("name", "kind"),
    [("indicator", "indicator"), ("sos", "SOS"), ("quadratic-constraint", "quadratic")],
)
def test_other_kinds_of_constraint_are_read(name, kind):
    model = quboard.read("model", FOLDER / f"{name}.mof.json").model()
    assert [group.kind for group in model.others] == [f"{kind} constraints"]


def call(operator, *arguments):
    return {"type": operator, "args": list(arguments)}


def nonlinear(root, *nodes):
    return {"type": "ScalarNonlinearFunction", "root": root, "node_list": list(nodes)}


def node(index):
    return {"type": "node", "index": index}


def quadratic(*products, **coefficients):
    keys = ("coefficient", "variable_1", "variable_2")
    return {
        "type": "ScalarQuadraticFunction",
        "affine_terms": terms(**coefficients),
        "quadratic_terms": [dict(zip(keys, product, strict=True)) for product in products],
        "constant": 0,
    }


def at_most_1(function, z):
    """The sample with one more constraint, and then with z as a parameter."""
    row = {"name": "new", "function": function, "set": {"type": "LessThan", "upper": 1}}
    return parse(mof(row, domain("z", "Parameter", value=z)))


@pytest.mark.parametrize(
    ("function", "z", "coefficients", "upper"),
    [
        (quadratic((3, "z", "x")), 0.1, {"x": 0.3}, 1),
        (quadratic((1, "y", "z"), y=0.2), 0.1, {"y": 0.3}, 1),
        (quadratic((2, "z", "z"), x=1), 0.3, {"x": 1}, 0.91),
        (quadratic((1, "z", "x"), y=1), 0, {"y": 1}, 1),
        (nonlinear(call("/", call("-", "x", "y"), "z")), 4, {"x": 0.25, "y": -0.25}, 1),
        (nonlinear(call("*", call("^", "z", 3), call("+", "y", 1))), 2, {"y": 8}, -7),
        (nonlinear(call("*", call("sqrt", "z"), call("-", "x"))), 9, {"x": -3}, 1),
        (nonlinear(call("*", node(1), node(1), "x"), call("+", "z", 1)), 0.1, {"x": 1.21}, 1),
        (nonlinear(call("*", "z", "x", "y", "y")), 0, {}, 1),
    ],
)
def test_a_parameter_is_a_number(function, z, coefficients, upper):
    assert view(at_most_1(function, z))["rows"]["new"] == (coefficients, -INF, upper)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (nonlinear(call("/", "z", "y")), "nonlinear .* operator /"),
        (nonlinear(call("^", "z", "y")), r"nonlinear .* operator \^"),
        (nonlinear(call("sqrt", "y")), "nonlinear .* operator sqrt"),
        (nonlinear(call("/", "y", call("-", "z", 2))), "divides by 0"),
        (nonlinear(call("log", call("-", "z"))), r"log\(-2\) has no value"),
        (nonlinear(call("*", "z", "w")), "w is not among"),
        (nonlinear(node(1), call("-", node(1))), "in a circle"),
        (nonlinear(node(99), "z", *(call("*", node(k), node(k)) for k in range(1, 99))), "Scale"),
    ],
)
def test_what_parameters_do_not_make_a_polynomial_is_refused(function, cause):
    with pytest.raises(quboard.InputError, match=rf"constraint 7 \(new\): .*{cause}"):
        at_most_1(function, 2)


@pytest.mark.parametrize("value", [-3e-13, 1.0000004])
def test_a_binary_fixed_at_a_solvers_value_keeps_uncrossed_bounds(value):
    lower, upper, _ = view(parse(mof(domain("x", "EqualTo", value=value))))["domains"]["x"]
    assert lower == upper == pytest.approx(round(value), abs=1e-6)
