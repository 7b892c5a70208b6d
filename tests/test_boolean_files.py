"""CNF, WCNF and OPB files, against the truth tables of what they state."""

import itertools
import lzma
import math
import random
from fractions import Fraction

import numpy as np
import pytest
import quboard
from quboard import limits
from quboard.errors import InputError, TooLarge
from quboard.formats.models import parse_model, read_model, read_values


def table(model):
    """Each point's value, or None where it is not valid."""
    points = map(np.array, itertools.product((0, 1), repeat=len(model.variables)))
    return [model.value(x) if model.admits(x) else None for x in points]


def table_of(text, name="file"):
    return table(parse_model(text.encode(), name))


def holds(literal, x):
    return x[abs(literal) - 1] == (literal > 0)


def literals(rng, least, most):
    return [rng.choice([-1, 1]) * rng.randint(1, 4) for _ in range(rng.randint(least, most))]


@pytest.mark.parametrize("seed", range(15))
def test_clauses_in_each_form(seed):
    rng = random.Random(seed)
    hard = [[4, -4]] + [literals(rng, 2, 4) for _ in range(3)]
    soft = [(rng.choice([0, 1, 7, 10**15 - 1]), literals(rng, 0, 4)) for _ in range(14)]
    expected = [
        sum(weight for weight, clause in soft if not any(holds(k, x) for k in clause))
        if all(any(holds(k, x) for k in clause) for clause in hard)
        else None
        for x in itertools.product((0, 1), repeat=4)
    ]

    def lines(top, weighted):
        every = [(top, clause) for clause in hard] + weighted
        return "".join(f"{w} {' '.join(map(str, clause))} 0\n" for w, clause in every)

    assert table_of("c {\n" + lines("h", soft)) == expected
    assert table_of(f"p wcnf 4 18 {2**63 - 1}\n" + lines(2**63 - 1, soft)) == expected
    assert table_of("p cnf 4 4\n" + lines("", [])) == [x and 0 for x in expected]


@pytest.mark.parametrize("seed", range(25))
def test_sums_of_products_of_literals(seed):
    rng = random.Random(seed)

    def polynomial():
        numbers = ["+3", "-2", "+1", "-0.1", "+0.3"]
        return [(rng.choice(numbers), literals(rng, 1, rng.randint(1, 5))) for _ in range(5)]

    def text(terms):
        return " ".join(
            " ".join([a, *(f"{'~' * (k < 0)}x{abs(k)}" for k in each)]) for a, each in terms
        )

    def total(terms, x):
        return sum(Fraction(a) * math.prod(holds(k, x) for k in each) for a, each in terms)

    costs, planted = polynomial(), rng.choices((0, 1), k=4)
    rows = [(each := polynomial(), sign, total(each, planted)) for sign in rng.sample("><>=", 2)]
    written = f"* #variable= 4 #constraint= 2\nmin: {text(costs)} ;\n" + "".join(
        f"{text(terms)} {sign.strip('=')}= {float(limit)} ;\n" for terms, sign, limit in rows
    )

    def keeps(x, terms, sign, limit):
        excess = total(terms, x) - limit
        return {">": excess >= 0, "<": excess <= 0, "=": excess == 0}[sign]

    assert table_of(written) == [
        total(costs, x) if all(keeps(x, *row) for row in rows) else None
        for x in itertools.product((0, 1), repeat=4)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "c made by hand\nc\np cnf 3  2 \n 1 -2 0\n2 3 0\n%\n0\n\n",
        "\ufeffp cnf 3 2\r\n1\t-2 0\r\nc between\r\n\r\n2 3 0",
        "p cnf 3 2\n1 -2\n0 2\n3 0\n0\n",
        "p cnf 3 2\n1 -2 0\n2 3\n",
        "p cnf 2 1\n1 -2 0\n2 3 0\n",
        "h 1 -2 0\nh 2 3 0\n",
        "h 1 -2 0\n% the second rule\nh 2 3 0\n%\n0\n",
        "+1 x1 +1 ~x2 >= 1; * first rule; kept\n+1 x2 +1 * x3 >= 1;* second",
        "+1 x1 +1 ~x2 >= 1;\n1 x2 1 x3 >= +1 ;",
        "x1 + ~x2>=1; -x2 - 1*x3 <= -1;;\n",
        "* #variable= 3 #constraint= 2\nmin: ;\n2~x1 x2 == 0;\n1e+1 x2\n+10x3 ≥ 1e-1 ;\n",
    ],
)
def test_one_formula_as_people_write_it(text):
    assert table_of(text) == [None, 0, None, None, None, 0, 0, 0]


def test_names_kinds_and_sense():
    text = b"max: +1 x1 x2 x3 +4;\n+1 x1 x2 >= 1;\n+1 x5 >= 0;\n+1 x1 x2 x3 = 1;\n"
    model = parse_model(text, "file")
    assert model.variables.names() == ["x1", "x2", "x3", "x4", "x5"]
    assert model.objective.maximise and model.value(np.ones(5)) == 5
    assert model.row_names() == ["c2"]
    assert [group.family.names() for group in model.others] == [["objective"], ["c1"], ["c3"]]
    assert table_of("min: x1 - ~x2;") == [-1, 0, 0, 1]
    assert parse_model(b"min: 2 b -1 a ~b;", "own.opb").variables.names() == ["b", "a"]
    assert table_of("p wcnf 1 2\n5 1 0\n9 -1 0\n") == [5, 9]


def test_a_long_product_stays_in_each_constraint_that_has_it():
    product = " ".join(f"x{k}" for k in range(249, 257))
    (group,) = parse_model(f"+2 {product} >= 1;\n+3 {product} >= 1;".encode(), "file").others
    factors = tuple(range(248, 256))
    assert list(group.terms.listed()) == [[(2, factors)], [(3, factors)]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.cnf", "1 2 0\n2 -1 0\n", "line 1: a CNF begins with"),
        ("a", "1 2 0\n-2 1 0\n", "line 2: -2 is not a clause's weight.*CNF's p line"),
        ("a", "p cnf 2\n1 0\n", "line 1: write the header"),
        ("a", "p cnf 2 3\n1 2 0\n", "declares 3 clauses, and has 1"),
        ("a", "p cnf 20 2\n1 2 0\n1 1", "line 3: the clause has no 0"),
        ("a", "c\np cnf 2 1\n1 x2 0\n", "line 3: x2 is not a literal"),
        ("a", "p cnf 2 1\n1 99999999999 0\n", "line 2: the variable 99999999999 is past"),
        ("a", "p cnf 99999999999 1\n1 0\n", "Variables counted"),
        ("a", "h 1 0\n3 1 2\n4 2 0\n", "line 2: a line must hold one clause"),
        ("a", f"h 1 0\n{2**60 + 1} -1 0\n", "line 2: 1152921504606846977 is not below 1e"),
        ("a", f"p wcnf 1 1 {2**63}\n{2**63 - 1} 1 0\n", "line 2: 92.* is not below 1e"),
        ("a", f"min: +1 x1;\n+{2**70} x1 >= 1;", "line 2: .* is not below 1e"),
        ("a", "min: +9e14 x1 +9e14 x1;".replace("e14", "0" * 14), "add up to 1e"),
        ("a", "min: +1 x1;\n+1 x1 >= 1", "line 2: there is no ; at the end"),
        ("a", "min: +1 x1\n+1 x1 >= 1;", "line 2: a ; is missing"),
        ("a", "+1 x1 >= 1;\n+1 x1 > 0;", "line 2: a constraint ends with"),
        ("a", "+1 x1 >= 1;\nmin: +1 x1;", "line 2: only the first statement"),
        ("a", "+1 x1 >= 1;\n+1,5 x1 >= 1;", r"line 2: \+1,5 is neither"),
        ("a", "+1 x1 >= 1;\n+1 000 x1 >= 1;", "line 2: the number 000 follows"),
        ("a", "p cnf 2 2\n1 2 0\n%\n0\n", "declares 2 clauses, and has 1"),
        ("a", "min: x1*3 + x2;", r"line 1: x1\*3 is neither"),
        ("a", "min: x1 * 3 * x2;", r"line 1: \* is neither"),
        ("a.opb", "min: +1 x1^2 -1 x1;", r"line 1: x1\^2 is neither"),
        ("a", "+1 x1 -\n+2 x2 >= 1;", "line 1: the sign - has no term"),
        ("a", "* #variable= 1 #constraint= 2\n+1 x1 >= 1;", "declares 2 constraints"),
        ("a", "soft: 6;\n[2] +1 x1 >= 1;", "WBO"),
        ("a", "min: +1" + "".join(f" ~x{k + 1}" for k in range(70)) + ";", "fewer negations"),
    ],
)
def test_a_refusal_names_its_cause(name, text, message):
    with pytest.raises(InputError, match=message):
        parse_model(text.encode(), name)


def test_a_file_of_lp_solve_is_not_taken_for_binaries():
    with pytest.raises(InputError):
        parse_model(b"min: +2 x1 +3 x2;\n+1 x1 +1 x2 >= 4;\n", "model.lp")


@pytest.mark.parametrize("line", ["h 1 2 3 4 0\n", "+1 x1 +1 x2 +1 x3 +1 x4 >= 1;\n"])
def test_too_many_literals_are_refused(line, monkeypatch):
    monkeypatch.setattr(limits, "NONZEROS", 100)
    assert parse_model(line.encode() * 25, "file").nonzeros == 100
    with pytest.raises(TooLarge):
        parse_model(line.encode() * 26, "file")


@pytest.mark.parametrize(
    "text",
    [
        "c a solver\ns SATISFIABLE\nv 1 -2\nv 3 0\n",
        "o 9\nv -1 -2 3\no 5\nv 1 -2 3\ns OPTIMUM FOUND\n",
        "s OPTIMUM FOUND\no 5\nv 101\n",
        "v x1 -x2 x3",
        "SAT\n1 -2 3 0\n",
    ],
)
def test_the_competitions_solution_lines(text, tmp_path):
    (path := tmp_path / "a.wcnf.xz").write_bytes(lzma.compress(b"h 1 2 0\n5 2 -3 0\n2 1 0\n"))
    (out := tmp_path / "out").write_text(text)
    assert read_values(out, read_model(path).variables) == {"x1": 1, "x2": 0, "x3": 1}
    verdict = quboard.verify("model", str(path), out)
    assert verdict.valid and verdict.objective == 5


def test_a_column_headed_v_is_no_line_of_literals(tmp_path):
    (out := tmp_path / "out").write_text("v side\n1 0\n2 1\n")
    assert quboard.verify(quboard.MaxCut([(1, 2)]), out).objective == 1


def test_a_solver_s_output_without_a_solution(tmp_path):
    (out := tmp_path / "out").write_text("c a solver\ns UNSATISFIABLE\n")
    with pytest.raises(InputError, match="its status is UNSATISFIABLE"):
        read_values(out, parse_model(b"h 1 0\n", "file").variables)
