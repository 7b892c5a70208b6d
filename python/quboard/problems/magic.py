"""Magic squares, with clues."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from quboard import limits
from quboard.errors import InputError
from quboard.model import FREE, Array, Family, Model, Rows
from quboard.problems.base import (
    MOST_VIOLATIONS,
    Puzzle,
    cell_name,
    counted,
    first_repeat,
    read_cells,
)


class Magic(Puzzle):
    """Fill an n by n square with 1 to n² so that its rows, columns and two diagonals sum alike.

    ``pins`` are the clues, each as (row, column, value), counted from 1.
    """

    kind = "magic"

    def __init__(self, n: int, pins: Iterable[Any] = ()) -> None:
        self.n = limits.whole_number("The order", n, 1, limits.MAGIC)
        self.pins = read_cells("clue", pins, self.n, ("row", "column", "value"))
        for clue in self.pins[(self.pins[:, 2] < 1) | (self.pins[:, 2] > self.n**2)]:
            raise InputError(
                f"The clue {cell_name(clue)}={clue[2]} is out of range. "
                f"Values run from 1 to {self.n**2}."
            )
        if pair := first_repeat(self.clue_places):
            first, second = self.pins[list(pair)]
            raise InputError(
                f"The clues {cell_name(first)}={first[2]} and {cell_name(second)}={second[2]} "
                "conflict. Keep one of them."
            )

    def __repr__(self) -> str:
        clues = "" if self.plain else f" with {counted(len(self.pins), 'clue')}"
        return f"magic {self.n}{clues}"

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind, "n": self.n, "pins": self.pins}

    @property
    def total(self) -> int:
        """What every line sums to."""
        return self.n * (self.n**2 + 1) // 2

    @property
    def known_solvable(self) -> bool:
        return self.plain and self.n != 2

    @property
    def variables(self) -> int:
        return self.n**4

    @property
    def nonzeros(self) -> int:
        return 4 * self.n**4 + 2 * self.n**3

    @property
    def clue_places(self) -> Array:
        """The clues' positions in the square read row by row from 0."""
        return (self.pins[:, 0] - 1) * self.n + self.pins[:, 1] - 1

    def clues(self) -> Array:
        """The square read row by row, with 0 where there is no clue."""
        square = np.zeros(self.n**2, np.int64)
        square[self.clue_places] = self.pins[:, 2]
        return square

    def lines(self) -> Array:
        """The positions in each line: the rows, the columns, the diagonal, the antidiagonal."""
        grid = np.arange(self.n**2).reshape(self.n, self.n)
        return np.vstack([grid, grid.T, grid.diagonal(), grid[:, ::-1].diagonal()])

    def lines_through(self) -> Array:
        """Each cell's row, column, diagonal and antidiagonal in ``lines``; -1 where it has none."""
        n = self.n
        through = np.full((n * n, 4), -1)
        for line, cells in enumerate(self.lines()):
            through[cells, line // n if line < 2 * n else line - 2 * n + 2] = line
        return through

    def _build(self) -> Model:
        n, cells, width = self.n, self.n**2, self.variables
        each = np.arange(width)
        cell, value = np.divmod(each, cells)
        groups = [
            Rows.of(Family("cell", (n, n)), cell, each, width, (1, 1)),
            Rows.of(Family("value", (cells,)), value, each, width, (1, 1)),
        ]
        sums = zip(("row", "column", "diagonal"), np.split(self.lines(), [n, 2 * n]), strict=True)
        for name, lines in sums:
            members = each.reshape(cells, cells)[lines].ravel()
            line = np.repeat(np.arange(len(lines)), n * cells)
            family, bounds = Family(name, (len(lines),)), (self.total, self.total)
            groups.append(Rows.of(family, line, members, width, bounds, value[members] + 1))
        fixed = np.full(width, FREE, np.int8)
        fixed[self.clue_places * cells + self.pins[:, 2] - 1] = 1
        return Model.of(Family("x", (n, n, cells)), groups, fixed=fixed)

    def decode(self, point: Array) -> Array:
        chosen = point.reshape(self.n, self.n, -1)
        return np.where(chosen.sum(axis=2) == 1, chosen.argmax(axis=2) + 1, 0)

    def encode(self, solution: Array) -> Array:
        return np.eye(self.n**2, dtype=np.int8)[np.ravel(solution) - 1].ravel()

    def images(self, solutions: Array) -> Array:
        turns = [np.rot90(solutions, k, axes=(1, 2)) for k in range(4)]
        return np.stack(turns + [turn.transpose(0, 2, 1) for turn in turns])

    def contradiction(self) -> str | None:
        if pair := first_repeat(self.pins[:, 2]):
            first, second = self.pins[list(pair)]
            return f"The clues at {cell_name(first)} and {cell_name(second)} are both {first[2]}."
        clues = self.clues()[self.lines()]
        empty, need = (clues == 0).sum(axis=1), self.total - clues.sum(axis=1)
        least = empty * (empty + 1) // 2
        for line in np.flatnonzero((need < least) | (need > empty * (self.n**2 + 1) - least)):
            name, given = self._line_names()[line], self.total - need[line]
            return (
                f"The clues in {name} add up to {given}, which cannot be made up to {self.total}."
            )
        return None

    def _line_names(self) -> list[str]:
        straight = [f"{kind} {k + 1}" for kind in ("row", "column") for k in range(self.n)]
        return [*straight, "the diagonal from 1,1", f"the antidiagonal from 1,{self.n}"]

    def board_violations(self) -> list[str]:
        return self.violations(self.clues().reshape(self.n, self.n))

    def violations(self, solution: Any) -> list[str]:
        n, square = self.n, np.asarray(solution)
        if square.shape != (n, n) or square.dtype.kind not in "iu":
            return [f"a solution is {n} rows of {n} whole numbers"]
        off = np.argwhere((square < 1) | (square > n * n))[:MOST_VIOLATIONS] + 1
        if len(off):
            return [f"cell {cell_name(cell)} has no single value from 1 to {n * n}" for cell in off]
        square = square.astype(np.int64)
        uses = np.bincount(square.ravel())
        found = [f"{v} is used {uses[v]} times" for v in np.flatnonzero(uses > 1)[:MOST_VIOLATIONS]]
        sums = [*square.sum(axis=1), *square.sum(axis=0), square.trace(), square[:, ::-1].trace()]
        wrong = [
            f"{name} sums to {total}, not {self.total}"
            for name, total in zip(self._line_names(), sums, strict=True)
            if total != self.total
        ]
        lost = self.pins[square[self.pins[:, 0] - 1, self.pins[:, 1] - 1] != self.pins[:, 2]]
        found += wrong[:MOST_VIOLATIONS]
        return found + [
            f"the clue {cell_name(c)}={c[2]} is not kept" for c in lost[:MOST_VIOLATIONS]
        ]
