"""Files that invite a wrong reading, and files that are odd but have only one."""

from pathlib import Path

import pytest
import quboard
from family_support import saved
from model_files import INF, notes_of, parse, view
from model_samples import LP, MEANT, MPS, QPLIB, changed, mps
from quboard import InputError, MaxCut, Qap, QuboProblem

DATA = Path(__file__).parent / "data" / "misreads"


@pytest.mark.parametrize(
    ("file", "optimum"),
    [
        ("pulp4_max.mps", 12),
        ("fx_then_bv.mps", 1),
        ("bv_then_up.mps", -1),
        ("fortran_exponent.mps", -4),
        ("mps-dollar-in-rows.mps", 18),
        ("mps-priorities-after-end.mps", 18),
    ],
)
def test_a_model_file_has_its_optimum(file, optimum):
    result = quboard.solve(quboard.read("model", DATA / file), "highs")
    assert (result.status, result.objective) == ("solved", optimum)


def one_column(cost="1", bounds="", head=""):
    return f"{head}NAME t\nROWS\n N obj\nCOLUMNS\n x obj {cost}\nBOUNDS\n{bounds}ENDATA\n"


@pytest.mark.parametrize(
    ("bound", "domain"),
    [
        (" FX B x 1\n", (1, 1)),
        (" FX B x 0\n", (0, 0)),
        (" LO B x 1\n", (1, 1)),
        (" UP B x 0\n", (0, 0)),
        (" UP B x 5\n", (0, 1)),
        (" LI B x -3\n", (0, 1)),
        (" FR B x\n", (0, 1)),
        (" MI B x\n", (0, 1)),
        (" PL B x\n", (0, 1)),
        (" FX B x 2\n", (2, 1)),
        (" FX B x -3e-13\n", (0, 0)),
        (" FX B x 1.000004\n", (1, 1)),
    ],
)
def test_a_binary_keeps_the_values_within_its_bounds_in_either_order(bound, domain):
    for bounds in (bound + " BV B x\n", " BV B x\n" + bound):
        assert view(parse(one_column(bounds=bounds)))["domains"] == {"x": (*domain, True)}


@pytest.mark.parametrize(("noisy", "whole"), [(3e-13, 0), (-3e-13, 0), (1.000004, 1)])
def test_a_binary_in_lp_may_be_fixed_at_a_solvers_value(noisy, whole):
    text = f"Minimize\n x\nBounds\n x = {noisy}\nBinary\n x\nEnd\n"
    assert view(parse(text))["domains"] == {"x": (whole, whole, True)}


@pytest.mark.parametrize(
    ("head", "written", "cost"),
    [
        ("*SENSE:Maximize\n", "3.000000000000e+00", 3),
        ("*SENSE:Maximize\n", "5.000000000000e-02", 0.05),
        ("*SENSE:Maximize\n", "3", 3),
        ("*SENSE:Maximize\n", "-3.000000000000e0", 3),
        ("*SENSE:Maximize\n", "-5.000000000000e-2", 0.05),
        ("*SENSE:Maximize\n", "1.200000000000e11", -1.2e11),
        ("OBJSENSE\n MAX\n", "3.000000000000e0", 3),
    ],
)
def test_pulps_maximisations_are_told_apart_by_their_exponents(head, written, cost):
    found = view(parse(one_column(written, head=head)))
    assert (found["costs"], found["maximise"]) == ({"x": cost}, True)


def test_a_pulp_file_that_fits_both_versions_is_refused():
    with pytest.raises(InputError, match="with_objsense"):
        parse(one_column("1.000000000000e-12", head="*SENSE:Maximize\n"))


@pytest.mark.parametrize(
    "text",
    [
        mps("y link 1", "y link 1 $note 3"),
        mps("y link 1", "y link 1\t$"),
        mps("y link 1", "y link 0.1D1"),
        mps("y link 1", "y link 10.d-01"),
        changed(QPLIB, "3 # variables", "3.0D0 # variables"),
        MPS + "IMPORTANCES\nx 2\ny 1\n",
        MPS + "NAME\n UP x 2\nENDATA\n",
        MPS + "Written on Monday by the planner\nRows 3\nColumns 3\n",
        MPS + "\x1a",
        LP + "Written on Monday by the planner\n",
        LP + "\x1a",
    ],
)
def test_notes_and_fortrans_exponents_change_nothing(text):
    assert view(parse(text)) == MEANT


@pytest.mark.parametrize(
    "text",
    [
        MPS + "NAME again\nQUADOBJ\n x x 1\nENDATA\n",
        MPS + "A note\nBOUNDS\n UP B x 0\n",
        MPS + "OBJSENSE MIN\n",
        MPS + "SOS\n S1 s\n x 1\n",
        MPS + " UP B x 0\n",
        MPS + " BV B y\n",
        LP + "Generals\n z\n",
        LP + "extra: z >= 1\n",
        LP + " z\n",
    ],
)
def test_more_of_the_model_after_its_end_is_refused(text):
    with pytest.raises(InputError, match=r"stands after E"):
        parse(text)


def test_a_name_may_begin_with_a_dollar_sign():
    text = "ROWS\n N obj\n L $c\nCOLUMNS\n $x obj 1 $c 2 $ note\nRHS\n R $c 4\nENDATA\n"
    assert view(parse(text))["rows"] == {"$c": ({"$x": 2}, -INF, 4)}


def edges_in(path):
    pairs = MaxCut.read(str(path)).pairs
    ends = zip(pairs.first, pairs.second, pairs.values, strict=True)
    return {(*sorted((pairs.labels[i], pairs.labels[j])), weight) for i, j, weight in ends}


@pytest.mark.parametrize(
    "heading",
    [
        "km,city1,city2",
        "toll,City A,City B",
        "Minutes,fromStop,toStop",
        "flow,source_id,target_id",
        "weight,home,away",
        "Distance (m),here,there",
        "# weight,source,target",
    ],
)
def test_a_heading_may_put_the_weight_first(tmp_path, heading):
    assert edges_in(saved(tmp_path, f"{heading}\n5,1,2\n7,2,3\n")) == {(1, 2, 5), (2, 3, 7)}


@pytest.mark.parametrize(
    "heading",
    [
        "col0,col1,col2",
        "V1,V2,V3",
        "a,b,c",
        "v,w,c",
        "cost_centre,supplier,amount",
        "Von,Nach,Gewicht",
        "user,item_id,item_count",
    ],
)
def test_other_headings_leave_the_weight_last(tmp_path, heading):
    assert edges_in(saved(tmp_path, f"{heading}\n1,2,5\n2,3,7\n")) == {(1, 2, 5), (2, 3, 7)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Maut,Von,Nach\n5,1,2\n7,2,3\n", "which column is the weight"),
        ("Von,Maut,Nach\n1,0.5,2\n2,7,3\n", "which column is the weight"),
        ((DATA / "edges-hash-names.csv").read_text(), "line 1: # may start a comment or a node"),
        ("#1,#2,3\n1,2,4\n", "line 1: # may"),
        ("a b 1\n  #c a 2\n", "line 2: # may"),
        ("a,b,1\n%c,a,2\n", "line 2: % may"),
    ],
)
def test_an_edge_list_with_two_readings_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        MaxCut.read(saved(tmp_path, content))
    with pytest.raises(InputError, match=message):
        QuboProblem.read(saved(tmp_path, content), layout="coo")


def test_a_commented_heading_or_numbered_edge_stays_a_comment(tmp_path):
    assert edges_in(saved(tmp_path, "#one,other,load\na,b,1\n")) == {("a", "b", 1)}
    assert edges_in(saved(tmp_path, "#1 3 2\n1 2 5\n")) == {(1, 2, 5)}


def test_labels_with_decimals_are_different_nodes():
    edges = edges_in(DATA / "decimal_labels.txt")
    assert edges == {("1.1", "1.2", 1), ("1.2", "2.1", 2), ("2.1", "2.2", 3)}


@pytest.mark.parametrize(
    "content",
    [
        (DATA / "zero_based.sln").read_text(),
        "[1 0 2]",
        "[1, 0, 2]",
        '{"0": 1, "1": 0, "2": 2}',
        "facility,location\n2,2\n0,1\n1,0\n",
    ],
)
def test_an_assignment_may_count_from_zero(tmp_path, content):
    problem, path = Qap.read(str(DATA / "tiny.dat")), saved(tmp_path, content)
    assert problem.read_solution(path) == [2, 1, 3]
    assert "from 0" in notes_of(problem.read_solution, path)[0]
    verdict = quboard.verify(problem, path)
    assert (verdict.valid, verdict.objective) == (True, 32)
    assert not quboard.verify(problem, saved(tmp_path, "3 0 2")).valid
