"""Read a square grid as people save or paste it, and refuse what could be read two ways."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

import numpy as np

from quboard import limits
from quboard.core.model import Array
from quboard.errors import InputError, counted, one_line
from quboard.formats.capacity import NUMBER_CELLS, Capacity, is_json
from quboard.formats.tables import Row, trimmed
from quboard.problems.puzzle.cells import Lines, content_lines, split

BLOCKED = -1
_FREE = frozenset([*".-_·・⋅–—−ー", ""])
_NUMBER = re.compile(r"[+-]?[0-9]{1,20}([.,][0-9]{0,30})?([eE][+-]?[0-9]{1,2})?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}[.,]000")


@dataclass(frozen=True, eq=False)
class Notation:
    """What a puzzle writes in its cells."""

    legend: str
    """The notation in a sentence, for a message."""
    marks: Mapping[str, int]
    numbered: bool
    """Whether cells hold the numbers up to n². If not, marks may run together."""
    largest_size: int

    @property
    def largest_grid(self) -> int:
        return min(self.largest_size, limits.MATRIX_SIDE)

    def capacity(self, head: bytes) -> Capacity:
        """The most that a puzzle's file holds, by its first bytes."""
        # A value for each row, or for each cell. As a pin it takes up to three numbers more.
        values = self.largest_size ** (2 if self.numbered else 1)
        if is_json(head) and b"{" in head[:100]:
            return Capacity("a board", values + self.largest_grid, values, 4 * values)
        if b"columns:" in head:
            return Capacity("a board", values, values, values, takes_json=False)
        side = self.largest_grid
        return Capacity.of_table("a grid", side, NUMBER_CELLS * side, takes_json=True)


def read_grid(notation: Notation, text: str, name: str) -> Array:
    """The grid's values: 0 for a free cell, 1 or a clue's value, or BLOCKED."""
    lines = content_lines(text)
    start = _title_length(notation, lines)
    _require_side(notation, sum(bool(line.strip(",;\t ")) for _, line in lines[start:]), name)
    rows = []
    for row in split(lines[start:], not notation.numbered, name):
        _require_side(notation, len(row.cells) - row.cells.count(""), name)
        rows.append(row)
    if not rows:
        raise InputError(f"{name} has no board in it. {notation.legend}")
    try:
        width = max(len(row.cells) for row in rows)
        # Spreadsheets pad the blank line under a title with separators.
        while start and len(rows) > width and not any(rows[0].cells):
            rows.pop(0)
        _refuse_labels(rows, name)
        _refuse_strange_cells(notation, rows, name)
        return _values(notation, _square(_unpadded(rows, name), name), name)
    except InputError as error:
        if not start:
            raise
        raise type(error)(f"{error} (Line {lines[start - 1][0]} was taken as a title.)") from None


def _require_side(notation: Notation, size: int, name: str) -> None:
    limits.within(f"The size of {name}", size, notation.largest_grid, "Give a smaller board.")


def _error(name: str, row: Row, message: str) -> InputError:
    return InputError(f"{name}, line {row.line}: {message}")


@lru_cache(maxsize=4096)
def _value(notation: Notation, cell: str) -> int | None:
    if cell in _FREE:
        return 0
    if cell in notation.marks:
        return notation.marks[cell]
    if _NUMBER.fullmatch(cell):
        number = Decimal(cell.replace(",", "."))
        if number == int(number) and 0 <= number <= (10**9 if notation.numbered else 1):
            return int(number)
    return None


def _title_length(notation: Notation, lines: Lines) -> int:
    """How many lines stand before the board: those with a word in them, or its size alone."""
    start = 0
    while start + 1 < len(lines):
        line, following = lines[start][1], len(lines) - start - 1
        words = re.findall(r"[^\W\d_]{2,}|[^\W\d_](?=\s*[=:])", line)
        worded = any(set(word) - notation.marks.keys() for word in words)
        if not worded and not (following > 1 and line.strip() == str(following)):
            break
        # A line that completes a square of separated cells is a row with a bad cell, such as NaN.
        if any(line.count(mark) == lines[-1][1].count(mark) == following for mark in ",;\t"):
            break
        start += 1
    return start


def _refuse_strange_cells(notation: Notation, rows: list[Row], name: str) -> None:
    for row in rows:
        for cell in row.cells:
            if _value(notation, cell) is None:
                raise _error(name, row, f"{one_line(cell, 20)!r} is not a cell. {notation.legend}")


def _refuse_labels(rows: list[Row], name: str) -> None:
    if len(rows) <= 2:
        return
    for first in (0, 1):
        labels = [str(first + k) for k in range(len(rows) - 1)]
        across = [cell for cell in rows[0].cells if cell] == labels
        if across and [row.cells[0] for row in rows[1:] if row.cells] == labels:
            message = "this looks like a header, with an index down the first column."
            raise _error(name, rows[0], f"{message} Save the board without them.")


def _unpadded(rows: list[Row], name: str) -> list[Row]:
    """The rows without the empty ones that cannot be part of the board."""
    filled = [Row(row.line, trimmed(row.cells)) for row in rows if any(row.cells)]
    size, width = len(filled), max(len(row.cells) for row in rows)
    marked = any(cell in (".", "0") for row in filled for cell in row.cells)
    if marked and size < len(rows) and all(len(r.cells) == size and all(r.cells) for r in filled):
        # Free cells are marked, and the rows that have cells make a complete square.
        if width != len(rows):
            return filled
        empty = next(row for row in rows if not any(row.cells))
        message = (
            f"with this empty row the board is {width} by {width}, and without it {size} by {size}."
        )
        raise _error(name, empty, f"{message} Delete the row, or mark its cells with dots.")
    anchored = any(rows[0].cells) and any(len(row.cells) == width for row in filled)
    return rows[:width] if anchored and not any(any(row.cells) for row in rows[width:]) else rows


def _square(rows: list[Row], name: str) -> list[Row]:
    """The rows with one cell for each row, once trailing separators are gone."""
    n, width = len(rows), min(len(row.cells) for row in rows)
    for row in rows:
        used = len(trimmed(row.cells))
        if used > n or len(row.cells) < n:
            aside = "" if all(any(each.cells) for each in rows) else " (empty ones count)"
            cells = counted(used if used > n else len(row.cells), "cell")
            message = f"this row has {cells} and the board has {counted(n, 'row')}{aside}."
            raise _error(
                name, row, f"{message} Make the grid square, with a dot in each free cell."
            )
    # One spare cell is a trailing separator, unless a blank line may be the missing row.
    spare = width > n + 1 or width == n + 1 == rows[-1].line - rows[0].line + 1
    if spare and not all(all(row.cells[:n]) for row in rows):
        shape = f"{counted(n, 'row')} of {width} cells"
        message = f"the board has {shape}, so empty rows may be missing."
        raise _error(name, rows[0], f"{message} Mark a cell in each row with a dot.")
    return [Row(row.line, row.cells[:n]) for row in rows]


def _values(notation: Notation, rows: list[Row], name: str) -> Array:
    n = len(rows)
    _require_side(notation, n, name)
    grid = np.array([[_value(notation, cell) for cell in row.cells] for row in rows], np.int64)
    if not notation.numbered:
        return grid
    for down, across in np.argwhere(grid > 0):
        row, value = rows[down], grid[down, across]
        cell = row.cells[across]
        if value > n * n:
            raise _error(name, row, f"{cell!r} is past {n * n}, the largest value. Correct it.")
        if value * 1000 <= n * n and _THOUSANDS.fullmatch(cell):
            raise _error(name, row, f"{cell} may be {value} or {value * 1000}. Write digits only.")
    return grid
