"""Exports keep each kind of constraint, or rewrite it exactly, for Quboard, Gurobi and SCIP."""

import itertools
from dataclasses import replace

import numpy as np
import pyomo.environ as pyo
import pytest
import quboard
from kind_cases import KINDS, kind_case, model_of
from model_files import kind_view, notes_of, parse, solve_file, view
from model_samples import domain, mof
from pyomo.gdp import Disjunction
from quboard.core import kinds
from quboard.core.model import Family
from quboard.formats.models import read_model
from test_model_exports import AWKWARD

SEEDS = range(6)
NAMES = [*AWKWARD, "S1", "S2", "s1", "SOS", "IF", "INDICATORS", "semi", "a::b", "->", "QCMATRIX"]
KEPT = {
    "lp": ("quadratic", "indicator", "sos1", "sos2", "semi"),
    "mps": ("quadratic", "indicator", "sos1", "sos2", "semi"),
    "mof": ("quadratic", "polynomial", "higher", "indicator", "sos1", "sos2", "semi"),
}


def renamed(model, names):
    """The model with the next of some names for each variable and each constraint."""

    def family(own):
        return Family.named(own.name, list(itertools.islice(names, len(own))))

    variables = replace(model.variables, family=family(model.variables.family))
    others = tuple(replace(group, family=family(group.family)) for group in model.others)
    return replace(model, variables=variables, others=others)


def cases(*chosen):
    names = itertools.cycle(NAMES)
    for kind, seed in itertools.product(chosen, SEEDS):
        case = kind_case(kind, seed)
        yield case, renamed(model_of(case), names)


@pytest.mark.parametrize(("format", "kind"), [(f, kind) for f in KEPT for kind in KEPT[f]])
def test_quboard_reads_back_each_kind_that_a_format_has(tmp_path, format, kind):
    for case, model in cases(kind):
        notes = notes_of(quboard.export, model, tmp_path / "m", format)
        back = read_model(tmp_path / "m")
        assert not any("rewritten" in note for note in notes)
        assert view(back) == view(model)
        assert sorted(kind_view(back).values()) == sorted(kind_view(model).values())
        if kind not in ("semi", "higher"):
            assert kind_view(back) == kind_view(model)
        for point in itertools.islice(case.points(), 0, None, 7):
            assert back.admits(np.array(point)) == case.admits(point)
            assert back.value(np.array(point)) == case.value(point)


def assert_solved(program, path, model, optimum):
    solution = path.with_suffix(".sol")
    found = solve_file(program, path, solution)
    if optimum is None:
        assert found is None, path.read_text()
        return
    sign = model.objective.sign if path.suffix == ".mps" else 1
    assert found == pytest.approx(sign * float(optimum), abs=1e-5), path.read_text()
    checked = quboard.verify(model, solution)
    assert checked.valid and checked.objective == pytest.approx(float(optimum), abs=1e-5)


@pytest.mark.parametrize("format", ["lp", "mps"])
@pytest.mark.parametrize("program", ["gurobi", "scip"])
def test_real_solvers_find_the_optimum_and_their_solutions_verify(tmp_path, program, format):
    path = tmp_path / f"m.{format}"
    for case, model in cases(*KINDS, "all"):
        quboard.export(model, path, format)
        assert_solved(program, path, model, case.optimum())


@pytest.mark.parametrize("format", ["lp", "mps"])
@pytest.mark.parametrize("program", ["gurobi", "scip"])
def test_any_name_may_stand_in_any_place(tmp_path, program, format):
    model = parse(
        "max\n 4 b + 2 s + z\nst\n q: [ b * s + s ^ 2 ] <= 12\n i: b = 1 -> z <= 1\n"
        "bounds\n 2 <= s <= 5\n z <= 2\nbin\n b\ngen\n s\nsemi\n s\n"
        "sos\n one: S1:: s:1 z:2\n two: S2:: b:1 s:2 z:3\nend"
    )
    path = tmp_path / f"m.{format}"
    for name, place in itertools.product(NAMES, (0, 1)):
        names = [name, "c", "d", name, "e"] if place else ["c", name, "d", "e", name]
        named = renamed(model, iter([*names, "f", name, "g"]))
        quboard.export(named, path, format)
        assert_solved(program, path, named, 10)


EDGES = {
    "a negative range": ("min\n - x\nst\nbounds\n -5 <= x <= -1\nsemi\n x", 0),
    "no upper bound": ("min\n x\nst\n x >= 1\nbounds\n x >= 2.5\nsemi\n x", 2.5),
    "a semi-integer": ("min\n x\nst\n x >= 2.5\nbounds\n 1.5 <= x <= 9\ngen\n x\nsemi\n x", 3),
    "one value": ("min\n x - y\nst\nbounds\n x = 3\n y = 2\nsemi\n x y", -2),
    "an empty range": ("max\n x\nst\nbounds\n 3 <= x <= 2\nsemi\n x", 0),
    "a switch fixed on": ("max\n x\nst\n b = 1 -> x <= 2\n x <= 5\nbounds\n b = 1\nbin\n b", 2),
    "a switch fixed off": ("max\n x\nst\n b = 1 -> x <= 2\n x <= 5\nbounds\n b = 0\nbin\n b", 5),
    "a semi switch": (
        "max\n x\nst\n b = 0 -> x <= 2\n x + b <= 5\nbounds\n b = 1\nbin\n b\nsemi\n b",
        4,
    ),
    "an empty indicator": ("max\n b\nst\n b = 1 -> >= 1\nbin\n b", 0),
    "tied weights": ("max\n x + 2 y\nst\n x + y <= 3\n y <= 2\nsos\n S1:: x:0 y:0\n S2::", 4),
    "a constant": ("max\n x + 7\nst\n 1 <= [ x ^ 2 ] <= 4\ngen\n x", 9),
}


@pytest.mark.parametrize("format", ["lp", "mps"])
@pytest.mark.parametrize("program", ["gurobi", "scip"])
@pytest.mark.parametrize("edge", EDGES)
def test_edge_cases_mean_the_same_to_the_solvers(tmp_path, edge, program, format):
    text, optimum = EDGES[edge]
    model, path = parse(f"{text}\nend"), tmp_path / f"m.{format}"
    quboard.export(model, path, format)
    assert_solved(program, path, model, optimum)


@pytest.mark.parametrize("format", KEPT)
def test_a_bound_that_rules_out_a_semi_variables_zero_is_kept(tmp_path, format):
    sets = domain("z", "Semicontinuous", lower=2, upper=9), domain("z", "GreaterThan", lower=1)
    quboard.export(parse(mof(*sets)), tmp_path / "m", format)
    assert view(read_model(tmp_path / "m"))["domains"]["z"] == (2, 9, False)


def test_mathoptformat_keeps_the_constant_beside_higher_terms(tmp_path):
    quboard.export(parse("min: +2 x1 x2 x3 +7;"), tmp_path / "m", "mof")
    assert read_model(tmp_path / "m").value(np.ones(3)) == 9


@pytest.mark.parametrize("format", ["lp", "mps"])
def test_highs_reads_semi_continuous_variables(tmp_path, format):
    path = tmp_path / f"m.{format}"
    for case, model in cases("semi"):
        quboard.export(model, path, format)
        assert_solved("highs", path, model, case.optimum())


@pytest.mark.parametrize(
    ("format", "kind", "name"),
    [
        ("lp", "higher", kinds.HIGHER_TERMS),
        ("mps", "polynomial", kinds.POLYNOMIAL),
        ("mof", "soft", kinds.SOFT),
    ],
)
def test_the_user_is_told_what_is_rewritten(tmp_path, format, kind, name):
    case = next(case for case, _ in cases(kind) if case.solutions())
    notes = notes_of(quboard.export, model_of(case), tmp_path / "m", format)
    assert any(name in note and "quboard_" in note for note in notes)
    assert quboard.solve(read_model(tmp_path / "m"), "highs").objective == float(case.optimum())


def test_a_solution_of_a_disjunctive_model_s_export_verifies(tmp_path):
    model = pyo.ConcreteModel()
    model.x, model.y = pyo.Var(bounds=(0, 3)), pyo.Var(bounds=(0, 9))
    model.curve = pyo.Piecewise(
        model.y, model.x, pw_pts=[0, 1, 2, 3], pw_constr_type="EQ", f_rule=[4, 1, 5, 2]
    )
    model.either = Disjunction(expr=[[model.x <= 0.5], [model.x >= 2]])
    model.cost = pyo.Objective(expr=model.y)
    quboard.export(model, tmp_path / "m.lp", "lp")
    assert_solved("scip", tmp_path / "m.lp", model, 2)


def test_the_text_tells_a_numbered_variable_from_a_coefficient(tmp_path):
    quboard.export({(1, 1): 3, (1, "a"): 2}, tmp_path / "m", "text")
    assert (tmp_path / "m").read_text().startswith("minimise 3 x[1] + 2 x[1] * a\n")


def test_the_text_has_every_kind(tmp_path):
    model = parse(
        "min\n x\nst\n q: [ x * y ] <= 3\n i: b = 1 -> y <= 2\nbounds\n 2 <= x <= 4\n"
        "bin\n b\nsemi\n x\nsos\n s: S2:: y:1 b:2 x:3\nend"
    )
    one, cube = np.ones(1), kinds.Terms.of([[(-2, (0, 1, 1))]])
    wish = kinds.SoftConstraints(
        Family.named("wish", ["wish"]), kinds.each_alone(one), one, one, 5 * one, one < 0
    )
    others = (*model.others, wish, kinds.HigherTerms(Family("objective", (1,)), cube))
    size = quboard.export(replace(model, others=others), tmp_path / "m", "text")
    assert size == {"variables": 3, "rows": 5}
    assert (tmp_path / "m").read_text().splitlines()[:7] == [
        "minimise x - 2 x * y^2",
        "subject to",
        "  q: x * y <= 3",
        "  i: b = 1 -> y <= 2",
        "  s: SOS2(y, b, x)",
        "  semi[x]: x = 0 or 2 <= x <= 4",
        "  wish: y = 1, or 5 times the violation",
    ]
