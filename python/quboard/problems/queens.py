"""N-Queens, with pinned queens and blocked cells."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from quboard import limits
from quboard.model import FREE, Array, Family, Model, Rows
from quboard.problems.base import (
    MOST_VIOLATIONS,
    Puzzle,
    cell_name,
    counted,
    first_repeat,
    read_cells,
)


class Queens(Puzzle):
    """Place n queens on an n by n board so that no two share a row, column or diagonal.

    ``pins`` are cells that must hold a queen and ``blocked`` are cells that must not, each as
    (row, column), counted from 1.
    """

    kind = "queens"

    def __init__(self, n: int, pins: Iterable[Any] = (), blocked: Iterable[Any] = ()) -> None:
        self.n = limits.whole_number("The board size", n, 1, limits.QUEENS)
        self.pins = read_cells("pin", pins, self.n, ("row", "column"))
        self.blocked = read_cells("blocked cell", blocked, self.n, ("row", "column"))

    def __repr__(self) -> str:
        givens = [(self.pins, "pin"), (self.blocked, "blocked cell")]
        parts = [counted(len(cells), noun) for cells, noun in givens if len(cells)]
        return f"queens {self.n}" + (f" with {' and '.join(parts)}" if parts else "")

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind, "n": self.n, "pins": self.pins, "blocked": self.blocked}

    @property
    def plain(self) -> bool:
        return not len(self.pins) and not len(self.blocked)

    @property
    def known_solvable(self) -> bool:
        return self.plain and self.n not in (2, 3)

    @property
    def variables(self) -> int:
        return self.n**2

    @property
    def nonzeros(self) -> int:
        return 4 * self.n**2

    def places(self, cells: Array) -> Array:
        """Cells as positions on the board read row by row from 0."""
        return (cells[:, 0] - 1) * self.n + cells[:, 1] - 1

    def open_cells(self) -> Array:
        """A board of flags: the cells that are neither blocked nor attacked by a pin."""
        row, column = np.indices((self.n, self.n), sparse=True)
        pin_row, pin_column = self.pins.T - 1
        attacks = np.zeros((self.n, self.n), np.int32)
        lines = self._lines(row, column), self._lines(pin_row, pin_column)
        for (_, line), (_, pinned) in zip(*lines, strict=True):
            attacks += np.bincount(pinned, minlength=2 * self.n).astype(np.int32)[line]
        # A pin stands on all four of its own lines.
        attacks[pin_row, pin_column] -= 4
        attacks.flat[self.places(self.blocked)] = 1
        return attacks == 0

    def _build(self) -> Model:
        every = np.arange(self.n)
        row, column = np.divmod(np.arange(self.variables), self.n)
        fixed = np.full(self.variables, FREE, np.int8)
        fixed[self.places(self.blocked)] = 0
        fixed[self.places(self.pins)] = 1
        rows = placement_rows(every, every, row, column)
        clash = np.intersect1d(self.places(self.pins), self.places(self.blocked))
        if len(clash):
            # Bounds cannot say that a cell is both 1 and 0, so a row says the second half.
            family = Family("blocked", (len(clash),))
            rows.append(Rows.of(family, np.arange(len(clash)), clash, self.variables, (0, 0)))
        return Model.of(Family("x", (self.n, self.n)), rows, fixed=fixed)

    def decode(self, point: Array) -> Array:
        board = point.reshape(self.n, self.n)
        return np.where(board.sum(axis=1) == 1, board.argmax(axis=1) + 1, 0)

    def encode(self, solution: Array) -> Array:
        board = np.zeros((self.n, self.n), np.int8)
        board[np.arange(self.n), np.asarray(solution) - 1] = 1
        return board.ravel()

    def images(self, solutions: Array) -> Array:
        transposed = np.argsort(solutions, axis=1) + 1
        upright = [solutions, solutions[:, ::-1], transposed, transposed[:, ::-1]]
        return np.stack(upright + [self.n + 1 - image for image in upright])

    def _lines(self, row: Array, column: Array) -> Iterator[tuple[str, Array]]:
        """For cells counted from 0, the line of each kind that they lie on."""
        yield "row", row
        yield "column", column
        yield "diagonal", row - column + (self.n - 1)
        yield "antidiagonal", row + column

    def contradiction(self) -> str | None:
        blocked = self.pins[np.isin(self.places(self.pins), self.places(self.blocked))]
        if len(blocked):
            return f"The pin at {cell_name(blocked[0])} is on a blocked cell."
        for kind, line in self._lines(*(self.pins.T - 1)):
            if pair := first_repeat(line):
                first, second = (cell_name(self.pins[k]) for k in pair)
                return f"The pins at {first} and {second} attack each other on their {kind}."
        return None

    def violations(self, solution: Any) -> list[str]:
        columns = np.asarray(solution)
        if columns.shape != (self.n,) or columns.dtype.kind not in "iu":
            return [f"a solution is {self.n} whole numbers, each row's column"]
        off = np.flatnonzero((columns < 1) | (columns > self.n))
        if len(off):
            return [f"row {r + 1} has no single queen on the board" for r in off[:MOST_VIOLATIONS]]
        missed = self.pins[columns[self.pins[:, 0] - 1] != self.pins[:, 1]]
        trodden = self.blocked[columns[self.blocked[:, 0] - 1] == self.blocked[:, 1]]
        return [
            *self._line_violations(np.arange(self.n, dtype=np.int32), columns.astype(np.int32) - 1),
            *(f"the pin at {cell_name(cell)} has no queen" for cell in missed[:MOST_VIOLATIONS]),
            *self._trespasses(trodden),
        ]

    def all_valid(self, solutions: Array) -> bool:
        rows = np.arange(1, self.n + 1)
        slanted = (np.diff(np.sort(solutions + sign * rows)).all() for sign in (1, -1))
        return bool(
            (np.sort(solutions) == rows).all()
            and all(slanted)
            and (solutions[:, self.pins[:, 0] - 1] == self.pins[:, 1]).all()
            and (solutions[:, self.blocked[:, 0] - 1] != self.blocked[:, 1]).all()
        )

    def board_violations(self) -> list[str]:
        trodden = self.pins[np.isin(self.places(self.pins), self.places(self.blocked))]
        return [*self._line_violations(*(self.pins.T - 1)), *self._trespasses(trodden)]

    def _trespasses(self, cells: Array) -> list[str]:
        return [f"the blocked cell {cell_name(c)} holds a queen" for c in cells[:MOST_VIOLATIONS]]

    def _line_violations(self, row: Array, column: Array) -> Iterator[str]:
        for kind, line in self._lines(row, column):
            straight = kind in ("row", "column")
            queens = np.bincount(line, minlength=self.n)
            for bad in np.flatnonzero(queens != 1 if straight else queens > 1)[:MOST_VIOLATIONS]:
                cells = [f"{row[k] + 1},{column[k] + 1}" for k in np.flatnonzero(line == bad)[:9]]
                name = f"{kind} {bad + 1}" if straight else f"the {kind} through {cells[0]}"
                listed = " ".join(cells[:8]) + (" ..." if len(cells) > 8 else "")
                held = f"{queens[bad]} queens: {listed}" if cells else "no queen"
                yield f"{name} has {held}"


def placement_rows(rows: Array, columns: Array, i: Array, j: Array) -> list[Rows]:
    """The rules for queens on some rows and columns of a board.

    Variable k is a queen at ``rows[i[k]]``, ``columns[j[k]]``.
    """
    each, width = np.arange(len(i)), len(i)
    groups = [
        Rows.of(Family("row", (len(rows),)), i, each, width, (1, 1)),
        Rows.of(Family("column", (len(columns),)), j, each, width, (1, 1)),
    ]
    for name, key in (("diagonal", rows[i] - columns[j]), ("antidiagonal", rows[i] + columns[j])):
        _, line, cells = np.unique(key, return_inverse=True, return_counts=True)
        long = cells > 1
        kept, number = long[line], np.cumsum(long) - 1
        family = Family(name, (int(long.sum()),))
        groups.append(Rows.of(family, number[line[kept]], each[kept], width, (-np.inf, 1)))
    return groups
