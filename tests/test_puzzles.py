"""The puzzles' rules and models, and the strategies for large ones."""

import itertools
from functools import partial

import numpy as np
import pytest
import quboard
from quboard import InputError, Magic, Queens
from quboard.problems.queens import reduced


def test_the_model_admits_exactly_what_the_rules_do():
    puzzle = Queens(5, pins=[(2, 3)], blocked=[(1, 5)])
    model, valid = puzzle.model(), 0
    for columns in map(np.array, itertools.product(range(1, 6), repeat=5)):
        by_rules = not puzzle.violations(columns)
        assert model.admits(puzzle.encode(columns)) == by_rules == puzzle.all_valid(columns[None])
        valid += by_rules
    assert valid == 1


def test_model_sizes():
    assert {g.name: len(g) for g in Queens(8).model().groups} == {
        "row": 8,
        "column": 8,
        "diagonal": 13,
        "antidiagonal": 13,
    }
    assert Magic(3).model().matrix.shape == (9 + 9 + 8, 81)


def test_verify_names_the_line():
    assert quboard.verify(Queens(4), [1, 2, 3, 4]).violations == [
        "the diagonal through 1,1 has 4 queens: 1,1 2,2 3,3 4,4"
    ]
    assert quboard.verify(Magic(3), [[9, 4, 2], [1, 8, 6], [5, 3, 7]]).violations == [
        "the diagonal from 1,1 sums to 24, not 15"
    ]
    assert "5 is used 9 times" in quboard.verify(Magic(3), [[5] * 3] * 3).violations
    assert "row 2 has no queen" in quboard.verify(Queens(2, [(1, 1)])).violations
    assert quboard.verify(Queens(4, [(1, 3)]), [2, 4, 1, 3]).violations == [
        "the pin at 1,3 has no queen"
    ]


@pytest.mark.parametrize(
    ("puzzle", "named"),
    [
        (
            Queens(10**6, [(1, 9), (9, 1), (20, 50)]),
            "1,9 and 9,1 attack each other on their antidiagonal",
        ),
        (Queens(8, [(2, 3)], [(2, 3)]), "2,3 is on a blocked cell"),
        (Magic(4, [(1, 1, 5), (3, 2, 5)]), "1,1 and 3,2 are both 5"),
        (Magic(3, [(1, 1, 9), (1, 2, 8)]), "row 1 add up to 17"),
    ],
    ids=str,
)
def test_contradictions_are_infeasible_and_named(puzzle, named):
    result = quboard.solve(puzzle)
    assert (result.status, result.solver) == ("infeasible", "rules") and named in result.detail


def test_givens_are_checked():
    assert len(Magic(3, [(1, 1, 2), (1, 1, 2)]).pins) == 1
    with pytest.raises(InputError, match="1,1=2 and 1,1=4 conflict"):
        Magic(3, [(1, 1, 2), (1, 1, 4)])
    for bad in ([(0, 1)], [(1, 9)], [(1.5, 2)], [(1, 2, 3)], [1, 2], [(1, 10**30)], 5):
        with pytest.raises(InputError):
            Queens(8, bad)


def test_many_pins_on_a_large_board():
    known = quboard.solve(Queens(100_000), seed=1).solution
    rows = np.arange(0, 100_000, 100)
    result = quboard.solve(Queens(100_000, np.column_stack([rows + 1, known[rows]])), seed=2)
    assert result.method == "reduced" and (result.solution[rows] == known[rows]).all()


def test_a_line_with_one_open_cell_is_served_first():
    n = 5000
    blocked = [(7, c) for c in range(1, n + 1) if c != 40] + [
        (r, 9) for r in range(1, n + 1) if r != 99
    ]
    solution = quboard.solve(Queens(n, blocked=blocked)).solution
    assert (solution[6], solution[98]) == (40, 9)


def test_only_the_whole_model_proves_infeasibility():
    def blocked_row(n):
        return quboard.solve(Queens(n, blocked=[(1, c) for c in range(1, n + 1)]), "highs")

    assert (blocked_row(40).status, blocked_row(40).method) == ("infeasible", "full")
    assert (blocked_row(3000).status, blocked_row(3000).method) == ("unknown", "reduced")
    impossible = quboard.solve(Magic(4, [(1, 1, 1), (1, 4, 2), (4, 1, 3), (4, 4, 4)]), "highs")
    assert (impossible.status, impossible.method) == ("infeasible", "full")


def test_the_part_widens_until_it_can_be_solved(monkeypatch):
    from quboard.engines import highs
    from quboard.runs.exact import solve_exactly

    monkeypatch.setattr(reduced, "_FIRST_PART", 1)
    outcome = reduced.solve_reduced(
        Queens(300), partial(solve_exactly, highs.solve, quboard.Takes()), quboard.Settings()
    )
    assert outcome.info["milp_rows"] > 8 and not Queens(300).violations(outcome.solution)


def test_full_forces_the_whole_model():
    assert quboard.solve(Queens(40), full=True).method == "full"


@pytest.mark.parametrize("order", [3, 4, 5, 6, 7, 8, 19, 30])
def test_magic_squares(order):
    square = quboard.solve(Magic(order), "highs").solution
    assert sorted(square.ravel()) == list(range(1, order**2 + 1))
    assert {*square.sum(0), *square.sum(1), square.trace(), square[::-1].trace()} == {
        order * (order**2 + 1) // 2
    }


def test_a_board_can_be_drawn_in_any_axes():
    from matplotlib.figure import Figure

    axes = Figure().subfigures(2)[0].subplots()
    quboard.draw_board(axes, Queens(4), [2, 4, 1, 3])
    assert [text.get_position() for text in axes.texts] == [(1, 0), (3, 1), (0, 2), (2, 3)]
