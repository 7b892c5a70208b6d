"""Quadratic assignment: its files, its model and its solutions."""

import gzip
import itertools
from fractions import Fraction

import numpy as np
import pytest
from family_support import assert_read_or_refused, copies, damaged, drawn_text, fuzzing, saved
from hypothesis import given
from quboard.errors import InputError, TooLarge
from quboard.problems.qap import Qap

A, B = [[1, 2, 0], [0, 0, 3.5], [4, 0, 0]], [[7, 10, 200], [30, 0, 5], [6, 8, 9]]
PLAIN = " 3\n\n1 2 0\n0 0 3.5\n4 0 0\n\n7 10 200\n30 0 5\n6 8 9\n"
FILES = [
    PLAIN,
    gzip.compress(PLAIN.encode(), mtime=0),
    "3 1 2 0 0 0 3.5 4\n0 0 7 10 200 30 0\n5 6 8 9",
    PLAIN.replace(" 3\n", "3 578\n"),
    "\ufeff3;;\r\nFlow;;\r\n1;2;0\r\n0;0;3,5\r\n4;0;0\r\n;;\r\n7;10;200\r\n30;0;5\r\n6;8;9\r\n",
]
SOLUTIONS = [
    "# qap (3 facilities): solved by highs\n# objective 1\n2 3 1\n",
    '{"problem": {"kind": "qap"}, "solution": [2, 3, 1]}',
    '{"1": 2, "3": 1, "2": 3}',
    "[2, 3, 1]",
    "[2 3 1]",
    "2,3,1",
    "2\n3\n1\n",
    "2 3\n1\n",
    " 3 151\n 2 3 1\n",
    "3 151\n2,\n3,1\n",
    "3 999\n2 3 1\n",
    "3,1\n1,2\n2,3\n",
    "\ufeffLocation;Facility;Note\r\n2;1;x\r\n3;2;\r\n1;3;\r\n",
    ",0\n0,2\n1,3\n2,1\n",
]


def cost(a, b, p):
    pairs = itertools.product(range(len(p)), repeat=2)
    return sum(Fraction(a[i][j]) * Fraction(b[p[i] - 1][p[j] - 1]) for i, j in pairs)


@pytest.mark.parametrize("content", FILES, ids=range(len(FILES)))
def test_every_form_gives_the_same_matrices(tmp_path, content):
    problem = Qap.read(saved(tmp_path, content))
    assert (problem.flow.tolist(), problem.distance.tolist()) == (A, B)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN[:-2], "3 facilities, which takes 18 numbers in two matrices, but the file has 17"),
        (PLAIN + "1\n", "the file has 19"),
        (PLAIN + "1 " * 9, "third matrix"),
        (PLAIN.replace("200", "2OO"), "line 7: '2OO' is not a number"),
        ("0\n", "at least 1"),
        ("99999999\n1 2\n", "past the limit"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        Qap.read(saved(tmp_path, content))


@pytest.mark.parametrize("size", range(1, 13))
@pytest.mark.parametrize("unit", [1, Fraction(1, 100), 10**9])
def test_the_model_and_the_definition_agree(size, unit):
    random = np.random.default_rng(size)
    a, b = random.integers(-3, 9, (2, size, size)).clip(None, 5).astype(object) * unit
    problem = Qap(a, b)
    model = problem.model()
    assert len(model.variables) == problem.variable_count == size * size
    assert model.nonzeros <= problem.nonzeros
    for _ in range(5):
        p = (random.permutation(size) + 1).tolist()
        point = problem.encode(p)
        assert problem.decode(point) == p and problem.violations(p) == []
        assert model.admits(point)
        assert problem.objective(p) == model.objective.value(point) == cost(a, b, p)


def test_the_model_admits_only_assignments():
    problem = Qap(A, B)
    points = map(np.array, itertools.product((0, 1), repeat=9))
    verdicts = [
        (problem.model().admits(x), not problem.violations(problem.decode(x))) for x in points
    ]
    assert verdicts.count((True, True)) == 6
    assert verdicts.count((False, False)) == 506


def test_violations():
    problem = Qap(A, B)
    assert problem.violations([1, 2]) == ["the list has 2 locations, not 3"]
    assert problem.violations([2, 0, 2]) == [
        "facility 2 is at 0, but locations count from 1 to 3",
        "location 2 holds facilities 1, 3",
    ]
    assert len(problem.violations([1.5, "2", None])) == 3
    assert problem.violations({1: 1}) == ["a solution is a list of each facility's location"]


def test_a_large_problem_is_checked_without_its_model():
    problem = Qap(np.ones((256, 256)), np.full((256, 256), 10**13))
    assert problem.objective(list(range(1, 257))) == 256**2 * 10**13
    assert (problem.variable_count, problem.optimises, problem.maximise) == (256**2, True, False)
    with pytest.raises(TooLarge, match="anneal"):
        problem.model()


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ([], [], "empty"),
        (A, [[1]], "of one size"),
        ([[1, 2]], B, "square"),
        ([[np.nan]], [[1]], "finite"),
    ],
)
def test_matrices_that_are_refused(a, b, message):
    with pytest.raises(InputError, match=message):
        Qap(a, b)


@pytest.mark.parametrize("content", SOLUTIONS)
def test_solutions_in_every_form(tmp_path, content):
    assert Qap(A, B).read_solution(saved(tmp_path, content)) == [2, 3, 1]


@pytest.mark.parametrize("p", [[1], [1, 2], [2, 1], [2, 3, 4, 1]])
def test_short_solutions_are_not_mistaken(tmp_path, p):
    problem = Qap(np.ones((len(p),) * 2), np.full((len(p),) * 2, 5))
    (listed,) = problem.solution_lines(p)
    table = "".join(f"{facility},{place}\n" for facility, place in enumerate(p, 1))
    for content in (listed, table, f"{len(p)} {problem.objective(p)}\n{listed}"):
        assert problem.read_solution(saved(tmp_path, content)) == p


def test_a_stated_cost_shows_that_the_inverse_is_listed(tmp_path):
    content = f"3 {float(cost(A, B, [2, 3, 1]))}\n3 1 2\n"
    assert Qap(A, B).read_solution(saved(tmp_path, content)) == [2, 3, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("4 10\n1 2 3 4\n", "n is 4, but the problem's is 3"),
        ("1,2\n1,3\n3,1\n", "line 2: facility 1 is listed twice"),
        ("0,2\n1,3\n2,1\n", "there is no facility 0"),
        ("facility\n1\n2\n3\n", "no locations"),
        ("facility,location\n1,\n2,\n3,\n", "line 2"),
        ('{"solution": null}', "no solution"),
        ("# qap (3 facilities): unknown by anneal\n", "no solution"),
    ],
)
def test_solutions_that_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        Qap(A, B).read_solution(saved(tmp_path, content))


@fuzzing
@given(damaged(FILES))
def test_damaged_files_are_read_or_refused(tmp_path, data):
    assert_read_or_refused(lambda: Qap.read(saved(tmp_path, data)))


@fuzzing
@given(damaged(SOLUTIONS))
def test_damaged_solutions_pass_only_as_permutations(tmp_path, data):
    problem = Qap(A, B)
    try:
        places = problem.read_solution(saved(tmp_path, data))
    except InputError:
        return
    assert problem.violations(places) or sorted(places) == [1, 2, 3]


def test_copies_are_the_same_problem():
    problem = Qap(A, B, name="three")
    for copy in copies(problem):
        assert (repr(copy), copy.fingerprint) == ("qap three (3 facilities)", problem.fingerprint)
    assert Qap(B, A).fingerprint != problem.fingerprint


@pytest.mark.parametrize(("size", "text"), [(1, "1→1"), (2, "1→2"), (12, "1→12"), (70, "random")])
def test_pictures(size, text):
    problem = Qap(*np.random.default_rng(size).integers(0, 50, (2, size, size)))
    assert text in drawn_text(problem, list(range(size, 0, -1)))
