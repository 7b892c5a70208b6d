"""Max-cut from edge lists, matrices and networkx graphs."""

import gzip
from fractions import Fraction

import networkx as nx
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
from quboard.formats import tables
from quboard.problems.maxcut import MaxCut
from quboard.runtime.events import listening
from scipy import sparse

EDGES = "1 2 1.5\n2 3 -2\n3 4 1\n4 1 0.25\n"
CSV = EDGES.replace(" ", ",")
NUMBERS, NAMES = [1, 2, 3, 4], ["New York", "Zürich", "#3", "a,b"]
WEIGHTED = [
    ("4 4 \n" + EDGES, NUMBERS),
    ("4,4,\r\n" + CSV.replace("\n", "\r\n"), NUMBERS),
    ("4 4\n" + EDGES.replace(" ", "\t"), NUMBERS),
    (gzip.compress(b"4 4\n" + EDGES.encode(), mtime=0), NUMBERS),
    ("# a comment\n" + EDGES + "\n% another\n", NUMBERS),
    (EDGES.replace(".", ","), NUMBERS),
    ("\ufeffVon;Nach;Gewicht;\n" + EDGES.replace(" ", ";").replace(".", ","), NUMBERS),
    ("My graph,,\n,,\nfrom,to,km\n" + CSV, NUMBERS),
    (",p,q,r\n0,1,2,1.5\n1,2,3,-2\n2,3,4,1\n3,4,1,0.25\n", NUMBERS),
    ("weight,id,source,target\n1.5,0,1,2\n-2,1,2,3\n1,2,3,4\n0.25,3,4,1\n", NUMBERS),
    (",1,2,1.5\n,2.0,3,-2\n,3,4,1\n,4,1,0.25\n", NUMBERS),
    ("1 2 {'weight': 1.5}\n2 3 {'weight': -2}\n3 4 {}\n4 1 {'weight': 0.25}\n", NUMBERS),
    ("c DIMACS\np edge 4 4\ne " + EDGES.replace("\n", "\ne ", 3), NUMBERS),
    ("%%MatrixMarket matrix coordinate real symmetric\n4 4 4\n" + EDGES, NUMBERS),
    ("0 1.5 0 0.25\n1.5 0 -2 0\n0 -2 0 1\n0.25 0 1 0\n", [0, 1, 2, 3]),
    (",a,b,c,d\na,0,1.5,0,.25\nb,0,0,-2,0\nc,0,0,0,1\nd,0,0,0,0\n", list("abcd")),
    ("-5 0 1.5\n0 70 -2\n70 99999999999 1\n99999999999 -5 0.25\n", [-5, 0, 70, 99999999999]),
    ("7 07 1.5\n07 007 -2\n007 +7 1\n+7 7 0.25\n", ["7", "07", "007", "+7"]),
    ("a b 1.5\nb c -2\nc d 1\nd a 0.25\n", list("abcd")),
    ('New York, Zürich, 1.5\nZürich,"#3",-2\n"#3","a,b",1\n"a,b",New York,"0.25"\n', NAMES),
]


@pytest.mark.parametrize(("content", "nodes"), WEIGHTED, ids=range(len(WEIGHTED)))
def test_every_form_gives_the_same_graph(tmp_path, content, nodes):
    problem = MaxCut.read(saved(tmp_path, content))
    assert problem.model().variables.names() == list(map(str, nodes))
    assert problem.maximise and problem.model().objective.maximise
    for solution, value in values_at_every_point(problem):
        a, b, c, d = (solution[node] for node in nodes)
        assert value == 1.5 * (a != b) - 2 * (b != c) + (c != d) + 0.25 * (d != a)


def edges(problem):
    pairs = problem.pairs
    ends = zip(pairs.first, pairs.second, strict=True)
    return [(pairs.labels[u], pairs.labels[v]) for u, v in ends]


@pytest.mark.parametrize(
    ("content", "layout", "expected"),
    [
        ("1 2\n2 3\n3 1\n", None, [(1, 2), (2, 3), (3, 1)]),
        ("1 2\n", None, [(1, 2)]),
        ("3 3\n1 2\n2 3\n3 1\n", None, [(1, 2), (2, 3), (3, 1)]),
        ("3 2\n1 2\n1 3\n", "gset", [(1, 2), (1, 3)]),
        ("3 2\n1 2\n1 3\n", "edges", [(3, 2), (1, 2), (1, 3)]),
        ("3 0\n", "gset", []),
        ("left,right\n1,2\n", None, [(1, 2)]),
        ("Source,Target\na,b\n", None, [("a", "b")]),
        ("source,target\nsource,a\n", None, [("source", "target"), ("source", "a")]),
        ("a,b\nb,c\n", None, [("a", "b"), ("b", "c")]),
        ("a,b\nc,d\n", "edges", [("a", "b"), ("c", "d")]),
        ("p col 1\ncol q 2\n", "edges", [("p", "col"), ("col", "q")]),
        ('a,b\nb,c\n#5" pipe\n', None, [("a", "b"), ("b", "c")]),
        (",a,b,1\n,b,c,2\n#note\n", None, [("a", "b"), ("b", "c")]),
        (",source,target\n0,5,6\n1,6,7\n", None, [(5, 6), (6, 7)]),
        ("0,1,1\n1,0,0\n1,0,0\n", None, [(0, 1), (0, 2)]),
        ("0,1,1\n1,2,1\n2,0,1\n", None, [(0, 1), (1, 2), (2, 0)]),
        (",a,b\na,0,1\nb,1,0\n", None, [("a", "b")]),
        ("a,b\n0,1\n1,0\n", "matrix", [("a", "b")]),
    ],
)
def test_a_first_line_is_taken_for_what_it_is(tmp_path, content, layout, expected):
    assert edges(MaxCut.read(saved(tmp_path, content), layout=layout)) == expected


def test_names_that_differ_in_case_are_two_nodes_and_a_note_says_so(tmp_path):
    notes = []
    with listening(notes.append):
        graph = MaxCut.read(saved(tmp_path, "ANN,bob,1\nbob,ann,2\n"))
    assert edges(graph) == [("ANN", "bob"), ("bob", "ann")]
    assert ["'ANN' and 'ann'" in note.text for note in notes] == [True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("4 5\n" + EDGES, "line 1: the header says 5 edges, but the file has 4"),
        ("3 4\n" + EDGES, "line 4: 4 is not among the indices 1 to 3"),
        ("3 2\n1 2\n1 3\n", "may be an edge, or a header.*--layout edges or --layout gset"),
        ("4 6\n1 2\n1 3\n1 4\n", "6 edges; the file has 3"),
        ("0 0\n", "no nodes"),
        (EDGES + "2 1 1.5\n", "line 5: the pair '2' and '1' is on line 1 too"),
        (EDGES + "1 3\n", "line 5: '1 3' has 2 cells"),
        ("1 2 x\n2 3 1\n", "line 1: 'x' is not a number"),
        ("a b x\nb c 1\n", "line 1: 'x' is not a number"),
        ("Person,Friend\nAnn,Bob\n", "may be a heading or an edge"),
        ("a,b\n#c,a\nb,d\n", "line 2: # may start a comment or a node's name"),
        ("1,2\n#N/A,3\n", "line 2: a label is a spreadsheet's error"),
        ("\u00e9,a\ne\u0301,a\n", "look alike"),
        ("a,b,1\n,c,1\n", "line 2: a label is missing"),
        ("a,b,1,2\nb,c,1,2\n", "has 4 cells"),
        ("0 1 0 0\n2 0 0 0\n0 0 0 0\n0 0 0 0\n", "two weights"),
        ('{"nodes": []}', "not a list of edges"),
        (b"Z\xfcrich,a\n", "not UTF-8"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        MaxCut.read(saved(tmp_path, content))


@pytest.mark.parametrize("header", ["999999999999 1", "2 999999999999"])
def test_a_header_that_claims_a_huge_size_is_refused(tmp_path, header):
    with pytest.raises(TooLarge, match="past the limit"):
        MaxCut.read(saved(tmp_path, f"{header}\n1 2 1\n"))


@fuzzing
@given(
    damaged([content for content, _ in WEIGHTED] + ["1 2\n2 3\n", "u,v\na,b\n"]),
    st.sampled_from([None, None, None, "gset", "edges", "matrix"]),
)
def test_damaged_files_are_read_or_refused(tmp_path, data, layout):
    assert_read_or_refused(lambda: MaxCut.read(saved(tmp_path, data), layout=layout))


def test_named_nodes_keep_their_identity_across_the_parts_of_a_large_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_PART_BYTES", 50)
    ring = [(f"n{k}", f"n{(k + 1) % 100}") for k in range(100)]
    problem = MaxCut.read(saved(tmp_path, "".join(f"{u},{v},{len(u)}\n" for u, v in ring)))
    assert edges(problem) == ring
    assert problem.pairs.values.tolist() == [len(u) for u, _ in ring]


@pytest.mark.parametrize("size", range(1, 13))
def test_small_graphs_agree_with_networkx(size):
    random, graph = np.random.default_rng(size), nx.MultiGraph()
    graph.add_nodes_from((k, "x") for k in range(size))
    for u, v in random.integers(0, size, (2 * size, 2)).tolist():
        cents = int(random.integers(-999, 999))
        graph.add_edge((u, "x"), (v, "x"), weight=Fraction(cents, 100 if size % 2 else 3))
    problem = MaxCut.from_object(graph)
    for point in random.integers(0, 2, (10, size)):
        solution = problem.decode(point)
        assert list(solution) == list(graph)
        expected = nx.cut_size(graph, [node for node in graph if solution[node]], weight="weight")
        assert problem.objective(solution) == problem.model().objective.value(point) == expected
    assert problem.optimises == problem.model().optimises


def test_other_forms_of_a_graph():
    matrix = [[0, 2, 0], [2, 0, 1], [0, 1, 0]]
    forms = [
        [(0, 1, 2), (1, 2)],
        {(0, 1): 2, (1, 2): 1},
        np.array(matrix),
        sparse.csr_array(matrix),
    ]
    for problem in (
        *map(MaxCut, [matrix, *forms]),
        MaxCut(nx.Graph([(0, 1, {"km": 2}), (1, 2)]), weight="km"),
    ):
        assert problem.objective({0: 1, 1: 0, 2: 0}) == 2
        assert problem.objective({0: 1, 1: 0, 2: 1}) == 3


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.DiGraph([(0, 1)]), "directed"),
        (nx.Graph(), "no nodes"),
        (nx.Graph([(0, 1, {"weight": "heavy"})]), "'heavy' is not a real number"),
        ([(0, 1, 2, 3)], "not an edge"),
        ("graph.txt", "for a file"),
    ],
)
def test_graphs_that_are_refused(graph, message):
    with pytest.raises(InputError, match=message):
        MaxCut(graph)


def test_violations_lines_and_copies():
    problem, solution = MaxCut([("$a$", 2, 0.1), (2, (3, 4), 0.2)]), {"$a$": 0, 2: 1, (3, 4): 0}
    for each in (problem, *copies(problem)):
        assert each.objective(solution) == Fraction(3, 10)
        assert each.fingerprint == problem.fingerprint
    assert problem.violations({"$a$": 0.5, 2: 1, "b": 0}) == [
        "node (3, 4) is missing",
        "b is not a node here",
        "node $a$ is 0.5, not 0 or 1",
    ]
    assert list(problem.solution_lines(solution)) == ["$a$ 0", "2 1", "(3, 4) 0"]
    assert list(problem.summary_lines(solution)) == [
        "cut: 2 of 2 edges",
        "side 0 (2 nodes): $a$, (3, 4)",
        "side 1 (1 node): 2",
    ]
    assert ">$a$<" in drawn_text(problem, solution)


def test_a_large_ring_is_read_checked_and_drawn(tmp_path):
    size = 100_000
    lines = "".join(f"{k + 1} {(k + 1) % size + 1} 0.01\n" for k in range(size))
    problem = MaxCut.read(saved(tmp_path, f"{size} {size}\n{lines}"))
    solution = problem.decode(np.arange(size) % 2)
    assert problem.violations(solution) == []
    assert problem.objective(solution) == 1000
    assert "side 0: 50,000 nodes" in drawn_text(problem, solution)
