"""QUBOs from files in every layout, and from Python objects."""

import gzip
import io
import json
import subprocess
import sys
from fractions import Fraction

import dimod
import numpy as np
import pytest
from family_support import (
    assert_read_or_refused,
    copies,
    damaged,
    drawn_text,
    fuzzing,
    saved,
    values_at_every_point,
)
from hypothesis import given
from hypothesis import strategies as st
from quboard.errors import InputError, TooLarge
from quboard.formats.dimod_files import read_dimod
from quboard.problems.qubo import QuboProblem
from scipy import sparse

Q = [[-1.5, 4, 0], [0, 2, -0.001], [0, 0, -3]]


def energy(a, b, c):
    """What Q and every file below stand for."""
    return Fraction(-3, 2) * a + 2 * b - 3 * c + 4 * a * b - Fraction(1, 1000) * b * c


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


BQM = dimod.BQM({"a": -1.5, "b": 2, "c": -3}, {("a", "b"): 4, ("b", "c"): -0.001}, 0, "BINARY")
TRIPLES = "0 0 -1.5\n1 1 2\n2 2 -3\n0 1 4\n1 2 -1e-3\n"
HALVES = "3 5\n1 1 -1.5\n2 2 2\n3 3 -3\n1 2 2\n2 3 -0.0005\n"
MARKET = "%%MatrixMarket matrix "
FROM_0, FROM_1, NAMES = [0, 1, 2], [1, 2, 3], ["a", "b", "c"]
FILES = [
    ("c a comment\np qubo 0 3 3 2\nc nodes\n" + TRIPLES + "c end\n", None, FROM_0),
    (TRIPLES, "coo", FROM_0),
    ("# vartype=BINARY\n" + TRIPLES.replace("0 1 4", "0 1 3\n1 0 1"), None, FROM_0),
    ("i;j;value\n" + TRIPLES.replace(" ", ";").replace(".", ","), "coo", FROM_0),
    (HALVES, "biqmac", FROM_1),
    ("1\n" + HALVES, "orlib", FROM_1),
    ("# ObjectiveOffset 0\n# Vars Non-zeros\n" + HALVES, None, FROM_1),
    ("-1.5,4,0\n0,2,-0.001\n0,0,-3\n", None, FROM_0),
    ("-1.5 1 0\n3 2 0\n0 -0.001 -3", None, FROM_0),
    ("0,1,2\n-1.5,4,0\n0,2,-0.001\n0,0,-3\n", None, FROM_0),
    (",0,1,2\n0,-1.5,4,0\n1,0,2,-0.001\n2,0,0,-3\n", None, FROM_0),
    ("a,b,c\n-1.5,4,0\n0,2,-0.001\n0,0,-3\n", None, NAMES),
    ("\ufeff;a;b;c;\r\na;-1,5;4;0;\r\nb;0;2;-0,001;\r\nc;0;0;-3;\r\n;;;;\r\n", None, NAMES),
    ('Costs\n"x","a","b","c"\n"c",0,0,-3\n"a","-1.5",4,0\n"b",0,2,-0.001\n', None, NAMES),
    ('"a" "b" "c"\n"1" -1.5 4 0\n"2" 0 2 -0.001\n"3" 0 0 -3\n', None, NAMES),
    (MARKET + "coordinate real symmetric\n% note\n3 " + HALVES, None, FROM_1),
    (MARKET + "array real general\n3 3\n-1.5\n0\n0\n4\n2\n0\n0\n-.001\n-3\n", None, FROM_1),
    (MARKET + "array real symmetric\n3 3\n-1.5\n2\n0\n2\n-.0005\n-3\n", None, FROM_1),
    (npy(Q), None, FROM_0),
    (gzip.compress(HALVES.encode(), mtime=0), "qs", FROM_1),
    (json.dumps(BQM.to_serializable()), None, NAMES),
    (BQM.to_file().read(), None, NAMES),
]


@pytest.mark.parametrize(("content", "layout", "labels"), FILES, ids=range(len(FILES)))
def test_every_layout_gives_the_same_function(tmp_path, content, layout, labels):
    problem = QuboProblem.read(saved(tmp_path, content), layout=layout)
    assert problem.maximise == (layout == "orlib")
    assert problem.model().variables.names() == list(map(str, labels))
    for solution, value in values_at_every_point(problem):
        assert value == energy(*(solution[label] for label in labels))


def test_the_sense_can_be_overridden_both_ways(tmp_path):
    path = saved(tmp_path, "1\n" + HALVES)
    assert not QuboProblem.read(path, layout="orlib", maximise=False).model().objective.maximise
    path = saved(tmp_path, HALVES, "named.qs")
    assert QuboProblem.read(path, maximise=True).model().objective.maximise


def test_the_command_line_keeps_layout_and_sense(tmp_path):
    problem = QuboProblem.read(saved(tmp_path, HALVES), layout="biqmac", maximise=True)
    assert problem.command_line()[2:] == ["--layout", "biqmac", "--maximise"]


def test_an_offset_and_standard_input(monkeypatch):
    data = ("# ObjectiveOffset -2.85\n" + HALVES).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert QuboProblem.read("-").objective({1: 0, 2: 1, 3: 0}) == Fraction("-0.85")


def test_spins_come_back_as_spins(tmp_path):
    problem = QuboProblem.read(saved(tmp_path, "# vartype=SPIN\n" + TRIPLES))
    for solution, value in values_at_every_point(problem):
        assert set(solution.values()) <= {-1, 1}
        assert value == energy(*solution.values())
    assert problem.violations({0: 0, 1: 1, 2: -1}) == ["variable 0 is 0, not -1 or 1"]


@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        (TRIPLES, None, "fits coo. Give --layout.*biqmac.*orlib"),
        ("0 0 1\n1 1 2\n0 1 3\n", None, "fits coo or matrix"),
        ("0 0 1\n1 1 2\n", None, "fits coo"),
        ("x,y,q\n0,0,1\n1,1,2\n0,1,3\n", None, "fits coo or matrix"),
        (HALVES, None, "fits biqmac or qs"),
        ("1\n" + HALVES, None, "fits orlib"),
        (HALVES, "coo", "line 1: '3 5' has 2 cells"),
        (HALVES, "orlib", "the number of problems"),
        (HALVES, "bqmac", "Did you mean biqmac"),
        ("# ObjectiveOffset 1\n" + HALVES, "biqmac", "says that it is qs"),
        ("2\n" + HALVES * 2, "orlib", "2 problems"),
        (HALVES + "1 3 1\n", "biqmac", "says 5 entries, but the file has 6"),
        ("2 2\n1 2 1\n2 1 1\n", "biqmac", "line 3: the pair '2' and '1' is on line 2 too"),
        ("2 1\n0 1 1\n", "biqmac", "line 2: 0 is not among the indices 1 to 2"),
        ("2 1\n1.5 1 1\n", "biqmac", "1.5 is not among"),
        ("p qubo 0 3 2 3\n" + TRIPLES, None, "2 diagonal entries, but the file has 3"),
        ("p qubo 0 0 0 0\n", None, "no variables"),
        ("# vartype=INTEGER\n" + TRIPLES, None, "BINARY or SPIN"),
        ("1,2\n3,nan\n", None, "line 2: 'nan' is not a number"),
        ("1,2\n3,9007199254740993\n", None, "too large to hold exactly"),
        ("-1,2,3,4\n5,6,7,8\n", None, "not a square matrix"),
        ("-1,2\n,3\n", None, "line 2: a cell is empty"),
        ("-1\t1,250\n0\t3\n", None, "decimals or thousands"),
        ("-1;1,5\n0;1.250\n", None, "one decimal mark"),
        (",a,b\na,1,2\nc,3,4\n", None, "'c' down its side but not across"),
        (MARKET + "coordinate complex general\n1 1 1\n1 1 1 1\n", None, "cannot be read"),
        (npy(np.array([[None]])), None, "not a whole NumPy file of numbers"),
        (npy(Q)[:-3], None, "not a whole NumPy file"),
        (dimod.CQM.from_bqm(BQM).to_file().read(), None, "Read it as model"),
        ("", None, "is empty"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(tmp_path, content, layout, message):
    with pytest.raises(InputError, match=message):
        QuboProblem.read(saved(tmp_path, content), layout=layout)


@pytest.mark.parametrize(
    "content",
    [
        "p qubo 0 999999999999 0 0\n",
        "# ObjectiveOffset 0\n5 999999999999\n",
        MARKET + "array real general\n999999 999999\n1\n",
    ],
)
def test_a_header_that_claims_a_huge_size_is_refused(tmp_path, content):
    with pytest.raises(TooLarge, match="past the limit"):
        QuboProblem.read(saved(tmp_path, content))


@fuzzing
@given(
    damaged([content for content, _, _ in FILES]),
    st.sampled_from([None, None, None, "coo", "biqmac", "orlib", "matrix", "qbsolv"]),
)
def test_damaged_files_are_read_or_refused(tmp_path, data, layout):
    assert_read_or_refused(lambda: QuboProblem.read(saved(tmp_path, data), layout=layout))


def test_dimod_files_load_whole():
    bqm = dimod.BQM({("x", (1, 2)): 1, 7: 2}, {(7, ("x", (1, 2))): 0.5}, 2, "SPIN")
    assert read_dimod(json.dumps(bqm.to_serializable()).encode(), "f") == bqm
    for model in (bqm, dimod.QM.from_bqm(bqm), dimod.CQM.from_bqm(bqm)):
        data = model.to_file().read()
        assert read_dimod(data, "f").is_equal(model)
        with pytest.raises(InputError, match="f is a damaged dimod file"):
            read_dimod(data[:100], "f")
    assert read_dimod(b'{"kind": "queens"}', "f") is None
    with pytest.raises(InputError, match="a variable that it does not have"):
        read_dimod(json.dumps({**bqm.to_serializable(), "quadratic_head": [-1]}).encode(), "f")


def test_a_damaged_byte_does_not_crash_dimod():
    for model in (BQM, dimod.QM.from_bqm(BQM)):
        data, refused = model.to_file().read(), 0
        for k in range(len("DIMODBQM"), len(data)):
            try:
                assert read_dimod(data[:k] + b"\xc0" + data[k + 1 :], "f").num_variables == 3
            except InputError:
                refused += 1
        assert refused > 100


@pytest.mark.parametrize(
    "source",
    [
        Q,
        np.array(Q),
        sparse.csr_array(Q),
        sparse.coo_matrix(Q),
        {(0, 0): -1.5, (1, 1): 2, (2, 2): -3, (0, 1): 3.9, (1, 0): 0.1, (2, 1): -0.001},
        BQM.relabel_variables({"a": 0, "b": 1, "c": 2}, inplace=False),
    ],
    ids=lambda source: type(source).__name__,
)
def test_python_objects(source):
    for solution, value in values_at_every_point(QuboProblem.from_object(source)):
        assert value == energy(solution[0], solution[1], solution[2])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "empty"),
        ({}, "no variables"),
        ([[1, 2], [3]], "regular array"),
        (np.ones((2, 3)), "square"),
        (np.array([[1j]]), "not a real number"),
        ([[float("inf")]], "finite"),
        ([[10**400]], "finite"),
        ({(0, 1): "2"}, "not a real number"),
        ({(0, 1): 1, 2: 1}, "not a pair"),
        ({(1, "1"): 1}, "both written '1'"),
    ],
)
def test_objects_that_are_refused(source, message):
    with pytest.raises(InputError, match=message):
        QuboProblem.from_object(source)


@pytest.mark.parametrize(
    "numbers", [("0.1", "0.2", "1e-9"), ("1/3", "1/7", "2"), ("9e15", "0.01", "1e-12")]
)
@pytest.mark.parametrize("vartype", ["BINARY", "SPIN"])
def test_sums_of_coefficients_are_exact(tmp_path, numbers, vartype):
    p, q, r = map(Fraction, numbers)
    lines = f"# vartype={vartype}\n0 1 {float(p)}\n1 0 {float(q)}\n0 0 {float(r)}\n0 0 {float(p)}"
    for solution, value in values_at_every_point(QuboProblem.read(saved(tmp_path, lines))):
        assert value == (p + q) * solution[0] * solution[1] + (r + p) * solution[0]


@pytest.mark.parametrize("size", range(1, 13))
def test_small_sizes(tmp_path, size):
    random = np.random.default_rng(size)
    cents, point = random.integers(-999, 999, (size, size)), random.integers(0, 2, size)
    np.savetxt(tmp_path / "q.csv", cents / 100, delimiter=",")
    problem = QuboProblem.read(str(tmp_path / "q.csv"))
    expected = Fraction(int(point @ cents @ point), 100)
    assert problem.objective(problem.decode(point)) == expected
    assert problem.model().objective.value(point) == expected


def test_labels_violations_and_copies():
    bqm = dimod.BQM({(1, 2): 1, 7: 2, "$x$": 0}, {(7, (1, 2)): 0.5}, 0.25, "SPIN")
    problem, solution = QuboProblem(bqm, maximise=True), {(1, 2): 1, 7: -1, "$x$": 1}
    for each in (problem, *copies(problem)):
        assert each.decode(each.encode(solution)) == solution
        assert each.objective(solution) == bqm.energy(solution)
        assert (each.fingerprint, each.maximise) == (problem.fingerprint, True)
    assert QuboProblem(bqm).fingerprint != problem.fingerprint
    assert problem.violations({(1, 2): 1, 7: "1", 8: 1}) == [
        "variable $x$ is missing",
        "8 is not a variable here",
        "variable 7 is '1', not -1 or 1",
    ]
    assert list(problem.summary_lines(solution)) == ["at +1 (2 of 3): (1, 2), $x$"]
    assert ">$x$<" in drawn_text(problem, solution)


def test_a_large_picture_goes_by_blocks():
    problem = QuboProblem(sparse.eye_array(5000))
    assert "in a block" in drawn_text(problem, problem.decode(np.zeros(5000)))


def test_other_objects_are_passed_over_without_loading_their_libraries():
    code = (
        "import sys\n"
        "from quboard.problems import maxcut, qap, qubo\n"
        "for family in (maxcut.MaxCut, qap.Qap, qubo.QuboProblem):\n"
        "    assert family.from_object(object()) is None\n"
        "assert not {'dimod', 'networkx', 'matplotlib', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
