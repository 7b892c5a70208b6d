"""Large queens: place most of them greedily, and let a MILP solver place the rest."""

from __future__ import annotations

import numpy as np

from quboard.core.clock import Clock
from quboard.core.model import Array, Family, Model, Variables
from quboard.core.solver import ModelSolver, Outcome, Settings
from quboard.problems.queens.board import QueensBoard
from quboard.problems.queens.rows import placement_rows
from quboard.runtime.events import Progress, emit

_FIRST_PART = 48
_WIDEST_PART = 2000
_BLOCK = 256
_FEW_CELLS = 1900
"""Enough for a part of up to 300 rows, and within Gurobi's free licence."""


class _Board:
    """Queens that do not attack each other, counted from 0."""

    def __init__(self, puzzle: QueensBoard) -> None:
        self.n = puzzle.n
        self.blocked = puzzle.places(puzzle.blocked)
        self.column = np.full(self.n, -1, np.int32)
        self.falling = np.zeros(2 * self.n, bool)
        self.rising = np.zeros(2 * self.n, bool)
        self.place(*(puzzle.pins.T - 1))

    def place(self, rows: Array, columns: Array, present: bool = True) -> None:
        self.column[rows] = columns if present else -1
        self.falling[rows - columns + self.n] = present
        self.rising[rows + columns] = present

    def safe(self, rows: Array, columns: Array) -> Array:
        """Which of these cells are not blocked and have both diagonals free."""
        safe = ~(self.falling[rows - columns + self.n] | self.rising[rows + columns])
        if len(self.blocked):
            places = (rows.astype(np.int64) * self.n + columns)[safe]
            nearest = np.searchsorted(self.blocked, places).clip(max=len(self.blocked) - 1)
            safe[safe] = self.blocked[nearest] != places
        return safe

    def empty_lines(self) -> tuple[Array, Array]:
        """The rows and the columns that have no queen."""
        unused = np.ones(self.n + 1, bool)
        unused[self.column] = False
        rows, columns = np.flatnonzero(self.column < 0), np.flatnonzero(unused[:-1])
        return rows.astype(np.int32), columns.astype(np.int32)


def _place_tight_lines(board: _Board, puzzle: QueensBoard, rng: np.random.Generator) -> None:
    """Fill the mostly blocked rows and columns first: blind placing would take their few cells."""
    if 2 * len(puzzle.blocked) < board.n:
        return
    blocked = np.bincount((puzzle.blocked + np.array([-1, board.n - 1])).ravel())
    tight = np.flatnonzero(2 * blocked >= board.n)
    for line in tight[np.argsort(-blocked[tight], kind="stable")]:
        rows, columns = board.empty_lines()
        if line < board.n:
            rows = rows[rows == line]
        else:
            columns = columns[columns == line - board.n]
        cells = np.argwhere(board.safe(rows[:, None], columns))
        if len(cells):
            i, j = rng.choice(cells)
            board.place(rows[i], columns[j])


def _pairing(size: int, rng: np.random.Generator) -> Array:
    """A random permutation. A long one moves whole blocks, so that lookups stay in the cache."""
    if size < 100 * _BLOCK:
        return rng.permutation(size)
    blocks, rest = divmod(size, _BLOCK)
    moved = rng.permutation(blocks)[:, None] * _BLOCK + rng.permutation(_BLOCK)
    return np.append(moved, size - 1 - np.arange(rest))


def _thinned(i: Array, j: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Some of the cells, favouring those of the rows and columns that have few."""
    plenty = np.minimum(np.bincount(i)[i], np.bincount(j)[j])
    kept = np.sort(np.argsort(plenty * rng.random(len(i)))[:_FEW_CELLS])
    return i[kept], j[kept]


def _place_greedily(board: _Board, leave: int, rng: np.random.Generator) -> None:
    """Pair the empty rows with the empty columns at random, keep the safe pairs, and repeat."""
    rows, columns = board.empty_lines()
    claim = np.empty(2 * board.n, np.int32)
    idle = 0
    while len(rows) > leave and idle < 30:
        pairing = _pairing(len(rows), rng)
        paired = columns[pairing]
        kept = np.flatnonzero(board.safe(rows, paired)).astype(np.int32)
        for direction, shift in ((-1, board.n), (1, 0)):
            # Of the pairs that share a diagonal, the last one written keeps it.
            diagonal = rows[kept] + direction * paired[kept] + shift
            claim[diagonal] = kept
            kept = kept[claim[diagonal] == kept]
        kept = kept[: len(rows) - leave]
        board.place(rows[kept], paired[kept])
        rows, columns = np.delete(rows, kept), np.delete(columns, pairing[kept])
        idle = 0 if len(kept) else idle + 1


def solve_reduced(puzzle: QueensBoard, solve: ModelSolver, settings: Settings) -> Outcome:
    """Solve ever wider parts. ``gave_up`` means that only the whole model is left to try."""
    clock, rng = Clock(settings.time_limit), np.random.default_rng(settings.seed)
    board = _Board(puzzle)
    unpinned = np.flatnonzero(board.column < 0).astype(np.int32)
    part = min(_FIRST_PART, len(unpinned) // 2 + 1)
    _place_tight_lines(board, puzzle, rng)
    _place_greedily(board, part, rng)
    while clock.left:
        rows, columns = board.empty_lines()
        if len(rows) > _WIDEST_PART:
            break
        emit(Progress(f"placing the last {len(rows)} queens by MILP"))
        placed = unpinned[board.column[unpinned] >= 0]
        i, j = np.nonzero(board.safe(rows[:, None], columns))
        if len(rows) <= 300 and len(placed) > 2 * len(rows):
            i, j = _thinned(i, j, rng)
        model = Model.of(
            Variables.binaries(Family("x", (len(i),))), placement_rows(rows, columns, i, j)
        )
        outcome = solve(model, settings.within(clock, settings.time_limit / 4))
        if outcome.point is not None:
            chosen = outcome.point == 1
            board.place(rows[i[chosen]], columns[j[chosen]])
            info = {"milp_rows": len(rows)}
            return Outcome("solved", solution=board.column + 1, method="reduced", info=info)
        if len(placed) <= len(rows) // 2:
            break
        lifted = rng.choice(placed, len(rows) // 2 + 1, replace=False)
        board.place(lifted, board.column[lifted], present=False)
    return Outcome("unknown", "gave_up" if clock.left else "time_limit", method="reduced")
