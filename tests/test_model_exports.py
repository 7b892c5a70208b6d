"""Exports mean the same to Quboard and to the real solvers."""

import io
import json
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_files import (
    INF,
    PROGRAMS,
    build,
    enumerated_optimum,
    need_program,
    notes_of,
    parse,
    solve_file,
    view,
)
from quboard.core.variables import group_name
from quboard.formats.models import read_values, write_lp, write_mof, write_mps
from quboard.formats.models.readable import constraint_text, readable

WRITERS = {"lp": write_lp, "mps": write_mps, "mof": write_mof}
BINARY = (0, 1, True)
AWKWARD = [
    *("end", "2x", "a b", "a_b", "x[1]", "x_1", "品", "name", "RHS", "e1", "E", "free", "inf"),
    *("ONE_VAR_CONSTANT", "Constant", "$x", "*", "a\nb", "'MARKER'", "x" * 300, "x" * 301, "st"),
    *("BOUND", "RANGE", "objective", "bin", "a-b", "a:b", "\\", "(", "min", "Rgst", "#", "_"),
]


def exported(model, format):
    stream = io.BytesIO()
    WRITERS[format](model, stream)
    return stream.getvalue()


def random_model(seed, products=False):
    generator = np.random.default_rng(seed)
    domains = [BINARY, BINARY, (-2, 1, True), (1, 1, True), (2, 4, True), (-3, -1, True)]
    names = [f"v[{k}]" for k in range(5)]
    chosen = {name: domains[generator.integers(len(domains))] for name in names}
    inside = {name: generator.integers(low, up + 1) for name, (low, up, _) in chosen.items()}
    rows = {}
    for row in range(3):
        terms = {name: generator.integers(-6, 7) / 4 for name in names if generator.random() < 0.7}
        at = sum(c * inside[name] for name, c in terms.items())
        sides = [(at, at), (-INF, at), (at, INF), (at - 1.1, at + 0.3)][generator.integers(4)]
        rows[f"cover[{row},E]"] = (terms, *np.round(sides, 2))
    costs = {name: generator.integers(-999, 999) / 100 for name in names}
    pairs = {(names[0], names[1]): 1.5, (names[2], names[2]): -0.75} if products else {}
    return build(chosen, rows, costs, pairs, generator.integers(-9, 9) / 2, bool(seed % 2))


def cases():
    """Models with their optima."""
    every = dict.fromkeys(AWKWARD, 1)
    rows = {name: ({name: 1}, 0, 1) for name in AWKWARD} | {"all": (every, 2, 3)}
    costs = {name: k + 1 for k, name in enumerate(AWKWARD)}
    yield build(dict.fromkeys(AWKWARD, BINARY), rows, costs, maximise=True), 3 * len(AWKWARD) - 3
    yield build({"x": BINARY, "idle": BINARY}, costs={"x": -2}, constant=5), 3
    yield build({"x": BINARY}), 0
    yield build({}, constant=-4, maximise=True), -4
    yield build({"x": BINARY}, {"empty": ({}, -1, 2), "free": ({"x": 1}, -INF, INF)}, {"x": 1}), 0
    yield build({"x": BINARY}, {"empty": ({}, 1, INF)}, {"x": 1}), None
    yield build({"x": (3, 2, True)}, costs={"x": 1}), None
    yield build({"x": (0, 5, True)}, {"crossed": ({"x": 1}, 3, 2)}, {"x": 1}), None
    domains = {
        "count": (0, INF, True),
        "debt": (-INF, -2, True),
        "any": (-INF, INF, True),
        "level": (-INF, 2.5, False),
        "drift": (-INF, INF, False),
        "floor": (-1.5, INF, False),
    }
    rows = {
        "count": ({"count": 2}, -INF, 15),
        "debt": ({"debt": 1}, -6.5, INF),
        "any": ({"any": 1}, -3.5, 9),
        "level": ({"level": 1, "drift": 1}, -12.5, INF),
        "drift": ({"drift": 4}, -INF, -1),
    }
    costs = {"count": -1, "debt": 1, "any": 1, "level": 2, "drift": 1, "floor": 1}
    yield build(domains, rows, costs), -7 - 6 - 3 - 24.5 - 0.25 - 1.5
    for seed in range(6):
        yield random_model(seed), enumerated_optimum(random_model(seed))


def expected_in(format, model, optimum):
    if optimum is None:
        return None
    return pytest.approx(
        float(-optimum if format == "mps" and model.objective.maximise else optimum)
    )


@pytest.mark.parametrize("format", ["lp", "mps"])
@pytest.mark.parametrize("program", PROGRAMS)
def test_real_solvers_find_the_optimum_and_their_solutions_read_back(tmp_path, program, format):
    path, solution = tmp_path / f"m.{format}", tmp_path / "m.sol"
    for model, optimum in cases():
        path.write_bytes(exported(model, format))
        found = solve_file(program, path, solution)
        assert found == expected_in(format, model, optimum), path.read_text()
        if optimum is not None:
            values = read_values(solution, model.variables)
            point = np.array([values[name] for name in model.variables.names()])
            assert model.admits(point) and model.objective.value(point) == optimum


@pytest.mark.parametrize("format", ["lp", "mps"])
@pytest.mark.parametrize("program", ["gurobi", "scip", "highs"])
def test_products_mean_the_same_to_the_solvers_that_take_them(tmp_path, program, format):
    # HiGHS takes products over continuous variables only.
    bowl = {("x", "x"): -1, ("x", "y"): 1, ("y", "y"): -1}
    domains = dict.fromkeys("xy", (0, 9, False))
    models = [(build(domains, {}, {"x": 3}, bowl, 1, maximise=True), 4)]
    if program != "highs":
        integral = [random_model(seed, products=True) for seed in range(4)]
        models += [(model, enumerated_optimum(model)) for model in integral]
    path = tmp_path / f"m.{format}"
    for model, optimum in models:
        path.write_bytes(exported(model, format))
        assert solve_file(program, path, tmp_path / "m.sol") == expected_in(format, model, optimum)
        assert set(read_values(tmp_path / "m.sol", model.variables)) == set(view(model)["domains"])


@pytest.mark.parametrize("format", ["lp", "mps"])
@pytest.mark.parametrize("saved_as", ["lp", "mps"])
def test_products_come_back_from_scip(tmp_path, format, saved_as):
    need_program("scip")
    import pyscipopt

    for model in (random_model(0, products=True), random_model(1, products=True)):
        (tmp_path / f"in.{format}").write_bytes(exported(model, format))
        scip = pyscipopt.Model()
        scip.readProblem(str(tmp_path / f"in.{format}"))
        scip.writeProblem(str(tmp_path / f"out.{saved_as}"))
        back = parse((tmp_path / f"out.{saved_as}").read_bytes())
        assert len(back.variables) == len(model.variables)
        assert enumerated_optimum(back) == expected_in(format, model, enumerated_optimum(model))


@pytest.mark.parametrize("format", ["lp", "mps"])
def test_cbc_and_glpk_refuse_products_aloud(tmp_path, format):
    need_program("cbc")
    need_program("glpk")
    path = tmp_path / f"m.{format}"
    path.write_bytes(exported(random_model(0, products=True), format))
    assert "errors on input" in subprocess.check_output(["cbc", path, "solve"], text=True)
    command = ["glpsol", "--lp" if format == "lp" else "--freemps", path]
    assert "processing error" in subprocess.run(command, capture_output=True, text=True).stdout


NAMES = st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=6)
NUMBERS = st.integers(-(10**14) + 1, 10**14 - 1).map(lambda cents: cents / 100) | st.sampled_from(
    [0, 1, -1, 0.1, 1 / 3, 1e-12, 0.7071067811865476, 2.5]
)
SIDES = st.tuples(NUMBERS | st.just(-INF), NUMBERS | st.just(INF)).map(sorted)


@st.composite
def models(draw):
    names = draw(st.lists(NAMES, min_size=1, max_size=5, unique=True))
    domains = {}
    for name in names:
        lower, upper = draw(SIDES)
        whole = (np.floor(lower), np.ceil(upper), True)
        domains[name] = draw(st.sampled_from([BINARY, (lower, upper, False), whole]))
    terms = st.dictionaries(st.sampled_from(names), NUMBERS)
    bounded = SIDES.filter(lambda sides: np.isfinite(sides).any())
    rows = draw(st.dictionaries(NAMES, st.builds(lambda t, s: (t, *s), terms, bounded), max_size=4))
    pairs = st.tuples(st.sampled_from(names), st.sampled_from(names)).map(sorted).map(tuple)
    products = draw(st.dictionaries(pairs, NUMBERS, max_size=3))
    return build(domains, rows, draw(terms), products, draw(NUMBERS), draw(st.booleans()))


@pytest.mark.parametrize("format", WRITERS)
@given(model=models())
def test_quboard_reads_back_the_very_model(format, model):
    back = parse(exported(model, format))
    assert view(back) == view(model)
    assert back.variables.names() == model.variables.names()
    assert back.row_names() == model.row_names()


@pytest.mark.parametrize("format", ["lp", "mps"])
def test_groups_survive_without_the_comments(format):
    lines = exported(random_model(0), format).splitlines(keepends=True)
    back = parse(b"".join(line for line in lines if b"quboard-names" not in line))
    assert {group_name(name) for name in back.row_names()} == {"cover"}
    assert back.variables.names() == [f"v_{k}" for k in range(5)]


def test_a_maximisation_in_mps_says_that_it_is_negated():
    (note,) = notes_of(exported, random_model(1), "mps")
    assert "opposite sign" in note
    assert exported(random_model(1), "mps").startswith(b"* quboard-negated: this is a maximisation")
    assert notes_of(exported, random_model(0), "mps") == []
    assert notes_of(exported, random_model(1), "lp") == []


def test_mathoptformat_doubles_squares_and_not_other_products():
    record = json.loads(exported(random_model(1, products=True), "mof"))
    pairs = record["objective"]["function"]["quadratic_terms"]
    assert [pair["coefficient"] for pair in pairs] == [1.5, -1.5]
    assert record["objective"]["sense"] == "max"


def test_the_readable_text():
    domains = {"a": BINARY, "e": (1, 1, True), "k": (-2, 5, True), "z\n": (0, INF, False)}
    rows = {"room": ({"a": 3, "k": -1}, -INF, 10), "mix": ({"e": 0.5, "z\n": 1}, 1, 1.5)}
    model = build(domains, rows, {"a": 4, "e": -1}, {("a", "k"): 2, ("k", "k"): -1}, 10, True)
    assert list(readable(model)) == [
        "maximise 4 a - e + 2 a * k - k^2 + 10",
        "subject to",
        "  room: 3 a - k <= 10",
        "  mix: 1 <= 0.5 e + z\\n <= 1.5",
        "  fixed: e = 1",
        "where",
        "  integer: -2 <= k <= 5",
        "  continuous: z\\n >= 0",
        "  every other variable is 0 or 1",
    ]
    assert constraint_text(model, 0, model.variables.names()) == "3 a - k <= 10"
    assert list(readable(build({"a": BINARY, "b": BINARY}, {"one": ({"a": 1}, 1, 1)}))) == [
        "find a point such that",
        "  one: a = 1",
        "where each of the 2 variables is 0 or 1",
    ]
