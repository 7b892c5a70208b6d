"""diff: seeded slips and rewritings, held against an enumeration in fractions."""

import copy
import itertools
import math
import random
from dataclasses import replace
from fractions import Fraction

import dimod
import numpy as np
import pyomo.environ as pyo
import pytest
import quboard
from quboard import InputError, Queens
from quboard.formats.assembly import Assembly
from quboard.studies.diff.names import matched
from support import DATA, ROOT, need, refusal, run, run_json

ROSTER = ROOT / "examples" / "roster.py"
INF = math.inf


@pytest.mark.parametrize(
    "spellings",
    [
        ["x[1,2]", "x(1_2)", "x_1_2", "x_(1,_2)", "x[1, 2]", "x_1,2_", "x[(1, 2)]", "x[1][2]"],
        ["y[Ann,3]", "y['Ann',3]", 'y["Ann", 3]', "y_('Ann',_3)", "y(Ann_3)", "y[(:Ann, 3)]"],
        ["z[New York]", "z(New_York)", "z_New_York", "z['New York']"],
        ["t[-1]", "t(_1)", "t__1", "t_-1"],
        ["p[1.5]", "p(1_5)", "p_1.5"],
    ],
)
def test_spellings_match(spellings):
    for first, second in itertools.permutations(spellings, 2):
        assert matched(["other", first], [second]) == {0: 1}, (first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["x[1,12]"], ["x[11,2]", "x_11_2", "x112", "x[112]", "x[12,1]", "X[1,12]"]),
        (["x[-1]"], ["x[1]"]),
        (["x[-1]"], ["x_1"]),
        (["x[1]"], ["x(_1)"]),
        (["x[1,-2]"], ["x_(1,_2)"]),
        (["x[1.5]"], ["x[1,5]"]),
        (["x[a_b,c]"], ["x[a,b_c]"]),
        (["x_a[1]"], ["x[a,1]"]),
        (["x'"], ["x"]),
        (["x[a_b,c]", "x[a,b_c]"], ["x_a_b_c"]),
        (["x[1,2]"], ["x_1_2", "x(1_2)"]),
    ],
)
def test_wrong_and_ambiguous_matches_are_not_made(first, second):
    assert matched(first, second) == matched(second, first) == {}


def test_exact_names_come_first_and_signs_are_kept():
    assert matched(["x_1", "x[1]"], ["x(1)", "x_1"]) == {0: 1, 1: 0}
    assert matched(["x[1]", "x[-1]"], ["x__1", "x_1"]) == {0: 1, 1: 0}


def random_statement(rng, may_be_wide=True):
    """Domains, rows, costs by tuple of variables, and the sense, with every number a fraction."""
    size = rng.randint(2, 5)
    domains = [rng.choice([[0, 1], [0, 1], [0, 3], [-2, 1], [1, 1]]) for _ in range(size)]
    inside = [rng.randint(*domain) for domain in domains]

    def number(wide):
        whole = rng.choice([-3, -2, -1, 1, 2, 3])
        return whole * 10**7 + Fraction(rng.randint(0, 2), 100) if wide else Fraction(whole)

    rows, wide = [], rng.random() < 0.3 and may_be_wide
    for _ in range(rng.randint(1, 4)):
        terms = {k: number(wide) for k in rng.sample(range(size), rng.randint(1, size))}
        at = sum(c * inside[k] for k, c in terms.items())
        rows.append([terms, *rng.choice([(at, at), (-INF, at + 1), (at, INF), (at - 1, at + 2)])])
    costs = {(k,): number(wide) for k in range(size)} | {(): Fraction(3)}
    if rng.random() < 0.4:
        costs[tuple(sorted(rng.choices(range(size), k=2)))] = number(False)
    return {"domains": domains, "rows": rows, "costs": costs, "maximise": rng.random() < 0.5}


def value_at(statement, point):
    """The objective, or None if the point is not admitted."""
    if not all(
        low <= x <= high for x, (low, high) in zip(point, statement["domains"], strict=True)
    ):
        return None
    for terms, low, high in statement["rows"]:
        if not low <= sum(c * point[k] for k, c in terms.items()) <= high:
            return None
    return sum(c * math.prod(point[k] for k in key) for key, c in statement["costs"].items())


def table_of(statement):
    points = itertools.product(*(range(low, high + 1) for low, high in statement["domains"]))
    return {point: value for point in points if (value := value_at(statement, point)) is not None}


def built(statement, spelling, rng, continuous=()):
    """The model, with its variables in a random order."""
    assembly, size = Assembly(), len(statement["domains"])
    place = {
        k: assembly.add_variable(
            spelling.format(k), *statement["domains"][k], integer=k not in continuous
        )
        for k in rng.sample(range(size), size)
    }
    for r, (terms, low, high) in enumerate(statement["rows"]):
        entries = [(place[k], float(c)) for k, c in terms.items()]
        assembly.add_constraint(f"r{r}", entries, float(low), float(high))
    costs = [([place[k] for k in key], float(c)) for key, c in statement["costs"].items()]
    return assembly.model(
        [(*key, c) for key, c in costs if len(key) == 1],
        [(*key, c) for key, c in costs if len(key) == 2],
        constant=statement["costs"][()],
        maximise=statement["maximise"],
    )


def restated(statement, rng):
    """The same statement with its rows scaled, split, repeated and shuffled."""
    other, rows = copy.deepcopy(statement), []
    for terms, low, high in statement["rows"]:
        for sides in rng.choice([[(low, high)], [(low, INF), (-INF, high)], [(low, high)] * 2]):
            factor = rng.choice([1, -1, 2, -3, Fraction(1, 10)])
            scaled = {k: c * factor for k, c in terms.items()}
            rows.append([scaled, *sorted(side * factor for side in sides)])
    rows.append([{0: -2}, -2 * other["domains"][0][1], INF])
    other["domains"][0][1] += 4
    return other | {"rows": rng.sample(rows, len(rows))}


def slipped(statement, rng):
    other, size = copy.deepcopy(statement), len(statement["domains"])
    row = rng.choice(other["rows"])
    variable = rng.choice(list(row[0]))
    match rng.choice(["drop", "index", "sign", "limit", "bound", "cost", "product", "add"]):
        case "drop":
            other["rows"].remove(row)
        case "index":
            row[0][(variable + 1) % size] = row[0].pop(variable)
        case "sign":
            row[0][variable] *= -1
        case "limit":
            row[rng.choice([1, 2])] += rng.choice([-1, 1, Fraction(1, 100), Fraction(-1, 100)])
        case "bound":
            other["domains"][variable][1] += 1
        case "cost":
            other["costs"][variable,] += Fraction(1, 100)
        case "product":
            other["costs"][variable, variable] = other["costs"].get((variable, variable), 0) + 1
            other["costs"][variable,] -= 1
        case "add":
            for k, c in row[0].items():
                other["costs"][k,] += c
            other["costs"][()] -= row[1] if row[1] > -INF else row[2]
    return other


def test_restated_models_are_the_same():
    for seed in range(100):
        rng = random.Random(seed)
        first = random_statement(rng)
        found = quboard.diff(
            built(first, "x[{},1]", rng), built(restated(first, rng), "x({}_1)", rng)
        )
        assert (found.verdict, found.differences, found.witness) == ("same", [], None), seed


def check_slip(seed):
    rng = random.Random(seed)
    first = random_statement(rng)
    second = restated(slipped(first, rng), rng)
    if rng.random() < 0.5:
        first, second = second, first
    found = quboard.diff(built(first, "x[{},1]", rng), built(second, "x_{}_1", rng))
    if table_of(first) == table_of(second):
        assert found.verdict in ("same", "equivalent"), (seed, str(found))
        return found.verdict
    assert found.verdict == "different" and found.differences, (seed, str(found))
    point = [found.witness[f"x[{k},1]"] for k in range(len(first["domains"]))]
    values = value_at(first, point), value_at(second, point)
    assert values[0] != values[1] and all(type(x) is int for x in point), seed
    assert found.admitted == tuple(value is not None for value in values), seed
    return found.verdict


def test_slips_are_found_just_where_they_matter():
    verdicts = [check_slip(seed) for seed in range(150)]
    assert min(verdicts.count("different"), verdicts.count("equivalent")) > 30


def check_mixed_slip(seed):
    """A grid of sixths cannot prove that two models agree, but it can refute that claim."""
    rng = random.Random(seed)
    first = random_statement(rng, may_be_wide=False)
    second = slipped(first, rng)
    found = quboard.diff(*(built(each, "x{}", rng, continuous=(0, 1)) for each in (first, second)))
    if found.verdict == "different":
        witness = (found.witness[f"x{k}"] for k in range(len(first["domains"])))
        point = [Fraction(value).limit_denominator(10_000) for value in witness]
        assert value_at(first, point) != value_at(second, point), (seed, str(found))
    elif found.verdict != "unknown":
        axes = [
            [Fraction(x, 6) for x in range(6 * low, 6 * high + 7, 1 if k < 2 else 6)]
            for k, (low, high) in enumerate(first["domains"])
        ]
        for point in itertools.product(*axes):
            assert value_at(first, point) == value_at(second, point), (seed, str(found))
    return found.verdict


def test_slips_with_continuous_variables():
    verdicts = [check_mixed_slip(seed) for seed in range(25)]
    assert min(verdicts.count("different"), verdicts.count("equivalent")) > 4


def test_large_models():
    board = Queens(80).model()
    rows = board.row_names()
    loosened = replace(board, upper=board.upper + [name == "diagonal[2]" for name in rows])
    found = quboard.diff(board, loosened)
    queens = [name[2:-1].split(",") for name, value in found.witness.items() if value]
    diagonals = {int(row) - int(column) for row, column in queens}
    assert found.admitted == (False, True) and (len(queens), len(diagonals)) == (80, 79)
    implied = replace(board, lower=np.where(np.isinf(board.lower), 0, board.lower))
    assert quboard.diff(board, implied).verdict == "equivalent"


@pytest.fixture
def compare(tmp_path):
    """Diff two LP files, each given as ``objective; constraints; further sections``."""

    def compare(*texts, **options):
        for name, text in zip(("a.lp", "b.lp"), texts, strict=True):
            goal, *rest = text.split("; ")
            (tmp_path / name).write_text("\n".join([goal, "Subject To", *rest, "End\n"]))
        return quboard.diff(tmp_path / "a.lp", tmp_path / "b.lp", **options)

    return compare


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        # Continuous variables.
        ("min x; x + y <= 1", "min x; x + y <= 1; x + 0.5 y <= 1", "equivalent"),
        ("min x; x + y <= 1", "min x; x + y <= 1.0000001", "equivalent"),
        ("min x; x + y <= 1", "min x; x + y <= 1.00001", "different"),
        ("min x; x + y >= 1", "min x; x + y >= 1; x - y <= 50000", "different"),
        ("min x; x - y <= 0; y <= 1e7", "min x; x - y <= 0.5; y <= 1e7; x <= 1e7", "different"),
        ("min x; x <= 1e7", "min x; x <= 10000000.00001", "equivalent"),
        ("min x; x <= 1e7", "min x; x <= 10000000.01", "different"),
        ("min x; 3 x <= 1", "min x; Bounds; x <= 0.333333333333333", "same"),
        ("min x; x + y = 1", "min 1 - y; x + y = 1", "equivalent"),
        ("min 1e-9 x; x + y <= 1", "min 2e-9 x; x + y <= 1", "different"),
        ("min x; x + y >= 1", "min 2 x; x + y >= 1", "different"),
        # Integrality.
        ("min x; x <= 1", "min x; Binaries; x", "different"),
        ("min x; x - y - z = 0; Binaries; y z", "min x; x - y - z = 0; Binaries; y z; Generals; x",
         "equivalent"),
        ("min x; 10 x - 10 y <= 1; x - y >= 0; Binaries; y",
         "min x; 10 x - 10 y <= 1; x - y >= 0; Binaries; x y", "different"),
        ("min x; x + y <= 1.5; Binaries; x y", "min x; x + y <= 1; Binaries; x y", "equivalent"),
        ("min x; x - y <= 4; Generals; x y", "min x; x - y <= 5; Generals; x y", "different"),
        # Senses.
        ("min x - 2 y; x + y <= 1", "max 2 y - x; x + y <= 1", "equivalent"),
        ("min x; x + y = 1", "max y - 1; x + y = 1", "equivalent"),
        ("min x; x + y <= 1", "max x; x + y <= 1", "different"),
        ("min 0 x; x + y <= 1", "max 0 x; x + y <= 1", "same"),
        # Products.
        ("min [ 2 x * y ] / 2; x + y <= 1; Binaries; x y", "min 0 x; x + y <= 1; Binaries; x y",
         "equivalent"),
        ("min [ 2 x ^2 ] / 2; x <= 1", "min x; x <= 1", "different"),
        ("min [ 2 x * y ] / 2; x - y = 0", "min [ 2 x ^2 ] / 2; x - y = 0", "unknown"),
        ("min [ 2 x * y ] / 2; Bounds; x = 0.5; Binaries; y",
         "min 0.5 y; Bounds; x = 0.5; Binaries; y", "equivalent"),
        ("min [ 2 x * y ] / 2; y + z = 1; Bounds; x = 0.5; Binaries; y z",
         "min 0.500000001 y; y + z = 1; Bounds; x = 0.5; Binaries; y z", "different"),
        # No points, and variables that only one has.
        ("min x; x + y <= -1", "min y; x + 2 y <= -1", "equivalent"),
        ("min x; x + y <= -1", "min x; x + y <= 1", "different"),
        ("min x + z; x + z <= 3; Bounds; z = 2", "min x + 2; x <= 1", "equivalent"),
        ("min x + z; x + z <= 3; Bounds; z = 2", "min x + 2; x <= 2", "different"),
        ("min x; x <= 1; Binaries; z", "min x; x <= 1", "equivalent"),
    ],
)  # fmt: skip
def test_verdicts(compare, first, second, verdict):
    for found in (compare(first, second), compare(second, first)):
        assert found.verdict == verdict, str(found)
        assert (found.witness is not None) == (verdict == "different")


def test_variables_without_a_partner_are_named(compare):
    found = compare("min x; x + y <= 1", "min x; x + z <= 1")
    assert (found.verdict, found.unmatched, found.witness) == ("different", (["y"], ["z"]), None)
    assert found.differences[:2] == ["only a.lp has the variable y", "only b.lp has the variable z"]
    found = compare("min x; x + y <= 2", "min x; x + z <= 2; low: x <= 1")
    assert found.witness.keys() == {"x", "y"} and found.detail.endswith("breaks low: x <= 1.")


def test_differences_are_readable(compare):
    found = compare(
        "min x + 2 y; room: x + y <= 4; gone: x - y <= 1; Bounds; y <= 3; Generals; x y",
        "min x + 3 y + 1; room: x + y <= 5; Generals; x; Binaries; y",
    )
    assert found.differences == [
        "y is an integer from 0 to 3 in a.lp, and binary in b.lp",
        "a.lp has room: x + y <= 4, and b.lp has room: x + y <= 5",
        "only a.lp has gone: x - y <= 1",
        "the objective's constant is 0 in a.lp, and 1 in b.lp",
        "the cost of y is 2 in a.lp, and 3 in b.lp",
    ]
    long = " + ".join(f"x{k}" for k in range(30))
    (line,) = compare(f"min x0; c: {long} <= 1", f"min x0; c: {long} + x29 <= 1").differences
    assert line.endswith("(18 more terms) <= 1; they differ in x29 (1 against 2)")


def test_no_time_gives_unknown(compare):
    found = compare("min x; x + y <= 1", "min x; x + y <= 2", time_limit=1e-9)
    assert (found.verdict, found.witness) == ("unknown", None) and "Time ran out" in found.detail


def test_spins_are_not_binaries():
    s, x = dimod.Spin("v"), dimod.Binary("v")
    assert quboard.diff(2 * s, 2 * s).verdict == "same"
    assert quboard.diff(s, 2 * x - 1).witness in ({"v": -1}, {"v": 0})
    whole = dimod.Integer("v", lower_bound=-1, upper_bound=1)
    assert quboard.diff(s, whole).witness == {"v": 0}
    assert quboard.diff(s, 3 * s).objectives in ((1, 3), (-1, -3))


def test_many_weaker_constraints_are_proved_in_batches():
    model = quboard.to_pyomo(Queens(7))
    for name in ("diagonal", "antidiagonal"):
        getattr(model, name).deactivate()
    model.pairs = pyo.ConstraintList()
    for one, other in itertools.combinations(model.x, 2):
        if abs(one[0] - other[0]) == abs(one[1] - other[1]):
            model.pairs.add(model.x[one] + model.x[other] <= 1)
    assert quboard.diff(Queens(7), model).verdict == "equivalent"


@pytest.mark.parametrize("format", ["lp", "mps", "mof"])
def test_an_export_is_the_same_model(tmp_path, format):
    path = tmp_path / {"mof": "out.mof.json"}.get(format, f"out.{format}")
    roster = quboard.read("model", ROSTER)
    quboard.export(roster, path, format)
    assert quboard.diff(roster, path).verdict == "same"


@pytest.mark.parametrize("name", ["roster.mof.json", "roster.lp"])
def test_jump_wrote_the_model_of_the_pyomo_example(name):
    assert quboard.diff(DATA / "jump" / name, ROSTER).verdict == "same"


def test_scip_proves_continuous_products(compare):
    need("scip")
    square, product = (f"min [ 2 {term} ] / 2; x - y = 0; x <= 3" for term in ("x ^2", "x * y"))
    assert compare(square, product, solver="scip").verdict == "equivalent"


def test_the_command(tmp_path):
    slip = tmp_path / "slip.py"
    slip.write_text(ROSTER.read_text().replace("x[2, 1] <= 1", "x[3, 1] <= 1"))
    found = run_json("diff", ROSTER, slip, code=1)
    assert found["verdict"] == "different" and len(found["witness"]) == 12
    assert "apart: x[1,1] + x[3,1] <= 1" in found["differences"][0]
    assert "standard input" in refusal(run("diff", "-", "-"))
    with pytest.raises(InputError, match="anneal cannot do this"):
        quboard.diff(Queens(4), Queens(4), "anneal")
